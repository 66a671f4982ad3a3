"""On a Spring Boot service with a planted fault of each kind, the first screen names the fault."""

import json
import re
import subprocess
from dataclasses import dataclass

import pytest

from checks import FASTER
from rigs.collector import Collector
from rigs.node import Node
from rigs.paths import CHECKOUT, JPROF_BPF
from rigs.report import Report
from rigs.spring import SPRING_BOOT, requests_to, start_store

SCREEN_LINES = 24
SLOW_METHOD = "example.store.Discounts.countMatches"
# So that a second of samples is of the service, and not of C2's work on a young JVM.
FLAGS = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]


@dataclass
class Recorded:
    report: Report
    terminal: str
    page: str = ""
    index: str = ""


def record(node, jvm, path, event, cpu_seconds):
    with requests_to(node, jvm, path):
        jvm.wait_for_cpu(cpu_seconds)  # The first request loads Spring's dispatcher.
        collector = Collector(node, f"--container={jvm.id}", FASTER, f"--event={event}")
        jvm.wait_for_cpu(cpu_seconds)
        report = collector.stop()
    return Recorded(report, collector.stdout.read_text())


def look_at_pages(recordings):
    urls = [
        (each.report.folder / file).as_uri()
        for each in recordings
        for file in (each.report.profiles[0].summary["files"]["html"], "index.html")
    ]
    script = CHECKOUT / "tests/viewer/first_screen.js"
    screens = iter(json.loads(subprocess.check_output(["node", script, *urls])))
    for each in recordings:
        each.page, each.index = next(screens), next(screens)


@pytest.fixture(scope="module")
def faults(debian_jdk):
    if not (SPRING_BOOT / ".complete").exists():
        pytest.skip("no Spring Boot: `make test` needs mvn for it")
    with Node() as node:
        jvm = start_store(node, debian_jdk, FLAGS)
        recorded = {
            "healthy": record(node, jvm, "/items", "cpu", 1),
            "cpu": record(node, jvm, "/price", "cpu", 0.7),
            "lock": record(node, jvm, "/pay", "wall", 0.05),
            "gc": record(node, jvm, "/login", "cpu", 0.7),
        }
        jvm.kill()
        look_at_pages([recorded[name] for name in ("cpu", "gc", "lock")])
        yield recorded


def run(*arguments, status=0):
    done = subprocess.run([JPROF_BPF, *arguments], capture_output=True, text=True, check=False)
    assert done.returncode == status, done.stdout + done.stderr
    return done


def first_cause(text):
    """Its share, as it is printed, and its name."""
    return re.search(r"^ +([\d.]+%)  (\S+(?: \S+)?)(?:  |$)", text, re.M).groups()


def test_each_answer_fits_a_screen(faults):
    for each in faults.values():
        lines = each.terminal.splitlines()
        assert len(lines) <= SCREEN_LINES, each.terminal
        assert max(len(line) for line in lines if not line.startswith("Open")) <= 120


def test_a_slow_method_is_named_with_its_callees_time(faults):
    recorded = faults["cpu"]
    share, name = first_cause(recorded.terminal)
    assert name == SLOW_METHOD, recorded.terminal
    stacks = recorded.report.profiles[0].stacks
    true_share = stacks.through(SLOW_METHOD).samples / stacks.samples
    assert float(share[:-1]) == pytest.approx(100 * true_share, abs=0.1)
    assert re.search(r"mostly in +java\.util\.regex\.Pattern\.compile", recorded.terminal)
    for screen in (recorded.page, recorded.index):
        assert re.search(rf"{share}\s*Discounts\.countMatches", screen), screen


def test_garbage_collection_is_named(faults):
    recorded = faults["gc"]
    share, name = first_cause(recorded.terminal)
    assert name == "[garbage collection]", recorded.terminal
    for screen in (recorded.page, recorded.index):
        assert re.search(rf"{share}\s*garbage collection", screen, re.I), screen


def test_a_lock_is_named(faults):
    recorded = faults["lock"]
    first_row = recorded.terminal.splitlines()[1]
    assert re.search(r"\[lock example\.store\.Ledger\] +example\.store\.Ledger\.post$", first_row)
    for screen in (recorded.page, recorded.index):
        assert re.search(r"lock\W*Ledger", screen, re.I), screen
        assert "Ledger.post" in screen


def test_a_filter_is_not_blamed_for_the_framework(faults):
    recorded = faults["healthy"]
    assert (
        recorded.report.profiles[0].stacks.through("example.store.RequestCounter.doFilter").samples
    )
    assert "RequestCounter" not in recorded.terminal


def test_summary_gives_the_same_answer_and_a_tree(faults):
    recorded = faults["cpu"]
    text = run("summary", recorded.report.folder).stdout
    assert recorded.terminal.partition("Open ")[0] in text
    assert len(text) < 5000
    chain = r"example\.store\.Api\.price\n.*  example\.store\.Prices\.quote\n.*  " + SLOW_METHOD
    assert re.search(chain, text), text

    [profile] = json.loads(run("summary", recorded.report.folder, "--json").stdout)["profiles"]
    figures = profile["events"]["cpu"]
    assert figures["causes"] == recorded.report.profiles[0].summary["events"]["cpu"]["causes"]
    totals = {each["name"]: each["total"] for each in figures["calls"]}
    assert totals[SLOW_METHOD] > 0.9 * figures["causes"][0]["total"]


def test_app_says_what_the_application_is(faults):
    folder = faults["cpu"].report.folder
    done = run("summary", folder, "--app", "example.store.Api", "--app", "com.nowhere")
    assert first_cause(done.stdout)[1] == "example.store.Api.price"
    assert (
        done.stderr == 'warning: no method\'s name starts with "com.nowhere", the value of --app\n'
    )


def test_the_gate_names_the_method_that_appeared(faults, tmp_path):
    before, after = (faults[name].report.folder for name in ("healthy", "cpu"))
    page = tmp_path / "diff.html"
    done = run("diff", before, after, "-o", page, "--compare=shares", "--fail-above=10%", status=3)
    assert re.search(rf"CALLEES\n *\+[\d.]+ +- +[\d.]+%  {SLOW_METHOD}\n", done.stdout), done.stdout
    assert done.stderr.startswith(f"jprof-bpf: {SLOW_METHOD} grew by ")
    assert page.exists()
    same = json.loads(run("diff", after, after, "--json", "--fail-above=10").stdout)
    assert (same["unit"], same["changes"], same["gate"]["failed"]) == ("cores", [], False)


def test_the_gate_sees_a_command_that_got_slower_at_the_same_cores(node):
    """The shell ends at its limit of CPU time, which is the same on any machine."""
    for name, seconds in {"before": 1, "again": 1, "after": 2}.items():
        script = f"trap 'exit 0' XCPU; ulimit -St {seconds}; while :; do :; done"
        command = [JPROF_BPF, FASTER, "-o", node.folder / name, "--", "sh", "-c", script]
        node.run(*command).check_returncode()
    gate = ["--json", "--fail-above=30"]
    result = json.loads(run("diff", node.folder / "before", node.folder / "again", *gate).stdout)
    assert (result["compare"], result["unit"]) == ("totals", "seconds")
    run("diff", node.folder / "before", node.folder / "after", *gate, status=3)

    # Two runs count as their mean, also in a JFR file.
    both = node.folder / "both.jfr"
    run("render", node.folder / "before", node.folder / "again", "--format=jfr", "-o", both)
    run("diff", both, node.folder / "again", *gate)
    run("diff", both, node.folder / "after", *gate, status=3)
