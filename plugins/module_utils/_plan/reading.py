"""Answers reads, lists and discovery from the plan."""

from __future__ import annotations

from .._errors import ApiError, NoRightError, NotServedError
from .._http.calls import Call, Reply
from .._input.matching import has_field_values, has_labels
from .._kinds.address import Address
from .._kinds.crds import defined_by
from .._kinds.kinds import CRDS, traits_of_object
from .._kinds.resource import Resource, group_of
from .._objects import Object, dig
from .._waiting.feed import key_of
from .replies import answer, not_found
from .subresources import as_subresource
from .view import View


def read(view: View, call: Call, address: Address) -> Reply:
    entry = view.entry(address)
    if entry is None or (address.subresource == "log" and not entry.is_new):
        try:
            reply = view.real.send(call)
        except NoRightError as error:
            view.raise_if_real(error)
            raise not_found(view.real, call, address) from None
        if not address.subresource:
            view.note_read(address, reply.json())
        return reply
    try:
        # The plan has the answer. The server is asked only to learn whether these credentials may read the object.
        if address.subresource:
            view.real.send(call)
        else:
            view.really_stored(address)
    except ApiError as error:
        view.raise_if_real(error)
    if entry.obj is None:
        raise not_found(view.real, call, address)
    if address.subresource == "log":
        view.real.warn(f"{address._replace(subresource='')} is only planned, so its log is not known.")
        return answer(call, None)._replace(content=b"")
    return answer(call, as_subresource(view, address, in_version(view, address.resource, entry.obj)))


def list_objects(view: View, call: Call, collection: Address) -> Reply:
    """The server's list, with planned objects in place of the real ones. All planned objects come on the last page."""
    if view.store.is_empty:
        return view.real.send(call)
    try:
        page = view.real.send(call).json()
    except ApiError as error:
        if isinstance(error, NotServedError) and not view.crd_entry(collection.resource):
            raise
        view.raise_if_real(error)
        page = {"metadata": {}}
    planned, real = view.store.all_in(collection), page.get("items") or []
    namespaces = {key_of(obj)[0] for obj in real}
    hidden = {each for each in namespaces if view.hides_real(collection._replace(namespace=each))}
    items = [obj for obj in real if key_of(obj) not in planned and key_of(obj)[0] not in hidden]
    if not dig(page, "metadata", "continue"):
        objects = (each.obj for each in planned.values() if each.obj and _is_selected(each.obj, call.query or {}))
        items += [in_version(view, collection.resource, obj) for obj in objects]
    return answer(call, {**page, "items": sorted(items, key=lambda obj: "/".join(key_of(obj)))})


def discover(view: View, call: Call, api_version: str) -> Reply:
    """The server's discovery of one API version, with the kinds of planned CRDs added or removed."""
    group = group_of(api_version)
    crds = view.store.all_in(Address(CRDS), f".{group}")
    if not crds:
        return view.real.send(call)
    try:
        served = view.real.send(call).json().get("resources") or []
    except NotServedError:
        served = []
    entries = [each for each in served if ("", f"{each['name'].partition('/')[0]}.{group}") not in crds]
    for crd in (each.obj for each in crds.values() if each.obj):
        entries += (entry for each in defined_by(crd) if each.api_version == api_version for entry in _entries(each))
    return answer(call, {"resources": entries})


def discover_groups(view: View, call: Call) -> Reply:
    groups = {
        each["name"]: [one["groupVersion"] for one in each["versions"]]
        for each in view.real.send(call).json()["groups"]
    }
    for (_, name), entry in view.store.all_in(Address(CRDS)).items():
        group = name.partition(".")[2]
        versions = [*groups.get(group, ()), *(each.api_version for each in defined_by(entry.obj or {}))]
        served = (
            each for each in versions if discover(view, call._replace(path=f"/apis/{each}"), each).json()["resources"]
        )
        groups[group] = list(dict.fromkeys(served))
    listed = [
        {"name": name, "versions": [{"groupVersion": each} for each in versions]} for name, versions in groups.items()
    ]
    return answer(call, {"groups": [each for each in listed if each["versions"]]})


def in_version(view: View, resource: Resource, obj: Object) -> Object:
    """The planned object with this resource's apiVersion. Its fields are not converted."""
    if obj["apiVersion"] != resource.api_version and not resource.custom:
        view.real.warn(f"A planned {resource.kind} is shown with the fields of {obj['apiVersion']}.")
    return {**obj, "apiVersion": resource.api_version}


def _is_selected(obj: Object, query: Object) -> bool:
    labels, fields = query.get("labelSelector") or "", query.get("fieldSelector") or ""
    return has_labels(obj, labels) and has_field_values(obj, fields, traits_of_object(obj).selectable_fields(obj))


def _entries(resource: Resource) -> list[Object]:
    """The entries that discovery would have for this kind and its subresources."""
    entry = {"kind": resource.kind, "namespaced": resource.namespaced, "shortNames": resource.other_names}
    return [
        {**entry, "name": name}
        for name in (resource.plural, *(f"{resource.plural}/{subresource}" for subresource in resource.subresources))
    ]
