"""The path in /proc/PID/maps leads to another file, or to none. What is mapped is what is named."""

import fcntl
import os
import re
import shutil
import signal
from pathlib import Path

import pytest

from bystander import run_round, start_rounds
from checks import ENOUGH_SAMPLES, FAST, assert_chain
from outcomes import finish, run_all, start_all, try_all
from rigs.collector import Collector
from rigs.container import Container
from rigs.node import Node
from rigs.paths import WORKLOADS
from rigs.waiting import wait_until

LIBRARY = "libstep.so"
DECOY = WORKLOADS / "libstep_decoy.so"
CHAIN = ("main", "run_round", "step", "private_step")


def copy_library(folder):
    shutil.copy(WORKLOADS / LIBRARY, folder)


def replace(path):
    path.unlink()
    shutil.copy(DECOY, path)


def replace_with_folder(path):
    path.unlink()
    path.mkdir()


def delete_and_take_its_label(path):
    path.unlink()
    shutil.copy(DECOY, f"{path} (deleted)")


def move_aside(path):
    path.rename(path.with_name("old\nlibrary; (deleted)"))
    shutil.copy(DECOY, path)


LIBRARY_CHANGES = {
    "deleted": Path.unlink,
    "replaced": replace,
    "a folder now": replace_with_folder,
    "another file has its label": delete_and_take_its_label,
    "moved aside": move_aside,
}


def start_from_memfd(node):
    def shape(bundle):
        (bundle.root / "plugins").mkdir()
        (bundle.root / "plugins" / LIBRARY).symlink_to("/proc/self/fd/9")

    program = Container(
        node, "with_memfd", f"/app/{LIBRARY}", "rounds", "1", "/plugins", shape=shape
    )
    program.wait_for_output("ready\n")
    assert "/memfd:copy (deleted)" in (program.proc / "maps").read_text()
    return program


@pytest.fixture(scope="module")
def libraries():
    with Node() as node:
        programs = {name: start_rounds(node, copy_library) for name in LIBRARY_CHANGES}
        for name, change in LIBRARY_CHANGES.items():
            change(programs[name].root / "plugins" / LIBRARY)
        programs["memfd"] = start_from_memfd(node)
        collector = Collector(node, "--all", FAST)
        run_round(programs.values())
        report = collector.stop()
    return {name: report.profile(program.id).stacks for name, program in programs.items()}


@pytest.mark.parametrize("case", [*LIBRARY_CHANGES, "memfd"])
def test_a_library_is_named_from_what_is_mapped(libraries, case):
    assert_chain(libraries[case], *CHAIN)
    assert "changed_step" not in libraries[case].frames


@pytest.mark.parametrize("is_overwritten", [False, True])
def test_after_an_exit_a_path_is_believed_only_if_its_file_is_unchanged(node, is_overwritten):
    script = "echo ready; read _; echo | rounds 1 /tmp; read _"
    shell = Container(node, "sh", "-c", script, shape=lambda it: copy_library(it.root / "tmp"))
    shell.wait_for_output("ready\n")
    collector = Collector(node, "--all", FAST)
    collector.process.send_signal(signal.SIGSTOP)
    run_round([shell])
    children = shell.proc / "task" / shell.proc.name / "children"
    shell.wait_until(lambda: not children.read_text(), "the program to end")
    if is_overwritten:
        shutil.copy(DECOY, shell.root / "tmp" / LIBRARY)  # It keeps its inode.
    collector.process.send_signal(signal.SIGCONT)

    stacks = collector.stop().profile(shell.id).stacks
    if is_overwritten:
        assert stacks.through(f"[{LIBRARY}]").samples > 0, stacks.commonest()
        assert "changed_step" not in stacks.frames
    else:
        assert_chain(stacks, *CHAIN)


def test_the_hosts_file_does_not_stand_in_for_that_of_an_ended_container(node, tmp_path):
    copy_library(tmp_path)
    collector = Collector(node, "--all", FAST)
    collector.process.send_signal(signal.SIGSTOP)
    program = Container(node, "rounds", "1", str(tmp_path), mounts={str(tmp_path): tmp_path})
    program.wait_for_output("ready\n")
    run_round([program])
    status = program.proc / "status"
    runtime = int(re.search(r"PPid:\t(\d+)", status.read_text())[1])
    os.kill(runtime, signal.SIGSTOP)  # So that it lives on, as a runtime's shim does.
    os.kill(int(status.parent.name), signal.SIGKILL)
    wait_until(lambda: "State:\tZ" in status.read_text(), "the container to end")
    collector.process.send_signal(signal.SIGCONT)

    stacks = collector.stop().profile(program.id).stacks
    assert stacks.through(f"[{LIBRARY}]").samples > 0, stacks.commonest()
    assert "private_step" not in stacks.frames


