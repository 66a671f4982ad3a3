"""--fine-inlining: what the flag gives, and in which JVMs it is set, and for how long."""

import re
from types import SimpleNamespace

import pytest

from conftest import require_jdk
from outcomes import start_all
from rigs.agent import Agent
from rigs.bundle import with_fuse
from rigs.collector import Collector
from rigs.inlining import flag_byte, record_split
from rigs.jdk import UNTESTED_RELEASE
from rigs.node import Node
from rigs.paths import CHECKOUT

OPTIONS = ("--all", "--fine-inlining", "--helper=never")
UNLOCK = "-XX:+UnlockDiagnosticVMOptions"
ORDINARY = ("plain", "of another user", "read through a child", "late")


@pytest.mark.two_jdks
def test_inlined_steps_get_their_share(jdk):
    """test_true_names.py shows that they get none without."""
    split = record_split(jdk, "InlinedSteps", "with --fine-inlining", 2)
    assert (split.larger, split.smaller) == pytest.approx((0.75, 0.25), abs=0.07)
    assert split.coarse < 0.05


def confined_as_the_systemd_unit():
    """No root, and no CAP_DAC_OVERRIDE, without which only its owner opens a process's memory."""
    unit = (CHECKOUT / "examples/systemd/jprof-bpf.service").read_text()
    [names] = re.findall(r"^AmbientCapabilities=(.*)", unit, re.M)
    capabilities = names.replace("CAP_", "+").lower().replace(" ", ",")
    sets = [f"--{each}=-all,{capabilities}" for each in ("inh-caps", "ambient-caps")]
    return ["setpriv", "--reuid=4321", "--regid=4321", "--clear-groups", "--no-new-privs", *sets]


@pytest.fixture(scope="module")
def run(debian_jdk):
    """A recording, and then an agent that outlasts it."""
    jdk, untested = debian_jdk, require_jdk(UNTESTED_RELEASE)
    options = {
        "plain": {},
        "of another user": {"user": 1000},
        "read through a child": {"shape": with_fuse},
        "off": {"command": jdk.command("Split", [UNLOCK, "-XX:-DebugNonSafepoints"])},
        "on": {"command": jdk.command("Split", [UNLOCK, "-XX:+DebugNonSafepoints"])},
        "full": {"command": jdk.command("Split", ["-XX:ReservedCodeCacheSize=3m"])},
        "untested": {"command": untested.command("Split"), "mounts": untested.mounts},
    }
    with Node() as node:
        jvms = start_all(node, jdk, options)

        def flags():
            return {name: flag_byte(jvm) for name, jvm in jvms.items()}

        def wait_until_set():
            for jvm in map(jvms.get, ORDINARY):
                jvm.wait_until(lambda jvm=jvm: flag_byte(jvm), "the flag")
            return flags()

        collector = Collector(node, *OPTIONS, "--frequency=999")
        jvms["late"] = jdk.start(node, "Split")
        during = wait_until_set()
        store = node.folder / "store"
        store.mkdir()
        node.run("chown", "4321", store).check_returncode()
        agent = Agent(node, *OPTIONS, store=store, wrapper=confined_as_the_systemd_unit())
        collector.stop()
        with_agent_alone = wait_until_set()
        agent.stop()
        return SimpleNamespace(
            ids={name: jvm.id for name, jvm in jvms.items()},
            during=during,
            with_agent_alone=with_agent_alone,
            after=flags(),
            outputs={jvm.output() for jvm in jvms.values()},
            logs=[each.stderr.read_text() for each in (collector, agent)],
        )


def set_in(flags):
    return {name for name, byte in flags.items() if byte}


def test_it_is_set_only_where_that_is_allowed(run):
    assert set_in(run.during) == {*ORDINARY, "on"}
    assert run.outputs == {"ready\n"}


def test_a_confined_agent_takes_over_when_the_first_collector_ends(run):
    assert run.with_agent_alone == run.during


def test_in_the_end_only_the_users_own_flag_is_set(run):
    assert set_in(run.after) == {"on"}


def test_each_refusal_is_one_line_with_its_place_and_cause(run):
    causes = {
        "off": "it runs with -XX:-DebugNonSafepoints",
        "full": r"its code cache is \d+% full",
        "untested": f"that is untested on JDK {UNTESTED_RELEASE}",
    }
    for log in run.logs:
        assert len(re.findall("fine inlining|keeps Debug", log)) == len(causes), log
        for name, cause in causes.items():
            place = rf"warning: JVM \d+ in \S*{run.ids[name][:12]}\S*"
            assert re.search(f"{place} gets no fine inlining: {cause}", log), log


def test_it_is_cleared_when_the_code_cache_fills(node, debian_jdk):
    """It grows from 2.7 to 7.4 MB, and no further: a JVM may end if its cache is all full."""
    compile_all = ["-Xcomp", "-XX:TieredStopAtLevel=3", "-XX:+UseG1GC", "-XX:-UseCodeCacheFlushing"]
    flags = ["-XX:ReservedCodeCacheSize=9m", "-Dbudget.ms=1", *compile_all]
    jvm = debian_jdk.start(node, "Chains", flags)
    collector = Collector(node, *OPTIONS)
    jvm.wait_until(lambda: flag_byte(jvm), "the flag")
    jvm.release()
    jvm.wait_until(lambda: not flag_byte(jvm), "the flag to be cleared")
    collector.stop()
    assert "gets no more fine inlining: its code cache is" in collector.stderr.read_text()
