"""What is sent, and what becomes of each answer."""

import itertools
import shutil
import socket
from collections import Counter

import pytest

from pushing import (
    OTLP_PATH,
    PYROSCOPE_PATH,
    QUICK,
    counter,
    delivered,
    dropped,
    parts_in,
    start_pushing,
    start_spinner,
    stored,
    wait_for_backlog,
    wait_for_requests,
)
from rigs.agent import Agent
from rigs.backend import Backend, Reply, accept
from rigs.node import Node
from rigs.paths import JPROF_BPF
from rigs.pushed import start_and_samples
from rigs.pyroscope_limits import Pyroscope, Refusal

TOO_OLD = (
    "profile with labels '{}' is outside of ingestion window (profile timestamp: 2026-01-01 "
    "00:00:00 +0000 UTC, the ingestion window starts at 2026-01-02 00:00:00 +0000 UTC)"
)


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    """A store that has never been pushed, with at least 8 windows that have samples."""
    with Node() as node:
        start_spinner(node)
        agent = Agent(node, *QUICK, store=tmp_path_factory.mktemp("history") / "store")
        agent.wait_until(lambda: len(stored(agent.windows())) >= 8, "some history")
        agent.stop()
    return agent.store


@pytest.fixture
def store(node, history):
    return shutil.copytree(history, node.folder / "store")


def windows_with_samples(store):
    return [each for each in sorted(store.glob("*.pb.gz")) if start_and_samples(each)[1]]


def start_of(request):
    return request.parts[0].start_ns


@pytest.mark.parametrize(
    ("name", "given_path", "path", "node_label"),
    [
        ("pyroscope", "/", PYROSCOPE_PATH, "node"),
        ("otlp", f"/prefix{OTLP_PATH}?a=b", f"/prefix{OTLP_PATH}?a=b", "host.name"),
    ],
)
def test_history_and_new_windows_arrive_once(node, store, name, given_path, path, node_label):
    start_spinner(node)
    with Backend(node) as backend:
        options = ["--push-format", name, "--push-tenant", "team-a", "--label", "zone=b"]
        agent = start_pushing(node, backend.url + given_path, *options, store=store)
        wait_for_backlog(agent, backend)
        wait_for_requests(agent, backend.accepted, 3)
        sent = delivered(backend)
        agent.wait_until(
            lambda: counter(node, "sent_samples_total") >= sum(sent.values()), "counts"
        )
        assert counter(node, "sent_windows_total") > 8
        assert counter(node, "errors_total") == 0
        agent.stop()

    assert delivered(backend) == stored(agent.windows())  # The last one too.
    assert "push" not in agent.stderr.read_text().replace(str(store), "")
    assert {each.path for each in backend.requests} == {path}
    assert {each.headers["x-scope-orgid"] for each in backend.requests} == {"team-a"}
    assert not any("authorization" in each.headers for each in backend.requests)
    assert len({each.connection for each in backend.requests}) == 1
    for part in parts_in(backend.requests):
        assert (part.labels["zone"], part.labels[node_label]) == ("b", socket.gethostname())


def test_one_refusal_settles_all_that_is_too_old(node, store):
    old = stored(store.glob("*.pb.gz"))
    start_spinner(node)
    refusals = dict.fromkeys(old, Refusal("invalid_argument", TOO_OLD))
    with Backend(node, Pyroscope(lambda part: refusals.get(part.start_ns))) as backend:
        agent = start_pushing(node, backend.url, store=store)
        agent.wait_for_message("as too old for")
        assert dropped(node, "too_old") >= len(old)
        wait_for_requests(agent, backend.accepted, 2)
        agent.stop()

    assert len(backend.requests) - len(backend.accepted) == 1
    assert delivered(backend) | old == stored(agent.windows())


def test_bad_windows_hold_up_no_other(node, store):
    *_, damaged, rejected, poison = windows = windows_with_samples(store)
    everything = stored(windows)
    (damaged_start,), (rejected_start,), (poison_start,) = (
        stored([each]) for each in (damaged, rejected, poison)
    )
    damaged.write_bytes(damaged.read_bytes()[:-20])
    replies = {
        rejected_start: Refusal("invalid_argument", "a \x1b[2J label"),
        poison_start: Refusal("internal", "panic"),
    }
    with Backend(node, Pyroscope(lambda part: replies.get(part.start_ns))) as backend:
        agent = start_pushing(node, backend.url, store=store)
        sound = everything.keys() - {damaged_start, *replies}
        agent.wait_until(lambda: sound <= delivered(backend).keys(), "the sound windows")
        assert (dropped(node, "damaged"), dropped(node, "rejected")) == (1, 1)
        assert counter(node, "backlog_windows") >= 1
        del replies[poison_start]
        agent.wait_until(lambda: poison_start in delivered(backend), "the window that failed")
        agent.stop()

    assert Counter(map(start_of, backend.requests))[rejected_start] == 1
    log = agent.stderr.read_text()
    assert damaged.name in log
    assert "rejected 1 window, in whole or in part: HTTP 400: a " in log
    assert "\x1b" not in log


