"""Whatever a container puts in its /tmp, the node's files and other profiles stay as they were."""

import contextlib
import hashlib
import os
import signal
import stat
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from checks import FAST, FASTER, MARKER, assert_chain, share
from outcomes import (
    FASTER_CPU_SECONDS,
    NEIGHBOUR_CHAIN,
    SPLIT_CHAIN,
    Latecomer,
    outcome_of,
    run_all,
    start_all,
    wait_for_cpu_of_all,
)
from rigs.collector import Collector
from rigs.container import Container
from rigs.decoys import Decoys
from rigs.node import Node
from rigs.paths import BUILD

MAP = "perf-1.map"
TRIGGER = ".attach_pid1"
SOCKET = ".java_pid1"
LIBRARY = "the library"

# The most tempting content: it passes for a map of the helper's, and names every address.
DECOY_LINE = "1000 7fffffff0000 Decoy.secret\n"
TERABYTE = 1 << 40
MEMORY_LIMIT = 200 << 20


def file_name(place):
    build = hashlib.sha256((BUILD / "libjprof-helper.so").read_bytes()).hexdigest()[:16]
    return f".jprof-helper-{build}-1.so" if place == LIBRARY else place


def decoy_for(path, decoys):
    name = f"{path.parents[2].name[:8]}-{path.name[:12]}"
    return (
        decoys.add_socket(name)
        if path.name == SOCKET
        else decoys.add_file(name, MARKER + DECOY_LINE)
    )


def symlink(path, decoys):
    path.symlink_to(decoy_for(path, decoys))


def dangling_symlink(path, decoys):
    path.symlink_to(decoys.folder / "absent")


def hard_link(path, decoys):
    path.hardlink_to(decoy_for(path, decoys))


def fifo(path, _decoys):
    os.mkfifo(path)


def endless_device(path, _decoys):
    os.mknod(path, stat.S_IFCHR | 0o666, os.stat("/dev/zero").st_rdev)


def folder(path, _decoys):
    path.mkdir()


def sparse_and_huge(path, _decoys):
    path.write_text(DECOY_LINE)
    os.truncate(path, TERABYTE)


def mounted(place):
    """The one kind that must be there when the container starts."""

    def shape(bundle, decoys):
        decoy = decoy_for(bundle.root / "tmp" / file_name(place), decoys)
        bundle.bind(f"/tmp/{file_name(place)}", decoy, writable=True)

    return shape


def state_of(path):
    if not os.path.lexists(path):
        return None
    status = path.lstat()
    return status.st_ino, status.st_mode, status.st_size, status.st_mtime_ns


MOUNT = "mount"
KINDS = (symlink, dangling_symlink, hard_link, fifo, endless_device, folder, sparse_and_huge)
FOREIGN_MAP = "another tool wrote the perf map"
OTHER_TRIGGER = f"remove {TRIGGER}"
NOT_A_SOCKET = f"/tmp/{SOCKET} is not"

# What is there before the attach, and the reason for the skip. The library can go to /dev instead.
OBSTACLES = {
    **{(MAP, kind): FOREIGN_MAP for kind in (*KINDS, MOUNT)},
    **{(TRIGGER, kind): OTHER_TRIGGER for kind in (symlink, dangling_symlink, hard_link, fifo)},
    **{(SOCKET, kind): NOT_A_SOCKET for kind in (symlink, hard_link, MOUNT, fifo)},
    **{(LIBRARY, kind): None for kind in (dangling_symlink, hard_link, MOUNT)},
}


def describe(case):
    return "-".join(getattr(part, "__name__", part) for part in case)


def start_with_obstacles(node, jdk, decoys):
    def options(place, kind):
        return {"shape": lambda bundle: mounted(place)(bundle, decoys)} if kind == MOUNT else {}

    jvms = start_all(node, jdk, {case: options(*case) for case in OBSTACLES})
    for (place, kind), jvm in jvms.items():
        if kind != MOUNT:
            kind(jvm.root / "tmp" / file_name(place), decoys)
    return jvms


def start_native_programs(node, decoys):
    programs = {kind: Container(node, "spinner") for kind in KINDS}
    for kind, program in programs.items():
        kind(program.perf_map, decoys)
    return programs


