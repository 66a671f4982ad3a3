"""A JVM in a container, on each kernel and architecture."""

import json
import re
from types import SimpleNamespace

import pytest

from capture.test_second_event import QUIET_WEIGHT
from checks import ENOUGH_SAMPLES, FASTER, helper_state, share
from kernels import on_kernels
from rigs.guest import with_jdk
from rigs.guest_recording import Program, record_in_guest
from rigs.jdk import DEBIAN_RELEASE
from rigs.pprof import Pprof
from rigs.report import Stacks
from runtime.test_chains import CHAINS, MAIN, assert_only_way

pytestmark = on_kernels("5.10", "5.10-arm64")


@pytest.fixture(scope="module")
def recorded(guest, tmp_path_factory):
    folder = tmp_path_factory.mktemp("guest")
    machine, jdk = with_jdk(guest, DEBIAN_RELEASE)
    jvm = Program(jdk.command("Chains", ["-Dbudget.ms=150"]), jdk.mounts, gets_helper=True)
    # One boot serves both builds: that with a second event records, and the real one is tried.
    profile, quiet = record_in_guest(
        machine,
        folder,
        [jvm, Program(["flood", "quiet"])],
        FASTER,
        "--event=cpu,alloc",
        profiler="two-events/jprof-bpf",
        last_step=f"{machine.build}/jprof-bpf doctor --json > doctor.json || true",
    )
    weights = (folder / "report" / quiet.summary["events"]["alloc"]["files"]["folded"]).read_text()
    frames = Pprof(folder / "report" / profile.summary["files"]["pprof"]).frames
    return SimpleNamespace(
        profile=profile,
        stacks=profile.stacks,
        frames=frames,
        weights=Stacks.parse(weights),
        checks=json.loads((folder / "doctor.json").read_text())["checks"],
    )


def test_the_real_program_loads_and_takes_a_sample(recorded):
    statuses = {check["id"]: check["status"] for check in recorded.checks}
    assert statuses["bpf"] == statuses["sample"] == "ok", recorded.checks


def test_the_helper_is_loaded(recorded):
    assert helper_state(recorded.profile) == "loaded"


def test_stacks_are_whole_and_named(recorded):
    good = recorded.stacks.whole().where(lambda stack: "[unknown java]" not in stack)
    assert share(good, recorded.stacks) >= 0.99, recorded.profile.summary["truncated_by_cause"]


@pytest.mark.parametrize("chain", CHAINS.values(), ids=CHAINS)
def test_chain(recorded, chain):
    expected = ";".join([*MAIN, *chain])
    assert_only_way(recorded.stacks, chain[0], chain[-1], lambda stack: expected in stack)


def test_those_chains_have_interpreted_and_compiled_frames(recorded):
    kinds = {(frame.name, frame.mapping.file) for frame in recorded.frames}
    assert ("Chains.main", "[java interpreted]") in kinds
    assert kinds & {("Work.spin", "[java c1]"), ("Work.spin", "[java c2]")}


def test_java_to_a_system_call_to_the_kernel(recorded):
    java = [*MAIN, "Chains.systemCall", "java.io.FileInputStream.read"]
    libjava = r";java.io.FileInputStream.readBytes(;Java_\w+)?;readBytes(;handleRead)?"
    entry = r";(entry_SYSCALL_64\w*|el0(t_64)?_sync)_\[k\](;[\w.]+_\[k\])*"
    kernel = rf"{entry};ksys_read_\[k\];vfs_read_\[k\]"
    expected = re.compile(re.escape(";".join(java)) + libjava + r";(__libc_|__)?read" + kernel)
    assert_only_way(recorded.stacks, "Chains.systemCall", "vfs_read_[k]", expected.search)


def test_a_kernel_leaf_keeps_its_caller(guest, recorded):
    """On arm64 it has no frame record, so the kernel's own walk skips that."""
    leaf = recorded.stacks.where(lambda stack: stack[-1] == "chacha_permute_[k]")
    orphans = leaf.where(lambda stack: stack[-2] != "chacha_block_generic_[k]")
    assert orphans.samples == 0, orphans.commonest()
    assert leaf.samples >= ENOUGH_SAMPLES or not guest.is_arm64


def test_a_second_event_has_whole_stacks_and_its_weights(recorded):
    found = recorded.weights.whole().through("main", "stay_quiet", "seldom", "syscall")
    assert found.samples == QUIET_WEIGHT, recorded.weights.commonest()
