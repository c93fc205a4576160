"""A plan that an approver can read: the summary, the counts, and new objects without the server's defaults."""

import json

import pytest
import yaml

from tests.support.ansible import task
from tests.support.helm import WEB
from tests.support.markers import GIVEN, assert_clean
from tests.support.objects import CRDS, config_map, crd, job_spec, manifest, pod_spec, workload_spec
from tests.support.space import eventually, unique

NONE = {"created": 0, "configured": 0, "recreated": 0, "deleted": 0, "unchanged": 0}
PROBED = {
    "name": "main",
    "image": "web:1",
    "ports": [{"containerPort": 80}, {"containerPort": 81, "protocol": "TCP"}],
    "readinessProbe": {"httpGet": {"port": 80}, "periodSeconds": 10},
}
DEPLOYMENT = manifest("apps/v1", "Deployment", "web", spec=workload_spec(containers=[PROBED]))


def overview(result):
    return result["diff"][0]["prepared"].strip().splitlines()


def new_object(space, definition, **arguments):
    (diff,) = space.ok("apply", definition=definition, diff=True, **arguments)["diff"]
    return yaml.safe_load(diff["after"])


def test_a_plan_and_its_run_start_with_the_same_summary(space):
    space.ok("apply", definition=[config_map(name, k="1") for name in ("same", "edited", "old")], apply_set="shop")
    secret = manifest("v1", "Secret", "login", stringData={"password": GIVEN})
    wanted = [config_map("same", k="1"), config_map("edited", k="2"), DEPLOYMENT, secret]
    planned, real = (space.ok("apply", definition=wanted, apply_set="shop", diff=True, check=c) for c in (True, False))
    assert overview(planned) == ["2 to create, 1 to change, 1 to delete, 1 unchanged"]
    assert real["counts"] == {**NONE, "created": 2, "configured": 1, "deleted": 1, "unchanged": 1}
    assert (planned["diff"], planned["counts"], space.get("configmaps/old")) == (real["diff"], real["counts"], None)
    assert_clean(json.dumps(real), GIVEN)
    again = space.ok("apply", definition=wanted, apply_set="shop", diff=True)
    assert (again["counts"], "diff" in again) == ({**NONE, "unchanged": 4}, False)


def test_k8s_and_collection_deletes_count_too(space):
    labelled = [config_map(name, {"labels": {"x": "y"}}) for name in "abc"]
    assert space.ok("k8s", definition=labelled[0], diff=True)["diff"]["after"]["metadata"]["name"] == "a"
    assert overview(space.ok("k8s", definition=labelled, diff=True)) == ["2 to create, 1 unchanged"]
    removed = space.ok("k8s", definition=[labelled[0], config_map("missing")], state="absent")
    assert removed["counts"] == {**NONE, "deleted": 1, "unchanged": 1}
    rest = space.ok("delete_core_v1_collection_namespaced_config_map", label_selector="x", diff=True)
    assert (overview(rest), rest["counts"], space.names("configmaps")) == (["2 to delete"], {**NONE, "deleted": 2}, [])


def test_a_release_is_counted(helm4):
    helm4.edit({"templates/web.yaml": WEB})
    planned, real = (helm4.ok(diff=True, check=check) for check in (True, False))
    assert overview(planned) == overview(real) == ["2 to create"]
    assert "dnsPolicy" not in json.dumps(planned["diff"])
    assert helm4.ok(check=True)["counts"] == {**NONE, "unchanged": 2}
    assert helm4.ok(check=True, values={"text": "next"})["counts"] == {**NONE, "configured": 1, "unchanged": 1}
    assert helm4.ok(values={"text": "next"})["counts"] == {**NONE, "configured": 1, "unchanged": 1}


