"""What the agent pushes, as OpenTelemetry's Go package and `go tool pprof` read it."""

import gzip
import json
import subprocess
from collections import Counter
from types import SimpleNamespace

import pytest

from rigs.node import Node
from rigs.paths import BUILD
from rigs.pprof import Pprof
from rigs.pushed import start_and_samples
from rigs.shop import (
    DEEP_SERVICE,
    JVM_SERVICE,
    PERIOD_NS,
    POD,
    Shop,
    requests_for,
    stacks_as_pushed,
)

DECODER = BUILD / "otlp_decoder"


@pytest.fixture(scope="module")
def run(debian_jdk):
    with Node() as node:
        shop = Shop(node, debian_jdk)
        start_ns, _samples = start_and_samples(shop.window)
        yield SimpleNamespace(node=node, shop=shop, start_ns=start_ns, stored=Pprof(shop.window))


def read_otlp(requests):
    if not DECODER.exists():
        pytest.skip("no OTLP decoder: `make test` needs Go 1.26 or micromamba for it")
    for request in requests:
        body = gzip.decompress(request.body)
        decoded = json.loads(subprocess.check_output(DECODER, input=body))
        frames = decoded["Frames"]
        names = [[f"{frame['Name']}:{frame['Line']}" for frame in each or []] for each in frames]
        for profile in decoded["Profiles"]:
            assert (profile["SampleType"], profile["Scope"]) == ("samples/count", "jprof-bpf")
            assert (profile["PeriodType"], profile["Period"]) == ("cpu/nanoseconds", PERIOD_NS)
            assert profile["DurationNs"] > 0
            stacks = Counter()
            for sample in profile["Samples"]:
                [count] = sample["Values"]
                stacks[tuple(name for at in sample["Locations"] for name in names[at])] += count
            yield SimpleNamespace(
                labels=profile["Labels"],
                id=profile["ID"],
                start_ns=profile["StartNs"],
                stacks=stacks,
                files={frame["File"] for each in frames[1:] for frame in each},
                types={
                    frame["Name"]: frame["Attributes"].get("profile.frame.type")
                    for each in frames[1:]
                    for frame in each
                },
            )


def read_pyroscope(requests, folder):
    for request in requests:
        for part in request.parts:
            path = folder / "part.pb.gz"
            path.write_bytes(part.pprof)
            pprof = Pprof(path)
            assert pprof.sample_types == ["samples/count", "cpu/nanoseconds"]
            assert pprof.header["PeriodType"] == "cpu nanoseconds"
            stacks = Counter()
            for sample in pprof.samples:
                count, cpu_ns = sample.values
                assert cpu_ns == count * PERIOD_NS
                assert not sample.labels  # Each value would be a series.
                stacks[tuple(f"{frame.name}:{frame.line}" for frame in sample.frames)] += count
            yield SimpleNamespace(
                labels=part.labels,
                id=part.id,
                start_ns=part.start_ns,
                stacks=stacks,
                files={frame.file for frame in pprof.frames},
            )


class Pushed:
    def __init__(self, requests, parts, service_label):
        self.request_count = len(requests)
        self.parts = list(parts)
        self.jvm, self.deep = (
            [part for part in self.parts if part.labels[service_label] == service]
            for service in (JVM_SERVICE, DEEP_SERVICE)
        )


@pytest.fixture(scope="module")
def otlp(run):
    requests = requests_for(run.node, run.shop.window, "otlp")
    return Pushed(requests, read_otlp(requests), "service.name")


@pytest.fixture(scope="module")
def pyroscope(run):
    requests = requests_for(run.node, run.shop.window, "pyroscope")
    return Pushed(requests, read_pyroscope(requests, run.node.folder), "service_name")


@pytest.fixture(params=["pyroscope", "otlp"])
def pushed(request):
    return request.getfixturevalue(request.param)


def stacks_of(parts):
    return sum((part.stacks for part in parts), Counter())


def test_every_stack_has_its_count_and_service(run, pushed):
    stored, shop = run.stored, run.shop
    assert stacks_of(pushed.parts) == stacks_as_pushed(stored)
    assert stacks_of(pushed.jvm) == stacks_as_pushed(stored, shop.jvm)
    assert stacks_of(pushed.deep) == stacks_as_pushed(stored, shop.deep)
    assert any(frame.startswith("Chains.main:") for each in stacks_of(pushed.jvm) for frame in each)
    assert any("Chains.java" in part.files for part in pushed.jvm)


def test_a_deep_stack_is_whole_or_marked(pushed):
    stacks = stacks_of(pushed.deep)
    assert max(map(len, stacks)) == 1000
    assert {stack[:2] for stack in stacks} == {
        ("wanderer:0", "_start:0"),
        ("wanderer:0", "[truncated]:0"),
    }


def test_parts_of_a_split_profile_differ_in_id_and_millisecond(run, pushed):
    assert pushed.request_count > 1
    assert len(pushed.deep) > 1
    starts = [part.start_ns - run.start_ns for part in pushed.deep]
    assert starts == [1_000_000 * number for number in range(len(starts))]
    assert len({part.id for part in pushed.parts}) == len(pushed.parts)


def test_labels_for_pyroscope(pyroscope):
    common = {"__name__": "process_cpu", "node": "n1", "zone": "a"}
    assert pyroscope.jvm[0].labels == common | {
        "service_name": JVM_SERVICE,
        "namespace": "shop",
        "pod": POD.name,
        "container": "server",
    }
    for part in pyroscope.deep:
        assert part.labels == common | {"service_name": DEEP_SERVICE, "container": "shop-search-1"}


def test_attributes_for_otlp(run, otlp):
    common = {"host.name": "n1", "zone": "a"}
    assert otlp.jvm[0].labels == common | {
        "service.name": JVM_SERVICE,
        "k8s.node.name": "n1",
        "k8s.namespace.name": "shop",
        "k8s.pod.name": POD.name,
        "k8s.pod.uid": POD.uid,
        "k8s.container.name": "server",
        "container.id": run.shop.jvm.id,
    }
    for part in otlp.deep:
        assert part.labels == common | {
            "service.name": DEEP_SERVICE,
            "container.name": "shop-search-1",
            "container.id": run.shop.deep.id,
        }
    types = {name: kind for part in otlp.parts for name, kind in part.types.items()}
    assert (types["Chains.main"], types["go_left"], types["java"]) == ("jvm", "native", None)
    assert {kind for name, kind in types.items() if name.endswith("_[k]")} == {"kernel"}
