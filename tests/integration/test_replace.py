import threading

import pytest

from tests.support.gateway import first
from tests.support.objects import DIAL, pod_spec, workload_spec
from tests.support.space import eventually, unique

CONFIG_MAP = "replace_core_v1_namespaced_config_map"
LEASE = "replace_coordination_v1_namespaced_lease"
SCALE = "replace_apps_v1_namespaced_deployment_scale"
STATUS = "replace_apps_v1_namespaced_replica_set_status"
OWNED = {
    "labels": {"team": "shop"},
    "annotations": {"note": "keep"},
    "finalizers": ["example.com/hold"],
    "ownerReferences": [{"apiVersion": "v1", "kind": "Pod", "name": "p", "uid": "1"}],
}


def metadata_of(obj):
    return {key: obj["metadata"].get(key) for key in OWNED}


def test_content_is_replaced_and_metadata_kept(both):
    both.add("configmaps", "a", OWNED, data={"old": "1"})
    assert both.changes(CONFIG_MAP, name="a", data={"new": "2"}) == [True, False]
    stored = both.get("configmaps/a")
    assert (stored["data"], metadata_of(stored)) == ({"new": "2"}, OWNED)

    both.ok(CONFIG_MAP, name="a", data={"new": "2"}, metadata={"labels": {}})
    assert metadata_of(both.get("configmaps/a")) == {**OWNED, "labels": None}


def test_metadata_alone_does_not_empty_an_object(both):
    stored = both.add("configmaps", "a", data={"k": "v"})
    assert "kube.api.patch_core_v1_namespaced_config_map" in both.fails(CONFIG_MAP, name="a", metadata=OWNED)
    assert both.get("configmaps/a") == stored
    assert both.ok(CONFIG_MAP, name="a", data={})["changed"]
    assert both.ok(CONFIG_MAP, name="a", metadata=OWNED)["changed"]


def test_omitted_replicas_taints_and_cordon_are_kept(both):
    both.add("deployments", "a", spec=workload_spec(replicas=3))
    both.ok("replace_apps_v1_namespaced_deployment", name="a", spec=workload_spec(replicas=None, image="web:2"))
    assert both.get("deployments/a")["spec"]["replicas"] == 3

    node = both.add("/api/v1/nodes", name := unique("node"), spec={"unschedulable": True, "providerID": "x://1"})
    assert both.changes("replace_core_v1_node", name=name, metadata={"labels": {"a": "b"}}) == [True, False]
    assert both.get(f"/api/v1/nodes/{name}")["spec"] == node["spec"]


def test_a_node_keeps_the_taints_that_kubernetes_gave_it(space):
    node = space.add("/api/v1/nodes", name := unique("node"))
    (not_ready,) = node["spec"]["taints"]
    ours = {"key": "example.com/ours", "effect": "NoSchedule"}
    assert space.changes("replace_core_v1_node", name=name, spec={"taints": [ours]}) == [True, False]
    assert space.get(f"/api/v1/nodes/{name}")["spec"]["taints"] == [ours, not_ready]


def test_what_the_server_assigned_is_kept(both):
    claim = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    both.add("persistentvolumeclaims", "a", spec={**claim, "volumeName": "pv-1"})
    assert not both.ok("replace_core_v1_namespaced_persistent_volume_claim", name="a", spec=claim)["changed"]

    before = both.add("services", "a", spec={"type": "NodePort", "ports": [{"name": "a", "port": 80}]})["spec"]
    ports = [{"name": "b", "port": 81}, {"name": "a", "port": 80}]
    both.ok("replace_core_v1_namespaced_service", name="a", spec={"type": "NodePort", "ports": ports})
    after = both.get("services/a")["spec"]
    assert (after["clusterIP"], after["ports"][1]) == (before["clusterIP"], before["ports"][0])
    both.ok("replace_core_v1_namespaced_service", name="a", spec={"ports": ports})
    assert both.get("services/a")["spec"]["type"] == "ClusterIP"


