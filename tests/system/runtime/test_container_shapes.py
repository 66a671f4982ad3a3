"""Whatever a container is like, its JVM is named and unharmed, and a skip comes with its reason."""

import contextlib
import fcntl
import os
import re
import secrets
import shutil
import signal
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest

from checks import FAST, FASTER, MARKER, assert_chain, helper_state
from outcomes import (
    FASTER_CPU_SECONDS,
    NEIGHBOUR_CHAIN,
    SPLIT_CHAIN,
    Latecomer,
    outcome_of,
    run_all,
    start_all,
)
from rigs.bundle import write_bundle
from rigs.collector import Collector
from rigs.footprint import thread_names
from rigs.node import Node
from rigs.paths import BUILD, CACHE, CHECKOUT, JPROF_BPF, WORKLOADS
from rigs.waiting import wait_until

INNER_ID = secrets.token_hex(32)
RUNC_NEEDS = "BPF CHOWN DAC_OVERRIDE FOWNER KILL MKNOD NET_ADMIN SETGID SETPCAP SETUID SYS_ADMIN"

# The outer container leaves its root cgroup, which cannot both hold processes and have children.
NESTING_SCRIPT = f"""
    mkdir /sys/fs/cgroup/init
    echo 0 > /sys/fs/cgroup/init/cgroup.procs
    exec /runc run --bundle /inner {INNER_ID}
"""


def profiler_elsewhere(bundle):
    bundle.bind("/opt/tools", BUILD)


def read_only(bundle):
    bundle.config["root"]["readonly"] = True


def tmpfs(path, *options):
    return lambda bundle: bundle.mount(path, "tmpfs", *options)


def user_namespace(bundle):
    bundle.add_user_namespace()


def unmapped_group(bundle):
    bundle.config["process"]["args"][:0] = ["unshare", "--map-user=5"]


def tmp_of_a_group(bundle):
    """As a pod's fsGroup makes it."""
    os.chown(bundle.root / "tmp", 0, 2000)
    (bundle.root / "tmp").chmod(0o2770)
    bundle.config["process"]["user"]["additionalGids"] = [2000]


def pids_of_the_node(bundle):
    bundle.config["linux"]["namespaces"].remove({"type": "pid"})


def no_tmp(bundle):
    (bundle.root / "tmp").rmdir()


def tmp_of_another_user(bundle):
    os.chown(bundle.root / "tmp", 1000, 1000)
    (bundle.root / "tmp").chmod(0o755)


def overriding_permissions(bundle):
    bundle.grant("CAP_DAC_OVERRIDE")


def tmp_links_inside(bundle):
    (bundle.root / "tmp").rename(bundle.root / "scratch")
    (bundle.root / "tmp").symlink_to("/scratch")


def tmp_links_outside(bundle):
    (bundle.root / "tmp").rename(bundle.folder / "outside")
    (bundle.root / "tmp").symlink_to(bundle.folder / "outside")


def overlaid_tmp(bundle):
    """As in an image. The layers are on the node's tmpfs, since the machine's may be overlaid."""
    layers = (f"lowerdir={bundle.root}/tmp", "upperdir=/run/upper", "workdir=/run/work")
    bundle.mount("/tmp", "overlay", *layers)


def chroot(bundle):
    """The container's own root has a /tmp too, which is not the JVM's."""
    shutil.copytree(bundle.root, bundle.folder / "jail", symlinks=True)
    (bundle.folder / "jail").rename(bundle.root / "jail")
    mounts = bundle.config["mounts"]
    mounts += [each | {"destination": f"/jail{each['destination']}"} for each in mounts]
    bundle.config["process"]["args"][:0] = ["unshare", "--root=/jail"]
    bundle.grant("CAP_SYS_CHROOT")


def nested(bundle):
    binds = [each["destination"] for each in bundle.config["mounts"] if each["type"] == "bind"]
    command = bundle.config["process"]["args"]
    write_bundle(bundle.root / "inner", command, f"/{INNER_ID}", {at: Path(at) for at in binds})
    bundle.config["process"]["args"] = ["sh", "-ec", NESTING_SCRIPT]
    bundle.bind("/runc", Path(shutil.which("runc")))
    bundle.mount("/sys", "sysfs")
    bundle.mount("/sys/fs/cgroup", "cgroup2")
    bundle.grant(*(f"CAP_{name}" for name in RUNC_NEEDS.split()))


def shaped(*steps, user=0):
    return {"user": user, "shape": lambda bundle: [step(bundle) for step in steps]}


