"""javac while it warms up: the interpreter, both compilers, deoptimisation and class loading."""

import pytest

from checks import FASTEST, NATIVE_TO_JAVA, assert_share, helper_state
from rigs.call_graph import check_calls
from rigs.collector import Collector
from rigs.node import Node


@pytest.fixture(
    scope="module",
    params=[
        pytest.param("helper", marks=pytest.mark.usual_jdks(27)),
        pytest.param("no-helper", marks=pytest.mark.usual_jdks(8, 17, 25)),
    ],
)
def profile(request, jdk):
    with_helper = request.param == "helper"
    with Node() as node:
        jvm = jdk.start(node, "JavacLoop")
        option = jdk.helper_option if with_helper else "--helper=never"
        collector = Collector(node, "--all", "--threads", FASTEST, option)
        if with_helper:
            jvm.wait_for_helper()
        jvm.release()
        jvm.wait_for_cpu(7)
        profile = collector.stop().profile(jvm.id)
    assert helper_state(profile) == ("loaded" if with_helper else "skipped")
    return profile


def test_the_main_threads_samples_reach_main(profile):
    main_thread = profile.stacks.of_thread("main]")
    reaching = main_thread.whole().through(*NATIVE_TO_JAVA, "JavacLoop.main")
    assert_share(reaching, main_thread, samples=3500)


def test_java_frames_are_named(profile):
    counts = profile.stacks.counts
    unnamed = sum(stack.count("[unknown java]") * samples for stack, samples in counts.items())
    assert unnamed == profile.summary["unnamed_java_frames"]
    assert unnamed / profile.summary["java_frames"] < 0.001


def test_callers_really_make_the_calls_that_are_shown(profile, jdk):
    """Reaching `main` does not prove a stack right: a walk could skip or invent frames."""
    calls, impossible = check_calls(jdk, profile.stacks, "com.sun.tools.javac.")
    assert calls > 10_000
    assert impossible.total() <= calls / 10_000, impossible.most_common(5)


@pytest.mark.parametrize("compiler", ["C1", "C2"])
def test_compiler_threads_have_named_libjvm_frames(profile, compiler):
    thread = profile.stacks.of_thread(f"{compiler} Comp")
    named = thread.whole().through("CompileBroker::compiler_thread_loop")
    assert_share(named, thread, samples=500)
