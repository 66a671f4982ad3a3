"""Each failure is made for real. A recording must agree with doctor, and the fix must work."""

import os
import re
import shlex
from pathlib import Path

import pytest

from rigs.collector import Collector
from rigs.container import Container
from rigs.doctor import Diagnosis
from rigs.node import Node
from rigs.node_files import SECRET, NodeFiles, Pod
from rigs.paths import CHECKOUT, JPROF_BPF, WORKLOADS
from rigs.report import Report

PROGRAM = "/run/jprof-bpf"  # The checkout may be closed to other users.
NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
CALLS = {"perf_event_open": 298, "setns": 308, "bpf": 321, "pidfd_open": 434, "openat2": 437}
DOCKER_CAPABILITIES = "CHOWN DAC_OVERRIDE FOWNER FSETID KILL SETGID SETUID SETPCAP SYS_CHROOT"
NEED_BPF = {"bpf", "process_events", "sample"}


@pytest.fixture(scope="module")
def node():
    """It has a pod and a Docker container, named by files below /run/host."""
    with Node() as node:
        pod = Pod("shop", "checkout")
        files = NodeFiles(node.folder / "files")
        for name in ("POD", "server"):
            files.add_pod_container(idle_container(node, pod.cgroup).id, pod, name)
        files.add_docker_container(idle_container(node, "/docker").id, "redis")
        node.run("install", JPROF_BPF, PROGRAM).check_returncode()
        node.run("cp", "-a", files.root, "/run/host").check_returncode()
        yield node


def idle_container(node, parent_cgroup):
    container = Container(node, "plugin_host", parent_cgroup=parent_cgroup)
    container.wait_for_output("ready\n")
    return container


def run(node, *command):
    return node.run(*command, cwd=Path("/run"))


def read_diagnosis(result):
    diagnosis = Diagnosis(result.stdout)
    can_record = not diagnosis.with_status("failed")
    assert (result.returncode == 0, diagnosis.document["can_record"]) == (can_record, can_record)
    assert result.returncode in (0, 1)
    assert SECRET not in result.stdout + result.stderr
    waits_on = {each.waits_on for each in diagnosis.checks if each.status == "not_tried"}
    assert waits_on <= diagnosis.with_status("failed"), diagnosis
    return diagnosis


def doctor(node, *wrapper, host_root="/run/host"):
    return read_diagnosis(
        run(node, *wrapper, PROGRAM, "doctor", "--json", "--host-root", host_root)
    )


def after(*scripts):
    """A wrapper whose mounts are its own. Everything here is root already."""
    script = "; ".join(scripts).replace("sudo ", "")
    return ["unshare", "--mount", "bash", "-ec", f'{script}; exec "$@"', "-"]


def without(capabilities):
    return ["setpriv", "--bounding-set=" + ",".join(f"-{each}" for each in capabilities.split())]


def filtered(action, call):
    return [WORKLOADS / "with_filter", action, CALLS[call]]


def rerun(node, fix, *wrapper):
    sudo, *command = shlex.split(fix)
    assert sudo == "sudo"
    return read_diagnosis(run(node, *wrapper, *command))


def assert_all_is_well(diagnosis):
    """A private node is never in the host's PID namespace."""
    assert {each.id for each in diagnosis.checks if each.status != "ok"} == {"pid_namespace"}


def test_a_healthy_node(node):
    diagnosis = doctor(node)
    assert_all_is_well(diagnosis)
    assert diagnosis.document["format"] == 1
    assert diagnosis["container_names"].message == "2 of 2 containers have names"
    assert diagnosis["cgroups"].message.startswith("v2")
    assert "/var/log/containers" in diagnosis["name_sources"].message
    assert "itself a container" in diagnosis["pid_namespace"].message
    assert diagnosis["pid_namespace"].fixes == {}

    page = (CHECKOUT / "docs/doctor.md").read_text()
    checks_on_page = page.partition("## The checks")[2].partition("\n## ")[0]
    assert re.findall(r"^\| `(\w+)`", checks_on_page, re.M) == [c.id for c in diagnosis.checks]


