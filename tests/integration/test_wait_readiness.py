"""When each kind counts as ready."""

import pytest

from tests.support.objects import GADGET, crd, job_spec, manifest, pod_spec, workload_spec
from tests.support.space import eventually, unique
from tests.support.waits import DEPLOYMENT, gadget, soon


@pytest.mark.parametrize(
    ("kind", "field"),
    [
        ("deployment", "availableReplicas"),
        ("replica_set", "availableReplicas"),
        ("stateful_set", "readyReplicas"),
        ("daemon_set", "numberAvailable"),
    ],
)
def test_workloads(live, node, kind, field):
    count = None if kind == "daemon_set" else 2
    for verb, image in (("create", "web:1"), ("patch", "web:2")):
        spec = workload_spec(replicas=count, node=node.name, image=image)
        ready = live.ok(f"{verb}_apps_v1_namespaced_{kind}", name="a", spec=spec, wait=True, wait_timeout=60)[
            "resource"
        ]
        assert (ready["status"][field], ready["status"]["observedGeneration"]) == (
            count or 1,
            ready["metadata"]["generation"],
        )
    if kind != "replica_set":
        pods = [pod for pod in live.get("pods")["items"] if "deletionTimestamp" not in pod["metadata"]]
        assert {pod["spec"]["containers"][0]["image"] for pod in pods} == {"example.invalid/web:2"}


def test_a_stateful_set_whose_pod_is_ready_but_not_yet_available(live, node):
    # The stand-in's pods have been ready since a fixed day, so it takes decades.
    live.add("statefulsets", "a", spec={**workload_spec(node=node.name), "minReadySeconds": 2_000_000_000})
    eventually(lambda: live.get("statefulsets/a")["status"].get("readyReplicas") == 1)
    message = live.fails("wait", api_version="apps/v1", kind="StatefulSet", name="a", wait_timeout=0)
    assert "0 of 1 pods are available" in message


def test_the_other_kinds_in_one_apply(live, node):
    group, size, modes = f"{unique('g')}.example.com", {"storage": "1Gi"}, {"accessModes": ["ReadWriteOnce"]}
    priorities = {"groupPriorityMinimum": 1, "versionPriority": 1}
    documents = [
        manifest("v1", "Pod", "a", spec=pod_spec(node=node.name)),
        manifest("batch/v1", "Job", "a", spec=job_spec(node=node.name)),
        manifest("v1", "PersistentVolume", live.name, spec={**modes, "capacity": size, "hostPath": {"path": "/none"}}),
        manifest("v1", "PersistentVolumeClaim", "a", spec={**modes, "resources": {"requests": size}}),
        manifest("v1", "Service", "a", spec={"type": "LoadBalancer", "ports": [{"port": 80}]}),
        manifest("v1", "Namespace", unique("n")),
        manifest(
            "apiregistration.k8s.io/v1",
            "APIService",
            f"v1.x{group}",
            spec={"group": f"x{group}", "version": "v1", **priorities},
        ),
        crd("Bolt", group),
    ]
    assert "load balancer has no address" in live.fails("apply", definition=documents, wait=True, wait_timeout=2)
    soon(lambda: live.patch("services/a/status", status={"loadBalancer": {"ingress": [{"ip": "127.0.0.1"}]}}))
    live.ok("apply", definition=documents, wait=True, wait_timeout=60)
    assert [live.get(f"{plural}/a")["status"]["phase"] for plural in ("pods", "persistentvolumeclaims")] == [
        "Running",
        "Bound",
    ]
    assert live.get("jobs/a")["status"]["succeeded"] == 1


def test_a_status_older_than_the_spec_is_not_trusted(space):
    space.add("deployments", "a", spec=workload_spec())
    counts = dict.fromkeys(
        ("replicas", "updatedReplicas", "readyReplicas", "availableReplicas", "observedGeneration"), 1
    )
    space.patch("deployments/a/status", status={**counts, "conditions": [{"type": "Available", "status": "True"}]})
    space.ok("wait", **DEPLOYMENT, wait_timeout=0)
    space.patch("deployments/a", spec={"minReadySeconds": 1})
    for goal in ({}, {"condition": "Available"}, {"fields": {"status.readyReplicas": 1}}):
        assert "seen generation 1, not yet 2" in space.fails("wait", **DEPLOYMENT, **goal, wait_timeout=0)


@pytest.mark.parametrize(
    ("condition", "status", "expected"),
    [
        ("Reconciling", "True", "Reconciling is True (Why)"),
        ("Available", "False", "Available is False (Why)"),
        ("Programmed", "False", "Programmed is False (Why)"),
        ("Stalled", "True", "will not become ready: Stalled is True (Why)"),
        ("Failed", "True", "will not become ready: Failed is True (Why)"),
    ],
)
def test_a_custom_objects_other_conditions(space, condition, status, expected):
    gadget(space)
    space.patch("gadgets/a/status", status={"conditions": [{"type": condition, "status": status, "reason": "Why"}]})
    assert expected in space.fails("wait", **GADGET, name="a", wait_timeout=0)


@pytest.mark.parametrize(("field", "waits"), [("bindings", False), ("conditions", True), (None, False)])
def test_a_first_status_is_awaited_only_if_the_schema_promises_one(space, field, waits):
    group = f"{unique('g')}.example.com"
    status = {"status": {"type": "object", "properties": {field: {"type": "string"}}}} if field else {}
    schema = {"type": "object", "properties": {"spec": {"type": "object"}, **status}}
    documents = [crd("Monitor", group, schema), manifest(f"{group}/v1", "Monitor", "a", spec={})]
    space.ok("apply", definition=documents)
    result = space.run("apply", definition=documents, wait=True, wait_timeout=1)
    assert result.get("failed", False) == waits


def test_a_claim_with_no_consumer_and_a_paused_deployment(space):
    name = unique("late")
    space.add(
        "/apis/storage.k8s.io/v1/storageclasses", name, provisioner="a.b/c", volumeBindingMode="WaitForFirstConsumer"
    )
    spec = {"storageClassName": name, "accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    claim = {"definition": manifest("v1", "PersistentVolumeClaim", "a", spec=spec), "wait": True, "wait_timeout": 0}
    space.ok("apply", **claim)
    space.add("pods", "a", spec=pod_spec(volumes=[{"name": "v", "persistentVolumeClaim": {"claimName": "a"}}]))
    assert "Pending" in space.fails("apply", **claim)

    space.add("deployments", "a", spec={**workload_spec(), "paused": True})
    space.patch("deployments/a/status", status={"observedGeneration": 1})
    assert "is paused" in space.ok("wait", **DEPLOYMENT, wait_timeout=0)["warnings"][0]


def test_ready_condition_is_awaited_if_the_crd_has_a_column_for_it(space):
    group = f"{unique('g')}.example.com"
    definition = crd("Issuer", group)
    column = {"name": "Ready", "type": "string", "jsonPath": '.status.conditions[?(@.type=="Ready")].status'}
    definition["spec"]["versions"][0]["additionalPrinterColumns"] = [column]
    space.ok("apply", definition=[definition, manifest(f"{group}/v1", "Issuer", "a", spec={})])
    path = f"/apis/{group}/v1/namespaces/{space.name}/issuers/a/status"
    options = {"api_version": f"{group}/v1", "kind": "Issuer", "name": "a", "wait_timeout": 0}
    space.patch(path, status={"conditions": [{"type": "Synced", "status": "True"}]})
    assert "it has no Ready condition" in space.fails("wait", **options)
    space.patch(path, status={"conditions": [{"type": "Ready", "status": "True"}]})
    space.ok("wait", **options)
