"""Another writer gets in between a task's read and its write. The gateway chooses the moment."""

import json

import pytest

from ansible_collections.kube.api.plugins.module_utils._changes.commit import PINNED_ATTEMPTS
from tests.support.gateway import answer, first, relay
from tests.support.histories import add_revisions, by_apply, by_kubectl, by_our_create
from tests.support.markers import b64
from tests.support.objects import config_map, crd, manifest, pod_spec, workload_spec
from tests.support.space import unique

RIVAL = "?fieldManager=rival"
# Our reads of such an object are out of date so often that a write may give up its pin.
calm_or_busy = pytest.mark.parametrize("conflicts", [0, PINNED_ATTEMPTS], ids=["calm", "busy"])


def label(space, where):
    space.patch(where, metadata={"labels": {"theirs": unique("n")}})


def keep_busy(space, gateway, where, conflicts, method="PATCH"):
    gateway.inject(method, first(lambda: label(space, where)), conflicts)


def managers(space, where):
    return [entry["manager"] for entry in space.get(where)["metadata"]["managedFields"]]


@pytest.mark.parametrize(
    ("history", "options", "earlier_patches"),
    [
        pytest.param(by_kubectl("apply"), {}, 0, id="a takeover"),
        pytest.param(by_apply, {}, 0, id="our own object"),
        pytest.param(by_our_create, {"field_manager": "part"}, 1, id="a manager of its own"),
    ],
)
def test_an_apply_never_forces_a_value_that_someone_has_just_chosen(gated, gateway, history, options, earlier_patches):
    history(gated, [config_map("a", k="old")])
    # With a field of one of our own modules on the object, the apply is sent with force.
    gated.ok("patch_core_v1_namespaced_config_map", name="a", data={"other": "1"})
    gateway.inject("PATCH", relay, earlier_patches)
    gateway.inject("PATCH", first(lambda: gated.patch(f"configmaps/a{RIVAL}", data={"k": "theirs"})))
    assert "belongs to rival" in gated.fails("apply", definition=config_map("a", k="new"), **options)
    assert gated.get("configmaps/a")["data"]["k"] == "theirs"


@calm_or_busy
@pytest.mark.parametrize(("module", "options"), [("apply", {}), ("k8s", {"apply": True})])
def test_a_merged_list_keeps_an_item_that_was_just_added(gated, gateway, module, options, conflicts):
    def add_a_sidecar():
        pod = {"containers": [{"name": "sidecar", "image": "example.invalid/sidecar"}]}
        gated.cluster.request(
            "PATCH", gated.path("deployments/a"), {"spec": {"template": {"spec": pod}}}, "strategic-merge"
        )

    old, new = (manifest("apps/v1", "Deployment", "a", spec=workload_spec(image=image)) for image in ("old", "new"))
    by_kubectl("apply")(gated, [old])
    keep_busy(gated, gateway, "deployments/a", conflicts)
    gateway.inject("PATCH", first(add_a_sidecar))
    gated.ok(module, definition=new, **options)
    containers = gated.get("deployments/a")["spec"]["template"]["spec"]["containers"]
    assert {each["image"] for each in containers} == {"example.invalid/new", "example.invalid/sidecar"}


def test_a_takeover_is_not_finished_on_a_successor(gated, gateway):
    def make_anew():
        gated.send("DELETE", "configmaps/a")
        gated.add("configmaps", "a", data={"k": "theirs"})

    by_kubectl("apply")(gated, [config_map("a", k="old")])
    gateway.inject("PATCH", relay)
    gateway.inject("PATCH", first(make_anew))
    gated.fails("apply", definition=config_map("a", k="new"))
    assert gated.get("configmaps/a")["data"] == {"k": "theirs"}


def test_a_takeover_that_has_to_start_again_still_reports_its_first_write(gated, gateway):
    by_kubectl("apply")(gated, [config_map("a", k="old")])
    gateway.inject("PATCH", relay)
    gateway.inject("PATCH", answer(409, json.dumps({"kind": "Status", "reason": "Conflict"})))
    assert gated.changes("apply", definition=config_map("a", k="new")) == [True, False]


def test_the_end_of_a_takeover_keeps_a_new_owner(gated, gateway):
    by_kubectl("apply")(gated, [config_map("a", k="old")])
    gateway.inject("PATCH", relay, 2)
    gateway.inject("PATCH", first(lambda: gated.patch(f"configmaps/a{RIVAL}", data={"theirs": "1"})))
    gated.ok("apply", definition=config_map("a", k="new"))
    assert sorted(managers(gated, "configmaps/a")) == ["ansible-apply", "rival"]


