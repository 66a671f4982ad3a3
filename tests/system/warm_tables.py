"""Recordings at a high rate, in which nearly every stack can be whole from the first."""

import os

from checks import WHOLE
from rigs.collector import Collector

HZ = 4999

# `make test-long-native` asks for enough to show one wrong stack in 100,000.
CPU_SECONDS = int(os.environ.get("JPROF_SAMPLES", 5000)) / HZ


def warm_collector(node, *programs):
    """One that has read the files of these programs, which end. Their twins wait for no worker."""
    collector = Collector(node, "--all", f"--frequency={HZ}")
    for program in programs:
        program.release()
    for _ in range(2):  # One file's table can show the need for the next.
        for program in programs:
            program.thaw()
            program.wait_for_cpu(0.1)
            program.freeze()
        collector.wait_for_workers()
    for program in programs:
        program.thaw()
        program.kill()
    return collector


def assert_whole(profile, stacks=None):
    stacks = stacks or profile.stacks
    cut = stacks.where(lambda stack: "[truncated]" in stack)
    assert stacks.samples > CPU_SECONDS * HZ / 4, stacks.commonest()
    causes = profile.summary["truncated_by_cause"]
    print(f"{stacks.samples} samples, {cut.samples} truncated")
    assert cut.samples <= (1 - WHOLE) * stacks.samples, f"{causes}\n{cut.commonest()}"
