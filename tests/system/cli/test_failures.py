"""Failures come before sampling, in one line that names the cause and the fix."""

import re
import signal
from pathlib import Path

import pytest

from rigs.collector import Collector
from rigs.container import Container
from rigs.paths import JPROF_BPF
from rigs.waiting import TIMEOUT_SECONDS


def assert_fails_in_one_line(result, *patterns):
    assert (result.returncode, result.stdout) == (1, ""), result.stderr
    [line] = result.stderr.splitlines()
    for pattern in patterns:
        assert re.search(pattern, line)


def test_without_privileges(node):
    # The checkout may be closed to other users.
    node.run("install", JPROF_BPF, "/run/jprof-bpf").check_returncode()
    nobody = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
    result = node.run(*nobody, "/run/jprof-bpf", "--all", "-d", "1", cwd=Path("/run"))
    assert_fails_in_one_line(result, "root|privilege|CAP_", "sudo")


def test_without_btf(node):
    node.run("mount", "-t", "tmpfs", "none", "/sys/kernel/btf").check_returncode()
    result = node.run(JPROF_BPF, "--all", "-d", "1", "-o", "report")
    assert_fails_in_one_line(result, "BTF", "CONFIG_DEBUG_INFO_BTF")
    assert not (node.folder / "report").exists()


@pytest.mark.parametrize("folder", ["/run", "/run/report"], ids=["existing", "new"])
def test_with_an_unwritable_folder(node, folder):
    node.run("mount", "-t", "tmpfs", "-o", "ro", "none", "/run").check_returncode()
    result = node.run(JPROF_BPF, "--all", "-d", "1", "-o", folder)
    assert_fails_in_one_line(result, folder, "Read-only", "--output|-o ")


def test_with_a_folder_that_holds_something(node, tmp_path):
    (tmp_path / "index.html").write_text("precious")
    result = node.run(JPROF_BPF, "--all", "-d", "1", "-o", tmp_path)
    assert_fails_in_one_line(result, str(tmp_path), "empty", "--output|-o ")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["precious"]


@pytest.mark.parametrize("target", [["--pid", "99999"], ["--cgroup", "/absent"]], ids=" ".join)
def test_with_a_target_that_does_not_exist(node, target):
    assert_fails_in_one_line(node.run(JPROF_BPF, *target, "-d", "1"), target[1])


@pytest.mark.parametrize(
    "arguments",
    [
        "",
        "--duration 1",
        "--all --no-such-option",
        "--all --duration soon",
        "--all --duration 5x",
        "--all --frequency 0",
        "--all --helper sometimes",
        "--all stray",
        "--pid one",
        "list --duration 1",
        "--pid 1 -- touch ran",
    ],
)
def test_wrong_usage(node, arguments):
    result = node.run(JPROF_BPF, *arguments.split())
    assert (result.returncode, result.stdout) == (2, "")
    assert result.stderr
    assert list(node.folder.iterdir()) == []


@pytest.mark.parametrize("command", ["--all {}", "agent --store store {}", "{} -- touch ran"])
def test_an_event_that_cannot_be_sampled_is_refused_before_anything_is_done(node, command):
    result = node.run(JPROF_BPF, *command.format("-e cpu,rss").split())
    assert_fails_in_one_line(result, "cannot sample the event rss")
    assert list(node.folder.iterdir()) == []


def test_an_echoed_mistake_stays_text(node):
    result = node.run(JPROF_BPF, "list", "--\x1b[2J\n\u202e\udcff")
    expected = 'jprof-bpf: unknown option "--?[2J??\ufffd" (see jprof-bpf list --help)\n'
    assert (result.returncode, result.stderr) == (2, expected)


def test_output_that_cannot_be_written(node):
    result = node.run("sh", "-c", '"$0" list --json > /dev/full', JPROF_BPF)
    assert result.returncode == 1
    assert "No space left" in result.stderr


def test_a_glob_that_became_one_file_name(node):
    (node.folder / "checkout.yaml").touch()
    result = node.run("sh", "-c", '"$0" --pod check* -d 0.01', JPROF_BPF)
    assert result.returncode == 1
    assert re.search(
        r'"checkout.yaml" is also a file.*nothing that ran matched', result.stderr, re.S
    )


def test_a_recording_without_samples_says_why(node):
    idle = Container(node, "plugin_host")
    idle.wait_for_output("ready\n")
    collector = Collector(node, "--cgroup", idle.cgroup)
    collector.process.send_signal(signal.SIGINT)

    assert collector.process.wait(TIMEOUT_SECONDS) == 1
    assert "no samples" in collector.stderr.read_text().lower()
