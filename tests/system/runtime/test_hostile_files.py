"""Libraries and debug files that are made to mislead or harm a collector that is root."""

import ctypes
import os
import random
import shutil
import stat
import subprocess
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import pytest

from bystander import Bystander, run_round, start_rounds, workers
from checks import ENOUGH_SAMPLES, FAST, assert_chain
from rigs.children import read_proc
from rigs.collector import Collector
from rigs.elf import Elf
from rigs.node import Node
from rigs.paths import WORKLOADS

LIBRARY = "libstep.so"
DEBUG_FILE = "step.debug"
HUGE = 1 << 40
# Of inotify: read, written, changed, moved and deleted. Before Linux 6.10, O_PATH counts as opened.
USES = 0x1 | 0x2 | 0x4 | 0xC0 | 0x200


def split(folder, source=LIBRARY):
    """Leaves a stripped library there, and the debug file that it links to."""
    debug, library = folder / DEBUG_FILE, folder / LIBRARY
    subprocess.check_call(["objcopy", "--only-keep-debug", WORKLOADS / source, debug])
    strip = ["objcopy", "--strip-all", f"--add-gnu-debuglink={debug}"]
    subprocess.check_call([*strip, WORKLOADS / source, library])
    return debug


def link_to(target, folder):
    split(folder).unlink()
    (folder / DEBUG_FILE).symlink_to(target)


def link_folder_to(target, folder):
    split(folder).unlink()
    (folder / ".debug").symlink_to(target)


def name_in_debug_link(path, folder):
    split(folder).unlink()
    library = Elf(folder / LIBRARY)
    name = os.fsencode(path) + b"\0"
    library.set("size", 0, ".gnu_debuglink")
    library.extend(".gnu_debuglink", name + bytes(-len(name) % 4 + 4))
    (folder / LIBRARY).write_bytes(library.bytes)


def special_file(kind, folder):
    split(folder).unlink()
    os.mknod(folder / DEBUG_FILE, kind | 0o666, os.stat("/dev/zero").st_rdev)


def sparse(folder, source=LIBRARY):
    os.truncate(split(folder, source), HUGE)


def spoil(path, change):
    elf = Elf(path)
    change(elf)
    path.write_bytes(elf.bytes)


