"""A container's flood of another event, that of tests/events/, costs no sample but its own."""

import gzip
import math
import re
import signal
import time
from types import SimpleNamespace

import pytest

from checks import FASTER, FASTER_HZ, ONLY_CONTAINERS
from rigs.agent import Agent
from rigs.collector import Collector
from rigs.container import Container
from rigs.node import Node
from rigs.paths import JPROF_BPF, TWO_EVENTS_JPROF_BPF
from rigs.pprof import Pprof
from rigs.pushed import _fields
from rigs.report import Report, Stacks

QUIET_WEIGHT = sum(range(1, 101))
SAMPLES_PER_SECOND = 2 * FASTER_HZ
MAX_BURST = 128 + 16 * 40  # As in bpf/sample_event.bpf.h.
FACTS_FIELD, ID_FIELD = 7000, 14  # As in format/pprof/.


def start(node, *arguments):
    container = Container(node, "flood", *arguments)
    container.wait_for_output("ready")
    return container


def record(node, events="cpu,alloc", selector="--all"):
    arguments = (selector, "--verbose", FASTER, "--event", events)
    return Collector(node, *arguments, program=TWO_EVENTS_JPROF_BPF)


def make_first_event(*containers):
    for each in containers:
        each.release()
        each.wait_for_output("sampled")


def run(*containers, meanwhile=lambda: None):
    """Returns the CPU time that each has used."""
    before = {each: each.cpu_seconds() for each in containers}
    for each in containers:
        each.release()
    for each in containers:
        each.wait_until(lambda each=each: meanwhile() or "done" in each.output(), "its end")
    return {each: each.cpu_seconds() - before[each] for each in containers}


def event_of(report, container):
    return report.profile(container.id).summary["events"]["alloc"]


def weights(report, container):
    return Stacks.parse(
        (report.folder / event_of(report, container)["files"]["folded"]).read_text()
    )


def assert_has_all_cpu_samples(report, container, cpu_seconds):
    expected = cpu_seconds * FASTER_HZ
    assert report.summary["lost_samples"] == 0
    assert abs(report.profile(container.id).stacks.samples - expected) <= 7 * math.sqrt(expected)


@pytest.fixture(scope="module")
def flood():
    with Node() as node:
        flooder, quiet = start(node, "flood"), start(node, "neighbour")
        interrupting = start(node, "quiet", "1")  # It finds each CPU's first workspace in use.
        collector = record(node, selector=ONLY_CONTAINERS)
        make_first_event(flooder, quiet)
        run(interrupting)
        collector.wait_for_workers()
        cpu_seconds = run(flooder, quiet, meanwhile=flooder.move_to_new_cgroup)
        yield SimpleNamespace(
            flooder=flooder,
            quiet=quiet,
            interrupting=interrupting,
            cpu_seconds=cpu_seconds,
            report=collector.stop(),
        )


def test_cpu_samples_are_all_there_and_whole(flood):
    for container, cpu_seconds in flood.cpu_seconds.items():
        assert_has_all_cpu_samples(flood.report, container, cpu_seconds)
        stacks = flood.report.profile(container.id).stacks
        assert stacks.whole().through("main").samples == stacks.samples, stacks.commonest()


@pytest.mark.parametrize("which", ["quiet", "interrupting"])
def test_a_quiet_container_has_each_event(flood, which):
    stacks = weights(flood.report, getattr(flood, which))
    assert stacks.samples == QUIET_WEIGHT
    assert stacks.whole().through("main", "stay_quiet", "seldom", "syscall").samples == QUIET_WEIGHT


def rows_of_flood(flood):
    """Each has a count of samples, and their weight."""
    path = flood.report.folder / event_of(flood.report, flood.flooder)["files"]["pprof"]
    return Pprof(path).samples


