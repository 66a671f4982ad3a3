#!/bin/bash
# install-unwalkable-jvms.sh CACHE: unpacks Debian's Zero VM as CACHE/jre-zero, and its 32-bit
# HotSpot as CACHE/jre-i386. To install them would replace the JDK that the other tests use.
set -euo pipefail

# shellcheck source=scripts/private-apt.sh
source "$(dirname "$0")/private-apt.sh"

cache=$(realpath -m "$1")
mkdir -p "$cache"

unpack_jre() ( # NAME ARCHITECTURE PACKAGE...
    home=$cache/jre-$1
    [[ -d $home ]] && exit 0
    echo "Installing $home"
    work=$(mktemp -d "$home.XXXXXX")
    trap 'rm -rf "$work"' EXIT
    cd "$work"
    use_debian bookworm "$2"
    private_apt apt-get -qq download openjdk-17-jre-headless "${@:3}"
    for package in *.deb; do
        dpkg-deb --extract "$package" root
    done
    mv root/usr/lib/jvm/java-17-openjdk-* jre
    if [[ $2 == i386 ]]; then # The launcher finds its home by the program that runs: the loader.
        cp --dereference root/{,usr/}lib/i386-linux-gnu/*.so.* jre/lib
        cp jre/lib/ld-linux.so.2 jre/bin
    fi
    mv jre "$home"
)

unpack_jre zero "$(dpkg --print-architecture)" openjdk-17-jre-zero
unpack_jre i386 i386 libc6 libgcc-s1 libstdc++6 zlib1g
