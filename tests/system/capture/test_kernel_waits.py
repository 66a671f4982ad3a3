"""Waits, throttling and a thread dump, on each kernel and architecture."""

import re
from types import SimpleNamespace

import pytest

from checks import FASTER
from dump_checks import parse_json
from kernels import on_kernels
from rigs.guest import with_jdk
from rigs.guest_recording import Program, record_in_guest
from rigs.jdk import DEBIAN_RELEASE
from rigs.report import Report
from wait_checks import (
    HOLDERS,
    IDLE_THREADS,
    OPTIONS,
    STATES,
    RecordedWaits,
    assert_near,
    ending_in,
)

pytestmark = on_kernels("5.10")


@pytest.fixture(scope="module")
def recorded(guest, tmp_path_factory):
    folder = tmp_path_factory.mktemp("guest")
    machine, jdk = with_jdk(guest, DEBIAN_RELEASE)
    limited = Program(["spinner"], cpu_seconds=1, is_gated=False)
    jvm = Program(jdk.command("Waits"), jdk.mounts, ends_frozen=False)
    cgroup = f"/sys/fs/cgroup/docker/{limited.id}"
    throttled, waits = record_in_guest(
        machine,
        folder,
        [limited, jvm],
        FASTER,
        "--helper=never",
        *OPTIONS,
        first_step=f"echo 25000 100000 > {cgroup}/cpu.max",
        last_step=f"""
            cat {cgroup}/cpu.stat > cpu.stat
            freeze {jvm.id} 1
            {machine.build}/jprof-bpf threads --container {jvm.id} --json > dump.json
        """,
    )
    duration = Report(folder / "report").summary["duration_seconds"]
    return SimpleNamespace(
        waits=RecordedWaits(waits, (folder / f"{jvm.id}.log").read_text(), duration),
        limited=throttled.events["wall"],
        cpu_stat=(folder / "cpu.stat").read_text(),
        dump=(folder / "dump.json").read_text(),
    )


def test_throttled_time_is_what_the_cgroup_counts(recorded):
    counted = int(re.search(r"throttled_usec (\d+)", recorded.cpu_stat)[1])
    assert counted > 1_000_000
    assert_near(ending_in(recorded.limited.whole().through("main"), "[throttled]"), counted)


def test_a_container_without_a_limit_is_never_throttled(recorded):
    assert ending_in(recorded.waits.wall, "[runnable]").samples > 0
    assert ending_in(recorded.waits.wall, "[throttled]").samples == 0


def test_each_method_has_the_time_that_it_measured(recorded):
    recorded.waits.assert_methods_have_their_times()


def test_each_thread_has_the_elapsed_time(recorded):
    recorded.waits.assert_threads_have_the_elapsed_time()


def test_stacks_are_whole(recorded):
    recorded.waits.assert_stacks_are_whole()


def test_states(recorded):
    for thread in STATES:
        recorded.waits.assert_state(thread)
    for thread in IDLE_THREADS:
        recorded.waits.assert_idle(thread)
    recorded.waits.assert_collections_stop_threads()


def test_holders(recorded):
    for thread in HOLDERS:
        recorded.waits.assert_holder(thread)
    recorded.waits.assert_the_deadlocked_hold_each_other_up()


def test_the_frozen_jvms_dump_has_its_deadlock(recorded):
    process, threads = parse_json(recorded.dump)
    assert [sorted(cycle) for cycle in process["deadlocks"]] == [["lockFirst", "monitorFirst"]]
    assert threads["lockFirst"]["lock"]["class"] == "Waits$Account"
    assert not [each for each in process["threads"] if each["truncated"]]
    assert any(
        re.fullmatch(r"Waits.lockFirst:\d+", each) for each in threads["lockFirst"]["frames"]
    )