def test_a_given_resource_version_is_a_precondition(both):
    stale = both.add("leases", "a", spec={"holderIdentity": "one"})
    assert both.ok(LEASE, body=stale, spec={"holderIdentity": "two"})["changed"]
    result = both.run(LEASE, body=stale, spec={"holderIdentity": "three"})
    assert (result["status"]["code"], result["changed"]) == (409, False)
    assert both.get("leases/a")["spec"]["holderIdentity"] == "two"

    both.send("DELETE", "leases/a")
    assert "does not exist" in both.fails(LEASE, body=stale)
    both.add("leases", "a")
    assert "made anew" in both.fails(LEASE, name="a", metadata={"uid": stale["metadata"]["uid"]}, spec={})


def test_a_missing_object_is_created_only_where_the_server_does_so(both):
    assert both.changes(LEASE, name="a", spec={"holderIdentity": "x"}) == [True, False]
    assert "not found" in both.fails(CONFIG_MAP, name="a", data={"k": "v"})


def test_an_object_that_appears_meanwhile_is_not_overwritten_blindly(space, gateway):
    gateway.inject("PUT", first(lambda: space.add("roles", "a", OWNED)))
    space.ok("replace_rbac_authorization_v1_namespaced_role", kube_api=gateway.url, name="a", rules=[])
    assert metadata_of(space.get("roles/a")) == OWNED


def test_another_writers_change_is_neither_lost_nor_claimed(space, gateway):
    space.add("configmaps", "a", data={"k": "v"})
    gateway.inject("PUT", first(lambda: space.patch("configmaps/a", metadata={"labels": {"theirs": "1"}})))
    assert not space.ok(CONFIG_MAP, kube_api=gateway.url, name="a", data={"k": "v"})["changed"]
    assert space.get("configmaps/a")["metadata"]["labels"] == {"theirs": "1"}


def test_changed_stays_right_beside_controllers_and_a_busy_writer(live, node):
    live.add("deployments", "a", spec=workload_spec(replicas=3, node=node.name))
    stop = threading.Event()

    def keep_writing():
        while not stop.wait(0.02):
            live.patch("deployments/a", metadata={"labels": {"tick": unique("t")}})

    writer = threading.Thread(target=keep_writing)
    writer.start()
    try:
        for version in range(2, 8):
            spec = workload_spec(replicas=None, node=node.name, image=f"web:{version}")
            arguments = {"name": "a", "spec": spec, "metadata": {"annotations": {"mine": "1"}}}
            assert live.changes("replace_apps_v1_namespaced_deployment", 3, **arguments) == [True, False, False]
            assert not live.ok("patch_apps_v1_namespaced_deployment", **arguments)["changed"]
            assert live.changes(SCALE, name="a", spec={"replicas": version % 2 + 1}) == [True, False]
    finally:
        stop.set()
        writer.join()
    eventually(lambda: "deployment.kubernetes.io/revision" in live.get("deployments/a")["metadata"]["annotations"])


@pytest.mark.parametrize("module", [SCALE, SCALE.replace("replace", "patch")])
@pytest.mark.parametrize("spec", [None, {}, {"replicas": None}, {"replica": 2}, {"replicas": ""}, {"replicas": True}])
def test_a_scale_without_a_number_is_refused(both, module, spec):
    both.add("deployments", "a", spec=workload_spec(replicas=3))
    assert "spec.replicas" in both.fails(module, name="a", spec=spec)
    assert both.get("deployments/a")["spec"]["replicas"] == 3


def test_scaling_to_zero(both):
    both.add("deployments", "a", OWNED, spec=workload_spec(replicas=3))
    assert both.changes(SCALE, name="a", spec={"replicas": 3}) == [False, False]
    assert both.ok(SCALE, name="a", spec={"replicas": "0"})["resource"]["spec"] == {"replicas": 0}
    assert not both.ok(SCALE, name="a", spec={"replicas": 0})["changed"]
    assert metadata_of(both.get("deployments/a")) == OWNED