def test_a_flood_is_thinned_to_one_rate_for_all_the_containers_cgroups(flood):
    samples = sum(row.values[0] for row in rows_of_flood(flood))
    assert samples <= SAMPLES_PER_SECOND * flood.report.summary["duration_seconds"] + MAX_BURST
    assert flood.report.summary["events"]["alloc"]["lost_samples"] == 0


def test_a_floods_weights_stay_true(flood):
    often, seldom = map(int, flood.flooder.output().split()[-2:])
    stacks = weights(flood.report, flood.flooder)
    whole = stacks.whole()
    assert whole.through("main", "flood", "seldom", "syscall").samples == seldom

    rows = [row.values for row in rows_of_flood(flood) if row.frames[-2].name != "seldom"]
    # The factor allows for samples of unequal weights in a row.
    deviation = math.sqrt(4 * sum(weight**2 / count for count, weight in rows))
    assert abs(stacks.samples - seldom - often) <= 7 * deviation < often / 2
    assert whole.through("main", "flood", "often", "syscall").samples == whole.samples - seldom
    assert event_of(flood.report, flood.flooder)["truncated_by_cause"] == {}


def test_huge_weights_are_thinned_too_and_each_is_capped(node):
    huge = start(node, "huge")
    collector = record(node)
    began = time.monotonic()
    run(huge)
    seconds = time.monotonic() - began
    report = collector.stop()

    rows = Pprof(report.folder / event_of(report, huge)["files"]["pprof"]).samples
    samples, weight = (sum(row.values[i] for row in rows) for i in range(2))
    lost = report.summary["events"]["alloc"]["lost_samples"]
    assert 0 < samples + lost <= SAMPLES_PER_SECOND * seconds + 128 + 16 * 62
    assert weight == samples * 2**40


def test_while_the_collector_stands_still_only_the_flood_loses_samples(node):
    flooder, quiet = start(node, "deep"), start(node, "quiet")
    collector = record(node)
    make_first_event(flooder)
    collector.wait_for_workers()
    collector.process.send_signal(signal.SIGSTOP)
    cpu_seconds = run(flooder) | run(quiet)
    collector.process.send_signal(signal.SIGCONT)
    report = collector.stop()

    assert_has_all_cpu_samples(report, quiet, cpu_seconds[quiet])
    assert weights(report, quiet).samples == QUIET_WEIGHT
    [(cause, lost)] = report.summary["events"]["alloc"]["lost_by_cause"].items()
    assert cause == "collector fell behind"
    assert f" {lost} samples of alloc were lost" in collector.stderr.read_text()


@pytest.mark.parametrize(
    ("event", "loaded", "not_loaded"),
    [
        ("cpu", "program cpu_tick", "program alloc_|map budgets"),
        ("alloc", "program alloc_", "program cpu_"),
    ],
)
def test_only_the_events_that_are_asked_for_are_loaded(node, event, loaded, not_loaded):
    log = record(node, event).stderr.read_text()
    assert loaded in log
    assert not re.search(not_loaded, log)


def id_of(window):
    [facts] = _fields(gzip.decompress(window.read_bytes()))[FACTS_FIELD]
    return sum(_fields(facts)[ID_FIELD])


def test_the_agents_windows_have_ids_and_keep_each_events_weights_and_losses(node):
    shut_out = start(node, "quiet", "2")  # It finds no workspace free.
    quiet = start(node, "quiet")
    agent = Agent(node, "--event=cpu,alloc", "--window=0.2", program=TWO_EVENTS_JPROF_BPF)
    run(shut_out)
    run(quiet)
    agent.wait_for_windows(1)
    agent.stop()
    ids = [id_of(each) for each in agent.windows()]
    assert len(set(ids) - {0}) == len(ids) > 1

    folder = node.folder / "queried"
    node.run(JPROF_BPF, "query", "--store", agent.store, "-o", folder).check_returncode()

    report = Report(folder)
    assert weights(report, quiet).samples == QUIET_WEIGHT
    assert report.summary["events"]["alloc"]["lost_samples"] == 100
    assert report.summary["lost_samples"] == 0
