import threading

import pytest

from tests.support.gateway import after_effect, first, reset
from tests.support.objects import GADGET, job_spec, pod_spec
from tests.support.space import eventually

DELETE = "delete_core_v1_namespaced_config_map"
COLLECTION = "delete_core_v1_collection_namespaced_config_map"
EVICT = "create_core_v1_namespaced_pod_eviction"
HELD = {"finalizers": ["example.com/hold"]}


@pytest.mark.parametrize(
    "arguments",
    [
        {"check": True},
        {"check": True, "body": {}},
        {"check": True, "dry_run": False, "body": {"gracePeriodSeconds": "0"}},
        {"dry_run": "All", "propagation_policy": "Foreground"},
        {"dry_run": "true"},
        {"body": {"dryRun": ["All"]}, "wait": True},
    ],
)
def test_a_dry_run_deletes_nothing(both, arguments):
    stored = both.add("configmaps", "a")
    assert both.ok(DELETE, name="a", **arguments)["changed"]
    assert both.ok(COLLECTION, delete_all=True, **arguments)["changed"]
    assert both.get("configmaps/a") == stored


@pytest.mark.parametrize(
    "arguments",
    [
        *(
            {"body": body}
            for body in (
                {"dry_run": "All"},
                {"dryRun": []},
                {"labelSelector": "x=y"},
                {"preconditions": {"resource_version": "1"}},
                {"preconditions": "x"},
                {"preconditions": {"uid": ""}},
            )
        ),
        *({"dry_run": value} for value in ("", None, "Al", [])),
        {"propagation_policy": ""},
        *({"namespace": value} for value in ("", " ", None, "..", "a/b", "a%2Fb")),
    ],
)
def test_a_slip_is_refused(space, arguments):
    space.add("configmaps", "a")
    space.fails(DELETE, name="a", **arguments)
    space.fails(COLLECTION, delete_all=True, **arguments)
    assert space.names("configmaps") == ["a"]


@pytest.mark.parametrize("name", ["", " ", None, ".", "..", "x/..", "/", "%2F", [], {}])
def test_a_name_that_would_address_more_never_reaches_the_server(space, gateway, name):
    for module in (DELETE, "read_core_v1_namespaced_config_map", "replace_coordination_v1_namespaced_lease"):
        assert "name" in space.fails(module, kube_api=gateway.url, name=name)
    space.fails("replace_coordination_v1_namespaced_lease", kube_api=gateway.url, metadata={"name": name})
    assert gateway.seen == []


@pytest.mark.parametrize("name", ["a?x", "a#x", "a b", "a,b=c", "a:é"])
def test_an_odd_name_is_only_itself(both, name):
    for each in ("a", name):
        both.add("roles", each)
    assert both.changes("delete_rbac_authorization_v1_namespaced_role", name=name, wait=True) == [True, False]
    assert both.names("roles") == ["a"]


@pytest.mark.parametrize("option", ["label_selector", "field_selector"])
@pytest.mark.parametrize(
    "blank",
    [
        "",
        " ",
        ",",
        None,
        [],
        {},
        "[]",
        "{}",
        ["x=y", ""],
        {"matchLabels": {}},
        {"x": None},
        "=",
        " != ",
        "x=y,",
        "x=y,=",
        "x!=",
        "x notin ()",
    ],
)
def test_a_blank_selector_deletes_nothing(space, option, blank):
    space.add("configmaps", "a", {"labels": {"x": "y"}})
    assert option in space.fails(COLLECTION, **{option: blank}, delete_all=True)
    assert space.names("configmaps") == ["a"]


def test_delete_collection_needs_a_selector(space):
    space.add("configmaps", "a")
    assert "delete_all" in space.fails(COLLECTION)
    assert "shard_selector" in space.fails(COLLECTION, delete_all=True, shard_selector="x")
    space.fails(COLLECTION, label_selector="x=y;z")
    assert space.names("configmaps") == ["a"]


