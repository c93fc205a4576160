"""Faults between the modules and a real server."""

import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.ansible import task
from tests.support.gateway import Gateway, after_effect, answer, first, reset, stall, truncate
from tests.support.histories import by_kubectl
from tests.support.objects import GADGET, config_map, crd, manifest, workload_spec
from tests.support.space import Space, eventually, unique
from tools.control_plane.cluster import Cluster

CREATE, READ = (f"{verb}_core_v1_namespaced_config_map" for verb in ("create", "read"))
APPEND = {**GADGET, "name": "a", "body": [{"op": "add", "path": "/spec/list/-", "value": 1}]}
GENERATED = {"metadata": {"generateName": "x-"}}
BUSY = {code: answer(code, "busy", Retry_After="0") for code in (429, 503)}


def failure(code, message):
    return answer(code, json.dumps({"kind": "Status", "code": code, "message": message}))


LEADER_CHANGED = failure(500, "etcdserver: leader changed")
FAULTS = {
    "throttled": BUSY[429],
    "unavailable": BUSY[503],
    "throttled with no advice": answer(429),
    "bad gateway": answer(502),
    "new leader": LEADER_CHANGED,
    "webhook starting": failure(500, 'failed calling webhook "a.b.c": connect: connection refused'),
    "504 after": after_effect(answer(504)),
    "new leader after": after_effect(LEADER_CHANGED),
    "reset before": reset,
    "reset after": after_effect(reset),
    "truncated": truncate,
    "503 after": after_effect(BUSY[503]),
}


@pytest.fixture
def behind(space, gateway):
    space.connection["kube_api"] = gateway.url
    space.add("gadgets", "a", apiVersion=GADGET["api_version"], kind="Gadget", spec={"list": []})
    return space


@pytest.mark.parametrize("fault", FAULTS.values(), ids=FAULTS)
def test_each_write_happens_once_and_is_reported(behind, gateway, fault):
    def changes(method, module, **arguments):
        gateway.inject(method, fault)
        changed = behind.ok(module, **arguments)["changed"]
        assert gateway.faults == []
        return changed

    assert changes("POST", CREATE, name="a", data={"k": "1"})
    assert changes("PUT", "replace_core_v1_namespaced_config_map", name="a", data={"k": "2"})
    assert not changes("PUT", "replace_core_v1_namespaced_config_map", name="a", data={"k": "2"})
    assert changes("PATCH", "patch_core_v1_namespaced_config_map", name="a", data={"k": "3"})
    assert not changes("GET", READ, name="a")
    assert behind.get("configmaps/a")["data"] == {"k": "3"}
    assert changes("PATCH", "patch_custom_object", **APPEND)
    assert behind.get("gadgets/a")["spec"]["list"] == [1]
    assert changes("PUT", "replace_coordination_v1_namespaced_lease", name="a", spec={})
    assert changes("PATCH", "apply", definition=config_map("b"))
    assert changes("DELETE", "delete_core_v1_namespaced_config_map", name="a")
    assert changes("DELETE", "delete_core_v1_collection_namespaced_config_map", delete_all=True)
    assert behind.names("configmaps") == []


@pytest.mark.parametrize(
    "fault",
    [
        after_effect(reset),
        truncate,
        after_effect(answer(504, Retry_After="0")),
        after_effect(BUSY[503]),
        after_effect(LEADER_CHANGED),
    ],
)
def test_generate_name_is_never_sent_twice(behind, gateway, fault):
    gateway.inject("POST", fault)
    result = behind.run(CREATE, **GENERATED)
    assert (result["failed"], result["changed"], len(behind.names("configmaps"))) == (True, True, 1)
    assert "may have taken effect" in result["msg"]


def test_an_append_that_cannot_be_confirmed_is_not_repeated(behind, gateway):
    gateway.inject("PATCH", after_effect(reset, lambda: behind.patch("gadgets/a", spec={"theirs": 1})))
    result = behind.run("patch_custom_object", **APPEND)
    assert (result["failed"], result["changed"], behind.get("gadgets/a")["spec"]["list"]) == (True, True, [1])


