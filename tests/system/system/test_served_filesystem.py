"""A container's filesystem that never answers, or lies, costs its neighbours nothing."""

from types import SimpleNamespace

import pytest

from bystander import Bystander, run_round
from checks import FAST, assert_chain
from rigs.bundle import with_fuse
from rigs.collector import Collector
from rigs.container import Container
from rigs.node import Node


@pytest.fixture(scope="module")
def recorded(debian_jdk):
    with Node() as node:
        dead = {
            "look-up": Container(node, "fuse_user", "/usr/lib/debug", shape=with_fuse),
            "read": Container(
                *(node, "fuse_user", "/mnt", "stall", debian_jdk.libjvm),
                mounts=debian_jdk.mounts,
                shape=with_fuse,
            ),
        }
        for each in dead.values():
            each.wait_for_output("ready\n")
        bystander = Bystander(node, debian_jdk)
        exposed_jvm = debian_jdk.start(node, "Split", shape=with_fuse)

        collector = Collector(node, "--all", FAST)
        for request, each in dead.items():
            each.release()
            each.wait_for_output(f"ignored a {request}\n")
        exposed_jvm.release()
        bystander.work_during([])
        exposed_jvm.wait_for_cpu(0.3)
        report = collector.stop()  # The servers still hold the requests.
        return SimpleNamespace(
            report=report,
            dead=dead,
            bystander=bystander,
            exposed_jvm=exposed_jvm,
            stderr=collector.stderr.read_text(),
        )


def test_the_bystander_is_whole(recorded):
    recorded.bystander.assert_whole(recorded.report)


def test_a_jvm_whose_memory_is_read_through_a_child_is_named(recorded):
    stacks = recorded.report.profile(recorded.exposed_jvm.id).stacks
    assert_chain(stacks, "call_stub", "Split.main", "Split.threeQuarters", "Work.spin")


def test_a_dead_debug_folder_costs_only_its_names(recorded):
    stacks = recorded.report.profile(recorded.dead["look-up"].id).stacks
    assert_chain(stacks, "main", "idle_step")


def test_each_stalled_container_is_named_in_one_warning(recorded):
    warnings = [line for line in recorded.stderr.splitlines() if "did not answer" in line]
    assert len(warnings) == len(recorded.dead)
    for each in recorded.dead.values():
        assert any(each.id[:12] in warning for warning in warnings)


def test_a_file_with_the_inode_and_times_of_another_containers_lends_it_no_names(node):
    def link_library(bundle):
        (bundle.root / "tmp/libstep.so").symlink_to("/app/libstep.so")

    forgery = ("forge", "/app/libstep.so", "/app/libstep_decoy.so")
    forger = Container(node, "fuse_user", "/mnt", *forgery, shape=with_fuse)
    victim = Container(node, "rounds", "1", "/tmp", shape=link_library)
    for each in (forger, victim):
        each.wait_for_output("ready\n")
    collector = Collector(node, "--all", FAST)
    forger.release()
    forger.wait_for_cpu(0.5)
    run_round([victim])
    report = collector.stop()

    assert_chain(report.profile(forger.id).stacks, "step", "changed_step")
    assert_chain(report.profile(victim.id).stacks, "step", "private_step")
