"""JVMs that cannot be walked, and releases that are newer than those tested."""

import json
import shutil
from types import SimpleNamespace

import pytest

from bystander import run_round, start_rounds
from checks import ENOUGH_SAMPLES, FAST, assert_untouched
from cli.test_list import rows_of, run_list
from outcomes import run_all
from rigs.agent import Agent
from rigs.collector import Collector
from rigs.jdk import DEBIAN_RELEASE, RELEASES, UNTESTED_RELEASE, Jdk, find_jdk
from rigs.metrics import ADDRESS, scrape
from rigs.node import Node
from rigs.paths import CACHE, WORKLOADS

UNTESTED = f"warning: JDK {UNTESTED_RELEASE} is newer than {RELEASES[-1]}"
CAUSES = {"zero": "it is HotSpot's Zero VM", "openj9": "it is OpenJ9", "32_bit": "a 32-bit JVM"}
I386_LOADER = ("/opt/java/bin/ld-linux.so.2", "--library-path", "/opt/java/lib")


def untested_jdk():
    return find_jdk(UNTESTED_RELEASE) or pytest.skip(f"no JDK {UNTESTED_RELEASE}")


def start_jre(node, name, **options):
    home = CACHE / f"jre-{name}"
    if not home.exists():
        pytest.skip(f"no {home.name}: `make test` fetches it from Debian")
    return Jdk(DEBIAN_RELEASE, home).start(node, "Split", **options)


def with_files_of_openj9(folder):
    """No OpenJ9 is packaged, so a native program loads libraries with its names."""
    for name in ("libjvm.so", "libj9vm29.so"):
        shutil.copy(WORKLOADS / "libstep.so", folder / name)


@pytest.fixture(scope="module")
def scene():
    with Node() as node:
        jdk = untested_jdk()
        new = [jdk.start(node, "Split", jdk.helper_flags) for _ in range(2)]
        odd = {
            "zero": start_jre(node, "zero", flags=["-XXaltjvm=/opt/java/lib/zero"]),
            "32_bit": start_jre(node, "i386", wrapper=I386_LOADER),
            "openj9": start_rounds(node, with_files_of_openj9),
        }
        seen = SimpleNamespace(new=new, odd=odd, table=run_list(node))
        seen.listed = {
            each["container_id"]: each["jvms"]
            for each in json.loads(run_list(node, "--json").stdout)["profiles"]
        }

        collector = Collector(node, "--all", FAST)
        agent = Agent(node, "--window=0.2", "--helper=auto", "--listen", ADDRESS)
        run_round([odd["openj9"]])
        busy = [*new, odd["zero"], odd["32_bit"]]
        run_all(busy)
        for jvm in busy:
            jvm.freeze()
        agent.wait_for_windows(3)
        seen.metrics = scrape(node)
        agent.stop()
        seen.report = collector.stop()
        seen.logs = {"terminal": collector.stderr.read_text(), "agent": agent.stderr.read_text()}
        yield seen


@pytest.mark.parametrize("log", ["terminal", "agent"])
def test_a_newer_release_gets_one_warning(scene, log):
    assert scene.logs[log].count(UNTESTED) == 1


def test_a_newer_release_gets_no_helper_and_list_foretells_that(scene):
    assert scene.table.stderr.count(UNTESTED) == 1
    for jvm in scene.new:
        [recorded] = scene.report.profile(jvm.id).summary["jvms"]
        [listed] = scene.listed[jvm.id]
        assert (listed["untested"], listed["unwalkable"]) == (True, None)
        assert listed["helper"] == recorded["helper"] == "skipped"
        assert listed["reason"] == recorded["reason"]
        assert f"untested on JDK {UNTESTED_RELEASE}" in recorded["reason"]
        assert_untouched(jvm)


def test_a_newer_release_gets_the_helper_if_asked(node):
    jdk = untested_jdk()
    jvm = jdk.start(node, "Split", jdk.helper_flags)
    Collector(node, "--all", "--helper=always").wait_for_helper(jvm)
    jvm.release()
    jvm.wait_until(lambda: b"Work.spin" in jvm.perf_map.read_bytes(), "a new method in the map")


@pytest.mark.parametrize("log", ["terminal", "agent"])
@pytest.mark.parametrize("kind", CAUSES)
def test_an_unwalkable_jvm_is_named_once_with_its_container(scene, kind, log):
    jvm = scene.odd[kind]
    [warning] = [line for line in scene.logs[log].splitlines() if CAUSES[kind] in line]
    assert warning.startswith(f"warning: JVM {jvm.pid} in {jvm.id[:12]} ")


@pytest.mark.parametrize("kind", CAUSES)
def test_list_names_an_unwalkable_jvm(scene, kind):
    jvm = scene.odd[kind]
    [listed] = scene.listed[jvm.id]
    assert (listed["unwalkable"], listed["untested"], listed["helper"]) == (kind, False, "skipped")
    assert CAUSES[kind] in listed["reason"]
    [row] = [row for row in rows_of(scene.table) if row[0] == jvm.id[:12]]
    assert row[4].lower().startswith(kind.replace("_", "-"))


@pytest.mark.parametrize("kind", CAUSES)
def test_no_stack_of_an_unwalkable_jvm_counts_as_whole(scene, kind):
    stacks = scene.report.profile(scene.odd[kind].id).stacks
    assert stacks.samples >= ENOUGH_SAMPLES
    assert stacks.whole().samples == 0, stacks.whole().commonest()


def test_an_unwalkable_jvm_is_not_signalled(scene):
    assert_untouched(scene.odd["zero"])
    assert_untouched(scene.odd["32_bit"])


def test_the_metrics_count_both(scene):
    counts = {name: value for name, value in scene.metrics.items() if "_jvms" in name}
    assert counts == {
        'jprof_unwalkable_jvms{cause="openj9"}': 1,
        'jprof_unwalkable_jvms{cause="zero"}': 1,
        'jprof_unwalkable_jvms{cause="32_bit"}': 1,
        'jprof_unwalkable_jvms{cause="other"}': 0,
        "jprof_untested_jvms": 2,
    }
