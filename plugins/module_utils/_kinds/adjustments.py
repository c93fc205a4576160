"""The ways in which a body has to be adjusted for a particular kind. kinds.py says which kind needs which."""

from __future__ import annotations

import base64
import json
import re
from typing import Any

from .._compare import same
from .._errors import KubeError
from .._input.mistyped import not_a_string
from .._objects import Object, dig, graft, without

SECRET_KEY = re.compile(r"[-._a-zA-Z0-9]+|\$patch")
BASE64 = re.compile(r"[A-Za-z0-9+/=\r\n]*")
WITH_NODE_PORTS = ("NodePort", "LoadBalancer")
# The types of Service that have each field.
SERVICE_FIELDS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("allocateLoadBalancerNodePorts", "healthCheckNodePort", "loadBalancerClass"), ("LoadBalancer",)),
    "externalTrafficPolicy": WITH_NODE_PORTS,
    **dict.fromkeys(
        ("clusterIP", "clusterIPs", "internalTrafficPolicy", "ipFamilies", "ipFamilyPolicy"),
        ("ClusterIP", *WITH_NODE_PORTS),
    ),
}
JOB_UID_LABELS = ("controller-uid", "batch.kubernetes.io/controller-uid")
JOB_LABELS = (*JOB_UID_LABELS, "job-name", "batch.kubernetes.io/job-name")
TEMPLATE_LABELS = ("spec", "template", "metadata", "labels")
TOKEN_MOUNT = "/var/run/secrets/kubernetes.io/serviceaccount"
DEFAULT_TOLERATIONS = ("node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable")


def fold_string_data(secret: Object) -> Object:
    """Moves stringData into data. The server stores only data, so only there can a key be compared or removed."""
    strings, data = secret.get("stringData"), secret.get("data") or {}
    keys = [key for each in (strings, data) if isinstance(each, dict) for key in each]
    # The error does not quote the key. In YAML such as {password:hunter2}, the missing space puts the value in the key.
    if not all(map(SECRET_KEY.fullmatch, keys)):
        raise KubeError("A Secret's key may hold only letters, digits, -, _ and '.'. Is a space missing after a colon?")
    if isinstance(data, dict):
        _require_base64(data)
    if not isinstance(strings, dict) or not isinstance(data, dict):
        return secret
    encoded = {}
    for key, value in strings.items():
        if not isinstance(value, str):
            raise not_a_string(f"stringData.{key}", value)
        try:
            encoded[key] = base64.b64encode(value.encode()).decode()
        except UnicodeError:
            raise KubeError(
                f"stringData.{key} holds bytes that are not text. Give them under data, in base64."
            ) from None
    return {**without(secret, "stringData"), "data": {**data, **encoded}}


def _require_base64(data: Object) -> None:
    """The server refuses bad base64 too, but does not say which key has it."""
    for key, value in data.items():
        if isinstance(value, str) and key != "$patch" and not BASE64.fullmatch(value):
            raise KubeError(f"data.{key} is not base64. Add `| b64encode`, or give text under stringData.")


def sort_data(revision: Object) -> Object:
    """Sorts the keys of a ControllerRevision's `data`.

    The field is immutable and is compared as bytes. Any patch sorts its keys, and would be refused if that moved one.
    """
    if "data" not in revision:
        return revision
    return {**revision, "data": json.loads(json.dumps(revision["data"], sort_keys=True))}


def keep_data_order(body: Object, live: Object) -> Object:
    return {**body, "data": live["data"]} if "data" in live and same(body.get("data"), live["data"]) else body


def keep_allocated_addresses(body: Object, live: Object) -> Object:
    """Keeps the cluster IPs and node ports that the server gave a Service, where the body names none."""
    kind, spec = dig(body, "spec", "type", default="ClusterIP"), dig(body, "spec", default={})
    if kind == "ExternalName" or not isinstance(spec, dict):
        return body
    kept = ["clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy"]
    if spec.keys() & kept:
        # These must agree with each other, so the server derives the rest from those that are given.
        kept = ["clusterIP"] if "clusterIPs" not in spec else []
    if kind == "LoadBalancer" and spec.get("externalTrafficPolicy") == "Local":
        kept.append("healthCheckNodePort")
    spec = {**{key: live["spec"][key] for key in kept if key in live["spec"]}, **spec}
    if kind in WITH_NODE_PORTS and (ports := _mappings(spec.get("ports"))):
        taken = {None, *(port.get("nodePort") for port in ports)}
        allocated = {
            _port_key(port): {"nodePort": port["nodePort"]}
            for port in live["spec"].get("ports", ())
            if port.get("nodePort") not in taken
        }
        spec["ports"] = [{**allocated.get(_port_key(port), {}), **port} for port in ports]
    return {**body, "spec": spec}


