"""kubernetes.core's merge of the last applied manifest, the new one and the live object. It needs no schema."""

from __future__ import annotations

import json
from collections import Counter
from typing import Any

from .._objects import FieldPath, Object, dig, graft, without_metadata
from .last_applied import SET_BY_SERVER
from .patches import merge_patched

ANNOTATIONS = ("metadata", "annotations")
# The last manifest lists these if it was an export of the object. They must stay all the same.
NEVER_REMOVED = (*SET_BY_SERVER, "managedFields")
CONTAINER_LISTS = ("containers", "initContainers", "ephemeralContainers")
IN_A_CONTAINER = {"env": "name", "ports": "containerPort", "volumeMounts": "mountPath", "volumeDevices": "devicePath"}
IN_A_POD_SPEC: dict[FieldPath, str] = {
    **{(name,): "name" for name in (*CONTAINER_LISTS, "volumes", "imagePullSecrets")},
    **{(containers, name): key for containers in CONTAINER_LISTS for name, key in IN_A_CONTAINER.items()},
}
POD_SPECS = [
    ("Pod", "spec"),
    *((kind, "spec", "template", "spec") for kind in ("Deployment", "DaemonSet", "StatefulSet", "Job")),
]
# The lists that kubernetes.core merges item by item, each with the field that identifies an item. A path starts with
# the kind. Every other list is replaced whole, also in a CronJob.
MERGE_KEYS: dict[FieldPath, str] = {
    **{(*spec, *path): key for spec in POD_SPECS for path, key in IN_A_POD_SPEC.items()},
    ("Service", "spec", "ports"): "port",
    ("ServiceAccount", "secrets"): "name",
    ("MutatingWebhookConfiguration", "webhooks"): "name",
    ("ValidatingWebhookConfiguration", "webhooks"): "name",
}
KINDS_WITH_MERGED_LISTS = frozenset(path[0] for path in MERGE_KEYS)
# outline() blanks any value that has more characters of JSON than this.
LONGEST_OUTLINED_VALUE = 100


def three_way_merged(last: Object | None, manifest: Object, live: Object) -> Object:
    """The live object with the manifest's values, and without what only the last manifest listed."""
    if "annotations" in live["metadata"]:
        # Annotations go one by one, also if the manifest has none. Any other mapping that it drops goes whole.
        manifest = graft(manifest, ANNOTATIONS, dig(manifest, *ANNOTATIONS, default={}))
    if last is None:
        return dict(merge_patched(live, manifest))
    return _merged_mapping(without_metadata(last, *NEVER_REMOVED), manifest, live, (manifest["kind"],))


def outline(manifest: Object) -> Object:
    """The manifest with its long values blank. As the last manifest of a merge, it gives the same result."""
    return dict(_outlined(manifest, (manifest["kind"],)))


def _merged_mapping(last: Object, wanted: Object, live: Object, path: FieldPath) -> Object:
    result = {name: value for name, value in live.items() if last.get(name) is None}
    for name, value in wanted.items():
        if value is None:
            result.pop(name, None)
        else:
            result[name] = _merged(last.get(name), value, live.get(name), (*path, name))
    return result


def _merged(last: Any, wanted: Any, live: Any, path: FieldPath) -> Any:
    if isinstance(wanted, dict) and isinstance(live, dict):
        return _merged_mapping(last if isinstance(last, dict) else {}, wanted, live, path)
    if isinstance(wanted, list) and isinstance(live, list):
        items = [each for each in wanted if each is not None]
        return _merged_list(last if isinstance(last, list) else [], items, live, path)
    return wanted


def _merged_list(last: list[Any], wanted: list[Any], live: list[Any], path: FieldPath) -> list[Any]:
    if not last:
        # An empty list leaves a controller's items alone, such as the rules of an aggregated ClusterRole.
        return wanted or live
    key = MERGE_KEYS.get(path)
    if not (key and all(isinstance(item, dict) and key in item for item in (*last, *wanted, *live))):
        return wanted
    last_items, wanted_items, live_items = (_by_key(items, key) for items in (last, wanted, live))
    ours = {
        name: _merged(last_items[name], item, live_items.get(name), path) if name in last_items else item
        for name, item in wanted_items.items()
    }
    theirs = {name: item for name, item in live_items.items() if name not in last_items and name not in ours}
    if list(ours) == [name for name in live_items if name not in theirs]:
        # No item comes, goes or moves. Putting others' items last would only restart the pods.
        return list({**live_items, **ours}.values())
    return [*ours.values(), *theirs.values()]


def _by_key(items: list[Object], key: str) -> dict[tuple[str, int], Object]:
    """The items by their key and its occurrence, since a key may stand twice, as port 53 does for TCP and UDP.

    Keys are compared as text, as a template may give "53" for 53.
    """
    found, seen = {}, Counter[str]()
    for item in items:
        name = str(item[key])
        found[name, seen[name]] = item
        seen[name] += 1
    return found


def _outlined(value: Any, path: FieldPath) -> Any:
    if isinstance(value, dict):
        key = MERGE_KEYS.get(path)
        return {name: each if name == key else _outlined(each, (*path, name)) for name, each in value.items()}
    if isinstance(value, list) and path in MERGE_KEYS:
        return [_outlined(item, path) for item in value]
    if path == (path[0], "metadata", "name") or len(json.dumps(value)) <= LONGEST_OUTLINED_VALUE:
        return value
    # Of a list that is replaced whole, a merge asks only whether it had any item.
    return [{}] if isinstance(value, list) else ""
