"""An agent with --event wall: its store, queries of that, and what both push formats carry."""

from collections import Counter
from datetime import UTC, datetime

import pytest

from pushing import parts_in
from rigs.agent import Agent, WindowName
from rigs.backend import Backend
from rigs.jdk import DEBIAN_RELEASE, find_jdk
from rigs.node import Node
from rigs.paths import JPROF_BPF
from rigs.report import Report
from rigs.shop import start_pushing
from wait_checks import ending_in

WINDOWS = 8
LOCK = "[lock Tellers$Vault]"


@pytest.fixture(scope="module")
def sampled():
    with Node() as node:
        jvm = find_jdk(DEBIAN_RELEASE).start(node, "Tellers")
        agent = Agent(node, "--event=cpu,wall", "-F", 499, "--window=0.5", "--container", jvm.id)
        agent.wait_for_windows(WINDOWS)
        agent.stop()
        jvm.kill()
        yield node, agent


def query(sampled, name, *options):
    node, agent = sampled
    folder = node.folder / name
    result = node.run(JPROF_BPF, "query", "--store", agent.store, "-o", folder, *options)
    assert result.returncode == 0, result.stderr
    return Report(folder)


def test_each_thread_has_the_elapsed_time_and_the_lock_its_waiters_and_holders(sampled):
    report = query(sampled, "threads", "--event=wall", "--threads")
    [profile] = report.profiles
    assert profile.events.keys() == {"wall", "lock", "holder"}
    wall, lock, holder = (profile.events[event] for event in ("wall", "lock", "holder"))
    elapsed_us = report.summary["duration_seconds"] * 1e6
    for thread in ("teller-0", "teller-1", "teller-2", "pool-1-thread-20"):
        assert wall.of_thread(thread).samples == pytest.approx(elapsed_us, rel=0.05), thread

    waited, in_wall, held = (
        ending_in(each, LOCK).through("Tellers.withdraw").samples for each in (lock, wall, holder)
    )
    assert waited == in_wall > elapsed_us
    assert 0.5 * waited < held < 1.3 * waited


def test_two_ranges_share_out_the_waits_and_diff_compares_them(sampled):
    node, agent = sampled
    middle = WindowName.of(agent.windows()[WINDOWS // 2]).start + 0.2
    moment = datetime.fromtimestamp(middle, UTC).isoformat(timespec="milliseconds")
    before = query(sampled, "before", "--until", moment)
    after = query(sampled, "after", "--since", moment)
    [whole] = query(sampled, "whole").profiles
    for event in ("wall", "lock", "holder"):
        parts = [report.profiles[0].events[event].samples for report in (before, after)]
        assert min(parts) > 0 and sum(parts) == whole.events[event].samples

    page = node.folder / "change.html"
    result = node.run(JPROF_BPF, "diff", before.folder, after.folder, "--event=wall", "-o", page)
    assert result.returncode == 0 and page.stat().st_size > 0, result.stderr


def test_tables_count_idle_threads_only_if_asked(sampled):
    node, agent = sampled
    folder = query(sampled, "idle").folder
    commands = (["query", "--store", agent.store], ["render", folder], ["diff", folder, folder])
    for command in commands:
        for options in [], ["--idle"]:
            output = node.folder / f"{command[0]}-{len(options)}"
            result = node.run(JPROF_BPF, *command, "--event=wall", "-o", output, *options)
            assert result.returncode == 0, result.stderr
            assert ("--idle counts them" in result.stdout) != bool(options), result.stdout
            assert command[0] == "diff" or ("[idle]" in result.stdout) == bool(options)


@pytest.mark.parametrize(
    ("push_format", "state_label"), [("pyroscope", "thread_state"), ("otlp", "thread.state")]
)
def test_the_backend_gets_the_time_of_each_state_and_of_the_locks(
    sampled, push_format, state_label
):
    node, agent = sampled
    [profile] = query(sampled, push_format).profiles
    expected = Counter()
    for stack, microseconds in profile.events["wall"].counts.items():
        expected["wall", stack[-1].strip("[]").split()[0]] += 1000 * microseconds
    expected["block", None] = 1000 * profile.events["lock"].samples
    expected["mutex", None] = 1000 * profile.events["holder"].samples
    assert {("wall", "idle"), ("wall", "sleep"), ("wall", "lock")} <= expected.keys()

    def received():
        totals = Counter()
        for part in parts_in(backend.accepted):
            if part.period_type != "cpu":
                totals[part.period_type, part.labels.get(state_label)] += part.samples
        return totals

    with Backend(node) as backend:
        pusher = start_pushing(node, agent.windows()[0], backend.url, push_format)
        pusher.wait_until(lambda: received().total() >= expected.total(), "all windows to arrive")
        pusher.stop()
    assert received() == expected
