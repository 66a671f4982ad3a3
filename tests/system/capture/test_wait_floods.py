"""Many threads that switch often lengthen their own container's period, and cost others nothing."""

import math
import signal
from types import SimpleNamespace

import pytest

from capture.test_second_event import SAMPLES_PER_SECOND, assert_has_all_cpu_samples
from checks import FASTER, FASTER_HZ, ONLY_CONTAINERS
from rigs.collector import Collector
from rigs.container import Container
from rigs.node import Node
from rigs.pprof import Pprof
from wait_checks import assert_near, own_times

MAX_BURST = 384 * 24  # As in bpf/events/wall.bpf.h.
BUSY_CPU_SECONDS = 1  # As in twin.c.


def start(node, *command):
    container = Container(node, *command)
    container.wait_for_output("ready")
    return container


def record(node):
    collector = Collector(node, ONLY_CONTAINERS, FASTER, "--event=cpu,wall")
    collector.wait_for_workers()
    return collector


def run(busy, *others):
    for each in busy, *others:
        each.release()
    busy.wait_for_output("ready\nready\n")
    for each in others:
        each.wait_for_output("done\n")


def sleeps(report, container, *functions):
    """The count of their samples, and their nanoseconds."""
    files = report.profile(container.id).summary["events"]["wall"]["files"]
    rows = [
        row.values
        for row in Pprof(report.folder / files["pprof"]).samples
        if row.labels["state"] == "sleep" and {frame.name for frame in row.frames} & {*functions}
    ]
    return [sum(column) for column in zip(*rows, strict=True)]


@pytest.fixture(scope="module")
def flood():
    with Node() as node:
        flooder, quiet, busy = start(node, "nappers"), start(node, "waits"), start(node, "twin_a")
        collector = record(node)
        run(busy, flooder, quiet)
        yield SimpleNamespace(flooder=flooder, quiet=quiet, busy=busy, report=collector.stop())


def test_a_flood_keeps_to_its_rate_and_loses_nothing(flood):
    samples, _ = sleeps(flood.report, flood.flooder, "short_nap", "long_nap")
    assert samples <= SAMPLES_PER_SECOND * flood.report.summary["duration_seconds"] + MAX_BURST
    assert flood.report.summary["events"]["wall"]["lost_samples"] == 0


def test_its_weights_stay_true(flood):
    wall = flood.report.profile(flood.flooder.id).events["wall"].whole()
    measured = own_times(flood.flooder.output())
    assert_near(wall.through("nap"), sum(measured.values()))

    samples, _ = sleeps(flood.report, flood.flooder, "short_nap", "long_nap")
    true_share = measured["short_nap"] / sum(measured.values())
    # The factor allows for the unequal weights of different periods.
    deviation = math.sqrt(2 * true_share * (1 - true_share) / samples)
    share = wall.through("short_nap").samples / wall.through("nap").samples
    assert abs(share - true_share) <= 7 * deviation < 0.1


def test_its_neighbour_keeps_a_short_period(flood):
    """Its one thread that wakes needs no more than one doubling, and the flood about seven."""
    samples, nanoseconds = sleeps(flood.report, flood.quiet, "short_sleeps")
    assert nanoseconds / samples <= 2e9 / FASTER_HZ


def test_no_cpu_sample_is_lost(flood):
    assert_has_all_cpu_samples(flood.report, flood.busy, BUSY_CPU_SECONDS)


def test_nor_while_the_collector_stands_still(node):
    flooder, busy = start(node, "nappers"), start(node, "twin_a")
    collector = record(node)
    collector.process.send_signal(signal.SIGSTOP)
    run(busy, flooder)
    collector.process.send_signal(signal.SIGCONT)
    assert_has_all_cpu_samples(collector.stop(), busy, BUSY_CPU_SECONDS)


@pytest.mark.parametrize("event", ["cpu", "wall"])
def test_the_schedulers_hooks_are_loaded_only_if_asked_for(node, event):
    log = Collector(node, "--all", "--verbose", "--event", event).stderr.read_text()
    assert "program cpu_tick" in log
    for name in "program wall_switch", "program wall_waking", "program wall_resume", "map wall_":
        assert (name in log) == (event == "wall"), name