LOADED = {
    "profiler_at_another_path": shaped(profiler_elsewhere),
    "nested": shaped(nested),
    "chroot": shaped(chroot),
    "unprivileged_user": shaped(user=1000),
    "tmp_of_its_group": shaped(tmp_of_a_group, user=1000),
    "pids_of_the_node": shaped(pids_of_the_node),
    "root_of_user_namespace": shaped(user_namespace),
    "user_in_user_namespace": shaped(user_namespace, user=1000),
    "read_only_root_with_tmpfs": shaped(read_only, tmpfs("/tmp")),
    "noexec_tmp": shaped(tmpfs("/tmp", "noexec")),
    "locked_down": shaped(read_only, tmpfs("/tmp", "noexec"), user_namespace, user=1000),
    "tmp_links_inside": shaped(tmp_links_inside),
    "tmp_on_overlayfs": shaped(overlaid_tmp),
    "root_may_write_any_tmp": shaped(tmp_of_another_user, overriding_permissions),
}
SKIPPED = {
    "read_only_root": (shaped(read_only), "/tmp is not writable"),
    "root_may_not_write_tmp": (shaped(tmp_of_another_user), "/tmp is not writable"),
    "noexec_tmp_and_dev": (shaped(tmpfs("/tmp", "noexec"), tmpfs("/dev", "noexec")), "noexec"),
    "noexec_tmp_and_closed_dev": (
        shaped(tmpfs("/tmp", "noexec"), tmpfs("/dev", "mode=555")),
        "noexec",
    ),
    "unmapped_group": (shaped(unmapped_group, user=1000), "does not map its user or group"),
    "no_tmp": (shaped(no_tmp), "has no /tmp"),
    "tmp_links_outside": (shaped(tmp_links_outside), "has no /tmp"),
    "tmp_without_bytes": (shaped(tmpfs("/tmp", "size=2m")), "/tmp is full"),
    "tmp_without_inodes": (shaped(tmpfs("/tmp", "nr_inodes=16")), "/tmp is out of inodes"),
}


def use_up_bytes(folder):
    space = os.statvfs(folder)
    (folder / "filler").write_bytes(bytes(space.f_bavail * space.f_frsize))


def use_up_inodes(folder):
    for number in range(os.statvfs(folder).f_favail):
        (folder / str(number)).touch()


def leave_a_lone_binary_and_no_jdk(node):
    """Only root can reach the copy. Containers that are running keep their own mounts."""
    script = """
        cp "$1" /run/lone
        for folder in "${@:2}"; do
            mkdir -p "$folder"
            mount -t tmpfs -o mode=700 hidden "$folder"
        done
        mv /run/lone "$1"
        ! command -v java
    """
    hidden = ("/usr/lib/jvm", CACHE, CHECKOUT, BUILD)
    node.run("bash", "-ec", script, "bash", JPROF_BPF, *hidden).check_returncode()


def record(node, jdk, jvms):
    latecomer = Latecomer(node, jdk)
    leave_a_lone_binary_and_no_jdk(node)
    collector = Collector(node, "--all", FASTER)
    latecomer.start_and_wait_for_its_turn(collector)
    latecomer.kill()
    run_all(jvms.values(), FASTER_CPU_SECONDS)
    report = collector.stop()
    return {
        name: outcome_of(jvm, collector, report, INNER_ID if name == "nested" else None)
        for name, jvm in jvms.items()
    }


@pytest.fixture(scope="module")
def loaded(jdk):
    with Node() as node:
        node.run("mkdir", "/run/upper", "/run/work").check_returncode()
        return record(node, jdk, start_all(node, jdk, LOADED))


@pytest.fixture(scope="module")
def skipped(jdks):
    """One JDK is enough, as a JVM takes no part in being skipped."""
    jdk = jdks[-1]
    with Node() as node:
        jvms = start_all(node, jdk, {name: options for name, (options, _) in SKIPPED.items()})
        use_up_bytes(jvms["tmp_without_bytes"].proc / "root/tmp")
        use_up_inodes(jvms["tmp_without_inodes"].proc / "root/tmp")
        outside = jvms["tmp_links_outside"].root.with_name("outside")
        outside_changed = outside.stat().st_mtime_ns
        return SimpleNamespace(
            outcomes=record(node, jdk, jvms),
            threads={name: thread_names(jvm) for name, jvm in jvms.items()},
            outside_is_unchanged=outside.stat().st_mtime_ns == outside_changed,
        )


@pytest.mark.parametrize("shape", LOADED)
@pytest.mark.usual_jdks(27)
def test_the_helper_is_loaded_and_leaves_nothing(loaded, shape):
    loaded[shape].assert_loaded()