def overlay(node, name, lower):
    """Its upper layer is on the node's tmpfs, since the machine's own files may be overlaid."""
    top = Path("/run", name.replace(" ", "_"))
    node.run("mkdir", "-p", top / "upper", top / "work", top / "merged").check_returncode()
    layers = f"lowerdir={lower},upperdir={top}/upper,workdir={top}/work"
    node.run("mount", "-t", "overlay", "-o", layers, "none", top / "merged").check_returncode()
    return top / "merged"


def start_from_image(node, name, image):
    """Also gives the library's path in that container's own view of the image."""
    view = overlay(node, name, image)
    program = Container(node, "rounds", "1", "/plugins", mounts={"/plugins": view})
    program.wait_for_output("ready\n")
    return program, view / LIBRARY


def test_a_library_that_is_overwritten_on_overlayfs_is_not_taken_for_the_mapped_one(node, tmp_path):
    copy_library(tmp_path)
    program, library = start_from_image(node, "view", tmp_path)
    node.run("cp", DECOY, library).check_returncode()
    collector = Collector(node, "--all", FAST)
    run_round([program])

    profile = collector.stop().profile(program.id)
    assert "changed_step" not in profile.stacks.frames
    assert profile.summary["truncated_by_cause"]["file gone or unreadable"] >= ENOUGH_SAMPLES


def test_one_containers_lock_on_an_images_file_costs_another_nothing(node, tmp_path):
    copy_library(tmp_path)
    locker, _ = start_from_image(node, "locker", tmp_path)
    neighbour, _ = start_from_image(node, "neighbour", tmp_path)
    with open(locker.proc / "root/plugins" / LIBRARY) as library:
        fcntl.fcntl(library, fcntl.F_SETSIG, signal.SIGURG)  # Which is ignored, unlike SIGIO.
        fcntl.fcntl(library, fcntl.F_SETLEASE, fcntl.F_WRLCK)
        collector = Collector(node, "--all", FAST)
        run_round([locker])
        run_round([neighbour])
        report = collector.stop()

    assert "private_step" not in report.profile(locker.id).stacks.frames
    assert_chain(report.profile(neighbour.id).stacks, *CHAIN)


# Each runs in the JDK's folder. $1 is the libjvm.so of another release.
JDK_CHANGES = {
    "overlaid": ":",
    "copied up": "chmod -R a+r bin lib/server",
    "deleted": "rm -r *",
    "replaced": 'rm bin/java lib/server/libjvm.so; cp "$1" lib/server; cp /bin/true bin/java',
    "moved aside": 'mv lib/server/libjvm.so lib/server/.nfs0001; cp "$1" lib/server',
    "a folder now": "rm lib/server/libjvm.so; mkdir lib/server/libjvm.so",
}


@pytest.fixture(scope="module")
def changed_jdks(debian_jdk, jdks):
    other_libjvm = next(jdks[-1].home.glob("**/server/libjvm.so"))
    with Node() as node:
        homes = {name: overlay(node, name, debian_jdk.home) for name in JDK_CHANGES}
        options = {name: {"mounts": {"/opt/java": home}} for name, home in homes.items()}
        jvms = start_all(node, debian_jdk, options)
        for name, script in JDK_CHANGES.items():
            node.run("sh", "-ec", script, "sh", other_libjvm, cwd=homes[name]).check_returncode()
        collector = try_all(node, debian_jdk)
        run_all(jvms.values())
        for jvm in jvms.values():  # Only its samples show that the one moved aside is a JVM.
            collector.wait_for_helper(jvm)
        outcomes = finish(collector, jvms.values())
    return {name: outcomes[jvm] for name, jvm in jvms.items()}


@pytest.mark.parametrize("case", JDK_CHANGES)
def test_a_jvm_outlives_its_jdk(changed_jdks, case):
    changed_jdks[case].assert_loaded()
