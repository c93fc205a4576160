"""Checking and completing the body of a write."""

from __future__ import annotations

from typing import Any

from .._cluster.target import Target
from .._errors import KubeError
from .._input.mistyped import not_a_string
from .._kinds.secrets import refuse_masks
from .._merging.last_applied import SET_BY_SERVER
from .._objects import Object, dig, given, without, without_metadata

METADATA_MAPS = (("metadata", "labels"), ("metadata", "annotations"))
# What the server's apply makes of a null: in a custom object, in a mapping of strings, and as a quantity.
STORED_NULLS = (None, "", "0")


def checked_metadata(body: Object) -> Object:
    metadata = body.get("metadata") or {}
    if not isinstance(metadata, dict):
        raise KubeError("metadata must be a mapping.")
    return metadata


def completed(target: Target, body: Any) -> Any:
    """The body with its target's apiVersion, kind, name and namespace, and adjusted as its kind needs."""
    refuse_masks(body)
    if not isinstance(body, dict):
        return body
    api_version, kind = target.address.body_type
    metadata = without(checked_metadata(body), "name", "namespace", "managedFields")
    identity = given({"name": target.name, "namespace": target.namespace})
    return target.traits.prepare(
        {**body, "apiVersion": api_version, "kind": kind, "metadata": {**metadata, **identity}}
    )


def refuse_null_values(target: Target, body: Object) -> None:
    """Raises for a null among labels, annotations or data. The server would store it as an empty string."""
    for path in (*METADATA_MAPS, *((field,) for field in target.traits.string_maps)):
        strings = dig(body, *path)
        for key, value in strings.items() if isinstance(strings, dict) else ():
            if value is None:
                raise not_a_string(".".join((*path, key)), value)


def refuse_null_parts(patch: Object) -> None:
    """Raises if a patch has null for a top-level field, the labels or the annotations.

    Such a null would delete the whole field, and a template with an empty loop leaves one by accident.
    """
    for path in (*((key,) for key in patch), *METADATA_MAPS):
        if path[-1] in dig(patch, *path[:-1], default={}) and dig(patch, *path) is None:
            raise KubeError(
                f"{'.'.join(path)} has no value, which would delete all of it. Leave it out, "
                "or to delete it use a JSON patch with op: remove."
            )


def without_blanks_in_lists(value: Any, *, in_list: bool = False) -> Any:
    """Drops the null fields of list items, which mean nothing to a built-in kind.

    A null in an item's key, such as a port's `protocol`, matches no stored item. So each apply would add the item
    again.
    """
    if isinstance(value, list):
        return [without_blanks_in_lists(each, in_list=True) for each in value]
    if not isinstance(value, dict):
        return value
    return {key: without_blanks_in_lists(each) for key, each in value.items() if not (in_list and each is None)}


def without_new_nulls(value: Any, stored: Any) -> Any:
    """Drops the nulls of a body, as the server's apply would store them as empty values.

    A null stays where the stored object has such an empty value already, so that the apply changes nothing there.
    """
    if isinstance(value, list):
        by_name = {str(dig(each, "name")): each for each in stored} if isinstance(stored, list) else {}
        return [without_new_nulls(each, by_name.get(str(dig(each, "name")))) for each in value]
    if not isinstance(value, dict):
        return value
    had = stored if isinstance(stored, dict) else {}
    kept = (key for key, each in value.items() if each is not None or (key in had and had[key] in STORED_NULLS))
    return {key: without_new_nulls(value[key], had.get(key)) for key in kept}


def as_new(body: Object) -> Object:
    """The body without what the server sets, such as a uid. With those, a dry run passes but the real create fails."""
    return without_metadata(body, *SET_BY_SERVER)
