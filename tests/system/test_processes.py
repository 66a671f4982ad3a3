"""A container that starts, forks, execs, loads a library and exits, all during the recording."""

import pytest

from checks import FAST, assert_chain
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
