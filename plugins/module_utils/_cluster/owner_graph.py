"""Follows ownerReferences upwards, to predict what the garbage collector deletes."""

from __future__ import annotations

from collections.abc import Set as AbstractSet

from .._http.client import Client
from .._kinds.resource import group_of
from .._objects import Object, dig
from .discovery import Discovery
from .target import Target


def get_owner_references(obj: Object | None) -> list[Object]:
    return list(dig(obj, "metadata", "ownerReferences", default=()))


class OwnerGraph:
    """The owners that have been read so far. Each is read once."""

    def __init__(self, client: Client, discovery: Discovery) -> None:
        self._client, self._discovery = client, discovery
        self._owners: dict[str, Object | None] = {}

    def locate_owner(self, reference: Object, namespace: str | None) -> Target | None:
        """The owner of a dependent in `namespace`. None if the garbage collector cannot resolve `reference` either."""
        api_version, kind = reference["apiVersion"], reference["kind"]
        resource = self._discovery.find(api_version, kind) or self._discovery.find_in_group(group_of(api_version), kind)
        if resource is None or (resource.namespaced and not namespace):
            return None
        return Target(self._client, resource, namespace if resource.namespaced else None, reference["name"])

    def read_owner(self, owner: Target) -> Object | None:
        if owner.path not in self._owners:
            self._owners[owner.path] = owner.uncached().find()
        return self._owners[owner.path]

    def find_deleted_ancestors(
        self, obj: Object, deleted_uids: AbstractSet[str], retained_uids: AbstractSet[str] = frozenset()
    ) -> set[str] | None:
        """The `deleted_uids` with which `obj` is collected, or None if it has no owner or one that survives.

        The set is empty if its owners are already absent. The objects with `retained_uids` survive in any case.
        """
        references = get_owner_references(obj)
        ancestors: set[str] = set()
        for reference in references:
            uid = reference["uid"]
            if uid in deleted_uids:
                ancestors.add(uid)
                continue
            target = None if uid in retained_uids else self.locate_owner(reference, obj["metadata"].get("namespace"))
            if target is None:
                return None
            owner = self.read_owner(target)
            if owner and owner["metadata"].get("uid") == uid:
                # A cycle of owners is never collected, so `uid` counts as retained further up.
                inherited = self.find_deleted_ancestors(owner, deleted_uids, {*retained_uids, uid})
                if inherited is None:
                    return None
                ancestors |= inherited
        return ancestors if references else None
