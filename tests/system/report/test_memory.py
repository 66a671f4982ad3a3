"""Memory limits cover the whole run, and running out loses nothing that was complete."""

import gzip
import json
import os
import random
import re
import signal
import tempfile
from pathlib import Path

import pytest

from rigs.agent import Agent
from rigs.collector import Collector
from rigs.container import Container
from rigs.limited_memory import limited_memory
from rigs.node import Node
from rigs.paths import JPROF_BPF, WORKLOADS
from rigs.waiting import TIMEOUT_SECONDS

MB = 1 << 20
# A wanderer's sample takes 16 KB. The sample buffer grows with rate and CPUs, and stays at 32 MB.
HZ = min(4999, 16384 // os.sysconf("SC_NPROCESSORS_ONLN"))
FASTEST = f"--frequency={HZ}"
PRINT_PEAK = "from resource import *; print(getrusage(RUSAGE_CHILDREN).ru_maxrss)"
WHOLE_REPORT = {".pb.gz", ".folded", ".html", "index.html", "summary.json"}


def start_wanderer(node):
    wanderer = Container(node, "/app/wanderer")
    wanderer.wait_for_output("ready")
    wanderer.release()
    return wanderer


def summary_of(folder):
    return json.loads((folder / "summary.json").read_text())


def kinds_of_files(folder):
    return {
        re.sub(r".*?(?<!^index)(\.pb\.gz|\.folded|\.html)$", r"\1", each.name)
        for each in folder.iterdir()
    }


def assert_complete(path):
    content = path.read_bytes()
    if path.suffix == ".gz":
        assert gzip.decompress(content)
    else:
        endings = {".html": rb"(</script>|diff-->)\n", ".folded": rb" \d+\n", ".json": rb"\n}\n"}
        assert re.search(endings[path.suffix] + rb"\Z", content[-50:]), path


def assert_has_all_samples(collector, wanderer):
    """In a whole report, of a recording that a limit has ended."""
    assert "the recording ended early" in collector.stderr.read_text()
    assert kinds_of_files(collector.output) == WHOLE_REPORT
    [profile] = summary_of(collector.output)["profiles"]
    assert profile["container_id"] == wanderer.id
    with (collector.output / profile["files"]["folded"]).open("rb") as folded:
        assert sum(int(line.rpartition(b" ")[2]) for line in folded) == profile["samples"] > 500


def test_max_memory_covers_the_report_and_the_summary_has_the_true_peak(node):
    wanderer = start_wanderer(node)
    # The kernel's figure starts from the parent's size, so that has to be a small program.
    measure = ["bash", "-c", f'"$@"; exec python3 -c "{PRINT_PEAK}"', "bash"]
    collector = Collector(
        node, f"--container={wanderer.id}", FASTEST, "--max-memory=150M", wrapper=measure
    )
    collector.process.wait(TIMEOUT_SECONDS)
    peak = int(collector.stdout.read_text().split()[-1]) * 1024

    assert 100 * MB < peak <= 150 * MB
    assert summary_of(collector.output)["cost"]["peak_memory_bytes"] == pytest.approx(peak, abs=MB)
    assert_has_all_samples(collector, wanderer)


def test_a_backlog_does_not_take_a_recording_past_its_limit(node):
    wanderer = start_wanderer(node)
    with limited_memory(node, 80 * MB) as cgroup:
        collector = Collector(node, f"--container={wanderer.id}", FASTEST, wrapper=cgroup.wrapper)
        collector.wait_for_tables(wanderer)
        collector.process.send_signal(signal.SIGSTOP)
        wanderer.wait_for_cpu(3500 / HZ)
        collector.process.send_signal(signal.SIGCONT)
        assert collector.process.wait(TIMEOUT_SECONDS) == 0
    assert_has_all_samples(collector, wanderer)
    lost = summary_of(collector.output)["lost_by_cause"]
    warning = f" {lost['memory limit reached']} samples were lost, as the recording had no memory"
    assert warning in collector.stderr.read_text()
    node.run(JPROF_BPF, "render", collector.output, "-o", "again").check_returncode()
    assert summary_of(node.folder / "again")["lost_by_cause"] == lost


def test_a_recording_follows_the_limit_of_its_cgroup(node):
    wanderer = start_wanderer(node)
    with limited_memory(node, 100 * MB) as cgroup:
        collector = Collector(node, f"--container={wanderer.id}", FASTEST, wrapper=cgroup.wrapper)
        assert collector.process.wait(TIMEOUT_SECONDS) == 0
        assert cgroup.oom_kills() == 0
    assert "under the cgroup's limit of 100 MB" in collector.stderr.read_text()
    assert_has_all_samples(collector, wanderer)


def test_a_recording_follows_its_address_space_limit(node):
    wanderer = start_wanderer(node)
    limit = ["prlimit", f"--as={150 * MB}"]
    collector = Collector(node, f"--container={wanderer.id}", FASTEST, wrapper=limit)
    assert collector.process.wait(TIMEOUT_SECONDS) == 0, collector.stderr.read_text()
    assert_has_all_samples(collector, wanderer)


def test_a_command_keeps_its_part_of_the_cgroup(node):
    output = node.folder / "report"
    hold_memory_until_report = f"""if True:
        import os, subprocess, time
        held = b"x" * {100 * MB}
        wanderer = subprocess.Popen(["{WORKLOADS}/wanderer"], stdin=subprocess.DEVNULL)
        while not os.path.exists("{output}/summary.json"):
            time.sleep(0.05)
        wanderer.kill()"""
    with limited_memory(node, 200 * MB) as cgroup:
        command = ["--", "python3", "-c", hold_memory_until_report]
        done = node.run(*cgroup.wrapper, JPROF_BPF, FASTEST, "-o", output, *command)
        assert (done.returncode, cgroup.oom_kills()) == (0, 0), done.stderr
    assert "under the cgroup's limit of 200 MB" in done.stderr
    assert kinds_of_files(output) == WHOLE_REPORT


def test_a_file_that_does_not_fit_in_a_tmpfs_is_left_out_and_render_makes_it(node):
    """The folded file takes half as much as the samples, and far more than sampling gives back."""
    wanderer = start_wanderer(node)
    with limited_memory(node, 180 * MB) as cgroup:
        target = f"--container={wanderer.id}"
        done = node.run(*cgroup.wrapper, JPROF_BPF, target, FASTEST, "--threads", "-o", "/run/out")
        assert (done.returncode, cgroup.oom_kills()) == (0, 0), done.stderr
        node.run("mv", "/run/out", ".").check_returncode()
    summary = summary_of(node.folder / "out")
    folded = summary["profiles"][0]["files"]["folded"]
    assert summary["left_out"] == [folded]
    assert kinds_of_files(node.folder / "out") == WHOLE_REPORT - {".folded"}
    assert f"the cgroup's limit of 180 MB, so the report lacks {folded};" in done.stderr
    assert "run jprof-bpf render --threads '/run/out'" in done.stderr

    node.run(JPROF_BPF, "render", "out", "-o", "again").check_returncode()
    again = summary_of(node.folder / "again")
    assert again | {"left_out": [folded]} == summary
    assert kinds_of_files(node.folder / "again") == WHOLE_REPORT


def test_the_agent_ends_windows_early_to_stay_in_its_cgroup(node):
    wanderer = start_wanderer(node)
    with limited_memory(node, 100 * MB) as cgroup:
        target = f"--container={wanderer.id}"
        agent = Agent(node, target, "--frequency=1999", "--window=10m", wrapper=cgroup.wrapper)
        agent.wait_for_windows(9)  # Each takes an eighth of the limit.
        agent.stop()
        assert cgroup.oom_kills() == 0


def test_render_keeps_the_other_files_when_a_page_does_not_fit(node):
    """Hardly two calls are alike, so the page's table of calls takes more than the stacks do."""
    numbers = random.Random(1)
    stacks = (";".join(f"f{numbers.randrange(3000)}" for _ in range(200)) for _ in range(5500))
    (node.folder / "calls.folded").write_text("".join(f"{stack} 1\n" for stack in stacks))
    for megabytes in range(70, 200, 7):
        output = node.folder / str(megabytes)
        limit = ["prlimit", f"--as={megabytes * MB}"]
        done = node.run(*limit, JPROF_BPF, "render", "calls.folded", "-o", output)
        assert done.returncode == 1, done.stderr
        if (output / "summary.json").exists():
            break
    assert summary_of(output)["left_out"] == ["calls.html"]
    assert kinds_of_files(output) == WHOLE_REPORT - {".html"}
    assert f"of {megabytes} MB, so the report lacks calls.html;" in done.stderr
    assert f"Open {output}/index.html" in done.stdout
    node.run(JPROF_BPF, "diff", output, output, "-o", "diff.html").check_returncode()


@pytest.fixture(scope="module")
def stored():
    """A node whose folder has an agent's `store`, of about 30 MB of stacks."""
    with Node() as node:
        wanderer = start_wanderer(node)
        agent = Agent(node, f"--container={wanderer.id}", "-F", "999", store=node.folder / "store")
        wanderer.wait_for_cpu(1.5)
        agent.stop()
        os.kill(int(wanderer.proc.name), signal.SIGKILL)
        node.run(JPROF_BPF, *COMMANDS["query"], "-o", "report").check_returncode()
        yield node


@pytest.fixture(scope="module")
def cgroup(stored):
    with limited_memory(stored, 250 * MB) as cgroup:
        yield cgroup


COMMANDS = {
    "render": ["render", "report"],
    "diff": ["diff", "report", "report"],
    "query": ["query", "--all", "--store=store", "--since=1h"],
}


def run_short_of_memory(node, wrapper, command, limit):
    """Whether it succeeded. Otherwise it has named the limit, and left only complete files."""
    folder = Path(tempfile.mkdtemp(dir=node.folder))
    output = folder / ("page.html" if command == "diff" else "report")
    done = node.run(*wrapper, JPROF_BPF, *COMMANDS[command], "-o", output)
    files = [each for each in folder.rglob("*") if each.is_file()]
    for file in files:
        assert_complete(file)
    assert output.exists() == bool(files)
    if done.returncode != 0:
        assert done.returncode == 1, done.stderr
        assert f"jprof-bpf: out of memory under {limit}" in done.stderr
    return done.returncode == 0


@pytest.mark.parametrize("command", COMMANDS)
def test_out_of_address_space_is_a_clear_error(stored, command):
    def succeeds(megabytes):
        wrapper = ["prlimit", f"--as={megabytes * MB}"]
        limit = f"the address space limit (ulimit -v) of {megabytes} MB"
        return run_short_of_memory(stored, wrapper, command, limit)

    assert not succeeds(50)
    assert any(map(succeeds, range(65, 400, 15)))


@pytest.mark.parametrize("command", COMMANDS)
def test_a_full_cgroup_is_a_clear_error(stored, cgroup, command):
    cgroup.set_limit(30 * MB)
    assert not run_short_of_memory(stored, cgroup.wrapper, command, "the cgroup's limit of 30 MB")
    cgroup.set_limit(250 * MB)
    assert run_short_of_memory(stored, cgroup.wrapper, command, "the cgroup's limit of 250 MB")
