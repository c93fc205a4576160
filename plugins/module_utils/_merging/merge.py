"""What an apply does to a stored object, worked out here where the server's own apply falls short."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import takewhile
from typing import Any, NamedTuple

from .._compare import ABSENT, differences, same
from .._kinds.schema import Schema
from .._objects import Object, graft
from .fields import REPEAT, Fields, fields_of, members, overlap, readable, rebuilt, schema_at, union


class Claims(NamedTuple):
    """Who has listed or holds the fields at one place of the object."""

    # What earlier applies listed, which goes if this one leaves it out.
    listed: Fields
    # What others hold, which stays even if it was listed. None if nobody holds anything here.
    held: Fields | None
    # The fields of each tool that writes whole manifests.
    tools: list[Fields]

    def at(self, step: str) -> Claims:
        return Claims(
            self.listed.get(step, {}), (self.held or {}).get(step), [each[step] for each in self.tools if step in each]
        )

    @property
    def is_held(self) -> bool:
        return self.held is not None and (not self.held or "." in self.held)


def merged(stored: Any, wanted: Any, schema: Schema) -> Any:
    """The stored value with the wanted one laid over it."""
    if wanted is None:
        # A null clears a single value. For a mapping or a list, it says nothing.
        return stored if isinstance(stored, (dict, list)) else ABSENT
    old, new = members(stored, schema), members(wanted, schema)
    if old is None or new is None or type(stored) is not type(wanted):
        return wanted
    parts = {step: merged(old.get(step, ABSENT), each, schema_at(schema, step)) for step, each in new.items()}
    changes = any(not same(each, old.get(step)) for step, each in parts.items() if each is not ABSENT)
    # In a choice, such as a volume's source, a new field displaces the old one even if no apply listed that.
    if not (changes and schema.is_union and isinstance(stored, dict)):
        parts = _with_the_rest(parts, old)
    return rebuilt(stored, {step: each for step, each in parts.items() if each is not ABSENT})


def without_dropped(stored: Any, wanted: Any, claims: Claims, schema: Schema) -> Any:
    """The stored value without what was listed before and is not wanted now."""
    old, new = members(stored, schema), members(wanted, schema) or {}
    if old is None:
        return stored
    parts = dict(old)
    for step in old.keys() & claims.listed.keys():
        below, inner = claims.at(step), schema_at(schema, step)
        if new.get(step) is not None:
            parts[step] = without_dropped(old[step], new[step], below, inner)
        else:
            parts[step] = _remains(step, old[step], _holding_additions(below), inner)
    return rebuilt(stored, {step: each for step, each in parts.items() if each is not ABSENT})


def overwritten(fields: Fields, wanted: Any, before: Any, after: Any, schema: Schema) -> Iterator[str]:
    """The paths of those `fields` whose value the wanted one changes, or displaces in a choice."""
    parts, old, new = members(wanted, schema) or {}, members(before, schema) or {}, members(after, schema) or {}
    for step in (each for each in parts if each in fields and each in old):
        inner = schema_at(schema, step)
        if members(old[step], inner) is not None:
            below = overwritten(fields[step], parts[step], old[step], new.get(step), inner)
            yield from (readable(step) + each for each in below)
        elif not same(old[step], new.get(step)):
            yield readable(step)
    if schema.is_union and isinstance(wanted, dict):
        yield from (readable(step) for step in old if step in fields and step not in new and step not in parts)


def removed(theirs: Fields, ours: Fields, before: Any, after: Any, schema: Schema) -> Iterator[str]:
    """The paths of their fields that have gone, apart from those that we had listed too."""
    old, new = members(before, schema) or {}, members(after, schema) or {}
    for step in (each for each in old if each in theirs):
        if step in new or (step.startswith("f:") and theirs[step]):
            below = removed(theirs[step], ours.get(step, {}), old[step], new.get(step), schema_at(schema, step))
            yield from (readable(step) + each for each in below)
        elif step not in ours:
            yield readable(step)


def nulled(stored: Any, wanted: Any, schema: Schema) -> Fields:
    """All the stored fields at and below the wanted value's nulls."""
    old, new = members(stored, schema) or {}, members(wanted, schema) or {}
    return {
        step: fields_of(old[step], schema_at(schema, step)) if each is None else below
        for step, each in new.items()
        if step in old and ((below := nulled(old[step], each, schema_at(schema, step))) or each is None)
    }


def leftovers(result: Any, wanted: Any, listed: Fields, schema: Schema) -> Iterator[tuple[str, ...]]:
    """The steps to each dropped mapping that is still in the result, because someone else holds a part of it."""
    parts, new = members(result, schema) or {}, members(wanted, schema) or {}
    for step in (each for each in parts if each in listed):
        if new.get(step) is not None:
            yield from (
                (step, *below) for below in leftovers(parts[step], new[step], listed[step], schema_at(schema, step))
            )
        elif step.startswith("f:") and isinstance(parts[step], dict):
            yield (step,)


def without_part(value: Any, steps: tuple[str, ...], schema: Schema) -> Any:
    parts, step = dict(members(value, schema) or {}), steps[0]
    if steps[1:]:
        parts[step] = without_part(parts[step], steps[1:], schema_at(schema, step))
    else:
        del parts[step]
    return rebuilt(value, parts)


def merge_patch_between(stored: Object, wanted: Object) -> Object:
    patch: Object = {}
    for steps, _, value in differences(stored, wanted, into_lists=False):
        patch = graft(patch, tuple(map(str, steps)), None if value is ABSENT else value)
    return patch


def _with_the_rest(parts: Object, old: Object) -> Object:
    """The wanted parts and the other stored ones, in the order that the server's apply gives them.

    A part that is only stored goes before the next part that is both stored and wanted, and before any new ones that
    lead up to that. So stored [a, x, b] and wanted [a, new, b] give [a, x, new, b].
    """
    order, stored = [], iter(old)
    waiting: list[str] = []
    for step in parts:
        waiting.append(step)
        if step in old:
            order += [*(each for each in takewhile(step.__ne__, stored) if each not in parts), *waiting]
            waiting = []
    order += [*(each for each in stored if each not in parts), *waiting]
    return {
        step: parts[step] if step in parts else old[step]
        for step in order
        if step in parts or step.partition(REPEAT)[0] not in parts
    }


def _holding_additions(claims: Claims) -> Claims:
    """The claims on something that is dropped, with what other tools have added to it counted as held.

    A tool whose fields overlap the dropped ones wrote the thing itself, and its other fields are only defaults. A tool
    with no overlap added its fields on purpose.
    """
    additions = [each for each in claims.tools if each.keys() - {"."} and not overlap(each, claims.listed)]
    return claims._replace(held=union([claims.held or {}, *additions])) if additions else claims


def _remains(step: str, stored: Any, claims: Claims, schema: Schema) -> Any:
    """What is left of something that is dropped: that which others hold, and the keys and items that they added."""
    old = members(stored, schema) if step.startswith("f:") else None
    if not old:
        return stored if claims.is_held else ABSENT
    # Where the schema fixes the fields, one that nobody holds is a default. It goes too, or half of a probe would stay.
    parts = {
        inner: _remains(inner, each, claims.at(inner), schema_at(schema, inner))
        if inner in claims.listed or schema.has_fixed_fields
        else each
        for inner, each in old.items()
    }
    return rebuilt(stored, {inner: each for inner, each in parts.items() if each is not ABSENT}) or ABSENT
