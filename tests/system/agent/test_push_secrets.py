"""Certificates, credentials and privileges."""

import base64
import os
import re
import subprocess
from pathlib import Path

import pytest

from pushing import (
    as_sudo_of,
    children_of,
    delivered,
    kill,
    start_pushing,
    start_spinner,
    stored,
    wait_for_backlog,
    wait_for_requests,
)
from rigs.backend import Authority, Backend, Reply
from rigs.paths import JPROF_BPF

TOKEN = "zq7Xk2vW9pLm4Rt8"
CALLER = 4321


def write_private(path, content, owner=0):
    """Replaces it at once, as kubelet does."""
    new = path.with_suffix(".new")
    new.write_bytes(content)
    new.chmod(0o600)
    os.chown(new, owner, owner)
    return new.replace(path)


def status_of(process):
    lines = (process / "status").read_text().splitlines()
    return {name: value.split() for name, _, value in (each.partition(":") for each in lines)}


def assert_has_no_capabilities(process):
    status = status_of(process)
    assert {int(status[f"Cap{kind}"][0], 16) for kind in ("Eff", "Prm", "Inh", "Amb")} == {0}
    assert status["NoNewPrivs"] == ["1"]


def test_private_files_are_used_and_followed_from_a_store_of_the_sudo_caller(node):
    right, wrong = Authority(node.folder / "right"), Authority(node.folder / "wrong")
    ca = write_private(node.folder / "ca", wrong.certificate.read_bytes())
    secret = write_private(node.folder / "secret", f"\ufeff{TOKEN}\r\n".encode(), owner=99)
    basic = "Basic " + base64.b64encode("ann:pä ss:word".encode()).decode()

    def check_password(request):
        given = request.headers["authorization"]
        return Reply() if given == basic else Reply(401, f"bad {given[:-3]} at {request.path}")

    start_spinner(node)
    with Backend(node, check_password, tls=right) as backend:
        agent = start_pushing(
            node,
            f"{backend.url}/jK3nB6?key=Hy5dF0",
            *("--push-ca", ca, "--push-secret", secret, "--verbose"),
            wrapper=as_sudo_of(CALLER),
        )
        agent.wait_for_message("certificate")
        assert not backend.requests

        windows_style = b"\xef\xbb\xbf" + right.certificate.read_bytes().replace(b"\n", b"\r\n")
        write_private(ca, windows_style)
        agent.wait_for_message("HTTP 401: bad Bearer ***")
        assert backend.requests[0].headers["authorization"] == f"Bearer {TOKEN}"

        write_private(secret, "ann:pä ss:word\n".encode())
        wait_for_backlog(agent, backend)
        secret.unlink()
        agent.wait_for_message("going on with what a file held before")
        wait_for_requests(agent, backend.accepted, 2)
        assert len({each.connection for each in backend.accepted}) == 1

        push = children_of(agent)["push"]
        assert_has_no_capabilities(push)
        assert status_of(push)["Uid"] == status_of(push)["Gid"] == [str(CALLER)] * 4
        assert (push / "mem").stat().st_uid == 0
        kill(agent)

    log = agent.stderr.read_text()
    for line in (
        r"store: wrote 0+1-\S+\.pb\.gz",
        r"push: window \d+, series \w+: sending \d+ samples",
        r"push: window \d+, series \w+: after \d+ ms, HTTP 401: bad Bearer \*",
        r"push: window \d+, series \w+: after \d+ ms, accepted",
    ):
        assert re.search(f"^verbose: {line}", log, re.M), log
    assert not [each for each in (TOKEN[:4], TOKEN[6:10], "jK3n", "Hy5d") if each in log]


def test_a_secret_from_the_environment_reaches_only_the_backend(node):
    start_spinner(node)
    with Backend(node) as backend, Backend(node) as proxy:
        variables = [f"JPROF_PUSH_SECRET={TOKEN}\n", f"http_proxy={proxy.url}", "no_proxy="]
        agent = start_pushing(node, backend.url, wrapper=["env", *variables])
        wait_for_requests(agent, backend.accepted, 1)
        itself, children = Path(f"/proc/{agent.process.pid}"), children_of(agent)
        for process in (itself, children["push"], children["metrics"]):
            assert (
                TOKEN not in (process / "environ").read_text() + (process / "cmdline").read_text()
            )
        assert_has_no_capabilities(children["push"])
        assert "libcurl" not in (itself / "maps").read_text()
        agent.stop()

    assert {each.headers["authorization"] for each in backend.requests} == {f"Bearer {TOKEN}"}
    assert delivered(backend) == stored(agent.windows())


@pytest.mark.parametrize(
    ("names", "is_trusted", "complaint"),
    [("DNS:other.invalid", True, "subject name"), ("IP:127.0.0.1", False, "certificate problem")],
)
def test_nothing_goes_to_a_server_that_is_not_verified(node, names, is_trusted, complaint):
    authority = Authority(node.folder / "ca", names)
    start_spinner(node)
    with Backend(node, tls=authority) as backend:
        options = ["--push-ca", authority.certificate] if is_trusted else []
        start_pushing(node, backend.url, *options).wait_for_message(complaint)
    assert not backend.requests


def run_agent(node, *arguments, wrapper=()):
    store = node.folder / "store"
    return node.run(*wrapper, JPROF_BPF, "agent", "--store", store, "-d", "0.1", *arguments)


def test_unusable_files_stop_the_start(node):
    file = node.folder / "file"
    for option, content, complaint in [
        ("--push-secret", b"", "must hold one line"),
        ("--push-secret", f"{TOKEN}\r\nX-Admin: yes".encode(), "must hold one line"),
        ("--push-secret", f"{TOKEN}\r\n".encode("utf-16"), "UTF-16 does: save it as UTF-8"),
        ("--push-ca", TOKEN.encode(), "holds no certificate"),
        ("--push-secret", b"x" * 5_000_000, "too large"),
    ]:
        file.write_bytes(content)
        done = run_agent(node, "--push", "https://127.0.0.1:1", option, file)
        assert (done.returncode, complaint in done.stderr) == (1, True), done.stderr
        assert TOKEN not in done.stderr

    done = run_agent(node, "--push", "https://127.0.0.1:1", "--push-secret", f"ann:{TOKEN}")
    assert done.stderr.endswith(
        "cannot read the file of --push-secret: No such file or directory\n"
    )


def test_a_missing_libcurl_is_named_at_the_start(node):
    listing = subprocess.run(["ldconfig", "-p"], capture_output=True, text=True, check=True).stdout
    for line in listing.splitlines():
        if line.split()[0] == "libcurl.so.4":
            node.run("mount", "--bind", "/dev/null", line.split()[-1]).check_returncode()
    done = run_agent(node, "--push", "http://127.0.0.1:1")
    assert done.returncode == 1
    assert "--push needs libcurl.so.4" in done.stderr


def test_no_push_process_is_started_that_the_agent_could_not_end(node):
    wrapper = [*as_sudo_of(CALLER), "setpriv", "--bounding-set=-kill"]
    done = run_agent(node, "--push", "http://127.0.0.1:1", wrapper=wrapper)
    assert (done.returncode, "CAP_KILL" in done.stderr.splitlines()[-1]) == (1, True), done.stderr
