"""An object that a pod still refers to stays in its set, and a later run prunes it."""

import pytest

from tests.support.objects import config_map, job_spec, manifest, pod_spec, workload_spec
from tests.support.space import eventually

REMAINING = config_map("remaining")
NAMED = {"name": "old"}
OLD_OBJECTS = {
    "configmaps": config_map("old"),
    "secrets": manifest("v1", "Secret", "old", stringData={"a": "1"}),
    "serviceaccounts": manifest("v1", "ServiceAccount", "old"),
}


def build_volume(**source):
    return {"volumes": [{"name": "volume", **source}]}


def build_container(section="containers", **fields):
    return {section: [{"name": "other", "image": "example.invalid/web:1", **fields}]}


def build_variable(selector):
    return build_container(env=[{"name": "A", "valueFrom": {selector: {**NAMED, "key": "a"}}}])


REFERENCES = [
    ("configmaps", build_volume(configMap=NAMED)),
    ("configmaps", build_volume(projected={"sources": [{"configMap": NAMED}]})),
    ("configmaps", build_variable("configMapKeyRef")),
    ("configmaps", build_container("initContainers", envFrom=[{"configMapRef": NAMED}])),
    ("secrets", build_volume(secret={"secretName": "old"})),
    ("secrets", build_volume(projected={"sources": [{"secret": NAMED}]})),
    ("secrets", build_volume(csi={"driver": "example.com", "nodePublishSecretRef": NAMED})),
    ("secrets", build_volume(azureFile={"secretName": "old", "shareName": "a"})),
    ("secrets", build_volume(flexVolume={"driver": "a", "secretRef": NAMED})),
    ("secrets", build_variable("secretKeyRef")),
    ("secrets", build_container(envFrom=[{"secretRef": NAMED}])),
    ("secrets", {"imagePullSecrets": [NAMED]}),
    ("serviceaccounts", {"serviceAccountName": "old"}),
]


def build_release(version, image="web:1", **spec):
    pod = build_volume(configMap={"name": version})
    return [
        config_map(version),
        manifest("apps/v1", "Deployment", "web", spec=workload_spec(image=image, **pod) | spec),
    ]


def apply_set(space, definition, **options):
    return space.ok("apply", definition=definition, apply_set="shop", **options)


def list_deleted(result):
    return [entry["name"] for entry in result["objects"] if entry["action"] == "deleted"]


@pytest.mark.parametrize(("plural", "reference"), REFERENCES)
def test_referenced_object_stays_until_the_pod_has_ended(space, plural, reference):
    apply_set(space, [REMAINING, *OLD_OBJECTS.values()])
    space.add("pods", "user", spec=pod_spec(**reference))
    for check in (True, False):
        result = apply_set(space, REMAINING, check=check)
        assert len(list_deleted(result)) == 2
        assert f"Pod {space.name}/user" in result["warnings"][0]
    assert [name for name in OLD_OBJECTS if space.get(f"{name}/old")] == [plural]
    assert not apply_set(space, REMAINING)["changed"]

    space.patch("pods/user/status", status={"phase": "Succeeded"})
    assert list_deleted(apply_set(space, REMAINING)) == ["old"]
    assert space.get(f"{plural}/old") is None


POD = build_volume(configMap=NAMED)


@pytest.mark.parametrize(
    ("plural", "spec", "is_pruned"),
    [
        ("deployments", workload_spec(replicas=0, **POD), False),
        ("statefulsets", workload_spec(**POD), False),
        ("daemonsets", workload_spec(replicas=None, **POD), False),
        ("replicasets", workload_spec(**POD), False),
        ("replicasets", workload_spec(replicas=0, **POD), True),
        ("jobs", job_spec(**POD), False),
        ("cronjobs", {"schedule": "@daily", "jobTemplate": {"spec": job_spec(**POD)}}, False),
    ],
)
def test_workload_without_pods_counts_if_it_may_create_some(space, plural, spec, is_pruned):
    apply_set(space, [REMAINING, config_map("old")])
    space.add(f"/apis/batch/v1/namespaces/{space.name}/cronjobs" if plural == "cronjobs" else plural, "a", spec=spec)
    apply_set(space, REMAINING)
    assert (space.get("configmaps/old") is None) == is_pruned


def test_stalled_rollout_keeps_the_old_config_map(live):
    apply_set(live, build_release("old"), wait=True)
    for check in (True, False, False):
        assert list_deleted(apply_set(live, build_release("new", "unready"), check=check)) == []
    assert live.get("configmaps/old")
    for check in (True, False):
        assert list_deleted(apply_set(live, build_release("new"), wait=True, check=check)) == ["old"]
    assert live.get("configmaps/old") is None


def test_rollout_that_no_controller_has_seen_keeps_the_old_config_map(space):
    apply_set(space, build_release("old"))
    for check in (True, False):
        assert list_deleted(apply_set(space, build_release("new"), check=check)) == []
    assert list_deleted(apply_set(space, build_release("new"))) == ["old"]


def test_pods_of_a_pruned_workload_do_not_count(live):
    apply_set(live, build_release("old"), wait=True)
    for check in (True, False):
        assert sorted(list_deleted(apply_set(live, REMAINING, check=check))) == ["old", "web"]
    assert eventually(lambda: not live.names("pods"))


def test_config_map_stays_without_the_right_to_list_pods(space):
    apply_set(space, [REMAINING, config_map("old")])
    assert "pods" in apply_set(space, REMAINING, **space.user(("*", "configmaps")))["warnings"][0]
    assert space.get("configmaps/old")
    apply_set(space, REMAINING, **space.user(("list", "pods"), ("*", "configmaps")))
    assert space.get("configmaps/old") is None
