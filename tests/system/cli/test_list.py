"""`jprof-bpf list` foretells what a recording does, and changes nothing."""

import contextlib
import json
import os
import re
import signal
import tempfile
from pathlib import Path
from subprocess import PIPE
from types import SimpleNamespace

import pytest

from checks import MARKER, assert_untouched
from outcomes import run_all, start_all, try_all
from rigs.container import Container
from rigs.footprint import thread_names, threads, wait_for_thread_names
from rigs.jdk import UNSAFE_VERSIONS, find_jdk
from rigs.node import Node
from rigs.node_files import SECRET, NodeFiles, Pod
from rigs.paths import JPROF_BPF, WORKLOADS
from rigs.task_limit import no_more_tasks
from runtime.test_container_shapes import read_only
from runtime.test_jvm_states import AGENTPATH, LISTENING, OTHER_MAP, with_seccomp
from system.test_changed_files import overlay
from system.test_served_filesystem import with_fuse

IDLE = ("sh", "-c", "echo ready; read _")
IDENTITY = ("name", "cgroup", "container_id", "container", "image", "pod", "namespace", "pod_uid")

# The helper's outcome, words of the reason, and the checks that are left out.
FORECASTS = {
    "jdk8": ("loaded", None, []),
    "jdk17": ("loaded", None, []),
    "jdk21": ("skipped", "prints a warning", []),
    "jdk25-enabled": ("loaded", None, []),
    "unsafe-release": ("skipped", "the helper can crash JDK", []),
    "attach-disabled": ("skipped", "DisableAttachMechanism", []),
    "listening": ("loaded", None, []),
    "read-only": ("skipped", "/tmp is not writable", []),
    "pids-max": ("skipped", "raise pids.max", []),
    "foreign-map": ("skipped", "another tool wrote", []),
    "leftover-map": ("loaded", None, ["map_lock"]),
    "agentpath": ("loaded", "by -agentpath", []),
    "agentpath-jdk21": ("loaded", "by -agentpath", []),
    "seccomp": ("loaded", None, ["seccomp"]),
    "seccomp-kills": ("loaded", None, ["seccomp"]),
    "seccomp-traced": ("skipped", "cannot be read", []),
    "renamed-libjvm": ("loaded", None, []),
    "given-fuse": ("loaded", None, []),
    "forking-daemon": ("skipped", "not started by the java launcher", []),
    "not-hotspot": ("skipped", "not a HotSpot JVM", []),
}
WITH_FILES_OF_THEIR_OWN = {
    *("listening", "foreign-map", "leftover-map", "agentpath", "agentpath-jdk21")
}


def run_list(node, *arguments, wrapper=()):
    result = node.run(*wrapper, JPROF_BPF, "list", *arguments)
    assert result.returncode == 0, result.stderr
    return result


def by_name(result):
    return {each["name"]: each for each in json.loads(result.stdout)["profiles"]}


def rows_of(result):
    return [re.split("  +", line) for line in result.stdout.partition("\n\n")[0].splitlines()]


def java(jdk, *flags, mounts=None, **options):
    command = jdk.command("Split", [f"-Dpassword={SECRET}", *flags])
    return {"command": command, "mounts": jdk.mounts | (mounts or {}), **options}


def trace_signal_thread(node, jvm):
    """As a debugger in the node does, until the node ends."""
    wait_for_thread_names(jvm)
    [tid] = [tid for tid, name in threads(jvm).items() if name == "Signal Dispatch"]
    status = jvm.proc / f"task/{tid}/status"
    tid_in_node = re.search(r"NSpid:.*\t(\d+)\t\d+\n", status.read_text())[1]
    node.start("strace", "-qq", "-o", "/dev/null", "-p", tid_in_node)
    jvm.wait_until(lambda: "TracerPid:\t0" not in status.read_text(), "the tracer")


