import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.ansible import task
from tests.support.gateway import Gateway, answer
from tests.support.objects import pod_spec, workload_spec
from tests.support.space import Space, eventually, unique
from tools.control_plane.cluster import Cluster
from tools.control_plane.node import StandInNode

ALLOW = {
    "ignore_daemonsets": "--ignore-daemonsets",
    "delete_emptydir_data": "--delete-emptydir-data",
    "force": "--force",
}
SCRATCH = {"volumes": [{"name": "scratch", "emptyDir": {}}]}


@pytest.fixture
def worker(controlled):
    with StandInNode(controlled, unique("node")) as node:
        yield node


def on_node(space, node):
    pods = space.get("pods")["items"]
    return sorted(pod["metadata"]["labels"]["app"] for pod in pods if pod["spec"].get("nodeName") == node.name)


def add_pod(space, node, name, metadata=None, **spec):
    space.add("pods", name, {"labels": {"app": name}, **(metadata or {})}, spec=pod_spec(nodeName=node.name, **spec))
    eventually(lambda: space.get(f"pods/{name}")["status"]["phase"] != "Pending")


def populate(space, node):
    space.add("deployments", "web", spec=workload_spec("web", node=node.name))
    space.add("deployments", "cache", spec=workload_spec("cache", node=node.name, **SCRATCH))
    space.add("daemonsets", "agent", spec=workload_spec("agent", replicas=None, node=node.name, **SCRATCH))
    add_pod(space, node, "bare")
    add_pod(space, node, "finished", restartPolicy="Never", **SCRATCH)
    add_pod(space, node, "mirror", {"annotations": {"kubernetes.io/config.mirror": "x"}})
    eventually(lambda: len(on_node(space, node)) == 6)


def cordoned(space, node):
    return space.get(f"/api/v1/nodes/{node.name}")["spec"].get("unschedulable", False)


def test_ends_as_kubectl_does(live, worker):
    theirs = Space(live.cluster)
    with StandInNode(live.cluster, unique("node")) as twin:
        populate(live, worker)
        populate(theirs, twin)
        for withheld in (*ALLOW, None):
            allowed = [option for option in ALLOW if option != withheld]
            result = live.run("drain", name=worker.name, **dict.fromkeys(allowed, True))
            done = live.cluster.kubectl("drain", twin.name, *map(ALLOW.get, allowed))
            assert bool(result.get("failed")) == bool(done.returncode) == bool(withheld)
            assert (on_node(live, worker), cordoned(live, worker)) == (on_node(theirs, twin), cordoned(theirs, twin))
            assert not withheld or f"{withheld}: true" in result["msg"]
    assert (on_node(live, worker), len(result["evicted"])) == (["agent", "mirror"], 4)
    assert not live.ok("drain", name=worker.name, ignore_daemonsets=True)["changed"]


def guard(space):
    space.add("poddisruptionbudgets", "guard", spec={"minAvailable": 1, "selector": {"matchLabels": {"app": "a-held"}}})
    eventually(lambda: space.get("poddisruptionbudgets/guard")["status"]["currentHealthy"])


def test_a_budget_is_retried_until_the_timeout(live, worker):
    for name in ("a-held", "b-free"):
        add_pod(live, worker, name)
    guard(live)

    predicted = live.ok("drain", name=worker.name, force=True, check=True)
    assert predicted["evicted"] == [f"{live.name}/a-held", f"{live.name}/b-free"]
    assert (on_node(live, worker), cordoned(live, worker)) == (["a-held", "b-free"], False)

    result = live.run("drain", name=worker.name, force=True, wait_timeout=2)
    assert "disruption budget guard" in result["msg"]
    assert (result["changed"], result["evicted"], on_node(live, worker)) == (True, [f"{live.name}/b-free"], ["a-held"])

    threading.Timer(0.5, lambda: live.send("DELETE", "poddisruptionbudgets/guard")).start()
    assert live.ok("drain", name=worker.name, force=True)["evicted"] == [f"{live.name}/a-held"]
    assert on_node(live, worker) == []


