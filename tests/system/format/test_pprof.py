"""pprof files: ours as `go tool pprof` reads them, and those of Go as `render` reads them."""

import re
import subprocess
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import pytest

from checks import FAST, HZ
from rigs.collector import Collector
from rigs.node import Node
from rigs.paths import CHECKOUT, JPROF_BPF, WORKLOADS
from rigs.pprof import Pprof, run_pprof
from rigs.report import Report
from rigs.waiting import TIMEOUT_SECONDS

PERIOD_NS = round(1e9 / HZ)


def pprof_path(report, profile):
    return report.folder / profile.summary["files"]["pprof"]


def run_render(folder, *arguments):
    command = [JPROF_BPF, "render", *arguments, "--output", folder / "rendered"]
    return subprocess.run(
        command, capture_output=True, text=True, timeout=TIMEOUT_SECONDS, check=False
    )


def render(folder, *arguments):
    done = run_render(folder, *arguments)
    assert done.returncode == 0, done.stderr
    return Report(folder / "rendered")


@pytest.fixture(scope="module")
def run(debian_jdk):
    with Node() as node:
        jvms = [debian_jdk.start(node, "JavacLoop"), debian_jdk.start(node, "Split")]
        collector = Collector(node, "--all", "--threads", "--lines", FAST)
        for jvm in jvms:
            jvm.wait_for_helper()
            jvm.release()
        jvms[0].wait_for_cpu(2)
        jvms[1].wait_for_cpu(1)
        report = collector.stop()
        profiles = [report.profile(jvm.id) for jvm in jvms]
        paths = [pprof_path(report, profile) for profile in profiles]
        javac, split = map(Pprof, paths)
        yield SimpleNamespace(
            report=report, profiles=profiles, paths=paths, javac=javac, split=split
        )


def test_every_stack_and_its_count_equal_the_folded_files(run):
    for pprof, profile in zip([run.javac, run.split], run.profiles, strict=True):
        assert pprof.stacks(threads=True, lines=True).counts == profile.stacks.counts
    assert len(run.profiles[0].stacks.counts) > 300


def test_samples_are_also_cpu_time(run):
    assert run.javac.sample_types == ["samples/count", "cpu/nanoseconds"]
    assert run.javac.header["Period"] == str(PERIOD_NS)
    assert all(each.values[1] == each.values[0] * PERIOD_NS for each in run.javac.samples)


def test_labels_say_whose_a_sample_is_and_when(run):
    summary = run.profiles[0].summary
    owners = {(each.labels["profile"], each.labels["container_id"]) for each in run.javac.samples}
    assert owners == {(summary["name"], summary["container_id"])}
    seconds = {int(each.labels["time"].removesuffix(" seconds")) for each in run.javac.samples}
    assert len(seconds) > 1
    # The duration is taken a moment before sampling stops.
    assert max(seconds) <= run.report.summary["duration_seconds"] + 0.1


def test_lines_are_those_of_the_source_file(run):
    source = (CHECKOUT / "tests/workloads/java/Split.java").read_text().splitlines()
    places = {
        (caller.file, source[caller.line - 1].strip())
        for sample in run.split.samples
        for caller, callee in zip(sample.frames, sample.frames[1:], strict=False)
        if callee.name == "Split.threeQuarters" and caller.line
    }
    assert places == {("Split.java", "threeQuarters();")}


def test_inlined_methods_are_further_lines_of_compiled_code(run):
    inlined = [frame for frame in run.javac.frames if frame.inlined]
    assert len(inlined) > 10
    assert {frame.mapping.file for frame in inlined} <= {"[java c1]", "[java c2]"}


def test_a_method_is_one_row_however_it_ran(run):
    tiers = {(frame.name, frame.mapping.file) for frame in run.javac.frames}
    [(method, tier_count)] = Counter(name for name, _ in tiers if "javac" in name).most_common(1)
    assert tier_count > 1
    top = run_pprof("-top", "-sample_index=samples", "-nodefraction=0", run.paths[0])
    [total] = re.findall(rf"(\d+) +\S+% +{re.escape(method)}(?: \(.*inline\))?$", top, re.M)
    through = [each for each in run.javac.samples if method in {f.name for f in each.frames}]
    assert int(total) == sum(each.values[0] for each in through)


def test_only_overloaded_methods_have_parameters(run):
    names = {(frame.plain_name, frame.name) for frame in run.javac.frames}
    spellings = Counter(plain for plain, _ in names)
    with_parameters = {plain for plain, name in names if name != plain}
    assert with_parameters == {plain for plain, count in spellings.items() if count > 1}
    assert len(with_parameters) > 10


