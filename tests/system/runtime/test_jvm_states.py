"""Each state that a running JVM can be in, on every JDK: one recording for each group of states."""

import contextlib
import os
import re
import signal
from dataclasses import dataclass, field

import pytest

from checks import FAST, FASTER, assert_untouched
from conftest import usual_jdks
from outcomes import FASTER_CPU_SECONDS, Outcome, finish, run_all, try_all
from rigs.collector import Collector
from rigs.container import Container
from rigs.footprint import thread_names, wait_for_thread_names
from rigs.held_thread import HeldThread
from rigs.node import Node
from rigs.paths import BUILD, CACHE, CHECKOUT
from rigs.task_limit import no_more_tasks
from rigs.waiting import wait_until

LISTENING = "-XX:+StartAttachListener"
OTHER_MAP = "1000 10 written by another tool\n"
ASYNC_PROFILER = CACHE / "async-profiler/linux-x64/libasyncProfiler.so"
AGENTPATH = {"mounts": {"/helper.so": BUILD / "libjprof-helper.so"}}


def start(node, jdk, *flags, **options):
    return jdk.start(node, "Split", [*flags, *jdk.helper_flags], **options)


def start_embedded(node, jdk, *flags):
    options = ["-Djava.class.path=/app/classes", *flags, *jdk.helper_flags]
    embedder = ["/app/embedder"]
    if (jdk.home / "lib/libc.so.6").exists():  # Its libjvm.so needs that libc.
        embedder[:0] = ["/opt/java/lib/ld-linux-x86-64.so.2", "--library-path", "/opt/java/lib"]
    jvm = Container(node, *embedder, jdk.libjvm, "Split", *options, mounts=jdk.mounts)
    jvm.wait_for_output("ready\n")
    return jvm


def with_seccomp(action, *calls):
    """Like any filter that libseccomp makes, it also kills for calls of other architectures."""
    rules = [{"names": calls, "action": f"SCMP_ACT_{action}"}]
    profile = {"defaultAction": "SCMP_ACT_ALLOW", "syscalls": rules}

    def shape(bundle):
        bundle.config["linux"]["seccomp"] = profile
        bundle.config["process"]["noNewPrivileges"] = True

    return {"shape": shape}


def start_before_its_listener(node, jdk, *flags):
    """As in the moment before its listener starts: here that has failed to bind the socket."""
    obstacle = "tmp/.java_pid1.tmp"
    jvm = start(node, jdk, *flags, shape=lambda bundle: (bundle.root / obstacle).mkdir())
    wait_for_thread_names(jvm)
    jvm.wait_until(lambda: "Attach Listener" not in thread_names(jvm), "its listener to give up")
    (jvm.root / obstacle).rmdir()
    return jvm


# These change a running JVM for as long as the collector tries to attach.


@contextlib.contextmanager
def stopped(node, jvm):
    os.kill(int(jvm.proc.name), signal.SIGSTOP)
    wait_until(lambda: "T (stopped)" in (jvm.proc / "status").read_text(), "the JVM to stop")
    yield
    os.kill(int(jvm.proc.name), signal.SIGCONT)


@contextlib.contextmanager
def frozen(node, jvm):
    switch = node.cgroup / jvm.cgroup.lstrip("/") / "cgroup.freeze"
    switch.write_text("1")
    try:
        yield
    finally:
        switch.write_text("0")


@contextlib.contextmanager
def socket_deleted(node, jvm):
    socket = jvm.root / "tmp/.java_pid1"
    jvm.wait_until(socket.exists, "the attach socket")
    socket.unlink()
    yield


@contextlib.contextmanager
def map_of_another_tool(node, jvm):
    jvm.perf_map.write_text(OTHER_MAP)
    yield


def limited(limit, usage):
    @contextlib.contextmanager
    def change(node, jvm):
        user = jvm.proc.stat().st_uid  # As its own user, which takes no capability.
        as_user = ["setpriv", f"--reuid={user}", f"--regid={user}", "--clear-groups"]
        prlimit = [*as_user, "prlimit", "--pid", jvm.pid]
        before = node.run(*prlimit, limit, "--output=SOFT", "--noheadings").stdout.strip()
        node.run(*prlimit, f"{limit}={usage(jvm)}:").check_returncode()
        yield
        node.run(*prlimit, f"{limit}={before}:")

    return change


def mapped_bytes(key):
    return lambda jvm: 1024 * int(
        re.search(rf"{key}:\s+(\d+)", (jvm.proc / "status").read_text())[1]
    )


@dataclass
class State:
    flags: tuple = ()
    options: dict = field(default_factory=dict)
    change: object = lambda node, jvm: contextlib.nullcontext()
    start: object = start
    reason: str | None = None  # Why the helper is skipped, if it is.
    note: str | None = None
    files: tuple = ()


