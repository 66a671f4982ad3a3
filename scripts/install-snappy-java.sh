#!/bin/bash
# install-snappy-java.sh CACHE: puts snappy-java.jar into CACHE/snappy-java.
# The tests need a real library that unpacks its native code under a random name.
set -euo pipefail

prefix=$(realpath -m "$1")/snappy-java
[[ -e $prefix/.complete ]] && exit
if ! command -v mvn > /dev/null; then
    echo "No mvn: the tests on snappy-java will be skipped." >&2
    exit
fi
echo "Installing snappy-java in $prefix"
rm -rf "$prefix"
mkdir -p "$prefix/maven"
env --chdir="$prefix/maven" mvn --batch-mode --quiet -Dmaven.repo.local=repository \
    dependency:copy -Dartifact=org.xerial.snappy:snappy-java:1.1.10.7 -Dmdep.stripVersion \
    -DoutputDirectory="$prefix"
rm -rf "$prefix/maven"
touch "$prefix/.complete"
