"""Three tests that mostly wait for a clock, and so share the wait: two begin before the first."""

import contextlib
import resource
import signal
import time
from types import SimpleNamespace

import pytest

from capture.test_lost_samples import (
    HZ,
    LONG_CGROUP,
    stall_until_the_ring_is_full,
    start_collector,
    start_fillers,
)
from capture.test_periodic_work import assert_cores_are_true, frozen, let_run
from checks import ONLY_CONTAINERS
from rigs.collector import Collector
from rigs.container import Container
from rigs.controllers import cpu_quota
from rigs.node import Node
from rigs.waiting import wait_until
from wait_checks import OPTIONS, assert_near

pytestmark = pytest.mark.usefixtures("stalled", "limited")

ANNOUNCEMENT_ROUND_BITS = 34  # As in bpf/records.h: 17 s.

QUOTA_CORES = 0.08
QUOTA_HZ = 80  # In a shorter period, the quota would be below the kernel's least, of 1 ms.
QUOTA_SECONDS = 10


def current_round():
    return time.monotonic_ns() >> ANNOUNCEMENT_ROUND_BITS


@pytest.fixture(scope="module")
def stalled(debian_jdk):
    """A stopped collector whose ring is full, and two frozen containers that it knows."""
    with Node() as node:
        fillers = start_fillers(node, debian_jdk)
        sampled = Container(node, "spinner", parent_cgroup=LONG_CGROUP)
        only_scanned = debian_jdk.start(node, "Split", parent_cgroup=LONG_CGROUP)
        only_scanned.freeze()
        only_scanned.release()
        collector = start_collector(node)
        sampled.wait_for_cpu(0.1)
        sampled.freeze()
        stall_until_the_ring_is_full(collector, fillers)
        yield SimpleNamespace(
            collector=collector, known=[sampled, only_scanned], round=current_round()
        )


@pytest.fixture(scope="module")
def limited():
    """A collector, and containers that spin under a quota. `before` has their earlier CPU time."""
    with Node() as node, contextlib.ExitStack() as limits:
        containers = [frozen(node, "spinner") for _ in range(3)]
        for each in containers:
            limits.enter_context(cpu_quota(node, each, QUOTA_CORES, 10**6 // QUOTA_HZ))
        collector = Collector(node, "--all", f"--frequency={QUOTA_HZ}")
        before = {each: each.cpu_seconds() for each in containers}
        for each in containers:
            each.thaw()
        yield SimpleNamespace(collector=collector, before=before)


def test_listings_that_fail_count_no_wait_twice(node):
    program = Container(node, "waits")
    program.wait_for_output("ready\n")
    collector = Collector(node, ONLY_CONTAINERS, *OPTIONS)
    collector.wait_for_workers()
    time.sleep(3)  # The sweep comes by the clock, and so has filed the waits by then.
    limits = resource.prlimit(collector.process.pid, resource.RLIMIT_NOFILE)
    resource.prlimit(collector.process.pid, resource.RLIMIT_NOFILE, (0, limits[1]))
    time.sleep(4)
    resource.prlimit(collector.process.pid, resource.RLIMIT_NOFILE, limits)
    report = collector.stop()

    assert "cannot list the threads" in collector.stderr.read_text()
    main = report.profile(program.id).events["wall"].through("main")
    assert_near(main, report.summary["duration_seconds"] * 1e6)


def test_containers_under_a_cpu_quota_show_the_cores_that_they_used(limited):
    """The quota's period is the sampler's, so one clock would meet each always, or never."""
    for each, before in limited.before.items():
        each.wait_for_cpu(before + QUOTA_CORES * QUOTA_SECONDS - each.cpu_seconds())
    for each in limited.before:
        each.freeze()
    used = {each: each.cpu_seconds() - before for each, before in limited.before.items()}
    assert_cores_are_true(limited.collector.stop(), used)


def test_a_known_containers_losses_are_not_blamed_on_its_cgroup(stalled):
    """Both are due to be announced in the stall: one once more, and one for the first time."""
    collector = stalled.collector
    wait_until(lambda: current_round() > stalled.round, "the next round of announcements")
    seconds = 1.5  # So that the fillers' losses cannot pass for theirs.
    let_run(stalled.known, seconds)
    collector.process.send_signal(signal.SIGCONT)
    report = collector.stop()

    lost = report.summary["lost_by_cause"]
    assert list(lost) == ["collector fell behind"]
    assert lost["collector fell behind"] >= 0.9 * 2 * seconds * HZ
    assert "learned of their cgroup" not in collector.stderr.read_text()