def test_without_root_all_checks_are_listed_and_the_text_matches_the_json(node):
    diagnosis = doctor(node, *NOBODY)
    assert diagnosis.with_status("failed") == {"privileges"}
    assert diagnosis.with_status("ok") >= {"kernel", "btf", "proc", "container_names"}
    assert_all_is_well(rerun(node, diagnosis["privileges"].fixes["shell"]))

    text = run(node, *NOBODY, PROGRAM, "doctor", "--host-root", "/run/host")
    assert text.returncode == 1
    rows = [tuple(re.split("  +", line.strip())) for line in text.stdout.splitlines()]
    assert [row for row in rows if row[0] != "fix"] == [
        (each.status.replace("_", " "), each.id, each.message) for each in diagnosis.checks
    ]
    assert ("fix", "docker run:", diagnosis["privileges"].fixes["docker"]) in rows


FAILURES = {
    "no SYS_ADMIN": (without("sys_admin"), "privileges", "lacks CAP_SYS_ADMIN;"),
    "no SYS_PTRACE": (without("sys_ptrace"), "privileges", "lacks CAP_SYS_PTRACE;"),
    "no SETUID": (without("setuid"), "privileges", "lacks CAP_SETUID;"),
    "no SETGID": (without("setgid"), "privileges", "lacks CAP_SETGID;"),
    "sudo, no CHOWN": (["env", "SUDO_UID=7", *without("chown")], "privileges", "lacks CAP_CHOWN;"),
    "user namespace": (["unshare", "--map-root-user"], "user_namespace", "user namespace"),
    "bpf refused": (filtered("refuse", "bpf"), "seccomp", "forbids bpf:"),
    "perf refused": (filtered("refuse", "perf_event_open"), "seccomp", "forbids perf_event_open:"),
    **{f"{call} kills": (filtered("kill", call), "seccomp", f"forbids {call}:") for call in CALLS},
    "old kernel": (["setarch", "--uname-2.6"], "kernel", "too old"),
    "no BTF": (after("mount -t tmpfs none /sys/kernel/btf"), "btf", "hides it"),
    "foreign /proc": (["unshare", "--pid", "--fork"], "proc", "not that of this PID namespace"),
    "no /proc": (after("mount -t tmpfs none /proc"), "proc", "not that of this PID namespace"),
}


@pytest.mark.parametrize(("wrapper", "check", "cause"), FAILURES.values(), ids=FAILURES)
def test_a_failure_has_one_cause_and_a_recording_gives_the_same(node, wrapper, check, cause):
    diagnosis = doctor(node, *wrapper)
    assert diagnosis.with_status("failed") == {check}, diagnosis
    assert cause in diagnosis[check].message
    assert {diagnosis[each].waits_on for each in NEED_BPF} == {check}

    recording = run(node, *wrapper, PROGRAM, "--all", "-d", "1")
    assert (recording.returncode, recording.stdout) == (1, "")
    assert recording.stderr == f"jprof-bpf: {diagnosis[check].message}\n"


WARNINGS = {
    "no SYSLOG": (without("syslog"), "kernel_symbols", "--cap-add=SYSLOG"),
    "no KILL": (without("kill"), "privileges", "--cap-add=KILL"),
    "no DAC": (without("dac_override dac_read_search"), "privileges", "--cap-add=DAC_OVERRIDE"),
    "no pidfd": (filtered("refuse", "pidfd_open"), "seccomp", "--security-opt=seccomp=unconfined"),
}


