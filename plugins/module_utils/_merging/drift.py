"""The fields that a person's kubectl has added to an object, and that its manifest does not list."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from .._kinds.kinds import LAST_APPLIED, RESTARTED_AT
from .._objects import Object, dig
from .fields import Fields, places, readable, union

# These managers write a whole object and own its defaults too, so their fields are no edits by hand.
WHOLE_OBJECT_MANAGERS = (
    "kubectl-autoscale",
    "kubectl-client-side-apply",
    "kubectl-create",
    "kubectl-expose",
    "kubectl-last-applied",
    "kubectl-run",
)
NO_DRIFT = (".status", f".metadata.annotations.{LAST_APPLIED}", "." + ".".join(RESTARTED_AT))


def added_by_hand(live: Object, manifest: Object) -> list[str]:
    """The paths of those fields, as the server writes them in a conflict. An added list item counts as one field."""
    entries = dig(live, "metadata", "managedFields", default=())
    edits = [_fields(each) for each in entries if _is_an_edit(each)]
    if not edits:
        return []
    return sorted(_unlisted(union(edits), union(map(_fields, entries)), live, manifest, ""))


def _is_an_edit(entry: Object) -> bool:
    manager = entry.get("manager", "")
    if manager == "kubectl":
        # kubectl uses this name for `scale` and for server-side apply. Up to 1.18 it used it for everything.
        has_applied = dig(_fields(entry), "f:metadata", "f:annotations", f"f:{LAST_APPLIED}") is not None
        return entry.get("operation") == "Update" and not has_applied
    return bool(manager.startswith("kubectl-") and manager not in WHOLE_OBJECT_MANAGERS)


def _fields(entry: Object) -> Fields:
    return entry.get("fieldsV1") or {}


def _unlisted(edited: Fields, owned: Fields, live: Any, listed: Any, where: str) -> Iterator[str]:
    """The paths of the `edited` fields that the manifest, `listed`, lacks.

    `owned` has the fields of all managers. It tells a single value from a mapping in which others own keys.
    """
    in_manifest = places(listed, edited)
    for step, in_live in places(live, edited).items():
        path = where + readable(step)
        if not in_live or path in NO_DRIFT:
            continue
        value = live[in_live[0]]
        wanted = listed[in_manifest[step][0]] if in_manifest[step] else None
        is_a_single_value = not owned[step] and value not in ({}, [])
        is_an_added_item = step.startswith("k:") and "." in edited[step]
        if wanted is None and (is_a_single_value or is_an_added_item):
            yield path
        else:
            yield from _unlisted(edited[step], owned[step], value, wanted, path)
