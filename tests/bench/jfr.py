"""`render` against async-profiler's converter, on real JFR files of 200 MB.

The files are recorded once, and kept in build/bench/jfr. docs/performance.md gives the method.
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from rigs.applications import ASYNC_PROFILER_INSIDE, JAVAC
from rigs.container import Container
from rigs.flight_recorder import CONVERTER
from rigs.jdk import Jdk, find_jdk
from rigs.node import Node
from rigs.paths import BUILD, JPROF_BPF
from rigs.spring import requests_to, start_store

FILES = BUILD / "bench/jfr"
RELEASE = 25
FILE_BYTES = 200_000_000
SMALL_TLABS = ("-XX:TLABSize=16k", "-XX:-ResizeTLAB")  # Or 200 MB would take an hour.
RUNS = 3
LEAST_RATIO = 2


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float


def wait_for_size(jvm: Container) -> None:
    while sum(each.stat().st_size for each in (jvm.root / "tmp").rglob("*.jfr")) < FILE_BYTES:
        jvm.wait_for_cpu(0.5)


def record_with_async_profiler(node: Node, jdk: Jdk) -> Container:
    """Spring Boot: ten million small events."""
    jvm = start_store(node, jdk)
    load = ("jattach", jvm.pid, "load", ASYNC_PROFILER_INSIDE, "true")
    events = "event=cpu,interval=1ms,wall=10ms,alloc=2k,lock=0"
    node.run(*load, f"start,{events},file=/tmp/out.jfr").check_returncode()
    with requests_to(node, jvm, "/items"):
        wait_for_size(jvm)
    node.run(*load, "stop").check_returncode()
    return jvm


def record_with_jdk(node: Node, jdk: Jdk) -> Container:
    """javac: most of the file is stacks, and few of them are alike."""
    settings = "settings=profile,maxsize=1g,method-profiling=max,allocation-profiling=maximum"
    jvm = JAVAC.start(node, jdk, [f"-XX:StartFlightRecording:name=all,{settings}", *SMALL_TLABS])
    JAVAC.run(node, jvm)
    wait_for_size(jvm)
    node.run(
        "jattach", jvm.pid, "jcmd", "JFR.stop name=all filename=/tmp/out.jfr"
    ).check_returncode()
    return jvm


RECORDERS = {"async-profiler": record_with_async_profiler, "jdk": record_with_jdk}


def recorded(name: str, record: Callable[[Node, Jdk], Container], jdk: Jdk) -> Path:
    path = FILES / f"{name}.jfr"
    if not path.exists():
        FILES.mkdir(parents=True, exist_ok=True)
        with Node() as node:
            draft = shutil.copy(record(node, jdk).root / "tmp/out.jfr", path.with_suffix(".part"))
        Path(draft).replace(path)
    return path


def run_once(*command: str | Path) -> Cost:
    """The command's last argument is still to come: where it writes."""
    with tempfile.TemporaryDirectory() as folder:
        start = time.monotonic()
        process = subprocess.Popen(
            [*command, f"{folder}/out.html"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.monotonic() - start
    if status:
        sys.exit(f"This failed: {command}")
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def median_of(costs: list[Cost]) -> Cost:
    return Cost(*map(statistics.median, zip(*(vars(each).values() for each in costs), strict=True)))


def compare(title: str, ours: list[str | Path], theirs: list[str | Path]) -> bool:
    runs = [(run_once(*ours), run_once(*theirs)) for _ in range(RUNS)]
    own, other = (median_of(list(costs)) for costs in zip(*runs, strict=True))
    print(title)
    for name, cost in (("render", own), ("converter", other)):
        print(f"  {name:10}{cost.seconds:6.2f} s, {cost.cpu_seconds:6.2f} s of CPU,", end="")
        print(f"{cost.megabytes:6.0f} MB")
    ratio = other.seconds / own.seconds
    print(f"  {ratio:.1f} times as fast, with 1/{other.cpu_seconds / own.cpu_seconds:.1f} the CPU")
    return ratio >= LEAST_RATIO


def main() -> None:
    jdk = find_jdk(RELEASE) or sys.exit("There is no JDK: `make setup-test` installs one.")
    paths = [recorded(name, record, jdk) for name, record in RECORDERS.items()]
    converter: list[str | Path] = [jdk.home / "bin/java", "-jar", CONVERTER, "-o", "html"]
    results = []
    for path in paths:
        title = f"{path.name}, {path.stat().st_size / 1e6:.0f} MB"
        render: list[str | Path] = [JPROF_BPF, "render", path]
        # Its --cpu would leave out all of the JDK's samples.
        cpu_options = [] if path.stem == "jdk" else ["--cpu"]
        for event, options in (("cpu", cpu_options), ("alloc", ["--alloc"])):
            ours, theirs = [*render, "-e", event, "-o"], [*converter, *options, path]
            results.append(compare(f"{title}: {event}", ours, theirs))
        # The converter makes a page of one event, so this is no like work, and has no target.
        compare(f"{title}: all events against its default", [*render, "-o"], [*converter, path])
    if not all(results):
        sys.exit(f"The target is {LEAST_RATIO} times as fast.")


if __name__ == "__main__":
    main()
