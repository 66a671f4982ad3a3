"""A lock's class and holder, while collectors move objects: left out at times, but never wrong."""

import pytest

from checks import WARM
from jdk_variants import jdk_of, on_variants
from outcomes import start_all
from rigs.collector import Collector
from rigs.jdk import RELEASES
from rigs.node import Node
from wait_checks import LOCKS, MAX_ERROR, ON_ONE_CPU, assert_mostly, assert_near, blocked, ending_in

pytestmark = pytest.mark.usual_jdks(8, 21, 27)

Z, SHENANDOAH, COMPACT = "-XX:+UseZGC", "-XX:+UseShenandoahGC", "-XX:+UseCompactObjectHeaders"
FLAGS = ["-Xmx64m", "-XX:+UnlockExperimentalVMOptions", "-XX:TieredStopAtLevel=1"]
WIDE = "-XX:-UseCompressedOops"

# The releases that have it, and its flags.
HEAPS = {
    "Serial": (RELEASES, ["-XX:+UseSerialGC"]),
    "Parallel, wide": (RELEASES, ["-XX:+UseParallelGC", WIDE]),
    "G1": (RELEASES, ["-XX:+UseG1GC"]),
    "wide classes": ((8, 11, 17, 21), ["-XX:+UseG1GC", WIDE, "-XX:-UseCompressedClassPointers"]),
    "Z": (RELEASES[2:], [Z]),
    "Z, generational": ((21,), [Z, "-XX:+ZGenerational"]),
    "Shenandoah": (RELEASES[2:], [SHENANDOAH]),
    "Shenandoah, generational": (RELEASES[4:], [SHENANDOAH, "-XX:ShenandoahGCMode=generational"]),
    "G1, compact": ((25, 26), ["-XX:+UseG1GC", COMPACT]),
    "Z, compact": ((25, 26), [Z, COMPACT]),
    "Shenandoah, compact": ((25, 26), [SHENANDOAH, COMPACT]),
    "G1, not compact": (RELEASES[6:], ["-XX:+UseG1GC", "-XX:-UseCompactObjectHeaders"]),
}

HELD = {
    "monitor": "[lock LockKinds$Ledger]",
    "class": "[lock java.lang.Class for LockKinds$Ledger]",
    "array": "[lock int[][]]",
    "lock": f"[lock {LOCKS}.ReentrantLock$NonfairSync]",
    "write lock": f"[lock {LOCKS}.ReentrantReadWriteLock$NonfairSync]",
}
# Java notes no owner of these.
OWNERLESS = {
    "stamped lock": f"[lock {LOCKS}.StampedLock]",
    "semaphore": "[lock java.util.concurrent.Semaphore$NonfairSync]",
    "condition": "[wait]",
    "bell": "[wait]",
}
CONTENDED = {
    "monitor": "[lock LockKinds$BusyLedger]",
    "lock": f"[lock {LOCKS}.ReentrantLock$FairSync]",
}
UNKNOWN = "[lock]"


@pytest.fixture(scope="module")
def by_heap(jdk):
    options = {
        heap: {"command": jdk.command("LockKinds", [*FLAGS, *flags])}
        for heap, (releases, flags) in HEAPS.items()
        if jdk.release in releases
    }
    with Node() as node:
        jvms = start_all(node, jdk, options)
        collector = Collector(node, "--all", "--threads", "--event=wall")
        for jvm in jvms.values():
            jvm.release()
        for jvm in jvms.values():
            jvm.wait_for_output("done\n")
        report = collector.stop()
        return {heap: report.profile(jvm.id).events for heap, jvm in jvms.items()}


def record(node, jvm, *options):
    collector = Collector(node, "--all", "--threads", "--event=wall", *options)
    collector.wait_for_workers()
    jvm.release()
    jvm.wait_for_output("done\n")
    return collector.stop().profile(jvm.id).events


def endings(stacks):
    return {stack[-1] for stack in stacks.counts}


def without_class_loading(waits):
    """A thread's first steps may load a class, which takes locks too."""
    return waits.where(lambda stack: not any("lassLoader" in frame for frame in stack))


def threads_and_locks(holders):
    return {(stack[1], stack[-1]) for stack in holders.counts}


def test_a_long_wait_has_its_class(by_heap):
    for heap, events in by_heap.items():
        for kind, ending in (HELD | OWNERLESS).items():
            waits = blocked(events["wall"].of_thread(f"waiter for the {kind}]"))
            assert ending in endings(waits) <= {ending, UNKNOWN}, (heap, kind)


def test_a_short_wait_mostly_has_its_class_and_never_another(by_heap):
    for heap, events in by_heap.items():
        for kind, ending in CONTENDED.items():
            waits = without_class_loading(events["lock"].of_thread(f"contender for the {kind}]"))
            assert endings(waits) <= {ending, UNKNOWN}, (heap, kind)
            assert ending_in(waits, ending).samples > waits.samples / 2, (heap, kind)


def test_each_holder_is_the_true_one(by_heap):
    true = {(f"[holder of the {kind}]", lock) for kind, lock in HELD.items()}
    true |= {(f"[contender for the {kind}]", lock) for kind, lock in CONTENDED.items()}
    for heap, events in by_heap.items():
        holders = ending_in(
            events["holder"], *HELD.values(), *OWNERLESS.values(), *CONTENDED.values()
        )
        assert threads_and_locks(holders) == true, heap


