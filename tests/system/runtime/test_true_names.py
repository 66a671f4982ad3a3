"""Cases in which a profiler is tempted to show a wrong name."""

import pytest

from checks import FASTER, FASTEST, share
from outcomes import run_all, wait_for_cpu_of_all
from rigs.collector import Collector
from rigs.inlining import record_split


@pytest.mark.usual_jdks(27)
def test_inlined_loops_get_their_share_without_the_helper(node, jdk):
    """This code has positions only at safepoints, and the next one is in the other method."""
    jvm = jdk.start(node, "InlinedLoops")
    jvm.release()
    jvm.wait_for_cpu(1)
    collector = Collector(node, "--all", FASTER, "--helper=never")
    jvm.wait_for_cpu(1.5)
    in_main = collector.stop().profile(jvm.id).stacks.through("InlinedLoops.main")

    larger = in_main.through("InlinedLoops.both", "InlinedLoops.threeQuarters")
    smaller = in_main.through("InlinedLoops.both", "InlinedLoops.oneQuarter")
    in_loops = larger.samples + smaller.samples
    assert in_loops / in_main.samples > 0.8, in_main.commonest()
    assert smaller.samples / in_loops == pytest.approx(0.25, abs=0.06)


def test_inlined_steps_get_their_share_once_the_helper_listens(debian_jdk):
    split = record_split(debian_jdk, "InlinedSteps", "after the helper", 2)
    assert (split.larger, split.smaller) == pytest.approx((0.75, 0.25), abs=0.05)
    assert split.coarse < 0.05


def test_without_fine_positions_no_leaf_is_invented_and_the_summary_says_so(debian_jdk):
    split = record_split(debian_jdk, "InlinedSteps", "without the helper", 0.5)
    assert split.larger + split.smaller < 0.05
    assert split.coarse > 0.8


def test_a_string_search_keeps_its_caller(node, jdks):
    """The intrinsic moves sp, so that a stale return address lies where the real one should."""
    keep_frame = ["-XX:CompileCommand=quiet", "-XX:CompileCommand=dontinline,StringSearch::*"]
    jvms = [jdk.start(node, "StringSearch", keep_frame) for jdk in jdks]
    run_all(jvms, 0.5)
    for jvm in jvms:  # So that the collector starts quickly.
        jvm.freeze()
    collector = Collector(node, "--all", FASTEST, "--helper=never")
    for jvm in jvms:
        jvm.thaw()
    wait_for_cpu_of_all(jvms, 0.5)
    report = collector.stop()

    for jvm in jvms:
        searching = report.profile(jvm.id).stacks.through("StringSearch.search")
        right = searching.whole().through("call_stub", "StringSearch.main", "StringSearch.search")
        assert share(right, searching) >= 0.99, searching.commonest()
