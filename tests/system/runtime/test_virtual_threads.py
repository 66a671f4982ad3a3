"""A mounted virtual thread's frames are joined to its carrier's."""

import pytest

from checks import FASTEST, assert_chain, share
from jdk_variants import jdk_of, on_variants
from rigs.collector import Collector

FROZEN = "[frozen frames]"
CARRIER = ("jdk.internal.vm.Continuation.run", "jdk.internal.vm.Continuation.enterSpecial")


@pytest.mark.parametrize("mode", ["-Xmixed", "-Xint"])
@on_variants(usual=(21, 25, "27-aot"), first=21)
def test_frames_on_the_stack_are_named_and_frozen_ones_are_marked(node, variant, mode):
    jvm = jdk_of(variant).start(node, "VirtualThreads", [mode])
    jvm.release()
    jvm.wait_for_cpu(1)
    collector = Collector(node, "--all", FASTEST)
    jvm.wait_for_cpu(1)
    stacks = collector.stop().profile(jvm.id).stacks

    fresh = stacks.through("VirtualThreads.task", "VirtualThreads.beforeYield")
    assert_chain(fresh, *CARRIER, "jdk.internal.vm.Continuation.enter")
    assert share(fresh.whole(), fresh) >= 0.99, fresh.commonest()
    assert FROZEN not in fresh.frames

    resumed = stacks.through("VirtualThreads.descend", "VirtualThreads.afterYield")
    joined = resumed.whole().through(*CARRIER, FROZEN, "VirtualThreads.descend")
    assert share(joined, resumed) >= 0.99, resumed.commonest()
    assert_chain(joined, "java.util.concurrent.ForkJoinWorkerThread.run")
    assert all(stack.count(FROZEN) <= 1 for stack in stacks.counts)