STATES = {
    "Xrs": State(["-Xrs"]),
    "Xrs, socket deleted": State(["-Xrs"], change=socket_deleted, reason="socket was removed"),
    "socket deleted": State([LISTENING], change=socket_deleted, reason="socket was removed"),
    "attach disabled": State(["-XX:+DisableAttachMechanism"], reason="DisableAttachMechanism"),
    "stopped": State(change=stopped, reason="is stopped"),
    "frozen": State(change=frozen, reason="is frozen"),
    "pids.max": State(change=no_more_tasks, reason="raise pids.max"),
    "embedded": State(start=start_embedded, reason="not started by the java launcher"),
    "embedded, listening": State([LISTENING], start=start_embedded),
    "another tool's map": State(
        change=map_of_another_tool, reason="another tool wrote", files=["perf-1.map"]
    ),
    "agentpath": State(
        ["-agentpath:/helper.so"], AGENTPATH, note="by -agentpath", files=["perf-1.map"]
    ),
    "seccomp kills on other calls": State(options=with_seccomp("KILL_PROCESS", "reboot")),
}

# What happens in these does not depend on the JDK.
STATES_OF_ONE_JDK = {
    "dynamic loading disabled": State(
        ["-XX:-EnableDynamicAgentLoading"], reason="-XX:-EnableDynamicAgentLoading"
    ),
    "Xrs, not listening": State(
        ["-Xrs"], start=start_before_its_listener, reason="but has no attach socket"
    ),
    "about to listen": State(
        [LISTENING], start=start_before_its_listener, reason="but has no attach socket"
    ),
    "RLIMIT_NPROC": State(
        options={"user": 61234},
        change=limited("--nproc", lambda jvm: len(thread_names(jvm))),
        reason="raise RLIMIT_NPROC",
    ),
    "RLIMIT_NOFILE": State(
        change=limited("--nofile", lambda jvm: len(os.listdir(jvm.proc / "fd")) + 1),
        reason="raise RLIMIT_NOFILE",
    ),
    "RLIMIT_AS": State(change=limited("--as", mapped_bytes("VmSize")), reason="raise RLIMIT_AS"),
    "RLIMIT_DATA": State(
        change=limited("--data", mapped_bytes("VmData")), reason="raise RLIMIT_DATA"
    ),
    "agentpath, attach disabled": State(
        ["-agentpath:/helper.so", "-XX:+DisableAttachMechanism"],
        AGENTPATH,
        note="by -agentpath",
        files=["perf-1.map"],
    ),
    "seccomp kills the listener": State(
        options=with_seccomp("KILL_PROCESS", "chown"), reason="calling chown"
    ),
    "seccomp kills the helper": State(
        options=with_seccomp("KILL_PROCESS", "memfd_create"), reason="calling memfd_create"
    ),
    "seccomp kills a thread, listening": State(
        [LISTENING], with_seccomp("KILL", "flock"), reason="calling flock"
    ),
    "seccomp traps": State(options=with_seccomp("TRAP", "flock"), reason="calling flock"),
}


@dataclass
class Seen:
    outcome: Outcome
    has_listener: bool
    perf_map: str | None

    @classmethod
    def of(cls, jvm, outcome):
        has_listener = outcome.is_alive and "Attach Listener" in thread_names(jvm)
        perf_map = jvm.perf_map.read_text() if jvm.perf_map.exists() else None
        return cls(outcome, has_listener, perf_map)


def record(jdk, states):
    """What became of a JVM in each state, by the state's name."""
    with Node() as node, contextlib.ExitStack() as changes:
        jvms = {
            name: state.start(node, jdk, *state.flags, **state.options)
            for name, state in states.items()
        }
        for name, jvm in jvms.items():
            changes.enter_context(states[name].change(node, jvm))
        collector = try_all(node, jdk, frequency=FASTER)
        changes.close()
        run_all(jvms.values(), FASTER_CPU_SECONDS)
        outcomes = finish(collector, jvms.values())
        return {name: Seen.of(jvm, outcomes[jvm]) for name, jvm in jvms.items()}


def check(state, seen):
    if state.reason:
        seen.outcome.assert_told("skipped", state.reason, files=state.files)
    else:
        seen.outcome.assert_loaded(state.note, files=state.files)
    if state.start is start_before_its_listener:
        assert not seen.has_listener
    elif state.reason or state.note:
        assert seen.has_listener == bool({LISTENING, "-Xrs"} & set(state.flags))


@pytest.fixture(scope="module")
def outcomes(jdk):
    return record(jdk, STATES)


@pytest.fixture(scope="module")
def outcomes_of_one_jdk(debian_jdk):
    return record(debian_jdk, STATES_OF_ONE_JDK)


