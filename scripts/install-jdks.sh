#!/bin/bash
# install-jdks.sh CACHE [VERSION...]: puts JDKs into CACHE/jdk-VERSION.
# Without a version: all that the system tests need and Debian 12 lacks, async-profiler included.
set -euo pipefail
# shellcheck source=scripts/maven.sh
source "$(dirname "$0")/maven.sh"
# shellcheck source=scripts/private-apt.sh
source "$(dirname "$0")/private-apt.sh"

NEWEST_IN_CONDA_FORGE=25

cache=$(realpath -m "$1")
shift
micromamba=${MICROMAMBA:-micromamba}

install_from_conda_forge() { # VERSION
    local prefix=$cache/jdk-$1
    if ! command -v "$micromamba" > /dev/null; then
        echo "No micromamba: the tests on JDK $1 will be skipped." >&2
        return
    fi
    echo "Installing JDK $1 in $prefix"
    rm -rf "$prefix"
    "$micromamba" create --yes --quiet --prefix "$prefix" --override-channels \
        --channel conda-forge "openjdk=$1"
    touch "$prefix/.complete"
}

# Such a JDK needs a newer glibc than Debian 12's. It gets its own, beside its other libraries.
install_from_debian_unstable() ( # RELEASE
    local prefix=$cache/jdk-$1 work package
    "$(dirname "$0")/install-packages.sh" jdks
    work=$(mktemp -d "$prefix.XXXXXX")
    trap 'rm -rf "$work"' EXIT
    cd "$work"
    echo "Installing JDK $1 in $prefix"
    use_debian sid amd64
    private_apt apt-get -qq download "openjdk-$1"-{jre,jdk}-headless libc6 libgcc-s1 libstdc++6 zlib1g
    for package in *.deb; do
        dpkg-deb --fsys-tarfile "$package" | tar -x --exclude='*.jmod'
    done
    local home=usr/lib/jvm/java-$1-openjdk-amd64
    find "$home" -type l -lname '/*' -printf '%p\n%l\n' | while read -r link && read -r target; do
        [[ ! -f .$target ]] || cp --remove-destination ".$target" "$link"
    done
    cp --no-dereference usr/lib/x86_64-linux-gnu/*.so* "$home/lib"
    patchelf --set-interpreter "$prefix/lib/ld-linux-x86-64.so.2" --force-rpath \
        --set-rpath "\$ORIGIN/../lib" "$home"/bin/* "$home/lib/jspawnhelper"
    rm -rf "$prefix"
    mv "$home" "$prefix"
    touch "$prefix/.complete"
)

install_jdk() { # VERSION
    if [[ -e $cache/jdk-$1/.complete ]]; then
        return
    elif ((${1%%.*} > NEWEST_IN_CONDA_FORGE)); then
        install_from_debian_unstable "$1"
    else
        install_from_conda_forge "$1"
    fi
}

mkdir -p "$cache"
if (($# == 0)); then
    set -- 8 11 21 25 26 27 28 8.0.332 11.0.9.1
    install_from_maven "$cache/async-profiler" dependency:unpack \
        -Dartifact=tools.profiler:async-profiler:4.6
fi
for version; do
    install_jdk "$version"
done
