"""Adds a write to the plan. The server's own dry run answers wherever the plan has not touched the object."""

from __future__ import annotations

import secrets
import uuid
from contextlib import suppress

from .._cluster.openapi import schema_of
from .._compare import same
from .._errors import ApiError, ForbiddenError
from .._http.calls import Call, Reply
from .._kinds.address import Address
from .._kinds.kinds import NAMESPACES
from .._merging.ownership import owners_after
from .._objects import Object, content, dig, graft, is_terminating, without
from .._times import format_time, now
from .outcomes import deleted, updated, writer_of
from .reading import in_version, list_objects
from .refusals import may_pass_for_real
from .replies import answer, not_found, refused
from .store import Entry
from .subresources import as_subresource, with_subresource
from .validation import validated_creation, validated_update
from .view import FIRST_VERSION, GONE, View

VERSION = ("metadata", "resourceVersion")


def write(view: View, call: Call, address: Address) -> Reply:
    entry = view.entry(address)
    if entry is None and not view.crd_entry(address.resource):
        try:
            return _on_the_server(view, call, address)
        except ApiError as error:
            if not may_pass_for_real(view.store, error):
                raise
    elif not entry or entry.obj:
        view.check_rights(call)
    if entry is None:
        real = view.really_stored(address) if address.name else None
        entry = Entry(real, is_new=real is None)
    after = _in_the_plan(view, call, address, entry)
    return _recorded(view, call, address, entry, after)


def delete_all(view: View, call: Call, collection: Address) -> Reply:
    """Plans the deletion of a collection. The server's dry run still checks the request, if the collection is real."""
    if not view.hides_real(collection):
        view.real.send(call)
    query = without(call.query or {}, "limit")
    listing = list_objects(view, Call("GET", call.path, call.purpose, query, secret=call.secret), collection).json()
    to_delete = listing.get("items", [])[: dig(call.query, "limit")]
    for obj in to_delete:
        address = view.target(collection).member(obj).address
        whole = {"apiVersion": collection.resource.api_version, "kind": collection.resource.kind, **obj}
        _recorded(view, call, address, view.store.get(address) or Entry(whole, False), deleted(view, call, whole))
    return answer(call, {"items": to_delete})


def _on_the_server(view: View, call: Call, address: Address) -> Reply:
    reply = view.real.send(call)
    if not (_removes(call) or address.subresource in ("scale", "binding")):
        after = reply.json()
        before = view.really_stored(address) if view.has_read(address) else None
        return _recorded(view, call, address, Entry(before, is_new=not dig(after, *VERSION)), after)
    # The reply to a deletion, a scale or a binding is not the object, so the object is worked out from the stored one.
    with suppress(ForbiddenError):
        if live := view.really_stored(address):
            written = call.body if address.subresource == "binding" else reply.json()
            changed = deleted(view, call, live) if _removes(call) else with_subresource(view, address, live, written)
            planned = _recorded(
                view, call, address, Entry(live, is_new=False), _with_owners(view, call, address, live, changed)
            )
            return reply if _removes(call) else planned
    return reply


def _in_the_plan(view: View, call: Call, address: Address, entry: Entry) -> Object | None:
    if entry.obj is None:
        return _created(view, call, address)
    live = in_version(view, address.resource, entry.obj)
    if _removes(call):
        return deleted(view, call, live)
    if call.method == "POST" and not address.subresource:
        raise refused(
            view.real, call, 409, f'{address.resource.plural} "{address.name}" already exists', "AlreadyExists"
        )
    wanted = updated(view, call, address, live)
    validated = validated_update(view, call, address, live, wanted, is_new=entry.is_new)
    return _with_owners(view, call, address, live, validated)


def _created(view: View, call: Call, address: Address) -> Object:
    creates = call.method != "PATCH" or writer_of(call, address).operation == "Apply"
    if view.namespace_entry(address) == GONE:
        raise not_found(view.real, call, Address(NAMESPACES, None, address.namespace))
    if _removes(call) or address.subresource or not creates or (call.method == "PUT" and address.resource.custom):
        raise not_found(view.real, call, address)
    if address.namespace and not view.namespace_entry(address) and view.crd_entry(address.resource):
        with suppress(ForbiddenError):
            view.target(Address(NAMESPACES, None, address.namespace)).read()
    created = validated_creation(view, call, address)
    if "uid" in created["metadata"]:
        return created
    made_up = {
        "name": address.name or created["metadata"]["generateName"] + secrets.token_hex(3)[:5],
        "uid": str(uuid.uuid4()),
        "creationTimestamp": format_time(now(), "seconds"),
    }
    kept_apart = ["status"] if "status" in address.resource.subresources else []
    created = {**without(created, *kept_apart), "metadata": {**created["metadata"], **made_up}}
    return _with_owners(view, call, address, {}, created) or created


def _with_owners(view: View, call: Call, address: Address, before: Object, after: Object | None) -> Object | None:
    """`after` with its managedFields brought up to date, as a later apply needs to know who wrote what."""
    if after is None or _removes(call):
        return after
    writer, schema = writer_of(call, address), schema_of(view.target(address).parent)
    listed = call.body if writer.operation == "Apply" else None
    return graft(after, ("metadata", "managedFields"), owners_after(before, after, writer, schema, listed))


def _recorded(view: View, call: Call, address: Address, entry: Entry, after: Object | None) -> Reply:
    """Puts the write's result into the plan, and returns the reply that the server would give."""
    if after is not None:
        after = graft(after, VERSION, _next_version(entry.obj, after))
        address = address._replace(name=address.name or after["metadata"]["name"])
    is_released = after and is_terminating(after) and _removes_at_once(view, call, after)
    # A call that would be a dry run even in the real run, such as a preview, leaves the plan as it is.
    if not call.dry_run:
        view.record(address, GONE if after is None or is_released else Entry(after, entry.is_new))
    return answer(call, as_subresource(view, address, after) if after else {"kind": "Status", "status": "Success"})


def _next_version(before: Object | None, after: Object) -> str:
    version = dig(before or after, *VERSION)
    if not version:
        return FIRST_VERSION
    return str(version) if before and same(content(before), content(after)) else str(int(version) + 1)


def _removes_at_once(view: View, call: Call, terminating: Object) -> bool:
    return not dig(terminating, "metadata", "finalizers") or (_removes(call) and view.waits)


def _removes(call: Call) -> bool:
    return call.method == "DELETE" or (call.method == "POST" and call.path.endswith("/eviction"))
