"""Records a known 3:1 split between two inlined methods."""

import functools
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from rigs.collector import Collector
from rigs.container import Container
from rigs.jdk import Jdk
from rigs.node import Node
from rigs.report import Profile

FLAGS_FOR_FINE_POSITIONS = ["-XX:+UnlockDiagnosticVMOptions", "-XX:+DebugNonSafepoints"]
WAYS = (
    "after the helper",
    "before the helper",
    "without the helper",
    "with the flags",
    "with --fine-inlining",
)
WARM_UP_CPU_SECONDS = 0.5


@dataclass(frozen=True)
class Split:
    """Shares of the samples."""

    larger: float
    smaller: float
    coarse: float

    @classmethod
    def of(cls, profile: Profile, workload: str) -> Self:
        stacks = profile.stacks.through(f"{workload}.main")
        larger, smaller = (
            stacks.through(f"{workload}.both", f"{workload}.{method}").samples / stacks.samples
            for method in ("threeQuarters", "oneQuarter")
        )
        return cls(larger, smaller, profile.summary["coarse_samples"] / profile.stacks.samples)


@functools.cache
def _flag_offset(libjvm: Path) -> int:
    symbols = subprocess.check_output(["nm", "--no-sort", libjvm], text=True)
    return int(symbols.partition(" b DebugNonSafepoints\n")[0].rpartition("\n")[2], 16)


def flag_byte(jvm: Container) -> int:
    """The value of DebugNonSafepoints, found by its symbol and not by the JVM's table of flags."""
    proc = jvm.proc
    maps = (proc / "maps").read_text()
    start, path = re.findall(r"^(\w+)-.* (/\S+/libjvm\.so)$", maps, re.M)[0]
    with (proc / "mem").open("rb", buffering=0) as memory:
        memory.seek(int(start, 16) + _flag_offset(Path(f"{proc}/root{path}")))
        return memory.read(1)[0]


def record_split(jdk: Jdk, workload: str, way: str, cpu_seconds: float) -> Split:
    """`way` says when its code is compiled."""
    with Node() as node:
        jvm = jdk.start(node, workload, FLAGS_FOR_FINE_POSITIONS if way == WAYS[3] else [])
        if way == "after the helper":
            Collector(node, "--all", jdk.helper_option).wait_for_helper(jvm)
        if way == "with --fine-inlining":
            Collector(node, "--all", "--helper=never", "--fine-inlining")
            jvm.wait_until(lambda: flag_byte(jvm), "the flag")
        jvm.release()
        jvm.wait_for_cpu(WARM_UP_CPU_SECONDS)
        helper = jdk.helper_option if way == "before the helper" else "--helper=never"
        collector = Collector(node, "--all", "--frequency=999", helper)
        jvm.wait_for_cpu(cpu_seconds)
        return Split.of(collector.stop().profile(jvm.id), workload)
