"""Attaches that meet a starting JVM or another collector, are cut short, or get no answer."""

import contextlib
import os
import re
import signal
import socket
from pathlib import Path

import pytest

from checks import FAST, assert_untouched
from conftest import usual_jdks
from outcomes import finish, outcome_of, run_all, try_all
from rigs.children import command_line
from rigs.collector import Collector
from rigs.container import Container
from rigs.footprint import foreign_files
from rigs.held_thread import HeldThread
from rigs.waiting import wait_until

LISTENING = "-XX:+StartAttachListener"
DISPATCHER = "Signal Dispatch"
LISTENER = "Attach Listener"
SYS_POLL = "7"


def start(node, jdk, *flags, **options):
    return jdk.start(node, "Split", [*flags, *jdk.helper_flags], **options)


def start_listening(node, jdk, *flags, **options):
    jvm = start(node, jdk, LISTENING, *flags, **options)
    jvm.wait_until((jvm.root / "tmp/.java_pid1").exists, "the attach socket")
    return jvm


def wait_for_signal(jvm):
    """The trigger comes just before the signal, and with the dispatcher held nothing shows that."""
    jvm.wait_until((jvm.root / "tmp/.attach_pid1").exists, "the trigger file")


def waiting_children(collector):
    """How many of its attaches are asleep in poll(), for a JVM's socket or answer."""
    count = 0
    for child in collector.attach_children():
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            count += Path(f"/proc/{child}/syscall").read_text().split()[0] == SYS_POLL
    return count


def assert_next_run_loads(node, jvms):
    collector = Collector(node, "--all", FAST)
    for jvm in jvms:
        collector.wait_for_helper(jvm)
    run_all(jvms)
    for outcome in finish(collector, jvms).values():
        outcome.assert_loaded()


def launch(node, jdk, pause_ms, flags):
    """Not as pid 1, which a signal without a handler could not kill. Returns at once."""
    java = " ".join(jdk.command("Split", [*flags, *jdk.helper_flags]))
    script = f"LD_PRELOAD=/app/slow_start.so PAUSE_MS={pause_ms} {java}; exit"
    return Container(node, "sh", "-c", script, mounts=jdk.mounts)


def record_briefly(node):
    collector = Collector(node, "--all", "--duration=0.2")
    assert collector.process.wait() == 0 or "no samples" in collector.stderr.read_text()


def test_jvms_in_their_first_milliseconds_are_unharmed(node):
    """A collector spares a JVM that appears later for a second, so these keep starting anew."""
    jdks = usual_jdks(8, 17, 27)
    jvms = []
    for pause_ms, flags in [(150, []), (60, ["-Xrs"]), (0, [])]:
        jvms += [launch(node, jdk, pause_ms, flags) for jdk in jdks]
        record_briefly(node)
    while not all(jvm.output() for jvm in jvms):
        record_briefly(node)

    collector = try_all(node, jdks[0])
    run_all(jvms)
    for outcome in finish(collector, jvms).values():
        outcome.assert_loaded()


def test_collectors_that_start_together_share_one_helper(node):
    jdks = usual_jdks(11, 25)
    jvms = [start(node, jdk) for jdk in jdks]
    collectors = [Collector(node, "--all", FAST, wait=False) for _ in range(3)]
    for collector in collectors:
        collector.wait_until_sampling()
        for jvm in jvms:
            collector.wait_for_helper(jvm)
    run_all(jvms)
    reports = {collector: collector.stop() for collector in collectors}

    for jvm in jvms:
        outcomes = [outcome_of(jvm, collector, report) for collector, report in reports.items()]
        owner, *others = sorted(outcomes, key=lambda outcome: outcome.reason or "")
        owner.assert_loaded()
        for other in others:
            other.assert_loaded("by another collector")


def test_a_second_collector_does_not_signal_while_the_first_waits(node, jdks):
    """The oldest JDK answers a second signal with a thread dump, however soon it comes."""
    with held_after_the_signal(node, jdks[0]) as (jvm, first):
        second = Collector(node, "--all", FAST)
        run_all([jvm])
        second_report = second.stop()
    first.wait_for_helper(jvm)
    finish(first, [jvm])[jvm].assert_loaded()
    outcome_of(jvm, second, second_report).assert_told("skipped", "holds a lock on its /tmp")


