"""`k8s` with `apply: true`."""

import json
import random

import pytest

from tests.support.histories import by_kubectl, by_kubernetes_core, kubectl
from tests.support.markers import GIVEN, b64
from tests.support.objects import DIAL, GADGET, config_map, manifest, workload_spec
from tests.support.versions import KINDS, addition_to, version_of

NOTE = "kubectl.kubernetes.io/last-applied-configuration"


def apply(space, definition, **options):
    """Returns what is stored, which the result must show and a dry run predict."""
    predicted = space.ok("k8s", definition=definition, apply=True, check=True, diff=True, **options)
    result = space.ok("k8s", definition=definition, apply=True, diff=True, **options)
    stored = space.get(f"{definition['kind'].lower()}s/{definition['metadata']['name']}")
    assert {**result["result"], "metadata": None} == {**stored, "metadata": None}
    assert predicted["changed"] == result["changed"]
    return stored


def deployment(**spec):
    return manifest("apps/v1", "Deployment", "web", spec={**workload_spec(**spec.pop("pod", {})), **spec})


def test_a_null_removes_its_field(space):
    apply(space, deployment(pod={"nodeSelector": {"zone": "a", "disk": "ssd"}}))
    blank = deployment(
        pod={"nodeSelector": {"zone": None, "disk": "ssd"}}, strategy={"type": "Recreate", "rollingUpdate": None}
    )
    spec = apply(space, blank)["spec"]
    assert (spec["template"]["spec"]["nodeSelector"], spec["strategy"]) == ({"disk": "ssd"}, {"type": "Recreate"})
    assert not space.ok("k8s", definition=blank, apply=True)["changed"]


def test_a_null_removes_what_others_set_and_a_whole_section(space):
    apply(space, config_map("a"))
    space.patch("configmaps/a", metadata={"labels": {"theirs": "1"}})
    stored = apply(space, manifest("v1", "ConfigMap", "a", {"labels": {"theirs": None}}, data=None))
    assert (stored.get("data"), stored["metadata"].get("labels")) == (None, None)


def test_a_null_or_an_unknown_field_in_a_custom_object(space):
    for replicas in (1, 2):
        dial = manifest(
            *DIAL.values(), "a", {"colour": "red"}, spec={"label": None, "steps": None, "replicas": replicas}
        )
        assert apply(space, dial)["spec"] == {"replicas": replicas}


def test_the_first_apply_over_a_merged_object_replaces_its_lists(space):
    def service(port):
        return manifest("v1", "Service", "web", spec={"ports": [{"name": "http", "port": port}]})

    space.ok("k8s", definition=service(80))
    assert [each["port"] for each in apply(space, service(8080))["spec"]["ports"]] == [8080]
    assert [each["port"] for each in apply(space, service(9090))["spec"]["ports"]] == [9090]


@pytest.mark.parametrize("options", [{}, {"server_side_apply": {"field_manager": "role"}}])
def test_string_data_only_ever_adds_keys(space, options):
    first = manifest("v1", "Secret", "a", stringData={"first": "1"})
    space.add("secrets", "a", {"annotations": {NOTE: json.dumps(first)}}, stringData=first["stringData"])
    for key, value in (("second", "2"), ("third", "3"), ("second", GIVEN)):
        stored = apply(space, manifest("v1", "Secret", "a", stringData={key: value}), **options)
    assert stored["data"] == {"first": b64("1"), "second": b64(GIVEN), "third": b64("3")}


def test_the_right_to_create_is_enough_until_something_changes(space):
    user = space.user(("get create", "secrets"))
    secret = manifest("v1", "Secret", "a", stringData={"a": "1"})
    assert space.changes("k8s", definition=secret, apply=True, **user) == [True, False]
    assert "cannot patch" in space.fails("k8s", definition={**secret, "stringData": {"a": "2"}}, apply=True, **user)


def test_apply_takes_over_and_removes_what_was_applied_before(space):
    first = config_map("a", kept="1", dropped="2")
    assert not space.cluster.kubectl("apply", "-n", space.name, "-f-", stdin=json.dumps(first)).returncode
    space.patch("configmaps/a", data={"theirs": "3"})
    assert space.changes("k8s", definition=first, apply=True) == [False, False]
    second = config_map("a", kept="changed")
    predicted = space.ok("k8s", definition=second, apply=True, check=True, diff=True)
    real = space.ok("k8s", definition=second, apply=True, diff=True)
    assert (real["diff"], real["method"]) == (predicted["diff"], "apply")
    stored = space.get("configmaps/a")
    assert stored["data"] == {"kept": "changed", "theirs": "3"}
    assert json.loads(stored["metadata"]["annotations"][NOTE])["data"] == {"kept": "changed"}
    assert not space.ok("k8s", definition=second, apply=True)["changed"]


