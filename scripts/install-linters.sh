#!/bin/bash
# install-linters.sh CACHE: puts the Python linters, which Debian 12 lacks, into CACHE/linters.
set -euo pipefail

venv=$1/linters
wanted=(ruff==0.14.0 mypy==1.18.2)

[[ -e $venv/.complete && $(< "$venv/.complete") == "${wanted[*]}" ]] && exit 0
/usr/bin/python3 -m venv --clear "$venv"
"$venv/bin/pip" install --quiet "${wanted[@]}"
echo "${wanted[*]}" > "$venv/.complete"
