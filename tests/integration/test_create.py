import pytest

from tests.support.gateway import first
from tests.support.objects import GADGET, job_spec, pod_spec, workload_spec
from tests.support.space import eventually

CONFIG_MAP = "create_core_v1_namespaced_config_map"
REVISION = "create_apps_v1_namespaced_controller_revision"
# What the server stores for each of these is not what was sent.
REWRITTEN = {
    "core_v1_namespaced_service": {"type": "NodePort", "selector": {"app": "x"}, "ports": [{"port": 80}]},
    "core_v1_namespaced_resource_quota": {
        "hard": {"requests.cpu": 0.5, "limits.cpu": "2000m", "limits.memory": "1024Mi"}
    },
    "batch_v1_namespaced_job": job_spec(),
    "core_v1_namespaced_pod": pod_spec(tolerations=[{"key": "gpu", "operator": "Exists"}], hostPID=False),
    "apps_v1_namespaced_deployment": workload_spec(),
}


@pytest.mark.parametrize("kind", REWRITTEN)
def test_what_the_server_rewrites_is_no_change(both, kind):
    arguments = {"name": "a", "spec": REWRITTEN[kind]}
    if both.cluster.legacy and kind.endswith("pod"):
        # With no controller there is no token to mount.
        arguments["spec"] = {**arguments["spec"], "automountServiceAccountToken": False}
    assert both.changes(f"create_{kind}", **arguments) == [True, False]
    assert both.changes(f"replace_{kind}", **arguments) == [False, False]
    if not both.cluster.legacy and not kind.endswith("pod"):
        assert both.changes(f"patch_{kind}", **arguments, patch_type="apply", field_manager="m") == [False, False]


def test_a_different_object_fails_with_the_difference(both):
    stored = both.add("configmaps", "a", data={"k": "old", "more": "1"})
    assert not both.ok(CONFIG_MAP, name="a", data={"k": "old"})["changed"]
    result = both.run(CONFIG_MAP, name="a", data={"k": "new"}, diff=True)
    assert "differs in data.k." in result["msg"]
    assert "k: new" in result["diff"][0]["after"]
    assert (result["changed"], result["status"]["reason"]) == (False, "AlreadyExists")
    assert both.get("configmaps/a") == stored


def test_an_immutable_difference_is_named(both):
    both.add("jobs", "a", spec=job_spec())
    message = both.fails("create_batch_v1_namespaced_job", name="a", spec=job_spec(image="other"))
    assert "differs in spec.template.spec.containers[0].image" in message


def test_a_service_with_a_fixed_port_exists_already(both):
    spec = {"type": "NodePort", "ports": [{"port": 80, "nodePort": 30007}]}
    assert both.changes("create_core_v1_namespaced_service", name="a", spec=spec) == [True, False]


def test_a_terminating_object_is_never_a_match(both):
    both.add("configmaps", "a", {"finalizers": ["example.com/hold"]})
    both.send("DELETE", "configmaps/a")
    assert "being deleted" in both.fails(CONFIG_MAP, name="a")


def test_revision_data_is_compared_as_json(both):
    both.add("controllerrevisions", "theirs", revision=1, data={"z": 1, "a": 2})
    assert not both.ok(REVISION, name="theirs", body={"revision": "1", "data": {"a": 2, "z": 1}})["changed"]
    assert "differs in data.z" in both.fails(REVISION, name="theirs", revision=1, data={"a": 2})
    assert "differs in revision" in both.fails(REVISION, name="theirs", revision=2, data={"a": 2, "z": 1})
    replaced = both.changes(REVISION.replace("create", "replace"), name="theirs", revision=2, data={"a": 2, "z": 1})
    assert replaced == [True, False]

    both.ok(REVISION, name="ours", revision=1, data={"z": "<&>", "a": 2})
    assert both.ok(REVISION.replace("create", "patch"), name="ours", metadata={"labels": {"a": "b"}})["changed"]


def test_a_copy_of_a_stored_object_can_be_created(both):
    copy = both.add("configmaps", "a", data={"k": "v"})
    assert both.ok(CONFIG_MAP, body=copy, metadata={"name": "b"})["changed"]
    assert both.get("configmaps/b")["data"] == {"k": "v"}


def test_generate_name_makes_a_new_object_each_time(both):
    assert both.changes(CONFIG_MAP, metadata={"generateName": "x-"}) == [True, True]
    assert len(both.names("configmaps")) == 2


