"""Fits a body to the server's schema. Used only after the server has refused it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .._errors import KubeError
from .._input import scalars
from .._input.mistyped import not_a_string
from .._kinds.schema import Schema, field_path, rewritten
from .._merging.json_patch import pointer_keys
from .._objects import without
from .._times import standard_form


def retyped(body: Any, schema: Schema) -> Any:
    """An object or a JSON patch, with its text converted. Raises where a string belongs and something else stands."""
    if isinstance(body, dict):
        return rewritten(body, schema, _convert_value)
    return [
        {**step, "value": rewritten(step["value"], _at(schema, step["path"]), _convert_value, step["path"])}
        if "value" in step
        else step
        for step in body
    ]


def without_unknown_fields(body: Any, schema: Schema, warn: Callable[[str], None]) -> Any:
    """The body without the fields that the schema lacks. `warn` is told of each."""

    def known_part(value: Any, its_schema: Schema, where: str) -> Any:
        if not (isinstance(value, dict) and its_schema.has_fixed_fields):
            return value
        unknown = [name for name in value if name not in (*its_schema.node["properties"], *its_schema.implied_fields)]
        for name in unknown:
            warn(f'unknown field "{field_path(where, name)}"')
        return without(value, *unknown)

    return rewritten(body, schema, known_part)


def _at(schema: Schema, pointer: str) -> Schema:
    for key in pointer_keys(pointer):
        schema = schema.child(key)
    return schema


def _convert_value(value: Any, schema: Schema, where: str) -> Any:
    node, kind = schema.node, schema.node.get("type")
    if value is None or not node:
        return value
    if node.get("x-kubernetes-int-or-string") or kind == "integer":
        if isinstance(number := scalars.whole_number(value), str) and kind == "integer":
            raise KubeError(f"{where} must be a whole number, but is {'other text' if number.strip() else 'blank'}.")
        return number
    if kind == "string":
        if not isinstance(value, str):
            raise not_a_string(where, value)
        return _timestamp(value, node["format"], where) if node.get("format", "").endswith("-time") else value
    if isinstance(value, str) and kind == "boolean" and scalars.boolean(value) is not None:
        return scalars.boolean(value)
    if isinstance(value, str) and kind == "number" and scalars.FLOAT.fullmatch(value.strip()):
        return scalars.number(value)
    return value


def _timestamp(text: str, form: str, where: str) -> str:
    try:
        return standard_form(text, microseconds=form == "micro-time")
    except ValueError:
        raise KubeError(f"{where} must be a time with its zone, such as 2030-01-31T12:00:00Z.") from None