def test_subresources_of_a_custom_object(space):
    space.ok("create_custom_object", **DIAL, name="a", spec={"replicas": 1, "label": "x"})
    dial = {**DIAL, "name": "a"}
    assert space.changes("replace_custom_object", **dial, subresource="scale", spec={"replicas": "2"}) == [True, False]
    assert space.changes("patch_custom_object", **dial, subresource="status", status={"a": 1}) == [True, False]
    assert [space.get("dials/a")[part] for part in ("spec", "status")] == [{"replicas": 2, "label": "x"}, {"a": 1}]
    assert "no subresource 'scael'" in space.fails("read_custom_object", **dial, subresource="scael", missing_ok=True)


def test_a_status_write_changes_only_the_status(both):
    before = both.add("replicasets", "a", OWNED, spec=workload_spec())
    result = both.ok(STATUS, name="a", status={"replicas": 1}, spec={"replicas": 9}, metadata={"labels": {"x": "y"}})
    after = both.get("replicasets/a")
    assert (after["status"], after["spec"], metadata_of(after)) == ({"replicas": 1}, before["spec"], OWNED)
    assert [
        warning.endswith("kube.api.patch_apps_v1_namespaced_replica_set can.") for warning in result["warnings"]
    ] == [True] * 2
    assert "without status" in both.fails(STATUS, name="a", spec={"replicas": 1})


def test_status_on_the_main_resource_draws_a_warning(both):
    both.add("replicasets", "a", spec=workload_spec())
    result = both.ok("replace_apps_v1_namespaced_replica_set", name="a", spec=workload_spec(), status={"replicas": 5})
    assert not result["changed"]
    assert f"kube.api.{STATUS}" in result["warnings"][0]


def test_finalize_keeps_metadata_and_sees_the_last_finalizer_go(both):
    path = f"/api/v1/namespaces/{both.name}"
    both.patch(path, metadata={"labels": {"team": "shop"}})
    both.send("DELETE", path)
    result = both.ok("replace_core_v1_namespace_finalize", name=both.name, spec={"finalizers": []})
    assert result["changed"]
    assert result["resource"]["metadata"]["labels"]["team"] == "shop"
    assert both.get(path) is None


def test_an_approval_needs_conditions(both):
    module = f"replace_certificates_v1{'beta1' if both.cluster.legacy else ''}_certificate_signing_request_approval"
    assert "without status.conditions" in both.fails(module, name="a", status={})


def test_a_user_who_may_write_but_not_read(space):
    space.add("configmaps", "a", data={"k": "v"})
    space.add("replicasets", "a", OWNED, spec=workload_spec())
    writer = space.user(("update patch delete create", "configmaps"), ("patch", "replicasets/status"))
    for module, arguments in (
        (CONFIG_MAP, {"data": {"k": "w"}, "metadata": space.get("configmaps/a")["metadata"]}),
        ("patch_core_v1_namespaced_config_map", {"data": {"k": "w"}}),
        (STATUS, {"status": {"replicas": 1}}),
        ("delete_core_v1_namespaced_config_map", {}),
        ("create_core_v1_namespaced_config_map", {"data": {"k": "anew"}}),
    ):
        result = space.ok(module, name="a", **arguments, **writer)
        assert result["changed"]
        assert "may not read" in result["warnings"][-1]
    assert space.get("configmaps/a")["data"] == {"k": "anew"}
    assert (space.get("replicasets/a")["status"], metadata_of(space.get("replicasets/a"))) == ({"replicas": 1}, OWNED)

    before = space.get("configmaps/a")
    assert "patch_core_v1_namespaced_config_map" in space.fails(CONFIG_MAP, name="a", data={"k": "x"}, **writer)
    assert "no content" in space.fails(CONFIG_MAP, name="a", metadata=before["metadata"], **writer)
    assert space.get("configmaps/a") == before
    blind_put = space.user(("update", "replicasets/status"))
    assert "cannot patch" in space.fails(STATUS, name="a", status={"replicas": 2}, **blind_put)


