"""Libraries that are loaded in each other's place. Only frames in their range are in doubt."""

import signal

import pytest

from checks import ENOUGH_SAMPLES, assert_chain
from rigs.container import Container
from rigs.node import Node
from warm_tables import CPU_SECONDS, assert_whole, warm_collector

CHAINS = [(f"call_{each}", f"outer_{each}", f"inner_{each}", "work") for each in "ab"]


def start_reloader(node, step):
    program = Container(node, "reloader", str(step))
    program.wait_for_output("ready\n")
    return program


@pytest.fixture(scope="module", params=["native", "jvm"])
def two_libraries(request, debian_jdk):
    with Node() as node:
        is_jvm = request.param == "jvm"
        program = debian_jdk.start(node, "Reloads") if is_jvm else start_reloader(node, 1)
        collector = warm_collector(node, start_reloader(node, 1))
        program.release()
        program.wait_for_cpu(CPU_SECONDS)
        collector.process.send_signal(signal.SIGSTOP)  # So that BPF's tables are surely outdated.
        program.wait_for_cpu(0.3)
        collector.process.send_signal(signal.SIGCONT)
        program.wait_for_cpu(CPU_SECONDS)
        return collector.stop().profile(program.id)


def is_in_library(frame):
    return "libreloaded_" in frame or any(frame in chain[1:] for chain in CHAINS)


def test_stacks_outside_the_replaced_range_are_whole(two_libraries):
    outside = two_libraries.stacks.where(lambda stack: not any(map(is_in_library, stack)))
    assert_whole(two_libraries, outside)
    assert_chain(outside, "reload", "stay_outside")


def is_true(stack):
    """A whole stack passes through the start of a chain, and a truncated one begins within it."""
    frames = tuple(frame for frame in stack if not frame.endswith("_[k]"))
    if "[truncated]" in frames:
        found, starts = frames[2:], range(4)
    else:
        found, starts = frames[frames.index("reload") + 1 :], [0]
    return any(found == chain[start : start + len(found)] for chain in CHAINS for start in starts)


def test_no_stack_has_a_name_or_caller_of_the_other_library(two_libraries):
    causes = two_libraries.summary["truncated_by_cause"]
    assert causes["code replaced during the sample"] >= ENOUGH_SAMPLES
    inside = two_libraries.stacks.where(lambda stack: {"work", "inner_a", "inner_b"} & set(stack))
    wrong = inside.where(lambda stack: not is_true(stack))
    assert wrong.samples == 0, wrong.commonest()
    for chain in CHAINS:
        assert_chain(inside, "reload", *chain)


def test_a_library_that_is_loaded_again_has_whole_stacks(node):
    program = start_reloader(node, 2)
    collector = warm_collector(node, start_reloader(node, 2))
    program.release()
    program.wait_for_cpu(2 * CPU_SECONDS)
    profile = collector.stop().profile(program.id)
    assert_chain(profile.stacks, "main", "reload", *CHAINS[0])
    assert_whole(profile)