def test_a_grace_period_of_zero_and_a_selector(live, worker):
    for name in "ab":
        add_pod(live, worker, name)
    assert "blank" in live.fails("drain", name=worker.name, force=True, pod_selector="")
    with Gateway(live.cluster) as gateway:
        live.ok("drain", kube_api=gateway.url, name=worker.name, force=True, grace_period=0, pod_selector={"app": "a"})
    sent = [
        json.loads(seen.body)["deleteOptions"]["gracePeriodSeconds"] for seen in gateway.seen if seen.method == "POST"
    ]
    assert (sent, on_node(live, worker)) == ([0], ["b"])


def test_without_eviction_and_with_a_stuck_pod(live, worker):
    add_pod(live, worker, "a-held")
    add_pod(live, worker, "stuck", {"finalizers": ["example.com/hold"]})
    guard(live)
    drain = {"name": worker.name, "force": True, "disable_eviction": True}
    assert "stuck: it still exists" in live.fails("drain", **drain, wait_timeout=2)
    assert on_node(live, worker) == ["stuck"]
    assert not live.ok("drain", **drain, skip_wait_for_delete_timeout=1, wait_timeout=5)["changed"]


def test_through_ansible(live, worker, either_way):
    add_pod(live, worker, "a")
    states = ("cordoned", "cordoned", "drained", "uncordoned")
    run = either_way(live).play(
        [task("drain", {"name": worker.name, "state": state, "force": True}) for state in states]
    )
    assert (run.changes, on_node(live, worker), cordoned(live, worker)) == ([True, False, True, True], [], False)


def status(code, **details):
    return answer(code, json.dumps({"kind": "Status", "code": code, "message": "not now", "details": details}))


@pytest.mark.parametrize("refusal", [status(429), status(403, causes=[{"reason": "NamespaceTerminating"}])])
def test_a_refusal_for_the_time_being_is_retried(live, worker, refusal):
    add_pod(live, worker, "a")
    with Gateway(live.cluster) as gateway:
        gateway.inject("POST", refusal, 2)
        result = live.ok("drain", name=worker.name, force=True, kube_api=gateway.url)
    assert (result["evicted"], gateway.count("POST"), on_node(live, worker)) == ([f"{live.name}/a"], 3, [])


def test_a_pod_that_gets_stuck_while_we_wait(live, worker):
    add_pod(live, worker, "a", {"finalizers": ["a.b/c"]})
    live.ok("drain", name=worker.name, force=True, skip_wait_for_delete_timeout=1, wait_timeout=30)
    assert live.get("pods/a")["metadata"]["deletionTimestamp"]


def test_another_groups_daemon_set_is_an_ordinary_controller(space):
    space.add("/api/v1/nodes", node := unique("node"))
    owner = {"apiVersion": "apps.kruise.io/v1alpha1", "kind": "DaemonSet", "name": "a", "uid": "1", "controller": True}
    space.add("pods", "a", {"ownerReferences": [owner]}, spec=pod_spec(nodeName=node))
    assert space.ok("drain", name=node, grace_period=0)["evicted"] == [f"{space.name}/a"]


def test_it_rides_out_a_restart_of_the_server():
    with Cluster(controllers=False) as cluster, ThreadPoolExecutor() as pool:
        space = Space(cluster)
        space.add("/api/v1/nodes", "a")
        space.add("pods", "a", {"labels": {"app": "a"}}, spec=pod_spec(nodeName="a"))
        space.patch("pods/a/status", status={"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]})
        space.add("poddisruptionbudgets", "a", spec={"minAvailable": 1, "selector": {"matchLabels": {"app": "a"}}})
        draining = pool.submit(space.ok, "drain", name="a", force=True, grace_period=0, request_timeout=1)
        eventually(lambda: space.get("/api/v1/nodes/a")["spec"].get("unschedulable"))
        time.sleep(0.5)
        cluster.api_server.stop()
        time.sleep(2)
        cluster.api_server.start()
        cluster.wait_until_ready()
        space.send("DELETE", "poddisruptionbudgets/a")
        assert (draining.result()["evicted"], space.names("pods")) == ([f"{space.name}/a"], [])


@pytest.mark.parametrize("module", ["drain", "k8s_drain"])
def test_a_blank_state_drains_nothing(live, worker, module):
    assert "state is blank" in live.fails(module, name=worker.name, state="")
    assert not cordoned(live, worker)
