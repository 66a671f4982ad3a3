"""jprof-bpf query, on what a real agent stored across a deployment and a restart of its own."""

import itertools
import os
import re
import shutil
import subprocess
import tempfile
import time
from collections import Counter
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path
from types import SimpleNamespace

import pytest

from rigs.agent import Agent, WindowName
from rigs.container import Container
from rigs.node import Node
from rigs.node_files import NodeFiles, Pod
from rigs.paths import JPROF_BPF
from rigs.pprof import Pprof
from rigs.report import Report
from rigs.waiting import TIMEOUT_SECONDS, wait_until

HZ = 499
NOBODY = 65534
OLD = Pod("shop", "checkout-old")
# Its uid is in a test's name, which all of pytest's workers must agree on.
NEW = Pod("shop", "checkout-new", "3f1c2b7e-9a44-4c1d-8e55-0b6a7d2f9c10")
OLD_SERVER, NEW_SERVER = "shop/checkout-old/server", "shop/checkout-new/server"
GAP_SECONDS = 1

numbers = itertools.count()


def run(*command, **options):
    return subprocess.run(
        list(map(str, command)),
        capture_output=True,
        text=True,
        timeout=TIMEOUT_SECONDS,
        check=False,
        **options,
    )


def query(scene, *arguments, **options):
    """The result also has the `report`, or None."""
    folder = scene.folder / f"report-{next(numbers)}"
    result = run(JPROF_BPF, "query", "--store", scene.store, *arguments, "-o", folder, **options)
    assert folder.exists() == (result.returncode == 0), result.stderr
    result.report = Report(folder) if result.returncode == 0 else None
    return result


def samples_by_name(result):
    assert result.report, result.stderr
    return Counter({each.summary["name"]: each.stacks.samples for each in result.report.profiles})


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    """The old pod gets its name late. It is gone, as is its node, before most queries."""
    folder = tmp_path_factory.mktemp("query")
    scene = SimpleNamespace(folder=folder, store=folder / "store")
    with Node() as node:
        files = NodeFiles(node.folder / "host")
        options = ("--host-root", files.root, "--window", 0.2, "-F", HZ)
        old = Container(node, "spinner", parent_cgroup=OLD.cgroup)
        agent = Agent(node, *options, store=scene.store)
        old.wait_for_cpu(0.3)
        agent.wait_for_windows(2)
        files.add_pod_container(old.id, OLD, "server")
        agent.wait_until(lambda: query(scene, "--pod", "checkout-old").report, "the pod's name")
        scene.while_running = query(scene)
        scene.old_id, scene.old_pid = old.id, old.pid
        old.kill()
        agent.stop()

        scene.deployed = datetime.now(UTC)
        wait_until(lambda: time.time() > scene.deployed.timestamp() + GAP_SECONDS, "a gap")
        new = Container(node, "sh", "-c", "while :; do :; done", parent_cgroup=NEW.cgroup)
        files.add_pod_container(new.id, NEW, "server")
        agent = Agent(node, *options, store=scene.store)
        new.wait_for_cpu(0.3)
        agent.stop()
        scene.windows = agent.windows()
    scene.everything = query(scene)
    return scene


def test_a_query_has_the_stacks_that_pprof_finds_in_the_windows(scene):
    stored = Counter()
    for window in scene.windows:
        stored += Pprof(window).stacks().counts
    reported = sum((each.stacks.counts for each in scene.everything.report.profiles), Counter())
    assert reported == stored
    assert stored.total() > 0.5 * HZ


def test_a_query_works_while_the_agent_runs(scene):
    assert samples_by_name(scene.while_running)[OLD_SERVER] > 0
    assert "warning" not in scene.while_running.stderr


def test_samples_from_before_a_pod_had_its_name_are_its_own(scene):
    report = query(scene, "--pod", "shop/checkout-o*").report
    in_windows = sum(
        sample.values[0]
        for window in scene.windows
        for sample in Pprof(window).samples
        if sample.labels.get("container_id") == scene.old_id
    )
    assert [each.stacks.samples for each in report.profiles] == [in_windows]


@pytest.mark.parametrize(
    ("selector", "names"),
    [
        ("-n shop", {OLD_SERVER, NEW_SERVER}),
        ("--container server --exclude */*-old/*", {NEW_SERVER}),
        ("--container {old_id:.6}", {OLD_SERVER}),
        ("--pid {old_pid}", {OLD_SERVER}),
        (f"--cgroup /sys/fs/cgroup{NEW.cgroup}", {NEW_SERVER}),
    ],
)
def test_selectors(scene, selector, names):
    found = samples_by_name(query(scene, *selector.format(**vars(scene)).split()))
    assert found == {name: samples_by_name(scene.everything)[name] for name in names}


