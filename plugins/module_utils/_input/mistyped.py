"""Error messages for a value of the wrong type. They never quote the value, as it may be a secret."""

from __future__ import annotations

from typing import Any

from .._errors import KubeError

TYPE_NAMES = {bool: "a boolean", int: "a number", float: "a number", dict: "a mapping", list: "a list", str: "text"}


def type_name(value: Any) -> str:
    return TYPE_NAMES.get(type(value), "empty")


def not_a_string(where: str, value: Any) -> KubeError:
    if value is None:
        return KubeError(f"{where} must be a string, but has no value.")
    remedy = "add `| to_json` or `| string`" if isinstance(value, (dict, list)) else "quote it, or add `| string`"
    return KubeError(f"{where} must be a string, but is {type_name(value)}: {remedy}.")
