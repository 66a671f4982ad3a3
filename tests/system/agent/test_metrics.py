"""--listen: what /metrics and /healthz say, and what the process that serves them can do."""

import contextlib
import os
import re
import signal
import socket
import subprocess
from pathlib import Path

import pytest

from checks import FAST
from rigs.agent import Agent
from rigs.container import Container
from rigs.metrics import ADDRESS, PORT, connect, request, scrape
from rigs.node import Node
from rigs.paths import CACHE, CHECKOUT, JPROF_BPF
from rigs.waiting import wait_until

PAGE = (CHECKOUT / "docs/metrics.md").read_text()
SECRET = "not-for-the-server"
NOBODY = "65534"


def start_agent(node, *arguments, listen=ADDRESS, **options):
    return Agent(node, "--window=0.2", "--listen", listen, *arguments, **options)


def children_of(pid):
    return Path(f"/proc/{pid}/task/{pid}/children").read_text().split()


def server_of(agent):
    """Its /proc folder."""
    for child in children_of(agent.process.pid):
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            if b"\0metrics\0" in Path(f"/proc/{child}/cmdline").read_bytes():
                return Path("/proc", child)
    return None


def status_of(proc):
    lines = (proc / "status").read_text().splitlines()
    return {key.rstrip(":"): values for key, *values in map(str.split, lines)}


