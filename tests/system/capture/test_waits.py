"""`-e wall` gives each wait its true time, state and stack. Workloads measure their own times."""

from types import SimpleNamespace

import pytest

from checks import ONLY_CONTAINERS, WARM
from rigs.collector import Collector
from rigs.container import Container
from rigs.footprint import context_switches, foreign_files, thread_names
from rigs.node import Node
from wait_checks import (
    HOLDERS,
    IDLE_THREADS,
    ON_ONE_CPU,
    OPTIONS,
    STATES,
    RecordedWaits,
    assert_mostly,
    assert_near,
    blocked,
    ending_in,
    own_times,
)

# At WARM, a wait is looked at some 5,000 times a second, and only the ends of a spell in one
# function are left to chance. That is a standard deviation of under 0.4 points in 3 s.
MAX_SHARE_ERROR = 0.03
SPLITS = {
    "mixed": ("WaitSplits.shortWaits", "WaitSplits.mediumWait", "WaitSplits.longWait"),
    "periodic": ("WaitSplits.firstQuarter", "WaitSplits.otherQuarters"),
}


def record(node, *programs):
    collector = Collector(node, ONLY_CONTAINERS, WARM, "--helper=never", *OPTIONS)
    collector.wait_for_workers()
    for program in programs:
        program.release()
    for program in programs:
        program.wait_for_output("done\n")
    return collector.stop()


def assert_split(stacks, output, functions):
    measured = own_times(output)
    measured_total = sum(measured[each] for each in functions)
    recorded = {each: stacks.whole().through(each).samples for each in functions}
    shares = {each: time / sum(recorded.values()) for each, time in recorded.items()}
    true_shares = {each: measured[each] / measured_total for each in functions}
    assert shares == pytest.approx(true_shares, abs=MAX_SHARE_ERROR)
    assert_near(stacks.where(lambda stack: set(stack) & set(functions)), measured_total)


@pytest.fixture(scope="module")
def run(jdk):
    with Node() as node:
        jvm = jdk.start(node, "Waits", wrapper=ON_ONE_CPU)
        splits = jdk.start(node, "WaitSplits")
        jvm.wait_until(lambda: is_asleep(jvm, "sleepForEver"), "a thread to fall asleep")
        switches = context_switches(jvm, "sleepForEver")
        report = record(node, jvm, splits)
        duration = report.summary["duration_seconds"]
        return SimpleNamespace(
            waits=RecordedWaits(report.profile(jvm.id), jvm.output(), duration),
            splits=report.profile(splits.id).events["wall"],
            splits_output=splits.output(),
            switches=(switches, context_switches(jvm, "sleepForEver")),
            threads=thread_names(jvm),
            files=foreign_files(jvm),
        )


def is_asleep(jvm, name):
    tasks = [jvm.proc / f"task/{tid}" for tid in context_switches(jvm, name)]
    return tasks and all(") S " in (task / "stat").read_text() for task in tasks)


@pytest.mark.two_jdks
class TestJava:
    @pytest.mark.parametrize("thread", SPLITS)
    def test_waits_get_their_true_shares(self, run, thread):
        assert_split(run.splits.of_thread(thread), run.splits_output, SPLITS[thread])

    def test_each_method_has_the_time_that_it_measured(self, run):
        run.waits.assert_methods_have_their_times()

    def test_each_thread_has_the_elapsed_time(self, run):
        run.waits.assert_threads_have_the_elapsed_time()

    def test_stacks_are_whole(self, run):
        run.waits.assert_stacks_are_whole()

    @pytest.mark.parametrize("thread", STATES)
    def test_state(self, run, thread):
        run.waits.assert_state(thread)

    @pytest.mark.parametrize("thread", IDLE_THREADS)
    def test_idle(self, run, thread):
        run.waits.assert_idle(thread)

    def test_disk(self, run):
        stacks = blocked(run.waits.method("sync"))
        assert_mostly(ending_in(stacks, "[disk]"), stacks)

    def test_safepoint(self, run):
        run.waits.assert_collections_stop_threads()

    def test_a_busy_thread_runs_or_waits_for_its_cpu(self, run):
        busy = run.waits.method("busy")
        assert ending_in(busy, "[runnable]").samples > 0.05 * busy.samples, busy.commonest()
        assert ending_in(busy, "[running]").samples > 0, busy.commonest()

    def test_running_is_what_the_cpu_event_has(self, run):
        cpu = run.waits.profile.stacks.of_thread("busy]")
        hz = int(WARM.partition("=")[2])
        assert_near(ending_in(run.waits.thread("busy"), "[running]"), cpu.samples * 1e6 / hz)

    def test_lock_is_part_of_wall(self, run):
        run.waits.assert_lock_is_part_of_wall()

    @pytest.mark.parametrize("thread", HOLDERS)
    def test_holder(self, run, thread):
        run.waits.assert_holder(thread)

    def test_the_deadlocked_hold_each_other_up(self, run):
        run.waits.assert_the_deadlocked_hold_each_other_up()

    def test_no_sleeper_is_woken_and_the_jvm_is_untouched(self, run):
        before, after = run.switches
        assert before == after
        assert "Attach Listener" not in run.threads
        assert run.files == ["synced"]


def test_a_native_program(node):
    program = Container(node, "waits")
    program.wait_for_output("ready\n")
    report = record(node, program)

    wall = report.profile(program.id).events["wall"]
    assert_split(wall, program.output(), ("short_sleeps", "long_sleep"))
    assert_near(wall, 5 * report.summary["duration_seconds"] * 1e6)
    for function, state in {
        "short_sleeps": "[sleep]",
        "take_mutex": "[lock]",
        "await_condition": "[wait]",
        "read_socket": "[network]",
        "await_events": "[idle]",
    }.items():
        stacks = blocked(wall.whole().through(function))
        assert_mostly(ending_in(stacks, state), stacks)
