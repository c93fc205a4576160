"""The rows of the retirement table that need more than a new address. The sweep covers the rest."""

from tests.support.objects import workload_spec


def test_a_write_with_other_defaults_is_not_forwarded(space):
    message = space.fails(
        "create_extensions_v1beta1_namespaced_daemon_set", name="a", spec=workload_spec(replicas=None)
    )
    assert "Use kube.api.create_apps_v1_namespaced_daemon_set" in message
    assert "RollingUpdate" in message
    assert space.names("daemonsets") == []


def test_an_empty_budget_selector_is_not_widened(space, old):
    arguments = {"name": "a", "spec": {"minAvailable": 1, "selector": {}}}
    module = "create_policy_v1beta1_namespaced_pod_disruption_budget"
    assert "covers all" in space.fails(module, **arguments)
    assert old.ok(module, **arguments)["changed"]


def test_a_review_keeps_its_groups(both):
    spec = {"group": ["system:masters"], "resourceAttributes": {"verb": "get", "resource": "pods"}}
    assert both.ok("create_authorization_v1beta1_subject_access_review", spec=spec)["resource"]["status"]["allowed"]


def test_a_puppet_scale_body_works_on_both(both):
    both.add("statefulsets", "a", spec=workload_spec())
    body = {"apiVersion": "apps/v1beta1", "kind": "Scale", "spec": {"replicas": 2}, "status": {"selector": {"a": "b"}}}
    assert both.changes("replace_apps_v1beta1_namespaced_stateful_set_scale", name="a", body=body) == [True, False]


def test_deletion_cascades_on_both_unless_told_otherwise(both):
    for name in "ab":
        both.add("deployments", name, spec=workload_spec())
    module = "delete_extensions_v1beta1_namespaced_deployment"
    both.ok(module, name="a")
    both.ok(module, name="b", propagation_policy="Orphan")
    assert both.names("deployments") == ["b"]
    assert both.get("deployments/b")["metadata"]["finalizers"] == ["orphan"]


def test_a_user_without_rights_on_the_old_path(space):
    lease = {"name": "a", "spec": {"holderIdentity": "x"}, **space.user(("get create", "leases"))}
    assert space.changes("create_coordination_v1beta1_namespaced_lease", **lease) == [True, False]
