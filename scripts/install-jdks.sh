#!/bin/bash
# install-jdks.sh CACHE: puts the JDKs that Debian 12 lacks into CACHE/jdk-N, from conda-forge.
set -euo pipefail

cache=$1
micromamba=${MICROMAMBA:-micromamba}

for release in 8 11 21 25; do
    prefix=$cache/jdk-$release
    [[ -e $prefix/.complete ]] && continue
    if ! command -v "$micromamba" > /dev/null; then
        echo "No micromamba: the tests on JDK $release will be skipped." >&2
        continue
    fi
    echo "Installing JDK $release in $prefix"
    rm -rf "$prefix"
    "$micromamba" create --yes --quiet --prefix "$prefix" --override-channels \
        --channel conda-forge "openjdk=$release"
    touch "$prefix/.complete"
done
