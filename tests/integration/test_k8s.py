"""The module `k8s`, and `k8s_service`."""

import json

import pytest

from tests.support.gateway import answer
from tests.support.markers import GIVEN, STORED, assert_clean, b64
from tests.support.objects import CRDS, GADGET, config_map, crd, job_spec, manifest, pod_spec, workload_spec
from tests.support.space import eventually, run, unique
from tests.support.waits import soon


def deployment(**spec):
    return manifest("apps/v1", "Deployment", "web", spec=workload_spec(**spec))


def test_it_creates_and_then_merges(space):
    space.add("configmaps", "bystander", data={"a": "1"})
    created = space.ok("k8s", definition=config_map("a", x="1"))
    space.patch("configmaps/a", data={"theirs": "2"}, metadata={"labels": {"by": "others"}})
    merged, repeated = (space.ok("k8s", definition=config_map("a", y="3")) for _ in range(2))
    outcomes = [(each["changed"], each["method"]) for each in (created, merged, repeated)]
    assert outcomes == [(True, "create"), (True, "update"), (False, "update")]
    assert repeated["result"] == space.get("configmaps/a")
    assert repeated["result"]["data"] == {"x": "1", "theirs": "2", "y": "3"}
    assert space.get("configmaps/bystander")["data"] == {"a": "1"}


def test_lists_merge_by_name_unless_merge_type_says_otherwise(space):
    space.add("deployments", "web", spec=workload_spec())
    sidecar = {"spec": {"template": {"spec": {"containers": [{"name": "side", "image": "side"}]}}}}

    def containers_after(**options):
        space.ok("k8s", kind="Deployment", name="web", definition=sidecar, **options)
        return [each["name"] for each in space.get("deployments/web")["spec"]["template"]["spec"]["containers"]]

    assert containers_after() == ["side", "main"]
    assert containers_after(merge_type="merge") == ["side"]


def test_a_custom_object_with_a_list(space):
    for items in ([1], [2, 3]):
        assert space.changes("k8s", **GADGET, name="a", definition={"spec": {"items": items}}) == [True, False]
    assert space.get("gadgets/a")["spec"] == {"items": [2, 3]}


@pytest.mark.parametrize("kind", ["Deployment", "deployment", "deployments", "deploy"])
@pytest.mark.parametrize("api_version", ["apps/v1", None])
def test_any_spelling_of_a_kind(space, kind, api_version):
    space.ok("k8s", kind=kind, api_version=api_version, name="web", definition={"spec": workload_spec()})
    assert space.names("deployments") == ["web"]


def test_the_definition_wins_over_the_options(space):
    space.ok("k8s", kind="Secret", name="b", namespace="default", definition=config_map("a", {"namespace": space.name}))
    assert (space.names("configmaps"), space.names("secrets")) == (["a"], [])


def test_force_keeps_nothing_and_patched_creates_nothing(space):
    space.add("configmaps", "a", {"labels": {"old": "yes"}}, data={"old": "1"})
    assert space.changes("k8s", definition=config_map("a", new="1"), force=True) == [True, False]
    stored = space.get("configmaps/a")
    assert (stored["data"], stored["metadata"].get("labels")) == ({"new": "1"}, None)
    missing = space.ok("k8s", definition=config_map("b"), state="patched")
    assert (missing["changed"], space.names("configmaps")) == (False, ["a"])
    assert "not found" in missing["warnings"][0]


def test_scalars_are_read_as_by_pyyaml(space):
    text = """
spec:
  y: n
  words: [yes, Off, 1e3, 0o17, 017, 1:30, 2030-01-31, =, ~]
  base: &base {a: 1, b: 1}
  merged: {a: 2, <<: *base}
  last: |
    no newline"""
    space.ok("k8s", **GADGET, name="a", definition=text)
    assert space.get("gadgets/a")["spec"] == {
        "y": "n",
        "words": [True, False, "1e3", "0o17", 15, 90, "2030-01-31", "=", None],
        "base": {"a": 1, "b": 1},
        "merged": {"a": 2, "b": 1},
        "last": "no newline",
    }


@pytest.mark.parametrize("options", [{}, {"apply": True}, {"force": True}])
def test_an_unknown_field_is_a_warning_unless_the_task_validates(space, options):
    definition = deployment(colour="blue")
    assert "colour" in space.fails("k8s", definition=definition, validate={"fail_on_error": True}, **options)
    first, second = (space.ok("k8s", definition=definition, **options) for _ in range(2))
    assert (first["changed"], second["changed"]) == (True, False)
    assert 'unknown field "spec.template.spec.colour"' in first["warnings"]


