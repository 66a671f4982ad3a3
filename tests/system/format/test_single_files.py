"""--format jfr and --format pprof: other tools read the stacks and totals of the report."""

import os
import pty
import stat
import subprocess
from collections import Counter

import pytest

from rigs.collector import Collector
from rigs.flight_recorder import (
    CONVERTER,
    MISSION_CONTROL,
    QUICK_START,
    class_name,
    microseconds,
    print_events,
    run_tool,
    stack_of,
    thread_of,
)
from rigs.node import Node
from rigs.paths import CHECKOUT, JPROF_BPF
from rigs.pprof import Pprof
from rigs.report import TRUNCATED, Report, Stacks

NOBODY = 65534
EVENTS = {
    "jdk.ExecutionSample": "cpu",
    "profiler.WallClockSample": "wall",
    "jdk.JavaMonitorEnter": "lock",
    "jprof.LockHolder": "holder",
    "jdk.ObjectAllocationSample": "alloc",
    "jprof.ResidentMemory": "rss",
}
MEMORY = {
    "heap.alloc.folded": "java;a.B.c;byte[] 70000\njava;a.B.c;a.B.d;a.Cart[][] 5000000000\n",
    "heap.rss.folded": "java;start_thread;malloc 8192\n",
}


def jprof(*arguments, status=0, **options):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    done = subprocess.run([JPROF_BPF, *arguments], timeout=60, check=False, **streams)
    assert done.returncode == status, done.stderr
    return done


@pytest.fixture(scope="module")
def node():
    with Node() as node:
        yield node


@pytest.fixture(scope="module")
def report(node, debian_jdk):
    """Of two containers and a file, with every event."""
    jvms = [debian_jdk.start(node, name) for name in ("Split", "Convoy")]
    collector = Collector(node, "--cgroup", "/docker", "-e", "cpu,wall", "-F", 49)
    for jvm in jvms:
        jvm.release()
    jvms[0].wait_for_cpu(0.7)
    recorded = collector.stop()
    for jvm in jvms:
        jvm.kill()
    for name, text in MEMORY.items():
        (node.folder / name).write_text(text)
    inputs = [recorded.folder, *(node.folder / name for name in MEMORY)]
    jprof("render", *inputs, "--threads", "-o", node.folder / "all")
    return Report(node.folder / "all")


@pytest.fixture(scope="module")
def jfr_file(report):
    path = report.folder.with_suffix(".jfr")
    jprof("render", report.folder, "--format", "jfr", "-o", path)
    return path


def weights(report, reshape=lambda event, stack: stack):
    sums = Counter()
    for profile in report.profiles:
        for event, stacks in profile.events.items():
            for stack, weight in stacks.counts.items():
                sums[event, profile.summary["name"], reshape(event, stack)] += weight
    assert {key[0] for key in sums} == set(EVENTS.values())
    return sums


def code_of(event, stack):
    """Without the process, the thread, the mark of truncation and the ending."""
    frames = stack[1:] if event in ("alloc", "rss") else stack[2:]
    frames = frames if event in ("cpu", "rss") else frames[:-1]
    return tuple(frame.removesuffix("_[k]") for frame in frames if frame != TRUNCATED)


def ending_of(event):
    if "objectClass" in event:
        return [class_name(event["objectClass"])]
    if "monitorClass" in event:
        return [
            f"[lock {class_name(event['monitorClass'])}]" if event["monitorClass"] else "[lock]"
        ]
    if "samples" not in event:
        return []
    state, space, lock_class = event["state"].removeprefix("STATE_").partition(" ")
    return [f"[{state.lower()}{space}{lock_class}]"]


@pytest.mark.two_jdks
def test_the_jfr_tool_reads_the_same_stacks_and_totals(jdk, report, jfr_file):
    sums = Counter()
    for event in print_events(jdk, jfr_file, *EVENTS):
        process = thread_of(event)["group"]
        stack = (process["name"], *stack_of(event), *ending_of(event))
        weight = event.get("samples", event.get("weight", 1))
        weight = round(microseconds(event["duration"])) if "duration" in event else weight
        sums[EVENTS[event["type"]], process["parent"]["name"], stack] += weight
    assert +sums == weights(report)


