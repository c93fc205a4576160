import pytest

from tests.support.objects import DIAL, GADGET, config_map, pod_spec, workload_spec

CONFIG_MAP = "patch_core_v1_namespaced_config_map"
DEPLOYMENT = "patch_apps_v1_namespaced_deployment"
APPLY = {"patch_type": "apply", "field_manager": "mine"}


def containers(space):
    return [each["name"] for each in space.get("deployments/a")["spec"]["template"]["spec"]["containers"]]


def test_strategic_merges_lists_and_merge_replaces_them(both):
    both.add("deployments", "a", spec=workload_spec())
    sidecar = {"template": {"spec": {"containers": [{"name": "side", "image": "x"}]}}}
    assert both.changes(DEPLOYMENT, name="a", spec=sidecar) == [True, False]
    assert sorted(containers(both)) == ["main", "side"]
    assert both.changes(DEPLOYMENT, name="a", spec=sidecar, patch_type="merge") == [True, False]
    assert containers(both) == ["side"]


def test_json_patch(both):
    both.add("deployments", "a", spec=workload_spec())
    steps = '[{"op": "replace", "path": "/spec/replicas", "value": "4"}]'
    assert both.changes(DEPLOYMENT, name="a", body=steps, patch_type="json") == [True, False]
    assert both.get("deployments/a")["spec"]["replicas"] == 4
    assert "does not fit" in both.fails(
        DEPLOYMENT, name="a", body=[{"op": "test", "path": "/spec/replicas", "value": 1}]
    )


def test_a_given_resource_version_is_a_precondition(both):
    stale = both.add("configmaps", "a")["metadata"]["resourceVersion"]
    both.patch("configmaps/a", data={"k": "theirs"})
    steps = [{"op": "replace", "path": "/metadata/resourceVersion", "value": stale}, {"op": "remove", "path": "/data"}]
    assert "409" in both.fails(CONFIG_MAP, name="a", metadata={"resourceVersion": stale}, data={"k": "ours"})
    assert "409" in both.fails(CONFIG_MAP, name="a", body=steps)
    assert both.get("configmaps/a")["data"] == {"k": "theirs"}


def test_removing_the_last_finalizer_is_a_change(both):
    both.add("configmaps", "a", {"finalizers": ["example.com/hold"]})
    both.send("DELETE", "configmaps/a")
    assert both.ok(CONFIG_MAP, name="a", metadata={"finalizers": None})["changed"]
    assert both.get("configmaps/a") is None


def test_apply_creates_and_keeps_every_character(space):
    data = {"text": "🙂 \x7f \x85 \u2028 \ufeff <&> naïve"}
    assert space.changes(CONFIG_MAP, name="a", data=data, **APPLY) == [True, False]
    assert space.get("configmaps/a")["data"] == data
    assert not space.ok(CONFIG_MAP, name="a", data=data, **{**APPLY, "field_manager": "second"})["changed"]


def test_apply_conflicts_until_forced(space):
    space.ok(CONFIG_MAP, name="a", data={"k": "1"}, patch_type="apply", field_manager="theirs")
    assert ".data.k belongs to theirs" in space.fails(CONFIG_MAP, name="a", data={"k": "2"}, **APPLY)
    assert space.changes(CONFIG_MAP, name="a", data={"k": "2"}, **APPLY, force=True) == [True, False]


def test_apply_drops_a_key_that_left_string_data(space):
    for strings in ({"a": "1", "b": "2"}, {"a": "1"}):
        space.ok("patch_core_v1_namespaced_secret", name="a", string_data=strings, **APPLY)
    assert space.get("secrets/a")["data"] == {"a": "MQ=="}


@pytest.mark.parametrize("key", [{}, ["80"]], ids=str)
def test_a_merge_key_that_is_no_plain_value_is_named(space, key):
    space.add(
        "deployments",
        "a",
        spec=workload_spec(containers=[{"name": "main", "image": "x", "ports": [{"containerPort": 80}]}]),
    )
    spec = {"template": {"spec": {"containers": [{"name": "main", "ports": [{"containerPort": key}]}]}}}
    message = space.fails(DEPLOYMENT, name="a", spec=spec, request_timeout=2)
    assert message.startswith("spec.template.spec.containers.ports.containerPort must be")