@pytest.mark.parametrize(("wrapper", "check", "flag"), WARNINGS.values(), ids=WARNINGS)
def test_a_loss_is_a_warning_and_a_recording_gives_the_same(node, wrapper, check, flag):
    diagnosis = doctor(node, *wrapper)
    if check == "kernel_symbols" and diagnosis[check].status == "ok":
        assert int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) <= 1
        return  # This machine shows addresses to all.
    assert diagnosis.with_status("warning") == {check, "pid_namespace"}, diagnosis
    assert diagnosis["sample"].status == "ok"
    assert diagnosis[check].fixes["docker"] == flag

    recording = run(node, *wrapper, PROGRAM, "--all", "-d", "0.1", "-o", f"/run/{check}{len(flag)}")
    assert f"warning: {diagnosis[check].message}\n" in recording.stderr


@pytest.mark.parametrize(
    ("damage", "check"),
    [
        ("mount -t tmpfs none /sys/kernel/btf", "btf"),
        ("mount --bind /dev/null /sys/kernel/btf/vmlinux", "btf"),
        ("mount -t tmpfs none /sys", "btf"),
        ("mount --bind /dev/null /proc/kallsyms", "kernel_symbols"),
    ],
)
def test_the_command_for_a_hidden_file_mends_it(node, damage, check):
    fix = doctor(node, *after(damage))[check].fixes["shell"]
    assert_all_is_well(doctor(node, *after(damage, fix)))


def test_the_command_for_a_foreign_proc_mends_it(node):
    private = ["unshare", "--pid", "--fork"]
    diagnosis = rerun(node, doctor(node, *private)["proc"].fixes["shell"], *private)
    assert not diagnosis.with_status("failed")
    assert diagnosis["pid_namespace"].fixes == {"docker": "--pid=host", "pod_spec": "hostPID: true"}


def test_a_private_cgroup_namespace_matters_only_if_it_cannot_be_left(node):
    assert_all_is_well(doctor(node, "unshare", "--cgroup"))
    check = doctor(node, "unshare", "--cgroup", *filtered("refuse", "setns"))["cgroups"]
    assert (check.status, check.fixes["docker"]) == ("warning", "--cgroupns=host")
    assert_all_is_well(rerun(node, check.fixes["shell"], "unshare", "--cgroup"))


def test_the_command_for_missing_cgroups_mends_it(node):
    def as_first_process(*scripts):
        return doctor(node, "unshare", "--pid", "--fork", "--mount-proc", *after(*scripts))

    damage = "umount --all --lazy --types cgroup,cgroup2 || true"
    check = as_first_process(damage)["cgroups"]
    assert check.status == "warning"
    assert as_first_process(damage, check.fixes["shell"])["cgroups"].status == "ok"


def test_perf_buffers_beyond_the_locked_memory_limit(node):
    """Two recordings use up a real user's allowance, which holds for the whole machine."""
    own_user = ["setpriv", f"--ruid={3_000_000 + os.getpid()}"]
    collectors = [Collector(node, "--pid", "1", wrapper=own_user) for _ in range(2)]
    diagnosis = doctor(node, "prlimit", "--memlock=0", *without("ipc_lock"), *own_user)
    assert diagnosis.with_status("failed") == {"process_events"}, diagnosis
    assert diagnosis["process_events"].fixes["docker"] == "--cap-add=IPC_LOCK"
    assert_all_is_well(doctor(node, "prlimit", "--memlock=0", *own_user))
    for collector in collectors:
        collector.kill()


def test_a_host_root_that_is_missing_empty_or_closed(node):
    missing = doctor(node, host_root="/run/no \x1b[1m\udcff")
    assert missing.with_status("failed") == {"name_sources"}
    assert "\x1b" not in run(node, PROGRAM, "doctor", "--host-root", "/run/no \x1b[1m").stdout

    empty = doctor(node, host_root="/sys")["container_names"]
    assert (empty.status, empty.fixes) == ("warning", {})
    assert empty.message.startswith("0 of 3 containers have names")

    closed = doctor(node, *after("mount -t tmpfs -o mode=0 none /run/host/var/lib"), *NOBODY)
    assert "cannot read /var/lib/docker" in closed["name_sources"].message
    assert closed["container_names"].message.startswith("1 of 2 containers have names")