def sparse_symbols(folder):
    spoil(split(folder), lambda elf: elf.set("size", HUGE // 2, ".symtab"))
    os.truncate(folder / DEBUG_FILE, HUGE)


def unusable_debug_files(decoy):
    """By name, what fills a container's /plugins. The decoy is the true debug file, on the host."""
    upwards = "../" * 16 + str(decoy)
    return {
        "absolute link": partial(link_to, decoy),
        "relative link": partial(link_to, upwards),
        "link through /proc": partial(link_to, f"/proc/1/root/{upwards}"),
        "linked folder": partial(link_folder_to, decoy.parent),
        "path in the debug link": partial(name_in_debug_link, upwards),
        "link to itself": partial(link_to, DEBUG_FILE),
        "FIFO": partial(special_file, stat.S_IFIFO),
        "device": partial(special_file, stat.S_IFCHR),
        "huge, and known by checksum": partial(sparse, source="libstep_without_id.so"),
        "huge symbol table": sparse_symbols,
    }


def scramble(section, elf):
    extent = elf.extent(section)
    elf.bytes[extent] = random.Random(1).randbytes(extent.stop - extent.start)


MALFORMATIONS = {
    "far_headers": lambda elf: elf.set("shoff", 1 << 62),
    "many_headers": lambda elf: elf.set("shnum", 0xFEFF),
    "uncounted_headers": lambda elf: elf.set("shnum", 0),
    "lost_names": lambda elf: elf.set("shstrndx", 0xFFFF),
    "far_symbols": lambda elf: elf.set("offset", (1 << 64) - 8, ".symtab"),
    "own_strings": lambda elf: elf.set("link", 0xFFFFFFFF, ".symtab"),
    "endless_rules": lambda elf: elf.set("size", (1 << 64) - 1, ".eh_frame"),
    "random_symbols": partial(scramble, ".symtab"),
    "random_rules": partial(scramble, ".eh_frame"),
    "random_index": partial(scramble, ".eh_frame_hdr"),
}


def malformed_libraries(folder):
    for name, change in MALFORMATIONS.items():
        spoil(shutil.copy(WORKLOADS / LIBRARY, folder / f"{name}.so"), change)


class Watch:
    """Tells whether any file in these folders was used."""

    def __init__(self, folders):
        libc = ctypes.CDLL(None)
        self._events = open(libc.inotify_init1(os.O_NONBLOCK), "rb", buffering=0)  # noqa: SIM115
        for folder in folders:
            assert libc.inotify_add_watch(self._events.fileno(), bytes(folder), USES) > 0

    def end(self):
        with self._events:
            return self._events.read() or b""


@pytest.fixture(scope="module")
def recorded(debian_jdk, tmp_path_factory):
    decoy = split(tmp_path_factory.mktemp("host"))
    with Node() as node:
        fills = unusable_debug_files(decoy)
        fills |= {"sound": split, "huge": sparse, "malformed": malformed_libraries}
        hostile = {name: start_rounds(node, fill) for name, fill in fills.items()}
        fifo_writer = node.start("sh", "-c", f": > {hostile['FIFO'].root}/plugins/{DEBUG_FILE}")
        bystander = Bystander(node, debian_jdk)
        host_files = Watch([decoy.parent])
        device = Watch([hostile["device"].root / "plugins" / DEBUG_FILE])

        collector = Collector(node, "--all", FAST)
        collector.wait_for_helper(bystander.jvm)
        run_round(hostile.values())  # Too many new programs for all their stacks to be copied.
        collector.wait_for_workers()
        run_round(hostile.values())
        bystander.work_during([hostile["malformed"]])
        report = collector.stop()
        return SimpleNamespace(
            stacks={name: report.profile(each.id).stacks for name, each in hostile.items()},
            assert_bystander_whole=partial(bystander.assert_whole, report),
            uses=host_files.end() + device.end(),
            fifo_was_opened=fifo_writer.poll() is not None,
            stderr=collector.stderr.read_text(),
        )


def assert_walked_without_debug_file(stacks):
    unnamed = stacks.whole().through("main", "run_round", "step")
    assert unnamed.samples >= ENOUGH_SAMPLES, stacks.commonest()
    assert "private_step" not in stacks.frames


@pytest.mark.parametrize("case", ["sound", "huge"])
def test_the_debug_file_itself_would_name_the_function(recorded, case):
    assert_chain(recorded.stacks[case], "main", "run_round", "step", "private_step")


@pytest.mark.parametrize("case", unusable_debug_files(Path("/decoy")))
def test_an_unusable_debug_file_costs_only_its_names(recorded, case):
    assert_walked_without_debug_file(recorded.stacks[case])


def test_no_host_file_device_or_fifo_is_used(recorded):
    assert recorded.uses == b""
    assert not recorded.fifo_was_opened


def test_a_malformed_library_gives_true_stacks_or_truncated_ones(recorded):
    stacks = recorded.stacks["malformed"]
    assert stacks.samples - stacks.whole().samples >= ENOUGH_SAMPLES, stacks.commonest()
    whole = stacks.whole().through("step")
    assert whole.samples > 0
    assert whole.counts == whole.through("run_round", "step").counts


def test_the_bystander_is_whole_and_the_terminal_is_clean(recorded):
    recorded.assert_bystander_whole()
    assert [line for line in recorded.stderr.splitlines() if not line.startswith("Sampling")] == []


def worker_that_maps(collector, path):
    inode = f" {path.stat().st_ino} ".encode()
    return next((each for each in workers(collector) if inode in read_proc(each / "maps")), None)


def assert_confined(worker):
    status = (worker / "status").read_text()
    assert "Uid:\t65534\t65534\t65534" in status
    assert f"CapPrm:\t{0:016}" in status
    limits = " ".join((worker / "limits").read_text().split())
    for name, limit in {"cpu time": 30, "data size": 2 << 30, "file size": 256 << 20}.items():
        assert f"Max {name} {limit} {limit} " in limits


def test_a_debug_file_that_is_cut_while_it_is_read_costs_only_its_names(node, debian_jdk):
    hostile = start_rounds(node, lambda folder: spoil(split(folder), Elf.make_slow_to_read))
    debug_file = hostile.root / "plugins" / DEBUG_FILE
    bystander = Bystander(node, debian_jdk)
    keeping_capabilities = ["setpriv", "--securebits=+no_setuid_fixup"]
    collector = Collector(node, "--all", FAST, "--max-memory=16G", wrapper=keeping_capabilities)
    run_round([hostile])
    hostile.wait_until(lambda: worker_that_maps(collector, debug_file), "a worker to read it")
    assert_confined(worker_that_maps(collector, debug_file))
    os.truncate(debug_file, 0)
    bystander.work_during([hostile])
    report = collector.stop()
    bystander.assert_whole(report)
    assert_walked_without_debug_file(report.profile(hostile.id).stacks)
