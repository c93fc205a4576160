"""Sets of an object's fields, in the form of metadata.managedFields.

A set is a tree of steps: `f:NAME` for a field, `k:{KEYS}` for a list's item, and `v:VALUE` for a member of a set.
The step `.` says that a node with children is itself in the set.
"""

from __future__ import annotations

import json
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import product
from typing import Any

from .._kinds.schema import Schema
from .._objects import Object

Fields = dict[str, Any]
# Marks a list item that has the same keys as an earlier one: its step, REPEAT, and a count. The server has no step for
# such an item.
REPEAT = "\n"
# The usual defaults of a list item's keys, such as a port's protocol. An item without the key matches them.
USUAL_KEY_DEFAULTS = ("TCP", "")


def members(value: Any, schema: Schema) -> Object | None:
    """The parts of a value by their steps, as {"f:a": 1} for {"a": 1}. None if the value is atomic."""
    if isinstance(value, dict):
        return None if schema.is_atomic else {f"f:{name}": each for name, each in value.items()}
    if not isinstance(value, list):
        return None
    if schema.is_set:
        return {f"v:{_compact(each)}": each for each in value}
    if not (schema.list_keys and all(isinstance(each, dict) for each in value)):
        return None
    defaults = {key: schema.item.field(key).node.get("default") for key in schema.list_keys}
    items, seen = {}, Counter[str]()
    for item in value:
        step = "k:" + _compact({key: item.get(key) or default for key, default in defaults.items()})
        items[f"{step}{REPEAT}{seen[step]}" if seen[step] else step] = item
        seen[step] += 1
    return items


def rebuilt(like: Any, parts: Object) -> Any:
    """The reverse of members(): a list or a mapping, as `like` is, made of these parts."""
    return list(parts.values()) if isinstance(like, list) else {step[2:]: each for step, each in parts.items()}


def schema_at(schema: Schema, step: str) -> Schema:
    return schema.field(step[2:]) if step.startswith("f:") else schema.item


def fields_of(value: Any, schema: Schema) -> Fields:
    parts = members(value, schema) or {}
    return {step: fields_of(each, schema_at(schema, step)) for step, each in parts.items() if each is not None}


def in_our_spelling(fields: Fields) -> Fields:
    """The fields with the JSON of each step written as members() writes it. The server may escape it differently."""
    return {
        step[:2] + _compact(json.loads(step[2:])) if step[:2] in ("k:", "v:") else step: in_our_spelling(below)
        for step, below in fields.items()
    }


def union(sets: Iterable[Fields]) -> Fields:
    both: Fields = {}
    for fields in sets:
        for step, below in fields.items():
            both[step] = union([both[step], below]) if step in both else below
    return both


def overlap(one: Fields, other: Fields) -> bool:
    """Whether they share a value or a list item, and not only the mappings above."""
    shared = one.keys() & other.keys() - {"."}
    return any(step[0] != "f" or not (one[step] or other[step]) or overlap(one[step], other[step]) for step in shared)


def only_under(fields: Fields, *names: str) -> Fields:
    """The fields below this path of names, such as "spec", "template"."""
    if not names:
        return fields
    step = f"f:{names[0]}"
    below = only_under(fields.get(step, {}), *names[1:])
    return {step: below} if below else {}


def apart_from(fields: Fields, *names: str) -> Fields:
    """The fields without those at and below this path of names."""
    step = f"f:{names[0]}"
    if step not in fields:
        return fields
    if len(names) == 1:
        return {other: below for other, below in fields.items() if other != step}
    return {**fields, step: apart_from(fields[step], *names[1:])}


def shares_fields(value: Any, fields: Fields) -> bool:
    """Whether the value has one of these fields or list items, and not only the mappings above them."""
    return any(
        not (step.startswith("f:") and fields[step]) or shares_fields(value[place], fields[step])
        for step, found in places(value, fields).items()
        for place in found
    )


def empties_a_mapping(value: Any, fields: Fields) -> bool:
    """Whether the value has {} at a place under which there are some of these fields."""
    if value == {}:
        return bool(fields.keys() - {"."})
    return any(
        empties_a_mapping(value[place], fields[step])
        for step, found in places(value, fields).items()
        for place in found
    )


def places(value: Any, fields: Fields) -> dict[str, list[Any]]:
    """Where each step leads in the value, without a schema: to a key of a mapping, or to positions in a list."""
    items = _Items(value if isinstance(value, list) else [])
    names = value if isinstance(value, dict) else {}
    found: dict[str, list[Any]] = {}
    for step in fields:
        sort, text = step[:2], step[2:]
        if sort == "f:":
            found[step] = [text] if text in names else []
        elif sort == "k:":
            found[step] = items.with_keys(json.loads(text))
        elif sort == "v:":
            found[step] = items.equal_to(json.loads(text))
    return found


def readable(step: str) -> str:
    """A step as the server writes it in a conflict, such as `.spec` or `[name="app"]`."""
    if step.startswith("k:"):
        keys = json.loads(step[2:].partition(REPEAT)[0])
        return f"[{','.join(f'{key}={_compact(value)}' for key, value in keys.items())}]"
    return f".{step[2:]}" if step.startswith("f:") else f"[={step[2:]}]"


class _Items:
    """Finds positions in a list through an index, as a list may have thousands of items."""

    def __init__(self, items: list[Any]) -> None:
        self._items = items
        self._by_value: dict[str, list[int]] = defaultdict(list)
        self._by_keys: dict[tuple[str, ...], dict[tuple[str | None, ...], list[int]]] = {}

    def equal_to(self, value: Any) -> list[int]:
        if not self._by_value:
            for position, item in enumerate(self._items):
                self._by_value[_compact(item)].append(position)
        return self._by_value.get(_compact(value), [])

    def with_keys(self, keys: Object) -> list[int]:
        """The positions of the items with these keys. They are compared as text, as a template may give "80" for 80."""
        index = self._index(tuple(keys))
        # In the index, None stands for a key that the item leaves out.
        spellings = ([str(value), None] if value in USUAL_KEY_DEFAULTS else [str(value)] for value in keys.values())
        return [position for spelling in product(*spellings) for position in index.get(spelling, ())]

    def _index(self, names: tuple[str, ...]) -> dict[tuple[str | None, ...], list[int]]:
        if names not in self._by_keys:
            index = self._by_keys[names] = defaultdict(list)
            for position, item in enumerate(self._items):
                if isinstance(item, dict):
                    index[tuple(str(item[name]) if name in item else None for name in names)].append(position)
        return self._by_keys[names]


def _compact(value: Any) -> str:
    return json.dumps(value, sort_keys=True, separators=(",", ":"))
