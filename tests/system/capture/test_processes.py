"""A container that starts, forks, execs, loads a library and exits, all during the recording."""

import pytest

from checks import FAST, assert_chain, share
from rigs.collector import Collector
from rigs.container import Container
from rigs.node import Node


@pytest.fixture(scope="module")
def stacks():
    with Node() as node:
        collector = Collector(node, "--all", FAST)
        container = Container(node, "lifecycle", "plugin_host", "/app/plugin_build_id.so")
        container.release()
        container.wait_for_output("ready\nready\n")
        container.release()
        assert container.wait() == 0, container.output()
        return collector.stop().profile(container.id).stacks


def of_process(stacks, name):
    return stacks.where(lambda stack: stack[0] == name)


def test_a_new_process_is_walked_and_named(stacks):
    assert_chain(of_process(stacks, "lifecycle"), "main", "before_fork")


def test_a_forked_child_has_its_parents_code(stacks):
    assert_chain(of_process(stacks, "lifecycle"), "main", "in_child")


def test_exec_and_dlopen_bring_a_new_name_and_new_code(stacks):
    after_exec = of_process(stacks, "plugin_host")
    assert_chain(after_exec, "main", "run_plugin", "plugin_run", "private_build_id")
    assert not after_exec.frames & {"before_fork", "in_child"}


def test_the_time_that_short_processes_spend_in_the_loader_is_whole_and_named(node):
    collector = Collector(node, "--all", "--frequency=199")  # So that each stack can be copied.
    loop = Container(node, "sh", "-c", "while :; do ls; done > /dev/null")
    loop.wait_for_cpu(2.5)
    stacks = collector.stop().profile(loop.id).stacks
    loading = stacks.where(lambda stack: any("ld-linux" in frame for frame in stack))
    good = loading.whole().where(lambda stack: "[ld-linux-x86-64.so.2]" not in stack)
    assert share(good, loading) >= 0.7, loading.commonest()
