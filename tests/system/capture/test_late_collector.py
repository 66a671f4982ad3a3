"""A collector that first reads a process's mappings when that has become another program."""

import signal
import subprocess
from pathlib import Path

import pytest

from checks import ENOUGH_SAMPLES
from rigs.collector import Collector
from rigs.paths import WORKLOADS

# A renaming is the smallest event, so it leaves room for no other. A CPU's buffer holds 8,192.
FILL_EVENT_BUFFERS = """
import os
comm = os.open("/proc/self/comm", os.O_WRONLY)
for cpu in os.sched_getaffinity(0):
    os.sched_setaffinity(0, [cpu])
    for _ in range(9000):
        os.write(comm, b"x")
"""


def tell(twin, line):
    print(line, file=twin.stdin, flush=True)
    assert twin.stdout.readline() == "ready\n"


@pytest.mark.parametrize("exec_is_missed", [False, True])
def test_samples_from_before_an_exec_get_no_names_from_after_it(node, exec_is_missed):
    cgroup = Path(f"/proc/{node.init_pid}/root/sys/fs/cgroup/selected")
    cgroup.mkdir()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    twin = node.start(WORKLOADS / "twin_a", WORKLOADS / "twin_b", **pipes)
    assert twin.stdout.readline() == "ready\n"
    collector = Collector(node, "--cgroup=/selected", "--frequency=199")

    collector.process.send_signal(signal.SIGSTOP)
    if exec_is_missed:
        node.run("python3", "-c", FILL_EVENT_BUFFERS).check_returncode()
    (cgroup / "cgroup.procs").write_text(str(twin.pid))
    tell(twin, "work")
    tell(twin, "x")
    collector.process.send_signal(signal.SIGCONT)
    [profile] = collector.stop().profiles

    before_exec = profile.stacks.where(lambda stack: stack[0] == "twin_a")
    assert before_exec.samples >= ENOUGH_SAMPLES
    assert "work_of_twin_b" not in before_exec.frames, before_exec.commonest()
    assert (
        profile.summary["truncated_by_cause"]["code replaced during the sample"] >= ENOUGH_SAMPLES
    )
