import pytest

from ansible_collections.kube.api.plugins.module_utils._kinds.kinds import traits_of

NODE_PORT = {"type": "NodePort", "clusterIP": "127.96.0.9", "ports": [{"port": 80, "nodePort": 30080}]}
NOT_READY, OURS = {"key": "node.kubernetes.io/not-ready"}, {"key": "ours"}
AGGREGATED = {"aggregationRule": {"clusterRoleSelectors": []}}


def labelled(**labels):
    return {"template": {"metadata": {"labels": labels}}}


@pytest.mark.parametrize(
    ("kind", "body", "live", "sent"),
    [
        ("Service", {"type": "NodePort", "ports": [{"port": 80}]}, NODE_PORT, NODE_PORT),
        ("Service", {"ports": [{"port": 80}]}, NODE_PORT, {"clusterIP": "127.96.0.9", "ports": [{"port": 80}]}),
        ("Service", {"type": "ExternalName"}, NODE_PORT, {"type": "ExternalName"}),
        (
            "Service",
            {"type": "NodePort", "ports": [{"port": 80}, {"port": 81, "nodePort": 30080}]},
            NODE_PORT,
            {**NODE_PORT, "ports": [{"port": 80}, {"port": 81, "nodePort": 30080}]},
        ),
        ("Node", {"taints": [OURS]}, {"taints": [NOT_READY, {"key": "old"}]}, {"taints": [OURS, NOT_READY]}),
        ("Node", {"taints": []}, {"taints": [NOT_READY, OURS]}, {"taints": [NOT_READY]}),
        ("Node", {"taints": [NOT_READY]}, {"taints": [NOT_READY]}, {"taints": [NOT_READY]}),
        ("batch/Job", labelled(a="1"), labelled(b="2", **{"job-name": "j"}), labelled(a="1", **{"job-name": "j"})),
    ],
)
def test_what_a_spec_keeps(kind, body, live, sent):
    group, _, kind = kind.rpartition("/")
    assert traits_of(group, kind).keep({"spec": body}, {"spec": live}) == {"spec": sent}


@pytest.mark.parametrize(("body", "sent"), [(AGGREGATED, {**AGGREGATED, "rules": ["gathered"]}), ({}, {})])
def test_only_an_aggregated_role_keeps_its_rules(body, sent):
    assert traits_of("rbac.authorization.k8s.io", "ClusterRole").keep(body, {"rules": ["gathered"]}) == sent


def test_string_data_overrides_data():
    secret = {"data": {"a": "MA==", "b": "MA=="}, "stringData": {"a": "é"}}
    assert traits_of("", "Secret").prepare(secret) == {"data": {"a": "w6k=", "b": "MA=="}}
