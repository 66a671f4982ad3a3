"""The agent's store, through kills, a full disk and its limits."""

import contextlib
import errno
import itertools
import os
import random
import re
import shutil
import stat
import time
from pathlib import Path

import pytest

from rigs.agent import Agent, WindowName
from rigs.children import read_proc, stand_still
from rigs.container import Container
from rigs.paths import JPROF_BPF
from rigs.pprof import Pprof, run_pprof
from rigs.report import Report
from rigs.waiting import TIMEOUT_SECONDS

SHORT_WINDOWS = ("--window", "0.1", "-F", "199")
USER, GROUP = 1234, 5678


def names(agent):
    return [WindowName.of(each) for each in agent.windows()]


def assert_no_window_is_missing(windows):
    for earlier, later in itertools.pairwise(windows):
        assert later.sequence == earlier.sequence + 1
        assert later.start == pytest.approx(earlier.end, abs=0.09)


def samples_in(windows):
    """`go tool pprof` skips a file that it cannot read, so that the total falls short."""
    top = run_pprof("-top", "-sample_index=samples", *windows)
    return int(re.search(r"of (\d+) total", top)[1])


def other_files(store):
    return {each.name for each in store.iterdir() if not each.name.endswith(".pb.gz")}


def test_sigterm_writes_the_open_window_with_labels_for_each_container(node):
    spinners = [Container(node, "spinner") for _ in range(2)]
    agent = Agent(node, "--window", "10m", "-F", "199")
    for spinner in spinners:
        spinner.wait_for_cpu(0.2)
    assert agent.windows() == []
    agent.stop()

    [window] = agent.windows()
    labelled = {sample.labels.get("container_id") for sample in Pprof(window).samples}
    assert {spinner.id for spinner in spinners} <= labelled


def wait_for_a_write(agent):
    """Spins, as a write lasts only a moment. One that is missed will do as well."""
    before = agent.windows()
    while agent.process.poll() is None and agent.windows() == before:
        if (agent.store / "jprof-bpf-window.tmp").exists():
            return


def test_sigkill_at_any_moment_loses_no_finished_window(node):
    Container(node, "spinner")
    chance = random.Random(6)
    store = node.folder / "store"
    finished = {}
    for moment in ["start", "write", "any", "start", "write", "any", "write", "any"]:
        agent = Agent(node, *SHORT_WINDOWS, store=store, wait=moment != "start")
        if moment == "write":
            agent.wait_for_windows(1)
            wait_for_a_write(agent)
        else:
            time.sleep(chance.uniform(0, 0.03 if moment == "start" else 0.5))
        seen = {each: each.read_bytes() for each in agent.windows()}
        agent.process.kill()  # The next one starts without waiting for its end.
        assert finished.items() <= seen.items()
        finished = seen

    agent = Agent(node, *SHORT_WINDOWS, store=store)
    agent.stop()
    assert all(each.read_bytes() == content for each, content in finished.items())
    sequences = [each.sequence for each in names(agent)]
    assert len(set(sequences)) == len(sequences)
    assert names(agent) == sorted(names(agent), key=lambda each: each.start)
    assert other_files(store) == {"jprof-bpf-store.json", "jprof-bpf-progress.json"}

    query = node.run(JPROF_BPF, "query", "--store", store, "-o", "report")
    assert query.returncode == 0, query.stderr
    assert Report(node.folder / "report").summary["samples"] == samples_in(agent.windows())


def test_a_second_agent_is_refused_and_the_first_goes_on(node):
    agent = Agent(node, *SHORT_WINDOWS)
    second = node.run(JPROF_BPF, "agent", "--store", agent.store)
    assert second.returncode == 1
    assert f"another agent is writing to the store {agent.store}" in second.stderr
    agent.wait_for_windows(1)
    agent.stop()
    assert_no_window_is_missing(names(agent))


def test_no_child_holds_the_lock(node):
    agent = Agent(node, *SHORT_WINDOWS, "--listen", "127.0.0.1:9464", "--push", "http://[::1]:9")
    stand_still(agent.process)
    pids = (node.cgroup / "init.scope/cgroup.procs").read_text().split()
    holders = set()
    for pid in pids:
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):  # A worker has ended.
            if any(b"FLOCK" in read_proc(each) for each in Path(f"/proc/{pid}/fdinfo").iterdir()):
                holders.add(int(pid))
    assert len(pids) >= 4
    assert holders == {agent.process.pid}