def test_wrong_settings_discard_nothing_and_no_redirect_is_followed(node, store):
    with Backend(node) as elsewhere, Backend(node) as backend:
        replies = [
            Reply(307, headers={"Location": elsewhere.url + PYROSCOPE_PATH}),
            Reply(404, "x" * 10_000_000),
        ]
        backend.policy = lambda _: replies.pop(0) if replies else Reply()
        agent = start_pushing(node, backend.url, store=store)
        wait_for_backlog(agent, backend)
        assert counter(node, "errors_total") == 2
        agent.stop()

    assert not elsewhere.requests
    assert delivered(backend) == stored(agent.windows())
    log = agent.stderr.read_text()
    assert (log.count("refuses this URL"), log.count("works again")) == (1, 1)


@pytest.mark.parametrize("name", ["pyroscope", "otlp"])
def test_another_servers_answer_neither_delivers_nor_drops_a_window(node, store, name):
    as_json = {"Content-Type": "application/json"}
    foreign = [
        Reply(200, '{"status":"ok"}', as_json, is_foreign=True),
        Reply(400, '{"message":"missing API key"}', as_json),
        Reply(204),
        Reply(413, "Request Entity Too Large"),
    ]
    replies = [reply for each in foreign for reply in (each, Reply())]  # So that pauses are short.
    with Backend(node, lambda _: replies.pop(0) if replies else Reply()) as backend:
        agent = start_pushing(node, backend.url, "--push-format", name, store=store)
        agent.wait_until(lambda: not replies, "each answer")
        assert dropped(node, "rejected") == 0
        wait_for_backlog(agent, backend)
        agent.stop()

    assert delivered(backend) == stored(agent.windows())
    assert "HTTP 200: not this format's answer" in agent.stderr.read_text()


def test_retry_after_is_honoured_and_windows_that_expire_meanwhile_are_counted(node):
    start_spinner(node)
    with Backend(node, lambda _: Reply(429, headers={"Retry-After": "86400"})) as backend:
        agent = start_pushing(node, backend.url)
        agent.wait_for_message("HTTP 429")
        agent.wait_for_windows(8)  # Longer than its own first pause.
        for window in agent.windows()[-3:]:
            window.unlink()
        agent.wait_until(lambda: dropped(node, "expired") == 3, "the count")
        agent.stop()

    assert len(backend.requests) == 1
    assert "left the store unsent" in agent.stderr.read_text()


def test_a_hung_backend_delays_no_window_and_no_stop(node):
    start_spinner(node)
    with Backend(node, lambda _: None) as backend:
        agent = start_pushing(node, backend.url)
        agent.wait_until(lambda: backend.requests, "a request")
        agent.wait_for_windows(5)
        assert counter(node, "errors_total") == 0  # So the request still hangs.
        agent.wait_until(lambda: counter(node, "backlog_windows") >= 5, "the backlog to grow")
        agent.stop()

    assert len(backend.requests) == 1
    assert "unsent windows wait in the store" in agent.stderr.read_text()


def add_large_window(node, store):
    """In place of the newest. Returns its samples."""
    stacks = 6000
    folded = node.folder / "large.folded"
    folded.write_text("".join(f"java;main;{'long' * 100}{n} 1\n" for n in range(stacks)))
    done = node.run(JPROF_BPF, "render", folded, "-o", node.folder / "report")
    assert done.returncode == 0, done.stderr
    (profile,) = (node.folder / "report").glob("*.pb.gz")
    *others, newest = sorted(store.glob("*.pb.gz"))
    for each in others:
        each.unlink()
    shutil.copy(profile, newest)
    return stacks


def test_accepted_parts_are_not_sent_again_even_after_a_kill(node, store):
    samples = add_large_window(node, store)
    replies = itertools.chain([Reply(), Reply(503), Reply()], itertools.repeat(None))

    def arrived():
        parts = parts_in(backend.accepted)
        return sum(each.samples for each in parts if each.labels["service_name"] == "large")

    with Backend(node, lambda _: next(replies)) as backend:
        first = Agent(node, "--window", "10m", "--push", backend.url, store=store)
        first.wait_until(lambda: len(backend.requests) == 4, "the third part")
        first.kill()
        backend.policy = accept
        second = Agent(node, "--window", "10m", "--push", backend.url, store=store)
        second.wait_until(lambda: arrived() >= samples, "the rest")
        second.stop()

    assert arrived() == samples
    assert backend.requests[1].body == backend.requests[2].body


def test_after_an_outage_the_windows_that_met_it_do_not_wait_for_older_ones(node, store):
    old = stored(store.glob("*.pb.gz"))
    replies = itertools.chain([Reply(503)] * 3, itertools.repeat(Reply()))
    with Backend(node, lambda _: next(replies)) as backend:
        agent = Agent(node, "--window", "10m", "--push", backend.url, store=store)
        agent.wait_until(lambda: old.keys() <= delivered(backend).keys(), "the backlog")

    _first, *rest = map(start_of, backend.accepted)
    assert rest == sorted(rest, reverse=True)