def drop_fields_of_the_old_type(new: Object, old: Object) -> Object:
    """When a Service's type changes, the server drops what the new type cannot have, such as node ports."""
    kind, spec = dig(new, "spec", "type", default="ClusterIP"), new.get("spec")
    if kind == dig(old, "spec", "type") or not isinstance(spec, dict):
        return new
    unfit = [field for field, types in SERVICE_FIELDS.items() if kind not in types]
    spec = without(spec, *(field for field in unfit if spec.get(field) == dig(old, "spec", field)))
    if kind not in WITH_NODE_PORTS and (ports := _mappings(spec.get("ports"))):
        spec["ports"] = [without(port, "nodePort") for port in ports]
    return {**new, "spec": spec}


def keep_job_labels(body: Object, live: Object) -> Object:
    labels = dig(body, *TEMPLATE_LABELS, default={})
    generated = {key: value for key, value in dig(live, *TEMPLATE_LABELS, default={}).items() if key in JOB_LABELS}
    return graft(body, TEMPLATE_LABELS, {**generated, **labels}) if isinstance(labels, dict) else body


def keep_admission_defaults(body: Object, live: Object) -> Object:
    """Admission gives a new Pod a token volume and two tolerations, and none may be taken away."""
    if not isinstance(body.get("spec"), dict):
        return body
    spec, stored = dict(body["spec"]), live["spec"]
    mounts = [
        mount
        for container in stored["containers"]
        for mount in container.get("volumeMounts", ())
        if mount["mountPath"] == TOKEN_MOUNT
    ][:1]
    for group in ("containers", "initContainers"):
        if containers := _mappings(spec.get(group)):
            spec[group] = [_appended(each, "volumeMounts", mounts, "mountPath") for each in containers]
    volumes = [volume for volume in stored.get("volumes", ()) if mounts and volume["name"] == mounts[0]["name"]]
    tolerations = [each for each in stored.get("tolerations", ()) if each.get("key") in DEFAULT_TOLERATIONS]
    return {**body, "spec": _appended(_appended(spec, "volumes", volumes, "name"), "tolerations", tolerations, "key")}


def keep_condition_taints(body: Object, live: Object) -> Object:
    """Kubernetes itself taints a node that is not ready, or is cordoned."""
    taints = [each for each in dig(live, "spec", "taints", default=()) if each["key"].startswith("node.kubernetes.io/")]
    if dig(body, "spec", "taints") is None:
        return body
    return {**body, "spec": _appended(body["spec"], "taints", taints, "key")}


def drop_aggregated_rules(role: Object) -> Object:
    """A controller writes the rules of an aggregated ClusterRole. Sending `rules: []` would empty them each time."""
    return without(role, "rules") if role.get("aggregationRule") and not role.get("rules") else role


def keep_aggregated_rules(body: Object, live: Object) -> Object:
    return {"rules": live.get("rules"), **body} if body.get("aggregationRule") else body


def _port_key(port: Object) -> tuple[str, str]:
    return str(port.get("port")), str(port.get("protocol") or "TCP")


def _mappings(value: Any) -> list[Object]:
    """The value if it is a list of mappings, and otherwise []. A malformed value is left for the server to refuse."""
    return value if isinstance(value, list) and all(isinstance(each, dict) for each in value) else []


def _appended(obj: Object, field: str, items: list[Object], key: str) -> Object:
    present = _mappings(obj.get(field))
    missing = [item for item in items if all(item[key] != each.get(key) for each in present)]
    return {**obj, field: [*present, *missing]} if missing and (present or not obj.get(field)) else obj