def start_scene(node, jdks):
    jdk8, jdk17, jdk21, jdk25 = [each for each in jdks if each.release in (8, 17, 21, 25)]
    unsafe = find_jdk(UNSAFE_VERSIONS[0]) or pytest.skip("no JDK that the helper can crash")
    home = overlay(node, "renamed", jdk17.home)
    spinner = "echo ready; read _; while :; do :; done"
    options = {
        "jdk8": java(jdk8, user=1000),
        "jdk17": java(jdk17),
        "jdk21": java(jdk21),
        "jdk25-enabled": java(jdk25, *jdk25.helper_flags),
        "unsafe-release": java(unsafe),
        "attach-disabled": java(jdk17, "-XX:+DisableAttachMechanism"),
        "listening": java(jdk17, LISTENING),
        "read-only": java(jdk17, shape=read_only),
        "pids-max": java(jdk17),
        "foreign-map": java(jdk17),
        "leftover-map": java(jdk17),
        "agentpath": java(jdk17, "-agentpath:/helper.so", **AGENTPATH),
        "agentpath-jdk21": java(jdk21, "-agentpath:/helper.so", **AGENTPATH),
        "seccomp": java(jdk17, **with_seccomp("KILL_PROCESS", "reboot")),
        "seccomp-kills": java(jdk17, **with_seccomp("KILL_PROCESS", "chown")),
        "seccomp-traced": java(jdk17, **with_seccomp("KILL_PROCESS", "reboot")),
        "renamed-libjvm": java(jdk17, mounts={"/opt/java": home}),
        "given-fuse": java(jdk17, shape=with_fuse),
        "forking-daemon": {"command": ["forking_daemon", jdk17.libjvm]},
        "not-hotspot": {
            "command": ["env", "LD_PRELOAD=/libjvm.so", "sh", "-c", spinner],
            "mounts": {"/libjvm.so": WORKLOADS / "libstep.so"},
        },
    }
    jvms = start_all(node, jdk17, options)
    node.run("mv", "libjvm.so", ".nfs0001", cwd=home / "lib/server").check_returncode()
    jvms["foreign-map"].perf_map.write_text(OTHER_MAP)
    jvms["leftover-map"].perf_map.write_text(MARKER)
    trace_signal_thread(node, jvms["seccomp-traced"])
    jvms["listening"].wait_until((jvms["listening"].root / "tmp/.java_pid1").exists, "its socket")
    return jvms


def calls_of_list(node, *arguments):
    """The system calls of it and its children, but for those that end a slow child."""
    folder = Path(tempfile.mkdtemp(dir=node.folder))
    strace = ("strace", "-ff", "-qq", "-y", "-s0", "--signal=none", "-o", folder / "calls")
    run_list(node, *arguments, wrapper=strace)
    own_kills = tuple(f"kill({file.suffix[1:]}, SIGKILL)" for file in folder.iterdir())
    calls = [line for file in folder.iterdir() for line in file.read_text().splitlines()]
    # strace cannot name a call that its thread was killed just before making.
    return [call for call in calls if not call.startswith((*own_kills, "???("))]


def harm_to(jvm):
    try:
        assert_untouched(jvm)
    except AssertionError as harm:
        return harm
    return None


@pytest.fixture(scope="module")
def scene(jdks, debian_jdk):
    with Node() as node, contextlib.ExitStack() as changes:
        jvms = start_scene(node, jdks)
        files = NodeFiles(node.folder / "host")
        for name, jvm in jvms.items():
            files.add_docker_container(jvm.id, name)
        changes.enter_context(no_more_tasks(node, jvms["pids-max"]))
        root = f"--host-root={files.root}"

        seen = SimpleNamespace(ids={name: jvm.id for name, jvm in jvms.items()})
        seen.before = run_list(node, root, "--json")
        seen.calls = calls_of_list(node, root, "--json")
        seen.table = run_list(node, root)
        seen.always = by_name(run_list(node, root, "--json", "--helper=always", "--container=*21"))
        seen.never = by_name(run_list(node, root, "--json", "--helper=never"))
        seen.harm = {name: harm_to(jvms[name]) for name in set(jvms) - WITH_FILES_OF_THEIR_OWN}
        seen.listeners = {name for name in jvms if "Attach Listener" in thread_names(jvms[name])}
        seen.maps = [jvms[name].perf_map.read_text() for name in ("foreign-map", "leftover-map")]

        collector = try_all(node, debian_jdk, root)
        changes.close()
        seen.calls += calls_of_list(node, root, "--json", "--container=jdk17")
        seen.during = by_name(run_list(node, root, "--json", "--container=jdk17"))
        jvms["renamed-libjvm"].release()  # Only its samples show a recording that it is a JVM.
        collector.wait_for_helper(jvms["renamed-libjvm"])
        run_all(jvms.values(), cpu_seconds=0.05)
        seen.report = collector.stop()
        for name in set(jvms) - {"jdk17"}:  # They would only slow the rest down.
            os.kill(int(jvms[name].proc.name), signal.SIGKILL)
        seen.after = by_name(run_list(node, root, "--json", "--container=jdk17"))
        return seen


