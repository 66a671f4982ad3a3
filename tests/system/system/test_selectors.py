"""Pods and containers are selected and named by the node's files, also when they come and go."""

import gzip
import json
import secrets
from types import SimpleNamespace

import pytest

from checks import FAST, assert_chain, assert_untouched, helper_state
from outcomes import SPLIT_CHAIN, wait_for_cpu_of_all
from rigs.collector import Collector
from rigs.container import Container
from rigs.node import Node
from rigs.node_files import SECRET, NodeFiles, Pod
from rigs.paths import JPROF_BPF, WORKLOADS
from rigs.waiting import wait_until

CHECKOUT = Pod("shop", "checkout-7d9f")
LEDGER = Pod("shop", "ledger-0")
OTHER_CHECKOUT = Pod("staging", "checkout-55c1")
BYSTANDER = Pod("bank", "vault-0")

SERVER = "shop/checkout-7d9f/server"
PROXY = "shop/checkout-7d9f/proxy"
BOOKS = "shop/ledger-0/server"
STAGING = "staging/checkout-55c1/web"
DOCKER = "redis"

# {id} is the id of SERVER.
SELECTIONS = {
    "--pod shop/checkout*": {SERVER, PROXY},
    "--pod checkout-*": {SERVER, PROXY, STAGING},
    f"--pod {LEDGER.uid} --pod {OTHER_CHECKOUT.uid.replace('-', '_')}": {BOOKS, STAGING},
    "-n s*g": {STAGING},
    "--container server --container red?s": {SERVER, BOOKS, DOCKER},
    "--container {id:.6}": {SERVER},
    "--namespace shop --container server --exclude */ledger-*": {SERVER},
    f"--cgroup {CHECKOUT.cgroup} --container server": {SERVER},
    "--all --exclude bank/* --exclude shop/* --exclude init.scope": {STAGING, DOCKER},
}


def start_in_pod(node, files, pod, name):
    container = Container(node, "spinner", parent_cgroup=pod.cgroup)
    files.add_pod_container(container.id, pod, name)
    return container


def record(node, files, *arguments, **options):
    return Collector(node, *arguments, "--host-root", files.root, FAST, **options)


def names_in(report):
    return {profile.summary["name"] for profile in report.profiles}


@pytest.fixture
def files(node):
    return NodeFiles(node.folder / "host")


@pytest.fixture(scope="module")
def scene(debian_jdk):
    """All selections are recorded at once, beside a busy JVM that none of them selects."""
    with Node() as node:
        files = NodeFiles(node.folder / "host")
        bystander = debian_jdk.start(node, "Neighbour", parent_cgroup=BYSTANDER.cgroup)
        files.add_pod_container(bystander.id, BYSTANDER, "vault")
        pods = [
            (CHECKOUT, "server"),
            (CHECKOUT, "proxy"),
            (LEDGER, "server"),
            (OTHER_CHECKOUT, "web"),
        ]
        containers = [start_in_pod(node, files, pod, name) for pod, name in pods]
        containers.append(Container(node, "spinner"))
        files.add_docker_container(containers[-1].id, DOCKER, "redis:7")

        for container in containers:  # So that the collectors start quickly.
            container.freeze()
        collectors = {
            selection: record(node, files, *selection.format(id=containers[0].id).split())
            for selection in SELECTIONS
        }
        for container in containers:
            container.thaw()
        bystander.release()
        wait_for_cpu_of_all([bystander, *containers], 0.3)
        readers = [each for each in collectors if collectors[each].has_read_memory_of(bystander)]
        for container in [bystander, *containers]:
            container.freeze()
        reports = {selection: collector.stop() for selection, collector in collectors.items()}
        yield SimpleNamespace(
            bystander=bystander,
            readers=readers,
            server=containers[0],
            redis=containers[-1],
            collectors=collectors,
            reports=reports,
        )


