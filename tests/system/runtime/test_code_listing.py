"""The code that a JVM had before the helper came, and a code cache that fills afterwards."""

import contextlib
import re
import struct

import pytest

from checks import foreign_files, share
from outcomes import run_and_kill_behind_the_back_of, try_all
from rigs.collector import Collector
from rigs.paths import BUILD

SPY = "-agentpath:/app/jvmti_spy.so"
WRITER_CURRENT = 2


def read_map(path):
    """Its whole lines, as (start, end, name)."""
    rows = [line.split(" ", 2) for line in path.read_text().split("\n")[:-1]]
    return [(int(start, 16), int(start, 16) + int(size, 16), name) for start, size, name in rows]


def writer_status(jvm):
    """From the control page of jvmhelper/control.h."""
    [page] = [each for each in (jvm.proc / "map_files").iterdir() if is_control_page(each)]
    return struct.unpack_from("<20xI", page.read_bytes())[0]


def is_control_page(link):
    with contextlib.suppress(FileNotFoundError):
        return "memfd:jprof-helper" in str(link.readlink())


def method_of(name):
    """JVMTI mixes up the names of MethodHandle's intrinsics."""
    return re.sub(r"^(linkTo\w+|invokeBasic)$", "intrinsic", name.rpartition(".")[2])


def is_name_for(jvms, ours):
    """JDK 26 puts words around a stub's name, and an adapter's event adds its signature."""
    if "table stub" in jvms:  # Memory has only their blob.
        return "table" in ours
    return ours.removeprefix("[stub] ") in jvms or ours.startswith(jvms)


def is_stub(line):
    return line[2].startswith("[stub]")


def assert_has_all_that_the_jvm_lists(jvm):
    jvm.release()
    jvm.wait_for_output("listed\n")
    listed = read_map(jvm.root / "tmp/listed-by-jvm")
    methods = [line for line in listed if not is_stub(line)]
    assert len(methods) > 100

    def missing_methods():  # The event of the newest may be on its way.
        ends = {(start, method_of(name)): end for start, end, name in read_map(jvm.perf_map)}
        return [name for start, end, name in methods if ends.get((start, method_of(name)), 0) < end]

    jvm.wait_until(lambda: not missing_methods(), f"lines for {missing_methods()}")
    stubs = [line for line in read_map(jvm.perf_map) if is_stub(line)]
    for start, end, name in filter(is_stub, listed):
        if not re.search("temporary CodeBuffer|Compile::", name):  # Nothing runs in those.
            names = [ours for low, high, ours in stubs if low <= (start + end) // 2 < high]
            assert any(is_name_for(name, ours) for ours in names), (name, names)


def test_the_map_has_the_older_code_without_generate_events(node, jdk):
    jvm = jdk.start(node, "Listed", [SPY, *jdk.helper_flags])
    collector = Collector(node, "--all")
    collector.wait_for_helper(jvm)

    assert_has_all_that_the_jvm_lists(jvm)
    assert jvm.output() == "ready\nlisted\n"


@pytest.mark.jdks(25, 27)
def test_adapters_from_an_aot_cache_are_listed_by_their_usual_name(node, jdk):
    jvm = jdk.with_aot_cache().start(node, "Split", jdk.helper_flags)
    Collector(node, "--all").wait_for_helper(jvm)

    names = [name for _, _, name in read_map(jvm.perf_map)]
    assert names.count("[stub] I2C/C2I adapters") > 100
    assert [name for name in names if re.fullmatch(r"\[stub\] [LIJFD]*", name)] == []


@pytest.mark.two_jdks
def test_under_agentpath_the_map_is_whole_and_jdk_8_is_not_asked(node, jdk):
    helper = {"/helper.so": BUILD / "libjprof-helper.so"}
    jvm = jdk.start(node, "Listed", [SPY, "-agentpath:/helper.so"], mounts=helper)

    assert_has_all_that_the_jvm_lists(jvm)
    assert ("GenerateEvents" in jvm.output()) == (jdk.release > 8)


@pytest.mark.usual_jdks(8)
def test_the_listing_names_older_code_after_a_kill(node, jdk):
    """Work.spin is compiled before the load, and first sampled while the collector is paused."""
    flags = ["-Xbatch", "-XX:TieredStopAtLevel=1", "-Dspin=true", *jdk.helper_flags]
    jvm = jdk.start(node, "Listed", flags)
    collector = Collector(node, "--all")
    collector.wait_for_helper(jvm)
    assert "Work.spin" in jvm.perf_map.read_text()

    stacks = run_and_kill_behind_the_back_of(collector, jvm)
    assert share(stacks.through("Work.spin"), stacks) >= 0.7, stacks.commonest()


def small_tmp(bundle):
    tmp = {"destination": "/tmp", "type": "tmpfs", "source": "tmpfs", "options": ["size=1100k"]}
    bundle.config["mounts"].append(tmp)


def test_a_listing_may_take_only_half_of_the_space_in_tmp(node, debian_jdk):
    flags = ["-Xbatch", "-XX:TieredStopAtLevel=1", "-Dclasses=1700"]  # About 600 KB of lines.
    jvm = debian_jdk.start(node, "Listed", flags, shape=small_tmp)
    collector = try_all(node, debian_jdk)

    [described] = collector.stop().profile(jvm.id).summary["jvms"]
    assert described["helper"] == "failed"
    assert "its perf map reached its limit" in described["reason"]
    assert foreign_files(jvm) == []
    assert jvm.output() == "ready\n"


@pytest.mark.usual_jdks(8)
def test_the_helper_stops_when_the_code_cache_fills(node, jdk):
    eager = [
        "-XX:TieredStopAtLevel=3",
        "-XX:Tier3InvocationThreshold=1",
        "-XX:Tier0InvokeNotifyFreqLog=0",
    ]
    flags = ["-XX:ReservedCodeCacheSize=12m", *eager, *jdk.helper_flags]
    jvm = jdk.start(node, "JavacLoop", flags)
    collector = Collector(node, "--all")
    collector.wait_for_helper(jvm)
    jvm.release()
    jvm.wait_until(lambda: writer_status(jvm) != WRITER_CURRENT, "the helper to stop")
    jvm.wait_for_cpu(0.1)  # A line may have been in the making.
    size = jvm.perf_map.stat().st_size
    jvm.wait_for_cpu(0.5)
    assert jvm.perf_map.stat().st_size == size
    assert jvm.perf_map.read_text().count("com.sun.tools.javac") > 100

    [described] = collector.stop().profile(jvm.id).summary["jvms"]
    assert described["helper"] == "loaded"
    assert "the helper stopped, as the code cache became two thirds full" in described["reason"]
    assert described["reason"] in collector.stderr.read_text()
    assert foreign_files(jvm) == []