@pytest.mark.parametrize("selector", ["x=1,y=1", ["x=1", "y=1"], {"x": "1", "y": "1"}, '{"x": "1", "y": "1"}'])
def test_every_term_of_a_selector_counts(both, selector):
    for name, labels in {"both": {"x": "1", "y": "1"}, "one": {"x": "1", "y": "2"}}.items():
        both.add("configmaps", name, {"labels": labels})
    assert both.changes(COLLECTION, label_selector=selector) == [True, False]
    assert both.names("configmaps") == ["one"]


def test_already_terminating_is_no_change(both):
    both.add("configmaps", "a", HELD)
    assert both.changes(DELETE, name="a") == [True, False]
    assert not both.ok(COLLECTION, delete_all=True)["changed"]
    assert both.changes("delete_core_v1_namespace", name=both.name) == [True, False]
    assert not both.ok("delete_core_v1_namespace", name=both.name, propagation_policy="Background")["changed"]


def test_a_controllers_progress_is_not_our_change(space, gateway):
    space.add("configmaps", "a", {"finalizers": ["example.com/one", "example.com/hold"]})
    space.send("DELETE", "configmaps/a")
    gateway.inject("DELETE", first(lambda: space.patch("configmaps/a", metadata=HELD)))
    for options in ({}, {"propagation_policy": "Background"}):
        assert not space.ok(DELETE, kube_api=gateway.url, name="a", **options)["changed"]
    assert gateway.count("DELETE") == 2
    assert space.ok(DELETE, name="a", propagation_policy="Orphan")["changed"]


def test_a_shorter_grace_period_is_a_change(both):
    both.add("pods", "a", spec=pod_spec(nodeName="n", automountServiceAccountToken=False))
    module = "delete_core_v1_namespaced_pod"
    assert both.changes(module, name="a") == [True, False]
    every_pod = "delete_core_v1_collection_namespaced_pod"
    assert both.changes(module, name="a", grace_period_seconds=10) == [True, False]
    assert both.changes(every_pod, delete_all=True, grace_period_seconds=0) == [True, False]
    assert both.get("pods/a") is None


def test_the_default_policy_does_not_overrule_an_orphaning(space):
    space.add("configmaps", "a")
    space.ok(DELETE, name="a", orphan_dependents=True)
    assert not space.ok(DELETE, name="a")["changed"]
    assert not space.ok(COLLECTION, delete_all=True)["changed"]
    assert space.get("configmaps/a")["metadata"]["finalizers"] == ["orphan"]


def test_a_successor_of_the_same_name_is_spared(space, gateway):
    space.add("configmaps", "a")
    gateway.inject("DELETE", first(lambda: (space.send("DELETE", "configmaps/a"), space.add("configmaps", "a"))))
    assert not space.ok(DELETE, kube_api=gateway.url, name="a")["changed"]
    assert space.names("configmaps") == ["a"]
    assert "409" in space.fails(DELETE, name="a", body={"preconditions": {"uid": "other"}})


def test_not_served_is_never_absent(old, space):
    assert "does not serve" in old.fails("delete_batch_v1_namespaced_cron_job", name="a")
    assert "does not serve" in old.fails("read_batch_v1_namespaced_cron_job", name="a", missing_ok=True)
    assert "Use api_version apps/v1" in space.fails(
        "delete_custom_object", api_version="apps/v1beta1", kind="Deployment", name="a"
    )
    assert not space.ok("delete_custom_object", api_version="gone.example.com/v1", kind="Thing", name="a")["changed"]


def test_waiting_until_gone(space):
    space.add("configmaps", "a", HELD)
    result = space.run(DELETE, name="a", wait=True, wait_timeout=1)
    assert result["changed"]
    assert "held by the finalizers example.com/hold" in result["msg"]
    threading.Timer(0.3, lambda: space.patch("configmaps/a", metadata={"finalizers": None})).start()
    space.ok(COLLECTION, delete_all=True, wait=True)
    assert space.names("configmaps") == []


def test_deleting_a_job_removes_its_pods(live, node):
    live.ok("create_batch_v1_namespaced_job", name="a", spec=job_spec(node=node.name), wait=True)
    assert live.names("pods")
    live.ok("delete_batch_v1_namespaced_job", name="a")
    eventually(lambda: not live.names("pods"))


