"""Leaves out of a new object what the server fills in by itself, so that its diff reads like its manifest.

No reply tells a default from what admission has added, such as a webhook's container. So a built-in kind loses only the
defaults that are listed here. If the list lacks one, the diff is a line longer, and hides nothing.
A custom kind has defaults of its own, so each plain value that was added outside its metadata is taken for one.
"""

from __future__ import annotations

from typing import Any

from .._objects import Object, dig, given, without

# Kubernetes' defaults, by the name of the field.
DEFAULTS: dict[str, tuple[Any, ...]] = {
    # Pods
    "dnsPolicy": ("ClusterFirst",),
    "enableServiceLinks": (True,),
    "preemptionPolicy": ("PreemptLowerPriority",),
    "priority": (0,),
    "restartPolicy": ("Always",),
    "schedulerName": ("default-scheduler",),
    "serviceAccountName": ("default",),
    "terminationGracePeriodSeconds": (30,),
    # Containers and their probes
    "divisor": ("0",),
    "failureThreshold": (3,),
    "path": ("/",),
    "periodSeconds": (10,),
    "protocol": ("TCP",),
    "scheme": ("HTTP",),
    "service": ("",),
    "successThreshold": (1,),
    "terminationMessagePath": ("/dev/termination-log",),
    "terminationMessagePolicy": ("File",),
    # Volumes, claims and storage classes
    "defaultMode": (0o644,),
    "expirationSeconds": (3600,),
    "finalizers": (["kubernetes"], ["kubernetes.io/pv-protection"], ["kubernetes.io/pvc-protection"]),
    "persistentVolumeReclaimPolicy": ("Retain",),
    "phase": ("Pending",),
    "reclaimPolicy": ("Delete",),
    "volumeBindingMode": ("Immediate",),
    "volumeMode": ("Filesystem",),
    # Workloads
    "deprecated.daemonset.template.generation": ("1",),
    "maxSurge": ("25%", 0),
    "maxUnavailable": ("25%", 1),
    "partition": (0,),
    "podManagementPolicy": ("OrderedReady",),
    "progressDeadlineSeconds": (600,),
    "replicas": (1,),
    "revisionHistoryLimit": (10,),
    "whenDeleted": ("Retain",),
    "whenScaled": ("Retain",),
    # Jobs and CronJobs
    "backoffLimit": (6,),
    "completionMode": ("NonIndexed",),
    "completions": (1,),
    "concurrencyPolicy": ("Allow",),
    "failedJobsHistoryLimit": (1,),
    "manualSelector": (False,),
    "parallelism": (1,),
    "podReplacementPolicy": ("TerminatingOrFailed",),
    "successfulJobsHistoryLimit": (3,),
    "suspend": (False,),
    # Services and NetworkPolicies
    "allocateLoadBalancerNodePorts": (True,),
    "externalTrafficPolicy": ("Cluster",),
    "internalTrafficPolicy": ("Cluster",),
    "ipFamilies": (["IPv4"], ["IPv6"]),
    "ipFamilyPolicy": ("SingleStack",),
    "policyTypes": (["Ingress"],),
    "sessionAffinity": ("None",),
    # Webhooks
    "failurePolicy": ("Fail",),
    "matchPolicy": ("Equivalent",),
    "port": (443,),
    "reinvocationPolicy": ("Never",),
    "scope": ("*",),
    # Several kinds
    "apiGroup": ("rbac.authorization.k8s.io", ""),
    "apiVersion": ("v1",),
    "kind": ("PersistentVolumeClaim",),
    "minReplicas": (1,),
    "strategy": ("None",),
    "timeoutSeconds": (1, 10),
    "type": ("ClusterIP", "Opaque", "RollingUpdate", ""),
}


def without_defaults(stored: Object, sent: Object, *, is_custom: bool) -> Object:
    """The new object without its status and defaults. The fields that were sent stay, with their stored values."""
    # A few kinds store the status that they are sent.
    if stored.get("status") != sent.get("status"):
        stored = without(stored, "status")
    # Masking recognises a Secret by its apiVersion and kind, so these stay even if they were not sent.
    type_meta = given({name: stored.get(name) for name in ("apiVersion", "kind")})
    return {**_trimmed(stored, sent, is_custom=is_custom), **type_meta}


def _trimmed(stored: Any, sent: Any, *, is_custom: bool) -> Any:
    if isinstance(stored, list) and isinstance(sent, list):
        # An item that was not sent, such as an injected container, stays whole.
        pairs = zip(stored, _counterparts(stored, sent))
        return [item if ours is None else _trimmed(item, ours, is_custom=is_custom) for item, ours in pairs]
    if not isinstance(stored, dict):
        return stored
    kept = {}
    for name, value in stored.items():
        ours = dig(sent, name)
        # The keys of `data` are the user's, whatever their names.
        rest = value if name == "data" else _trimmed(value, ours, is_custom=is_custom and name != "metadata")
        is_custom_default = is_custom and not isinstance(rest, (dict, list))
        if ours is not None or not (is_custom_default or _is_default(name, rest, stored)):
            kept[name] = rest
    return kept


def _counterparts(stored: list[Any], sent: list[Any]) -> list[Any]:
    """For each stored item the one that was sent, or None."""
    if len(stored) == len(sent):
        return sent
    by_name = {str(item["name"]): item for item in sent if dig(item, "name")}
    return [by_name.get(str(dig(item, "name"))) for item in stored]


def _is_default(name: str, value: Any, siblings: Object) -> bool:
    return value in (None, {}, [], *DEFAULTS.get(name, ()), _derived_default(name, siblings))


def _derived_default(name: str, siblings: Object) -> Any:
    """The default that follows from another field, such as a Service's targetPort from its port."""
    if name == "imagePullPolicy":
        image = str(siblings.get("image")).rpartition("/")[2]
        is_latest = ":" not in image or image.partition("@")[0].endswith(":latest")
        return "Always" if is_latest else "IfNotPresent"
    if name == "kubernetes.io/metadata.name":
        # The server labels each Namespace with its own name.
        return siblings[name]
    if name == "listKind":
        return f"{siblings.get('kind')}List"
    if name == "singular":
        return str(siblings.get("kind")).lower()
    copies = {"serviceAccount": "serviceAccountName", "targetPort": "port"}
    return siblings.get(copies[name]) if name in copies else None
