"""The objects of a plan, as notes in the run's memory."""

from __future__ import annotations

from typing import NamedTuple

from .._kinds.address import Address
from .._kinds.resource import Resource
from .._memory import OBJECTS, Notes
from .._objects import Object


class Entry(NamedTuple):
    """What the plan knows of one object."""

    # It is None if the object would have been deleted.
    obj: Object | None
    # Whether the object owes nothing to a real one: the server has none of this name, or that would be deleted.
    is_new: bool


class Store:
    """An object's key is objects/PLURAL.GROUP/NAMESPACE/NAME. None of these parts can hold a slash."""

    def __init__(self, notes: Notes) -> None:
        self._notes = notes

    @property
    def is_empty(self) -> bool:
        return not self._notes.get("has objects")

    @property
    def is_in_doubt(self) -> bool:
        return bool(self._notes.get("is in doubt"))

    @property
    def has_deletions(self) -> bool:
        return bool(self._notes.get("has deletions"))

    def doubt(self) -> None:
        self._notes.put("is in doubt", True)

    def get(self, address: Address) -> Entry | None:
        return self._entry(_key(address))

    def all_in(self, collection: Address, ending: str = "") -> dict[tuple[str, str], Entry]:
        """The entries of a collection, by namespace and name. With `ending`, only those whose names end in it."""
        prefix = _prefix(collection.resource) + (f"{collection.namespace}/" if collection.namespace else "")
        entries = {key: self._entry(key) for key in self._notes.keys_under(prefix) if key.endswith(ending)}
        return {_namespace_and_name(key): entry for key, entry in entries.items() if entry}

    def put(self, address: Address, entry: Entry) -> None:
        self._notes.put(_key(address), entry)
        self._notes.put("has objects", True)
        if entry.obj is None:
            self._notes.put("has deletions", True)

    def forget(self, address: Address) -> None:
        self._notes.delete(_key(address))

    def forget_namespace(self, name: str) -> None:
        self._notes.delete(*(key for key in self._notes.keys_under(OBJECTS) if _namespace_and_name(key)[0] == name))

    def forget_kind(self, resource: Resource) -> None:
        self._notes.delete(*self._notes.keys_under(_prefix(resource)))

    def _entry(self, key: str) -> Entry | None:
        noted = self._notes.get(key)
        return Entry(*noted) if noted else None


def _prefix(resource: Resource) -> str:
    return f"{OBJECTS}{resource.plural}.{resource.group}/"


def _key(address: Address) -> str:
    return f"{_prefix(address.resource)}{address.namespace or ''}/{address.name or ''}"


def _namespace_and_name(key: str) -> tuple[str, str]:
    namespace, name = key.split("/")[-2:]
    return namespace, name
