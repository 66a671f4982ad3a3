"""Kills, full disks, outages and damage lose no finished window."""

import os
import random
import shutil
import signal
import subprocess
import time
from collections import Counter
from pathlib import Path

import pytest

from pushing import (
    QUICK,
    as_sudo_of,
    children_of,
    counter,
    delivered,
    kill,
    parts_in,
    start_pushing,
    start_spinner,
    stored,
    wait_for_backlog,
    wait_for_requests,
)
from rigs.agent import Agent
from rigs.backend import Backend, Reply
from rigs.waiting import TIMEOUT_SECONDS

SEED = int(os.environ.get("JPROF_SEED", "6"))
ROUNDS = int(os.environ.get("JPROF_ROUNDS", "1"))


class SmallDisk:
    """A filesystem in the node. `outside` is the way to it for the test."""

    def __init__(self, node):
        self.inside = node.folder / "disk"
        self.inside.mkdir()
        node.run("mount", "-t", "tmpfs", "-o", "size=32m", "disk", self.inside).check_returncode()
        self.outside = Path(f"/proc/{node.init_pid}/root{self.inside}")
        self._node = node

    def fill(self):
        done = self._node.run("dd", "if=/dev/zero", f"of={self.inside}/filler", "bs=4k")
        assert "No space left" in done.stderr

    def clear(self):
        (self.outside / "filler").unlink(missing_ok=True)


def test_every_finished_window_arrives_through_kills_a_full_disk_and_outages(node):
    chance, delays = random.Random(SEED), random.Random(SEED)
    disk = SmallDisk(node)
    start_spinner(node)
    finished = {}
    may_repeat = Counter()

    def answer_slowly(_request):
        """So that a kill often finds a request in flight."""
        return Reply(delay_seconds=delays.uniform(0, 0.1))

    def start():
        agent = Agent(node, *QUICK, "--push", backend.url, store=disk.inside / "store")
        agent.store = disk.outside / "store"
        return agent

    with Backend(node, answer_slowly) as backend:
        for troubles in [(), ("outage",), ("full",), ("outage", "full"), ()] * ROUNDS:
            agent = start()
            first_request = len(backend.accepted)
            wait_for_requests(agent, backend.accepted, 1)
            if "outage" in troubles:
                backend.stop()
                agent.wait_for_message("cannot push")
                agent.wait_for_windows(3)
            if "full" in troubles:
                disk.fill()
                agent.wait_for_message("No space left")
            if troubles == ("outage", "full"):
                goal = len(backend.accepted) + 2  # Progress is kept on a full disk.
                backend.start()
                agent.wait_until(lambda goal=goal: len(backend.accepted) >= goal, "2 requests")
            time.sleep(chance.uniform(0, 0.3))  # The moment of the kill.
            kill(agent)
            backend.stop()
            backend.start()
            disk.clear()
            finished |= stored(agent.windows())
            if last_run := backend.accepted[first_request:]:
                may_repeat.update(part.id for part in last_run[-1].parts)

        backend.policy = lambda _: Reply()
        agent = start()
        wait_for_backlog(agent, backend)
        agent.stop()

    in_store = stored(agent.windows())
    assert finished.items() <= in_store.items()
    parts = parts_in(backend.accepted)
    totals = Counter()
    for part in {part.id: part for part in parts}.values():
        totals[part.start_ns] += part.samples
    assert totals == in_store
    for part_id, arrivals in Counter(part.id for part in parts).items():
        assert arrivals <= 1 + may_repeat[part_id]


def test_a_new_url_gets_what_is_unsent_and_damaged_progress_loses_nothing(node):
    start_spinner(node)
    with Backend(node) as old, Backend(node) as new, Backend(node) as third:
        agent = start_pushing(node, old.url)
        wait_for_requests(agent, old.accepted, 2)
        old.stop()
        agent.wait_for_message("cannot push")
        agent.stop()

        agent = start_pushing(node, new.url, "--push-format", "otlp", store=agent.store)
        wait_for_backlog(agent, new, but=delivered(old))
        agent.stop()
        assert Counter(delivered(old)) + Counter(delivered(new)) == stored(agent.windows())

        state = agent.store / "push.state"
        state.write_text(state.read_text().replace('"newest":', '"newest":9'))
        agent = start_pushing(node, third.url, store=agent.store)
        agent.wait_for_message("push.state is damaged")
        wait_for_backlog(agent, third)
        agent.stop()
        assert delivered(third) == stored(agent.windows())


def test_pushing_goes_on_after_its_process_or_its_folder_is_gone(node):
    start_spinner(node)
    with Backend(node) as backend:
        agent = start_pushing(node, backend.url)
        wait_for_requests(agent, backend.accepted, 1)
        os.kill(int(children_of(agent)["push"].name), signal.SIGKILL)
        agent.wait_for_message("the push process ended")
        agent.wait_for_windows(1)
        wait_for_backlog(agent, backend)

        shutil.move(agent.store, node.folder / "moved")
        agent.wait_for_windows(2)
        wait_for_backlog(agent, backend)

        # As systemd does. The last window is written only after this.
        os.kill(int(children_of(agent)["push"].name), signal.SIGTERM)
        wait_for_requests(agent, backend.accepted, 2)
        agent.stop()

    assert stored(agent.windows()).items() <= delivered(backend).items()
    assert agent.stderr.read_text().count("the push process ended") == 2


def test_the_store_is_listed_where_inotify_is_used_up(node):
    start_spinner(node)
    no_inotify = "strace -f --seccomp-bpf -o /dev/null -e inotify_init1 -e fault=inotify_init1"
    with Backend(node) as backend:
        agent = start_pushing(node, backend.url, "--duration", "0.5", wrapper=no_inotify.split())
        assert agent.process.wait(TIMEOUT_SECONDS) == 0

    assert "cannot watch the store" in agent.stderr.read_text()
    assert delivered(backend) == stored(agent.windows()) != {}


@pytest.mark.parametrize("first_owner", [0, 4321])
def test_pushing_follows_a_store_that_is_handed_over(node, first_owner):
    start_spinner(node)
    with Backend(node) as backend:
        agent = start_pushing(node, backend.url, wrapper=as_sudo_of(first_owner))
        wait_for_requests(agent, backend.accepted, 1)
        # A draft may vanish under chown, which then goes on but fails.
        subprocess.run(["chown", "-Rf", "4322:4322", agent.store], check=False)
        agent.wait_for_message("the store has a new owner")
        subprocess.run(["chown", "-Rf", "4322:4322", agent.store], check=False)
        agent.wait_for_windows(2)
        wait_for_backlog(agent, backend)
        agent.stop()

    assert delivered(backend).keys() == stored(agent.windows()).keys()


def test_the_backlog_shows_a_push_process_that_does_not_work(node):
    with Backend(node) as backend:
        agent = start_pushing(node, backend.url)
        agent.wait_until(lambda: counter(node, "sent_windows_total") > 2, "some windows")
        push = int(children_of(agent)["push"].name)
        os.kill(push, signal.SIGSTOP)
        before = counter(node, "backlog_windows")
        agent.wait_for_windows(8)
        assert counter(node, "backlog_windows") >= before + 5
        os.kill(push, signal.SIGCONT)
        agent.wait_until(lambda: counter(node, "backlog_windows") <= 2, "the backlog to shrink")
