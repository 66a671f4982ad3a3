#!/bin/bash
# install-python.sh CACHE: makes CACHE/python a CPython that takes -X perf. Debian 12's is too old.
set -euo pipefail

prefix=$(realpath -m "$1")/python
release=3.13
micromamba=${MICROMAMBA:-micromamba}

[[ -x $prefix/bin/python$release ]] && exit 0
if ! command -v "$micromamba" > /dev/null; then
    echo "No micromamba: the tests of Python's stacks will be skipped." >&2
    exit 0
fi
echo "Installing Python $release in $prefix"
rm -rf "$prefix"
# The tests import no module that needs another package's library.
"$micromamba" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
    --no-deps "python=$release"
