"""How a wait follows its objects: by watch or by polling, through faults, and at scale."""

import json
import resource
import subprocess
import sys
import time

import pytest

from tests.support.gateway import answer, first, reset
from tests.support.objects import GADGET, manifest
from tests.support.space import eventually, unique
from tests.support.waits import READY, gadget, soon
from tools import BUILD


@pytest.mark.parametrize(
    "faults", [[], [reset, reset], [answer(200)], [answer(200, '{"type": "ERROR", "object": {"code": 410}}\n')]]
)
def test_it_watches_and_resumes_when_the_watch_drops(space, gateway, faults):
    gadget(space)
    for fault in faults:
        gateway.inject("GET", fault, path="watch=true")
    gateway.inject("GET", first(lambda: space.patch("gadgets/a/status", status=READY)), path="watch=true")
    assert space.ok("wait", kube_api=gateway.url, **GADGET, name="a", wait_timeout=20)["resource"]["status"] == READY
    assert sum("watch=true" in seen.path for seen in gateway.seen) == len(faults) + 1
    assert sum("/gadgets?" in seen.path for seen in gateway.seen) <= 4


def test_a_user_who_may_only_get(space):
    gadget(space)
    user = space.user(("get", "gadgets"))
    soon(lambda: space.patch("gadgets/a/status", status=READY))
    assert space.ok("wait", **GADGET, name="a", wait_timeout=20, **user)["resource"]["status"] == READY


@pytest.mark.parametrize("path", ["/gadgets", "/cases.example.com", "/"])
def test_a_gateways_404_is_no_deletion(space, gateway, path):
    gadget(space)
    gateway.inject("GET", answer(404, "404 page not found"), 1000, path=path)
    space.fails("wait", **GADGET, name="a", state="absent", wait_timeout=1, kube_api=gateway.url)
    space.fails("delete_custom_object", **GADGET, name="a", kube_api=gateway.url)


def test_many_namespaces_in_little_memory(space):
    names = [unique("many") for _ in range(120)]
    documents = [manifest("v1", "Namespace", name) for name in names]
    documents += [manifest(GADGET["api_version"], "Gadget", "a", {"namespace": name}) for name in names]
    arguments = {**space.connection, "definition": documents, "wait": True, "wait_timeout": 90}
    with subprocess.Popen(
        [sys.executable, "-m", "ansible_collections.kube.api.plugins.modules.apply"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        cwd=BUILD / "collections",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30)),
    ) as module:
        module.stdin.write(json.dumps({"ANSIBLE_MODULE_ARGS": arguments}).encode())
        module.stdin.close()
        paths = [f"/apis/{GADGET['api_version']}/namespaces/{name}/gadgets/a" for name in names]
        eventually(lambda: space.get(paths[-1]))
        time.sleep(2)
        for path in reversed(paths):
            space.patch(f"{path}/status", status=READY)
        result = json.load(module.stdout)
    assert (result.get("msg"), len(result["objects"])) == (None, 240)


@pytest.mark.parametrize("trouble", ["no watch", "outage"])
def test_polling_backs_off(space, gateway, trouble):
    gadget(space)
    user = space.user(("get list", "gadgets")) if trouble == "no watch" else {}
    if trouble == "outage":
        gateway.inject("GET", first(lambda: gateway.inject("GET", answer(500), 1000)), path="/gadgets")
    assert "Gave up" in space.fails("wait", **GADGET, name="a", wait_timeout=3, kube_api=gateway.url, **user)
    assert len(gateway.seen) < 15