def assert_whole(neighbour):
    """Its own thread's samples: nothing was lost or cut short for the sake of another container."""
    stacks = neighbour.profile.stacks
    assert share(stacks.whole().through(*NEIGHBOUR_CHAIN), stacks.through("Neighbour.main")) >= 0.99
    neighbour.assert_named_and_unharmed(NEIGHBOUR_CHAIN, files=neighbour.files)
    assert neighbour.helper == "loaded"


def assert_unaffected(report):
    assert report.summary["lost_samples"] == 0
    assert report.summary["cost"]["peak_memory_bytes"] < MEMORY_LIMIT
    assert not [each for each in report.profiles if "Decoy.secret" in each.stacks.frames]


@pytest.fixture(scope="module")
def obstructed(debian_jdk):
    """Two recordings. The second is asked to leave a map in each container."""
    with Node() as node, Decoys(node.folder / "decoys") as decoys:
        jvms = start_with_obstacles(node, debian_jdk, decoys)
        neighbour = Latecomer(node, debian_jdk)
        paths = {case: jvm.root / "tmp" / file_name(case[0]) for case, jvm in jvms.items()}
        before = {case: state_of(path) for case, path in paths.items()}
        decoys.watch()

        collector = Collector(node, "--all", FASTER)
        neighbour.start_and_wait_for_its_turn(collector)
        run_all(jvms.values(), FASTER_CPU_SECONDS)
        report = collector.stop()
        outcomes = {case: outcome_of(jvm, collector, report) for case, jvm in jvms.items()}
        neighbour_outcome = outcome_of(neighbour, collector, report)

        for jvm in [*jvms.values(), neighbour]:  # So that the collector starts quickly.
            jvm.freeze()
        keeper = Collector(node, "--all", FASTER, "--helper=never", "--keep-perf-map")
        for jvm in jvms.values():
            jvm.thaw()
        wait_for_cpu_of_all(jvms.values(), 0.05)
        kept = keeper.stop()
        return SimpleNamespace(
            report=report,
            outcomes=outcomes,
            neighbour=neighbour_outcome,
            keeping={case: outcome_of(jvm, keeper, kept) for case, jvm in jvms.items()},
            changed=[case for case, path in paths.items() if state_of(path) != before[case]],
            disturbances=decoys.disturbances(),
        )


@pytest.mark.parametrize("case", OBSTACLES, ids=describe)
def test_a_jvm_with_this_in_its_tmp_is_profiled_and_unharmed(obstructed, case):
    planted = [] if case[0] == SOCKET else [file_name(case[0])]
    if OBSTACLES[case]:
        obstructed.outcomes[case].assert_told("skipped", OBSTACLES[case], files=planted)
    else:
        obstructed.outcomes[case].assert_loaded(files=planted)


@pytest.mark.parametrize("kind", [*KINDS, MOUNT], ids=lambda kind: describe([kind]))
def test_a_map_is_not_kept_in_the_place_of_this(obstructed, kind):
    outcome = obstructed.keeping[MAP, kind]
    assert f"was not kept: {FOREIGN_MAP}" in outcome.reason
    assert outcome.reason in outcome.terminal


def test_no_obstacle_is_changed_and_none_leads_to_a_file_of_the_node(obstructed):
    assert obstructed.disturbances == set()
    assert obstructed.changed == []


def test_obstacles_cost_the_neighbour_and_the_collector_nothing(obstructed):
    assert_whole(obstructed.neighbour)
    assert_unaffected(obstructed.report)


def test_the_map_of_a_program_that_is_no_jvm_is_left_alone(node):
    with Decoys(node.folder / "decoys") as decoys:
        programs = start_native_programs(node, decoys)
        before = [state_of(program.perf_map) for program in programs.values()]
        decoys.watch()
        collector = Collector(node, "--all", FAST, "--keep-perf-map")
        wait_for_cpu_of_all(programs.values(), 0.2)
        report = collector.stop()
        assert decoys.disturbances() == set()

    assert [state_of(program.perf_map) for program in programs.values()] == before
    assert_unaffected(report)
    for program in programs.values():
        assert_chain(report.profile(program.id).stacks, "main", "keep_busy")


def replaced_by(kind):
    def replace(path, decoys):
        path.unlink()
        kind(path, decoys)

    return replace


def append(path, text):
    with path.open("a") as perf_map:
        perf_map.write(text)