def test_losing_the_race_to_an_equal_object_is_no_change(space, gateway):
    gateway.inject("POST", first(lambda: space.add("configmaps", "a", data={"k": "v"})))
    assert not space.ok(CONFIG_MAP, kube_api=gateway.url, name="a", data={"k": "v"})["changed"]


def test_check_mode_does_not_show_made_up_values(both):
    spec = REWRITTEN["core_v1_namespaced_service"]
    service = both.ok("create_core_v1_namespaced_service", name="a", spec=spec, check=True)["resource"]
    assert "uid" not in service["metadata"]
    assert "clusterIP" not in service["spec"]
    assert service["spec"]["ports"] == [{"port": 80, "protocol": "TCP", "targetPort": 80}]


def test_check_mode_before_the_namespace_or_crd_exists(space):
    for result in (
        space.ok(CONFIG_MAP, namespace="not-yet", name="a", check=True),
        space.ok("patch_core_v1_namespaced_config_map", namespace="not-yet", name="a", data={"k": "v"}, check=True),
        space.ok("create_custom_object", api_version="not.yet.example.com/v1", kind="Thing", name="a", check=True),
    ):
        assert result["changed"]
        assert "could not validate" in result["warnings"][-1]
    assert "not found" in space.fails(CONFIG_MAP, namespace="not-yet", name="a")
    assert "cannot create" in space.fails(CONFIG_MAP, name="a", check=True, **space.user(("get", "configmaps")))


def test_check_mode_with_a_webhook_that_refuses_dry_runs(old):
    old.patch(f"/api/v1/namespaces/{old.name}", metadata={"labels": {"hooked": old.name}})
    webhook = {
        "name": "hook.example.com",
        "clientConfig": {"url": "https://127.0.0.1:9/"},
        "namespaceSelector": {"matchLabels": {"hooked": old.name}},
        "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "operations": ["*"], "resources": ["configmaps"]}],
    }
    old.add("/apis/admissionregistration.k8s.io/v1beta1/validatingwebhookconfigurations", old.name, webhooks=[webhook])
    warnings = eventually(lambda: old.ok(CONFIG_MAP, name="a", check=True).get("warnings"))
    assert "does not support dry run" in warnings[0]


def test_a_terminating_namespace_is_explained(both):
    both.send("DELETE", f"/api/v1/namespaces/{both.name}")
    message = eventually(lambda: both.run(CONFIG_MAP, metadata={"generateName": "a"}).get("msg"))
    assert "being terminated" in message
    assert "Grant" not in message


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"name": "a", "metadata": {"name": "b"}}, "name is 'a', but metadata.name is 'b'"),
        ({"name": "a", "namespace": "x", "body": {"metadata": {"namespace": "y"}}}, "metadata.namespace is 'y'"),
        ({"name": "a", "body": {"kind": "Secret"}}, "writes kind ConfigMap"),
        ({"name": "a", "api_version": "v2"}, "writes apiVersion v1"),
        ({"data": {"k": "v"}}, "has no name"),
        ({"name": "a", "body": {"dta": {}}}, 'unknown field "dta"'),
        ({"name": "a", "body": "missing.yml"}, "body missing.yml"),
        ({"name": "a", "body": "kind: ConfigMap\n---\nkind: ConfigMap"}, "2 documents"),
        ({"name": "a", "data": {"k": "x" * 1_100_000}}, "may not be more than 1048576 bytes"),
    ],
)
def test_refused_and_nothing_stored(space, arguments, words):
    assert words in space.fails(CONFIG_MAP, **arguments)
    assert space.names("configmaps") == []


def test_server_warnings_are_passed_on(space):
    result = space.ok(CONFIG_MAP, name="a", body={"one": 1, "two": 2}, field_validation="Warn")
    assert result["warnings"] == ['unknown field "one"', 'unknown field "two"']


def test_true_is_not_one(space):
    space.ok("create_custom_object", **GADGET, name="a", spec={"x": 1})
    assert "differs in spec.x" in space.fails("create_custom_object", **GADGET, name="a", spec={"x": True})
    assert space.changes("patch_custom_object", **GADGET, name="a", spec={"x": True}) == [True, False]


def test_a_user_who_may_not_patch_gets_a_local_comparison(space):
    module, creator = "create_batch_v1_namespaced_job", space.user(("create get", "jobs"))
    spec = {**job_spec(), "backoffLimit": None}
    assert space.changes(module, name="a", spec=spec, **creator) == [True, False]
    assert "differs in spec.backoffLimit." in space.fails(module, name="a", spec=job_spec(), **creator)
