"""What a merge patch or a strategic merge patch does to an object."""

from __future__ import annotations

from typing import Any

from .._kinds.schema import Schema
from .._objects import Object

DELETE_FROM = "$deleteFromPrimitiveList/"


def merge_patched(stored: Any, patch: Any) -> Any:
    if not isinstance(patch, dict):
        return patch
    result = dict(stored) if isinstance(stored, dict) else {}
    for key, value in patch.items():
        if value is None:
            result.pop(key, None)
        else:
            result[key] = merge_patched(result.get(key), value)
    return result


def strategically_patched(stored: Any, patch: Any, schema: Schema) -> Any:
    """The value after a strategic merge patch. Raises ValueError for a list item without its merge key."""
    if isinstance(patch, list) and schema.is_merged:
        return _merged_list(stored if isinstance(stored, list) else [], patch, schema)
    if not isinstance(patch, dict):
        return patch
    if patch.get("$patch") == "delete":
        return {}
    is_replaced = patch.get("$patch") == "replace" or schema.is_replaced or not isinstance(stored, dict)
    result = {} if is_replaced else {key: stored[key] for key in stored if key in patch.get("$retainKeys", stored)}
    for key, value in patch.items():
        if key.startswith(DELETE_FROM):
            name = key.removeprefix(DELETE_FROM)
            result[name] = [each for each in result.get(name, ()) if each not in value]
        elif value is None:
            result.pop(key, None)
        elif not key.startswith("$"):
            result[key] = strategically_patched(result.get(key), value, schema.field(key))
    return result


def _merged_list(stored: list[Any], patch: list[Any], schema: Schema) -> list[Any]:
    if {"$patch": "replace"} in patch:
        return [each for each in patch if each != {"$patch": "replace"}]
    old = {_key(each, schema): each for each in reversed(stored)}
    new: dict[str, Any] = {}
    for each in patch:
        key = _key(each, schema)
        is_deleted = isinstance(each, dict) and each.get("$patch") == "delete"
        new[key] = None if is_deleted else strategically_patched(new.get(key, old.get(key)), each, schema.item)
    return _in_the_servers_order(stored, new, schema)


def _in_the_servers_order(stored: list[Any], new: Object, schema: Schema) -> list[Any]:
    """The patch's items and the other stored ones, in the order that the server gives them.

    The patch's items keep their order. Any other item goes before the first of them that it preceded in the stored
    list, or else last. So stored [a, x, b] and the patch [new, b] give [new, a, x, b].
    """
    places = {_key(each, schema): place for place, each in reversed(list(enumerate(stored)))}
    others = [each for each in stored if _key(each, schema) not in new]
    result = []
    for key, item in new.items():
        while item is not None and others and places[_key(others[0], schema)] < places.get(key, -1):
            result.append(others.pop(0))
        result += [] if item is None else [item]
    return result + others


def _key(item: Any, schema: Schema) -> str:
    if schema.patch_key and not (isinstance(item, dict) and schema.patch_key in item):
        raise ValueError(f"an item of a list has no {schema.patch_key}")
    return str(item[schema.patch_key] if schema.patch_key else item)