@pytest.mark.parametrize(("options", "conflicts"), [({"field_manager": "part"}, 0), ({}, PINNED_ATTEMPTS)])
def test_moving_to_another_version_of_a_crd_keeps_a_new_owner(gated, gateway, options, conflicts):
    group = f"{unique('moved')}.example.com"
    definition, where = crd("Cog", group), f"/apis/{group}/v1/namespaces/{gated.name}/cogs/a"
    versions = definition["spec"]["versions"]
    versions.append({**versions[0], "name": "v2", "storage": False})
    gated.ok("apply", definition=[definition, manifest(f"{group}/v1", "Cog", "a", spec={"size": 1})], **options)
    keep_busy(gated, gateway, where, conflicts)
    gateway.inject("PATCH", first(lambda: gated.patch(where + RIVAL, spec={"theirs": 1})))
    gated.ok("apply", definition=manifest(f"{group}/v2", "Cog", "a", spec={"size": 2}), **options)
    assert (gated.get(where)["spec"], "rival" in managers(gated, where)) == ({"size": 2, "theirs": 1}, True)


@calm_or_busy
def test_a_generated_value_does_not_replace_one_that_was_just_stored(gated, gateway, conflicts):
    gated.add("secrets", "a")
    keep_busy(gated, gateway, "secrets/a", conflicts)
    gateway.inject("PATCH", first(lambda: gated.patch("secrets/a", stringData={"password": "theirs"})))
    gated.ok("secret", name="a", generate=["password"])
    assert gated.get("secrets/a")["data"] == {"password": b64("theirs")}


def test_claiming_a_key_does_not_bring_its_old_value_back(gated, gateway):
    gated.add("configmaps", "a", data={"k": "old"})
    gateway.inject("PATCH", first(lambda: gated.patch("configmaps/a", data={"k": "theirs"})))
    assert not gated.ok("config_map", name="a", data={"k": "old"})["changed"]
    assert gated.get("configmaps/a")["data"] == {"k": "theirs"}


@calm_or_busy
def test_a_release_does_not_free_the_next_holders_lease(gated, gateway, conflicts):
    gated.ok("lease", name="a", holder="us")
    keep_busy(gated, gateway, "leases/a", conflicts)
    gateway.inject("PATCH", first(lambda: gated.patch("leases/a", spec={"holderIdentity": "them"})))
    assert not gated.ok("lease", name="a", holder="us", state="released")["changed"]
    assert gated.get("leases/a")["spec"]["holderIdentity"] == "them"


@calm_or_busy
def test_current_replicas_holds_at_the_moment_of_the_write(gated, gateway, conflicts):
    gated.add("deployments", "a", spec=workload_spec())
    keep_busy(gated, gateway, "deployments/a", conflicts)
    gateway.inject("PATCH", first(lambda: gated.patch("deployments/a", spec={"replicas": 5})))
    result = gated.ok("k8s_scale", kind="Deployment", name="a", current_replicas=1, replicas=0, wait=False)
    assert (result["changed"], gated.get("deployments/a")["spec"]["replicas"]) == (False, 5)


def test_a_taint_that_was_just_added_stays(gated, gateway):
    node = f"/api/v1/nodes/{(name := unique('node'))}"
    theirs, ours = ({"key": key, "effect": "NoSchedule"} for key in ("theirs", "ours"))
    gated.add("/api/v1/nodes", name)
    gateway.inject("PATCH", first(lambda: gated.patch(node, spec={"taints": [theirs]})))
    gated.ok("k8s_taint", name=name, taints=[ours])
    assert gated.send("GET", node)["spec"]["taints"] == [theirs, ours]
    gated.send("DELETE", node)


def test_a_status_write_does_not_undo_a_new_label(gated, gateway):
    gated.add("replicasets", "a", spec=workload_spec())
    keep_busy(gated, gateway, "replicasets/a", 1, "PUT")
    gated.ok("replace_apps_v1_namespaced_replica_set_status", name="a", status={"replicas": 1})
    stored = gated.get("replicasets/a")
    assert (stored["status"], list(stored["metadata"].get("labels", ()))) == ({"replicas": 1}, ["theirs"])


