"""What a JVM holds and has lying around, seen from outside."""

import os
import re
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from rigs.children import read_proc
from rigs.container import Container

# A JVM starts and ends compiler and GC threads as its load changes.
POOL_THREAD = re.compile(r"C[12] Comp|GC Thread|G1 ")

# A JVM publishes its counters only if its user has a name.
MOUNTS_FOR_COUNTERS = {"/etc/passwd": Path("/etc/passwd")}


@dataclass(frozen=True)
class Footprint:
    descriptors: int
    threads: int
    mappings: int
    helper_mappings: int

    @classmethod
    def of(cls, jvm: Container) -> Self:
        proc = jvm.proc
        mappings = (proc / "maps").read_text().splitlines()
        return cls(
            descriptors=len(os.listdir(proc / "fd")),
            threads=sum(not POOL_THREAD.match(name) for name in thread_names(jvm)),
            mappings=len(mappings),
            helper_mappings=sum("jprof-helper" in line for line in mappings),
        )


def thread_names(jvm: Container) -> list[str]:
    return list(threads(jvm).values())


def threads(jvm: Container) -> dict[int, str]:
    """Names by thread id, as the caller sees it."""
    names = {}
    for task in (jvm.proc / "task").iterdir():
        try:
            names[int(task.name)] = (task / "comm").read_text().rstrip("\n")
        except (FileNotFoundError, ProcessLookupError):
            continue
    return names


def thread_cpu_seconds(jvm: Container, name: str) -> float:
    """Of all its threads of that name. The main thread is called `java`."""
    tasks = [jvm.proc / f"task/{tid}" for tid, each in threads(jvm).items() if each == name]
    ticks = 0
    for task in tasks:
        fields = read_proc(task / "stat").rpartition(b") ")[2].split()
        ticks += sum(map(int, fields[11:13]))  # utime and stime
    return ticks / os.sysconf("SC_CLK_TCK")


def context_switches(jvm: Container, name_prefix: str) -> dict[int, int]:
    """By thread id. The count of a thread that is never woken stays the same."""
    proc, counts = jvm.proc, {}
    for tid, name in threads(jvm).items():
        if name.startswith(name_prefix):
            status = (proc / f"task/{tid}/status").read_text()
            counts[tid] = sum(map(int, re.findall(r"ctxt_switches:\s+(\d+)", status)))
    return counts


def wait_for_thread_names(jvm: Container) -> None:
    """A thread names itself once it runs. Only the launcher's and the main one remain `java`."""
    jvm.wait_until(lambda: thread_names(jvm).count("java") == 2, "its threads to have names")


def foreign_files(jvm: Container) -> list[str]:
    """What is in the two places where the helper can be delivered, less the JVM's and runc's."""
    root = jvm.proc / "root"
    jvms_own = (".java_pid1", "hsperfdata_")
    in_tmp = [name for name in os.listdir(root / "tmp") if not name.startswith(jvms_own)]
    in_dev = [each.name for each in os.scandir(root / "dev") if each.is_file(follow_symlinks=False)]
    return in_tmp + in_dev


def unloaded_classes(jvm: Container) -> int:
    """The JVM's own count, from the file that jstat reads. Needs MOUNTS_FOR_COUNTERS."""
    [file] = jvm.root.glob("tmp/hsperfdata_*/1")
    counters = file.read_bytes()
    header = struct.Struct("<16xi")  # Comes just before a counter's name, and ends in this offset.
    counter = counters.index(b"java.cls.unloadedClasses\0") - header.size
    [value_offset] = header.unpack_from(counters, counter)
    return int(struct.unpack_from("<q", counters, counter + value_offset)[0])