def test_retries_back_off_and_end_with_request_timeout(behind, gateway):
    gateway.inject("POST", answer(429, Retry_After="1"))
    started = time.monotonic()
    assert behind.ok(CREATE, **GENERATED)["changed"]
    assert time.monotonic() - started >= 1

    for fault, most in ((answer(429), 6), (reset, 6), (answer(503), 6), (answer(429, Retry_After="3600"), 1)):
        gateway.seen.clear(), gateway.faults.clear()
        gateway.inject("GET", fault, 99)
        behind.fails(READ, name="a", request_timeout=2)
        assert min(most, 3) <= len(gateway.seen) <= most


def test_a_500_that_means_bad_input_is_final_and_no_change(behind, gateway):
    result = behind.run("apply", definition={**config_map("a"), "oops": 1})
    assert (result["failed"], result["changed"], gateway.count("PATCH")) == (True, False, 1)


@pytest.mark.parametrize("fault", [answer(500), failure(500, "something new"), answer(520)])
def test_any_other_5xx_may_follow_a_write(behind, gateway, fault):
    gateway.inject("POST", after_effect(fault))
    result = behind.run(CREATE, name="a")
    assert (result["failed"], result["changed"], behind.names("configmaps")) == (True, True, ["a"])


def test_five_hosts_under_the_servers_own_throttling():
    flags = ["--enable-priority-and-fairness=false", "--max-requests-inflight=2", "--max-mutating-requests-inflight=1"]
    with Cluster(controllers=False, flags=flags) as cluster, ThreadPoolExecutor(5) as pool:
        space = Space(cluster)
        # An administrator is exempt.
        user = space.user(("get list create patch", "configmaps"))
        bundles = [[config_map(f"h{host}-{number}") for number in range(150)] for host in range(5)]
        list(pool.map(lambda bundle: space.ok("apply", definition=bundle, **user), bundles))
        assert len(space.names("configmaps")) == 750
        assert 'code="429"' in cluster.request("GET", "/metrics").text


@pytest.mark.parametrize(
    ("module", "where", "arguments"),
    [
        ("config_map", "configmaps", {"name": "hot", "data": {"k": "v"}}),
        ("apply", "configmaps", {"definition": config_map("hot", k="v")}),
        ("k8s_scale", "deployments", {"name": "hot", "kind": "Deployment", "replicas": 2, "wait": False}),
    ],
)
def test_other_writes_to_an_object_that_never_stands_still(space, gateway, module, where, arguments):
    by_kubectl("apply")(
        space, [config_map("hot", old="1"), manifest("apps/v1", "Deployment", "hot", spec=workload_spec())]
    )
    gateway.inject("PATCH", first(lambda: space.patch(f"{where}/hot", metadata={"labels": {"n": unique("n")}})), 1000)
    assert space.changes(module, kube_api=gateway.url, **arguments) == [True, False]
    stored = space.get(f"{where}/hot")
    assert stored["spec"]["replicas"] == 2 if module == "k8s_scale" else stored["data"]["k"] == "v"
    assert ("old" in stored.get("data", ())) == (module == "config_map")


@pytest.mark.parametrize("module", ["patch_custom_object", "apply"])
def test_a_write_to_an_object_that_never_stands_still(behind, gateway, module):
    stop, labelled = threading.Event(), {"labels": {"x": "1"}}

    def keep_writing():
        while not stop.wait(0.03):
            behind.patch("gadgets/a", spec={"beat": time.time()})

    gateway.inject("*", first(lambda: time.sleep(0.1)), 1000)
    definition = {"apiVersion": GADGET["api_version"], "kind": "Gadget", "metadata": {"name": "a", **labelled}}
    arguments = {"definition": definition} if module == "apply" else {**GADGET, "name": "a", "metadata": labelled}
    with ThreadPoolExecutor() as pool:
        pool.submit(keep_writing)
        results = [behind.run(module, **arguments, diff=True) for _ in range(2)]
        stop.set()
    assert [(each.get("msg"), each["changed"]) for each in results] == [(None, True), (None, False)]
    assert results[0]["diff"][0]["after"].replace("  labels:\n    x: '1'\n", "") == results[0]["diff"][0]["before"]


def stall_in_the_body(handler):
    handler.begin(200, {"Content-Length": 100})
    stall(handler)


def drip(handler):
    handler.begin(200, {"Content-Length": 100_000})
    while not handler.server.closing.wait(0.1):
        handler.wfile.write(b" ")


def drip_in_the_headers(handler):
    handler.wfile.write(b"HTTP/1.1 200 OK\r\nSlow: ")
    while not handler.server.closing.wait(0.1):
        handler.wfile.write(b"x")


