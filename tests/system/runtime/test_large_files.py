"""Files that need more memory than the collector's cgroup has, or more room than its tables."""

import os
import re
import signal
import struct
import subprocess
from functools import partial
from pathlib import Path

from bystander import run_round, start_rounds, workers
from checks import ENOUGH_SAMPLES, FAST, assert_chain
from outcomes import SPLIT_CHAIN
from rigs.children import read_proc
from rigs.collector import Collector
from rigs.elf import Elf
from rigs.limited_memory import limited_memory
from rigs.paths import WORKLOADS
from rigs.waiting import wait_until

LIBRARY = "libstep.so"
CHAIN = ("main", "run_round", "step", "private_step")
MB = 1 << 20


def go_table(rows):
    """Functions far above the library's own code, which share 10,000 changes of the frame size."""
    count, size = rows // 10_000, 10_000
    changes = b"\0" + b"\x12\x01" + b"\x10\x01\x0f\x01" * (size // 2)
    changes += bytes(-len(changes) % 8)
    values = 9 * 8
    header = struct.pack("<IHBB8Q", 0xFFFFFFF1, 0, 1, 8, count, 0, 1 << 28, values, 0, 0, values, 0)
    header = header[:-8] + struct.pack("<Q", values + len(changes))
    index = b"".join(struct.pack("<II", i * size, (count + 1) * 8) for i in range(count + 1))
    return header + changes + index + struct.pack("<16xI28x", 1)


def library_with(rows, folder, original=WORKLOADS / LIBRARY):
    table = folder / "table"
    table.write_bytes(go_table(rows))
    add = ["objcopy", f"--add-section=.gopclntab={table}"]
    subprocess.check_call([*add, original, folder / original.name])


def meet(collector, program):
    run_round([program])
    collector.wait_for_workers()
    run_round([program])


def causes(report, program):
    return report.profile(program.id).summary["truncated_by_cause"]


def test_workers_stay_within_the_collectors_memory_limit(node):
    """The smaller file needs more than a worker gets at first."""
    too_large = start_rounds(node, partial(library_with, 15_000_000))
    large = start_rounds(node, partial(library_with, 1_500_000))
    with limited_memory(node, 256 * MB) as cgroup:
        collector = Collector(node, "--all", FAST, wrapper=cgroup.wrapper)
        run_round([too_large, large])
        meet(collector, too_large)
        meet(collector, large)
        report = collector.stop()
        assert cgroup.oom_kills() == 0

    assert_chain(report.profile(large.id).stacks, *CHAIN)
    assert causes(report, too_large)["no memory to read the file"] >= ENOUGH_SAMPLES
    assert "file gone or unreadable" not in causes(report, too_large)
    assert f"too little memory to read /plugins/{LIBRARY}" in collector.stderr.read_text()


def test_a_jvm_becomes_walkable_once_there_is_memory_for_its_libjvm(node, debian_jdk):
    library_with(1_500_000, node.folder, debian_jdk.home / "lib/server/libjvm.so")
    jvm = debian_jdk.start(node, "Split", mounts={debian_jdk.libjvm: node.folder / "libjvm.so"})
    with limited_memory(node, 80 * MB) as cgroup:
        collector = Collector(node, f"--container={jvm.id}", FAST, wrapper=cgroup.wrapper)
        collector.wait_for_workers()
        cgroup.set_limit(1000 * MB)
        collector.wait_for_helper(jvm)
        collector.wait_for_workers()
        jvm.release()
        jvm.wait_for_cpu(1)
        report = collector.stop()

    assert re.search(r"too little memory to read \S+/libjvm.so", collector.stderr.read_text())
    assert_chain(report.profile(jvm.id).stacks, *SPLIT_CHAIN[:2])


def test_workers_stay_within_max_memory(node):
    too_large = start_rounds(node, partial(library_with, 15_000_000))
    collector = Collector(node, "--all", FAST, "--max-memory=200M")
    meet(collector, too_large)
    report = collector.stop()

    assert report.summary["cost"]["peak_memory_bytes"] < 200 * MB
    assert causes(report, too_large)["no memory to read the file"] >= ENOUGH_SAMPLES


def slow_library(folder):
    library = Elf(WORKLOADS / LIBRARY)
    library.make_slow_to_read()
    (folder / LIBRARY).write_bytes(library.bytes)


def test_a_killed_worker_is_logged_and_is_the_kernels_first_choice(node):
    program = start_rounds(node, slow_library)
    inode = f" {(program.root / 'plugins' / LIBRARY).stat().st_ino} ".encode()
    collector = Collector(node, "--all", FAST)
    run_round([program])

    def reading():
        return [each for each in workers(collector) if inode in read_proc(each / "maps")]

    for _ in range(2):  # A file that containers may share is read once more, for this one alone.
        wait_until(reading, "a worker to read it")
        [worker] = reading()
        assert (worker / "oom_score_adj").read_text() == "1000\n"
        os.kill(int(worker.name), signal.SIGKILL)
        wait_until(lambda worker=worker: not worker.exists(), "the worker to end")
    report = collector.stop()

    assert causes(report, program)["file's worker killed"] >= ENOUGH_SAMPLES
    assert "file gone or unreadable" not in causes(report, program)
    assert f"read /plugins/{LIBRARY} was killed by signal 9" in collector.stderr.read_text()


def test_rows_that_do_not_fit_are_placed_once_there_is_room(node):
    first, second, late = (start_rounds(node, partial(library_with, 11_000_000)) for _ in range(3))
    collector = Collector(node, "--all", FAST, "--max-memory=4G")
    for program in (first, second, late):
        meet(collector, program)
    held = resident_bytes(collector)
    first.kill()
    wait_until(lambda: resident_bytes(collector) < held - 80 * MB, "the rows to leave the heap")
    run_round([late])
    report = collector.stop()

    assert causes(report, late)["unwind tables full"] >= ENOUGH_SAMPLES
    assert_chain(report.profile(late.id).stacks, *CHAIN)
    assert "the unwind tables are full" in collector.stderr.read_text()


def resident_bytes(collector):
    status = read_proc(Path(f"/proc/{collector.process.pid}/status"))
    return int(re.search(rb"RssAnon:\s+(\d+)", status)[1]) << 10