@pytest.mark.parametrize("name", FORECASTS)
def test_the_forecast_for_a_jvm(scene, name):
    helper, words, unchecked = FORECASTS[name]
    [jvm] = by_name(scene.before)[name]["jvms"]
    assert (jvm["helper"], jvm["unchecked"]) == (helper, unchecked), jvm["reason"]
    assert words in jvm["reason"] if words else jvm["reason"] is None


def outcome(jvm):
    """Without the counts of a limit, which change."""
    reason = jvm["reason"] and re.sub(r"\d+ of \d+", "", jvm["reason"])
    return jvm["pid"], jvm["version"], jvm["helper"], reason


@pytest.mark.parametrize("name", [name for name in FORECASTS if name != "seccomp-kills"])
def test_a_recording_does_as_foretold(scene, name):
    listed = by_name(scene.before)[name]
    recorded = scene.report.profile(scene.ids[name]).summary
    assert [listed[key] for key in IDENTITY] == [recorded[key] for key in IDENTITY]
    assert list(map(outcome, listed["jvms"])) == list(map(outcome, recorded["jvms"]))


def test_the_check_that_was_left_out_can_still_skip_the_helper(scene):
    [jvm] = scene.report.profile(scene.ids["seccomp-kills"]).summary["jvms"]
    assert jvm["helper"] == "skipped"
    assert "seccomp filter may kill it" in jvm["reason"]


def test_the_forecast_follows_the_helper_option(scene):
    assert scene.always["jdk21"]["jvms"][0]["helper"] == "loaded"
    loaded = {name for name, each in scene.never.items() if each["jvms"][0]["helper"] == "loaded"}
    assert loaded == {"agentpath", "agentpath-jdk21"}
    assert "--helper never" in scene.never["jdk17"]["jvms"][0]["reason"]


def test_the_helper_of_a_collector_is_seen_while_that_runs(scene):
    [during], [after] = scene.during["jdk17"]["jvms"], scene.after["jdk17"]["jvms"]
    assert (during["helper"], during["reason"]) == ("loaded", "by another collector")
    assert (after["helper"], after["reason"]) == ("loaded", None)


def test_every_jvm_is_untouched(scene):
    assert {name: harm for name, harm in scene.harm.items() if harm} == {}
    assert scene.listeners == {"listening"}
    assert scene.maps == [OTHER_MAP, MARKER]


# These only read, or act on the calling process and its own children.
HARMLESS_CALLS = """
    access faccessat faccessat2 fstat fstatfs getdents64 lseek name_to_handle_at newfstatat pread64
    read readlink readlinkat statfs statx close close_range dup2 dup3 getcwd uname sysinfo getrandom
    brk madvise mprotect mremap munmap futex restart_syscall rseq set_robust_list set_tid_address
    arch_prctl prctl clock_gettime clock_nanosleep getrusage sched_getaffinity sched_getattr
    sched_setattr sched_yield rt_sigaction rt_sigprocmask rt_sigreturn capget capset getegid geteuid
    getgid getpid gettid getuid setgid setgroups setresgid setresuid setuid setsid clone clone3
    execve exit exit_group wait4 waitid pidfd_open eventfd2 memfd_create pipe2 poll ppoll socketpair
    sendmsg recvmsg shutdown
""".split()
HARMLESS_USES = {
    "openat": r'(?!.*O_(WRONLY|RDWR|CREAT|TRUNC))|.*"/(dev/null|proc/self/oom_score_adj)"',
    "openat2": r"(?!.*O_(WRONLY|RDWR|CREAT|TRUNC))",
    "write": r"\d+<(pipe:|anon_inode:\[eventfd\]|/memfd:(digest|vdso)|/proc/\d+/oom_score)",
    "mmap": r"(?!.*PROT_WRITE.*MAP_SHARED)",
    "fcntl": r".*, F_(GETFD|SETFD|GETFL|SETFL|DUPFD_CLOEXEC|GET_SEALS)\b",
    "prlimit64": r"0, ",
    "setns": r".*CLONE_NEWCGROUP",
}


def is_harmless(call):
    name, _, arguments = call.partition("(")
    return name in HARMLESS_CALLS or bool(re.match(HARMLESS_USES.get(name, "(?!)"), arguments))