def test_resizing_one_container_of_two(space):
    containers = [{"name": name, "image": "x", "resources": {"requests": {"cpu": "1"}}} for name in "ab"]
    space.add("pods", "a", spec={**pod_spec(), "containers": containers})
    wanted = {"containers": [{"name": "b", "resources": {"requests": {"cpu": "2"}}}]}
    assert space.changes("replace_core_v1_namespaced_pod_resize", name="a", spec=wanted) == [True, False]
    assert [each["resources"]["requests"]["cpu"] for each in space.get("pods/a")["spec"]["containers"]] == ["1", "2"]


def test_false_is_content_too(space):
    space.add("serviceaccounts", "a", automountServiceAccountToken=False)
    assert "no content" in space.fails("replace_core_v1_namespaced_service_account", name="a", metadata=OWNED)


def test_a_null_value_does_not_become_an_empty_string(space):
    for module in (CONFIG_MAP, CONFIG_MAP.replace("replace", "create")):
        assert "data.k must be a string, but has no value" in space.fails(module, name="a", data={"k": None})


def test_a_replace_does_not_undo_a_restart(space):
    space.add("deployments", "a", spec=workload_spec())
    space.ok("rollout", kind="Deployment", name="a", action="restart")
    assert not space.ok("replace_apps_v1_namespaced_deployment", name="a", spec=workload_spec())["changed"]


def test_a_field_beside_the_subresources_own_draws_a_warning(space):
    space.add("deployments", "a", spec=workload_spec())
    space.add("pods", "a", spec=pod_spec())
    resize = "replace_core_v1_namespaced_pod_resize"
    assert "warnings" not in space.ok(SCALE, name="a", spec={"replicas": "2"})
    assert "warnings" not in space.ok(resize, name="a", spec=pod_spec())
    assert "given spec" in space.ok(SCALE, name="a", spec={"replicas": 2, "paused": True})["warnings"][0]
    assert "given spec" in space.ok(resize, name="a", spec=pod_spec("web:2"))["warnings"][0]
    assert "spec.containers must be a list" in space.fails(resize, name="a", spec={"containers": 1})


@pytest.mark.parametrize("body", ["subjects: \n", {"subjects": None}])
def test_a_blank_field_in_the_body_removes_nothing(space, body):
    binding = {"name": "a", "role_ref": {"kind": "Role", "name": "a"}}
    module = "replace_rbac_authorization_v1_namespaced_role_binding"
    space.ok(module, **binding, body=body)
    space.patch("rolebindings/a", subjects=[{"kind": "User", "name": "a"}])
    assert "subjects is blank" in space.fails(module, **binding, body=body)
    assert len(space.get("rolebindings/a")["subjects"]) == 1


@pytest.mark.parametrize("blank", ["", " ", None])
def test_a_blank_field_option_removes_nothing(space, blank):
    binding = {"name": "a", "role_ref": {"kind": "Role", "name": "a"}}
    module = "replace_rbac_authorization_v1_namespaced_role_binding"
    space.ok(module, **binding, subjects=[{"kind": "User", "name": "a"}], metadata=blank)
    assert "subjects is blank" in space.fails(module, **binding, subjects=blank)
    assert len(space.get("rolebindings/a")["subjects"]) == 1
    assert [space.ok(module, **binding, subjects=each)["changed"] for each in ([], blank)] == [True, False]

    space.add("secrets", "a", stringData={"one": "1", "two": "2"})
    assert "string_data is blank" in space.fails(
        "replace_core_v1_namespaced_secret", name="a", data={"one": "MQ=="}, string_data=blank
    )