@pytest.mark.parametrize("fault", [stall, stall_in_the_body, drip, drip_in_the_headers])
@pytest.mark.parametrize("tls", [True, False], ids=["https", "http"])
@pytest.mark.timeout(20, func_only=True)
def test_a_server_that_never_finishes(space, fault, tls):
    with Gateway(space.cluster, tls=tls) as gateway:
        gateway.inject("GET", fault)
        message = space.fails(READ, kube_api=gateway.url, name="a", request_timeout=0.5)
    assert "did not answer within request_timeout" in message


def test_a_stalled_write_is_reported_as_changed(behind, gateway):
    gateway.inject("POST", after_effect(stall))
    result = behind.run(CREATE, name="a", request_timeout=1)
    assert (result["failed"], result["changed"], behind.names("configmaps")) == (True, True, ["a"])


@pytest.mark.parametrize("code", [200, 404, 502])
def test_an_html_page_is_an_error_and_never_absence(behind, gateway, code):
    gateway.inject("GET", answer(code, f"<html>\n{behind.cluster.token}</html>", Content_Type="text/html"), 99)
    message = behind.fails("delete_core_v1_namespaced_config_map", name="a", request_timeout=1)
    assert "<html" not in message
    assert behind.cluster.token not in message


def test_an_echoed_token_is_hidden(behind, gateway):
    gateway.inject("GET", answer(400, f"bad token {behind.cluster.token}", Content_Type="text/plain"))
    assert "bad token (hidden)" in behind.fails(READ, name="a")


def test_a_redirect_is_not_followed(behind, gateway):
    with Gateway(behind.cluster) as elsewhere:
        gateway.inject("GET", answer(307, Location=f"{elsewhere.url}/api"))
        assert "redirect" in behind.fails(READ, name="a")
        assert elsewhere.seen == []


def test_a_huge_body_is_explained_and_sent_once(space):
    message = space.fails(CREATE, name="a", data={"k": "x" * 12_000_000})
    assert "3 MiB" in message or "413" in message


def test_a_restart_in_the_middle_of_a_play(ansible):
    with Cluster(controllers=False) as cluster:
        space = Space(cluster)
        names = [f"c{number}" for number in range(30)]
        with ThreadPoolExecutor() as pool:
            playing = pool.submit(
                ansible(space).play, [task(CREATE, {"namespace": space.name, "name": name}) for name in names]
            )
            eventually(lambda: space.get("configmaps/c2"))
            cluster.api_server.stop()
            assert not playing.done()
            cluster.api_server.start()
        run = playing.result()
        assert run.changes == [True] * 30
        assert set(space.names("configmaps")) == set(names)


def test_generate_name_is_not_sent_again_with_converted_values(gated, gateway):
    group = f"{unique('typed')}.example.com"
    schema = {"type": "object", "properties": {"port": {"x-kubernetes-int-or-string": True}}}
    gated.ok("apply", definition=crd("Cog", group, schema))
    gateway.inject("POST", after_effect(LEADER_CHANGED))
    result = gated.run("create_custom_object", api_version=f"{group}/v1", kind="Cog", body={**GENERATED, "port": "80"})
    assert (len(gated.names(f"/apis/{group}/v1/cogs")), result.get("failed"), result["changed"]) == (1, True, True)


def test_a_command_does_not_follow_a_redirect(gated, gateway):
    with Gateway(gated.cluster, tls=False) as elsewhere:
        gateway.inject("GET", answer(307, Location=elsewhere.url.replace("http", "ws")), path="/exec")
        gated.fails("pod_exec", name="a", container="main", command=["true"])
        assert elsewhere.seen == []


def test_a_rollback_is_never_sent_twice(old):
    with Gateway(old.cluster) as gateway:
        gateway.inject("POST", answer(504))
        message = old.fails("create_apps_v1beta1_namespaced_deployment_rollback", name="a", kube_api=gateway.url)
    assert ("may have taken effect" in message, gateway.count("POST")) == (True, 1)


def test_k8s_tries_no_other_merge_after_a_lost_reply(gated, gateway):
    gated.add("configmaps", "a")
    gateway.inject("PATCH", after_effect(reset))
    gateway.inject("PATCH", failure(500, "something new"))
    result = gated.run("k8s", definition=config_map("a"))
    assert (result.get("failed"), result["changed"]) == (True, True)