def test_a_collector_goes_on_when_the_helpers_owner_ends(node, debian_jdk):
    jvm = start(node, debian_jdk)
    owner = Collector(node, "--all")
    owner.wait_for_helper(jvm)
    second = Collector(node, "--all", FAST)
    second.wait_for_helper(jvm)
    owner.process.terminate()
    owner.process.wait()
    run_all([jvm])
    finish(second, [jvm])[jvm].assert_loaded("by another collector")


def test_the_next_collector_takes_over_from_a_killed_one(node):
    jdks = usual_jdks(8, 21)
    jvms = [start(node, jdk) for jdk in jdks]
    killed = Collector(node, "--all")
    for jvm in jvms:
        killed.wait_for_helper(jvm)
    killed.kill()
    assert all(foreign_files(jvm) == ["perf-1.map"] for jvm in jvms)
    assert_next_run_loads(node, jvms)


@contextlib.contextmanager
def held_after_the_signal(node, jdk):
    jvm = start(node, jdk)
    with HeldThread(jvm, DISPATCHER):
        collector = Collector(node, "--all", FAST)
        wait_for_signal(jvm)
        wait_until(lambda: waiting_children(collector), "the wait for the socket")
        yield jvm, collector


def held_in_the_load(is_there):
    @contextlib.contextmanager
    def held(node, jdk, *options):
        jvm = start_listening(node, jdk)
        with HeldThread(jvm, LISTENER) as listener:
            collector = Collector(node, "--all", FAST, *options)
            listener.run_until(lambda: is_there(jvm))
            yield jvm, collector

    return held


STEPS = {
    "signalled": held_after_the_signal,
    "loading": held_in_the_load(lambda jvm: "jprof-helper" in (jvm.proc / "maps").read_text()),
    "listing code": held_in_the_load(lambda jvm: jvm.perf_map.exists()),
}
every_step = pytest.mark.parametrize("held", STEPS.values(), ids=STEPS)


@every_step
def test_a_collector_killed_in_mid_attach_leaves_nothing(node, debian_jdk, held):
    with held(node, debian_jdk) as (jvm, collector):
        [child] = collector.attach_children()
        collector.kill()
    # Not for an empty /tmp, which it also is between two steps.
    wait_until(lambda: not command_line(child), "its child to end")
    assert foreign_files(jvm) == []
    assert_next_run_loads(node, [jvm])


@every_step
def test_the_next_run_cleans_up_if_its_child_was_killed_too(node, debian_jdk, held):
    with held(node, debian_jdk) as (jvm, collector):
        collector.kill(with_children=True)
    assert foreign_files(jvm)
    assert_next_run_loads(node, [jvm])


def test_a_run_ends_without_a_jvm_that_hangs_in_the_load(node, debian_jdk):
    with STEPS["listing code"](node, debian_jdk) as (jvm, collector):
        run_all([jvm])
        report = collector.stop()
    wait_until(lambda: not foreign_files(jvm), "the collector's child to clean up")
    outcome_of(jvm, collector, report).assert_told("failed", "when profiling ended")


def test_a_jvm_that_ends_in_mid_attach_spares_only_its_replicas(node, debian_jdk):
    with held_after_the_signal(node, debian_jdk) as (victim, collector):
        os.kill(int(victim.proc.name), signal.SIGKILL)
    victim.wait()
    replica, other = start(node, debian_jdk), start(node, debian_jdk, "-Dother")
    collector.wait_for_helper(other)
    run_all([replica, other])

    outcomes = finish(collector, [replica, other])
    outcomes[other].assert_loaded()
    outcomes[replica].assert_told("skipped", f"pid {victim.pid}, which has the same command line")
    assert_untouched(replica)


