"""The manifest of an earlier server-side apply, as far as metadata.managedFields tells it."""

from __future__ import annotations

from typing import Any

from .._objects import Object, dig
from .fields import Fields, places, union


def recorded_manifest(live: Object, manager: str) -> Object | None:
    """The live values of the fields that this manager applied. None if it has applied nothing."""
    entries = [each for each in dig(live, "metadata", "managedFields", default=()) if not each.get("subresource")]
    applied = [each for each in entries if (each.get("manager"), each.get("operation")) == (manager, "Apply")]
    if not applied:
        return None
    ours, everyones = (union(each.get("fieldsV1") or {} for each in group) for group in (applied, entries))
    return dict(_listed(live, ours, everyones)) if ours else {}


def _listed(value: Any, ours: Fields, everyones: Fields) -> Any:
    if not (isinstance(value, (dict, list)) and everyones.keys() - {"."}):
        # Nobody owns a part of it, so it was applied whole.
        return value
    parts = {
        place: _listed(value[place], ours[step], everyones[step])
        for step, found in places(value, ours).items()
        for place in found
    }
    return parts if isinstance(value, dict) else [parts[position] for position in sorted(parts)]
