"""Checks a custom object against its CRD's schema. The server cannot do that while the CRD is only planned."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from .._changes.retyping import retyped, without_unknown_fields
from .._cluster.openapi import schema_of
from .._errors import KubeError
from .._http.calls import Call
from .._kinds.address import Address
from .._kinds.schema import Schema, children, field_path, rewritten
from .._objects import Object, dig
from .replies import refused
from .view import View

NAME = re.compile(r"[a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?")
TYPES: dict[str, Any] = {"object": dict, "array": list, "boolean": bool, "integer": int, "number": (int, float)}


def checked_against_its_crd(view: View, call: Call, address: Address, obj: Object) -> Object:
    """The object with its defaults. Raises for a wrong type, a missing field, or a value outside an enum or bounds.

    Patterns and CEL rules are not checked.
    """
    schema, validation = schema_of(view.target(address)), dig(call.query, "fieldValidation")
    unknown: list[str] = []
    try:
        typed = retyped(without_unknown_fields(obj, schema, unknown.append), schema)
    except KubeError as error:
        raise refused(view.real, call, 422, str(error)) from None
    judged: Object = rewritten(typed, schema, _with_defaults)
    if address.name and not NAME.fullmatch(address.name):
        raise refused(view.real, call, 422, "a name may hold only lower-case letters, digits, - and .")
    if faults := [*(unknown if validation == "Strict" else ()), *_faults(judged, schema, "")]:
        raise refused(view.real, call, 422, "; ".join(faults))
    if validation != "Ignore":
        for text in unknown:
            view.real.warn(text)
    return judged


def _with_defaults(value: Any, schema: Schema, _: str) -> Any:
    if not isinstance(value, dict):
        return value
    fields = schema.node.get("properties", {})
    defaults = {name: field["default"] for name, field in fields.items() if "default" in field}
    present = {
        name: each
        for name, each in value.items()
        if each is not None or dig(fields, name, "nullable") or name not in fields
    }
    return {**defaults, **present}


def _faults(value: Any, schema: Schema, where: str) -> Iterator[str]:
    node = schema.node
    if value is None:
        return
    if not isinstance(value, TYPES.get(node.get("type", ""), object)):
        yield f"{where} must be of type {node['type']}"
    elif value not in node.get("enum", [value]):
        yield f"{where} must be one of {', '.join(map(str, node['enum']))}"
    elif isinstance(value, (int, float)) and not node.get("minimum", value) <= value <= node.get("maximum", value):
        yield f"{where} is out of bounds"
    else:
        required = node.get("required", ()) if isinstance(value, dict) else ()
        yield from (f"{field_path(where, name)} is required" for name in required if name not in value)
        for child in children(value, schema, where):
            yield from _faults(*child)