@pytest.mark.parametrize("shape", SKIPPED)
def test_the_helper_is_skipped_before_any_signal(skipped, shape):
    skipped.outcomes[shape].assert_told("skipped", SKIPPED[shape][1])
    assert "Attach Listener" not in skipped.threads[shape]


def test_a_link_at_tmp_does_not_lead_out_of_the_container(skipped):
    assert skipped.outside_is_unchanged


def test_tmp_fills_up_during_the_run(node, debian_jdk):
    # With this threshold, a few more pages of the map are written once the workload begins.
    flags = ["-XX:Tier3InvocationThreshold=5", "-XX:Tier0InvokeNotifyFreqLog=0"]
    jvm = debian_jdk.start(node, "Churn", flags, shape=tmpfs("/tmp", "size=4m"))
    tmp = jvm.proc / "root/tmp"
    collector = Collector(node, "--all", FAST)
    Latecomer(node, debian_jdk).start_and_wait_for_its_turn(collector)
    use_up_bytes(tmp)
    room = -(tmp / "perf-1.map").stat().st_size % 4096
    with (tmp / "perf-1.map").open("rb") as perf_map:
        perf_map.seek(0, os.SEEK_END)
        jvm.release()
        jvm.wait_for_cpu(1.5)
        added = perf_map.read()
    outcome = outcome_of(jvm, collector, collector.stop())

    outcome.assert_told("loaded", "No space left", chain=("call_stub", "Churn.main"))
    assert len(added) <= room and added[-1:] in (b"\n", b"")


def lasting_tmp(node):
    tmp = node.folder / "shared"
    tmp.mkdir()
    return tmp, lambda bundle: bundle.bind("/tmp", tmp, writable=True)


def start_sharing_tmp(node, jdk, flags=()):
    tmp, shape = lasting_tmp(node)
    flags = [*jdk.helper_flags, *flags]
    return tmp, {name: jdk.start(node, name, flags, shape=shape) for name in ("Split", "Neighbour")}


def workloads_in(text):
    return {name for name in ("Split", "Neighbour") if re.search(rf"(^| ){name}\.", text)}


@pytest.mark.parametrize("flags", [[], ["-XX:+StartAttachListener"]], ids=["asleep", "listening"])
@pytest.mark.usual_jdks(8)
def test_two_jvms_with_one_pid_and_one_tmp_are_kept_apart(node, jdk, flags):
    tmp, jvms = start_sharing_tmp(node, jdk, flags)
    collector = Collector(node, "--all", FAST)
    Latecomer(node, jdk).start_and_wait_for_its_turn(collector)
    [winner] = [name for name in jvms if "jprof-helper" in (jvms[name].proc / "maps").read_text()]
    run_all(jvms.values())
    wait_until(lambda: workloads_in((tmp / "perf-1.map").read_text()), "a workload in the map")
    assert workloads_in((tmp / "perf-1.map").read_text()) == {winner}
    report = collector.stop()

    for name, chain in {"Split": SPLIT_CHAIN, "Neighbour": NEIGHBOUR_CHAIN}.items():
        outcome = outcome_of(jvms[name], collector, report)
        assert workloads_in(" ".join(outcome.profile.stacks.frames)) == {name}
        if name == winner:
            outcome.assert_loaded(chain=chain)
        else:
            outcome.assert_told("skipped", "a /tmp of its own", chain=chain)
            assert "jprof-helper" not in (jvms[name].proc / "maps").read_text()


@pytest.mark.parametrize("helper", ["auto", "never"])
def test_a_shared_tmp_keeps_one_map_and_the_other_jvm_is_told(node, debian_jdk, helper):
    tmp, jvms = start_sharing_tmp(node, debian_jdk)
    collector = Collector(node, "--all", "--keep-perf-map", "--helper", helper)
    run_all(jvms.values(), 1)
    report = collector.stop()

    [kept] = workloads_in((tmp / "perf-1.map").read_text())
    for name, jvm in jvms.items():
        outcome = outcome_of(jvm, collector, report)
        assert ("a /tmp of its own" in (outcome.reason or "")) == (name != kept), outcome.reason
        assert outcome.files == ["perf-1.map"]


def test_a_map_that_is_just_being_kept_for_the_other_jvm_is_waited_for(node, debian_jdk):
    tmp, shape = lasting_tmp(node)
    jvm = debian_jdk.start(node, "Split", shape=shape)
    collector = Collector(node, "--all", "--keep-perf-map", "--helper", "never")
    run_all([jvm], 0.3)

    folder = os.open(tmp, os.O_RDONLY)
    fcntl.flock(folder, fcntl.LOCK_EX)
    with (tmp / "perf-1.map").open("w", buffering=1) as half_made:
        collector.process.send_signal(signal.SIGINT)
        wait_until(lambda: is_waiting_or_done(collector), "its turn at the map")
        fcntl.flock(half_made, fcntl.LOCK_SH)
        half_made.write(MARKER)
        os.close(folder)
        report = collector.wait()
    assert "a /tmp of its own" in outcome_of(jvm, collector, report).reason


