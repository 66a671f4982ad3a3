"""What sampling costs, beside async-profiler and perf. docs/performance.md has the method."""

import contextlib
import random
import signal
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from itertools import pairwise

from rigs.applications import APPLICATIONS, Application
from rigs.async_profiler import AsyncProfiler, is_its_work
from rigs.bpf_time import bpf_nanoseconds, process_seconds, time_bpf_programs
from rigs.collector import Collector
from rigs.container import Container
from rigs.figures import chosen_jdks, spread
from rigs.jdk import DEBIAN_RELEASE, Jdk
from rigs.node import Node
from rigs.programs import WARM_UP_CPU_SECONDS, start_busy_redis

HZ = 99
SETTLING_SECONDS = 15
ROUNDS = 3
ROUND_SECONDS = 6
MAX_SHARE = 0.005

OBSERVER_HZ = 1999
OBSERVED_SECONDS = 12

HIGH_HZ = 7001
LOSS_ROUNDS = 5
LOSS_SECONDS = 2.5

Profiler = Callable[[Node, Container], contextlib.AbstractContextManager[None]]


def report_own_share(node: Node, name: str, container: Container) -> float:
    """Returns the share of the sampled CPU time that BPF and the collector take."""
    collector = Collector(node, "--cgroup", container.cgroup, "-F", HZ, "--helper=never")
    pid = collector.process.pid
    readings = []
    for seconds in [SETTLING_SECONDS, *[ROUND_SECONDS] * ROUNDS]:
        time.sleep(seconds)
        readings.append((container.cpu_seconds(), bpf_nanoseconds(pid) / 1e9, process_seconds(pid)))
    stacks = collector.stop().profile(container.id).stacks
    bpf = [(b[1] - a[1]) / (b[0] - a[0]) for a, b in pairwise(readings)]
    own = [(b[2] - a[2]) / (b[0] - a[0]) for a, b in pairwise(readings)]
    both = [sum(pair) for pair in zip(bpf, own, strict=True)]
    print(
        f"{name}: BPF {statistics.median(bpf):.2%}, collector {statistics.median(own):.2%},"
        f" together {spread(both, '.2%')}; {stacks.whole().samples / stacks.samples:.2%} whole"
    )
    return statistics.median(both)


def report_peers_share(node: Node, name: str, jvm: Container) -> float:
    """async-profiler works in a signal handler, whose time shows in a profile of the JVM."""
    peer = AsyncProfiler(node, jvm, HZ)
    observer = Collector(node, "--cgroup", jvm.cgroup, "-F", OBSERVER_HZ, "--helper=never")
    time.sleep(OBSERVED_SECONDS)
    stacks = observer.stop().profile(jvm.id).stacks
    peer.stop()
    found = stacks.where(is_its_work).samples
    print(f"{name}: async-profiler {found / stacks.samples:.2%}, from {found} samples of it")
    return found / stacks.samples


@contextlib.contextmanager
def nothing(node: Node, jvm: Container) -> Iterator[None]:
    yield


@contextlib.contextmanager
def jprof_bpf(node: Node, jvm: Container) -> Iterator[None]:
    collector = Collector(node, "--cgroup", jvm.cgroup, "-F", HIGH_HZ, "--helper=never")
    yield
    collector.stop()


@contextlib.contextmanager
def async_profiler(node: Node, jvm: Container) -> Iterator[None]:
    peer = AsyncProfiler(node, jvm, HIGH_HZ)
    yield
    peer.stop()


@contextlib.contextmanager
def perf(node: Node, jvm: Container) -> Iterator[None]:
    """By frame pointers, its cheapest way, though that gives no Java stack under default flags."""
    data = node.folder / "perf.data"
    options = f"record -g -e cpu-clock -F {HIGH_HZ} --no-buildid -p {jvm.pid} -o {data}".split()
    process = node.start("perf", *options, stderr=subprocess.DEVNULL)
    jvm.wait_until(lambda: data.exists() and data.stat().st_size > 1 << 18, "perf's first samples")
    yield
    process.send_signal(signal.SIGINT)
    process.wait()
    data.unlink()


def rounds_per_second(node: Node, jvm: Container, profiler: Profiler) -> float:
    def next_round() -> tuple[int, float]:
        before = jvm.output().count("round")
        jvm.wait_until(lambda: jvm.output().count("round") > before, "the end of a round")
        return jvm.output().count("round"), time.monotonic()

    with profiler(node, jvm):
        first, start = next_round()
        time.sleep(LOSS_SECONDS)
        last, end = next_round()
    return (last - first) / (end - start)


def report_losses(node: Node, name: str, jvm: Container) -> None:
    profilers: list[Profiler] = [nothing, jprof_bpf, async_profiler, perf]
    losses: dict[Profiler, list[float]] = {each: [] for each in profilers[1:]}
    order = random.Random(1)
    for _ in range(LOSS_ROUNDS):
        order.shuffle(profilers)
        rates = {each: rounds_per_second(node, jvm, each) for each in profilers}
        for profiler, values in losses.items():
            values.append(1 - rates[profiler] / rates[nothing])
    for profiler, values in losses.items():
        print(f"{name}: loses {spread(values, '.0%')} to {profiler.__name__} at {HIGH_HZ} Hz")


def measure(application: Application, jdk: Jdk) -> bool:
    with Node() as node:
        jvm = application.start(node, jdk)
        application.run(node, jvm)
        jvm.wait_for_cpu(WARM_UP_CPU_SECONDS)
        own = report_own_share(node, application.name, jvm)
        peers = report_peers_share(node, application.name, jvm)
        report_losses(node, application.name, jvm)
    return own <= MAX_SHARE and own < peers


def main() -> int:
    jdks = chosen_jdks(__doc__, [DEBIAN_RELEASE])
    time_bpf_programs()
    print(f"Shares of the CPU time sampled at {HZ} Hz. Target: {MAX_SHARE:.1%}, and below the peer")
    met = [measure(application, jdk) for jdk in jdks for application in APPLICATIONS]
    with Node() as node:
        met.append(report_own_share(node, "redis", start_busy_redis(node)) <= MAX_SHARE)
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
