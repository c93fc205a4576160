"""Every generated module runs its own documented example."""

import json
import re
from urllib.parse import urlsplit

import pytest

from tests.support.gateway import Gateway, answer
from tests.support.space import operation
from tests.support.sweep import Sweep, as_object, example_of, serves
from tools import programs
from tools.control_plane.cluster import Cluster
from tools.generator.model import endpoints

RETIRED = [name for name, endpoint in endpoints().items() if endpoint.retired]


@pytest.fixture(scope="module")
def sweeps():
    """Servers of their own, because the examples install webhooks and delete by label."""
    with Cluster(controllers=False, alpha=True) as new, Cluster(programs.LEGACY, controllers=False, alpha=True) as old:
        yield Sweep(new), Sweep(old)


@pytest.fixture(scope="module")
def usual():
    """With no alpha or beta API."""
    with Cluster(controllers=False) as cluster:
        yield Sweep(cluster)


def server_for(sweeps, endpoint):
    return next((sweep for sweep in sweeps if serves(sweep.cluster, endpoint)), None)


@pytest.mark.parametrize("name", endpoints())
def test_example(sweeps, name):
    endpoint = endpoints()[name]
    if sweep := server_for(sweeps, endpoint):
        sweep.check(endpoint)
    else:
        check_request(sweeps[0], endpoint)


def check_request(sweep, endpoint):
    """No server here has this API, so a double takes the request."""
    arguments = sweep.rendered(example_of(endpoint.name))
    identity = {"apiVersion": endpoint.api_version, "kind": endpoint.body_kind}
    stored = {**identity, "metadata": {"name": "any", "uid": "1", "resourceVersion": "2"}}
    found = answer(200, json.dumps({**stored, "items": [stored]}), Content_Type="application/json")
    with Gateway(sweep.cluster) as double:
        if endpoint.retired and endpoint.resource:
            served = {"resources": [{"name": f"{endpoint.resource.plural}/{endpoint.subresource}".rstrip("/")}]}
            double.inject("GET", answer(200, json.dumps(served)))
        if endpoint.verb == "create":
            double.inject("GET", answer(404, json.dumps({"kind": "Status", "details": {"name": "any"}})))
        double.inject("*", found, 2)
        sweep.space.ok(endpoint.name, **arguments, kube_api=double.url)
    sent = double.seen[-1]
    assert (sent.method, urlsplit(sent.path).path) == (endpoint.method, endpoint.path.format(**arguments))
    assert set(re.findall(r"[?&](\w+)=", sent.path)) <= endpoint.query.keys()
    if endpoint.fields:
        body = json.loads(sent.body)
        assert (body["apiVersion"], body["kind"]) == (endpoint.api_version, endpoint.body_kind)
        assert all(body[field] == value for field, value in as_object(arguments).items() if field != "metadata")


@pytest.mark.parametrize("name", RETIRED)
def test_retired_module_on_a_server_without_its_version(usual, name):
    sweep, retirement = usual, operation(name).retirement
    if retirement.successor and serves(sweep.cluster, endpoints()[retirement.use.removeprefix("kube.api.")]):
        sweep.check(endpoints()[name], served_as=retirement.successor)
        (warning, *_) = sweep.space.run(name, **sweep.arguments, check=True)["warnings"]
    else:
        warning = sweep.space.fails(name, **sweep.rendered(example_of(name)))
    assert f"Kubernetes {retirement.removed_in}" in warning
    assert (retirement.use or "no successor") in warning