def docker_run(node, flags, *arguments):
    """As Docker would with these flags. Its seccomp filter goes by the capabilities."""

    def values(option):
        return [each.partition("=")[2] for each in flags if each.startswith(f"{option}=")]

    def shape(bundle):
        # Whether IPC_LOCK is needed depends on the machine's other recordings.
        capabilities = [*DOCKER_CAPABILITIES.split(), "IPC_LOCK", *values("--cap-add")]
        bundle.grant(*(f"CAP_{each}" for each in capabilities))
        refused = ["reboot"] if "SYS_ADMIN" in capabilities else ["bpf", "perf_event_open", "setns"]
        bundle.config["linux"]["seccomp"] = {
            "defaultAction": "SCMP_ACT_ALLOW",
            "syscalls": [{"names": refused, "action": "SCMP_ACT_ERRNO"}],
        }
        if "seccomp=unconfined" in values("--security-opt"):
            del bundle.config["linux"]["seccomp"]
        if "--pid=host" in flags:
            bundle.config["linux"]["namespaces"].remove({"type": "pid"})
        bundle.mount("/sys", "sysfs", "ro")
        bundle.mount("/sys/fs/cgroup", "cgroup2", "ro")
        bundle.bind("/jprof-bpf", JPROF_BPF)
        for source, point, _mode in (each.split(":") for each in values("--volume")):
            bundle.bind(point, Path(source))

    # It waits until it has a name.
    script = 'read -r; exec /jprof-bpf "$@" > /tmp/stdout'
    container = Container(node, "bash", "-c", script, "-", *arguments, shape=shape)
    NodeFiles(node.folder / "files").add_docker_container(container.id, "profiler")
    container.release()
    return container


def docker_doctor(node, flags, *arguments):
    container = docker_run(node, flags, "doctor", "--json", *arguments)
    container.wait()
    return Diagnosis((container.root / "tmp/stdout").read_text())


def test_pasting_the_docker_flags_leads_from_a_plain_container_to_a_named_profile(debian_jdk):
    with Node() as node:
        pod = Pod("shop", "checkout")
        jvm = debian_jdk.start(node, "Split", parent_cgroup=pod.cgroup, user=1000)
        files = NodeFiles(node.folder / "files")
        files.add_pod_container(jvm.id, pod, "server")
        (files.root / "var/lib").mkdir()
        for folder in ("var/log", "var/lib"):
            node.run("mount", "--bind", files.root / folder, f"/{folder}").check_returncode()
        node.run("cp", "-a", files.root / "run/containerd", "/run").check_returncode()

        flags, mended = [], []
        for _round in range(2):
            diagnosis = docker_doctor(node, flags)
            ailing = [each for each in diagnosis.checks if "docker" in each.fixes]
            mended.append([each.id for each in ailing])
            if "container_names" in mended[-1]:
                option = diagnosis["container_names"].fixes["option"]
                assert docker_doctor(node, flags, option)["container_names"].status == "ok"
            flags += [flag for each in ailing for flag in shlex.split(each.fixes["docker"])]
        assert mended == [["privileges", "pid_namespace"], ["seccomp", "container_names"]]
        assert "--volume=/var/lib/docker:/var/lib/docker:ro" not in flags
        diagnosis = docker_doctor(node, flags)
        assert [each.id for each in diagnosis.checks if each.fixes] == []
        assert diagnosis["container_names"].message == "2 of 2 containers have names"

        recording = docker_run(node, flags, "--pod", "shop/checkout", "-o", "/tmp/report")
        recording.wait_for_output("Sampling")
        jvm.release()
        jvm.wait_for_helper()
        jvm.wait_for_cpu(0.5)
        node.run("kill", recording.pid).check_returncode()
        assert recording.wait() == 0, recording.output()
        profile = Report(recording.root / "tmp/report").profile(jvm.id)
    assert profile.summary["name"] == "shop/checkout/server"
    assert profile.stacks.whole().through("Split.main").samples > 0
