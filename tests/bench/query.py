"""The time and memory of a query over an hour of javac. docs/performance.md gives the method."""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from rigs.agent import Agent, WindowName
from rigs.jdk import DEBIAN_RELEASE, find_jdk
from rigs.node import Node
from rigs.paths import JPROF_BPF
from rigs.programs import WARM_UP_CPU_SECONDS

CORES = 2
WINDOWS_IN_HOUR = 240
SAMPLES_IN_HOUR = CORES * 19 * 3600
# A tenth above the rate that would fill a window, since the agent takes its part of the cores.
WINDOW_SECONDS = 0.25
HZ = round(1.1 * 19 * 15 / WINDOW_SECONDS)

RUNS = 5
MAX_SECONDS = 2
MAX_GROWTH = 12  # Of time and of memory, for ten times the windows.


@dataclass(frozen=True)
class Cost:
    samples: int
    seconds: float
    cpu_seconds: float
    megabytes: float


def record(store: Path) -> None:
    jdk = find_jdk(DEBIAN_RELEASE) or sys.exit("There is no JDK: `make setup-test` installs one.")
    with Node() as node:
        jvms = [jdk.start(node, "JavacLoop") for _ in range(CORES)]
        for jvm in jvms:
            jvm.release()
        for _ in range(WARM_UP_CPU_SECONDS):
            jvms[0].wait_for_cpu(1)
        agent = Agent(
            node, "--cgroup", "/docker", "-F", HZ, "--window", WINDOW_SECONDS, store=store
        )
        goal = sum(jvm.cpu_seconds() for jvm in jvms) + 1.02 * SAMPLES_IN_HOUR / HZ
        while (
            sum(jvm.cpu_seconds() for jvm in jvms) < goal or len(agent.windows()) < WINDOWS_IN_HOUR
        ):
            jvms[0].wait_for_cpu(0.5)
        agent.stop()


def copy_store(store: Path, windows: list[Path]) -> None:
    """A window may come several times, as if the clock had been set back."""
    store.mkdir()
    for sequence, window in enumerate(windows, 1):
        shutil.copy(window, store / f"{sequence:012}-{window.name.partition('-')[2]}")


def query_once(store: Path) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        command = [str(JPROF_BPF), "query", f"--store={store}", "--since=3650d", "-o", folder]
        start = time.monotonic()
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as query:
            assert query.stderr
            messages = query.stderr.read().decode()
            _, status, usage = os.wait4(query.pid, 0)
        seconds = time.monotonic() - start
        if status != 0:
            sys.exit(messages)
        samples = json.loads(Path(folder, "summary.json").read_text())["samples"]
    return Cost(samples, seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000)


def measure(title: str, store: Path, windows: list[Path]) -> Cost:
    copy_store(store, windows)
    runs = [query_once(store) for _ in range(RUNS)]
    cost = Cost(
        runs[0].samples,
        statistics.median(run.seconds for run in runs),
        statistics.median(run.cpu_seconds for run in runs),
        max(run.megabytes for run in runs),
    )
    print(
        f"{title}: {len(windows):,} windows, {cost.samples:,} samples, {cost.seconds:.2f} s,"
        f" {cost.cpu_seconds:.2f} s of CPU time, {cost.megabytes:.0f} MB"
    )
    return cost


def grows_in_step(small: Cost, large: Cost) -> bool:
    growth = max(large.cpu_seconds / small.cpu_seconds, large.megabytes / small.megabytes)
    return growth <= MAX_GROWTH


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--store", type=Path, help="keeps the recording there, or uses it again")
    kept = parser.parse_args().store
    with tempfile.TemporaryDirectory() as scratch:
        store = (kept or Path(scratch, "recorded")).resolve()
        if not store.exists():
            record(store)
        windows = sorted(store.glob("[0-9]*.pb.gz"), key=lambda path: WindowName.of(path).sequence)
        tenth = measure("A tenth", Path(scratch, "tenth"), windows[-(len(windows) // 10) :])
        hour = measure("An hour", Path(scratch, "hour"), windows)
        tenfold = measure("Ten times", Path(scratch, "tenfold"), 10 * windows)
    print(
        f"Targets: an hour within {MAX_SECONDS} s;"
        f" at most {MAX_GROWTH} times the CPU time and memory for each next line"
    )
    if hour.samples < SAMPLES_IN_HOUR:
        sys.exit(f"An hour has {SAMPLES_IN_HOUR:,} samples, so these are too few to count.")
    is_linear = grows_in_step(tenth, hour) and grows_in_step(hour, tenfold)
    return 0 if hour.seconds <= MAX_SECONDS and is_linear else 1


if __name__ == "__main__":
    sys.exit(main())
