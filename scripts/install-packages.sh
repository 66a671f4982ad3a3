#!/bin/bash
# install-packages.sh GROUP...: installs the Debian packages that these groups need and lack.
set -euo pipefail

declare -A packages_of=(
    [build]="gcc clang llvm bpftool pkg-config libbpf-dev libelf-dev libdw-dev libiberty-dev
             libglib2.0-dev libjansson-dev libprotobuf-c-dev protobuf-c-compiler zlib1g-dev
             libcurl4-openssl-dev libmicrohttpd-dev libbz2-dev liblzma-dev ca-certificates"
    [arm64]="gcc-aarch64-linux-gnu g++-aarch64-linux-gnu debian-archive-keyring"
    [containers]="python3 runc iproute2 g++ openjdk-17-jdk-headless redis-tools xz-utils"
    [test]="libcriterion-dev python3-pytest python3-pytest-xdist python3-yaml chromium linux-perf
            qemu-system-x86 qemu-system-arm cpio debian-archive-keyring ca-certificates musl-tools
            libclang-rt-dev bash-completion zsh mandoc strace golang-go git wrk firefox-esr"
    [jdks]="patchelf debian-archive-keyring"
    [packages]="python3-pytest debootstrap debian-archive-keyring git"
    [bench]="jattach libh2-java libtomcat9-java python3-grpcio"
    [guest]="python3-pytest python3-yaml qemu-system-x86 qemu-system-arm cpio
             debian-archive-keyring ca-certificates"
    [lint]="libcriterion-dev clang-format clang-tidy shellcheck python3-venv ca-certificates"
    # Node.js often comes from elsewhere, and Debian's packages conflict with such a copy.
    [node]=$(command -v npm > /dev/null || echo nodejs npm)
)

is_installed() {
    [[ $(dpkg-query --show --showformat '${db:Status-Status}' "$1" 2> /dev/null) == installed ]]
}

missing=()
for group; do
    for package in ${packages_of[$group]}; do
        is_installed "$package" || missing+=("$package")
    done
done
((${#missing[@]})) || exit 0

if ((EUID != 0)); then
    echo "Installing ${missing[*]} needs root: run this with sudo." >&2
    exit 1
fi
# One unreachable third-party source fails the update, and need not fail the installation.
apt-get update -qq || true
DEBIAN_FRONTEND=noninteractive apt-get install -qq -o DPkg::Lock::Timeout=300 \
    --no-install-recommends "${missing[@]}"
