"""apply on objects that other tools made. What kubectl's own apply leaves is the right answer."""

import json

import pytest
import yaml

from tests.support.edits import EDITS, FROM_FIELD, HTTP_PROBE, SIDECAR, A, env, manifests, volume, workload
from tests.support.histories import LAST_APPLIED, by_apply, by_kubectl, by_kubernetes_core, by_our_create, kubectl
from tests.support.objects import GADGET, config_map, crd, manifest, workload_spec
from tests.support.space import Space, eventually, unique

KINDS = "configmaps,secrets,services,deployments,statefulsets,gadgets"


# Each with what made the objects, and the options of the apply that follows.
HISTORIES = {
    "apply": ([by_apply], {}),
    "kubectl apply": ([by_kubectl("apply")], {}),
    "kubectl apply --server-side": ([by_kubectl("apply", "--server-side")], {}),
    "both kubectl applies": ([by_kubectl("apply"), by_kubectl("apply", "--server-side", "--force-conflicts")], {}),
    "kubernetes.core": ([by_kubernetes_core], {}),
    "kubectl apply, apply": ([by_kubectl("apply"), by_apply], {}),
    "kubectl create, apply": ([by_kubectl("create"), by_apply], {}),
    "create, apply": ([by_our_create, by_apply], {}),
    "kubectl create, take_over": ([by_kubectl("create")], {"take_over": True}),
    "create, take_over": ([by_our_create], {"take_over": True}),
}


def stored(space):
    objects = json.loads(kubectl(space, "get", KINDS, "-o=json"))["items"]
    return {each["metadata"]["name"]: each for each in objects if each["metadata"]["name"] in EDITS}


def essence(space):
    def of(obj):
        spec = {key: value for key, value in obj.get("spec", {}).items() if not key.startswith("clusterIP")}
        return {"labels": obj["metadata"].get("labels"), "data": obj.get("data"), "spec": spec}

    return {name: of(obj) for name, obj in stored(space).items()}


def annotated(space):
    return {name for name, obj in stored(space).items() if LAST_APPLIED in obj["metadata"].get("annotations", {})}


def label_all(space):
    kubectl(space, "label", "-f", "-", "someone=else", documents=manifests(0))


@pytest.fixture(scope="module")
def expected(controlled):
    space = Space(controlled)
    by_kubectl("apply")(space, manifests(0))
    label_all(space)
    by_kubectl("apply")(space, manifests(1))
    return essence(space)


def without_noise(diffs):
    """Controllers add a status and annotations at any moment."""
    _summary, *objects = diffs
    sides = [[yaml.safe_load(each[side]) for side in ("before", "after")] for each in objects]
    return [[(obj["metadata"].get("labels"), obj.get("spec"), obj.get("data")) for obj in pair] for pair in sides]


@pytest.mark.parametrize("history", HISTORIES)
def test_every_edit_over_every_history(live, expected, history):
    makers, options = HISTORIES[history]
    for make in makers:
        make(live, manifests(0))
    label_all(live)
    before, had_the_annotation = essence(live), annotated(live)

    predicted = live.ok("apply", definition=manifests(1), check=True, diff=True, **options)
    assert essence(live) == before
    result = live.ok("apply", definition=manifests(1), diff=True, **options)
    assert essence(live) == expected
    assert {each["name"] for each in result["objects"] if each["action"] == "unchanged"} == {
        "nothing",
        "nothing-stateful",
    }
    assert (predicted["objects"], without_noise(predicted["diff"])) == (
        result["objects"],
        without_noise(result["diff"]),
    )
    assert annotated(live) == had_the_annotation
    assert not live.ok("apply", definition=manifests(1), **options)["changed"]

    # The way back needs the record that the takeover left.
    live.ok("apply", definition=manifests(0))
    assert essence(live) == before


