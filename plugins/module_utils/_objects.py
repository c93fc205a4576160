"""Reading, copying and comparing JSON values. Nothing here changes its arguments, which may share YAML aliases."""

from __future__ import annotations

from typing import Any

Object = dict[str, Any]
FieldPath = tuple[str, ...]

BOOKKEEPING = ("resourceVersion", "managedFields", "generation", "selfLink")
# The annotation in which `config_map` and `secret` store claims. A custom field_manager adds a suffix.
WRITERS_ANNOTATION = "kube.api/writers"


def dig(value: Any, *path: str, default: Any = None) -> Any:
    """The value at this path of keys, or the default if it is missing or null."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return default if value is None else value


def graft(obj: Object, path: FieldPath, value: Any) -> Object:
    """A copy of the object with the value at that path."""
    key, rest = path[0], path[1:]
    child = obj.get(key)
    return {**obj, key: graft(child if isinstance(child, dict) else {}, rest, value) if rest else value}


def without(obj: Object, *keys: str) -> Object:
    return {key: value for key, value in obj.items() if key not in keys}


def without_metadata(obj: Object, *keys: str) -> Object:
    return {**obj, "metadata": without(obj["metadata"], *keys)} if isinstance(obj.get("metadata"), dict) else obj


def given(obj: Object) -> Object:
    """The mapping without its null values."""
    return {key: value for key, value in obj.items() if value is not None}


def content(obj: Object | None) -> Object | None:
    """The object without its bookkeeping, which is what `changed` and diffs compare.

    resourceVersion cannot tell a change: it can move when nothing changed, and it stays the same in a dry run.
    """
    if not obj:
        return obj
    annotations = dig(obj, "metadata", "annotations")
    if isinstance(annotations, dict):
        others = {key: value for key, value in annotations.items() if not str(key).startswith(WRITERS_ANNOTATION)}
        obj = graft(obj, ("metadata", "annotations"), others) if others else without_metadata(obj, "annotations")
    return without_metadata(obj, *BOOKKEEPING)


def condition(obj: Object, kind: str) -> Object:
    """The status condition of that type, or an empty one."""
    conditions = dig(obj, "status", "conditions")
    if not isinstance(conditions, list):
        return {}
    return next((each for each in conditions if str(dig(each, "type")).lower() == kind.lower()), {})


def has_a_list(value: Any) -> bool:
    return isinstance(value, list) or (isinstance(value, dict) and any(map(has_a_list, value.values())))


def list_items(value: Any) -> list[Any] | None:
    """The items of a List or of a list of one kind, each with its kind. None for anything else."""
    kind, items = str(dig(value, "kind")), dig(value, "items", default=[])
    if not (kind.endswith("List") and "items" in value and isinstance(items, list)):
        return None
    identity = {} if kind == "List" else {"apiVersion": value.get("apiVersion"), "kind": kind.removesuffix("List")}
    return [{**identity, **item} if isinstance(item, dict) else item for item in items]


def controller_of(obj: Object) -> Object:
    """The owner reference of its controller, or an empty one."""
    return next((each for each in dig(obj, "metadata", "ownerReferences", default=()) if each.get("controller")), {})


def is_terminating(obj: Object) -> bool:
    return bool(dig(obj, "metadata", "deletionTimestamp"))