@pytest.mark.parametrize("selection", SELECTIONS, ids=range(len(SELECTIONS)))
def test_each_selector_yields_its_containers_and_no_other(scene, selection):
    report = scene.reports[selection]
    assert names_in(report) == SELECTIONS[selection]
    for profile in report.profiles:
        assert_chain(profile.stacks, "main", "keep_busy")
    assert "matches nothing" not in scene.collectors[selection].stderr.read_text()


def test_the_bystander_is_neither_read_nor_touched(scene):
    assert scene.readers == []
    assert_untouched(scene.bystander)


def test_the_summary_and_the_table_have_the_names(scene):
    selection = "--container server --container red?s"
    fields = ("name", "namespace", "pod", "container", "image", "pod_uid")
    server = scene.reports[selection].profile(scene.server.id).summary
    redis = scene.reports[selection].profile(scene.redis.id).summary
    assert [server[each] for each in fields] == [
        SERVER,
        "shop",
        CHECKOUT.name,
        "server",
        "shop/app:1.2.3",
        CHECKOUT.uid,
    ]
    assert [redis[each] for each in fields] == [DOCKER, None, None, DOCKER, "redis:7", None]
    assert (redis["cpu_limit_cores"], redis["throttled_seconds"]) == (None, None)
    assert f"\n{SERVER} " in scene.collectors[selection].stdout.read_text()


def test_no_output_holds_the_environment(scene):
    for collector in scene.collectors.values():
        for file in [collector.stdout, collector.stderr, *collector.output.iterdir()]:
            content = file.read_bytes()
            content = gzip.decompress(content) if file.suffix == ".gz" else content
            assert SECRET.encode() not in content


def test_a_late_pod_is_included_once_it_has_a_name_and_keeps_it(node, files, debian_jdk):
    files.add_pod_container(
        Container(node, "sleep", "999", parent_cgroup=OTHER_CHECKOUT.cgroup).id,
        OTHER_CHECKOUT,
        "web",
    )
    collector = record(node, files, "--pod", "shop/checkout*")
    notice = collector.stderr.read_text()
    assert "--pod shop/checkout* matches nothing; nearest: staging/checkout-55c1" in notice

    jvm = debian_jdk.start(node, "Split", parent_cgroup=CHECKOUT.cgroup)
    jvm.release()
    jvm.wait_for_cpu(1.5)
    assert_untouched(jvm)
    assert not collector.has_read_memory_of(jvm)

    unnamed_seconds = jvm.cpu_seconds()
    files.add_pod_container(jvm.id, CHECKOUT, "server")
    collector.wait_for_helper(jvm)
    assert collector.has_read_memory_of(jvm)
    jvm.wait_for_cpu(0.5)
    named_seconds = jvm.cpu_seconds() - unnamed_seconds
    jvm.kill()
    files.remove_container(jvm.id)
    files.remove_pod(CHECKOUT)
    report = collector.stop()

    [profile] = report.profiles
    assert profile.summary["name"] == SERVER
    assert helper_state(profile) == "loaded"
    assert_chain(profile.stacks, *SPLIT_CHAIN)
    assert profile.summary["samples"] / report.summary["frequency_hz"] < named_seconds + 1


def test_a_selector_that_never_matches_waits_and_then_says_why(node, files):
    result = node.run(JPROF_BPF, "--container", "db", "--host-root", files.root, "-d", "0.3")
    assert result.returncode == 1
    first, *_, last = result.stderr.splitlines()
    assert first.startswith("warning: --container db matches nothing: there are no containers")
    assert "Sampling at 99 Hz for 0.3 s" in result.stderr
    assert "nothing that ran matched" in last


