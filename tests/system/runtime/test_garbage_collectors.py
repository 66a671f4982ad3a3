"""Each garbage collector has barriers, stubs and threads of its own."""

import re
import subprocess

import pytest

from checks import ENOUGH_SAMPLES, FASTEST, assert_share, share
from outcomes import finish, run_all, start_all
from rigs.collector import Collector
from rigs.jdk import RELEASES
from rigs.node import Node

pytestmark = pytest.mark.usual_jdks(11, 25)

# The releases whose builds have it, and how the names of its native functions begin.
COLLECTORS = {
    "Serial": (RELEASES, "DefNew"),
    "Parallel": (RELEASES, "PS[A-Z]"),
    "G1": (RELEASES, "G1"),
    "Z": (RELEASES[1:], "[XZ][A-Z]"),
    "Shenandoah": (RELEASES[2:], "Shenandoah"),
}


def mutator(jdk, gc):
    flags = ["-Xmx128m", "-XX:+UnlockExperimentalVMOptions", f"-XX:+Use{gc}GC", *jdk.helper_flags]
    return {"command": jdk.command("Mutator", flags)}


@pytest.fixture(scope="module")
def outcomes(jdk):
    present = [gc for gc, (releases, _) in COLLECTORS.items() if jdk.release in releases]
    with Node() as node:
        jvms = start_all(node, jdk, {gc: mutator(jdk, gc) for gc in present})
        collector = Collector(node, "--all", "--threads", FASTEST)
        for jvm in jvms.values():
            collector.wait_for_helper(jvm)
        run_all(jvms.values(), cpu_seconds=1)
        by_jvm = finish(collector, jvms.values())
        return {gc: by_jvm[jvm] for gc, jvm in jvms.items()}


def test_each_jvm_is_named_and_unharmed(outcomes):
    for outcome in outcomes.values():
        outcome.assert_loaded(chain=("call_stub", "Mutator.main", "Mutator.replaceSome"))


def test_barriers_and_allocations_are_walked_through(outcomes):
    for gc, outcome in outcomes.items():
        main = outcome.profile.stacks.of_thread("main]")
        good = main.whole().where(lambda stack: "[unknown java]" not in stack)
        assert share(good, main) > 0.97, (gc, outcome.profile.summary["truncated_by_cause"])
        assert_share(good, main, samples=ENOUGH_SAMPLES)


def test_the_collectors_own_work_is_shown(outcomes):
    for gc, outcome in outcomes.items():
        _, prefix = COLLECTORS[gc]
        frames = outcome.profile.stacks.whole().frames
        assert any(re.match(rf"{prefix}\w*::", frame) for frame in frames), gc


# These builds name all threads, except that JDK 8 calls G1's refinement threads unknown.
GC_THREAD = re.compile(r"\[((Par)?GC Thread|G1 |[XZ][A-Z]|Shen|Unknown Thread)")
SHARED_THREAD = re.compile(r"\[(VM Thread|Runtime(Worker|\.\.)|Safepoi)")
ALLOCATION_PAUSE = re.compile(r";VM_\w*Allocation::doit")
# A thread that is starting has its parent's name, and none of its own frames.
STRAY_SAMPLES = 5


def assert_split_follows_threads(profile):
    split, stacks = profile.summary["samples_by_activity"], profile.stacks
    of_gc = stacks.where(lambda stack: GC_THREAD.match(stack[1])).samples
    shared = stacks.where(lambda stack: SHARED_THREAD.match(stack[1]))
    pauses = shared.where(lambda stack: ALLOCATION_PAUSE.search(";".join(stack))).samples
    of_jit = stacks.where(lambda stack: re.match(r"\[C[12] Comp", stack[1])).samples
    in_mutator = stacks.where(lambda stack: stack[-1].startswith("Mutator.")).samples

    assert sum(split.values()) == stacks.samples
    assert split["gc"] >= of_gc + pauses - STRAY_SAMPLES > 0, stacks.commonest()
    assert split["gc"] <= of_gc + shared.samples + STRAY_SAMPLES
    assert split["jit"] == pytest.approx(of_jit, abs=STRAY_SAMPLES)
    assert split["java"] >= in_mutator > 0


def test_time_is_split_by_frames(outcomes):
    for outcome in outcomes.values():
        assert_split_follows_threads(outcome.profile)


def test_time_is_split_by_thread_names_if_libjvm_has_no_symbols(node, debian_jdk):
    stripped = node.folder / "libjvm.so"
    leads_to_symbols = ["-R", ".gnu_debuglink", "-R", ".note.gnu.build-id"]
    original = debian_jdk.home / "lib/server/libjvm.so"
    subprocess.run(["strip", *leads_to_symbols, "-o", stripped, original], check=True)
    options = mutator(debian_jdk, "G1") | {"mounts": {debian_jdk.libjvm: stripped}}
    [jvm] = start_all(node, debian_jdk, {"G1": options}).values()
    collector = Collector(node, "--all", "--threads", "--helper=never", FASTEST)
    run_all([jvm], cpu_seconds=0.7)

    profile = collector.stop().profile(jvm.id)
    assert not any(frame.startswith("G1") for frame in profile.stacks.frames)
    assert_split_follows_threads(profile)
