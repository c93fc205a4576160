"""Keeps the garbage collector from deleting data together with its owner.

Removing the dependent's ownerReference first would not be safe: its controller may add it again before the owner is
deleted. So the dependent gets a second ownerReference, to itself, as the garbage collector keeps an object while one
owner exists. Both references are removed once the owner has gone.
"""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass

from .._cluster.listing import list_all
from .._cluster.owner_graph import OwnerGraph, get_owner_references
from .._cluster.target import Target
from .._errors import ForbiddenError, KubeError
from .._kinds.kinds import CLAIMS, CRDS, NAMESPACES, PODS, VOLUMES
from .._objects import Object, controller_of, dig, graft, is_terminating
from .._waiting.goals import gone
from .._waiting.waiting import subjects_of, wait_for
from .commit import commit_unreported
from .patch import patch_pinned
from .write import OnAnyObject

# The longest wait, in seconds, for the owners to go. After it the self-references stay, which loses nothing.
MAX_RELEASE_TIMEOUT = 10
Dependent = tuple[Target, Object]


class DependentRetention:
    """Call protect_dependents() before each owner's deletion, and release_dependents() after the last."""

    def __init__(self, graph: OwnerGraph, *, retains_data: bool, listed: Sequence[Dependent] = ()) -> None:
        """The `listed` objects are retained whatever their kind, and also without `retains_data`."""
        self._graph, self._retains_data = graph, retains_data
        self._listed = [(target, obj) for target, obj in listed if get_owner_references(obj)]
        self._owned_by_collection: dict[str, list[Dependent]] = {}
        # Each protected dependent by its uid, with the deleted object that it would have been collected with.
        self._protected: dict[str, tuple[Dependent, Target]] = {}
        self.deleted_uids: set[str] = set()

    def protect_dependents(self, owner: Target, live: Object) -> None:
        """Raises ForbiddenError if the user lacks a right for this. The owner must not be deleted then."""
        deleted_uids = self.deleted_uids | {live["metadata"].get("uid", owner.path)}
        protected = dict(self._protected)
        for target, obj in self._list_candidates(owner, live):
            uid = obj["metadata"].get("uid", target.path)
            if uid not in protected and self._is_collected(obj, deleted_uids, set(protected), owner, live):
                commit_unreported(target, _AddSelfReference())
                protected[uid] = (target, obj), owner
        self.deleted_uids, self._protected = deleted_uids, protected

    def release_dependents(self, wait_timeout: float) -> None:
        """Removes the protected dependents' references. A failure is only a warning, as they are safe either way."""
        started = time.monotonic()
        for (target, obj), deleted in self._protected.values():
            remedy = " It may hold data. prune_data: true deletes such dependents." if target.traits.holds_data else ""
            target.client.warn(f"{target} stays, although it depends on the deleted {deleted}.{remedy}")
            references = _get_other_owners(obj)
            try:
                if not target.client.dry_run:
                    self._wait_for_owners(target, references, min(wait_timeout, MAX_RELEASE_TIMEOUT), started)
                commit_unreported(target, _RemoveReferences(frozenset(reference["uid"] for reference in references)))
            except KubeError as error:
                target.client.warn(f"{target} keeps an ownerReference to itself, which protects it. {error}")

    def _wait_for_owners(self, target: Target, references: list[Object], timeout: float, started: float) -> None:
        owners = ((self._graph.locate_owner(reference, target.namespace), reference) for reference in references)
        goals = [(owner, gone({"metadata": reference})) for owner, reference in owners if owner]
        wait_for(subjects_of(goals), timeout, started)

    def _is_collected(
        self, obj: Object, deleted_uids: set[str], retained_uids: set[str], owner: Target, live: Object
    ) -> bool:
        # An interrupted run may have left a self-reference.
        dependent = graft(obj, ("metadata", "ownerReferences"), _get_other_owners(obj))
        with _get_permission_policy(owner, live):
            return bool(self._graph.find_deleted_ancestors(dependent, deleted_uids, retained_uids))
        return False

    def _list_candidates(self, owner: Target, live: Object) -> Iterator[Dependent]:
        yield from self._listed
        if not self._retains_data:
            return
        # A namespaced owner has dependents only in its own namespace.
        for resource in (CLAIMS,) if owner.namespace else (NAMESPACES, CRDS, VOLUMES, CLAIMS):
            collection = owner.related(resource).uncached()
            if collection.path not in self._owned_by_collection:
                with _get_permission_policy(owner, live):
                    self._owned_by_collection[collection.path] = _list_owned(collection)
            yield from self._owned_by_collection.get(collection.path, ())


def _get_permission_policy(owner: Target, live: Object) -> AbstractContextManager[None]:
    """Ignores a forbidden read, unless a controller may have made `owner` an owner of data.

    Otherwise pruning a ConfigMap or a Service would need the right to list claims.
    """
    deletes_claims = dig(live, "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted") == "Delete"
    return nullcontext() if owner.resource.custom or deletes_claims else suppress(ForbiddenError)


def _list_owned(collection: Target) -> list[Dependent]:
    objects = list_all(collection, {}, metadata_only=True, managed_fields=False).items
    return [
        (collection.member(obj), obj)
        for obj in objects
        if get_owner_references(obj) and not is_terminating(obj) and not _is_ephemeral_claim(obj)
    ]


def _is_ephemeral_claim(obj: Object) -> bool:
    """Whether it is the claim of a pod's `ephemeral` volume, which is declared to last only as long as the pod."""
    controller = controller_of(obj)
    return controller.get("kind") == PODS.kind and bool(obj["metadata"]["name"].startswith(f"{controller['name']}-"))


def _get_other_owners(obj: Object) -> list[Object]:
    return [reference for reference in get_owner_references(obj) if reference["uid"] != obj["metadata"].get("uid")]


def _patch_references(target: Target, live: Object, references: list[Object]) -> Object:
    if references == get_owner_references(live):
        return live
    return patch_pinned(target, live, {"metadata": {"ownerReferences": references or None}}, "merge")


class _AddSelfReference(OnAnyObject):
    def send(self, target: Target, live: Object | None) -> Object | None:
        if live is None:
            return None
        resource, uid = target.resource, live["metadata"]["uid"]
        reference = {"apiVersion": resource.api_version, "kind": resource.kind, "name": target.name, "uid": uid}
        return _patch_references(target, live, [*_get_other_owners(live), reference])


@dataclass(frozen=True)
class _RemoveReferences(OnAnyObject):
    """Removes the self-reference, and the references to `owner_uids`."""

    owner_uids: frozenset[str]

    def send(self, target: Target, live: Object | None) -> Object | None:
        if live is None:
            return None
        references = [reference for reference in _get_other_owners(live) if reference["uid"] not in self.owner_uids]
        return _patch_references(target, live, references)
