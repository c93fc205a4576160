"""Warns of the parts of a body that an endpoint ignores."""

from __future__ import annotations

from typing import Any

from .._cluster.target import Target
from .._compare import ABSENT, unmet
from .._merging.last_applied import SET_BY_SERVER
from .._objects import Object, without

IDENTITY = ("name", "namespace", *SET_BY_SERVER)


def warn_of_unwritten(target: Target, body: Object, after: Object) -> None:
    """Warns of each top-level field that was sent but not stored. The server ignores such a field and answers 200."""
    resource, own = target.resource, target.subresource_traits
    parts = {**without(body, "apiVersion", "kind"), "metadata": without(body["metadata"], *IDENTITY)}
    for part, value in parts.items():
        if own.path and part == own.path[0]:
            ignored = _lacks(after, {part: value}, own.writes or own.path[-1:])
        else:
            apart = bool(own.path) or (part == "status" and _kept_apart(target))
            ignored = apart and _lacks(after.get(part), value, ())
        if ignored:
            module = resource.module("replace", "status") if part == "status" else resource.module("patch")
            target.client.warn(f"This operation cannot write all of the given {part} of {target.parent}. {module} can.")


def _lacks(stored: Any, wanted: Any, written: tuple[str, ...]) -> bool:
    """Whether something that was sent is not stored, apart from the fields that the endpoint does write."""
    for steps, found, sent in unmet(stored, wanted, into_lists=False):
        if sent is None or set(steps) & set(written):
            continue
        if isinstance(sent, list) and isinstance(found, list):
            # A patch may list some of the items, in any order.
            if any(all(_lacks(each, item, written) for each in found) for item in sent):
                return True
        elif isinstance(sent, dict):
            if _lacks({}, sent, written):
                return True
        # The server stores no zero and no false, so a missing field matches those.
        elif sent or (found and found is not ABSENT):
            return True
    return False


def _kept_apart(target: Target) -> bool:
    """Whether status has a subresource of its own. Where it is ordinary content, the server may just normalise it."""
    resource = target.resource
    return not resource.custom or "status" in resource.subresources
