"""Converts between a planned object and its subresources."""

from __future__ import annotations

from .._cluster.openapi import crd_of
from .._input.selectors import label_selector
from .._kinds.address import Address
from .._kinds.subresources import subresource_traits_of
from .._objects import FieldPath, Object, dig, given, graft
from .view import View


def as_subresource(view: View, address: Address, obj: Object) -> Object:
    """What the server shows at this address: a Scale, or else the whole object."""
    if not subresource_traits_of(address.subresource).is_own_object:
        return obj
    api_version, kind = address.body_type
    keys = ("name", "namespace", "uid", "resourceVersion", "creationTimestamp")
    selector = None if address.resource.custom else dig(obj, "spec", "selector")
    terms = selector and ",".join(sorted(label_selector(selector).split(",")))
    return {
        "apiVersion": api_version,
        "kind": kind,
        "metadata": given({key: obj["metadata"].get(key) for key in keys}),
        "spec": {"replicas": dig(obj, *_stored_at(view, address), default=0)},
        "status": given({"replicas": dig(obj, "status", "replicas", default=0), "selector": terms}),
    }


def with_subresource(view: View, address: Address, obj: Object, written: Object) -> Object:
    """The whole object after `written` was sent to its subresource."""
    if address.subresource == "binding":
        return graft(obj, ("spec", "nodeName"), dig(written, "target", "name"))
    traits = subresource_traits_of(address.subresource)
    value = dig(written, *traits.path, default=0 if traits.is_count else None)
    return graft(obj, _stored_at(view, address), value) if traits.path else obj


def _stored_at(view: View, address: Address) -> FieldPath:
    """Where the object keeps the subresource's value. A CRD chooses that path for its scale."""
    traits = subresource_traits_of(address.subresource)
    if traits.is_count and address.resource.custom:
        versions = dig(crd_of(view.target(address)), "spec", "versions", default=())
        for path in filter(None, (dig(each, "subresources", "scale", "specReplicasPath") for each in versions)):
            return tuple(path.split(".")[1:])
    return traits.path