@pytest.mark.parametrize("history", ["apply", "kubectl apply", "kubectl apply --server-side", "create, apply"])
def test_a_repeat_costs_one_read_and_one_write_at_most(space, gateway, history):
    for make in HISTORIES[history][0]:
        make(space, manifests(0)[:9])
    space.ok("apply", definition=manifests(1)[:9])
    assert not space.ok("apply", definition=manifests(1)[:9], kube_api=gateway.url)["changed"]
    assert len([seen for seen in gateway.seen if "/namespaces/" in seen.path or "openapi" in seen.path]) <= 2 * 9


def named(document, name="web"):
    return {**document, "metadata": {"name": name}}


def containers(space):
    return space.get("deployments/web")["spec"]["template"]["spec"]["containers"]


@pytest.mark.parametrize("make", [by_kubectl("apply"), by_kubectl("apply", "--server-side")])
def test_a_warning_names_what_another_apply_had_listed(space, make):
    make(space, [manifest("v1", "Secret", "a", stringData={"kept": "1", "revoked": "hunter2"})])
    result = space.ok("apply", definition=manifest("v1", "Secret", "a", stringData={"kept": "1"}))
    assert result["warnings"] == [
        f"From Secret {space.name}/a, the manifest removes what another tool had set: .data.revoked."
    ]
    assert space.get("secrets/a")["data"] == {"kept": "MQ=="}


@pytest.mark.parametrize(
    ("edit", "owner"),
    [
        (["scale", "deployment/web", "--replicas=3"], ".spec.replicas belongs to kubectl"),
        (["patch", "deployment/web", "-p", '{"spec": {"replicas": 3}}'], ".spec.replicas belongs to kubectl-patch"),
        (["set", "image", "deployment/web", "app=app:9", "--field-manager=helm"], '[name="app"].image belongs to helm'),
    ],
)
@pytest.mark.parametrize("make", [by_apply, by_kubectl("apply"), by_kubectl("apply", "--server-side")])
def test_another_value_that_someone_chose_is_a_conflict(space, make, edit, owner):
    make(space, [named(workload(more=[SIDECAR]))])
    kubectl(space, *edit)
    before = space.get("deployments/web")
    assert owner in space.fails("apply", definition=named(workload()))
    assert space.get("deployments/web") == before
    space.ok("apply", definition=named(workload()), force=True)
    assert (space.get("deployments/web")["spec"]["replicas"], [each["image"] for each in containers(space)]) == (
        0,
        ["app:1"],
    )


@pytest.mark.parametrize("options", [{}, {"field_manager": "part"}])
def test_what_would_not_change_is_no_conflict(space, options):
    documents = manifests(0)[:2]
    by_kubectl("create", "--field-manager=helm")(space, documents)
    assert not space.ok("apply", definition=documents, **options)["changed"]


def test_a_false_conflict_does_not_stop_a_real_change(space):
    by_kubectl("create", "--field-manager=helm")(space, [named(env(FROM_FIELD))])
    assert space.ok("apply", definition=named(workload({"env": [FROM_FIELD], "args": ["-v"]})))["changed"]


def test_dropped_replicas_stay_with_whoever_scaled(space):
    by_kubectl("apply")(space, [manifest("apps/v1", "Deployment", "web", spec=workload_spec(replicas=2))])
    kubectl(space, "scale", "deployment/web", "--replicas=5")
    space.ok("apply", definition=manifest("apps/v1", "Deployment", "web", spec=workload_spec(replicas=None)))
    assert space.get("deployments/web")["spec"]["replicas"] == 5


def test_what_no_apply_listed_stays_unless_taken_over(space):
    by_kubectl("create")(space, [named(workload(more=[SIDECAR]))])
    space.ok("rollout", kind="Deployment", name="web", action="restart")
    assert not space.ok("apply", definition=named(workload()))["changed"]
    assert '[name="sidecar"]' in space.ok("apply", definition=named(workload()), take_over=True)["warnings"][0]
    assert [each["name"] for each in containers(space)] == ["app"]
    assert "restartedAt" in str(space.get("deployments/web")["spec"])


