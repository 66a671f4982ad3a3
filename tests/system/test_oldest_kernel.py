"""Linux 5.10, whose verifier is the strictest and which has the fewest BPF helpers."""

import secrets

import pytest

from checks import NATIVE_TO_JAVA, helper_state, share
from rigs.bundle import write_bundle
from rigs.guest import find_guest
from rigs.paths import JPROF_BPF
from rigs.report import Report

JOB = """
    uname -r
    cp -a bundle /tmp
    mkfifo /tmp/input
    runc run --bundle /tmp/bundle jvm <> /tmp/input > /tmp/jvm.log 2>&1 &
    jvm=$!
    until grep ready /tmp/jvm.log; do kill -0 $jvm; sleep 0.2; done

    {jprof_bpf} --all --output report 2> /tmp/collector.log &
    collector=$!
    trap 'cat /tmp/jvm.log /tmp/collector.log' EXIT
    until test -s /tmp/bundle/rootfs/tmp/perf-1.map; do kill -0 $collector; sleep 0.2; done

    cpu_seconds() {{ awk '/usage_usec/ {{print int($2 / 1e6)}}' /sys/fs/cgroup{cgroup}/cpu.stat; }}
    goal=$(($(cpu_seconds) + 10))
    echo > /tmp/input
    until (($(cpu_seconds) >= goal)); do sleep 1; done
    kill $collector
    wait $collector
"""


def test_a_jvm_in_a_container_has_whole_named_stacks(debian_jdk, tmp_path):
    guest = find_guest("5.10") or pytest.skip(
        "no Linux 5.10: `make test` fetches it from Debian 11"
    )
    container_id = secrets.token_hex(32)
    cgroup = f"/docker/{container_id}"
    write_bundle(tmp_path / "bundle", debian_jdk.command("Split"), cgroup, debian_jdk.mounts)

    result = guest.run(JOB.format(jprof_bpf=JPROF_BPF, cgroup=cgroup), tmp_path)
    assert result.returncode == 0, result.stdout
    assert "5.10." in result.stdout

    profile = Report(tmp_path / "report").profile(container_id)
    assert helper_state(profile) == "loaded"
    spinning = profile.stacks.through("Work.spin")
    from_main = spinning.whole().through("JavaMain").through(*NATIVE_TO_JAVA, "Split.main")
    assert share(from_main, spinning) >= 0.97, spinning.commonest()
    assert share(from_main.through("Split.threeQuarters", "Work.spin"), from_main) > 0.5