def test_a_budget_holds_an_eviction(both):
    both.add("pods", "a", {"labels": {"app": "a"}}, spec=pod_spec(nodeName="n", automountServiceAccountToken=False))
    both.patch("pods/a/status", status={"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]})
    both.add("poddisruptionbudgets", "guard", spec={"minAvailable": 1, "selector": {"matchLabels": {"app": "a"}}})
    assert "disruption budget guard" in both.fails(EVICT, name="a")
    allow = {
        "observedGeneration": 1,
        "disruptionsAllowed": 1,
        "currentHealthy": 2,
        "desiredHealthy": 1,
        "expectedPods": 2,
    }
    threading.Timer(0.3, lambda: both.patch("poddisruptionbudgets/guard/status", status=allow)).start()
    assert both.ok(EVICT, name="a", wait=True, delete_options={"gracePeriodSeconds": 0})["changed"]
    assert both.get("pods/a") is None


def test_a_bound_pod_does_not_move(both):
    both.add("pods", "a", spec=pod_spec(nodeName="one", automountServiceAccountToken=False))
    assert "bound to one" in both.fails("create_core_v1_namespaced_pod_binding", name="a", target={"name": "two"})


@pytest.mark.parametrize("body", [{"dryRun": ["All"]}, {"delete_options": {"dryRun": ["All"]}}])
def test_a_misplaced_dry_run_does_not_evict(space, body):
    space.add("pods", "a", spec=pod_spec())
    assert "has no field" in space.fails(EVICT, name="a", body=body)
    assert space.names("pods") == ["a"]


def test_a_namespace_that_would_not_limit_the_deletion_is_refused(space):
    roles = {"api_version": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "label_selector": "no=such"}
    assert "no namespaces" in space.fails("delete_collection_custom_object", **roles, namespace=space.name)


@pytest.mark.parametrize("kind", ["gadget", "gadgets"])
def test_another_spelling_of_a_served_kind_is_not_absent(space, kind):
    for module, arguments in (("delete_custom_object", {}), ("wait", {"state": "absent"})):
        assert "nearest kind is Gadget" in space.fails(module, **{**GADGET, "kind": kind}, name="a", **arguments)


def test_only_a_given_limit_stops_at_one_page(both):
    for name in "abcde":
        both.add("configmaps", name)
    assert len(both.ok(COLLECTION, delete_all=True, limit=2)["resources"]) == 2
    assert len(both.ok(COLLECTION, delete_all=True)["resources"]) == 3
    assert both.names("configmaps") == []


def test_a_limited_deletion_is_not_repeated_after_a_lost_reply(space, gateway):
    for name in "abcde":
        space.add("configmaps", name)
    gateway.inject("DELETE", after_effect(reset))
    result = space.run(COLLECTION, kube_api=gateway.url, delete_all=True, limit=2)
    assert (result["failed"], result["changed"], space.names("configmaps")) == (True, True, ["c", "d", "e"])


def test_an_eviction_spares_a_successor_of_the_same_name(space, gateway):
    space.add("pods", "a", spec=pod_spec())
    gateway.inject("POST", first(lambda: (space.send("DELETE", "pods/a"), space.add("pods", "a", spec=pod_spec()))))
    assert not space.ok(EVICT, kube_api=gateway.url, name="a")["changed"]
    assert space.names("pods") == ["a"]


def test_a_successor_of_the_same_name_ends_the_wait(space, gateway):
    space.add("configmaps", "a")
    gateway.inject("GET", first(lambda: space.add("configmaps", "a")), path="fieldSelector")
    assert space.ok(DELETE, kube_api=gateway.url, name="a", wait=True, wait_timeout=1)["changed"]
    assert space.names("configmaps") == ["a"]


@pytest.mark.parametrize(
    "selector",
    [
        "rel notin (,)",
        "rel notin (a,)",
        "rel notin ( ,a)",
        "rel in (a,,b)",
        {"matchExpressions": [{"key": "rel", "operator": "NotIn", "values": ["", ""]}]},
    ],
)
def test_a_blank_member_of_a_set_deletes_nothing(space, selector):
    space.add("configmaps", "a", {"labels": {"rel": "b"}})
    assert "blank" in space.fails("delete_core_v1_collection_namespaced_config_map", label_selector=selector)
    assert space.names("configmaps") == ["a"]
