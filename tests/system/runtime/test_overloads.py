"""Overloads keep their parameters in each tier, from the JVM through the store to `pprof`."""

import math
from collections import Counter
from types import SimpleNamespace

import pytest

from checks import FASTER
from outcomes import run_all
from rigs.agent import Agent
from rigs.inlining import FLAGS_FOR_FINE_POSITIONS
from rigs.node import Node
from rigs.paths import JPROF_BPF
from rigs.pprof import Pprof
from rigs.report import Report

LARGER = ("Overloads.visit(int)", "Overloads.step(double)")
SMALLER = ("Overloads.visit(String, long[])", "Overloads.step(double, boolean)")
TIERS = {
    "interpreted": ["-Xint"],
    "c1": ["-XX:TieredStopAtLevel=1"],
    "c2": ["-XX:-TieredCompilation"],
}

pytestmark = pytest.mark.two_jdks


@pytest.fixture(scope="module")
def queried(jdk):
    with Node() as node:
        jvms = {
            tier: jdk.start(node, "Overloads", ["-Xbatch", *flags, *FLAGS_FOR_FINE_POSITIONS])
            for tier, flags in TIERS.items()
        }
        agent = Agent(node, FASTER, "--window=1s")
        run_all(jvms.values(), 0.4)
        agent.stop()
        query = node.run(JPROF_BPF, "query", "--store", agent.store, "--output=report")
        assert query.returncode == 0, query.stderr
        report = Report(node.folder / "report")
        profiles = {tier: report.profile(jvm.id) for tier, jvm in jvms.items()}
        return {
            tier: SimpleNamespace(
                folded=profile.stacks,
                pprof=Pprof(report.folder / profile.summary["files"]["pprof"]),
            )
            for tier, profile in profiles.items()
        }


@pytest.mark.parametrize("tier", TIERS)
def test_each_overload_has_its_own_name_and_share(queried, tier):
    chains = Counter()
    for sample in queried[tier].pprof.samples:
        own = [frame for frame in sample.frames if frame.name.startswith("Overloads.")]
        if len(own) == 3 and own[2].mapping.file == f"[java {tier}]":
            assert own[0].name == "Overloads.main"
            chains[own[1].name, own[2].name] += sample.values[0]

    assert set(chains) == {LARGER, SMALLER}
    margin = 7 * math.sqrt(0.75 * 0.25 / chains.total())
    assert chains[LARGER] / chains.total() == pytest.approx(0.75, abs=margin)


def test_inlined_overloads_are_told_apart_too(queried):
    inlined = {frame.name for frame in queried["c2"].pprof.frames if frame.inlined}
    assert {LARGER[1], SMALLER[1]} <= inlined


def test_folded_names_stay_plain(queried):
    for each in queried.values():
        own = {name for name in each.folded.frames if name.startswith("Overloads.")}
        assert own == {"Overloads.main", "Overloads.visit", "Overloads.step"}
