"""cgroup v2, hybrid and v1 hosts, with real CPU limits, in one boot of Linux 5.10."""

import secrets

import pytest

from rigs.guest import find_guest
from rigs.node_files import NodeFiles, Pod
from rigs.paths import JPROF_BPF, WORKLOADS
from rigs.report import Report

CONTAINER_ID = secrets.token_hex(32)
POD = Pod("shop", "cart")
PAUSE_ID = secrets.token_hex(32)
LAYOUTS = ("v2", "hybrid", "v1")

# On v1, the container is in the controllers' hierarchy alone, and systemd leaves its units in a
# slice there. The limit has been in force for a while when the recording starts.
JOB = f"""
    trap 'tail -n +1 *.log' EXIT
    root=/sys/fs/cgroup container=docker/{CONTAINER_ID}
    pause=pod{POD.uid}.slice/{PAUSE_ID}
    spin_in() {{
        mkdir -p "$@"
        {WORKLOADS}/spinner &
        for cgroup; do echo $! > "$cgroup/cgroup.procs"; done
    }}
    mkfifo /tmp/silence
    pause() {{ read -rt 0.2 <> /tmp/silence || true; }}
    count_throttles() {{
        [[ $(< "$1/cpu.stat") =~ nr_throttled.([0-9]+) ]]
        n=${{BASH_REMATCH[1]}}
    }}
    await_throttles() {{
        count_throttles "$1"
        for ((goal = n + 12; n < goal; )); do pause; count_throttles "$1"; done
    }}
    record() {{ # LAYOUT CPU_ROOT
        note() {{ grep ^throttled "$2/$container/cpu.stat" >> "$1.counts"; }}
        note "$@"
        : > "$1.log"
        {JPROF_BPF} --cgroup /docker --cgroup /system.slice --exclude 'idle.*' \\
            --host-root host --output "$1" > "$1.log" 2>&1 &
        until [[ $(< "$1.log") == *Sampling* ]]; do kill -0 $!; pause; done
        note "$@"
        await_throttles "$2/$container"
        await_throttles "$2/system.slice"
        note "$@"
        kill $!
        wait $!
        note "$@"
    }}

    echo +cpu > $root/cgroup.subtree_control
    mkdir $root/docker
    echo +cpu > $root/docker/cgroup.subtree_control
    spin_in $root/$container
    echo 25000 100000 > $root/$container/cpu.max
    spin_in $root/system.slice/web.service
    spin_in $root/system.slice/idle.service
    spin_in $root/system.slice/$pause
    echo 50000 100000 > $root/system.slice/cpu.max
    record v2 $root
    {JPROF_BPF} --output command -- sh -c 'prlimit --cpu=1 {WORKLOADS}/spinner; true' \\
        2> command.log

    kill $(jobs -p)
    wait
    find $root -mindepth 1 -type d -delete
    echo -cpu > $root/cgroup.subtree_control
    umount $root
    mount -t tmpfs cgroups $root
    mkdir $root/{{cpu,systemd,unified}}
    mount -t cgroup -o cpu,cpuacct cgroup $root/cpu
    mount -t cgroup -o none,name=systemd cgroup $root/systemd
    mount -t cgroup2 cgroup2 $root/unified
    spin_in $root/cpu/$container
    echo 25000 > $root/cpu/$container/cpu.cfs_quota_us
    for unit in web.service idle.service $pause; do
        spin_in $root/{{systemd,unified}}/system.slice/$unit $root/cpu/system.slice
    done
    echo 50000 > $root/cpu/system.slice/cpu.cfs_quota_us
    record hybrid $root/cpu

    for pid in $(jobs -p); do echo "$pid" > $root/unified/cgroup.procs; done
    umount $root/unified
    record v1 $root/cpu
"""


@pytest.fixture(scope="module")
def boot(tmp_path_factory):
    guest = find_guest("5.10") or pytest.skip(
        "no Linux 5.10: `make test` fetches it from Debian 11"
    )
    folder = tmp_path_factory.mktemp("guest")
    files = NodeFiles(folder / "host")
    files.add_docker_container(CONTAINER_ID, "checkout")
    files.add_pod_container(PAUSE_ID, POD, "POD")
    result = guest.run(JOB, folder)
    assert result.returncode == 0, result.stdout
    return folder


def throttled_seconds(line):
    key, number = line.split()
    return int(number) / (1e6 if key == "throttled_usec" else 1e9)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_containers_and_units_are_selected_and_have_their_names_and_limits(boot, layout):
    profiles = Report(boot / layout).profiles
    limits = {each.summary["name"]: each.summary["cpu_limit_cores"] for each in profiles}
    assert limits == {"checkout": 0.25, "web.service": 0.5, "shop/cart/POD": None}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_time_throttled_in_the_run_is_given(boot, layout):
    report = Report(boot / layout)
    counts = (boot / f"{layout}.counts").read_text().splitlines()
    before, sampling, stopping, after = map(throttled_seconds, counts)
    throttled = report.profile(CONTAINER_ID).summary["throttled_seconds"]
    # It counts from when the collector takes the first sample, which emulation can delay.
    assert (stopping - sampling) / 10 < throttled < after - before
    assert " THROTTLED " in (boot / f"{layout}.log").read_text()


def test_a_command_s_descendants_are_followed_on_this_kernel(boot):
    [profile] = Report(boot / "command").profiles
    assert "spinner" in {stack[0] for stack in profile.stacks.counts}
