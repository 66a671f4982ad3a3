"""The options that shape a recording and its output."""

import os
import re
import stat

import pytest

from checks import FASTER, assert_chain
from rigs.collector import Collector
from rigs.container import Container
from rigs.paths import CHECKOUT, JPROF_BPF
from rigs.report import Report


@pytest.fixture
def spinner(node):
    return Container(node, "spinner")


def line_of(text):
    lines = (CHECKOUT / "tests/workloads/java/Split.java").read_text().splitlines()
    [number] = [number for number, line in enumerate(lines, start=1) if text in line]
    return number


@pytest.mark.parametrize("flags", [[], ["-Xint"]], ids=["compiled", "interpreted"])
@pytest.mark.usual_jdks(8)
def test_threads_and_lines(node, jdk, flags):
    jvm = jdk.start(node, "Split", flags)
    collector = Collector(node, "--all", "--threads", "--lines", "--helper=never", FASTER)
    jvm.release()
    jvm.wait_for_cpu(0.35)
    stacks = collector.stop().profile(jvm.id).stacks

    main_thread = stacks.where(lambda stack: stack[:2] == ("java", "[main]"))
    assert_chain(
        main_thread,
        "call_stub",
        f"Split.main:{line_of('threeQuarters();')}",
        f"Split.threeQuarters:{line_of('3000')}",
    )


@pytest.mark.parametrize(
    ("options", "hz", "seconds"),
    [(["-d", "1m"], 99, 4), (["-d", "1h", "-F", "997"], 997, 1.5)],
    ids=["default", "997"],
)
def test_frequency_and_long_durations(node, spinner, options, hz, seconds):
    """Minutes and hours are not seconds, and SIGTERM cuts them short."""
    spinner.freeze()
    collector = Collector(node, "--all", *options)
    start = spinner.cpu_seconds()
    spinner.thaw()
    spinner.wait_for_cpu(seconds)
    spinner.freeze()
    cpu_seconds = spinner.cpu_seconds() - start
    assert collector.process.poll() is None
    collector.process.terminate()
    report = collector.wait()

    assert report.summary["frequency_hz"] == hz
    assert report.profile(spinner.id).stacks.samples == pytest.approx(cpu_seconds * hz, rel=0.3)


@pytest.mark.parametrize("duration", ["1", "1s"])
def test_a_recording_ends_after_its_duration(node, spinner, duration):
    report = Collector(node, "--all", FASTER, "--duration", duration).wait()
    assert report.summary["duration_seconds"] >= 0.99
    assert spinner.id in report.container_ids


def test_a_recording_at_its_memory_limit_ends_early_and_writes_what_it_has(node, debian_jdk):
    jvm = debian_jdk.start(node, "JavacLoop")
    jvm.release()
    collector = Collector(node, "--all", "-F", "4999", "--max-memory=16M")
    assert collector.wait().profile(jvm.id).stacks.through("JavacLoop.main").samples > 0
    assert "the recording ended early, as it took 16 MB of memory" in collector.stderr.read_text()


def test_the_default_folder_is_dated_and_belongs_to_the_sudo_caller(node, spinner, tmp_path):
    sudo = os.environ | {"SUDO_UID": "1234", "SUDO_GID": "5678"}
    node.run(JPROF_BPF, "--all", FASTER, "-d", "1", cwd=tmp_path, env=sudo).check_returncode()

    [folder] = tmp_path.iterdir()
    assert re.fullmatch(r"jprof-\d{8}-\d{6}", folder.name)
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    owners = {(path.stat().st_uid, path.stat().st_gid) for path in [folder, *folder.iterdir()]}
    assert owners == {(1234, 5678)}
    assert spinner.id in Report(folder).container_ids
