"""What the run remembers about single objects."""

from __future__ import annotations

from typing import Any

from .._http.client import Client
from .._kinds.address import Identity
from .._memory import OBJECTS
from .._objects import Object, dig


class ObjectNotes:
    """The notes on one subject, such as which objects the run wants.

    A note is found by the object's uid, whoever asks. An object that does not exist yet has none, so the note is also
    found by the object's name, but then only with the same credentials: others may lead to another cluster.
    """

    def __init__(self, client: Client, subject: str) -> None:
        self._client = client
        # A dry run also reads the notes of real tasks. A real task never reads those of a dry run.
        subjects = [f"{subject} in a dry run", subject] if client.dry_run else [subject]
        self._prefixes = [f"{OBJECTS}{name}/" for name in subjects]

    def prefetch(self) -> None:
        """Call it before the task's first write, if the task reads these notes after that."""
        for prefix in self._prefixes:
            self._client.notes.prefetch(prefix)

    def get(self, identity: Identity | None, obj: Object | None) -> Any:
        found = (self._client.notes.get(prefix + key) for prefix in self._prefixes for key in self._keys(identity, obj))
        return next((each for each in found if each is not None), None)

    def put(self, identity: Identity | None, obj: Object | None, value: object) -> None:
        for key in self._keys(identity, obj):
            self._client.notes.put(self._prefixes[0] + key, value)

    def delete(self, identity: Identity, obj: Object | None) -> None:
        self._client.notes.delete(*(self._prefixes[0] + key for key in self._keys(identity, obj)))

    def identities(self) -> list[Identity]:
        starts = (f"{prefix}{self._client.login_id}/" for prefix in self._prefixes)
        return [Identity(*key.split("/")[-4:]) for start in starts for key in self._client.notes.keys_under(start)]

    def _keys(self, identity: Identity | None, obj: Object | None) -> list[str]:
        by_name = identity and "/".join((self._client.login_id, *identity))
        return list(filter(None, (dig(obj, "metadata", "uid"), by_name)))


def wanted_objects(client: Client) -> ObjectNotes:
    """The objects that a task of this run has written, or found to be as it wanted. None of them is pruned."""
    return ObjectNotes(client, "wanted")
