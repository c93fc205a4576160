"""Server-side apply and its managedFields, imitated for planned objects, which the server does not have."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from .._compare import ABSENT, same
from .._kinds.schema import Schema
from .._objects import Object, dig, given, without
from .fields import Fields, fields_of, members, schema_at, union
from .history import owned_fields
from .last_applied import declared
from .merge import Claims, merged, overwritten, without_dropped

Steps = tuple[str, ...]


class Writer(NamedTuple):
    manager: str
    # "Apply" or "Update".
    operation: str
    subresource: str

    def wrote(self, entry: Object) -> bool:
        return self == (entry.get("manager"), entry.get("operation"), entry.get("subresource", ""))


def applied(live: Object, body: Object, writer: Writer, schema: Schema) -> tuple[Object, list[tuple[str, str]]]:
    """The object after a server-side apply, and each field that this takes from another manager."""
    ours = union(owned_fields(each) for each in _entries(live) if writer.wrote(each))
    others = [each for each in _entries(live) if not writer.wrote(each)]
    rest = without_dropped(live, body, Claims(ours, union(map(owned_fields, others)), []), schema)
    after = merged(rest, {**body, "metadata": declared(body)["metadata"]}, schema)
    taken = [
        (path, each["manager"])
        for each in others
        for path in overwritten(owned_fields(each), body, live, after, schema)
    ]
    return after, taken


def owners_after(before: Object, after: Object, writer: Writer, schema: Schema, listed: Object | None) -> list[Object]:
    """The new managedFields. `listed` is the body of an apply."""
    old, new = (dict(_values(_ownable(obj, writer), schema)) for obj in (before, after))
    touched = {steps for steps, value in new.items() if steps not in old or not same(old[steps], value)}
    gone = old.keys() - new.keys()
    entries, ours = [], touched
    for entry in _entries(after):
        kept = set(_paths(owned_fields(entry))) - touched - gone
        if writer.wrote(entry):
            ours = ours | kept
        elif kept:
            entries.append({**entry, "fieldsV1": _tree(kept)})
    if listed is not None:
        fields = fields_of(_ownable(listed, writer), schema)
        ours = {*_paths(fields), *(steps for steps in new if steps[-1].startswith("k:") and _has(fields, steps))}
    own = {**writer._asdict(), "subresource": writer.subresource or None, "apiVersion": after.get("apiVersion")}
    return [*entries, *([{**given(own), "fieldsType": "FieldsV1", "fieldsV1": _tree(ours)}] if ours else [])]


def _ownable(obj: Object, writer: Writer) -> Object:
    if writer.subresource == "status":
        return given({"status": obj.get("status")})
    content = without(declared(obj), "apiVersion", "kind", "metadata")
    metadata = without(dig(declared(obj), "metadata", default={}), "name", "namespace", "deletionTimestamp")
    return {**content, "metadata": metadata} if metadata else content


def _values(value: Any, schema: Schema, at: Steps = ()) -> Iterator[tuple[Steps, Any]]:
    """Every field below the value, with its steps. A mapping or a list has None, as its parts follow separately."""
    for step, each in (members(value, schema) or {}).items():
        inner = schema_at(schema, step)
        yield (*at, step), each if members(each, inner) is None else None
        yield from _values(each, inner, (*at, step))


def _paths(fields: Fields, at: Steps = ()) -> Iterator[Steps]:
    for step, below in fields.items():
        if below:
            yield from _paths(below, (*at, step))
        else:
            yield at if step == "." else (*at, step)


def _has(fields: Fields, steps: Steps) -> bool:
    return dig(fields, *steps, default=ABSENT) is not ABSENT


def _tree(paths: set[Steps]) -> Fields:
    tree: Fields = {}
    for steps in sorted(paths, reverse=True):
        node = tree
        for step in steps:
            node = node.setdefault(step, {})
        if node:
            node["."] = {}
    return tree


def _entries(obj: Object) -> list[Object]:
    return list(dig(obj, "metadata", "managedFields", default=()))
