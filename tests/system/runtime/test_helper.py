"""The helper's perf map: its content, its uses and its removal."""

import os
import re
import signal
from types import SimpleNamespace

import pytest

from checks import (
    FAST,
    FASTER,
    assert_chain,
    assert_untouched,
    foreign_files,
    helper_state,
    share,
)
from outcomes import FASTER_CPU_SECONDS, run_all, run_and_kill_behind_the_back_of, start_all
from rigs.collector import Collector
from rigs.node import Node

MAP_LINE = re.compile(r"(?:0x)?([0-9a-f]+) (?:0x)?([0-9a-f]+) (\S.*)")


def anonymous_code_ranges(jvm):
    found = re.findall(r"^(\w+)-(\w+) rwxp", (jvm.proc / "maps").read_text(), re.MULTILINE)
    return [range(int(start, 16), int(end, 16)) for start, end in found]


@pytest.fixture(scope="module")
def run(jdk):
    with Node() as node:
        jvm = jdk.start(node, "Split", jdk.helper_flags)
        collector = Collector(node, "--all", FAST, "--verbose")
        collector.wait_for_helper(jvm)
        map_while_idle = jvm.perf_map.read_text()
        jvm.release()
        jvm.wait_until(lambda: b"Work.spin" in jvm.perf_map.read_bytes(), "a new method in the map")
        jvm.wait_for_cpu(0.5)
        map_while_busy = jvm.perf_map.read_text()
        profile = collector.stop().profile(jvm.id)
        jvm.wait_for_cpu(0.2)
        yield SimpleNamespace(
            jvm=jvm,
            map_while_idle=map_while_idle,
            map_while_busy=map_while_busy,
            profile=profile,
            log=collector.stderr.read_text(),
        )


def test_verbose_gives_the_steps_of_the_load_in_order(run):
    steps = re.findall(rf"^verbose: process {run.jvm.pid}, helper: (.*)", run.log, re.M)
    expected = "allow it.*attempt 1.*SIGQUIT.*answers.*wrote /tmp/.*: done.*\nloaded\n.*removing"
    assert re.search(expected, "\n".join(steps), re.S), run.log


def test_the_map_is_valid_and_gains_methods_compiled_after_the_attach(run):
    assert helper_state(run.profile) == "loaded"
    assert "Work.spin" not in run.map_while_idle
    assert "Work.spin" in run.map_while_busy
    code = anonymous_code_ranges(run.jvm)
    marker, *lines, _being_written = run.map_while_busy.split("\n")
    assert MAP_LINE.fullmatch(marker)
    for line in lines:
        entry = MAP_LINE.fullmatch(line)
        assert entry, line
        assert any(int(entry[1], 16) in each for each in code), line
        assert int(entry[2], 16) > 0, line


def test_nothing_is_left_and_the_jvm_prints_nothing(run):
    assert foreign_files(run.jvm) == []
    assert run.jvm.output() == "ready\n"


@pytest.fixture(scope="module")
def by_place_of_flag(jdk_that_warns_of_agents):
    """The JVM warns unless the flag is on its command line, to which the launcher adds one."""
    jdk = jdk_that_warns_of_agents
    flag = "-XX:+EnableDynamicAgentLoading"

    def with_flags_file(bundle):
        (bundle.root / "flags").write_text(flag.removeprefix("-XX:"))

    options = {
        "nowhere": {"command": jdk.command("Split")},
        "file": {"command": jdk.command("Split", ["-XX:Flags=/flags"]), "shape": with_flags_file},
    }
    for variable in "JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS", "JDK_JAVA_OPTIONS":
        options[variable] = {"command": ["env", f"{variable}={flag}", *jdk.command("Split")]}
    with Node() as node:
        jvms = start_all(node, jdk, options)
        collector = Collector(node, "--all", FASTER)
        collector.wait_for_helper(jvms["JDK_JAVA_OPTIONS"])
        run_all(jvms.values(), FASTER_CPU_SECONDS)
        report = collector.stop()
        for jvm in jvms.values():
            jvm.freeze()
        yield {
            place: SimpleNamespace(jvm=jvm, **report.profile(jvm.id).summary["jvms"][0])
            for place, jvm in jvms.items()
        }


def test_a_jvm_that_would_warn_is_skipped_with_the_fix(by_place_of_flag):
    outcome = by_place_of_flag["nowhere"]
    assert outcome.helper == "skipped"
    assert "start it with -XX:+EnableDynamicAgentLoading" in outcome.reason
    assert_untouched(outcome.jvm)