def is_waiting_or_done(collector):
    if collector.process.poll() is not None:
        return True
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        places = [Path(f"/proc/{pid}/wchan").read_text() for pid in collector.attach_children()]
        return any("nanosleep" in place for place in places)
    return False


@pytest.mark.usual_jdks(27)
def test_a_restarted_container_is_not_misled_by_what_the_last_one_left_in_tmp(node, jdk):
    """As in a pod, whose emptyDir outlives its containers. A killed JVM leaves socket and map.

    The collector looks only when the second JVM has removed that socket, as a crash would have.
    """
    tmp, shape = lasting_tmp(node)
    first = jdk.start(node, "Neighbour", jdk.helper_flags, shape=shape)
    collector = Collector(node, "--all", FAST)
    first.release()
    wait_until(lambda: workloads_in(text_of(tmp / "perf-1.map")), "the first JVM's map")
    wait_until(lambda: not collector.attach_children(), "the end of the first load")
    collector.process.send_signal(signal.SIGSTOP)
    first.kill()

    second = jdk.start(node, "Split", jdk.helper_flags, shape=shape)
    wait_until(lambda: not (tmp / ".java_pid1").exists(), "the first JVM's socket to go")
    collector.process.send_signal(signal.SIGCONT)
    second.release()
    wait_until(lambda: workloads_in(text_of(tmp / "perf-1.map")) == {"Split"}, "the second's map")
    wait_until(lambda: not collector.attach_children(), "the end of the load")
    second.wait_for_cpu(0.3)
    outcome = outcome_of(second, collector, collector.stop())

    outcome.assert_loaded()
    assert workloads_in(" ".join(outcome.profile.stacks.frames)) == {"Split"}
    assert "crashed" not in outcome.terminal


def text_of(path):
    try:
        return path.read_text()
    except FileNotFoundError:
        return ""


def give_a_tmp_of_its_own(node, jdk):
    """The machine's /tmp has files that are named by the machine's pids. Returns the new one."""
    script = """
        mkdir -m 1777 tmp
        for folder; do
            [[ $folder != /tmp/* ]] || mount --mkdir --bind "$folder" ".$folder"
        done
        mount --rbind tmp /tmp
    """
    node.run("bash", "-ec", script, "bash", node.folder, BUILD, jdk.home).check_returncode()
    return node.folder / "tmp"


@pytest.mark.usual_jdks(8)
def test_a_jvm_in_no_container_whose_user_cannot_read_the_profiler(node, jdk):
    tmp = give_a_tmp_of_its_own(node, jdk)
    shutil.copytree(WORKLOADS / "classes", tmp / "classes")
    node.run("mount", "--mkdir", "--bind", jdk.home, "/run/java").check_returncode()
    as_user = ("setpriv", "--reuid=1000", "--regid=1000", "--clear-groups")
    java = ("/run/java/bin/java", *jdk.helper_flags, "-cp", "/tmp/classes", "Split")
    log = node.folder / "output"
    with log.open("w") as output:
        streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
        jvm = node.start(*as_user, *java, cwd=Path("/"), **streams)
    wait_until(log.read_text, "the JVM to start")
    close_to_users = 'cp "$1" /run/lone; mount -t tmpfs -o mode=700 none "$2"; mv /run/lone "$1"'
    node.run("sh", "-ec", close_to_users, "sh", JPROF_BPF, BUILD).check_returncode()

    collector = Collector(node, "--all", FAST)
    wait_until(lambda: list(tmp.glob("perf-*.map")) and not list(tmp.glob(".jprof*")), "the load")
    goal = cpu_seconds(jvm) + 0.4
    wait_until(lambda: cpu_seconds(jvm) >= goal, "CPU time")
    [profile] = collector.stop().profiles

    assert (profile.summary["name"], profile.summary["container_id"]) == ("init.scope", None)
    assert helper_state(profile) == "loaded"
    assert_chain(profile.stacks, *SPLIT_CHAIN)
    assert (jvm.poll(), log.read_text()) == (None, "ready\n")
    assert not list(tmp.glob("perf-*.map"))


def cpu_seconds(process):
    fields = Path(f"/proc/{process.pid}/stat").read_text().split()
    return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")
