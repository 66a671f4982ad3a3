#!/bin/bash
# The guest's part of test_odd_hosts.py, which sets BUILD, CAPABILITIES and JVM_CGROUP.
# Emulation is slow, so a wait starts no process, and three collectors share one run of the programs.
set -e
CPU_1=/sys/devices/system/cpu/cpu1/online
CGROUPS=/sys/fs/cgroup

pause() { read -rt 0.3 <> /tmp/silence || true; }

start() { # NAME AWAITED_OUTPUT COMMAND...
    : > "$1.log"
    "${@:3}" <> "/tmp/$1.input" > "$1.log" 2>&1 &
    until [[ $(< "$1.log") == *$2* ]]; do
        kill -0 $!
        pause
    done
}

# If it gives up, the report will say why.
await_helper() { # COLLECTOR
    for _ in {1..600}; do
        for fd in "/proc/$1/fd/"*; do
            [[ ! $fd -ef /tmp/bundle/rootfs/tmp/perf-1.map ]] || return 0
        done
        pause
    done
}

run_jvm_for() { # MICROSECONDS
    local used goal
    echo > /tmp/jvm.input
    read -r _ used < "$CGROUPS$JVM_CGROUP/cpu.stat"
    goal=$((used + $1))
    while read -r _ used < "$CGROUPS$JVM_CGROUP/cpu.stat" && ((used < goal)); do pause; done
}

tell_twin() { # CPU LINE
    taskset --pid --cpu-list "$1" "${TWIN_PID:?}" > /dev/null
    echo "$2" >&"${TWIN[1]}"
    read -r _ <&"${TWIN[0]}"
}

# Each has a buffer of process events for each CPU, which it maps after it has opened the clocks.
await_collectors_on_both_cpus() {
    until (($(grep -c 'rw-s.*perf_event' /proc/[0-9]*/maps 2> /dev/null | grep -c ':[2-9]') >= 3)); do
        pause
    done
}

# The agent sleeps through the CPU's absence, an exec on it, and samples on the other CPU.
change_cpus() { # AGENT
    coproc TWIN { exec "$BUILD"/workloads/twin_{a,b,c}; }
    read -r _ <&"${TWIN[0]}"
    echo 1 > $CPU_1
    timeout 120 bash "$0" await_collectors_on_both_cpus
    tell_twin 1 work

    kill -STOP "$1"
    echo 0 > $CPU_1
    echo 1 > $CPU_1
    tell_twin 1 x
    tell_twin 0 work
    kill -CONT "$1"
    for _ in 1 2 3; do tell_twin 1 work; done # Nothing shows when it has caught up.

    tell_twin 1 x
    tell_twin 0 work
    kill "$TWIN_PID"
}

run_programs() { # AGENT
    # Or the user's collector would take the modules for moved, and stall to read kallsyms again.
    echo 1 > /proc/sys/kernel/kptr_restrict
    echo 0 > $CGROUPS/docker/programs/cgroup.procs
    dd if=/dev/zero of=/dev/null bs=1M count=300 status=none
    /tmp/program_32
    change_cpus "$1"
}

as_plain_user() {
    exec prlimit --memlock=8388608 setpriv --reuid=2000 --regid=2000 --clear-groups \
        --{inh-caps,ambient-caps,bounding-set}="-all,$CAPABILITIES" "$@"
}

without_btf() {
    exec unshare --mount bash -c 'mount -t tmpfs none /sys/kernel/btf && exec "$@"' - "$@"
}

refuse() { # NAME WRAPPER...
    ("${@:2}" /tmp/jprof-bpf --all --duration 1 2> "$1.log") || echo "status $?" >> "$1.log"
}

main() {
    trap 'tail -n +1 ./*.log' EXIT
    cp -a bundle program_32 "$BUILD/jprof-bpf" /sys/kernel/btf/vmlinux /tmp
    chmod 1777 /tmp
    mkfifo /tmp/silence /tmp/{jvm,user,agent}.input
    echo "$(< /proc/mounts)" > mounts
    refuse too_old setarch --uname-2.6
    refuse no_btf without_btf

    echo 0 > $CPU_1
    start jvm ready runc run --bundle /tmp/bundle jvm
    mkdir $CGROUPS/docker/programs

    # A collector reads kallsyms before it samples, so each keeps what the sysctls gave it.
    echo 3 > /proc/sys/kernel/perf_event_paranoid
    echo 1 > /proc/sys/kernel/kptr_restrict
    start user Sampling as_plain_user /tmp/jprof-bpf --cgroup /docker --output /tmp/user
    local user=$!
    await_helper $user
    start agent Sampling without_btf setpriv --bounding-set=-syslog \
        /tmp/jprof-bpf agent -F 99 --btf /tmp/vmlinux --cgroup /docker/programs --store /tmp/store
    local agent=$!
    echo 2 > /proc/sys/kernel/kptr_restrict
    /tmp/jprof-bpf --output command -- bash "$0" run_programs $agent > /dev/null 2> command.log

    run_jvm_for 5000000
    kill $user $agent
    wait $user
    wait $agent
    cp -r /tmp/{user,store} .
}

"$@"