@pytest.mark.parametrize(
    ("module", "arguments"), [("drain", {"force": True}), ("k8s_drain", {"delete_options": {"force": True}})]
)
def test_a_drain_has_one_line_for_each_pod(space, module, arguments):
    node = space.add("/api/v1/nodes", unique("node"))["metadata"]["name"]
    owner = {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "web\x1b[2J", "uid": "1", "controller": True}
    for name, metadata in (("owned", {"ownerReferences": [owner]}), ("bare", {})):
        space.add("pods", name, metadata, spec=pod_spec(nodeName=node, terminationGracePeriodSeconds=0))
        space.patch(f"pods/{name}/status", status={"phase": "Succeeded"})
    planned, real = (space.ok(module, name=node, **arguments, diff=True, check=check) for check in (True, False))
    pods = [f"- Pod {space.name}/bare", f"- Pod {space.name}/owned (ReplicaSet web\\x1b[2J)"]
    assert overview(planned) == overview(real) == ["1 to change, 2 to delete", *pods]
    assert [each["after_header"] for each in real["diff"][1:]] == [f"Node {node}"]
    assert (real["counts"], space.names("pods")) == ({**NONE, "configured": 1, "deleted": 2}, [])
    space.send("DELETE", f"/api/v1/nodes/{node}")


@pytest.mark.parametrize("check", [True, False])
def test_a_new_object_reads_like_its_manifest(space, check):
    for definition in (
        DEPLOYMENT,
        manifest("v1", "Service", "web", spec={"type": "NodePort", "ports": [{"port": 80}]}),
        manifest("batch/v1", "Job", "migrate", {"labels": {"a": "b"}}, spec=job_spec()),
        config_map("names", protocol="TCP", type=""),
        manifest("storage.k8s.io/v1", "StorageClass", unique("class"), provisioner="example.com/none"),
    ):
        shown = new_object(space, definition, check=check)
        assert shown["metadata"].pop("namespace", space.name) == space.name
        assert shown == definition


def test_a_custom_object_loses_its_schemas_defaults(space):
    group = f"{unique('diffs')}.example.com"
    spec = {"type": "object", "properties": {"size": {"type": "integer"}, "tier": {"type": "string", "default": "low"}}}
    space.ok("apply", definition=crd("Widget", group, {"type": "object", "properties": {"spec": spec}}), wait=True)
    widget = manifest(f"{group}/v1", "Widget", "w", spec={"size": 1})
    assert new_object(space, widget, check=True)["spec"] == {"size": 1}
    assert new_object(space, widget, check=True, verbose=True)["spec"] == {"size": 1, "tier": "low"}
    space.send("DELETE", f"{CRDS}/widgets.{group}")


def test_what_admission_adds_is_shown(space):
    api, name = "/apis/admissionregistration.k8s.io/v1beta1", unique("inject")
    added = [
        "JSONPatch{op: 'add', path: '/spec/containers/0', value: {'name': 'proxy', 'image': 'proxy:1'}}",
        "JSONPatch{op: 'add', path: '/spec/hostNetwork', value: true}",
        "JSONPatch{op: 'add', path: '/spec/dnsPolicy', value: 'Default'}",
    ]
    policy = {
        "matchConstraints": {
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": space.name}},
            "resourceRules": [
                {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods"]}
            ],
        },
        "reinvocationPolicy": "Never",
        "mutations": [{"patchType": "JSONPatch", "jsonPatch": {"expression": f"[{', '.join(added)}]"}}],
    }
    space.add(f"{api}/mutatingadmissionpolicies", name, spec=policy)
    space.add(f"{api}/mutatingadmissionpolicybindings", name, spec={"policyName": name})
    pod = manifest("v1", "Pod", "p", spec=pod_spec(automountServiceAccountToken=False))
    try:
        eventually(lambda: "hostNetwork" in new_object(space, pod, check=True, verbose=True)["spec"])
        shown = new_object(space, pod, check=True)["spec"]
    finally:
        for plural in ("mutatingadmissionpolicybindings", "mutatingadmissionpolicies"):
            space.send("DELETE", f"{api}/{plural}/{name}")
    proxy, main = shown["containers"]
    assert (proxy["image"], [main]) == ("proxy:1", pod["spec"]["containers"])
    assert (shown["hostNetwork"], shown["dnsPolicy"], "schedulerName" in shown) == (True, "Default", False)


def test_ansible_prints_the_summary_first_and_the_defaults_with_v(space, anywhere):
    tasks = [task("apply", {"definition": [DEPLOYMENT, config_map("a")], "namespace": space.name})]
    ansible = anywhere(space)
    plain, verbose = (ansible.play(tasks, "--check", "--diff", *flags).output for flags in ([], ["-v"]))
    assert "*\n2 to create\n\n--- before: Deployment" in plain
    for line in ("\n+status: {}\n", "\n+      dnsPolicy: ClusterFirst\n"):
        assert (line in plain, line in verbose) == (False, True)
