"""Go with cgo, however it is linked: into C and back, and on to the true root."""

import shutil

import pytest

from checks import assert_chain
from rigs.collector import Collector
from rigs.container import Container
from rigs.elf import Elf
from rigs.node import Node
from rigs.paths import WORKLOADS
from warm_tables import CPU_SECONDS, HZ, assert_whole

PROGRAMS = [
    "/app/cgo_new_plain",
    "/app/cgo_new_stripped on-another-thread",
    "/edited/cgo_new_pie",
    "/app/cgo_debian_stripped",
    "/app/cgo_debian_pie on-another-thread",
]
LIBRARIES = ["/app/go_host /app/cgo_new_shared", "/app/go_host /app/cgo_debian_shared"]
TO_C = ("runtime.cgocall", "runtime.asmcgocall")
FROM_C = ("goCallback", "crosscall2", "runtime.cgocallback", "runtime.cgocallbackg")


def leave_pointers_to_relocations(folder):
    """As lld does. These two lead to Go's function table and to its code."""
    path = shutil.copy(WORKLOADS / "cgo_new_pie", folder)
    program = Elf(folder / "cgo_new_pie")
    for word in (0, 22):
        at = program.get("offset", ".go.module") + 8 * word
        program.bytes[at : at + 8] = bytes(8)
    with open(path, "wb") as file:
        file.write(program.bytes)


@pytest.fixture(scope="module")
def profiles(tmp_path_factory):
    edited = tmp_path_factory.mktemp("edited")
    leave_pointers_to_relocations(edited)

    with Node() as node:
        collector = Collector(node, "--all", f"--frequency={HZ}")
        mounts = {"/edited": edited}
        programs = [Container(node, *each.split(), mounts=mounts) for each in PROGRAMS + LIBRARIES]
        for program in programs:
            program.wait_for_output("ready\n")  # Its first samples have called for its tables.
        collector.wait_for_workers()
        for program in programs:
            program.release()
            program.wait_for_cpu(CPU_SECONDS)
            program.freeze()
        report = collector.stop()
    return dict(
        zip(PROGRAMS + LIBRARIES, (report.profile(each.id) for each in programs), strict=True)
    )


def own_stacks(profile):
    return profile.stacks.where(lambda stack: stack[0] == "released")


@pytest.mark.parametrize("command", PROGRAMS + LIBRARIES)
def test_stacks_are_whole(profiles, command):
    assert_whole(profiles[command], own_stacks(profiles[command]))


@pytest.mark.parametrize("command", PROGRAMS)
def test_c_is_joined_to_the_goroutine_that_called_it(profiles, command):
    stacks = own_stacks(profiles[command]).whole()
    assert_chain(stacks, "main.work", "main.longCall", "main._Cfunc_c_spin", *TO_C)
    in_callback = stacks.through("main.leaf")
    assert_chain(in_callback, *FROM_C)
    joined = in_callback.through("main.callBack", "main._Cfunc_c_calls_back", *TO_C)
    assert joined.counts == in_callback.counts


@pytest.mark.parametrize("command", LIBRARIES)
def test_a_go_library_is_joined_to_the_c_that_called_it(profiles, command):
    in_go = own_stacks(profiles[command]).whole().through("main.goCallback")
    assert_chain(in_go, "main.leaf")
    assert in_go.through("main", *FROM_C).counts == in_go.counts


@pytest.mark.parametrize("command", PROGRAMS + LIBRARIES)
def test_no_work_has_a_false_root(profiles, command):
    root = "_start" if command in LIBRARIES else "runtime.goexit"
    whole = own_stacks(profiles[command]).whole()
    working = whole.where(lambda stack: any(frame.startswith("main.") for frame in stack))
    wrong = working.where(lambda stack: stack[1] != root)
    assert working.samples > 0
    assert wrong.samples == 0, wrong.commonest()
    assert whole.where(lambda stack: stack[1] == "runtime.sigtramp").samples == 0
