"""A series that the backend refuses costs no other, and none counts twice."""

import shutil
from collections import Counter
from types import SimpleNamespace

import pytest

from pushing import QUICK, counter, dropped, kill, parts_in, start_pushing, stored
from rigs import metrics
from rigs.agent import Agent
from rigs.backend import Backend, Reply
from rigs.container import Container
from rigs.node import Node
from rigs.pyroscope_limits import GROUP_LIMIT, RATE_LIMIT, SERIES_LIMIT, Pyroscope, Refusal

CONTAINERS = 4
UNKNOWN_LIMIT = Refusal("resource_exhausted", "a limit of a later release")


def container_of(part):
    return part.labels.get("container") or part.labels.get("container.name")


def totals(parts):
    """Samples by window and container. A part that arrived twice counts twice."""
    samples = Counter()
    for part in list(parts):
        samples[part.start_ns, container_of(part)] += part.samples
    return samples


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    """A store of busy containers that has never been pushed, and all that it would push."""
    with Node() as node, Backend(node) as backend:
        spinners = [Container(node, "/app/spinner") for _ in range(CONTAINERS)]
        targets = [f"--container={each.id}" for each in spinners]
        store = tmp_path_factory.mktemp("history") / "store"
        agent = Agent(node, *QUICK, *targets, "--push", backend.url, store=store)
        names = [each.id[:12] for each in spinners]

        def windows_with_all():
            series = Counter(start for start, _ in totals(parts_in(backend.accepted)))
            return [start for start, count in series.items() if count == CONTAINERS]

        agent.wait_until(lambda: len(windows_with_all()) >= 12, "some history")
        for each in spinners:
            each.kill()
        agent.stop()
    (store / "push.state").unlink()
    kept = set(windows_with_all()[:12])
    for window in agent.windows():
        if not stored([window]).keys() & kept:
            window.unlink()
    everything = totals(part for part in parts_in(backend.accepted) if part.start_ns in kept)
    assert everything.total() == sum(stored(agent.windows()).values())
    return SimpleNamespace(store=store, names=names, everything=everything)


@pytest.fixture
def store(node, history):
    return shutil.copytree(history.store, node.folder / "store")


def arrived(pyroscope, history):
    """Leaves out what the agent has sampled since."""
    return totals(part for part in pyroscope.ingested if container_of(part) in history.names)


def without(samples, names):
    return Counter({key: count for key, count in samples.items() if key[1] not in names})


@pytest.mark.parametrize(
    ("name", "limit"),
    [("pyroscope", SERIES_LIMIT), ("otlp", GROUP_LIMIT), ("pyroscope", UNKNOWN_LIMIT)],
    ids=["series", "usage group", "unknown"],
)
def test_refused_series_wait_alone_through_restarts(node, history, store, name, limit):
    limited = set(history.names[:2])
    healthy = without(history.everything, limited)
    pyroscope = Pyroscope(lambda part: limit if container_of(part) in limited else None)

    def wait_for(agent, samples, what):
        agent.wait_until(lambda: samples <= arrived(pyroscope, history), what)

    with Backend(node, pyroscope) as backend:
        agent = start_pushing(node, backend.url, "--push-format", name, store=store)
        wait_for(agent, healthy, "the healthy series")
        agent.wait_for_message("refuses some series")
        assert dropped(node, "rejected") == 0
        agent.stop()
        assert arrived(pyroscope, history) == healthy
        assert "cannot push" not in agent.stderr.read_text()

        options = ("--window", "10m", "--push", backend.url, "--push-format", name)
        agent = Agent(node, *options, store=store)
        agent.wait_for_message("refuses some series")
        kill(agent)

        limited.pop()
        agent = start_pushing(node, backend.url, "--push-format", name, store=store)
        wait_for(agent, without(history.everything, limited), "the series that is free again")
        limited.pop()
        wait_for(agent, history.everything, "the last series")
        agent.stop()

    assert arrived(pyroscope, history) == history.everything


def test_a_rate_limit_pauses_all_series_and_none_arrives_twice(node, history, store):
    allowance = [CONTAINERS - 1]

    def admit(_part):
        allowance[0] -= 1
        return RATE_LIMIT if allowance[0] < 0 else None

    pyroscope = Pyroscope(admit)
    with Backend(node, pyroscope) as backend:
        options = ("--window", "10m", "--push", backend.url, "--listen", metrics.ADDRESS)
        agent = Agent(node, *options, store=store)
        agent.wait_until(lambda: len(pyroscope.refused) >= 3, "three tries")
        pyroscope.judge = lambda _: None
        agent.wait_until(lambda: counter(node, "backlog_windows") == 0, "the backlog")
        agent.stop()

    assert len({part.start_ns for part in pyroscope.refused[:3]}) == 3  # Each try ended at once.
    assert arrived(pyroscope, history) == history.everything


def test_a_series_that_always_fails_holds_up_no_other(node, history, store):
    failure = Refusal("internal", "panic")
    broken = history.names[0]
    for window in sorted(store.glob("*.pb.gz"))[:-3]:
        window.unlink()
    kept = stored(store.glob("*.pb.gz"))
    healthy = {key: n for key, n in without(history.everything, [broken]).items() if key[0] in kept}
    pyroscope = Pyroscope(lambda part: failure if container_of(part) == broken else None)
    with Backend(node, pyroscope) as backend:
        agent = Agent(node, "--window", "10m", "--push", backend.url, store=store)
        agent.wait_until(lambda: Counter(healthy) <= arrived(pyroscope, history), "the others")
        agent.wait_until(lambda: len(pyroscope.refused) > len(kept), "a second try")

    assert arrived(pyroscope, history) == healthy


def test_a_slow_backend_gets_series_side_by_side(node, history, store):
    for window in sorted(store.glob("*.pb.gz"))[:-1]:
        window.unlink()
    [samples] = stored(store.glob("*.pb.gz")).values()
    with Backend(node, lambda _: Reply(delay_seconds=0.6)) as backend:
        options = ("--window", "10m", "--push", backend.url, "--listen", metrics.ADDRESS)
        agent = Agent(node, *options, store=store)
        agent.wait_until(lambda: counter(node, "sent_windows_total") == 1, "the window")
        assert totals(parts_in(backend.accepted)).total() == samples

    assert len({each.connection for each in backend.accepted}) > 1