def test_an_object_that_existed_gets_the_annotation_and_then_loses_dropped_keys(space):
    space.add("configmaps", "a", data={"kept": "1", "dropped": "1", "theirs": "1"})
    assert space.changes("k8s", definition=config_map("a", kept="1", dropped="1"), apply=True) == [True, False]
    assert apply(space, config_map("a", kept="1"))["data"] == {"kept": "1", "theirs": "1"}


def test_the_annotation_of_a_secret_lists_its_keys_without_their_values(space):
    secret = manifest("v1", "Secret", "a", data={"a": b64(GIVEN), "dropped": b64(GIVEN)}, stringData={"b": GIVEN})
    noted = json.loads(apply(space, secret)["metadata"]["annotations"][NOTE])
    assert (noted["data"], noted["stringData"]) == ({"a": "", "dropped": ""}, {"b": ""})
    assert apply(space, {**secret, "data": {"a": b64("new")}})["data"] == {"a": b64("new"), "b": b64(GIVEN)}


def test_a_dropped_null_removes_nothing_from_a_secret(space):
    space.add("secrets", "a")
    apply(space, manifest("v1", "Secret", "a", data={"a": "MQ==", "theirs": None}))
    space.patch("secrets/a", data={"theirs": "MQ=="})
    assert set(apply(space, manifest("v1", "Secret", "a", data={"a": "MQ=="}))["data"]) == {"a", "theirs"}


def test_it_creates_with_a_post_and_changes_with_one_patch(space, gateway):
    for value in "122":
        space.ok("k8s", definition=config_map("a", k=value), apply=True, kube_api=gateway.url)
    assert [seen.method for seen in gateway.seen if seen.method != "GET"] == ["POST", "PATCH"]


def test_what_kubectl_applied_on_the_server_stays(space):
    by_kubectl("apply", "--server-side")(space, [config_map("a", theirs="1")])
    apply(space, config_map("a", dropped="1"))
    assert apply(space, config_map("a", kept="1"))["data"] == {"kept": "1", "theirs": "1"}


def test_dropping_a_key_without_the_right_to_patch_fails(space):
    apply(space, config_map("a", kept="1", dropped="1"))
    user = space.user(("get create", "configmaps"))
    assert "cannot patch" in space.fails("k8s", definition=config_map("a", kept="1"), apply=True, **user)


@pytest.mark.parametrize("metadata", [{}, {"labels": {"new": "1"}}], ids=["name", "metadata"])
def test_a_definition_without_content_removes_nothing(space, metadata):
    apply(space, config_map("a", {"labels": {"old": "1"}}, kept="1", dropped="1"))
    result = space.ok("k8s", definition=manifest("v1", "ConfigMap", "a", metadata), apply=True)
    assert "only a name or metadata" in result["warnings"][0]
    stored = space.get("configmaps/a")
    assert stored["data"] == {"kept": "1", "dropped": "1"}
    assert stored["metadata"]["labels"] == {"old": "1", **metadata.get("labels", {})}
    assert apply(space, config_map("a", kept="1"))["data"] == {"kept": "1"}


def test_an_empty_mapping_goes_when_it_is_dropped(space):
    for spec in ({"a": 1}, {"a": 1, "enabled": {}}, {"a": 1}):
        assert apply(space, manifest(*GADGET.values(), "a", spec=spec))["spec"] == spec


def test_an_aggregated_role_that_kubectl_applied_keeps_its_rules(space):
    rule = {"clusterRoleSelectors": [{"matchLabels": {"part-of": space.name}}]}
    role = manifest("rbac.authorization.k8s.io/v1", "ClusterRole", space.name, aggregationRule=rule, rules=[])
    by_kubectl("apply")(space, [role])
    gathered = [{"apiGroups": [""], "resources": ["pods"], "verbs": ["get"]}]
    space.patch(f"/apis/rbac.authorization.k8s.io/v1/clusterroles/{space.name}", rules=gathered)
    result = space.ok("k8s", definition=role, apply=True)
    assert (result["changed"], result["result"]["rules"]) == (False, gathered)


def as_0_2_0_left_it(space, definition, fields):
    """It gave these objects no annotation. `fields` are from the entry of managedFields that it stored."""
    where = f"{definition['kind'].lower()}s"
    space.send("POST", where, definition)
    entry = {"manager": "ansible-apply", "operation": "Apply", "apiVersion": definition["apiVersion"]}
    entries = [{**entry, "fieldsType": "FieldsV1", "fieldsV1": fields}]
    space.patch(f"{where}/{definition['metadata']['name']}", metadata={"managedFields": entries})
    assert not space.ok("k8s", definition=definition, apply=True)["changed"]


