"""examples/kubernetes before a real API server."""

import json

import pytest

from rigs import manifests
from rigs.node import Node

DRY_RUN = "--dry-run=server"


@pytest.fixture(scope="module")
def api():
    """With the base applied, since a dry run makes no namespace."""
    if not manifests.KUBECTL.exists():
        pytest.skip("no kube-apiserver: `make test` needs micromamba for it")
    with Node() as node:
        server = manifests.ApiServer(node)
        result = server.apply(manifests.build("base"))
        assert (result.returncode, result.stderr) == (0, "")
        yield server


def pod_in(namespace):
    metadata = {"name": "agent", "namespace": namespace}
    spec = manifests.pod_spec(manifests.build("push"))
    return json.dumps({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec})


@pytest.mark.parametrize("overlay", ["base", "push"])
def test_they_pass_strict_validation_and_ask_for_no_role(api, overlay):
    result = api.apply(manifests.build(overlay), DRY_RUN, "--output=name")
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.split() == ["namespace/jprof-bpf", "daemonset.apps/jprof-bpf"]


def test_a_misspelt_field_fails(api):
    result = api.apply(manifests.build("base").replace("hostPID", "hostPid"), DRY_RUN)
    assert result.returncode == 1
    assert "hostPid: field not declared" in result.stderr


def test_pod_security_admits_the_pod_only_thanks_to_its_namespace(api):
    result = api.apply(pod_in("jprof-bpf"), DRY_RUN)
    assert (result.returncode, result.stderr) == (0, "")

    metadata = {"name": "usual", "labels": {"pod-security.kubernetes.io/enforce": "baseline"}}
    api.apply(json.dumps({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}))
    assert "violates PodSecurity" in api.apply(pod_in("usual"), DRY_RUN).stderr