def test_an_addition_inside_a_dropped_field_stays(space):
    by_kubectl("apply")(space, [named(workload(pod={"securityContext": {"runAsUser": 0}}))])
    space.ok(
        "patch_apps_v1_namespaced_deployment",
        name="web",
        spec={"template": {"spec": {"securityContext": {"fsGroup": 5}}}},
    )
    space.ok("apply", definition=named(workload()))
    assert space.get("deployments/web")["spec"]["template"]["spec"]["securityContext"] == {"fsGroup": 5}


@pytest.mark.parametrize("applied_between", [False, True])
def test_a_key_that_the_k8s_module_applied_as_string_data_is_removed(space, applied_between):
    both = manifest("v1", "Secret", "a", stringData={"kept": "1", "revoked": "2"})
    space.ok("k8s", definition=both, apply=True)
    if applied_between:
        assert not space.ok("apply", definition=both)["changed"]
    assert space.changes("apply", definition={**both, "stringData": {"kept": "1"}}) == [True, False]
    assert space.get("secrets/a")["data"] == {"kept": "MQ=="}


def test_a_dropped_probe_goes_although_someone_has_tuned_it(space):
    space.ok("apply", definition=named(workload(HTTP_PROBE)))
    tuned = {"containers": [{"name": "app", "livenessProbe": {"initialDelaySeconds": 9}}]}
    kubectl(space, "patch", "deployment/web", "-p", json.dumps({"spec": {"template": {"spec": tuned}}}))
    assert space.changes("apply", definition=named(workload())) == [True, False]
    assert "livenessProbe" not in containers(space)[0]


def test_another_source_of_a_volume_that_someone_chose_is_a_conflict(space):
    space.ok("apply", definition=(document := named(volume(emptyDir={}))))
    claim = {"name": "v", "persistentVolumeClaim": {"claimName": "data"}}
    patch = {"spec": {"template": {"spec": {"volumes": [claim]}}}}
    kubectl(space, "patch", "deployment/web", "--type=merge", "-p", json.dumps(patch))
    assert "persistentVolumeClaim belongs to kubectl-patch" in space.fails("apply", definition=document)
    assert space.get("deployments/web")["spec"]["template"]["spec"]["volumes"] == [claim]
    assert space.changes("apply", definition=document, force=True) == [True, False]


def test_take_over_leaves_metadata_that_is_older_than_the_servers_records(space):
    metadata = {"finalizers": ["example.com/hold"], "annotations": {"example.com/by": "a controller"}}
    space.add("configmaps", "a", metadata, data={"a": "1", "old": "1"})
    space.patch("configmaps/a", metadata={"managedFields": [{}]})
    for _ in range(2):
        space.ok("apply", definition=config_map("a"), take_over=True)
    kept = space.get("configmaps/a")
    assert ({key: kept["metadata"].get(key) for key in metadata}, kept["data"]) == (metadata, {"a": "1"})


def test_an_error_that_leftovers_cause_suggests_take_over(space):
    by_kubectl("create")(space, [named(env(A))])
    assert "take_over: true" in space.fails("apply", definition=named(env(FROM_FIELD)))
    assert "take_over" not in space.fails("apply", definition=named(workload({"imagePullPolicy": "Sometimes"})))


def test_after_an_undo_the_manifest_decides_again(live):
    first, second = named(workload({"env": [A]}, more=[SIDECAR])), named(workload({"image": "app:2"}))
    for revision, document in enumerate((first, second), 1):
        live.ok("apply", definition=document)
        eventually(lambda revision=revision: len(live.names("replicasets")) == revision)
    wanted = containers(live)
    live.ok("rollout", kind="Deployment", name="web", action="undo")
    assert len(containers(live)) == 2
    assert live.changes("apply", definition=second) == [True, False]
    assert containers(live) == wanted


