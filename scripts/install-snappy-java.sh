#!/bin/bash
# install-snappy-java.sh CACHE: puts snappy-java.jar into CACHE/snappy-java.
# The tests need a real library that unpacks its native code under a random name.
set -euo pipefail
# shellcheck source=scripts/maven.sh
source "$(dirname "$0")/maven.sh"

install_from_maven "$(realpath -m "$1")/snappy-java" dependency:copy \
    -Dartifact=org.xerial.snappy:snappy-java:1.1.10.7 -Dmdep.stripVersion
