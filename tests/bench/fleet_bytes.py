"""The bytes that an agent stores and pushes in a day. docs/fleet.md gives the method."""

import contextlib
import math
import sys
import time
from dataclasses import dataclass

from rigs.agent import Agent
from rigs.backend import Backend
from rigs.container import Container
from rigs.jdk import DEBIAN_RELEASE, find_jdk
from rigs.node import Node
from rigs.node_files import NodeFiles, Pod
from rigs.programs import WARM_UP_CPU_SECONDS
from rigs.pushed import start_and_samples

WORKLOADS = ("Shop", "JavacLoop")
FORMATS = ("pyroscope", "otlp")
DEFAULT_HZ = 19
BUSY_CORES = (0.1, 1, 4, 16)
WINDOW_SECONDS = 15
WINDOWS = 4
RATE_CPU_SECONDS = 5
WINDOWS_A_DAY = 24 * 3600 / WINDOW_SECONDS
MIB = 2**20


@dataclass(frozen=True)
class Window:
    """The mean of an agent's."""

    samples: float
    file_bytes: float
    disk_bytes: float
    pushed_bytes: float


def mean_window(agent: Agent, backend: Backend) -> Window:
    """Stops the agent once its first WINDOWS are stored and pushed."""
    agent.wait_until(lambda: len(agent.windows()) > WINDOWS, "the windows")
    *files, next_file = agent.windows()[: WINDOWS + 1]
    end_ns, _ = start_and_samples(next_file)
    agent.wait_until(lambda: backend.accepted[-1].parts[0].start_ns >= end_ns, "the push")
    agent.stop()
    samples = [start_and_samples(file)[1] for file in files]
    requests = [each for each in backend.accepted if each.parts[0].start_ns < end_ns]
    parts = [part for each in requests for part in each.parts if part.period_type == "cpu"]
    if sum(part.samples for part in parts) != sum(samples):
        sys.exit(f"The backend and the store differ:\n{agent.stderr.read_text()}")
    return Window(
        sum(samples) / WINDOWS,
        sum(file.stat().st_size for file in files) / WINDOWS,
        sum(file.stat().st_blocks * 512 for file in files) / WINDOWS,
        sum(len(each.body) for each in requests) / WINDOWS,
    )


def start_warm_pod(node: Node, files: NodeFiles, main_class: str, cpu_seconds: int) -> Container:
    jdk = find_jdk(DEBIAN_RELEASE) or sys.exit("There is no JDK: `make setup-test` installs one.")
    pod = Pod("shop", "checkout-7d9f8c6b5-x7k2p")
    jvm = jdk.start(node, main_class, parent_cgroup=pod.cgroup)
    files.add_pod_container(jvm.id, pod, "server")
    jvm.release()
    for _ in range(cpu_seconds):
        jvm.wait_for_cpu(1)
    return jvm


def cores_in_use(jvm: Container) -> float:
    start = time.monotonic()
    jvm.wait_for_cpu(RATE_CPU_SECONDS)
    return RATE_CPU_SECONDS / (time.monotonic() - start)


def measure(main_class: str) -> dict[tuple[float, str], Window]:
    """An agent for each row and format, at the rate that gives it the samples of so many cores."""
    with Node() as node, contextlib.ExitStack() as backends:
        files = NodeFiles(node.folder / "host")
        jvm = start_warm_pod(node, files, main_class, WARM_UP_CPU_SECONDS)
        one_core_hz = DEFAULT_HZ / cores_in_use(jvm)
        runs = {}
        for cores in BUSY_CORES:
            rate = math.ceil(cores * one_core_hz)
            for form in FORMATS:
                backend = backends.enter_context(Backend(node))
                target = ("--cgroup", jvm.cgroup, "--host-root", files.root, "--frequency", rate)
                push = ("--push", backend.url, "--push-format", form)
                runs[cores, form] = (Agent(node, *target, *push), backend)
        return {key: mean_window(*run) for key, run in runs.items()}


def measure_waits() -> list[Window]:
    """Of the demo's slow service, for each format."""
    with Node() as node, contextlib.ExitStack() as backends:
        files = NodeFiles(node.folder / "host")
        jvm = start_warm_pod(node, files, "Payments", cpu_seconds=5)
        runs = []
        for form in FORMATS:
            backend = backends.enter_context(Backend(node))
            target = ("--cgroup", jvm.cgroup, "--host-root", files.root, "--event=cpu,wall")
            runs.append(
                (Agent(node, *target, "--push", backend.url, "--push-format", form), backend)
            )
        return [mean_window(*run) for run in runs]


def daily_mib(window_bytes: float) -> float:
    return window_bytes * WINDOWS_A_DAY / MIB


def print_row(workload: str, busy_cores: str, first: Window, second: Window) -> None:
    print(
        f"{workload:<9}  {busy_cores:>10}"
        f"  {daily_mib(first.file_bytes):>6.0f}  {daily_mib(first.disk_bytes):>7.0f}"
        f"  {daily_mib(first.pushed_bytes):>9.0f}  {daily_mib(second.pushed_bytes):>7.0f}"
        f"  {1024 / daily_mib(first.disk_bytes):>10.1f}"
    )


def main() -> None:
    print("                        MiB a day")
    print("Workload   busy cores   files  on disk  pyroscope     otlp  days in 1G")
    for main_class in WORKLOADS:
        windows = measure(main_class)
        for cores in BUSY_CORES:
            first, second = (windows[cores, form] for form in FORMATS)
            print_row(
                main_class, f"{first.samples / DEFAULT_HZ / WINDOW_SECONDS:.2f}", first, second
            )
    print_row("Payments", "with wall", *measure_waits())


if __name__ == "__main__":
    main()