@pytest.mark.parametrize("name", STATES)
@pytest.mark.two_jdks
def test_a_jvm_in_this_state_is_profiled_and_unharmed(outcomes, name):
    check(STATES[name], outcomes[name])


@pytest.mark.two_jdks
def test_the_map_of_another_tool_is_unchanged(outcomes):
    assert outcomes["another tool's map"].perf_map == OTHER_MAP


@pytest.mark.two_jdks
def test_the_map_of_agentpath_stays_and_is_current(outcomes):
    assert " Work.spin\n" in outcomes["agentpath"].perf_map


@pytest.mark.parametrize("name", STATES_OF_ONE_JDK)
def test_a_jvm_under_this_restriction_is_profiled_and_unharmed(outcomes_of_one_jdk, name):
    check(STATES_OF_ONE_JDK[name], outcomes_of_one_jdk[name])


FULL_HOSTS = {
    "kernel.threads-max": {"sys/kernel/threads-max": "20"},
    "kernel.pid_max": {"sys/kernel/pid_max": "301"},
    "vm.max_map_count": {"sys/vm/max_map_count": "150"},
    "vm.overcommit_ratio": {
        "sys/vm/overcommit_memory": "2",
        "meminfo": "CommitLimit: 4000000 kB\nCommitted_AS: 3900000 kB",
    },
}


@pytest.mark.parametrize("setting", FULL_HOSTS)
def test_no_thread_is_asked_of_a_jvm_on_a_full_host(node, debian_jdk, setting):
    """The machine's own limits stay as they are: files cover those in the node's /proc."""
    jvm = start(node, debian_jdk)
    for path, text in FULL_HOSTS[setting].items():
        cover = node.folder / os.path.basename(path)
        cover.write_text(f"{text}\n")
        node.run("mount", "--bind", cover, f"/proc/{path}").check_returncode()
    collector = Collector(node, "--all", FAST)
    run_all([jvm])
    finish(collector, [jvm])[jvm].assert_told("skipped", f"raise {setting}")
    assert_untouched(jvm)


def test_the_seccomp_check_knows_each_call_of_the_helper():
    sources = "".join(path.read_text() for path in (CHECKOUT / "jvmhelper").iterdir())
    made = set(re.findall(r"SYSTEM_CALL\((\w+), [^.]", sources))
    check = (CHECKOUT / "userspace/runtime/hotspot/attach/seccomp.c").read_text()
    assert "memfd_create" in made
    assert made <= set(re.findall(r"CALL\((\w+)\)", check))


def test_a_seccomp_filter_that_cannot_be_read_is_taken_to_kill(node, debian_jdk):
    jvm = start(node, debian_jdk, **with_seccomp("KILL_PROCESS", "memfd_create"))
    with HeldThread(jvm, "Signal Dispatch"):  # As by a debugger.
        collector = try_all(node, debian_jdk)
        run_all([jvm])
        outcome = finish(collector, [jvm])[jvm]
    outcome.assert_told("skipped", "cannot be read")
    assert_untouched(jvm)


def test_a_seccomp_filter_that_refuses_the_helper_only_fails_the_load(node):
    jdks = usual_jdks(17, 21)
    jvms = [start(node, jdk, **with_seccomp("ERRNO", "memfd_create")) for jdk in jdks]
    collector = try_all(node, jdks[0])
    run_all(jvms)
    for outcome in finish(collector, jvms).values():
        outcome.assert_told("failed", "did not load the helper")


def test_a_jdk_that_the_helper_can_crash_never_gets_it(node, unsafe_jdk, debian_jdk):
    jvms = [start(node, unsafe_jdk), start(node, unsafe_jdk, "-agentpath:/helper.so", **AGENTPATH)]
    collector = try_all(node, debian_jdk, "--helper=always")
    run_all(jvms)
    for jvm, outcome in finish(collector, jvms).items():
        outcome.assert_told("skipped", "the helper can crash JDK")
        assert_untouched(jvm)


def test_async_profiler_and_the_helper_work_side_by_side(node):
    jdks = usual_jdks(11, 25)
    if not ASYNC_PROFILER.exists():
        pytest.skip("no async-profiler: `make test` needs mvn for it")
    agent = "-agentpath:/other.so=start,event=itimer,loglevel=warn,collapsed,file=/profile.txt"
    jvms = [start(node, jdk, agent, mounts={"/other.so": ASYNC_PROFILER}) for jdk in jdks]
    collector = Collector(node, "--all", FAST)
    for jvm in jvms:
        collector.wait_for_helper(jvm)
    run_all(jvms)

    for jvm, outcome in finish(collector, jvms).items():
        outcome.assert_loaded()
        os.kill(int(jvm.proc.name), signal.SIGTERM)
    for jvm in jvms:
        jvm.wait()
        assert "Split.main;Split.threeQuarters;Work.spin" in (jvm.root / "profile.txt").read_text()
