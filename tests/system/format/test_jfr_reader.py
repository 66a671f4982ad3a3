"""JFR files of the JDK and of async-profiler give the stacks and totals that `jfr print` shows."""

import functools
import gzip
import json
import re
import subprocess
from collections import Counter

import pytest

from conftest import require_jdk, usual_or_all
from rigs.applications import ASYNC_PROFILER
from rigs.flight_recorder import class_name, microseconds, print_events, run_tool, stack_of
from rigs.jdk import DEBIAN_RELEASE, RELEASES
from rigs.paths import JPROF_BPF, WORKLOADS
from rigs.report import TRUNCATED, Report

MONITOR = "[lock Flight$Guard]"
REENTRANT_LOCK = "[lock java.util.concurrent.locks.ReentrantLock$NonfairSync]"
FIRST_WITH_CPU_TIME = 25
TLAB_EVENTS = ("jdk.ObjectAllocationInNewTLAB", "jdk.ObjectAllocationOutsideTLAB")
LOCK_EVENTS = ("jdk.JavaMonitorEnter", "jdk.ThreadPark")
SETTINGS = {
    "jdk.ExecutionSample": {"period": "10 ms"},
    "jdk.NativeMethodSample": {"period": "20 ms"},
    "jdk.ObjectAllocationSample": {"throttle": "100/s"},
    **{name: {"threshold": "0 ms"} for name in LOCK_EVENTS},
    **{name: {} for name in TLAB_EVENTS},
}
# Few enough TLABs that `jfr print` is quick.
FLIGHT = (
    "-XX:+UseSerialGC",
    "-XX:TLABSize=1m",
    "-XX:-ResizeTLAB",
    "-cp",
    WORKLOADS / "classes",
    "Flight",
)


def jprof(*arguments, status=0, **options):
    done = subprocess.run(
        [JPROF_BPF, *arguments], capture_output=True, timeout=60, check=False, **options
    )
    assert done.returncode == status, done.stderr
    return done.stdout.decode() + done.stderr.decode()


def render(path, *options):
    folder = path.with_suffix(".report")
    jprof("render", path, "--threads", "--lines", "-o", folder, *options)
    return Report(folder)


def record_with_jdk(jdk, path, settings):
    text = '<configuration version="2.0">'
    for event, values in settings.items():
        values = {"enabled": "true", "stackTrace": "true"} | values
        lines = [f'<setting name="{name}">{value}</setting>' for name, value in values.items()]
        text += f'<event name="{event}">{"".join(lines)}</event>'
    path.with_suffix(".jfc").write_text(f"{text}</configuration>")
    option = f"-XX:StartFlightRecording=settings={path.with_suffix('.jfc')},filename={path}"
    run_tool(jdk.home / "bin/java", option, *FLIGHT)
    return path


def record_with_async_profiler(path, options):
    if not ASYNC_PROFILER.exists():
        pytest.skip("no async-profiler: `make test` needs mvn for it")
    java = require_jdk(DEBIAN_RELEASE).home / "bin/java"
    run_tool(java, f"-agentpath:{ASYNC_PROFILER}=start,{options},file={path}", *FLIGHT)
    return path


@pytest.fixture(scope="module")
def file_of(tmp_path_factory):
    """Each JDK's file is recorded once."""
    return functools.cache(
        lambda jdk: record_with_jdk(jdk, tmp_path_factory.mktemp("jdk") / "app.jfr", SETTINGS)
    )


def add_up(events, types, weigh=lambda event: 1, ending=lambda event: ()):
    sums = Counter()
    for event in events:
        if event["type"] in types:
            sums[(*stack_of(event, lines=True), *ending(event))] += weigh(event)
    assert sums, types
    return sums


def allocations(events, types):
    def weigh(event):
        return event.get("weight") or event.get("tlabSize") or event.get("allocationSize", 0)

    return +add_up(events, types, weigh, lambda event: [class_name(event["objectClass"])])


def assert_locks_agree(stacks, events):
    def ending(event):
        waited_for = event.get("monitorClass") or event.get("parkedClass")
        return [f"[lock {waited_for and class_name(waited_for)}]"]

    locks = [e for e in events if "parkedClass" not in e or ending(e) == [REENTRANT_LOCK]]
    counts = add_up(locks, LOCK_EVENTS, ending=ending)
    times = add_up(locks, LOCK_EVENTS, lambda event: microseconds(event["duration"]), ending)
    assert set(stacks.counts) <= set(times)
    for stack, time in times.items():  # Each wait is rounded to a microsecond, up or down.
        assert stacks.counts[stack] == pytest.approx(time, abs=counts[stack])
    assert stacks.samples == pytest.approx(sum(times.values()), abs=1)
    assert {MONITOR, REENTRANT_LOCK} <= stacks.through("[wäiter]").frames


@pytest.mark.two_jdks
def test_the_jdks_file_has_the_stacks_and_totals_of_jfr_print(jdk, file_of):
    events = print_events(jdk, file_of(jdk), *SETTINGS)
    report = render(file_of(jdk))
    [profile] = report.profiles

    assert list(profile.events) == ["cpu", "lock", "alloc"]
    assert profile.stacks.counts == add_up(events, ["jdk.ExecutionSample"])
    assert profile.events["alloc"].counts == allocations(events, TLAB_EVENTS)
    assert {"long[]", "java.lang.String[]"} <= profile.events["alloc"].frames
    assert_locks_agree(profile.events["lock"], events)
    assert any("CountDownLatch" in str(event.get("parkedClass")) for event in events)
    assert not report.summary["frequency_hz"]

    # The file has samples of the thread that idles in epoll, but they are no CPU time.
    assert any("[idler]" in stack for stack in add_up(events, ["jdk.NativeMethodSample"]))
    assert not any(re.search(r"EPoll.*[wW]ait\b", stack[-1]) for stack in profile.stacks.counts)


