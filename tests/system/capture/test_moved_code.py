"""Code that is moved to anonymous memory for huge pages keeps its names. Other code gets none."""

import pytest

from checks import ENOUGH_SAMPLES, assert_chain
from rigs.container import Container
from rigs.node import Node
from warm_tables import CPU_SECONDS, assert_whole, warm_collector

LIBRARY_CHAIN = ("step", "private_step")
MOVES = {
    ("mremap", "program"): ("own_step",),
    ("mremap", "/app/libstep_separate.so"): LIBRARY_CHAIN,
    ("mmap", "/app/libstep_noseparate.so"): LIBRARY_CHAIN,
}


FOREIGN = [(f"foreign-{how}", "/app/libstep_separate.so") for how in ("mremap", "mmap")]
TIMES = ["before", "during"]


def move(program):
    program.release()
    program.wait_for_output("moved\n")


def start_frozen(node, how, what, when):
    program = Container(node, "mover", how, what)
    program.wait_for_output("ready\n")
    if when == "before":
        move(program)
    program.freeze()
    return program


@pytest.fixture(scope="module")
def profiles():
    cases = [(*each, when) for each in [*MOVES, *FOREIGN] for when in TIMES]
    with Node() as node:
        programs = {case: start_frozen(node, *case) for case in cases}
        collector = warm_collector(node, *(Container(node, "mover", *each) for each in MOVES))
        for (how, _, when), program in programs.items():
            program.thaw()
            if when == "during":
                program.wait_for_cpu(0.1)
                move(program)
            program.wait_for_cpu(0.2 if "foreign" in how else CPU_SECONDS)
            program.freeze()
        report = collector.stop()
    return {case: report.profile(program.id) for case, program in programs.items()}


@pytest.mark.parametrize("when", TIMES)
@pytest.mark.parametrize(("how", "what"), MOVES)
def test_moved_code_has_its_files_names_and_rules(profiles, how, what, when):
    profile = profiles[how, what, when]
    assert_chain(profile.stacks, "main", "after_move", *MOVES[how, what])
    assert_whole(profile)


@pytest.mark.parametrize("when", TIMES)
@pytest.mark.parametrize(("how", "what"), FOREIGN)
def test_other_code_in_a_files_place_gets_none_of_its_names(profiles, how, what, when):
    stacks = profiles[how, what, when].stacks
    assert stacks.through("[truncated]", "[unknown]").samples >= ENOUGH_SAMPLES, stacks.commonest()
    named = stacks.through("step").where(
        lambda stack: not {"before_move", "private_step"} & set(stack)
    )
    assert named.samples == 0, named.commonest()