def test_blanks_are_stored_as_the_server_takes_them(space):
    text = "metadata: {name: a, labels: {blank: }}\nstringData:\n  empty:\n  full: x\n"
    space.ok("k8s", kind="Secret", definition=text, kubeconfig="", context=None, impersonate_user="")
    assert space.get("secrets/a")["data"] == {"empty": "", "full": b64("x")}
    assert space.ok("k8s", definition=None)["result"] == {"results": []}


def test_several_definitions_in_order_with_a_new_crd(space):
    group = f"{unique('new')}.example.com"
    listed = {"kind": "ConfigMapList", "apiVersion": "v1", "items": [{"metadata": {"name": "a"}}]}
    result = space.ok(
        "k8s", definition=[crd("Thing", group), json.dumps(manifest(f"{group}/v1", "Thing", "a")), listed]
    )
    assert [each["result"]["kind"] for each in result["result"]["results"]] == [
        "CustomResourceDefinition",
        "Thing",
        "ConfigMap",
    ]
    space.send("DELETE", f"{CRDS}/things.{group}")


def test_continue_on_error(space):
    definitions = [config_map("not a name"), config_map("a")]
    assert space.run("k8s", definition=definitions)["reason"] == "Unprocessable Entity"
    assert space.names("configmaps") == []
    failed, done = space.ok("k8s", definition=definitions, continue_on_error=True)["result"]["results"]
    assert (failed["changed"], failed["error"]["status"], done["changed"]) == (False, 422, True)


def test_label_selectors_choose_among_definitions(space):
    tiers = {"a": {"tier": "web"}, "b": {"tier": "db"}, "c": {"tier": "web", "old": "yes"}}
    definitions = [config_map(name, {"labels": labels}) for name, labels in tiers.items()]
    space.ok("k8s", definition=definitions, label_selectors=["tier in (web, cache)", "!old"])
    assert space.names("configmaps") == ["a"]


def test_generate_name_append_hash_and_a_review(space):
    assert space.changes("k8s", kind="ConfigMap", generate_name="made-") == [True, True]
    assert space.changes("k8s", definition=config_map("palette", colour="blue"), append_hash=True) == [True, False]
    # As kubernetes.core 6.5 names it.
    assert space.names("configmaps")[2:] == ["palette-56gbfd8f9c"]
    review = {"kind": "SelfSubjectAccessReview", "spec": {"resourceAttributes": {"verb": "get", "resource": "pods"}}}
    answered = space.ok("k8s", api_version="authorization.k8s.io/v1", definition=review)
    assert (answered["changed"], answered["result"]["status"]["allowed"]) == (False, True)


def test_a_url_gets_no_credential(space, gateway, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(space.cluster.ca_file))
    gateway.inject("GET", answer(200, json.dumps(config_map("a"))))
    assert space.ok("k8s", src=f"{gateway.url}/a.yml")["changed"]
    assert (space.names("configmaps"), gateway.seen[0].headers.get("Authorization")) == (["a"], None)


def test_hidden_fields(space):
    space.add("deployments", "web", spec=workload_spec())
    hidden = ["spec.template.spec.containers[0].image", "metadata.labels[a.b/c]", "status"]
    patch = {"metadata": {"labels": {"a.b/c": "1"}}}
    result = space.ok("k8s", kind="deploy", name="web", definition=patch, hidden_fields=hidden, diff=True)
    assert result["changed"]
    for obj in (result["result"], result["diff"]["after"]):
        assert not {"status", "labels", "image"} & {
            *obj,
            *obj["metadata"],
            *obj["spec"]["template"]["spec"]["containers"][0],
        }


@pytest.mark.parametrize("module", ["k8s", "k8s_json_patch"])
def test_a_write_to_a_hidden_field_is_reported_as_changed(space, module):
    space.add("configmaps", "a", data={"k": "old-value"})
    update = {
        "k8s": {"definition": {"data": {"k": "new-value"}}},
        "k8s_json_patch": {"patch": [{"op": "replace", "path": "/data/k", "value": "new-value"}]},
    }[module]
    options = {"kind": "ConfigMap", "name": "a", "hidden_fields": ["metadata.managedFields", "data"], "diff": True}
    results = [space.ok(module, **options, **update, check=check) for check in (True, False, False)]
    assert [result["changed"] for result in results] == [True, True, False]
    assert "-value" not in json.dumps(results)
    assert space.get("configmaps/a")["data"] == {"k": "new-value"}