@pytest.mark.parametrize(("kind", "value"), [("Secret", "MQ=="), ("ConfigMap", "x" * 300_000)], ids=["secret", "large"])
def test_keys_that_0_2_0_applied_go_when_they_are_dropped(space, kind, value):
    first = manifest("v1", kind, "a", data={"kept": value, "dropped": "MQ=="})
    as_0_2_0_left_it(space, first, {"f:data": {"f:dropped": {}, "f:kept": {}}})
    space.patch(f"{kind.lower()}s/a", data={"theirs": "MQ=="})
    for data in ({"kept": value, "new": "MQ=="}, {"kept": value}):
        assert apply(space, {**first, "data": data})["data"] == {**data, "theirs": "MQ=="}
        assert not space.ok("k8s", definition={**first, "data": data}, apply=True)["changed"]


def test_items_that_0_2_0_applied_go_when_they_are_dropped(space):
    def version(*names):
        main = {"name": "main", "image": "example.invalid/a", "env": [{"name": each, "value": "1"} for each in names]}
        return deployment(pod={"nodeSelector": dict.fromkeys(names, "1"), "containers": [main]})

    env = {f'k:{{"name":"{name}"}}': {".": {}, "f:name": {}, "f:value": {}} for name in ("dropped", "kept")}
    containers = {'k:{"name":"main"}': {".": {}, "f:env": env, "f:image": {}, "f:name": {}}}
    template = {
        "f:metadata": {"f:labels": {"f:app": {}}},
        "f:spec": {"f:containers": containers, "f:nodeSelector": {}},
    }
    fields = {"f:spec": {"f:replicas": {}, "f:selector": {}, "f:template": template}}
    as_0_2_0_left_it(space, version("kept", "dropped"), fields)
    kubectl(space, "set", "env", "deployment/web", "theirs=1")
    pod = apply(space, version("kept"))["spec"]["template"]["spec"]
    assert [each["name"] for each in pod["containers"][0]["env"]] == ["kept", "theirs"]
    assert pod["nodeSelector"] == {"kept": "1"}


@pytest.mark.parametrize("kind", KINDS)
def test_after_any_history_an_object_is_its_last_version_with_what_others_added(space, kind):
    chance, plural = random.Random(kind), f"{kind.lower()}s"

    def add_to(name):
        sort = "merge" if kind == "Gadget" else "strategic-merge"
        space.cluster.request("PATCH", space.path(f"{plural}/{name}"), addition_to(kind), sort).raise_for_status()

    def summary(name):
        stored = space.get(f"{plural}/{name}")
        annotations = {key: value for key, value in stored["metadata"]["annotations"].items() if key != NOTE}
        return in_any_order([stored["metadata"]["labels"], annotations, stored.get("data"), stored.get("spec")])

    for number, first_tool in enumerate((by_kubectl("apply"), by_kubernetes_core)):
        name, fresh = f"old-{number}", f"fresh-{number}"
        first = version_of(chance, kind, name)
        first_tool(space, [first])
        assert not space.ok("k8s", definition=first, apply=True)["changed"]
        add_to(name)
        assert not space.ok("k8s", definition=first, apply=True)["changed"]
        for _ in range(3):
            apply(space, version := version_of(chance, kind, name))
            assert not space.ok("k8s", definition=version, apply=True)["changed"]
        space.send("POST", plural, {**version, "metadata": {**version["metadata"], "name": fresh}})
        add_to(fresh)
        assert summary(name) == summary(fresh)


def in_any_order(value):
    """Also without a Service's addresses, which differ from one to the next."""
    if isinstance(value, dict):
        return {key: in_any_order(each) for key, each in value.items() if not key.startswith("clusterIP")}
    return sorted(map(in_any_order, value), key=json.dumps) if isinstance(value, list) else value


def test_server_side_apply(space):
    def apply(manager, value, **more):
        options = {"field_manager": manager, **more}
        return space.run("k8s", definition=config_map("a", k=value), apply=True, server_side_apply=options)

    assert [apply("one", "1")["changed"], apply("one", "1")["changed"]] == [True, False]
    refused = apply("two", "2")
    assert (refused["failed"], refused["error"], refused["status"], refused["reason"]) == (True, 409, 409, "Conflict")
    assert apply("two", "2", force_conflicts=True)["result"]["data"] == {"k": "2"}
