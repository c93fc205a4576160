"""Has the server validate a planned object and fill in its defaults, wherever it can."""

from __future__ import annotations

import json
import secrets
from typing import Any

from .._changes.bodies import as_new
from .._changes.write import NotValidatedError, not_validated
from .._compare import same
from .._errors import ApiError, ForbiddenError, NoRightError, NotServedError
from .._http.calls import CONTENT_TYPES, JSON, Call
from .._kinds.address import Address
from .._kinds.kinds import PODS, traits_of
from .._kinds.placeholders import placeholders_from, without_values_at
from .._merging.merge import merge_patch_between
from .._objects import Object, content, dig, given, graft, without_metadata
from .custom import checked_against_its_crd
from .outcomes import with_fixed_fields
from .refusals import may_pass_for_real, object_named_in
from .replies import refused
from .view import View

# A dry run is sent to this namespace in place of one that is only planned.
SPARE_NAMESPACE = "default"
NAME = ("metadata", "name")
POD_SECURITY = "pod-security.kubernetes.io/enforce"


def validated_creation(view: View, call: Call, address: Address) -> Object:
    """The object as the server would create it. If the server cannot say, it is the body, with a warning."""
    try:
        return _created_elsewhere(view, call, address)
    except NotValidatedError as why:
        view.check_rights(call)
        return _not_validated(view, call, address, as_new(call.body), why)


def validated_update(view: View, call: Call, address: Address, live: Object, wanted: Object, *, is_new: bool) -> Object:
    """`wanted` with the server's defaults, where `live` is the planned object before this write."""
    if same(content(live), content(wanted)) or address.subresource not in ("", "scale"):
        return wanted
    whole, traits = address._replace(subresource=""), traits_of(*address.identity[:2])
    wanted = traits.tidy_update(wanted, live)
    try:
        validated = _as_if_created(view, call, whole, wanted) if is_new else _as_if_patched(view, call, whole, wanted)
    except NotValidatedError as why:
        validated = _not_validated(view, call, whole, wanted, why)
    _refuse_immutable_changes(view, call, address, live, graft(validated, NAME, dig(wanted, *NAME)))
    owners = given({"managedFields": wanted["metadata"].get("managedFields")})
    return with_fixed_fields(address, {**validated, "metadata": {**validated["metadata"], **owners}}, wanted)


def _as_if_patched(view: View, call: Call, address: Address, wanted: Object) -> Object:
    """Validates by the dry run of one patch, which takes the real object to where all the planned writes would."""
    _require_real_kind(view, address)
    try:
        patch = merge_patch_between(content(view.really_stored(address)) or {}, content(wanted) or {})
        patch = without_metadata(patch, "deletionTimestamp", "deletionGracePeriodSeconds")
        as_patch = _plain(call, "PATCH", patch)._replace(path=address.path, content_type=CONTENT_TYPES["merge"])
        return view.real.send(as_patch).json()
    except ApiError as error:
        if may_pass_for_real(view.store, error) or error.code == 404 or isinstance(error, NoRightError):
            raise NotValidatedError(str(error).rstrip(".")) from None
        raise


def _as_if_created(view: View, call: Call, address: Address, wanted: Object) -> Object:
    """Validates an object that only the plan has, by the dry run of creating it as it would now be."""
    made_up = traits_of(*address.identity[:2]).placeholders
    body = without_values_at(without_metadata(as_new(wanted), "managedFields"), made_up)
    return placeholders_from(wanted, _created_elsewhere(view, _plain(call, "POST", body), address), made_up)


def _created_elsewhere(view: View, call: Call, address: Address) -> Object:
    """The server's dry run of a creation.

    If the name is still taken or the namespace is only planned, it uses a spare name or namespace. The reply gets the
    real ones back.
    """
    _require_real_kind(view, address)
    namespace = view.namespace_entry(address)
    spare = address._replace(namespace=SPARE_NAMESPACE) if namespace and namespace.is_new else address
    labels = dig(namespace and namespace.obj, "metadata", "labels", default={})
    if address.identity[:2] == (PODS.group, PODS.kind) and POD_SECURITY in labels:
        view.real.warn(f"{address} was not checked against the Pod Security that its namespace would have.")
    if address.name and (spare != address or _is_taken(view, address)):
        spare = spare._replace(name=_spare_name(address.name))
    metadata = {**call.body["metadata"], **given({"name": spare.name, "namespace": spare.namespace})}
    path = spare._replace(name=None).path if call.method == "POST" else spare.path
    try:
        text = view.real.send(call._replace(path=path, body={**call.body, "metadata": metadata})).text()
    except ApiError as error:
        words = str(error).replace(spare.name or "", address.name or "")
        if (
            may_pass_for_real(view.store, error)
            or isinstance(error, NotServedError)
            or (spare != address and _may_be_about(spare, error))
        ):
            raise NotValidatedError(words.rstrip(".")) from None
        raise type(error)(words, error.status or {}) from None
    created: Object = json.loads(text.replace(spare.name or "", address.name or ""))
    return graft(created, ("metadata", "namespace"), address.namespace) if address.namespace else created


def _spare_name(name: str) -> str:
    """A random name that starts and ends as `name` does and keeps a long one's length, so a bad name still fails."""
    return name[0] + secrets.token_hex(4) + name[9 if len(name) > 40 else 1 :]


def _may_be_about(spare: Address, error: ApiError) -> bool:
    """Whether the spare name or namespace may have caused the refusal, so that the real run would not get it."""
    if named := object_named_in(error):
        return named[0] == "default" or "ResourceQuota" in named[1]
    return isinstance(error, ForbiddenError) or (not spare.namespace and "metadata.name" in str(error))


def _is_taken(view: View, address: Address) -> bool:
    try:
        return view.really_stored(address) is not None
    except ForbiddenError:
        return True


def _require_real_kind(view: View, address: Address) -> None:
    if view.crd_entry(address.resource):
        raise NotValidatedError(f"the CRD of {address.resource.kind} is only planned")


def _plain(call: Call, method: str, body: Any) -> Call:
    """The call with another method and a JSON body. It loses `force`, which only an apply takes."""
    return call._replace(method=method, body=body, content_type=JSON, query={**(call.query or {}), "force": None})


def _not_validated(view: View, call: Call, address: Address, obj: Object, why: Exception) -> Object:
    view.real.warn(not_validated(str(why)))
    return checked_against_its_crd(view, call, address, obj) if address.resource.custom else obj


def _refuse_immutable_changes(view: View, call: Call, address: Address, live: Object, wanted: Object) -> None:
    """Raises if the write changes an immutable field.

    The server has seen only the result, and not the planned `live`.
    """
    traits = traits_of(*address.identity[:2])
    sealed = [(field,) for field in (*traits.string_maps, "immutable")] if live.get("immutable") is True else []
    for path in (NAME, *traits.immutable, *sealed):
        was, will_be = dig(live, *path), dig(wanted, *path)
        # A value that the server made up may come and go.
        if not same(was, will_be) and not (path in traits.placeholders and None in (was, will_be)):
            field = ".".join(path)
            cause = {"reason": "FieldValueInvalid", "field": field, "message": "field is immutable"}
            raise refused(view.real, call, 422, f"{field}: field is immutable", causes=[cause])
