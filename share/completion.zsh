#compdef jprof-bpf
# It runs nothing: the names of pods and containers are not offered, since listing them takes root.

local -a target=(
    '--all[every process]'
    '*'{-p+,--pid=}'[this process]:process:_pids'
    '*--cgroup=[this cgroup and all below it]:cgroup:{ compset -P /sys/fs/cgroup; compset -P /; _directories -W /sys/fs/cgroup }'
    '*--container=[containers by name or start of the id]:name or id: '
    '*--pod=[pods by name or uid]:namespace/name or uid: '
    '*'{-n+,--namespace=}'[Kubernetes namespaces]:namespace: '
    '*--exclude=[but no profile whose name matches]:glob: '
)
local -a recording=(
    '(-d --duration)'{-d+,--duration=}'[stop after this time]:time:(10s 30s 1m 5m 1h)'
    '(-F --frequency)'{-F+,--frequency=}'[samples per second and CPU]:frequency:(19 99 499 999)'
    '--fine-inlining[set DebugNonSafepoints in each JVM]'
    '--keep-perf-map[leave /tmp/perf-PID.map in each container]'
)
local idle='--idle[count idle threads in the table of waits]'
local app='*--app=[the packages of the application]:prefix: '
local -a report=(
    '(-o --output)'{-o+,--output=}'[a new or empty folder or file]:folder:_directories'
    '--format=[a folder, or one file]:format:(report pprof jfr)'
    $app
    '--threads[split stacks by thread name]'
    '--lines[add line numbers to Java frames]'
    $idle
)
local -a agent=(
    '--window=[the time in one file]:time:(5s 15s 60s)'
    '--retain=[delete windows older than this]:time:(12h 1d 7d 30d)'
    '--max-store=[delete the oldest windows past this size]:size:(500M 1G 20G)'
    '--push=[send each window to this backend]:URL: '
    '--push-format=[the protocol of the backend]:format:(pyroscope otlp)'
    '--push-tenant=[sent as X-Scope-OrgID]:tenant: '
    '--push-ca=[trust only this CA]:file:_files'
    '--push-secret=[a file with a password or a bearer token]:file:_files'
    '*--label=[add this label to what is pushed]:key=value: '
    '--listen=[serve /metrics and /healthz]:address and port: '
)
local -a range=(
    '--since=[from this time]:time:(5m 15m 1h 6h 1d)'
    '--until=[up to this time]:time:(5m 15m 1h 6h 1d)'
)
local -a comparison=(
    '(-o --output)'{-o+,--output=}'[the page to write]:file:_files'
    '--compare=[what to compare]:basis:(rates totals shares)'
    '--fail-above=[exit with 3 if a method grew by more of the side before]:percent: '
)
local -a event=(
    '*'{-e+,--event=}'[what to measure or show]:event:_sequence compadd - cpu wall lock holder alloc rss'
)
local unit='--unit=[of the numbers in a folded file]:unit:(samples nanoseconds microseconds bytes)'
local -a common=(
    '--verbose[say why each process and file went as it did]'
    '(- *)--version[show the release and commit]'
    '(- *)'{-h,--help}'[show the help]'
)
local root='--host-root=[where the /var and /run of the node are]:folder:_directories'
local helper='--helper=[whether to load the JVMTI helper]:when:(auto always never)'
local fixed='--assume-fixed-kernel[run on a kernel whose version has a lock-up bug]'
local -a kernel=('--btf=[the BTF of a kernel that was built without]:file:_files' $fixed)
local store='--store=[the folder that holds the windows]:folder:_directories'
local memory='--max-memory=[end early at this much memory]:size:(256M 1G 4G)'
local json='--json[print JSON]'
local -a subcommands=(
    'list:show containers and JVMs, and how each would be profiled'
    'threads:dump the threads, locks and deadlocks of each JVM'
    'doctor:show what this host lacks, and the fix'
    'render:make a report from JFR, pprof or folded files'
    'summary:say what a report or file shows'
    'diff:compare two profiles, in text, in a flame graph or as a gate'
    'agent:sample without end, into a store and to a backend'
    'query:make a report of a past time from a store'
)

local dashes=${words[(ie)--]}
if ((dashes < CURRENT)) && [[ $words[2] != (render|summary|diff) ]]; then
    shift $dashes words
    ((CURRENT -= dashes))
    _normal
    return
fi

local command=
if ((CURRENT > 2)) && [[ $words[2] != -* ]]; then
    command=$words[2]
    shift words
    ((CURRENT--))
elif ((CURRENT == 2)) && [[ $PREFIX != -* ]]; then
    _describe command subcommands
    return
fi

case $command in
list) _arguments $target $json $helper $root $common ;;
threads) _arguments $target $json $fixed $root $common ;;
doctor) _arguments $json $kernel $root $common ;;
render) _arguments -S $event $unit $report $common '*:profile or report folder:_files' ;;
summary) _arguments -S $event $unit $app $idle $json $common '*:profile or report folder:_files' ;;
diff) _arguments -S $event $unit $comparison $app $idle $json $common ':before:_files' ':after:_files' ;;
agent) _arguments $store $target $agent $event $recording $helper $kernel $root $common ;;
query) _arguments "*$store" $target $range $event $report $common ;;
*) _arguments $target $event $recording $memory $report $helper $kernel $root $common ;;
esac