@pytest.mark.parametrize(
    ("method", "module", "arguments"),
    [
        ("PUT", "replace_apps_v1_namespaced_deployment_scale", {"spec": {"replicas": 2}}),
        ("PATCH", "patch_apps_v1_namespaced_deployment", {"spec": {"replicas": 2}}),
        (
            "PATCH",
            "k8s",
            {"definition": manifest("apps/v1", "Deployment", "a", spec={"replicas": 2}), "merge_type": ["merge"]},
        ),
        ("PATCH", "k8s", {"kind": "Deployment", "api_version": "apps/v1", "definition": {"spec": {"replicas": 2}}}),
        (
            "PUT",
            "k8s",
            {"definition": manifest("apps/v1", "Deployment", "a", spec=workload_spec(replicas=2)), "force": True},
        ),
    ],
)
def test_the_same_change_by_another_writer_is_not_ours(gated, gateway, method, module, arguments):
    gated.add("deployments", "a", spec=workload_spec())
    gateway.inject(method, first(lambda: gated.patch("deployments/a", spec={"replicas": 2})))
    assert not gated.ok(module, name="a", **arguments)["changed"]


def test_a_successor_of_a_pod_is_not_bound_unread(gated, gateway):
    def make_anew():
        gated.send("DELETE", "pods/a")
        successors.append(gated.add("pods", "a", spec=pod_spec()))

    successors = []
    gated.add("pods", "a", spec=pod_spec())
    gateway.inject("POST", first(make_anew))
    gated.ok("create_core_v1_namespaced_pod_binding", name="a", target={"name": "one"})
    assert json.loads(gateway.seen[-1].body)["metadata"].get("uid") == successors[0]["metadata"]["uid"]


def test_an_undo_keeps_an_annotation_that_was_just_added(gated, gateway):
    add_revisions(gated, gated.add("deployments", "a", spec=workload_spec(image="2")), images="12")
    revision = {"deployment.kubernetes.io/revision": "2"}
    gateway.inject("PATCH", first(lambda: gated.patch("deployments/a", metadata={"annotations": revision})))
    gated.ok("rollout", kind="Deployment", name="a", action="undo")
    stored = gated.get("deployments/a")
    assert stored["spec"]["template"]["spec"]["containers"][0]["image"] == "example.invalid/1"
    assert stored["metadata"].get("annotations") == revision


# Each gives the module and its options for a precondition.
PRECONDITIONED = {
    "patch": lambda pin: ("patch_apps_v1_namespaced_replica_set", {"metadata": pin, "spec": {"replicas": 2}}),
    "json patch": lambda pin: (
        "patch_apps_v1_namespaced_replica_set",
        {"body": [{"op": "replace", "path": "/metadata/resourceVersion", "value": pin["resourceVersion"]}]},
    ),
    "status": lambda pin: (
        "replace_apps_v1_namespaced_replica_set_status",
        {"metadata": pin, "status": {"replicas": 2}},
    ),
    "delete": lambda pin: ("delete_apps_v1_namespaced_replica_set", {"body": {"preconditions": pin}}),
    "k8s apply": lambda pin: (
        "k8s",
        {"definition": manifest("apps/v1", "ReplicaSet", "a", pin, spec=workload_spec(replicas=2)), "apply": True},
    ),
}


@pytest.mark.parametrize(("write", "may_read"), [*((each, True) for each in PRECONDITIONED), ("status", False)])
def test_a_users_precondition_fails_at_once(gated, gateway, write, may_read):
    stale = gated.add("replicasets", "a", spec=workload_spec())["metadata"]["resourceVersion"]
    stored = gated.patch("replicasets/a", spec={"replicas": 3})
    module, arguments = PRECONDITIONED[write]({"resourceVersion": stale})
    user = {} if may_read else gated.user(("patch", "replicasets/status"))
    assert "409" in gated.fails(module, name="a", **arguments, **user)
    assert (gated.get("replicasets/a"), sum(map(gateway.count, ("PATCH", "PUT", "DELETE")))) == (stored, 1)


def test_a_drain_that_tries_again_spares_a_successor_on_another_node(gated, gateway):
    def moved_and_refused(handler):
        gated.send("DELETE", "pods/a", {"gracePeriodSeconds": 0})
        gated.add("pods", "a", spec=pod_spec(nodeName="another"))
        answer(429)(handler)

    gated.add("/api/v1/nodes", name := unique("node"))
    gated.add("pods", "a", spec=pod_spec(nodeName=name))
    gateway.inject("POST", moved_and_refused)
    gated.ok("drain", name=name, force=True)
    assert "deletionTimestamp" not in gated.get("pods/a")["metadata"]
    gated.send("DELETE", f"/api/v1/nodes/{name}")