def test_mission_control_reads_the_same_stacks_and_totals(debian_jdk, report, jfr_file):
    if not MISSION_CONTROL.exists():
        pytest.skip("no Mission Control: `make test` needs mvn for it")
    program = CHECKOUT / "tests/workloads/jfr/PrintWithJmc.java"
    java = (debian_jdk.home / "bin/java", *QUICK_START, "-cp", f"{MISSION_CONTROL}/*")
    sums = Counter()
    for line in run_tool(*java, program, jfr_file).splitlines():
        event_type, container, weight, *frames = line.split("\t")
        sums[EVENTS[event_type], container, tuple(frames)] += int(weight)
    assert +sums == weights(report, code_of)


@pytest.mark.parametrize("event", ["cpu", "wall", "alloc"])
def test_async_profilers_converter_reads_the_same(debian_jdk, report, jfr_file, tmp_path, event):
    if not CONVERTER.exists():
        pytest.skip("no jfr-converter: `make test` needs mvn for it")
    options = (f"--{event}", "--dot", *["--total"] * (event == "alloc"), "-o", "collapsed")
    java = (debian_jdk.home / "bin/java", *QUICK_START)
    run_tool(*java, "-jar", CONVERTER, *options, jfr_file, tmp_path / "out")
    theirs = Stacks.parse((tmp_path / "out").read_text())
    ours = [each.events[event] for each in report.profiles if event in each.events]
    assert theirs.samples == sum(each.samples for each in ours)
    method = "a.B.d" if event == "alloc" else "Split.threeQuarters"
    found = theirs.where(lambda stack: any(frame.startswith(method) for frame in stack))
    assert found.samples == sum(each.through(method).samples for each in ours) > 0


def test_our_reader_gives_back_containers_states_rate_and_totals(report, jfr_file, tmp_path):
    jprof("render", jfr_file, "--threads", "-o", tmp_path / "again")
    again = Report(tmp_path / "again")
    assert weights(again) == weights(report)
    for key in ("frequency_hz", "start_unix_seconds", "duration_seconds", "lost_samples"):
        assert again.summary[key] == report.summary[key]
    for ours, theirs in zip(report.profiles, again.profiles, strict=True):
        for key in ("container_id", "cgroup", "cores_used", "samples_by_activity"):
            assert theirs.summary[key] == ours.summary[key]


def test_pprof_goes_to_stdout_and_the_table_to_stderr(report, tmp_path):
    done = jprof("render", report.folder, "-e", "cpu", "--format", "pprof", "-o", "-")
    (tmp_path / "out.pb.gz").write_bytes(done.stdout)
    stacks = [each.stacks.counts for each in report.profiles if "cpu" in each.events]
    assert Pprof(tmp_path / "out.pb.gz").stacks(threads=True).counts == sum(stacks, Counter())
    assert b"CONTAINER" in done.stderr


def test_a_recording_writes_one_private_file_under_a_new_name(node):
    (folder := node.folder / "own").mkdir(mode=0o777)
    environment = os.environ | {"SUDO_UID": str(NOBODY), "SUDO_GID": str(NOBODY)}
    busy = ("/bin/sh", "-c", "i=0; while [ $i -lt 100000 ]; do i=$((i+1)); done")
    done = node.run(
        JPROF_BPF, "-F", 999, "--format", "jfr", "--", *busy, cwd=folder, env=environment
    )
    assert done.returncode == 0, done.stderr
    [path] = folder.iterdir()
    assert path.match("jprof-????????-??????.jfr")
    assert (stat.S_IMODE(path.stat().st_mode), path.stat().st_uid) == (0o600, NOBODY)
    assert f"Wrote {path.name}" in done.stderr
    assert b"at 999 Hz" in jprof("summary", path).stdout


def test_what_cannot_be_written_is_refused_before_sampling(node, jfr_file):
    done = node.run(JPROF_BPF, "--all", "--format", "jfr", "-o", jfr_file)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "exists; give --output another name" in done.stderr

    keyboard, terminal = pty.openpty()
    done = jprof("render", jfr_file, "--format", "pprof", "-o", "-", stdout=terminal, status=1)
    os.close(keyboard)
    os.close(terminal)
    assert b"stdout is a terminal" in done.stderr


@pytest.mark.parametrize(
    ("options", "text", "cause"),
    [
        ((), b"a;b 9000000000\n", b"9000000000 are more than"),
        (("-e", "lock", "--unit", "samples"), b"a;b 3\n", b"the input only counts them"),
    ],
)
def test_what_jfr_cannot_hold_is_refused(tmp_path, options, text, cause):
    arguments = ("render", "-", *options, "--format", "jfr", "-o", tmp_path / "out.jfr")
    assert cause in jprof(*arguments, input=text, status=1).stderr
    assert not list(tmp_path.iterdir())