def test_a_gap_is_mentioned_and_left_out_of_cores_used(scene):
    assert re.search(r"warning: there are no samples for [\d.]+ s", scene.everything.stderr)
    names = [WindowName.of(window) for window in scene.windows]
    sampled = sum(name.end - name.start for name in names)
    summary = scene.everything.report.summary
    assert summary["duration_seconds"] == pytest.approx(names[-1].end - names[0].start, abs=0.01)
    assert summary["duration_seconds"] > sampled + GAP_SECONDS
    for profile in summary["profiles"]:
        assert profile["sampled_seconds"] == pytest.approx(sampled, rel=0.02)
        assert profile["cores_used"] == pytest.approx(profile["samples"] / HZ / sampled, rel=0.02)


def test_local_and_zoned_times_cut_a_window_at_the_same_sample(scene):
    second = WindowName.of(scene.windows[1])
    cut = datetime.fromtimestamp((second.start + second.end) / 2, UTC)
    in_india = cut.astimezone(timezone(timedelta(hours=5.5))).replace(tzinfo=None)
    before = query(scene, "--until", in_india, env=os.environ | {"TZ": "IST-5:30"})
    after = query(scene, "--since", cut.isoformat())
    assert samples_by_name(before) + samples_by_name(after) == samples_by_name(scene.everything)


def test_before_and_after_a_deployment_is_two_queries_and_a_diff(scene):
    target = ("--pod", "shop/checkout*")
    before = query(scene, *target, "--until", scene.deployed)
    after = query(scene, *target, "--since", scene.deployed)
    assert (set(samples_by_name(before)), set(samples_by_name(after))) == (
        {OLD_SERVER},
        {NEW_SERVER},
    )
    page = scene.folder / "change.html"
    diff = run(JPROF_BPF, "diff", before.report.folder, after.report.folder, "-o", page)
    assert diff.returncode == 0, diff.stderr
    totals = [each.report.summary["samples"] for each in (before, after)]
    assert f"{totals[0]} samples before and {totals[1]} after" in diff.stdout.replace(",", "")
    assert re.search(r"^In all, cpu went from [\d.]+ to [\d.]+ cores", diff.stdout), diff.stdout


def test_render_makes_the_same_report_again(scene):
    again = scene.folder / "again"
    assert run(JPROF_BPF, "render", scene.everything.report.folder, "-o", again).returncode == 0
    assert Report(again).summary == scene.everything.report.summary


def test_render_of_the_windows_gives_the_same_figures(scene):
    rendered = scene.folder / "rendered"
    done = run(JPROF_BPF, "render", *scene.windows, "-o", rendered, "--verbose")
    assert Report(rendered).summary == scene.everything.report.summary
    for window in scene.windows:
        assert f"{window}: read as a window" in done.stderr and f"{window}: adds" in done.stderr


def test_stores_add_up_and_a_window_counts_once(scene):
    start = scene.folder / "start"
    rest = shutil.copytree(scene.store, scene.folder / "rest")
    shutil.copytree(scene.store, start, ignore=lambda *_: [scene.windows[-1].name])
    (rest / scene.windows[0].name).unlink()
    halves = SimpleNamespace(folder=scene.folder, store=start)
    both = query(halves, "--store", rest, "--event", "cpu", "--verbose")
    assert both.report.summary == scene.everything.report.summary
    assert both.stderr.count("as another store has the same window") == len(scene.windows) - 2


def test_a_copy_of_the_store_needs_no_root(scene):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copy(JPROF_BPF, folder)
        shutil.copytree(scene.store, folder / "store")
        for path in [folder, *folder.rglob("*")]:
            os.chown(path, NOBODY, NOBODY)
        (folder / "store").chmod(0o500)
        command = (folder / "jprof-bpf", "query", "--store", "store", "-o", "report")
        result = run(*command, cwd=folder, user=NOBODY, group=NOBODY, extra_groups=[])
        assert result.returncode == 0, result.stderr
        assert Report(folder / "report").summary == scene.everything.report.summary


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("--since 3d --until 2d", 1, r"the store holds nothing from .*; it covers the time from"),
        ("--pod shop/cart", 1, rf"(?s)nearest: shop/checkout-.*that time holds .*{NEW_SERVER}"),
        ("--event alloc", 1, "asks for alloc, but from .* the agent sampled only cpu;"),
        ("--since yesterday", 2, r'--since "yesterday" is no time'),
        ("--since 1h --until 2h", 2, "--since must be earlier than --until"),
    ],
)
def test_a_query_without_a_report_says_why(scene, arguments, status, message):
    result = query(scene, *arguments.split())
    assert (result.returncode, result.stdout) == (status, "")
    assert re.search(message, result.stderr)
