"""The replica count of an applied object, where managedFields alone would give a wrong result."""

from __future__ import annotations

from contextlib import suppress

from .._cluster.openapi import crd_of
from .._cluster.target import Target
from .._errors import KubeError
from .._merging.fields import Fields
from .._merging.history import owned_fields
from .._objects import FieldPath, Object, dig, graft
from .patch import send_patch
from .pins import pinned

SCALE_REPLICAS = ("spec", "replicas")


def get_replicas_path(target: Target) -> FieldPath | None:
    """The field that the scale subresource writes, or None if the kind has no such subresource."""
    if "scale" not in target.resource.subresources:
        return None
    if not target.resource.custom:
        return SCALE_REPLICAS
    for version in dig(crd_of(target), "spec", "versions", default=()):
        path = dig(version, "subresources", "scale", "specReplicasPath")
        if path and target.resource.api_version.endswith(f"/{version['name']}"):
            return tuple(path.split(".")[1:])
    return SCALE_REPLICAS


def has_field(fields: Fields, path: FieldPath) -> bool:
    return dig(fields, *(f"f:{name}" for name in path)) is not None


def with_live_count(body: Object, live: Object, path: FieldPath) -> Object:
    """The body with the live count at `path`, if it has a `spec` that gives none."""
    is_omitted = isinstance(body.get(path[0]), dict) and dig(body, *path) is None
    return graft(body, path, dig(live, *path)) if is_omitted and dig(live, *path) is not None else body


def is_scaled_without_owner(target: Target, live: Object, path: FieldPath) -> bool:
    """Whether the count was set through the scale subresource, although no field manager owns it.

    A Scale omits `replicas: 0`, so the server takes that write for the removal of the field, and drops all its owners.
    It records no owner for later scales either. A count that may be the kind's default does not show a scale.
    """
    entries, count = dig(live, "metadata", "managedFields"), dig(live, *path)
    if not entries or any(has_field(owned_fields(entry), path) for entry in entries):
        return False
    return count == 0 if target.resource.custom else count not in (None, 1)


def claim_zero_replicas(scale_target: Target, scale: Object) -> Object:
    """Records our field manager as the owner of a count that we have just set to 0, and returns the Scale.

    Otherwise `apply` could not tell this write from a person's `kubectl scale`. A failure only costs that a `force`.
    """
    if dig(scale, *SCALE_REPLICAS) or scale_target.client.dry_run:
        return scale
    api_version, kind = scale_target.address.body_type
    body = {"apiVersion": api_version, "kind": kind, "metadata": {"name": scale_target.name}, "spec": {"replicas": 0}}
    with suppress(KubeError):
        return send_patch(scale_target, pinned(body, scale, ("resourceVersion",)), "apply")
    return scale
