# shellcheck shell=bash
# Completion of jprof-bpf for bash. It runs nothing: the names of pods and containers are not
# offered, since listing them takes root.

# Only fixed words may be passed: compgen expands them.
_jprof_bpf_offer() {
    mapfile -t COMPREPLY < <(compgen -W "$1" -- "$2")
}

_jprof_bpf_options() {
    local target='--all --pid --cgroup --container --pod --namespace --exclude'
    local report='--output --format --app --threads --lines --idle'
    local common='--verbose --version --help'
    case $1 in
    list) echo "$target --json --helper --host-root $common" ;;
    threads) echo "$target --json --assume-fixed-kernel --host-root $common" ;;
    doctor) echo "--json --btf --assume-fixed-kernel --host-root $common" ;;
    render) echo "--event --unit $report $common" ;;
    summary) echo "--event --unit --app --idle --json $common" ;;
    diff) echo "--event --unit --output --app --idle --compare --fail-above --json $common" ;;
    agent) echo "$target --store --window --retain --max-store --push --push-format" \
        "--push-tenant --push-ca --push-secret --label --listen --duration --frequency --helper" \
        "--event --fine-inlining --keep-perf-map --btf --assume-fixed-kernel --host-root $common" ;;
    query) echo "$target --store --since --until --event $report $common" ;;
    *) echo "$target --duration --frequency $report --helper --fine-inlining --keep-perf-map" \
        "--event --max-memory --btf --assume-fixed-kernel --host-root $common" ;;
    esac
}

# Fails if the option takes no value.
_jprof_bpf_value() {
    local option=$1 word=$2
    case $option in
    --helper) _jprof_bpf_offer 'auto always never' "$word" ;;
    -e | --event)
        # Each word of a list with commas.
        mapfile -t COMPREPLY < <(compgen -P "${word%"${word##*,}"}" \
            -W 'cpu wall lock holder alloc rss' -- "${word##*,}")
        ;;
    --format) _jprof_bpf_offer 'report pprof jfr' "$word" ;;
    --compare) _jprof_bpf_offer 'rates totals shares' "$word" ;;
    --unit) _jprof_bpf_offer 'samples nanoseconds microseconds bytes' "$word" ;;
    -d | --duration) _jprof_bpf_offer '10s 30s 1m 5m 1h' "$word" ;;
    -F | --frequency) _jprof_bpf_offer '19 99 499 999' "$word" ;;
    -p | --pid) _jprof_bpf_offer "$(compgen -G '/proc/[0-9]*' | cut -d / -f 3)" "$word" ;;
    --since | --until) _jprof_bpf_offer '5m 15m 1h 6h 1d' "$word" ;;
    --window) _jprof_bpf_offer '5s 15s 60s' "$word" ;;
    --retain) _jprof_bpf_offer '12h 1d 7d 30d' "$word" ;;
    --max-store) _jprof_bpf_offer '500M 1G 20G' "$word" ;;
    --max-memory) _jprof_bpf_offer '256M 1G 4G' "$word" ;;
    --push-format) _jprof_bpf_offer 'pyroscope otlp' "$word" ;;
    --push-ca | --push-secret | --btf) compopt -o default ;;
    -o | --output | --host-root | --store) compopt -o dirnames ;;
    --cgroup)
        _jprof_bpf_offer /sys/fs/cgroup/ "$word"
        [[ $word == /sys/fs/cgroup/ ]] && COMPREPLY=()
        compopt -o dirnames -o nospace
        ;;
    -n | --namespace | --pod | --container | --exclude) ;;
    --push | --push-tenant | --label | --listen | --app | --fail-above) ;;
    *) return 1 ;;
    esac
}

# The program is the word at index $1. bash-completion, if it is loaded, knows its arguments.
_jprof_bpf_program() {
    if declare -F _comp_command_offset > /dev/null; then
        _comp_command_offset "$1"
    elif declare -F _command_offset > /dev/null; then
        _command_offset "$1"
    elif ((COMP_CWORD == $1)); then
        compopt -o filenames
        mapfile -t COMPREPLY < <(compgen -c -- "$2")
    else
        compopt -o default
    fi
}

# Fails if the word is an option, or the value of one that takes no file.
_jprof_bpf_file() {
    local word=$1 before=${COMP_WORDS[COMP_CWORD - 1]}
    [[ $before == = ]] && before=${COMP_WORDS[COMP_CWORD - 2]}
    case ${COMP_WORDS[1]}:$before:$word in
    *:*:-* | render:-o:* | render:--output:*) return 1 ;;
    *:-e:* | *:--event:* | *:--unit:* | *:--format:*) return 1 ;;
    *:--app:* | *:--compare:* | *:--fail-above:*) return 1 ;;
    render:* | summary:* | diff:*) compopt -o default ;;
    *) return 1 ;;
    esac
}

_jprof_bpf() {
    local word=$2 before=$((COMP_CWORD - 1)) i
    COMPREPLY=()
    ((COMP_CWORD > 1)) && _jprof_bpf_file "$word" && return
    for ((i = 1; i < COMP_CWORD; i++)); do
        if [[ ${COMP_WORDS[i]} == -- ]]; then
            _jprof_bpf_program $((i + 1)) "$word"
            return
        fi
    done
    # Bash makes three words of --option=value.
    [[ ${COMP_WORDS[before]} == = ]] && before=$((before - 1))
    _jprof_bpf_value "${COMP_WORDS[before]}" "${word#=}" && return

    local choices
    choices=$(_jprof_bpf_options "${COMP_WORDS[1]}")
    ((COMP_CWORD == 1)) && choices+=' list threads doctor render summary diff agent query'
    _jprof_bpf_offer "$choices" "$word"
}

complete -F _jprof_bpf jprof-bpf