def test_two_jvms_that_end_in_mid_attach_stop_all_loads(node, debian_jdk):
    """The first dies as by a signal that HotSpot cannot handle, which leaves no sign of a crash."""
    with STEPS["listing code"](node, debian_jdk, "--verbose") as (first, collector):
        os.kill(int(first.proc.name), signal.SIGKILL)
    collector.process.send_signal(signal.SIGSTOP)
    second = start(node, debian_jdk, "-Dsecond")
    with HeldThread(second, DISPATCHER):
        collector.process.send_signal(signal.SIGCONT)
        wait_for_signal(second)
        os.kill(int(second.proc.name), signal.SIGKILL)
    wait_until(lambda: not collector.attach_children(), "the attaches to end")
    later = start(node, debian_jdk, "-Dlater")
    run_all([later])
    collector.wait_for_skip(later)

    finish(collector, [later])[later].assert_told("skipped", "this run loads no more")
    assert f"warning: JVM {first.pid}: it ended during the attach" in collector.stderr.read_text()


def fake_a_crash(collector, jvm):
    """From outside, a JVM that loses its socket and ends is one that crashed."""
    collector.process.send_signal(signal.SIGSTOP)
    (jvm.root / "tmp/.java_pid1").unlink()
    jvm.kill()
    collector.process.send_signal(signal.SIGCONT)


def test_a_crash_in_one_container_spares_only_its_jdk_release(node, jdks):
    jdk, other_jdk = jdks[:2]
    faker = start(node, jdk)
    collector = Collector(node, "--all", FAST)
    collector.wait_for_helper(faker)
    fake_a_crash(collector, faker)
    same_release = start(node, jdk, "-Dsame")
    run_all([same_release])
    other_release = start(node, other_jdk, "-Dother")
    run_all([other_release])
    collector.wait_for_helper(other_release)

    outcomes = finish(collector, [same_release, other_release])
    outcomes[other_release].assert_loaded()
    outcomes[same_release].assert_told(
        "skipped", f"pid {faker.pid}, which has the same JDK release"
    )
    assert f"warning: JVM {faker.pid}: it crashed" in collector.stderr.read_text()
    assert_untouched(same_release)


def start_with_false_socket(node, jdk, manner):
    jvm = start_listening(node, jdk, wrapper=["false_listener", manner])
    (jvm.root / "tmp/false_socket").rename(jvm.root / "tmp/.java_pid1")
    return jvm


def test_sockets_that_never_answer_or_never_stop_hold_up_nothing(node, debian_jdk):
    silent = [start_with_false_socket(node, debian_jdk, "silent") for _ in range(2)]
    endless = start_with_false_socket(node, debian_jdk, "endless")
    collector = Collector(node, "--all", FAST)
    wait_until(lambda: waiting_children(collector) >= 2, "an attach to begin beside a slow one")
    healthy = start(node, debian_jdk)
    run_all([*silent, endless, healthy])
    collector.wait_for_helper(healthy)

    outcomes = finish(collector, [*silent, endless, healthy])
    outcomes[healthy].assert_loaded()
    for jvm in silent:  # It is "failed" if its 15 s ran out before the recording did.
        assert re.match(
            "its attach listener (had not answered|did not answer)", outcomes[jvm].reason
        )
        outcomes[jvm].assert_told(outcomes[jvm].helper, "its attach listener")
    outcomes[endless].assert_told("failed", "did not load the helper")
    assert "\033" not in outcomes[endless].terminal + outcomes[endless].answer


@contextlib.contextmanager
def busy_listener(jvm):
    """A listener serves one client at a time, and waits for this one's request."""
    folder = os.open(jvm.root / "tmp", os.O_PATH)  # The whole path is too long for a socket.
    with socket.socket(socket.AF_UNIX) as client:
        client.connect(f"/proc/self/fd/{folder}/.java_pid1")
        os.close(folder)
        yield
        client.sendall(b"1\0printflag\0UseCompiler\0\0\0")
        client.recv(100)


@pytest.mark.usual_jdks(8, 21)
def test_a_jvm_prints_nothing_when_the_collector_has_hung_up(node, jdk):
    jvm = start_listening(node, jdk)
    with busy_listener(jvm):
        collector = Collector(node, "--all", FAST)
        wait_until(lambda: waiting_children(collector), "the wait for an answer")
        run_all([jvm])
        report = collector.stop()
    with busy_listener(jvm):  # Served after the collector's request.
        pass
    outcome_of(jvm, collector, report).assert_told(
        "skipped", "had not answered when profiling ended"
    )
