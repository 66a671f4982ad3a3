# shellcheck shell=bash
# To be sourced: fetches from Maven Central, and leaves no local repository behind.

install_from_maven() { # FOLDER GOAL OPTION...
    local prefix=$1 name=${1##*/}
    [[ -e $prefix/.complete ]] && return
    if ! command -v mvn > /dev/null; then
        echo "No mvn: the tests that need $name will be skipped." >&2
        return
    fi
    echo "Installing $name in $prefix"
    rm -rf "$prefix"
    mkdir -p "$prefix/maven"
    env --chdir="$prefix/maven" mvn --batch-mode --quiet -Dmaven.repo.local=repository \
        "${@:2}" -DoutputDirectory="$prefix"
    rm -rf "$prefix/maven"
    touch "$prefix/.complete"
}
