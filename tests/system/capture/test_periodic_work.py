"""Work that repeats by the clock gets its true share, whatever its period."""

import math
from collections import Counter
from types import SimpleNamespace

import pytest

from checks import FASTEST
from outcomes import wait_for_cpu_of_all
from rigs.agent import Agent
from rigs.collector import Collector
from rigs.container import Container
from rigs.node import Node
from rigs.paths import JPROF_BPF
from rigs.report import Report

# The defaults, which the tests do not pass.
AGENT_HZ = 19
RECORDING_HZ = 99

SECOND_NS = 10**9
CPU_SECONDS = 10

# Of random sampling. The clocks exceed that less than once in a million runs.
STANDARD_DEVIATIONS = 7


def let_run(containers, seconds):
    """Thaws them for at least this much CPU time each, and returns how much each has used."""
    before = {each: each.cpu_seconds() for each in containers}
    for each in containers:
        each.thaw()
    wait_for_cpu_of_all(containers, seconds)
    for each in containers:
        each.freeze()
    return {each: each.cpu_seconds() - before[each] for each in containers}


def frozen(node, *command):
    container = Container(node, *map(str, command))
    container.freeze()
    return container


@pytest.fixture(scope="module")
def run():
    """An agent and a recording watch the same two containers."""
    with Node() as node:
        scheduled = frozen(node, "periodic", 50, SECOND_NS)
        in_step = frozen(node, "periodic", 4, SECOND_NS // RECORDING_HZ)
        agent, collector = Agent(node), Collector(node, "--all")
        cpu_seconds = let_run([scheduled, in_step], CPU_SECONDS)
        agent.stop()
        folder = node.folder / "queried"
        node.run(JPROF_BPF, "query", "--store", agent.store, "-o", folder).check_returncode()
        yield SimpleNamespace(
            scheduled=scheduled,
            in_step=in_step,
            cpu_seconds=cpu_seconds,
            recorded=collector.stop(),
            queried=Report(folder),
        )


def samples_of_each_job(profile, jobs, frame="job"):
    by_depth = Counter()
    for stack, samples in profile.stacks.whole().counts.items():
        by_depth[stack.count(frame)] += samples
    return [by_depth[depth] for depth in range(1, jobs + 1)]


def assert_cores_are_true(report, cpu_seconds):
    for container, used in cpu_seconds.items():
        shown = report.profile(container.id).summary["cores_used"]
        margin = STANDARD_DEVIATIONS / math.sqrt(used * report.summary["frequency_hz"])
        assert shown == pytest.approx(used / report.summary["duration_seconds"], rel=margin)


def test_the_agent_gives_fifty_jobs_of_each_second_equal_shares(run):
    """Chi-squared is about 49 by chance, and over 300 if only 19 of the jobs are ever seen."""
    samples = samples_of_each_job(run.queried.profile(run.scheduled.id), 50)
    assert sum(samples) >= CPU_SECONDS * AGENT_HZ / 2
    mean = sum(samples) / len(samples)
    assert sum((each - mean) ** 2 / mean for each in samples) < 150, samples


def test_jobs_with_the_samplers_own_period_get_equal_shares(run):
    samples = samples_of_each_job(run.recorded.profile(run.in_step.id), 4)
    total = sum(samples)
    assert total >= CPU_SECONDS * RECORDING_HZ / 2
    margin = STANDARD_DEVIATIONS * math.sqrt(total * 0.25 * 0.75)
    assert samples == pytest.approx([total / 4] * 4, abs=margin)


def test_reports_and_queries_show_the_cores_that_were_used(run):
    for report in (run.recorded, run.queried):
        assert_cores_are_true(report, run.cpu_seconds)


@pytest.mark.jdks(21, 25)
def test_java_jobs_that_watch_the_clock_in_an_inlined_loop_get_equal_shares(node, jdk):
    jvm = jdk.start(node, "Turns")
    jvm.release()
    jvm.wait_for_cpu(1)
    collector = Collector(node, "--all", FASTEST, "--helper=never")
    jvm.wait_for_cpu(1)
    samples = samples_of_each_job(collector.stop().profile(jvm.id), 50, "Turns.job")
    assert sum(samples[1::2]) / sum(samples) == pytest.approx(0.5, abs=0.15), samples
