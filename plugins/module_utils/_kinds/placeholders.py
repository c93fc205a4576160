"""The values that a dry run makes up, such as a uid or a node port. The real run will get others."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from .._objects import FieldPath, Object, dig, without
from .kinds import KindTraits


def without_placeholders(after: Object | None, traits: KindTraits, sources: list[Object | None]) -> Object | None:
    """A value that one of the sources has too, such as the request or the stored object, is not made up."""
    for path in (("metadata", "uid"), *traits.placeholders):
        after = _forget(after, path, sources)
    return after


def without_values_at(obj: Object, paths: Iterable[FieldPath]) -> Object:
    for path in paths:
        obj = _forget(obj, path, [])
    return obj


def placeholders_from(source: Object, obj: Object, paths: Iterable[FieldPath]) -> Object:
    """The object with the source's values at those paths, where it has one."""
    for path in paths:
        obj = _taken(source, obj, path)
    return obj


def _taken(source: Any, value: Any, path: FieldPath) -> Any:
    if not path or source is None:
        return value if source is None else source
    if path[0] == "*":
        return [_taken(theirs, each, path[1:]) for theirs, each in zip(source, value or ())]
    taken = _taken(dig(source, path[0]), dig(value, path[0]), path[1:])
    return value if taken is None else {**(value or {}), path[0]: taken}


def _forget(value: Any, path: FieldPath, sources: list[Any]) -> Any:
    """Drops the field at the path, unless one of the sources has it too."""
    key, rest = path[0], path[1:]
    if key == "*":
        items = [item for source in sources if isinstance(source, list) for item in source]
        return [_forget(each, rest, items) for each in value]
    if not isinstance(value, dict) or value.get(key) is None:
        return value
    known = [dig(source, key) for source in sources]
    if rest:
        return {**value, key: _forget(value[key], rest, known)}
    return value if value[key] in known else without(value, key)