def test_a_repeated_key(space):
    def twice(value):
        return named(env(A, {**A, "value": value}))

    assert "same key twice" in space.ok("apply", definition=twice("2"), check=True)["warnings"][-1]
    assert space.changes("apply", definition=twice("2")) == [True, False]
    assert space.changes("apply", definition=twice("3")) == [True, False]
    assert [each["value"] for each in containers(space)[0]["env"]] == ["1", "3"]
    assert space.changes("apply", definition=named(workload())) == [True, False]
    assert "env" not in containers(space)[0]


@pytest.mark.parametrize("protocols", [("UDP", "TCP"), ("TCP", "TCP")])
def test_a_repeated_port_in_a_repeated_create_and_apply(space, protocols):
    ports = [{"name": f"dns-{number}", "containerPort": 53, "protocol": each} for number, each in enumerate(protocols)]
    document = named(workload({"ports": ports, "resources": {"limits": {"memory": "1024Mi"}}}))
    assert space.changes("create_apps_v1_namespaced_deployment", body=document) == [True, False]
    # Only kubectl's annotation can record a repeated key.
    assert space.changes("apply", definition=document) == [protocols == ("TCP", "TCP"), False]
    assert containers(space)[0]["ports"] == ports


@pytest.mark.parametrize("blank", [None, ""])
def test_an_entry_with_a_blank_key_never_piles_up(space, blank):
    document = named(workload(pod={"imagePullSecrets": [{"name": blank}]}))
    assert space.changes("apply", times=4, definition=document) == [True, False, False, False]


def test_an_export_of_an_object_that_has_gone(space):
    exported = space.add("configmaps", "a", data={"k": "v"})
    space.send("DELETE", "configmaps/a")
    assert space.ok("apply", definition=exported)["changed"]
    assert space.get("configmaps/a")["data"] == {"k": "v"}


def test_an_aggregated_role_with_empty_rules(live):
    name, rbac = unique("all"), "rbac.authorization.k8s.io/v1"
    rules = [{"apiGroups": [""], "resources": ["pods"], "verbs": ["get"]}]
    documents = [
        manifest(rbac, "ClusterRole", f"{name}-part", {"labels": {"part-of": name}}, rules=rules),
        manifest(
            rbac,
            "ClusterRole",
            name,
            aggregationRule={"clusterRoleSelectors": [{"matchLabels": {"part-of": name}}]},
            rules=[],
        ),
    ]
    live.ok("apply", definition=documents)
    eventually(lambda: live.get(f"/apis/{rbac}/clusterroles/{name}")["rules"] == rules)
    assert not live.ok("apply", definition=documents)["changed"]


def test_a_crd_that_is_not_established_holds_up_only_its_own_objects(space):
    group = f"{unique('g')}.example.com"
    stuck = crd("Thing", group)
    webhook = {"conversionReviewVersions": ["v1"], "clientConfig": {"url": "https://127.0.0.1:1/c", "caBundle": "Cg=="}}
    stuck["spec"]["conversion"] = {"strategy": "Webhook", "webhook": webhook}
    other = manifest(GADGET["api_version"], "Gadget", "a")
    assert space.ok("apply", definition=[stuck, other], wait_timeout=100_000)["changed"]
    documents = [stuck, manifest(f"{group}/v1", "Thing", "a"), named(other, "b")]
    assert "InvalidCABundle" in space.fails("apply", definition=documents, wait_timeout=1)
    assert space.names("gadgets") == ["a", "b"]
    space.ok("apply", definition=stuck, state="absent")


def test_a_status_that_cannot_be_written_draws_a_warning(space):
    result = space.ok(
        "apply", definition=manifest(GADGET["api_version"], "Gadget", "a", spec={}, status={"phase": "Done"})
    )
    assert "cannot write all of the given status" in result["warnings"][0]
