"""Mends a body that the server has refused. Only then is the schema fetched, since it is large."""

from __future__ import annotations

from typing import Any

from .._cluster.openapi import schema_of
from .._cluster.target import Target
from .._compare import same
from .._errors import KubeError, RejectedError, some
from .._objects import dig
from .retyping import retyped, without_unknown_fields


def mended(target: Target, body: Any, refusal: RejectedError) -> Any:
    """The object or JSON patch, fitted to the schema: "3" becomes 3 where a number belongs. None if nothing changes."""
    try:
        typed = retyped(body, schema_of(target))
    except KubeError as mistyped:
        raise KubeError(f"Could not write {target}: {mistyped}", refusal.status) from None
    if "not declared in schema" in str(refusal):
        typed = _with_unknown_fields_settled(target, typed, refusal)
    return None if same(typed, body) else typed


def _with_unknown_fields_settled(target: Target, body: Any, refusal: RejectedError) -> Any:
    """Treats unknown fields as fieldValidation asks: names them all for Strict, and otherwise drops them.

    The server's apply does not. It refuses the first unknown field whatever fieldValidation says, and names no others.
    """

    unknown: list[str] = []
    trimmed = without_unknown_fields(body, schema_of(target), unknown.append)
    validation = dig(target.write_options, "fieldValidation")
    if validation == "Strict":
        if len(unknown) > 1:
            raise RejectedError(f"{refusal} In all: {some(unknown, 20)}.", refusal.status or {}) from None
        return body
    if validation != "Ignore":
        for text in unknown:
            target.client.warn(text)
    return trimmed