def test_apply_on_an_old_server_fails(old):
    old.add("configmaps", "a")
    assert "another patch_type" in old.fails(CONFIG_MAP, name="a", data={"k": "v"}, **APPLY)
    assert "Kubernetes 1.22" in old.fails("apply", definition=config_map("a"))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"patch_type": "apply"}, "needs a field_manager"),
        ({"force": True}, "only for patch_type: apply"),
        ({"patch_type": "json", "data": {}}, "takes a list"),
        ({"body": [{"path": "/data"}]}, "with op and path"),
        ({"data": {"k": "v"}}, "not found"),
        ({"data": {"k": "v"}, "check": True}, "what earlier kube.api tasks"),
        ({"body": "data:\n  \n"}, "a key has nothing after it"),
        ({"metadata": {"labels": None}}, "metadata.labels has no value"),
        ({"metadata": {"namespace": ""}}, "metadata.namespace is blank"),
        ({"default_namespace": ""}, "default_namespace is blank"),
        ({"request_timeout": 99999999999}, "in seconds"),
    ],
)
def test_refusals(space, arguments, words):
    assert words in space.fails(CONFIG_MAP, name="a", **arguments)


def test_text_gets_the_schemas_type_at_any_depth(both):
    container = {
        "name": "main",
        "image": "1.10",
        "tty": "true",
        "ports": [{"containerPort": "80"}],
        "env": [{"name": "N", "value": "3"}],
        "resources": {"limits": {"cpu": 1}},
        "readinessProbe": {"tcpSocket": {"port": "80"}},
    }
    spec = workload_spec(replicas="2", containers=[container])
    assert both.changes("create_apps_v1_namespaced_deployment", name="a", spec=spec) == [True, False]
    for verb in ("replace", "patch"):
        assert not both.ok(f"{verb}_apps_v1_namespaced_deployment", name="a", spec=spec)["changed"]
    stored = both.get("deployments/a")["spec"]["template"]["spec"]["containers"][0]
    found = stored["tty"], stored["ports"][0]["containerPort"], stored["readinessProbe"]["tcpSocket"]["port"]
    assert (*found, stored["env"][0]["value"], stored["image"]) == (True, 80, 80, "3", "1.10")


@pytest.mark.parametrize("may_read_crds", [True, False])
def test_text_in_a_custom_resource(space, may_read_crds):
    user = {} if may_read_crds else space.user(("*", "dials"))
    spec = {"replicas": "3", "label": "3", "steps": [{"lit": "false", "ratio": "0.5"}]}
    assert space.changes("create_custom_object", **DIAL, name="a", spec=spec, **user) == [True, False]
    assert space.get("dials/a")["spec"] == {"replicas": 3, "label": "3", "steps": [{"lit": False, "ratio": 0.5}]}
    space.ok("create_custom_object", **GADGET, name="a", spec=spec)
    assert space.get("gadgets/a")["spec"] == spec


@pytest.mark.parametrize("given", ["2024-03-05T10:00:00Z", "2024-03-05 12:00:00+02:00", "2024-03-05T10:00:00.000Z"])
def test_a_timestamp_gets_its_precision(both, given):
    module = "replace_coordination_v1_namespaced_lease"
    assert both.changes(module, name="a", spec={"renewTime": given}) == [True, False]
    assert both.get("leases/a")["spec"]["renewTime"] == "2024-03-05T10:00:00.000000Z"
    assert "with its zone" in both.fails(module, name="a", spec={"renewTime": "2024-03-05 10:00:00"})


@pytest.mark.parametrize(("value", "remedy"), [(1.1, "| string"), (True, "| string"), ({"a": 1}, "| to_json")])
def test_anything_else_where_a_string_belongs_is_named(both, value, remedy):
    spec = pod_spec(containers=[{"name": "a", "image": "x", "env": [{"name": "V", "value": value}]}])
    message = both.fails("create_core_v1_namespaced_pod", name="a", spec=spec)
    assert "spec.containers[0].env[0].value must be a string" in message
    assert remedy in message


def test_a_rejected_patch_is_not_quoted(space):
    space.add("deployments", "a", spec=workload_spec())
    result = space.run(DEPLOYMENT, name="a", spec=workload_spec(image="unquoted", hostPid=True))
    assert 'unknown field "spec.template.spec.hostPid"' in result["msg"]
    assert "unquoted" not in str(result)
    assert "spec.replicas must be a whole number, but is blank" in space.fails(
        DEPLOYMENT, name="a", spec={"replicas": ""}
    )


@pytest.mark.parametrize(
    "arguments",
    [
        {"body": "spec:\n  replicas: \n"},
        {"body": '{"spec": {"replicas": }}'},
        {"spec": "replicas: "},
        {"spec": "{'replicas'=>}"},
        {"body": "- {op: replace, path: /spec/replicas, value: }"},
    ],
)
def test_a_key_with_nothing_after_it_deletes_nothing(space, arguments):
    module = "patch_apps_v1_namespaced_deployment"
    space.add("deployments", "a", spec=workload_spec(replicas=3))
    assert "write null" in space.fails(module, name="a", **arguments)
    assert space.get("deployments/a")["spec"]["replicas"] == 3
    assert space.ok(module, name="a", spec="replicas: null")["resource"]["spec"]["replicas"] == 1