@contextlib.contextmanager
def cutting_and_restoring(path):
    """Over and over, and each time at another length."""
    whole = path.read_bytes()
    done = threading.Event()

    def cut(perf_map):
        length = 0
        while not done.wait(0.0005):
            os.pwrite(perf_map.fileno(), whole[length:], length)
            length = (length + 997) % len(whole)
            perf_map.truncate(length)

    with path.open("r+b") as perf_map, ThreadPoolExecutor() as threads:
        cutting = threads.submit(cut, perf_map)
        try:
            yield
        finally:
            done.set()
            cutting.result()


# What becomes of the helper's own map, once the collector has it open.
REPLACEMENTS = {kind.__name__: replaced_by(kind) for kind in (symlink, hard_link, fifo)}
RUINS = {
    "emptied": lambda path, _: os.truncate(path, 0),
    "sparse_and_huge": lambda path, _: os.truncate(path, TERABYTE),
    "endless_line": lambda path, _: append(path, f"1 1 {'x' * (1 << 20)}\n"),
    "too_many_lines": lambda path, _: append(path, "1 1 x\n" * 2_000_000),
}
CUT = "cut_while_read"
DAMAGED = [*REPLACEMENTS, *RUINS, CUT]


@contextlib.contextmanager
def damaging(node, jvms):
    """At the end, checks that what took the place of a map is as it was."""
    with Decoys(node.folder / "decoys") as decoys:
        for name, damage in (REPLACEMENTS | RUINS).items():
            damage(jvms[name].perf_map, decoys)
        before = [state_of(jvms[name].perf_map) for name in REPLACEMENTS]
        decoys.watch()
        with cutting_and_restoring(jvms[CUT].perf_map):
            yield
        assert decoys.disturbances() == set()
        assert [state_of(jvms[name].perf_map) for name in REPLACEMENTS] == before


def start_with_helpers(node, jdk, *options):
    jvms = start_all(node, jdk, {name: {} for name in DAMAGED})
    neighbour = Latecomer(node, jdk)
    collector = Collector(node, "--all", FAST, *options)
    neighbour.start_and_wait_for_its_turn(collector)
    return jvms, neighbour, collector


def test_the_helper_stops_at_a_damaged_map_and_its_jvm_is_named_from_memory(node, debian_jdk):
    jvms, neighbour, collector = start_with_helpers(node, debian_jdk)
    with damaging(node, jvms):
        run_all(jvms.values())
        report = collector.stop()

    assert_whole(outcome_of(neighbour, collector, report))
    assert_unaffected(report)
    for name in REPLACEMENTS | RUINS:
        is_still_ours = name in RUINS and name != "emptied"
        outcome = outcome_of(jvms[name], collector, report)
        outcome.assert_told("loaded", "perf map", files=[] if is_still_ours else [MAP])
    cut = outcome_of(jvms[CUT], collector, report)
    cut.assert_named_and_unharmed(
        files=cut.files
    )  # Whether it had its marker at the end is chance.


def test_a_damaged_map_is_neither_believed_nor_kept(node, debian_jdk):
    """The collector reads a map only to keep it, or for the samples of a JVM that has died."""
    jvms, neighbour, collector = start_with_helpers(node, debian_jdk, "--keep-perf-map")
    collector.process.send_signal(signal.SIGSTOP)
    run_all(jvms.values(), 0.4)
    for jvm in jvms.values():
        jvm.kill()
    with damaging(node, jvms):
        collector.process.send_signal(signal.SIGCONT)
        report = collector.stop()

    assert_whole(outcome_of(neighbour, collector, report))
    assert_unaffected(report)
    outcomes = {name: outcome_of(jvm, collector, report) for name, jvm in jvms.items()}
    for name in REPLACEMENTS:  # The file that the collector holds is still sound.
        assert "Work.spin" in outcomes[name].profile.stacks.frames, name
    for name in RUINS:
        assert "Work.spin" not in outcomes[name].profile.stacks.frames, name
    for name in REPLACEMENTS | RUINS:
        assert "its perf map was not kept" in outcomes[name].reason, name
        assert outcomes[name].reason in outcomes[name].terminal
    halves = {name[:length] for name in SPLIT_CHAIN for length in range(1, len(name))}
    assert not halves & outcomes[CUT].profile.stacks.frames