def test_no_system_call_signals_traces_connects_locks_or_writes(scene):
    """Any call that is not known to be harmless fails it."""
    for sign in ("/tmp>", "/mem>", "memfd:jprof", "perf-1.map>", "setresuid("):
        assert any(sign in call for call in scene.calls), f"the trace has no {sign}"
    assert [call for call in scene.calls if not is_harmless(call)] == []


def test_no_environment_value_or_command_line_is_shown(scene):
    for result in (scene.before, scene.table):
        assert SECRET not in result.stdout + result.stderr


def test_the_table_has_a_row_for_each_jvm_and_a_line_for_each_reason(scene):
    headings, *rows = rows_of(scene.table)
    assert headings == ["NAME", "ID", "IMAGE", "PID", "JAVA", "HELPER"]
    assert [row[0] for row in rows] == sorted(FORECASTS)
    listed = by_name(scene.before)
    for name, *cells, _ in rows:
        [jvm] = listed[name]["jvms"]
        version = jvm["version"] or "unknown"
        assert cells == [scene.ids[name][:12], "shop/app:1.2.3", str(jvm["pid"]), version]

    helpers = {row[0]: row[-1] for row in rows}
    assert helpers["jdk17"] == "would load"
    assert helpers["jdk21"] == "would skip"
    assert helpers["seccomp"] == helpers["leftover-map"] == "would load*"
    assert helpers["agentpath"] == "loaded by -agentpath"
    notes = scene.table.stdout.partition("\n\n")[2]
    assert f"Helper would be skipped in jdk21: {listed['jdk21']['jvms'][0]['reason']}\n" in notes
    assert "(*) in seccomp and 1 more JVM: only a recording checks its seccomp filter" in notes
    assert scene.table.stderr == ""


HOSTILE_NAME = "a\x1b[2Jb\nc"


def start_unit(node, name, *command):
    """Returns its pid in the node."""
    cgroup = f"/sys/fs/cgroup/system.slice/{name}"
    script = 'mkdir -p "$0"; echo $$ > "$0/cgroup.procs"; echo $$; exec "$@"'
    process = node.start("sh", "-ec", script, cgroup, *command, stdin=PIPE, stdout=PIPE)
    pid = int(process.stdout.readline())
    assert process.stdout.readline() == b"ready\n"
    return pid


@pytest.fixture(scope="module")
def mixed(debian_jdk):
    """Idle containers and units, with and without JVMs."""
    with Node() as node:
        files = NodeFiles(node.folder / "host")
        pod = Pod("shop", "checkout")
        for name in ("POD", "proxy"):
            container = Container(node, *IDLE, parent_cgroup=pod.cgroup)
            files.add_pod_container(container.id, pod, name)
        hostile = Container(node, *IDLE)
        files.add_docker_container(hostile.id, "hostile", image=HOSTILE_NAME)

        split = debian_jdk.command("Split")
        pair = Container(
            node, "sh", "-c", 'exec 3<&0; "$@" <&3 & "$@"', "sh", *split, mounts=debian_jdk.mounts
        )
        files.add_docker_container(pair.id, "pair")
        pair.wait_until(lambda: pair.output().count("ready") == 2, "both JVMs")

        plain_pid = start_unit(node, "plain.service", *IDLE)
        start_unit(node, "bad\udcff\x1b.service", *IDLE)
        libjvm = next(debian_jdk.home.glob("**/server/libjvm.so"))
        start_unit(node, "lazy.service", "env", f"LD_PRELOAD={libjvm}", *IDLE)
        yield SimpleNamespace(
            node=node,
            pod=pod,
            plain_pid=plain_pid,
            list=lambda *arguments: run_list(node, f"--host-root={files.root}", *arguments),
        )


def test_containers_are_listed_and_units_only_with_a_jvm(mixed):
    rows = rows_of(mixed.list())[1:]
    assert [(row[0], row[-1]) for row in rows] == [
        ("hostile", "-"),
        ("lazy.service", "unknown"),
        ("pair", "would load"),
        ("pair", "would load"),
        ("shop/checkout/proxy", "-"),
    ]
    assert int(rows[2][3]) < int(rows[3][3])


def test_the_json_of_a_pod_without_a_jvm(mixed):
    listed = json.loads(mixed.list("--json", "--pod=shop/check*").stdout)
    container_id = listed["profiles"][0]["container_id"]
    expected = {
        "name": "shop/checkout/proxy",
        "cgroup": f"{mixed.pod.cgroup}/{container_id}",
        "container_id": container_id,
        "container": "proxy",
        "image": "shop/app:1.2.3",
        "pod": "checkout",
        "namespace": "shop",
        "pod_uid": mixed.pod.uid,
        "jvms": [],
    }
    assert listed == {"format": 1, "profiles": [expected]}


