import pytest

from ansible_collections.kube.api.plugins.module_utils._merging.drift import added_by_hand

LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
RESTARTED_AT = "kubectl.kubernetes.io/restartedAt"


def entry(manager, fields, operation="Update"):
    return {"manager": manager, "operation": operation, "fieldsV1": fields}


def stored(*entries, metadata=None, **content):
    return {"metadata": {**(metadata or {}), "managedFields": list(entries)}, **content}


@pytest.mark.parametrize(
    ("manager", "operation", "counts"),
    [
        ("kubectl-edit", "Update", True),
        ("kubectl-replace", "Update", True),
        ("kubectl", "Update", True),
        ("kubectl", "Apply", False),
        ("kubectl-client-side-apply", "Update", False),
        ("kubectl-create", "Update", False),
        ("helm", "Update", False),
    ],
)
def test_only_a_persons_edit_counts(manager, operation, counts):
    live = stored(entry(manager, {"f:data": {"f:a": {}, "f:b": {}}}, operation), data={"a": "1", "b": ""})
    assert added_by_hand(live, {"data": {"a": "2"}}) == ([".data.b"] if counts else [])


@pytest.mark.parametrize(("manager", "expected"), [("kubectl", []), ("kubectl-replace", [".data.b"])])
def test_kubectls_annotation_is_no_drift_and_tells_an_old_apply(manager, expected):
    fields = {"f:metadata": {"f:annotations": {".": {}, f"f:{LAST_APPLIED}": {}}}, "f:data": {"f:b": {}}}
    live = stored(entry(manager, fields), metadata={"annotations": {LAST_APPLIED: "{}"}}, data={"b": "1"})
    assert added_by_hand(live, {}) == expected


def test_a_restart_and_a_status_are_no_drift():
    fields = {"f:spec": {"f:template": {"f:metadata": {"f:annotations": {".": {}, f"f:{RESTARTED_AT}": {}}}}}}
    live = stored(
        entry("kubectl-rollout", fields),
        entry("kubectl-patch", {"f:status": {"f:replicas": {}}}),
        spec={"template": {"metadata": {"annotations": {RESTARTED_AT: "now"}}}},
        status={"replicas": 1},
    )
    assert added_by_hand(live, {}) == []


def test_an_added_item_is_one_field_and_a_listed_item_is_looked_into():
    items = {
        'k:{"port":80,"protocol":"TCP"}': {"f:name": {}},
        'k:{"port":81,"protocol":"TCP"}': {".": {}, "f:port": {}, "f:protocol": {}},
    }
    ports = [{"port": 81, "protocol": "TCP"}, {"port": 80, "protocol": "TCP", "name": "web"}]
    live = stored(entry("kubectl-edit", {"f:ports": items}), ports=ports)
    assert added_by_hand(live, {"ports": [{"port": "80"}]}) == [
        '.ports[port=80,protocol="TCP"].name',
        '.ports[port=81,protocol="TCP"]',
    ]


def test_a_mapping_counts_only_if_it_is_written_whole():
    live = stored(
        entry("kubectl-edit", {"f:shared": {}, "f:whole": {}, "f:empty": {}, "f:gone": {}}),
        entry("controller", {"f:shared": {"f:a": {}}}),
        shared={"a": "1"},
        whole={"a": "1"},
        empty={},
    )
    assert added_by_hand(live, {}) == [".whole"]