def test_a_secrets_values_need_register(space):
    space.add("secrets", "a", stringData={"old": STORED})
    definition = manifest("v1", "Secret", "a", stringData={"old": GIVEN})
    result = space.ok("k8s", definition=definition, diff=True, is_registered=False)
    assert_clean(json.dumps(result), STORED, GIVEN)
    assert result["diff"]["before"] != result["diff"]["after"]
    assert space.ok("k8s", definition=definition)["result"]["data"] == {"old": b64(GIVEN)}
    assert_clean(json.dumps(space.run("k8s", definition={**definition, "type": "a.b/other"})), STORED, GIVEN)


def test_odd_input_that_kubernetes_core_takes(space):
    space.ok("k8s", kind="ConfigMap", generate_name="a-", definition={"data": {"blank": None}}, wait_timeout=9999999)
    for options in (
        {"definition": {"apiVersion": "v1", "kind": "List"}},
        {"kind": "ConfigMap", "state": "patched"},
        {"kind": "ConfigMap", "name": "a/b", "state": "absent"},
    ):
        assert not space.ok("k8s", **options)["changed"]
    assert space.ok("k8s_info", kind="ConfigMap", name="100%")["resources"] == []


def test_a_deletion_returns_the_servers_answer(space):
    for options in ({"name": "a"}, {"delete_all": True}):
        space.add("configmaps", "a")
        assert space.ok("k8s", kind="ConfigMap", state="absent", **options)["result"]["status"] == "Success"
    space.add("configmaps", "a", {"finalizers": ["a.b/c"]})
    assert space.ok("k8s", kind="ConfigMap", name="a", state="absent")["result"]["metadata"]["deletionTimestamp"]


def test_min_ready_seconds_are_not_waited_for(space):
    space.add("daemonsets", "a", spec={**workload_spec(replicas=None), "minReadySeconds": 600})
    counts = dict.fromkeys(("observedGeneration", "desiredNumberScheduled", "updatedNumberScheduled", "numberReady"), 1)
    space.patch("daemonsets/a/status", status=counts)
    space.ok("k8s", kind="DaemonSet", name="a", wait=True, wait_timeout=1)


@pytest.fixture
def stocked(space):
    for name, tier in (("a", "web"), ("b", "web"), ("c", "db")):
        space.add("configmaps", name, {"labels": {"tier": tier}})
    return space


def test_deletion_by_name_by_selector_and_of_all(stocked):
    absent = {"kind": "ConfigMap", "state": "absent"}
    assert stocked.changes("k8s", **absent, name="a") == [True, False]
    assert stocked.changes("k8s", **absent, label_selectors=["tier=web"]) == [True, False]
    assert stocked.names("configmaps") == ["c"]
    assert stocked.changes("k8s", **absent, delete_all=True) == [True, False]
    assert stocked.names("configmaps") == []


@pytest.mark.parametrize(
    "options",
    [
        {"name": "", "label_selectors": ["tier"]},
        {"name": None, "delete_all": True},
        {"definition": "", "delete_all": True},
        {"definition": {"metadata": {"name": ""}}, "label_selectors": ["tier"]},
        {"label_selectors": [""]},
        {"label_selectors": ["tier!="]},
        {"label_selectors": [], "delete_all": True},
        {"label_selectors": "", "delete_all": True},
        {"label_selectors": ["tier"], "namespace": "", "default_namespace": None},
    ],
    ids=str,
)
def test_a_blank_never_widens_a_deletion(stocked, options):
    assert "blank" in stocked.fails("k8s", kind="ConfigMap", state="absent", **options)
    assert stocked.names("configmaps") == ["a", "b", "c"]


@pytest.mark.parametrize("options", [{"name": ""}, {"name": "a"}, {"delete_all": True}], ids=str)
def test_with_no_name_or_no_namespace_nothing_is_deleted(stocked, options):
    result = run("k8s", **stocked.connection, kind="ConfigMap", state="absent", **options)
    assert not result.get("failed")
    assert (result["changed"], bool(result["warnings"]), stocked.names("configmaps")) == (False, True, ["a", "b", "c"])


@pytest.mark.parametrize(("options", "left"), [({}, 1), ({"delete_options": {"propagationPolicy": "Background"}}, 0)])
def test_a_jobs_pods_stay_by_default(live, options, left):
    live.add("jobs", "a", spec=job_spec())
    eventually(lambda: live.names("pods"))
    live.ok("k8s", kind="Job", name="a", state="absent", wait=True, **options)
    assert live.get("jobs/a") is None
    eventually(lambda: len(live.names("pods")) == left)