def test_a_unit_that_is_asked_for_is_listed_without_a_jvm(mixed):
    for target in (f"--pid={mixed.plain_pid}", "--cgroup=/system.slice/plain.service"):
        assert rows_of(mixed.list(target))[1:] == [["plain.service", "-", "-", "-", "-", "-"]]


@pytest.mark.parametrize("root", ["/", "//", "/sys/fs/cgroup", "/sys/fs/cgroup/"])
def test_the_root_cgroup_holds_all(mixed, root):
    assert {"pair", "plain.service"} <= set(by_name(mixed.list("--json", "--cgroup", root)))


def test_no_forecast_is_made_for_a_jvm_that_has_not_started(mixed):
    [jvm] = by_name(mixed.list("--json", "--cgroup=/system.slice"))["lazy.service"]["jvms"]
    assert (jvm["version"], jvm["helper"]) == (None, None)
    assert "no JVM has started" in jvm["reason"]


def test_names_cannot_drive_the_terminal(mixed):
    table = mixed.list("--cgroup=/system.slice", "--cgroup=/docker")  # It decodes as UTF-8.
    assert "\x1b" not in table.stdout + table.stderr
    assert [row[0][:3] for row in rows_of(table)[1:]] == ["bad", "hos", "laz", "pai", "pai", "pla"]


def test_a_selector_that_matches_nothing_gives_an_empty_list_and_the_nearest_name(mixed):
    table, as_json = mixed.list("--pod=chekout"), mixed.list("--pod=chekout", "--json")
    assert table.stdout == ""
    assert json.loads(as_json.stdout) == {"format": 1, "profiles": []}
    for result in (table, as_json):
        assert "checkout" in result.stderr
        assert "No container or JVM" in result.stderr


def test_a_list_that_cannot_be_written_fails(mixed):
    result = mixed.node.run("sh", "-c", '"$0" list -p 1 > /dev/full', JPROF_BPF)
    assert result.returncode == 1
    assert "cannot write to stdout" in result.stderr


def test_without_privileges_nothing_is_listed(node):
    # The checkout may be closed to other users.
    node.run("install", JPROF_BPF, "/run/jprof-bpf").check_returncode()
    nobody = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
    result = node.run(*nobody, "/run/jprof-bpf", "list", cwd=Path("/run"))
    assert (result.returncode, result.stdout) == (1, "")
    assert re.search("privileges.*sudo", result.stderr)


def test_a_jvm_that_cannot_be_read_is_not_passed_over_in_silence(node, debian_jdk):
    closed_memory = debian_jdk.start(node, "Split", user=1000)
    closed_maps, readable = Container(node, *IDLE), Container(node, *IDLE)
    for each in (closed_maps, readable):
        each.wait_for_output("ready\n")
    cover = node.folder / "cover"  # In place of a security module.
    cover.touch(0)
    node.run("mount", "--bind", cover, f"/proc/{closed_maps.pid}/maps").check_returncode()

    node.run("install", JPROF_BPF, "/run/jprof-bpf").check_returncode()
    weaken = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"]
    warnings = node.run(*weaken, "/run/jprof-bpf", "list").stderr
    assert "CAP_DAC_OVERRIDE" in warnings
    unread = set(re.findall("not all of (.*) could be read", warnings))
    assert unread == {closed_memory.id[:12], closed_maps.id[:12]}


def test_a_filesystem_that_never_answers_costs_only_its_own_container(node, debian_jdk):
    stall = ("fuse_user", "/mnt", "stall", debian_jdk.libjvm)
    dead = Container(node, *stall, mounts=debian_jdk.mounts, shape=with_fuse)
    dead.wait_for_output("ready\n")
    neighbour = debian_jdk.start(node, "Split")

    result = run_list(node, "--json")
    assert "ignored a read" in dead.output()
    jvms = {each["container_id"]: each["jvms"] for each in by_name(result).values()}
    assert [jvm["helper"] for jvm in jvms[neighbour.id]] == ["loaded"]
    assert [(jvm["helper"], jvm["reason"]) for jvm in jvms[dead.id]] == [
        (None, "it could not be read in time")
    ]
    assert re.search(f"not all of .*{dead.id[:12]}.* could be read", result.stderr)