def test_profiles_go_by_uid_and_id_until_a_file_names_them(node, files):
    never, late = (
        Container(node, "spinner", parent_cgroup=pod.cgroup) for pod in (LEDGER, CHECKOUT)
    )
    collector = record(node, files, "--all")
    wait_for_cpu_of_all([never, late], 0.2)
    files.add_pod_container(late.id, CHECKOUT, "server")
    report = collector.stop()

    assert report.profile(never.id).summary["name"] == f"{LEDGER.uid}/{never.id[:12]}"
    assert report.profile(late.id).summary["name"] == SERVER
    assert "names the pods of 2 containers" in collector.stderr.read_text()


def test_exclude_leaves_a_pod_alone_that_has_no_name_yet(node, files, debian_jdk):
    jvm = debian_jdk.start(node, "Split", parent_cgroup=BYSTANDER.cgroup)
    nameless, named_late = Container(node, "spinner"), Container(node, "spinner")
    nested = Container(node, "spinner", parent_cgroup=LEDGER.cgroup)  # Only its pod has a name.
    files.add_pod(LEDGER)
    collector = record(node, files, "--all", "--exclude", "bank/*", "--exclude", DOCKER)
    jvm.release()
    jvm.wait_for_cpu(0.5)
    wait_for_cpu_of_all([nameless, named_late, nested], 0.05)
    assert not collector.has_read_memory_of(jvm)
    files.add_docker_container(named_late.id, DOCKER)
    report = collector.stop()

    assert report.container_ids == {nameless.id, nested.id}
    assert report.summary["samples"] == sum(each.stacks.samples for each in report.profiles)
    assert "--exclude leaves such pods out" in collector.stderr.read_text()
    assert_untouched(jvm)


def move(node, pid, cgroup):
    folder = node.cgroup / cgroup.lstrip("/")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "cgroup.procs").write_text(str(pid))
    return folder


def cpu_seconds_in(folder):
    return int((folder / "cpu.stat").read_text().split()[1]) / 1e6


def test_a_process_that_moves_is_counted_where_it_was(node, files):
    stays = {"/system.slice/a.service": 0.3, "/system.slice/b.service": 0.6, "/c.scope": 0.3}
    for cgroup in stays:  # So that no sample is dropped while the collector learns of it.
        move(node, node.start("sleep", "infinity").pid, cgroup)
    collector = record(node, files, "--cgroup", "/", "--exclude", "b.*", "--exclude", "init.scope")
    spinner = node.start(WORKLOADS / "spinner")
    folders = []
    for cgroup, seconds in stays.items():
        folders.append(move(node, spinner.pid, cgroup))
        wait_until(lambda goal=seconds: cpu_seconds_in(folders[-1]) >= goal, "CPU time")
    spinner.kill()
    spinner.wait()
    report = collector.stop()

    assert names_in(report) == {"a.service", "c.scope"}
    for profile in report.profiles:
        seconds = profile.summary["samples"] / report.summary["frequency_hz"]
        used = cpu_seconds_in(node.cgroup / profile.summary["cgroup"][1:])
        assert 0.6 * used < seconds < used + 0.25


def test_the_helper_stops_in_a_jvm_that_leaves_the_selection(node, files, debian_jdk):
    jvm = debian_jdk.start(node, "Split")
    collector = record(node, files, "--container", jvm.id)
    collector.wait_for_helper(jvm)
    move(node, jvm.proc.name, "/elsewhere")
    wait_until(lambda: not jvm.perf_map.exists(), "the helper to stop")
    assert collector.process.poll() is None


# As in a privileged container: its own cgroup is the root, and its mount shows nothing else.
IN_OWN_NAMESPACE = """
    mkdir -p /sys/fs/cgroup/pods/own
    echo 0 > /sys/fs/cgroup/pods/own/cgroup.procs
    exec unshare --cgroup --mount sh -ec '
        umount /sys/fs/cgroup
        mount -t cgroup2 cgroup2 /sys/fs/cgroup
        exec "$@"' - "$@"
"""


