#!/bin/bash
# Fails if a file below userspace/ includes one of a layer that its own may not use.
# docs/design.md draws the layers.
set -euo pipefail
cd "${1:-$(dirname "$0")/../userspace}"

declare -A may_use=(
    [base]=""
    [system]="base"
    [profile]="base"
    [runtime]="base system profile"
    [format]="base profile"
    [capture]="base system profile runtime"
    [report]="base system profile format"
    [agent]="base system profile runtime format capture report"
    [cli]="base system profile runtime format capture report agent"
)

status=0
for layer in */; do
    [[ -v "may_use[${layer%/}]" ]] || { echo "userspace/$layer is no layer" >&2; status=1; }
done
while IFS=: read -r file line directive; do
    layer=${file%%/*}
    path=${directive#*[\"<]}
    used=${path#userspace/}
    used=${used%%/*}
    if [[ $used == .. || (-d $used && " $layer ${may_use[$layer]:-} " != *" $used "*) ]]; then
        echo "userspace/$file:$line: $layer/ may not include ${path%%[\">]*}" >&2
        status=1
    fi
done < <(grep -rnE --include='*.[ch]' '^#include ["<][^">]+/' -- */)
exit "$status"
