"""CPython under -X perf, and what the terminal says of processes that lack such a flag."""

import re
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest

from checks import ENOUGH_SAMPLES, FASTER, FASTEST, ONLY_CONTAINERS, WHOLE, share
from rigs.collector import Collector
from rigs.container import Container
from rigs.node import Node
from rigs.paths import CACHE, CHECKOUT, WORKLOADS
from rigs.pprof import Pprof
from runtime.test_go_and_node import node_mounts

SCRIPTS = CHECKOUT / "tests/workloads/py"
PYTHON = "/python/bin/python3"
FORK = ("fork", "BaseProcess.start", "ForkProcess._Popen", "Popen._launch")
IN_FORK = (*FORK, "BaseProcess._bootstrap", "BaseProcess.run")
CALLS = ("serve", "middle", "leaf")
CHAINS = [
    ("<module>", "main", *CALLS),
    ("<module>", "main", *IN_FORK, "early_worker", *CALLS),
    ("<module>", "main", *IN_FORK, "late_worker", *CALLS),
]

# Debian's own Python, in a library's function that has no unwind rule.
OPAQUE = """
import ctypes
library = ctypes.CDLL("/app/libopaque.so")
while True:
    library.Java_Opaque_opaque(None, None, 0)
"""


def start_python(node, *arguments):
    if not (CACHE / "python").exists():
        pytest.skip("no Python 3.13: `make test` needs micromamba for it")
    python = Container(node, *arguments, mounts={"/python": CACHE / "python", "/py": SCRIPTS})
    python.wait_for_output("ready\n")
    return python


def functions(stack):
    """Python's, and any frame that should have been one. 3.13 soon inlines calls of __init__."""
    names = (each.split()[0] for each in stack if each.endswith((".py", "[unknown]")))
    return tuple(name for name in names if name != "Popen.__init__")


def assert_exact_chains(stacks):
    serving = stacks.where(lambda stack: set(CALLS) & set(functions(stack)))
    right = {chain[:length] for chain in CHAINS for length in range(len(chain) - 2, len(chain) + 1)}
    wrong = serving.where(lambda stack: functions(stack) not in right)
    assert wrong.samples == 0, {functions(stack) for stack in wrong.counts}
    for chain in CHAINS:
        found = stacks.where(lambda stack, chain=chain: functions(stack) == chain)
        assert found.samples >= ENOUGH_SAMPLES, (chain, stacks.commonest())
    assert share(serving, stacks) >= 0.9, stacks.commonest()


@pytest.fixture(scope="module")
def flagged():
    with Node() as node:
        python = start_python(node, PYTHON, "-X", "perf", "/py/calls.py")
        collector = Collector(node, ONLY_CONTAINERS, FASTEST)
        python.release()
        python.wait_for_cpu(0.05)
        python.freeze()
        collector.wait_for_workers()
        python.thaw()
        python.wait_for_cpu(1.5)
        report = collector.stop()
        profile = report.profile(python.id)
        frames = Pprof(report.folder / profile.summary["files"]["pprof"]).frames
        return SimpleNamespace(
            stacks=profile.stacks, frames=frames, stderr=collector.stderr.read_text()
        )


def test_stacks_are_whole(flagged):
    truncated = flagged.stacks.through("[truncated]")
    assert flagged.stacks.samples >= 2500
    assert share(flagged.stacks.whole(), flagged.stacks) >= WHOLE, truncated.commonest()


def test_a_process_and_its_forks_have_their_exact_chains(flagged):
    assert_exact_chains(flagged.stacks.whole())


def test_functions_are_pythons_and_need_no_advice(flagged):
    kinds = {frame.mapping.file for frame in flagged.frames if frame.name == "leaf /py/calls.py"}
    assert kinds == {"[python]"}
    assert "-X perf" not in flagged.stderr


@pytest.fixture(scope="module")
def unflagged():
    with Node() as node:
        python = start_python(node, PYTHON, "/py/calls.py")
        collector = Collector(node, "--all", FASTER, "--verbose")
        python.release()
        old_library = {str(each): each for each in Path("/usr/lib").glob("python3*")}
        programs = {
            "python": python,
            "node": Container(node, "/node", "/js/calls.js", mounts=node_mounts()),
            "old": Container(node, "python3", "-c", OPAQUE, mounts=old_library),
        }
        for program in programs.values():
            program.freeze()
        # The old one gets the most samples, so that any advice for it would come first.
        for program, seconds in zip(programs.values(), (0.2, 0.3, 0.6), strict=True):
            program.thaw()
            program.wait_for_cpu(0.1)
            program.freeze()
            collector.wait_for_workers()
            program.thaw()
            program.wait_for_cpu(seconds)
            program.freeze()
        pids = {name: program.pid for name, program in programs.items()}
        programs["old"].thaw()
        programs["old"].kill()
        report = collector.stop()
        names = {key: report.profile(each.id).summary["name"] for key, each in programs.items()}
        return SimpleNamespace(names=names, pids=pids, stderr=collector.stderr.read_text())


@pytest.mark.parametrize(
    ("program", "flag"), [("python", "-X perf"), ("node", "--perf-basic-prof")]
)
def test_the_missing_flag_is_named_once(unflagged, program, flag):
    [line] = [line for line in unflagged.stderr.splitlines() if flag in line]
    assert re.match(rf"warning: process \d+ in {unflagged.names[program]}: ", line)


def test_verbose_leads_to_the_code_at_which_stacks_end(unflagged):
    [(pid, offset)] = re.findall(
        r"process (\d+), thread \1 \(python3\): stack truncated: no unwind information, "
        r"at 0x\w+ \(/app/libopaque.so \+ (0x\w+)\); last good frame: call_opaquely\n",
        unflagged.stderr,
    )
    assert int(pid) == unflagged.pids["old"]
    addr2line = ["addr2line", "--functions", "--exe", WORKLOADS / "libopaque.so", offset]
    assert subprocess.check_output(addr2line, text=True).startswith("call_opaquely\n")


def test_verbose_tells_of_each_process_and_file(unflagged):
    old, node = unflagged.pids["old"], unflagged.pids["node"]
    for line in (
        rf"process {old} in {unflagged.names['old']} runs native code",
        rf"file /app/libopaque.so, as process {old} maps it: \d+ unwind rows, \d+ functions",
        r"file \S+/libc.so.6, .* stripped, with no debug file such as /usr/lib/debug/.build-id/",
        rf"process {old} has ended",
        rf"process {node}: its generated code has no names, since it has no perf map",
        rf"process {node}, .* no unwind information, at 0x\w+ \(anonymous code at 0x\w+ \+ 0x\w+\)",
    ):
        assert re.search(f"^verbose: {line}", unflagged.stderr, re.MULTILINE), line