def test_binaries_have_their_build_ids(run, debian_jdk):
    mappings = {mapping.file: mapping for mapping in run.javac.mappings.values()}
    libjvm = debian_jdk.home / Path(debian_jdk.libjvm).relative_to("/opt/java")
    notes = subprocess.check_output(["readelf", "--notes", libjvm], text=True)
    assert f"Build ID: {mappings[debian_jdk.libjvm].build_id}\n" in notes
    assert {mapping.flags for mapping in mappings.values()} == {"[FN][FL][LN][IN]"}


def test_the_files_render_to_the_same_report(run, tmp_path):
    again = render(tmp_path, "--threads", "--lines", *run.report.folder.glob("*.pb.gz"))
    assert again.summary == run.report.summary
    for before, after in zip(run.report.profiles, again.profiles, strict=True):
        assert after.stacks.counts == before.stacks.counts


def test_files_that_pprof_has_merged_keep_their_containers_and_kinds(run, tmp_path):
    merged = tmp_path / "merged.pb.gz"
    run_pprof("-proto", "-output", merged, *run.paths)
    report = render(tmp_path, "--threads", "--lines", merged)
    for before in run.profiles:
        after = report.profile(before.summary["container_id"])
        assert after.stacks.counts == before.stacks.counts
        for field in "name", "java_frames", "samples_by_activity", "truncated_by_cause":
            assert after.summary[field] == before.summary[field]


def test_a_difference_is_refused(run, tmp_path):
    difference = tmp_path / "difference.pb.gz"
    run_pprof("-proto", "-output", difference, "-diff_base", *run.paths)
    done = run_render(tmp_path, difference)
    assert done.returncode == 1
    assert re.search(r"difference.pb.gz: sample \d+: its value is negative", done.stderr)


def test_a_folded_file_gives_counts_alone_and_keeps_its_truncation(tmp_path):
    folded = tmp_path / "app.folded"
    folded.write_text("java;[truncated];Vector<int>::at(long);read_[k] 3\njava;Shop.<init> 2\n")
    report = render(tmp_path, folded)
    [profile] = report.profiles
    pprof = Pprof(pprof_path(report, profile))
    assert pprof.sample_types == ["samples/count"]
    assert pprof.stacks().counts == profile.stacks.counts
    assert pprof.stacks().through("[truncated]", "Vector<int>::at(long)", "read_[k]").samples == 3


@pytest.fixture(scope="module")
def go_profiles(tmp_path_factory):
    folder = tmp_path_factory.mktemp("go")
    subprocess.run([WORKLOADS / "go_profiled"], cwd=folder, timeout=TIMEOUT_SECONDS, check=True)
    return folder


def test_gos_profile_has_the_stacks_that_pprof_finds_in_it(go_profiles, tmp_path):
    report = render(tmp_path, go_profiles / "cpu.pprof")
    [profile] = report.profiles
    assert profile.stacks.counts == Pprof(go_profiles / "cpu.pprof").stacks().counts
    assert profile.stacks.through("main.main", "main.inlined", "main.Mixer.mix").samples > 10
    assert report.summary["frequency_hz"] == 100
    assert profile.summary["java_frames"] == 0


@pytest.mark.parametrize(
    ("name", "event", "unit", "sample_type", "divisor"),
    [
        ("heap", "alloc", "bytes", "alloc_space/bytes", 1),
        ("allocs", "alloc", "bytes", "alloc_space/bytes", 1),
        ("block", "lock", "microseconds", "delay/nanoseconds", 1000),
        ("mutex", "lock", "microseconds", "delay/nanoseconds", 1000),
    ],
)
def test_gos_other_profiles_have_the_totals_that_pprof_finds(
    go_profiles, tmp_path, name, event, unit, sample_type, divisor
):
    theirs = Pprof(go_profiles / f"{name}.pprof")
    assert theirs.sample_types[1].removesuffix("[dflt]") == sample_type
    total = (sum(each.values[1] for each in theirs.samples) + divisor // 2) // divisor
    report = render(tmp_path, go_profiles / f"{name}.pprof")
    [profile] = report.profiles
    assert list(profile.events) == [event]
    summary = profile.summary["events"][event]
    assert (summary["unit"], summary["total"]) == (unit, total)
    assert profile.events[event].samples == total
    assert profile.events[event].through("main.contend").samples > 0

    ours = Pprof(report.folder / summary["files"]["pprof"])
    assert ours.sample_types == [theirs.sample_types[0], sample_type]
    assert ours.header["PeriodType"] == theirs.header["PeriodType"]
    assert ours.stacks().samples == sum(each.values[0] for each in theirs.samples)
    assert sum(each.values[1] for each in ours.samples) == total * divisor


def test_gos_goroutine_profile_is_refused_by_name(go_profiles, tmp_path):
    done = run_render(tmp_path, go_profiles / "goroutine.pprof")
    assert done.returncode == 1
    assert "no profile of CPU time" in done.stderr
    assert "goroutine/count" in done.stderr