@pytest.mark.parametrize("limit", ["--retain=0.5s", "--max-store=64K"])
def test_the_oldest_windows_go_at_a_limit(node, limit):
    agent = Agent(node, *SHORT_WINDOWS, limit, "--verbose")
    (agent.store / "notes.txt").touch()
    agent.wait_for_message("--max-store allows")
    agent.wait_until(
        lambda: any(oldest.sequence > 2 for oldest in names(agent)[:1]), "windows to be deleted"
    )
    agent.stop()

    windows = names(agent)
    assert_no_window_is_missing(windows)
    assert "notes.txt" in other_files(agent.store)
    assert f".pb.gz, to keep within {limit.partition('=')[0]}\n" in agent.stderr.read_text()
    if "max-store" in limit:
        used = sum(each.stat().st_blocks * 512 for each in [agent.store, *agent.store.iterdir()])
        assert 32 * 1024 < used <= 64 * 1024


class SmallDisk:
    """A tmpfs in the node."""

    def __init__(self, node):
        self.store = node.folder / "disk/store"
        self.store.parent.mkdir()
        node.run("mount", "-t", "tmpfs", "-o", "size=4M", "disk", "disk").check_returncode()
        self.store_from_outside = Path(f"/proc/{node.init_pid}/root{self.store}")
        self.filler = self.store_from_outside.with_name("filler")

    def start_agent(self, node):
        agent = Agent(node, *SHORT_WINDOWS, store=self.store)
        agent.store = self.store_from_outside
        return agent

    def fill(self):
        with pytest.raises(OSError, match=os.strerror(errno.ENOSPC)):
            self.filler.write_bytes(bytes(5 << 20))


def test_windows_wait_for_room_on_a_full_disk(node):
    spinner = Container(node, "spinner")
    disk = SmallDisk(node)
    agent = disk.start_agent(node)
    agent.wait_for_windows(2)
    disk.fill()
    agent.wait_for_message("No space left on device")
    spinner.wait_for_cpu(0.5)
    disk.filler.unlink()
    agent.wait_for_message("no window was lost")
    agent.stop()

    assert agent.stderr.read_text().count("No space left on device") == 1
    assert names(agent)[0].sequence == 1
    assert_no_window_is_missing(names(agent))


def test_an_agent_starts_on_a_full_disk_and_says_at_its_end_what_is_lost(node):
    disk = SmallDisk(node)
    first = disk.start_agent(node)
    first.stop()
    stored = first.windows()
    disk.fill()
    agent = disk.start_agent(node)
    agent.wait_for_message("No space left on device")
    agent.process.terminate()

    assert agent.process.wait(TIMEOUT_SECONDS) == 1
    assert re.search(r"\d+ windows with \d+ samples are lost: .*space", agent.stderr.read_text())
    assert agent.windows() == stored
    assert other_files(agent.store) == {"jprof-bpf-store.json", "jprof-bpf-progress.json"}


def assert_private_to_the_user(store):
    for each in [store, *store.glob("*.json"), *store.glob("*.pb.gz")]:
        status = each.stat()
        assert (status.st_uid, status.st_gid) == (USER, GROUP)
        assert stat.S_IMODE(status.st_mode) == (0o700 if each == store else 0o600)


def test_the_sudo_caller_owns_the_store_and_can_query_it(node):
    spinner = Container(node, "spinner")
    node.folder.chmod(0o755)
    store = node.folder / "store"
    store.mkdir(0o755)
    sudo = ["env", f"SUDO_UID={USER}", f"SUDO_GID={GROUP}"]
    Agent(node, store=store, wrapper=sudo).stop()
    assert_private_to_the_user(store)

    agent = Agent(node, *SHORT_WINDOWS, store=store)  # As a service, with no sudo.
    store.rename(node.folder / "aside")
    agent.wait_for_message("is made anew")
    spinner.wait_for_cpu(0.2)
    agent.stop()
    assert_private_to_the_user(store)

    program = shutil.copy(JPROF_BPF, node.folder)
    as_user = ["setpriv", f"--reuid={USER}", f"--regid={GROUP}", "--clear-groups"]
    query = node.run(*as_user, program, "query", "--store", store, "-o", store / "report")
    assert query.returncode == 0, query.stderr
    assert spinner.id in Report(store / "report").container_ids
