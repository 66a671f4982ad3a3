"""Two JVMs, each pid 1 of its container, get separate and truthful profiles."""

from types import SimpleNamespace

import pytest

from checks import FASTER, FASTER_HZ, NATIVE_TO_JAVA, share
from rigs.collector import Collector
from rigs.node import Node

pytestmark = pytest.mark.usual_jdks(8, 25)


@pytest.fixture(scope="module")
def run(jdk):
    with Node() as node:
        jvms = {
            "split": jdk.start(node, "Split"),
            "neighbour": jdk.start(node, "Neighbour", user=1000),
        }
        collector = Collector(node, "--all", FASTER)
        for jvm in [] if jdk.helper_flags else jvms.values():
            collector.wait_for_helper(jvm)
        start = {name: jvm.cpu_seconds() for name, jvm in jvms.items()}
        for jvm in jvms.values():
            jvm.release()
        jvms["split"].wait_for_cpu(2)
        for jvm in jvms.values():
            jvm.freeze()
        cpu_seconds = {name: jvm.cpu_seconds() - start[name] for name, jvm in jvms.items()}
        report = collector.stop()
        yield SimpleNamespace(
            jvms=jvms,
            cpu_seconds=cpu_seconds,
            report=report,
            profiles={name: report.profile(jvm.id) for name, jvm in jvms.items()},
        )


def classes_in(profile):
    return {frame.partition(".")[0] for frame in profile.stacks.frames}


def test_each_has_its_own_frames_and_none_of_the_others(run):
    workload_classes = {"Split", "Work", "Neighbour"}
    assert classes_in(run.profiles["split"]) & workload_classes == {"Split", "Work"}
    assert classes_in(run.profiles["neighbour"]) & workload_classes == {"Neighbour"}


def test_a_three_to_one_split_shows(run):
    in_main = run.profiles["split"].stacks.through(*NATIVE_TO_JAVA, "Split.main")
    for method, expected in {"Split.threeQuarters": 0.75, "Split.oneQuarter": 0.25}.items():
        in_method = in_main.through("Split.main", method, "Work.spin")
        assert share(in_method, in_main) == pytest.approx(expected, abs=0.05), in_main.commonest()


def test_samples_match_cpu_time(run):
    for name, profile in run.profiles.items():
        assert profile.stacks.samples / FASTER_HZ == pytest.approx(run.cpu_seconds[name], rel=0.10)


def test_the_summary_describes_each_container(run, jdk):
    for name, jvm in run.jvms.items():
        summary, stacks = run.profiles[name].summary, run.profiles[name].stacks
        assert summary["name"] == jvm.id[:12]
        assert summary["cgroup"] == jvm.cgroup
        assert summary["samples"] == stacks.samples
        assert summary["truncated_samples"] == stacks.through("[truncated]").samples
        assert sum(summary["truncated_by_cause"].values()) == summary["truncated_samples"]
        seconds = summary["cores_used"] * run.report.summary["duration_seconds"]
        assert seconds == pytest.approx(stacks.samples / FASTER_HZ, rel=0.05)
        [described] = summary["jvms"]
        assert described["pid"] == jvm.pid
        assert described["version"].removeprefix("1.").startswith(str(jdk.release))
        assert described["helper"] == ("skipped" if jdk.helper_flags else "loaded")


def test_each_has_its_own_graph_that_the_index_links(run):
    index = (run.report.folder / "index.html").read_text()
    for name, profile in run.profiles.items():
        assert profile.summary["files"]["html"] in index
        graph = run.report.graph_data(profile)
        assert ("Split.main" in graph) == (name == "split")
        assert ("Neighbour.main" in graph) == (name == "neighbour")
