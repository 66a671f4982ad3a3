"""One workload, run in each way that a JVM can: every frame has its tier, file and line."""

from collections import Counter

import pytest

from checks import WARM, most_by_chance
from rigs.collector import Collector
from rigs.node import Node
from rigs.paths import CHECKOUT
from rigs.pprof import Pprof

SOURCE = (CHECKOUT / "tests/workloads/java/HotLines.java").read_text().splitlines()
LOOPS = ("inOwnLoop", "inCallee", "inTwoLoops")
ENOUGH_PER_LOOP = 150

# With -Xbatch a method waits for its compiler, however busy the machine is.
EVERY_WAY = ["-Xbatch", "-Dbudget.ms=400"]
FINE_POSITIONS = ["-XX:+UnlockDiagnosticVMOptions", "-XX:+DebugNonSafepoints"]
ONLY_C2 = ["-XX:-TieredCompilation"]
JVMCI = ["-XX:+UnlockExperimentalVMOptions", "-XX:+EnableJVMCI"]


def has_jvmci(jdk):
    return 8 < jdk.release < 27


@pytest.fixture(scope="module")
def recorded(jdk):
    flags = {
        "interpreted": ["-Xint"],
        "c1": ["-XX:TieredStopAtLevel=1", *FINE_POSITIONS],
        "c2": [*ONLY_C2, *FINE_POSITIONS],
        "coarse": [*ONLY_C2, *(JVMCI if has_jvmci(jdk) else [])],
    }
    with Node() as node:
        jvms = {way: jdk.start(node, "HotLines", [*EVERY_WAY, *flags[way]]) for way in flags}
        collector = Collector(node, "--all", WARM, "--helper=never")
        for jvm in jvms.values():
            jvm.release()
        for jvm in jvms.values():
            jvm.wait_for_output("done\n")
        report = collector.stop()
        return {
            way: Pprof(report.folder / report.profile(jvm.id).summary["files"]["pprof"])
            for way, jvm in jvms.items()
        }


def frames_of(pprof, method):
    """One for each sample that is in the method."""
    name = f"Divider.{method}"
    found = []
    for sample in pprof.samples:
        found += [frame for frame in sample.frames if frame.name == name] * sample.values[0]
    assert len(found) >= ENOUGH_PER_LOOP
    return found


def hot_line(method):
    [number] = [n for n, line in enumerate(SOURCE, start=1) if line.endswith(f"hot in {method}")]
    return number


def assert_tier(pprof, tier):
    tiers = Counter(frame.mapping.file for loop in LOOPS for frame in frames_of(pprof, loop))
    assert set(tiers) <= {"[java interpreted]", f"[java {tier}]"}
    assert tiers.total() - tiers[f"[java {tier}]"] <= most_by_chance(0.05 * tiers.total())


@pytest.mark.parametrize("way", ["interpreted", "c1", "c2"])
def test_code_has_the_tier_that_the_flags_allow(recorded, way):
    assert_tier(recorded[way], way)


def test_with_jvmci_no_code_is_said_to_be_c2s(recorded, jdk):
    assert_tier(recorded["coarse"], "compiled" if has_jvmci(jdk) else "c2")


@pytest.mark.parametrize("way", ["interpreted", "c1", "c2"])
def test_the_hot_line_has_most_of_its_methods_samples(recorded, way):
    for method in (*LOOPS, "divide"):
        lines = Counter(frame.line for frame in frames_of(recorded[way], method))
        assert lines[hot_line(method)] > lines.total() / 2, (method, lines)
        elsewhere = lines.total() - lines[hot_line(method)]
        assert way == "interpreted" or elsewhere <= most_by_chance(0.1 * lines.total()), lines
    inlined = Counter(frame.inlined for frame in frames_of(recorded[way], "divide"))
    assert (inlined[True] > inlined[False]) == (way != "interpreted")


def test_without_fine_positions_no_other_line_is_blamed(recorded):
    """The other lines of a loop do run, and take about 1% of its time."""
    for method in LOOPS:
        frames = frames_of(recorded["coarse"], method)
        others = [frame.line for frame in frames if frame.line not in (0, hot_line(method))]
        assert len(others) <= most_by_chance(0.02 * len(frames)), (method, Counter(others))


def test_the_source_file_is_the_recorded_one(recorded):
    for pprof in recorded.values():
        files = {frame.file for frame in pprof.frames if frame.name.startswith("Divider.")}
        assert files == {"HotLines.java"}
