"""What `-e wall` and `threads` cost, beside async-profiler. docs/performance.md has the method."""

import argparse
import math
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from rigs.applications import TOMCAT, Application
from rigs.async_profiler import AsyncProfiler
from rigs.bpf_time import bpf_nanoseconds, bpf_program_ids, process_seconds, time_bpf_programs
from rigs.collector import Collector
from rigs.container import Container
from rigs.figures import spread
from rigs.footprint import context_switches
from rigs.hooks import Hooks
from rigs.jdk import DEBIAN_RELEASE, Jdk, find_jdk
from rigs.node import Node
from rigs.paths import JPROF_BPF
from rigs.report import Stacks

SLEEPERS = Application("2,000 idle threads", "Sleepers", "pool-1-", "java.lang.Thread.run")
SLEEPER_COUNT = 2000
SETTLING_SECONDS = 8  # By then each sleeping thread has been walked.
IDLE_SECONDS = 20
MAX_SHARE_OF_PEER = 0.1

WARM_UP_CPU_SECONDS = 30
THROUGHPUT_ROUNDS = 1200
THROUGHPUT_SECONDS = 0.1
MAX_LOSS = 0.02

SWITCH_ROUNDS = 100
MAX_ADDED_NS = {"selected": 200, "unselected": 120}

DUMP_ROUNDS = 9
MAX_DUMP_SECONDS = 0.5

COMPARED_SECONDS = 20
COMPARED_METHODS = (
    "Payments$ConnectionPool.borrow",
    "Payments$Ledger.post",
    "Payments$Ledger.writeAuditRecord",
    "Payments.checkForFraud",
    "org.apache.tomcat.util.threads.ThreadPoolExecutor.getTask",
)
REQUEST_THREAD = "org.apache.tomcat.util.threads.ThreadPoolExecutor.runWorker"
MAX_DIFFERENCE = 0.03


def record_wall(node: Node, container: Container) -> Collector:
    return Collector(node, "--cgroup", container.cgroup, "--event=wall", "--helper=never")


def cores_used(read_seconds: Callable[[], float]) -> float:
    before, start = read_seconds(), time.monotonic()
    time.sleep(IDLE_SECONDS)
    return (read_seconds() - before) / (time.monotonic() - start)


def idle(node: Node, jdk: Jdk) -> bool:
    jvm = SLEEPERS.start(node, jdk)
    time.sleep(SETTLING_SECONDS)
    alone = cores_used(jvm.cpu_seconds)
    switches = context_switches(jvm, SLEEPERS.thread)

    with open(time_bpf_programs(), "rb"):  # Timing would slow the other parts.
        collector = record_wall(node, jvm)
        pid = collector.process.pid
        time.sleep(SETTLING_SECONDS)
        start_up = cpu_seconds_with_children(pid)
        iterator = bpf_program_ids(pid)["list_threads"]  # It runs in the collector's own time.
        ours = cores_used(
            lambda: jvm.cpu_seconds() + process_seconds(pid) + bpf_nanoseconds(pid, iterator) / 1e9
        )
        report = collector.stop()
    after = context_switches(jvm, SLEEPERS.thread)
    woken = sum(after[tid] != count for tid, count in switches.items())
    waits = report.profile(jvm.id).events["wall"].whole().through("[idle]")
    seen = waits.through("java.util.concurrent.ThreadPoolExecutor.getTask").samples / 1e6
    seen /= SLEEPER_COUNT * report.summary["duration_seconds"]

    peer = AsyncProfiler(node, jvm)
    time.sleep(SETTLING_SECONDS)
    theirs = cores_used(jvm.cpu_seconds)
    peer.stop()

    share = (ours - alone) / (theirs - alone)
    print(
        f"{SLEEPERS.name}: {ours - alone:.2%} of a core after {start_up:.2f} s to start, and"
        f" async-profiler {theirs - alone:.2%}: {share:.1%} of that."
        f" Target: {MAX_SHARE_OF_PEER:.0%}"
        f"\n  {woken} of {len(switches)} were woken, and {seen:.1%} of their time was recorded"
    )
    return share <= MAX_SHARE_OF_PEER and not woken and abs(seen - 1) <= 0.05