@pytest.mark.jdks(*[each for each in usual_or_all(27) if each >= FIRST_WITH_CPU_TIME])
def test_cpu_time_samples_win_and_give_a_rate(jdk, tmp_path):
    settings = {name: SETTINGS[name] for name in SETTINGS if "Sample" in name}
    settings["jdk.CPUTimeSample"] = {"throttle": "10ms"}
    events = print_events(jdk, record_with_jdk(jdk, tmp_path / "app.jfr", settings), *settings)
    report = render(tmp_path / "app.jfr")
    [profile] = report.profiles

    assert any(event["type"] == "jdk.ExecutionSample" for event in events)
    assert profile.stacks.counts == add_up(events, ["jdk.CPUTimeSample"])
    assert profile.events["alloc"].counts == allocations(events, ["jdk.ObjectAllocationSample"])
    assert profile.stacks.through(TRUNCATED).samples > 0
    seconds = sum(microseconds(each.get("samplingPeriod", "")) for each in events) / 1e6
    assert profile.stacks.samples / report.summary["frequency_hz"] == pytest.approx(seconds, 0.01)


def without_endings(stacks):
    sums = Counter()
    for stack, weight in stacks.counts.items():
        sums[stack[:-1]] += weight
    return sums


def test_async_profilers_events_have_the_stacks_and_totals_of_jfr_print(debian_jdk, tmp_path):
    options = "event=ctimer,interval=20ms,wall=100ms,alloc=1m,lock=0"
    path = record_with_async_profiler(tmp_path / "app.jfr", options)
    events = print_events(debian_jdk, path, "profiler.WallClockSample", *SETTINGS)
    report = render(path)
    [profile] = report.profiles

    assert profile.stacks.counts == add_up(events, ["jdk.ExecutionSample"])
    assert report.summary["frequency_hz"] == 50
    assert profile.events["alloc"].counts == allocations(events, TLAB_EVENTS)
    assert_locks_agree(profile.events["lock"], events)
    wall = add_up(events, ["profiler.WallClockSample"], lambda event: event["samples"] * 100_000)
    assert without_endings(profile.events["wall"]) == wall
    assert profile.events["wall"].through("[idler]").through("[network]").samples > 0
    for thread in ("[Finalizer]", "[Signal Dispatcher]"):
        assert profile.events["wall"].through(thread).through("[idle]").samples > 0


@pytest.mark.parametrize("options", ["event=wall,interval=50ms", "event=itimer,wall=50ms"])
def test_async_profilers_unbatched_wall_samples_are_no_cpu_time(debian_jdk, tmp_path, options):
    path = record_with_async_profiler(tmp_path / "app.jfr", f"{options},nobatch,cstack=no")
    events = print_events(debian_jdk, path, "jdk.ExecutionSample")
    report = render(path)
    [profile] = report.profiles

    of_wall = [event for event in events if event["state"] != "STATE_DEFAULT"]
    wall = add_up(of_wall, ["jdk.ExecutionSample"], lambda event: 50_000)
    assert without_endings(profile.events["wall"]) == wall
    assert profile.summary["samples"] == len(events) - len(of_wall)
    assert ("cpu" in profile.events) == ("itimer" in options)
    assert not report.summary["frequency_hz"]


def test_a_counter_that_is_no_clock_is_no_cpu_time(tmp_path):
    path = record_with_async_profiler(tmp_path / "app.jfr", "event=Flight.allocate")
    assert '"Flight.allocate" are no CPU time' in jprof("summary", path, status=1)


@pytest.fixture(scope="module")
def whole(file_of):
    return file_of(require_jdk(RELEASES[-1]))


def cpu_samples(folder):
    return json.loads((folder / "summary.json").read_text())["profiles"][0]["samples"]


def unfinished(chunk):
    state = 64  # Its place in the header.
    return chunk[:state] + b"\1" + chunk[state + 1 :]


@pytest.mark.parametrize(
    ("spoil", "pack", "cause"),
    [
        (lambda chunk: chunk[:-1], bytes, "is cut short"),
        (lambda chunk: chunk[:10], bytes, "is cut short"),
        (bytes, lambda data: gzip.compress(data)[:-2000], "is cut short"),
        (unfinished, gzip.compress, "was not finished"),
    ],
)
def test_a_cut_file_gives_its_whole_chunks_and_says_so(whole, tmp_path, spoil, pack, cause):
    chunk = whole.read_bytes()
    jprof("render", whole, "-o", tmp_path / "one")
    said = jprof("render", "-", "-o", tmp_path / "two", input=pack(2 * chunk + spoil(chunk)))
    assert f"warning: stdin: chunk 3 {cause}" in said
    assert cpu_samples(tmp_path / "two") == 2 * cpu_samples(tmp_path / "one") > 0

    said = jprof("summary", "-", input=pack(spoil(chunk)), status=1)
    assert f"no whole chunk, as its first {cause}" in said


def test_oracles_old_format_is_named(whole):
    old = b"FLR\0\0\0\0\x09" + whole.read_bytes()[8:]
    assert "version 0.9 of the JFR format" in jprof("summary", "-", input=old, status=1)


def test_diff_takes_one_of_several_events(whole, file_of):
    older = file_of(require_jdk(RELEASES[0]))
    assert "choose one with --event" in jprof("diff", older, whole, "--json", status=1)
    for event in ("cpu", "lock", "alloc"):
        said = jprof("diff", older, whole, "--json", "-e", event)
        assert json.JSONDecoder().raw_decode(said)[0]["event"] == event
