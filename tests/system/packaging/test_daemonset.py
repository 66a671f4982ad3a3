"""The image in a runc container that has just what examples/kubernetes/push gives it."""

from pathlib import Path

import pytest

from rigs import manifests, metrics
from rigs.backend import Backend
from rigs.container import Container
from rigs.inlining import flag_byte
from rigs.node_files import NodeFiles, Pod
from rigs.packages import Image
from rigs.paths import JPROF_BPF
from rigs.report import Report

POD_FIELDS = {"spec.nodeName": "worker-7"}
OWN_POD = Pod("jprof-bpf", "jprof-bpf-x7k2p")
# For RuntimeDefault, which only a guest has. Any filter is a warning where the helper is wanted.
SOME_FILTER = {
    "defaultAction": "SCMP_ACT_ALLOW",
    "syscalls": [{"names": ["reboot"], "action": "SCMP_ACT_ERRNO"}],
}
TOKEN = "t0ken-5e1f77a2"


@pytest.fixture(scope="module")
def spec():
    if not manifests.KUBECTL.exists():
        pytest.skip("no kubectl: `make test` needs micromamba for it")
    return manifests.pod_spec(manifests.build("push"))


@pytest.fixture
def backend(node):
    with Backend(node) as backend:
        yield backend


def start_pod(node, spec, backend, without=None):
    """Each volume is the folder of its name in the node's. The pod shares the node's loopback."""
    [container] = spec["containers"]
    security = container["securityContext"]
    assert security["capabilities"]["drop"] == ["ALL"]
    # Only Linux 5.10 needs SYS_RESOURCE, and a sandboxed machine has none to give.
    capabilities = set(security["capabilities"]["add"]) - {"SYS_RESOURCE", without}
    for volume in spec["volumes"]:
        (node.folder / volume["name"]).mkdir()
    (node.folder / "push/secret").write_text(f"{TOKEN}\r\n", "utf-8-sig")  # As Notepad may.

    def shape(bundle):
        image = Image()
        bundle.config["root"]["path"] = str(image.unpack(bundle.folder / "image"))
        bundle.config["process"]["env"] = image.config["config"]["Env"]
        bundle.config["mounts"] = [m for m in bundle.config["mounts"] if m["type"] != "bind"]
        bundle.grant(*[f"CAP_{each}" for each in capabilities])
        bundle.config["root"]["readonly"] = security["readOnlyRootFilesystem"]
        bundle.config["linux"]["seccomp"] = SOME_FILTER
        bundle.config["linux"]["namespaces"].remove({"type": "network"})
        if spec["hostPID"]:
            bundle.config["linux"]["namespaces"].remove({"type": "pid"})
        bundle.mount("/sys", "sysfs", "ro")
        bundle.mount("/sys/fs/cgroup", "cgroup", "ro")
        for mount in container["volumeMounts"]:
            bundle.bind(mount["mountPath"], node.folder / mount["name"], not mount.get("readOnly"))

    command = manifests.command_line(container, POD_FIELDS)
    command = [word.replace(manifests.PLACEHOLDER_URL, backend.url) for word in command]
    return Container(
        node, *command, parent_cgroup=OWN_POD.cgroup, user=security["runAsUser"], shape=shape
    )


def with_option(spec, option):
    [container] = spec["containers"]
    return spec | {"containers": [container | {"args": [*container["args"], option]}]}


def record_java_pod(node, spec, backend, jdk, without=None, hz=19):
    """Of another user. Returns the report, its profile, and what the agent printed."""
    node.run("mount", "-t", "tmpfs", "logs", "/var/log").check_returncode()
    pod = Pod("shop", "checkout-7d9f")
    jvm = jdk.start(node, "Split", parent_cgroup=pod.cgroup, user=1000)
    files = NodeFiles(Path(f"/proc/{node.init_pid}/root"))
    files.add_pod_container(jvm.id, pod, "server")
    files.add_pod(OWN_POD)
    agent = start_pod(node, spec, backend, without)
    agent.wait_for_output(f"Sampling at {hz} Hz")
    assert metrics.request(node, "/healthz").status == 200
    jvm.release()
    jvm.wait_for_cpu(57 / hz)
    node.run("kill", agent.pid)
    assert agent.wait() == 0, agent.output()
    node.run(JPROF_BPF, "query", "--store=store", "--output=report").check_returncode()
    report = Report(node.folder / "report")
    return report, report.profile(jvm.id), agent.output()


def test_it_names_stores_and_pushes_a_java_pod(node, spec, backend, debian_jdk):
    report, profile, log = record_java_pod(node, spec, backend, debian_jdk)
    assert "warning" not in log
    assert profile.summary["name"] == "shop/checkout-7d9f/server"
    assert profile.summary["image"] == "shop/app:1.2.3"
    main = profile.stacks.whole().through("call_stub", "Split.main")
    assert main.samples >= 10, profile.stacks.commonest()

    parts = [part for request in backend.accepted for part in request.parts]
    assert sum(part.samples for part in parts) == report.summary["samples"]
    assert {part.labels["node"] for part in parts} == {"worker-7"}
    assert {each.headers["authorization"] for each in backend.accepted} == {f"Bearer {TOKEN}"}


def test_without_dac_read_search_that_pod_has_no_java_frames(node, spec, backend, debian_jdk):
    faster = with_option(spec, "--frequency=99")
    _, profile, log = record_java_pod(node, faster, backend, debian_jdk, "DAC_READ_SEARCH", 99)
    assert "other users' JVMs have no Java frames" in log
    assert "Split.main" not in profile.stacks.frames


# test_doctor.py and tests/nodes/test_doctor_guest.py make hosts that need the others.
@pytest.mark.parametrize("capability", ["SYS_ADMIN", "SYS_PTRACE", "SETUID", "SETGID", "KILL"])
def test_it_misses_each_capability(node, spec, backend, capability):
    start_pod(node, spec, backend, without=capability).wait_for_output(f"CAP_{capability}")


def test_it_may_set_the_flag_for_fine_inlining(node, spec, backend, debian_jdk):
    jvm = debian_jdk.start(node, "Split", user=1000)
    agent = start_pod(node, with_option(spec, "--fine-inlining"), backend)
    agent.wait_until(lambda: flag_byte(jvm), "the flag")
    node.run("kill", agent.pid)
    assert agent.wait() == 0, agent.output()
    assert flag_byte(jvm) == 0


def test_its_filter_is_a_warning_once_the_helper_is_wanted(node, spec, backend):
    agent = start_pod(node, with_option(spec, "--helper=auto"), backend)
    agent.wait_for_output("Sampling")
    assert "JVMs that have one get no helper" in agent.output()