def cpu_seconds_with_children(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


def rounds_per_second(jvm: Container) -> float:
    before, start = jvm.output().count("round"), time.monotonic()
    time.sleep(THROUGHPUT_SECONDS)
    return (jvm.output().count("round") - before) / (time.monotonic() - start)


def throughput(node: Node, jdk: Jdk) -> bool:
    jvm = TOMCAT.start(node, jdk)
    TOMCAT.run(node, jvm)
    jvm.wait_for_cpu(WARM_UP_CPU_SECONDS)
    hooks = Hooks(node, jvm)
    with hooks.attached():
        time.sleep(SETTLING_SECONDS)
    pid = hooks.collector.process.pid
    collector_seconds, start = process_seconds(pid), time.monotonic()
    pairs = hooks.take_turns(lambda: rounds_per_second(jvm), THROUGHPUT_ROUNDS)
    cores = (process_seconds(pid) - collector_seconds) / (time.monotonic() - start)

    usual = statistics.mean(without for _, without in pairs)
    losses = [(without - during) / usual for during, without in pairs]
    error = statistics.stdev(losses) / math.sqrt(len(losses))
    # The collector also works between the turns, so its share of the machine is added.
    collector_share = cores / len(os.sched_getaffinity(0))
    loss = statistics.mean(losses) + collector_share
    print(
        f"Tomcat under wrk: loses {loss:.1%} of its throughput, {collector_share:.1%} to the"
        f" collector, with a standard error of {error:.1%}. Target: {MAX_LOSS:.0%}"
    )
    return loss <= MAX_LOSS


def switch_nanoseconds(ping_pong: Container) -> float:
    lines = ping_pong.output().count("\n")
    ping_pong.release()
    ping_pong.wait_until(lambda: ping_pong.output().count("\n") > lines, "its batches")
    return float(ping_pong.output().split()[-1])


def switches(node: Node, jdk: Jdk) -> bool:
    command = ("taskset", "--cpu-list", str(max(os.sched_getaffinity(0))), "ping_pong")
    programs = {kind: Container(node, *command) for kind in MAX_ADDED_NS}
    for program in programs.values():
        program.wait_for_output("ready\n")
    hooks = Hooks(node, programs["selected"])
    met = True
    for kind, program in programs.items():
        pairs = hooks.take_turns(partial(switch_nanoseconds, program), SWITCH_ROUNDS)
        usual = statistics.median(without for _, without in pairs)
        low, added, high = statistics.quantiles(during - without for during, without in pairs)
        print(
            f"A switch of {usual:.0f} ns, {kind}: {added:.0f} ns more, with quartiles of"
            f" {low:.0f} and {high:.0f}. Target: {MAX_ADDED_NS[kind]}"
        )
        met &= added <= MAX_ADDED_NS[kind]
    return met


def dump_seconds(node: Node, jvm: Container) -> float:
    command = (JPROF_BPF, "threads", "--cgroup", jvm.cgroup)
    before = os.times()
    dump = node.run(*command, stdin=subprocess.DEVNULL)
    after = os.times()
    dump.check_returncode()
    if dump.stdout.count("ThreadPoolExecutor.getTask") != SLEEPER_COUNT:
        raise RuntimeError(f"the dump lacks stacks:\n{dump.stdout[:5000]}")
    return after.children_user + after.children_system - sum(before[2:4])


def dump(node: Node, jdk: Jdk) -> bool:
    jvm = SLEEPERS.start(node, jdk)
    time.sleep(SETTLING_SECONDS)
    seconds = [dump_seconds(node, jvm) for _ in range(DUMP_ROUNDS)]
    print(f"A dump of 2,000 threads: {spread(seconds, '.2f')} s of CPU. Target: {MAX_DUMP_SECONDS}")
    return statistics.median(seconds) < MAX_DUMP_SECONDS


def request_share(stacks: Stacks, method: str) -> float:
    requests = stacks.through(REQUEST_THREAD)
    return requests.through(method).samples / requests.samples


def agreement(node: Node, jdk: Jdk) -> bool:
    tomcat = replace(TOMCAT, url="http://127.0.0.1:8080/pay")
    jvm = tomcat.start(node, jdk)
    tomcat.run(node, jvm)
    time.sleep(SETTLING_SECONDS)
    collector = record_wall(node, jvm)
    peer = AsyncProfiler(node, jvm)
    time.sleep(COMPARED_SECONDS)
    theirs = peer.stop()
    ours = collector.stop().profile(jvm.id).events["wall"]

    print(f"Shares of Tomcat's request threads. Target: within {MAX_DIFFERENCE * 100:.0f} points")
    pairs = {
        each: (request_share(ours, each), request_share(theirs, each)) for each in COMPARED_METHODS
    }
    for method, (own, peers) in pairs.items():
        print(f"  {own:6.1%}, async-profiler {peers:6.1%}  {method}")
    return all(abs(own - peers) <= MAX_DIFFERENCE for own, peers in pairs.values())


PARTS = {part.__name__: part for part in (idle, throughput, switches, dump, agreement)}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}")
    names = parser.parse_args().parts or list(PARTS)
    parts = [PARTS.get(name) or parser.error(f"there is no part {name}") for name in names]
    jdk = find_jdk(DEBIAN_RELEASE) or parser.error(f"JDK {DEBIAN_RELEASE} is not installed")
    met = []
    for part in parts:
        with Node() as node:
            met.append(part(node, jdk))
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
