"""Containers that try to take all of the collector: by fake JVMs, and by many or slow files."""

import os
import shutil
import signal
from functools import partial
from types import SimpleNamespace

import pytest

from bystander import Bystander, run_round, start_rounds
from checks import ENOUGH_SAMPLES, FAST, assert_chain
from rigs.collector import Collector
from rigs.elf import Elf
from rigs.node import Node
from rigs.paths import WORKLOADS

PROCESSES_BY_FLAW = {"none": 1, "looping lists": 1, "costly frames": 1, "endless tables": 100}
SLOW_FILES = 12  # Taken in turn by two workers, they would outlast the test's patience.
MANY_FILES = 2500


def add_fake_libjvm(folder):
    shutil.copy(WORKLOADS / "fake_libjvm.so", folder / "libjvm.so")


@pytest.fixture(scope="module", autouse=True)
def ending_with_fakes(debian_jdk):
    """Its collector waits 5 s for the JVM that never starts, so other tests run meanwhile."""
    with Node() as node:
        hostile = {
            flaw: start_rounds(node, add_fake_libjvm, processes, [f"FLAW={flaw}"])
            for flaw, processes in PROCESSES_BY_FLAW.items()
        }
        bystander = Bystander(node, debian_jdk)
        collector = Collector(node, "--all", FAST, "--keep-perf-map")
        bystander.work_during(hostile.values())
        bystander.jvm.freeze()
        collector.process.send_signal(signal.SIGINT)
        yield collector, hostile, bystander


@pytest.fixture(scope="module")
def fakes(ending_with_fakes):
    collector, hostile, bystander = ending_with_fakes
    report = collector.wait()
    return SimpleNamespace(
        profiles={flaw: report.profile(each.id) for flaw, each in hostile.items()},
        assert_bystander_whole=partial(bystander.assert_whole, report),
        stderr=collector.stderr.read_text(),
    )


def add_many_files(folder):
    """All files of a JVM are read at once, whether they are sampled or not."""
    add_fake_libjvm(folder)
    for number in range(MANY_FILES):
        shutil.copy(WORKLOADS / "libstep.so", folder / f"{number}.so")


def add_slow_files(folder):
    elf = Elf(WORKLOADS / "libstep.so")
    elf.make_slow_to_read()
    for number in range(SLOW_FILES):
        (folder / f"{number}.so").write_bytes(elf.bytes)


def test_a_new_jvm_does_not_wait_for_the_many_or_slow_files_of_others(node, debian_jdk):
    many = start_rounds(node, add_many_files, environment=["FLAW=none"])
    slow = start_rounds(node, add_slow_files)
    collector = Collector(node, "--all", FAST)
    run_round([slow, many])
    bystander = Bystander(node, debian_jdk)
    collector.wait_for_helper(bystander.jvm)
    bystander.work_during([slow, many])
    assert len(os.listdir(f"/proc/{collector.process.pid}/fd")) < MANY_FILES / 2
    report = collector.stop()
    bystander.assert_whole(report, at_least=0.8)  # Its start came before its tables.
    assert "tables not loaded in time" in report.profile(slow.id).summary["truncated_by_cause"]


def add_idle_libraries_then_a_busy_one(folder):
    for number in range(600):
        shutil.copy(WORKLOADS / "plugin_stripped.so", folder / f"{number}.so")
    shutil.copy(WORKLOADS / "libstep.so", folder)


def test_more_mappings_than_are_followed_or_inherited_are_found_in_proc(node):
    collector = Collector(node, "--all", FAST)
    program = start_rounds(node, add_idle_libraries_then_a_busy_one, processes=8)
    run_round([program])
    run_round([program])
    stacks = collector.stop().profile(program.id).stacks
    assert_chain(stacks, "main", "run_round", "step", "private_step")
    assert stacks.whole().through("main", "start_others", "run_round", "step").samples > 0


def test_a_bystander_of_fake_jvms_is_whole(fakes):
    fakes.assert_bystander_whole()


@pytest.mark.parametrize(
    ("flaw", "frame"), [("none", "Shop.sell"), ("looping lists", "[unknown java]")]
)
def test_a_fake_jvm_is_read_as_far_as_it_makes_sense(fakes, flaw, frame):
    profile = fakes.profiles[flaw]
    assert [jvm["version"] for jvm in profile.summary["jvms"]] == ["8u472"]
    assert profile.stacks.through(frame).samples >= ENOUGH_SAMPLES, profile.stacks.commonest()


def test_endless_tables_never_make_a_jvm(fakes):
    jvms = fakes.profiles["endless tables"].summary["jvms"]
    assert [(jvm["version"], jvm["helper"]) for jvm in jvms] == [(None, "skipped")]


def test_only_those_over_their_share_are_cut_short_and_named_in_a_warning(fakes):
    for flaw, is_greedy in [("none", False), ("looping lists", False), ("costly frames", True)]:
        summary = fakes.profiles[flaw].summary
        assert ("container over its share" in summary["truncated_by_cause"]) == is_greedy
        assert (f"{summary['name']} needed more than its share" in fakes.stderr) == is_greedy
