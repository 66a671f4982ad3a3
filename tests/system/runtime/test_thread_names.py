"""Java threads have their whole names in each event, and never one that they did not have."""

import pytest

from checks import FASTER
from rigs.collector import Collector
from rigs.node import Node
from wait_checks import assert_mostly, assert_near

pytestmark = pytest.mark.usual_jdks(8, 17, 27)

KERNEL_NAME_BYTES = 15

# By the method that it runs.
NAMES = {
    "first": "data-plane-kafka-request-handler-1",
    "second": "data-plane-kafka-request-handler-2",
    "unicode": "Grüße 线程 🧵 of a thread",
    "hostile": "a_b_c_[2J_<i>\ufffd of a thread",
    "endless": "x" * 256 + "…",
    "inMain": "main",
    "brief": "a thread that starts and ends",
}
RENAMED = "a thread that is renamed: "


@pytest.fixture(scope="module")
def recorded(jdk):
    with Node() as node:
        jvm = jdk.start(node, "ThreadNames")
        collector = Collector(node, "--all", "--threads", "--event=cpu,wall", FASTER)
        jvm.release()
        jvm.wait_for_output("done\n")
        report = collector.stop()
        return report.profile(jvm.id), report.summary["duration_seconds"] * 1e6


@pytest.fixture(params=["cpu", "wall"])
def stacks(request, recorded):
    return recorded[0].events[request.param]


def names_in(stacks, method):
    return {stack[1][1:-1] for stack in stacks.through(f"ThreadNames.{method}").counts}


def whole_names_in(stacks, method):
    return {name for name in names_in(stacks, method) if len(name) > KERNEL_NAME_BYTES}


def test_each_thread_has_its_whole_name_and_no_other(stacks):
    assert {method: names_in(stacks, method) for method in NAMES} == {
        method: {name} for method, name in NAMES.items()
    }


def test_all_of_a_threads_time_is_under_its_name(recorded):
    profile, elapsed = recorded
    for name in (NAMES["first"], NAMES["unicode"], "main", "a thread that never wakes"):
        assert_near(profile.events["wall"].of_thread(f"{name}]"), elapsed)


def test_a_renamed_thread_has_the_name_of_the_moment(stacks):
    for method in "before", "after":
        assert whole_names_in(stacks, method) == {RENAMED + method}


def test_a_name_that_keeps_changing_is_never_that_of_another_task(stacks):
    for method in "even", "odd":
        assert names_in(stacks, method)
        assert all(f"task {method} " in name for name in whole_names_in(stacks, method))


def test_a_thread_that_gets_its_name_back_does_not_have_it_meanwhile(recorded):
    assert names_in(recorded[0].events["wall"], "lent") == {"request"}


def test_the_main_thread_of_a_jvm_that_starts_later_is_main(node, jdk):
    collector = Collector(node, "--all", "--threads", "--event=wall")
    jvm = jdk.start(node, "ThreadNames")
    jvm.release()
    jvm.wait_for_output("done\n")
    main = collector.stop().profile(jvm.id).events["wall"].through("JavaMain")
    assert_mostly(main.of_thread("main]"), main)
