"""What a write would make of a planned object, before the server has filled in its defaults."""

from __future__ import annotations

from .._cluster.openapi import crd_of, schema_of
from .._http.calls import CONTENT_TYPES, Call
from .._kinds.address import Address
from .._merging.json_patch import json_patched
from .._merging.ownership import Writer, applied
from .._merging.patches import merge_patched, strategically_patched
from .._objects import Object, dig, given, is_terminating, without
from .._times import format_time, now
from .replies import refused
from .subresources import as_subresource, with_subresource
from .view import View

# The metadata that only the server sets. An update keeps the live values.
FIXED = ("uid", "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds", "resourceVersion")


def writer_of(call: Call, address: Address) -> Writer:
    operation = "Apply" if call.content_type == CONTENT_TYPES["apply"] else "Update"
    return Writer(dig(call.query, "fieldManager", default="kube.api"), operation, address.subresource)


def updated(view: View, call: Call, address: Address, live: Object) -> Object:
    """The planned object after this PUT or PATCH, or this write to a subresource."""
    try:
        written = _written(view, call, address, as_subresource(view, address, live))
        check_pins(view, call, live, dig(written, "metadata", default={}))
    except (ValueError, AttributeError) as error:
        raise refused(view.real, call, 422, str(error)) from None
    if address.subresource:
        return with_subresource(view, address, live, written)
    metadata = {**given({"managedFields": live["metadata"].get("managedFields")}), **written.get("metadata", {})}
    whole = {**written, "metadata": metadata}
    return with_fixed_fields(address, whole, live)


def with_fixed_fields(address: Address, obj: Object, live: Object) -> Object:
    """The object with what an update cannot change taken from `live`: the server's metadata, and mostly the status."""
    metadata = {**without(obj["metadata"], *FIXED), **given({key: live["metadata"].get(key) for key in FIXED})}
    if address.resource.custom and "status" not in address.resource.subresources:
        return {**obj, "metadata": metadata}
    return {**without(obj, "status"), "metadata": metadata, **given({"status": live.get("status")})}


def deleted(view: View, call: Call, live: Object) -> Object | None:
    """The object after a deletion: None, or the terminating object if a finalizer may hold it.

    Kubernetes soon removes its own finalizers, so only those of others count.
    """
    options = dig(call.body, "deleteOptions", default=call.body)
    check_pins(view, call, live, dig(options, "preconditions", default={}))
    finalizers = dig(live, "metadata", "finalizers", default=())
    if all("kubernetes.io/" in each or "/" not in each for each in finalizers):
        return None
    deletion = {"deletionTimestamp": format_time(now(), "seconds"), "deletionGracePeriodSeconds": 0}
    return live if is_terminating(live) else {**live, "metadata": {**live["metadata"], **deletion}}


def check_pins(view: View, call: Call, live: Object, pins: Object) -> None:
    if any(pins.get(key) not in (None, "", live["metadata"].get(key)) for key in ("uid", "resourceVersion")):
        raise refused(view.real, call, 409, "the object has been modified")


def _written(view: View, call: Call, address: Address, shown: Object) -> Object:
    if call.method != "PATCH":
        return dict(call.body)
    if call.content_type == CONTENT_TYPES["json"]:
        return dict(json_patched(shown, call.body))
    if call.content_type == CONTENT_TYPES["merge"]:
        return dict(merge_patched(shown, call.body))
    schema = schema_of(view.target(address))
    if call.content_type == CONTENT_TYPES["strategic"]:
        if address.resource.custom and crd_of(view.target(address)):
            raise refused(view.real, call, 415, "a custom resource takes no strategic merge patch")
        return dict(strategically_patched(shown, call.body, schema))
    check_pins(view, call, shown, call.body["metadata"])
    after, taken = applied(shown, call.body, writer_of(call, address), schema)
    if taken and not dig(call.query, "force"):
        causes = [
            {"reason": "FieldManagerConflict", "message": f'conflict with "{manager}"', "field": path}
            for path, manager in taken
        ]
        raise refused(view.real, call, 409, "the apply has conflicts", causes=causes)
    return after
