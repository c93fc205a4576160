"""The two ways in which Helm writes an object. A plan and a repair use them, so that both end as Helm would."""

from __future__ import annotations

from dataclasses import dataclass

from .._changes.apply import OwnedError, apply_or_name_the_owners, send_apply
from .._changes.bodies import as_new, without_new_nulls
from .._changes.create import post
from .._changes.patch import patch_pinned
from .._changes.pins import pinned
from .._changes.write import Upsert
from .._cluster.openapi import schema_of
from .._cluster.target import Target
from .._errors import KubeError, some
from .._merging.fields import fields_of
from .._merging.merge import Claims, merge_patch_between, merged, without_dropped
from .._objects import Object, without


@dataclass(frozen=True)
class ServerSide(Upsert):
    """Helm 4's default."""

    force: bool = False
    may_go_unpinned = True

    def send(self, target: Target, live: Object | None) -> Object:
        body = pinned(as_new(self.body), live)
        try:
            return apply_or_name_the_owners(target, body, force=self.force)
        except OwnedError as conflict:
            # When a release changes to server-side apply, Helm takes over the fields that it has written before.
            if all(manager == target.manager for _, manager in conflict.owners):
                return send_apply(target, body, force=True)
            owners = some([f"{path} belongs to {manager}" for path, manager in conflict.owners])
            raise KubeError(
                f"Helm could not apply {target}: {owners}. To take them, set force_conflicts: true."
            ) from None


@dataclass(frozen=True)
class ClientSide(Upsert):
    """Helm 3's only way. `earlier` is the object in the last revision's manifest."""

    earlier: Object

    def send(self, target: Target, live: Object | None) -> Object:
        body = without(without_new_nulls(as_new(self.body), None), "status")
        earlier = without(without_new_nulls(as_new(self.earlier), None), "status")
        if live is None:
            return post(target, body)
        if target.resource.custom:
            # Helm does not look at a live custom object.
            return patch_pinned(target, live, merge_patch_between(earlier, body), "merge")
        schema = schema_of(target)
        kept = without_dropped(live, body, Claims(fields_of(earlier, schema), None, []), schema)
        return patch_pinned(target, live, merge_patch_between(live, merged(kept, body, schema)), "merge")
