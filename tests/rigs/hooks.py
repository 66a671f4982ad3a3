"""
A recording of `-e wall` whose hooks in the scheduler can be put in and taken out within a
millisecond. A machine's speed drifts by far more than they cost, so only quick turns show that.
"""

import contextlib
import ctypes
import os
import statistics
import struct
from collections.abc import Callable, Iterator

from rigs.bpf_time import bpf_call, bpf_program_ids
from rigs.collector import Collector
from rigs.container import Container
from rigs.node import Node
from rigs.paths import BUILD

BPF_PROG_GET_FD_BY_ID = 13
BPF_RAW_TRACEPOINT_OPEN = 17

# In the order in which jprof-bpf attaches them. A program of type tp_btf knows its own tracepoint.
TRACEPOINTS = {"wall_resume": b"sched_exit_tp", "wall_waking": None, "wall_switch": None}


class Hooks:
    """Needs Linux 6.16, for its tracepoint."""

    def __init__(self, node: Node, selected: Container) -> None:
        arguments = ("--cgroup", selected.cgroup, "--event=wall", "--helper=never")
        wrapper = ("env", f"LD_PRELOAD={BUILD / 'bench/leave_hooks.so'}")
        self.collector = Collector(node, *arguments, wrapper=wrapper)
        self._ids = bpf_program_ids(self.collector.process.pid)

    @contextlib.contextmanager
    def attached(self) -> Iterator[None]:
        with contextlib.ExitStack() as descriptors:
            for name, tracepoint in TRACEPOINTS.items():
                program = bpf_call(BPF_PROG_GET_FD_BY_ID, struct.pack("I", self._ids[name]))
                descriptors.callback(os.close, program)
                place = bytes(ctypes.c_char_p(tracepoint)) + struct.pack("I", program)
                descriptors.callback(os.close, bpf_call(BPF_RAW_TRACEPOINT_OPEN, place))
            yield

    def take_turns(self, measure: Callable[[], float], rounds: int) -> list[tuple[float, float]]:
        """Each figure with the hooks, beside the mean of those just before and after it."""
        pairs, before = [], measure()
        for _ in range(rounds):
            with self.attached():
                during = measure()
            after = measure()
            pairs.append((during, statistics.mean([before, after])))
            before = after
        return pairs
