#!/bin/bash
# install-arm64.sh CACHE TREE...: unpacks Debian's packages for arm64 into CACHE/arm64-TREE.
#   sysroot  the libraries that `make ARCH=arm64` builds against
#   root     what a guest runs: a shell, runc, JDK 17, and the libraries that jprof-bpf needs
#   jdk-N    another JDK, to lay over that root
#   node     Node.js, likewise
#   python   CPython 3.13, likewise
set -euo pipefail
# shellcheck source=scripts/private-apt.sh
source "$(dirname "$0")/private-apt.sh"

LIBRARIES="libbpf-dev libelf-dev libdw-dev libiberty-dev libglib2.0-dev libjansson-dev
           libprotobuf-c-dev zlib1g-dev libcurl4-openssl-dev libmicrohttpd-dev libstdc++-12-dev
           libbz2-dev tar musl-dev"
PROGRAMS="bash coreutils grep mount util-linux runc xz-utils openjdk-17-jre-headless
          libbpf1 libdw1 libglib2.0-0 libjansson4 libprotobuf-c1"

# A suite, and its packages.
declare -A source_of=(
    [sysroot]="bookworm $LIBRARIES"
    [root]="bookworm $PROGRAMS"
    [node]="bookworm nodejs"
    [python]="trixie python3.13"
    [jdk-8]="sid openjdk-8-jdk-headless"
    [jdk-11]="bullseye openjdk-11-jre-headless"
    [jdk-21]="trixie openjdk-21-jre-headless"
    [jdk-25]="trixie openjdk-25-jre-headless"
    [jdk-27]="sid openjdk-27-jre-headless"
)

# A linker outside the tree would follow an absolute link to the machine's own file.
make_links_relative() { # ROOT
    find "$1" -type l -lname '/*' -printf '%p\n%l\n' | while read -r link && read -r target; do
        ln --symbolic --force --no-dereference --relative "$1$target" "$link"
    done
}

install_tree() ( # TREE
    local tree=$cache/arm64-$1 work
    read -rd '' -a source <<< "${source_of[$1]}" || true
    work=$(mktemp -d "$tree.XXXXXX")
    trap 'rm -rf "$work"' EXIT
    cd "$work"
    echo "Unpacking Debian's packages for arm64 in $tree"
    use_debian "${source[0]}" arm64
    unpack_with_dependencies unpacked "${source[@]:1}"
    [[ $1 != sysroot ]] || make_links_relative "$work/unpacked"
    # Debian 11's libraries are too old for the root's programs.
    [[ ${source[0]} != bullseye ]] || rm -r unpacked/usr/{bin,sbin,lib/aarch64-linux-gnu,lib/ld-*}
    mv unpacked "$tree"
)

mkdir -p "$1"
cache=$(realpath "$1")
for tree in "${@:2}"; do
    [[ -d $cache/arm64-$tree ]] || install_tree "$tree"
done
