"""A mounted virtual thread's frames are joined to its carrier's."""

from checks import FASTEST, assert_chain, share
from jdk_variants import jdk_of, on_variants
from outcomes import run_all
from rigs.collector import Collector

FROZEN = "[frozen frames]"
CARRIER = ("jdk.internal.vm.Continuation.run", "jdk.internal.vm.Continuation.enterSpecial")


@on_variants(usual=(21, 25, "27-aot"), first=21)
def test_frames_on_the_stack_are_named_and_frozen_ones_are_marked(node, variant):
    jvms = [jdk_of(variant).start(node, "VirtualThreads", [mode]) for mode in ("-Xmixed", "-Xint")]
    run_all(jvms, 1)
    for jvm in jvms:  # So that the collector starts quickly.
        jvm.freeze()
    collector = Collector(node, "--all", FASTEST)
    for jvm in jvms:
        jvm.thaw()
        jvm.wait_for_cpu(1)
        jvm.freeze()
    report = collector.stop()
    for jvm in jvms:
        assert_joined_to_the_carrier(report.profile(jvm.id).stacks)


def assert_joined_to_the_carrier(stacks):
    fresh = stacks.through("VirtualThreads.task", "VirtualThreads.beforeYield")
    assert_chain(fresh, *CARRIER, "jdk.internal.vm.Continuation.enter")
    assert share(fresh.whole(), fresh) >= 0.99, fresh.commonest()
    assert FROZEN not in fresh.frames

    resumed = stacks.through("VirtualThreads.descend", "VirtualThreads.afterYield")
    joined = resumed.whole().through(*CARRIER, FROZEN, "VirtualThreads.descend")
    assert share(joined, resumed) >= 0.99, resumed.commonest()
    assert_chain(joined, "java.util.concurrent.ForkJoinWorkerThread.run")
    assert all(stack.count(FROZEN) <= 1 for stack in stacks.counts)