def test_waiting_for_a_deployment(live):
    result = live.ok("k8s", definition=deployment(replicas=2), wait=True)
    assert (result["result"]["status"]["availableReplicas"], type(result["duration"])) == (2, int)


def test_a_wait_that_fails(live):
    result = live.run("k8s", definition=deployment(image="missing"), wait=True, wait_timeout=2)
    assert (result["failed"], result["changed"], result["duration"], result["method"]) == (True, True, 2, "create")
    assert "ImagePullBackOff" in result["msg"]
    assert result["result"]["status"]["unavailableReplicas"] == 1


def test_other_kinds_are_not_waited_for_without_a_condition(live):
    job = manifest("batch/v1", "Job", "a", spec=job_spec(image="failing"))
    live.ok("k8s", definition=job, wait=True)
    wanted = {"type": "Failed", "reason": "BackoffLimitExceeded"}
    assert live.ok("k8s", definition=job, wait=True, wait_condition=wanted)["result"]["status"]["failed"] == 1
    for other in ({**wanted, "reason": "Other"}, {**wanted, "status": False}):
        assert "Failed is True" in live.fails("k8s", definition=job, wait=True, wait_condition=other, wait_timeout=0)


def test_a_pods_readiness_gates_do_not_count(space):
    space.add("pods", "a", spec=pod_spec())
    container = {"name": "main", "image": "web", "imageID": "", "ready": True, "restartCount": 0}
    space.patch("pods/a/status", status={"containerStatuses": [container]})
    space.ok("k8s", kind="Pod", name="a", wait=True, wait_timeout=1)


def test_k8s_service(space):
    service = {"namespace": space.name, "name": "web"}
    assert space.changes("k8s_service", **service, ports=[{"port": 80}], selector={"app": "web"}) == [True, False]
    assert space.changes("k8s_service", **service, type="NodePort", inline="metadata: {labels: {a: b}}") == [
        True,
        False,
    ]
    stored = space.get("services/web")
    assert (stored["spec"]["type"], stored["spec"]["selector"], stored["metadata"]["labels"]) == (
        "NodePort",
        {"app": "web"},
        {"a": "b"},
    )
    assert space.changes("k8s_service", **service, state="absent") == [True, False]
    assert space.names("services") == []


def test_each_result_has_its_own_warnings(space):
    space.add("configmaps", "there")
    definitions = [config_map(name, {"namespace": space.name}) for name in ("missing", "there", "lacking")]
    results = space.ok("k8s", definition=definitions, state="patched")["result"]["results"]
    assert [len(each.get("warnings", ())) for each in results] == [1, 0, 1]
    assert "lacking was not found" in results[2]["warnings"][0]


@pytest.mark.parametrize("ending", ["Complete", "Failed"])
@pytest.mark.parametrize("module", ["k8s", "k8s_info"])
def test_a_wait_for_a_job_ends_with_the_job(old, module, ending):
    old.add("jobs", "a", spec=job_spec())
    job = {"api_version": "batch/v1", "kind": "Job", "name": "a", "namespace": old.name, "wait": True}
    assert "Gave up waiting" in old.fails(module, **job, wait_timeout=1)
    soon(lambda: old.patch("jobs/a/status", status={"conditions": [{"type": ending, "status": "True"}]}))
    result = old.ok(module, **job)
    assert (result.get("result") or result["resources"][0])["status"]["conditions"][0]["type"] == ending
    assert ["has failed" in each for each in result.get("warnings", ())] == ([True] if ending == "Failed" else [])


@pytest.mark.parametrize(("module", "action"), [("k8s", {"state": "absent"}), ("k8s_scale", {"replicas": 0})])
def test_a_null_definition_beside_label_selectors_is_not_given(space, module, action):
    for name in ("web", "bystander"):
        space.add("deployments", name, {"labels": {"app": name}}, spec=workload_spec())
    before = space.get("deployments")["items"]
    options = {"kind": "Deployment", "namespace": space.name, "label_selectors": ["app=web"], "definition": None}
    for slip in ({"label_selectors": []}, {"label_selectors": ["app!="]}, {"namespace": None}, {"definition": []}):
        assert not space.run(module, **{**options, **slip}, **action, wait=False)["changed"], slip
    # The definition might have had the namespace, and without one the selectors reach into all.
    assert "is blank" in space.fails(module, kind="Deployment", label_selectors=["app=none"], definition=None, **action)
    assert space.get("deployments")["items"] == before
    assert space.ok(module, **options, **action, wait=False)["changed"]
    assert [each for each in space.get("deployments")["items"] if each["spec"]["replicas"]] == before[:1]
