"""Classes come and go at the same addresses, and each sample's thread tells what was running."""

import signal

import pytest

from checks import FAST, helper_state, share
from rigs import tenants
from rigs.collector import Collector

SHORT_LIVES = "-Dlife.ms=50"
REDEFINING = "-javaagent:/app/tenants.jar"


def record(node, jdk, flags, with_helper=True):
    jvm = tenants.start(node, jdk, flags)
    helper = "--helper=auto" if with_helper else "--helper=never"
    collector = Collector(node, "--all", "--threads", FAST, helper)
    if with_helper:
        collector.wait_for_helper(jvm)
    jvm.release()
    return jvm, collector


def assert_true_names(stacks, at_least):
    wrong = stacks.where(tenants.has_wrong_name)
    assert wrong.samples == 0, wrong.commonest()
    running = tenants.in_tenants(stacks)
    assert share(running.where(tenants.is_fully_named), running) >= at_least, running.commonest()


def assert_true_names_when_late(jvm, collector, reused=("method", "code")):
    """What a collector finds at a sampled address after a pause is a later tenant's."""
    for _ in range(2):
        tenants.wait_for(jvm, 3)
        collector.process.send_signal(signal.SIGSTOP)
        tenants.wait_for(jvm, 6)
        collector.process.send_signal(signal.SIGCONT)
    tenants.wait_for_reuse(jvm, *reused)
    profile = collector.stop().profile(jvm.id)
    assert_true_names(profile.stacks, at_least=0.1)
    causes = profile.summary["unnamed_by_cause"]
    assert set(causes) <= {"method unloaded or unreadable", "compiled code discarded or unreadable"}
    assert sum(causes.values()) == profile.summary["unnamed_java_frames"]
    assert jvm.output() == "ready\n"


@pytest.mark.parametrize("with_helper", [False, True], ids=["alone", "helper"])
@pytest.mark.usual_jdks(27)
def test_classes_that_live_100_ms_are_named(node, jdk, with_helper):
    jvm, collector = record(node, jdk, [], with_helper)
    tenants.wait_for(jvm, 12)
    tenants.wait_for_reuse(jvm, "method", "code")
    profile = collector.stop().profile(jvm.id)

    assert (helper_state(profile) == "loaded") == with_helper
    assert_true_names(profile.stacks, at_least=0.7)
    assert jvm.output() == "ready\n"


@pytest.mark.parametrize("flags", [[], [REDEFINING]], ids=["unload", "redefine"])
@pytest.mark.usual_jdks(8, 17, 27)
def test_a_late_collector_takes_no_name_from_a_successor(node, jdk, flags):
    assert_true_names_when_late(*record(node, jdk, [SHORT_LIVES, *flags]))


def test_names_are_true_without_the_jvms_counters(node, debian_jdk):
    flags = [SHORT_LIVES, "-Xint", "-XX:-UsePerfData"]
    assert_true_names_when_late(*record(node, debian_jdk, flags, False), reused=["method"])


@pytest.mark.parametrize("gc", ["Z", "Shenandoah"])
def test_names_are_true_when_classes_are_unloaded_concurrently(node, jdks, gc):
    assert_true_names_when_late(*record(node, jdks[-1], [SHORT_LIVES, f"-XX:+Use{gc}GC"]))


@pytest.mark.usual_jdks(8)
def test_the_map_of_a_killed_jvm_names_no_reused_address(node, jdk):
    jvm, collector = record(node, jdk, [SHORT_LIVES])
    collector.process.send_signal(signal.SIGSTOP)
    tenants.wait_for(jvm, 12)
    tenants.wait_for_reuse(jvm, "code")
    jvm.kill()
    collector.process.send_signal(signal.SIGCONT)
    profile = collector.stop().profile(jvm.id)
    assert_true_names(profile.stacks, at_least=0)
    causes = profile.summary["unnamed_by_cause"]
    assert max(causes, key=causes.get) == "JVM ended before it was read"


@pytest.mark.parametrize(
    ("flag", "reused"), [(REDEFINING, "method"), ("-Dkeep=true", "code")], ids=["redefine", "keep"]
)
@pytest.mark.usual_jdks(11, 17, 21)
def test_a_jvm_that_was_new_when_sampled_takes_no_later_name(node, jdk, flag, reused):
    """The sampler does not know it yet, so the collector walks copies of its stacks."""
    collector = Collector(node, "--all", "--threads", "--helper=never")
    collector.process.send_signal(signal.SIGSTOP)
    jvm = tenants.start(node, jdk, ["-Dlife.ms=20", "-XX:ReservedCodeCacheSize=2560k", flag])
    jvm.release()
    tenants.wait_for(jvm, 25)
    tenants.wait_for_reuse(jvm, reused)
    collector.process.send_signal(signal.SIGCONT)
    stacks = collector.stop().profile(jvm.id).stacks

    assert stacks.of_thread("T0").samples > 0
    wrong = stacks.where(tenants.has_wrong_name)
    assert wrong.samples == 0, wrong.commonest()