def promtool(*arguments, text):
    program = CACHE / "promtool"
    if not program.exists():
        pytest.skip("no promtool: `make test` fetches it")
    result = subprocess.run([program, *arguments], input=text, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def answers(node, host="127.0.0.1"):
    try:
        return request(node, "/healthz", host=host).status == 200
    except ConnectionError:
        return False


def names_in(text):
    return set(re.findall(r"\bjprof_\w+", text))


@pytest.fixture(scope="module", autouse=True)
def stopped():
    """A stopped agent with idle clients. Its timeouts run out while the other tests run."""
    with Node() as node, contextlib.ExitStack() as stack:
        agent = start_agent(node)
        agent.process.send_signal(signal.SIGSTOP)
        idle = [stack.enter_context(connect(node, source="127.0.0.2")) for _ in range(300)]
        status = request(node, "/metrics").status
        yield node, agent, idle, status, len(os.listdir(server_of(agent) / "fd"))


@pytest.fixture(scope="module")
def served():
    """An agent that has sampled a container, and whose backend is down."""
    with Node() as node:
        spinner = Container(node, "spinner")
        options = (FAST, "--event=cpu,wall", "--push=http://127.0.0.1:1")
        agent = start_agent(node, *options, wrapper=["env", f"TOKEN={SECRET}"])
        spinner.wait_for_cpu(0.2)
        spinner.kill()
        agent.wait_until(lambda: scrape(node)["jprof_push_errors_total"], "a push to fail")
        agent.wait_for_windows(2)
        yield node, agent, spinner
        agent.stop()


def test_the_page_passes_promtool(served):
    node, _, _ = served
    answer = request(node, "/metrics")
    assert answer.content_type.startswith("text/plain; version=0.0.4")
    promtool("check", "metrics", text=answer.text)


def test_the_manual_has_each_metric_and_valid_alerts(served):
    node, _, _ = served
    assert names_in(PAGE) == names_in(request(node, "/metrics").text)
    [rules] = re.findall("```yaml\n(.*?)```", PAGE, re.S)
    promtool("check", "rules", "/dev/stdin", text=rules)


def test_only_numbers_and_fixed_words_are_served(served):
    node, agent, spinner = served
    page = request(node, "/metrics").text
    assert [word for word in (spinner.id[:12], "spinner", node.folder.name) if word in page] == []
    assert set(re.findall(r'(\w+)="', page)) == {"cause", "event", "version"}
    for path in ("/", "/metrics/", f"/{agent.windows()[0].name}", "/debug/pprof/profile"):
        assert request(node, path).status == 404
    assert request(node, "/metrics", "POST").status == 405
    head = request(node, "/healthz?probe=1", "HEAD")
    assert (head.status, head.text) == (200, "")


def test_a_backend_that_is_down_shows_in_the_metrics_but_not_in_the_health(served):
    node, _, _ = served
    assert scrape(node)["jprof_push_backlog_windows"] > 0
    assert request(node, "/healthz").status == 200


def test_the_server_has_no_privilege_and_no_secret(served):
    _, agent, _ = served
    server = server_of(agent)
    for thread in (server / "task").iterdir():
        status = status_of(thread)
        assert {*status["Uid"], *status["Gid"], *status["Groups"]} == {NOBODY}
        assert {int(status[f"Cap{kind}"][0], 16) for kind in ("Inh", "Prm", "Eff", "Amb")} == {0}
        assert status["NoNewPrivs"] == ["1"]
    assert SECRET.encode() not in (server / "environ").read_bytes()
    assert re.findall(r" (\S{4}) .*memfd:counters", (server / "maps").read_text()) == ["r--s"]
    files = set()
    for each in (server / "fd").iterdir():
        with contextlib.suppress(FileNotFoundError):  # It may be closing a connection.
            files.add(str(each.readlink()))
    harmless = rf"/dev/null|{agent.stderr}|socket:.*|anon_inode:\[eventfd\]|/proc/\d+/fd"
    assert [each for each in files if not re.fullmatch(harmless, each)] == []
    assert "microhttpd" not in Path(f"/proc/{agent.process.pid}/maps").read_text()


def test_the_server_sleeps_between_requests(served):
    _, agent, _ = served
    threads = list((server_of(agent) / "task").iterdir())

    def sleeps_through_windows():
        before = [status_of(each)["voluntary_ctxt_switches"] for each in threads]
        agent.wait_for_windows(6)
        return before == [status_of(each)["voluntary_ctxt_switches"] for each in threads]

    assert sleeps_through_windows() or sleeps_through_windows()  # It may be closing a connection.


def test_the_figures_are_true(node):
    """The agent has a cgroup to itself, which counts its CPU time with that of ended workers."""
    cgroup = node.cgroup / "agent"
    cgroup.mkdir()
    script = """
        echo 0 > /sys/fs/cgroup/agent/cgroup.procs
        head -c 100M /dev/urandom > /dev/null  # An ended child that is too costly to go unnoticed.
        exec "$@"
    """
    spinner = Container(node, "spinner")
    agent = start_agent(node, "--frequency=499", wrapper=["sh", "-c", script, "-"])
    spinner.wait_for_cpu(0.5)
    spinner.kill()
    agent.wait_for_windows(2)
    agent.process.send_signal(signal.SIGSTOP)
    procs = cgroup / "cgroup.procs"

    def is_still():
        states = [status_of(Path("/proc", pid))["State"][0] for pid in procs.read_text().split()]
        return "R" not in states and "D" not in states

    wait_until(is_still, "the agent to stop")
    figures = scrape(node)
    family = [status_of(Path("/proc", pid)) for pid in procs.read_text().split()]
    cpu_seconds = int((cgroup / "cpu.stat").read_text().split()[1]) / 1e6
    assert figures["jprof_cpu_seconds_total"] == pytest.approx(cpu_seconds, abs=0.08)
    resident = sum(int(each["VmRSS"][0]) * 1024 for each in family)
    assert figures["jprof_resident_memory_bytes"] == pytest.approx(resident, rel=0.05)
    assert figures["jprof_open_fds"] == len(os.listdir(f"/proc/{agent.process.pid}/fd"))
    assert figures["jprof_samples_total"] >= 0.4 * 499
    assert figures["jprof_window_seconds"] == 0.2
    assert figures["jprof_store_windows"] == pytest.approx(len(agent.windows()), abs=1)
    assert "jprof_push_errors_total" not in figures


def test_a_server_that_ends_is_started_again_with_the_same_counters(node):
    agent = start_agent(node)
    agent.wait_for_windows(2)
    before = scrape(node)
    os.kill(int(server_of(agent).name), signal.SIGKILL)
    agent.wait_for_message("the metrics process ended")
    after = scrape(node)
    assert [name for name in before if "_total" in name and after[name] < before[name]] == []


@pytest.mark.parametrize(("lacks", "user"), [("", NOBODY), ("-kill", "0")])
def test_a_killed_agent_leaves_its_port_to_the_next(node, lacks, user):
    wrapper = ["setpriv", f"--bounding-set={lacks}"] if lacks else []
    killed = start_agent(node, wrapper=wrapper)
    scrape(node)
    assert status_of(server_of(killed))["Uid"][0] == user
    killed.kill()
    start_agent(node, store=killed.store)
    assert answers(node)


@pytest.mark.parametrize(
    ("host", "reached"),
    [("localhost", {"127.0.0.1"}), ("[::1]", {"::1"}), ("", {"127.0.0.1", "127.0.0.2", "::1"})],
)
def test_it_listens_only_where_it_is_told(node, host, reached):
    start_agent(node, listen=f"{host}:{PORT}")
    assert {each for each in ("127.0.0.1", "127.0.0.2", "::1") if answers(node, each)} == reached


def test_nothing_listens_by_default(node):
    Agent(node)
    assert node.run("ss", "--no-header", "--listening", "--tcp", "--udp").stdout == ""


def failure_of_agent(node):
    result = node.run(JPROF_BPF, "agent", "--store=store", "--listen", ADDRESS)
    assert result.returncode == 1
    return result.stderr


def test_a_port_that_is_taken_is_an_error(node):
    with node.network(), socket.create_server(("127.0.0.1", PORT)):
        assert f"cannot listen on {ADDRESS}: Address already in use" in failure_of_agent(node)


def test_a_missing_library_is_an_error_only_with_listen(node):
    [library] = Path("/usr/lib").glob("*/libmicrohttpd.so.12")
    node.run("mount", "--bind", "/dev/null", library.resolve()).check_returncode()
    assert "--listen needs libmicrohttpd.so.12" in failure_of_agent(node)
    Agent(node).stop()


def test_health_fails_while_windows_do_not_come_and_idle_clients_are_bounded(stopped):
    node, agent, idle, status_beside_them, descriptors_beside_them = stopped
    assert status_beside_them == 200
    assert descriptors_beside_them < 30
    assert {each.recv(1) for each in idle} == {b""}
    wait_until(lambda: request(node, "/healthz").status == 503, "the health check to fail")
    agent.process.send_signal(signal.SIGCONT)
    agent.wait_until(lambda: request(node, "/healthz").status == 200, "the agent to recover")