@pytest.mark.parametrize("selector", ["--pod=shop/*", "--cgroup={}", "--cgroup=/../..{}"])
def test_a_collector_in_its_own_cgroup_namespace_sees_the_node(node, files, debian_jdk, selector):
    jvm = debian_jdk.start(node, "Split", parent_cgroup=CHECKOUT.cgroup)
    files.add_pod_container(jvm.id, CHECKOUT, "server")
    wrapper = ["sh", "-ec", IN_OWN_NAMESPACE, "-"]
    collector = record(node, files, selector.format(CHECKOUT.cgroup), wrapper=wrapper)
    collector.wait_for_helper(jvm)
    jvm.release()
    jvm.wait_for_cpu(0.3)
    [profile] = collector.stop().profiles

    assert (profile.summary["name"], profile.summary["cgroup"]) == (SERVER, jvm.cgroup)
    assert helper_state(profile) == "loaded"


def test_a_node_that_is_a_container_has_pods_and_units_of_its_own(node, files):
    """As kind's nodes are where they share the host's cgroup namespace."""
    own = f"/docker/{secrets.token_hex(32)}"
    move(node, node.init_pid, f"{own}/init.scope")
    container = Container(node, "spinner", parent_cgroup=f"{own}/kubelet{CHECKOUT.cgroup}")
    files.add_pod_container(container.id, CHECKOUT, "server")
    unit = move(node, node.start(WORKLOADS / "spinner").pid, f"{own}/system.slice/kubelet.service")
    collector = record(node, files, "--cgroup", own)
    goal = cpu_seconds_in(unit) + 0.1
    container.wait_for_cpu(0.1)
    wait_until(lambda: cpu_seconds_in(unit) >= goal, "CPU time")

    assert names_in(collector.stop()) == {SERVER, "kubelet.service"}


def test_a_network_plug_in_s_mount_of_the_cgroups_widens_no_selection(node, files):
    wanted, other = (Container(node, "sleep", "999", parent_cgroup=each) for each in ("/a", "/b"))
    script = """
        mkdir /run/calico
        mount -t cgroup2 none /run/calico
        umount /sys/fs/cgroup
        mount -t cgroup2 none /sys/fs/cgroup
        exec "$0" list --cgroup /sys/fs/cgroup/a
    """
    listed = node.run("unshare", "--mount", "sh", "-ec", script, JPROF_BPF).stdout
    assert wanted.id[:12] in listed
    assert other.id[:12] not in listed


def test_a_container_that_makes_containers_without_end_gets_a_bounded_number(node):
    outer = f"/docker/{secrets.token_hex(32)}"
    script = """
        for i in $(seq 300); do
            cgroup=/sys/fs/cgroup$1/$(printf %064d "$i")
            mkdir -p "$cgroup"
            sleep 999 > /dev/null 2>&1 &
            echo $! > "$cgroup/cgroup.procs"
        done
        exec "$0" list --json
    """
    listed = json.loads(node.run("sh", "-ec", script, JPROF_BPF, outer).stdout)["profiles"]
    assert len(listed) == 256 + 1
    assert outer in {each["cgroup"] for each in listed}


def test_verbose_says_how_each_container_was_named_and_why_it_is_selected_or_not(node, files):
    server, _, _ = (start_in_pod(node, files, CHECKOUT, name) for name in ("server", "proxy", "db"))
    start_in_pod(node, files, LEDGER, "server")
    selection = ("--cgroup", CHECKOUT.cgroup, "--container=server", "--container=proxy")
    log = record(node, files, "--verbose", *selection, "--exclude=*/proxy").stderr.read_text()

    assert f" in cgroup {server.cgroup}\n" in log
    assert f" is named {SERVER}, from /var/log/containers\n" in log
    assert f"{SERVER} has a selected process" in log
    assert f"{PROXY} is not selected: it matches --exclude" in log
    assert "/db is not selected: it does not match --container" in log
    assert f"{BOOKS} is not selected: {LEDGER.cgroup}" in log