@pytest.mark.parametrize("place", ["JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS", "file"])
def test_a_flag_that_does_not_count_is_told_where_to_go(by_place_of_flag, place):
    outcome = by_place_of_flag[place]
    assert outcome.helper == "skipped"
    assert re.search("in JAVA_TOOL_OPTIONS.*move it to JDK_JAVA_OPTIONS", outcome.reason)
    assert "WARNING" not in outcome.jvm.output()


def test_the_flag_counts_in_the_launchers_variable(by_place_of_flag):
    outcome = by_place_of_flag["JDK_JAVA_OPTIONS"]
    assert outcome.helper == "loaded"
    assert "WARNING" not in outcome.jvm.output()


def test_a_crash_after_the_load_is_told_and_spares_its_replicas(node, debian_jdk):
    victim = debian_jdk.start(node, "Split", ["-XX:-CreateCoredumpOnCrash"])
    collector = Collector(node, "--all", FAST, "--verbose")
    collector.wait_for_helper(victim)
    os.kill(int(victim.proc.name), signal.SIGSEGV)
    victim.wait()
    later = debian_jdk.start(node, "Split")
    later.release()
    collector.wait_for_skip(later)

    [described] = collector.stop().profile(later.id).summary["jvms"]
    assert described["helper"] == "skipped"
    assert f"pid {victim.pid}" in described["reason"]
    assert f"warning: JVM {victim.pid}: it crashed" in collector.stderr.read_text()
    assert_untouched(later)


def test_helper_never_leaves_the_jvm_untouched(node, debian_jdk):
    jvm = debian_jdk.start(node, "Split")
    collector = Collector(node, "--all", FAST, "--helper", "never", "--verbose")
    jvm.release()
    jvm.wait_for_cpu(0.5)

    assert helper_state(collector.stop().profile(jvm.id)) == "skipped"
    assert "helper: not to be loaded, as --helper never" in collector.stderr.read_text()
    assert_untouched(jvm)


@pytest.mark.usual_jdks(8)
def test_a_jvm_that_starts_during_the_run_gets_the_helper(node, jdk):
    collector = Collector(node, "--all", FAST)
    jvm = jdk.start(node, "Split", jdk.helper_flags)
    jvm.release()
    collector.wait_for_helper(jvm)
    jvm.wait_for_cpu(1)
    profile = collector.stop().profile(jvm.id)

    assert_chain(profile.stacks, "call_stub", "Split.main", "Split.threeQuarters", "Work.spin")
    assert helper_state(profile) == "loaded"
    assert jvm.output() == "ready\n"


@pytest.mark.parametrize("helper", ["auto", "never"])
@pytest.mark.usual_jdks(27)
def test_perf_names_java_frames_from_a_kept_map(node, jdk, helper):
    jvm = jdk.start(node, "Split", jdk.helper_flags)
    collector = Collector(node, "--all", "--keep-perf-map", "--helper", helper)
    if helper == "auto":
        collector.wait_for_helper(jvm)
    jvm.release()
    jvm.wait_for_cpu(1.5)
    collector.stop()
    assert foreign_files(jvm) == ["perf-1.map"]

    record = f"perf record -N --no-bpf-event -e cpu-clock -p {jvm.pid} -o perf.data sleep 0.5"
    node.run(*record.split()).check_returncode()
    symbols = node.run("perf", "script", "-i", "perf.data", "-F", "ip,sym").stdout.splitlines()
    assert sum("Work.spin" in line for line in symbols) > len(symbols) / 2, symbols[:20]


@pytest.mark.usual_jdks(27)
def test_the_map_names_the_frames_of_a_killed_jvm(node, jdk):
    jvm = jdk.start(node, "Split", jdk.helper_flags)
    collector = Collector(node, "--all")
    collector.wait_for_helper(jvm)

    stacks = run_and_kill_behind_the_back_of(collector, jvm)
    assert share(stacks.through("Work.spin"), stacks) >= 0.7, stacks.commonest()


def test_without_a_map_the_frames_of_a_killed_jvm_are_not_guessed(node, debian_jdk):
    jvm = debian_jdk.start(node, "Split")
    collector = Collector(node, "--all", "--helper=never")

    stacks = run_and_kill_behind_the_back_of(collector, jvm)
    assert stacks.samples > 0
    assert "Work.spin" not in stacks.frames
