"""Only what is selected is profiled, and the rest is left alone."""

import pytest

from checks import FAST, FASTER, assert_chain, assert_untouched
from outcomes import wait_for_cpu_of_all
from rigs.collector import Collector
from rigs.container import Container
from rigs.node import Node
from rigs.programs import start_busy_xz

SELECTORS = {
    "pid": lambda jvm: ["--pid", jvm.pid],
    "cgroup as in /proc": lambda jvm: ["--cgroup", jvm.cgroup],
    "cgroup under the mount point": lambda jvm: ["--cgroup", f"/sys/fs/cgroup{jvm.cgroup}"],
    "parent cgroup": lambda jvm: ["--cgroup", "/shop"],
}


@pytest.mark.parametrize("selector", SELECTORS.values(), ids=SELECTORS)
def test_a_bystander_is_absent_and_untouched(node, debian_jdk, selector):
    selected = debian_jdk.start(node, "Split", parent_cgroup="/shop")
    bystander = debian_jdk.start(node, "Neighbour", parent_cgroup="/shopping")
    collector = Collector(node, *selector(selected), FASTER)
    selected.release()
    bystander.release()
    selected.wait_for_helper()
    selected.wait_for_cpu(0.35)
    report = collector.stop()

    assert [profile.summary["container_id"] for profile in report.profiles] == [selected.id]
    assert_chain(report.profiles[0].stacks, "Split.main", "Split.threeQuarters", "Work.spin")
    assert_untouched(bystander)


def test_a_cgroup_selects_containers_that_start_below_it_later(node):
    (node.cgroup / "shop").mkdir()
    collector = Collector(node, "--cgroup", "/shop", FAST)
    Container(node, "spinner")
    late = Container(node, "spinner", parent_cgroup="/shop")
    late.wait_for_cpu(0.5)
    report = collector.stop()

    assert report.container_ids == {late.id}
    assert_chain(report.profile(late.id).stacks, "main", "keep_busy")


def test_a_sibling_pid_namespace_is_not_seen(node):
    with Node() as sibling:
        # Each is pid 2 of its node, so a pid without its namespace would confuse them.
        node.start("sleep", "infinity")
        sibling.start("sh", "-c", "while :; do :; done")
        hidden = Container(sibling, "spinner")
        own = start_busy_xz(node)
        collector = Collector(node, "--all", FAST)
        wait_for_cpu_of_all([hidden, own], 0.5)
        report = collector.stop()

    assert report.container_ids == {own.id}
    assert not any("keep_busy" in profile.stacks.frames for profile in report.profiles)
    processes = {stack[0] for profile in report.profiles for stack in profile.stacks.counts}
    assert not processes & {"sleep", "spinner"}
