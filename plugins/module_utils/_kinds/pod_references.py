"""The objects that a pod, or a workload's pod template, needs in order to start a container."""

from __future__ import annotations

from collections.abc import Iterator

from .._objects import FieldPath, Object, condition, dig, is_terminating

CONTAINER_LISTS = ("containers", "initContainers", "ephemeralContainers")
# For each core kind, the paths in a pod's spec that name such an object. `*` stands for each item or each value.
REFERENCE_PATHS: dict[str, list[FieldPath]] = {
    "ConfigMap": [
        ("volumes", "*", "configMap", "name"),
        ("volumes", "*", "projected", "sources", "*", "configMap", "name"),
        *((field, "*", "env", "*", "valueFrom", "configMapKeyRef", "name") for field in CONTAINER_LISTS),
        *((field, "*", "envFrom", "*", "configMapRef", "name") for field in CONTAINER_LISTS),
    ],
    "Secret": [
        ("imagePullSecrets", "*", "name"),
        ("volumes", "*", "*", "secretName"),
        ("volumes", "*", "*", "secretRef", "name"),
        ("volumes", "*", "csi", "nodePublishSecretRef", "name"),
        ("volumes", "*", "projected", "sources", "*", "secret", "name"),
        *((field, "*", "env", "*", "valueFrom", "secretKeyRef", "name") for field in CONTAINER_LISTS),
        *((field, "*", "envFrom", "*", "secretRef", "name") for field in CONTAINER_LISTS),
    ],
    "ServiceAccount": [("serviceAccountName",)],
}
TEMPLATE_SPEC = ("spec", "template", "spec")
# For each built-in kind that has a pod spec, its API version and the path of that spec.
POD_SPEC_PATHS: dict[tuple[str, str], FieldPath] = {
    ("v1", "Pod"): ("spec",),
    ("v1", "ReplicationController"): TEMPLATE_SPEC,
    ("apps/v1", "DaemonSet"): TEMPLATE_SPEC,
    ("apps/v1", "Deployment"): TEMPLATE_SPEC,
    ("apps/v1", "ReplicaSet"): TEMPLATE_SPEC,
    ("apps/v1", "StatefulSet"): TEMPLATE_SPEC,
    ("batch/v1", "CronJob"): ("spec", "jobTemplate", *TEMPLATE_SPEC),
    ("batch/v1", "Job"): TEMPLATE_SPEC,
}


def get_references(obj: Object) -> set[tuple[str, str]]:
    """The kind and name of each object that a pod or a workload refers to. Empty if it starts no more containers."""
    spec_path = POD_SPEC_PATHS.get((obj["apiVersion"], obj["kind"]))
    if spec_path is None or _is_inactive(obj):
        return set()
    spec = dig(obj, *spec_path)
    return {(kind, name) for kind, paths in REFERENCE_PATHS.items() for path in paths for name in _select(spec, path)}


def replaces_all_pods(workload: Object) -> bool:
    """Whether no pod of an earlier template is left once the workload is ready."""
    strategy = dig(workload, "spec", "updateStrategy")
    is_partial = dig(strategy, "type") == "OnDelete" or dig(strategy, "rollingUpdate", "partition")
    has_rollouts = workload["kind"] in ("DaemonSet", "Deployment", "StatefulSet")
    return has_rollouts and not is_partial and not dig(workload, "spec", "paused")


def _is_inactive(obj: Object) -> bool:
    # A Deployment keeps the ReplicaSets of its earlier revisions, with no replicas.
    is_old_revision = obj["kind"] == "ReplicaSet" and dig(obj, "spec", "replicas") == 0
    has_ended = dig(obj, "status", "phase") in ("Succeeded", "Failed") or any(
        condition(obj, outcome).get("status") == "True" for outcome in ("Complete", "Failed")
    )
    return is_old_revision or has_ended or is_terminating(obj)


def _select(value: object, path: FieldPath) -> Iterator[str]:
    if not path:
        if isinstance(value, str):
            yield value
    elif path[0] != "*":
        yield from _select(dig(value, path[0]), path[1:])
    elif isinstance(value, (dict, list)):
        for child in value.values() if isinstance(value, dict) else value:
            yield from _select(child, path[1:])
