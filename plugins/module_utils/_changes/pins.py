"""Pins: the resourceVersion and uid in a write, with which it fails if the object has changed since it was read."""

from __future__ import annotations

from typing import Any

from .._errors import KubeError, status_of
from .._objects import Object, dig, given

PINS = ("resourceVersion", "uid")


def preconditions(body: Any) -> Object:
    """The pins that the user has put into the body."""
    return {key: value for key in PINS if (value := dig(body, "metadata", key))}


def is_preconditioned(body: Any) -> bool:
    return "resourceVersion" in preconditions(body)


def pinned(body: Object, live: Object | None, keys: tuple[str, ...] = PINS) -> Object:
    """The body with the live object's pins. The user's own preconditions win over those.

    A wrong uid fails here, since the server's conflict would be retried in vain.
    """
    uid = preconditions(body).get("uid")
    if live and uid not in (None, dig(live, "metadata", "uid")):
        raise KubeError(
            f"{live['kind']} {live['metadata']['name']} is not the object with metadata.uid {uid}: it was made anew.",
            status_of(409, "Conflict"),
        )
    pins = given({key: dig(live, "metadata", key) for key in keys})
    return {**body, "metadata": {**body.get("metadata", {}), **pins, **preconditions(body)}}