def test_a_lock_that_is_held_throughout_has_a_holder_throughout(by_heap, jdk):
    """Before JDK 24 a monitor's waiter wakes by a timer, and a collection can then hide a spell."""
    for events in by_heap.values():
        for kind, lock in HELD.items():
            waiter = events["wall"].of_thread(f"waiter for the {kind}]")
            holders = ending_in(events["holder"], lock)
            if jdk.release >= 24 or "lock" in kind:
                assert_near(holders, waiter.samples)
            assert 0 < holders.samples <= (1 + MAX_ERROR) * waiter.samples


@pytest.mark.usual_jdks(8)
def test_a_waiter_that_looks_at_its_monitor_during_a_collection_keeps_its_class(node, jdk):
    jvm = jdk.start(node, "LongPauses", ["-XX:+UseSerialGC"])
    waits = record(node, jvm)["lock"].of_thread("waiter]")
    assert_mostly(ending_in(waits, HELD["monitor"]), waits)


@pytest.mark.usual_jdks(21)
def test_a_timer_that_interrupts_a_futex_call_is_not_taken_for_the_holder(node, jdk):
    jvm = jdk.start(node, "HeldMonitors", ["-Drun.ms=1500"], wrapper=ON_ONE_CPU)
    events = record(node, jvm)
    waits, holders = (ending_in(events[each], HELD["monitor"]) for each in ("lock", "holder"))
    assert_near(holders, waits.samples)


@pytest.mark.two_jdks
def test_a_slow_holder_has_the_blame_for_its_whole_queue(node, jdk):
    events = record(node, jdk.start(node, "Convoy"), WARM)
    waits, holders = (
        ending_in(events[each], "[lock Convoy]", CONTENDED["lock"]) for each in ("lock", "holder")
    )
    for name in "monitor", "first", "second":
        share = (
            holders.of_thread(f"slow in {name}").samples
            / waits.of_thread(f"quick in {name}").samples
        )
        # By the waker alone it would be an eighth. On a busy machine, the quick take a while too.
        assert 0.5 < share < 1.15, name


@pytest.mark.jdks(11)
def test_what_the_first_zgc_has_moved_is_left_out(node, jdk):
    """Its forwarding tables are not read, so threads may have the kernel's names."""
    jvm = jdk.start(node, "LockKinds", [*FLAGS, Z])
    collector = Collector(node, "--all", "--threads", "--event=wall")
    jvm.release()
    jvm.wait_for_output("done\n")
    waits = collector.stop().profile(jvm.id).events["lock"].through("java.lang.Thread.run")
    known = {*HELD.values(), *OWNERLESS.values(), *CONTENDED.values(), UNKNOWN}
    assert HELD["monitor"] in endings(without_class_loading(waits)) <= known


VIRTUAL_WARNING = "those that are not mounted are in no stack"


@on_variants(usual=(21, 27), first=21)
def test_virtual_threads_are_reported_and_no_carrier_is_blamed_for_them(node, variant):
    jdk = jdk_of(variant)
    jvm = jdk.start(node, "VirtualLocks", ["-Djdk.virtualThreadScheduler.parallelism=4"])
    plain = jdk.start(node, "LockKinds")
    collector = Collector(node, "--all", "--threads", "--event=wall")
    jvm.release()
    jvm.wait_for_output("done\n")
    report = collector.stop()
    profile = report.profile(jvm.id)

    assert [each["virtual_threads"] for each in profile.summary["jvms"]] == [True]
    assert [each["virtual_threads"] for each in report.profile(plain.id).summary["jvms"]] == [False]
    assert collector.stderr.read_text().count(VIRTUAL_WARNING) == 1

    holders = profile.events["holder"].whole()
    for kind in "monitor", "write lock":
        waits = blocked(profile.events["wall"].of_thread(f"waiter for the {kind}]"))
        assert_mostly(ending_in(waits, HELD[kind]), waits)
    for lock in CONTENDED.values():
        turns = ending_in(holders, lock)
        assert turns.of_thread("ForkJoinPool").samples
        assert all(any(frame.startswith("LockKinds") for frame in stack) for stack in turns.counts)
    kept = ending_in(holders, HELD["monitor"], HELD["write lock"])
    assert kept.through("VirtualLocks.keep").counts == kept.counts
    # Up to JDK 23, one that holds a monitor stays on its carrier.
    assert endings(kept) == ({HELD["monitor"]} if jdk.release < 24 else set())


def test_a_holder_has_the_inlined_method_that_released_the_monitor(node, jdk):
    compilers = {"C1": "-XX:TieredStopAtLevel=1", "C2": "-XX:-TieredCompilation"}
    options = {
        compiler: {"command": jdk.command("InlinedLock", [flag, "-Xbatch"])}
        for compiler, flag in compilers.items()
    }
    jvms = start_all(node, jdk, options)
    collector = Collector(node, "--all", "--event=wall")
    for jvm in jvms.values():
        jvm.release()
    for jvm in jvms.values():
        jvm.wait_for_output("done\n")
    report = collector.stop()
    for jvm in jvms.values():
        holders = ending_in(report.profile(jvm.id).events["holder"], HELD["monitor"]).whole()
        assert_mostly(holders.through("InlinedLock.pay", "InlinedLock.post"), holders)
