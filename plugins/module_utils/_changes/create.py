"""Making an object, or confirming that it already has what was asked for."""

from __future__ import annotations

from contextlib import suppress

from .._cluster.target import Target
from .._compare import contains, differences, same, unmet
from .._errors import ApiError, ConflictError, ForbiddenError, KubeError, RejectedError, some, status_of
from .._objects import Object, content, is_terminating, without
from .._results.change import Change
from .bodies import refuse_null_values
from .patch import patch_pinned
from .write import NotValidatedError, Upsert, blind_change, not_validated


class DiffersError(RejectedError):
    """The object exists, but not as it was to be created."""

    def __init__(self, difference: Change) -> None:
        self.difference = difference
        address, live, wanted = difference.address, difference.before, difference.after
        fields = some([each.where for each in differences(content(live), content(wanted))])
        super().__init__(
            f"Could not create {address}: it exists, and differs in {fields}. "
            f"Nothing was written. To change it, use {address.resource.module('patch')} or kube.api.apply.",
            status_of(409, "AlreadyExists", name=str(address.name)),
        )


class Create(Upsert):
    def send(self, target: Target, live: Object | None) -> Object:
        refuse_null_values(target, self.body)
        if live is None:
            return post(target, self.body)
        if is_terminating(live):
            raise KubeError(f"Could not create {target}: one of that name is being deleted. Wait until it is absent.")
        wanted = _as_it_would_be(target, live, self.body)
        if same(content(live), content(wanted)):
            return live
        raise DiffersError(Change(target.address, live, wanted))

    def send_blind(self, target: Target) -> Change:
        try:
            return blind_change(target, self.send(target, None))
        except ConflictError as error:
            why = "These credentials may not read it, so it could not be compared."
            raise KubeError(f"{error} {why}", error.status) from None


class CreateGenerated(Upsert):
    """A create with generateName. Its target is the collection, and each request makes another object."""

    def read(self, target: Target) -> None:
        return None

    def send(self, target: Target, live: Object | None) -> Object:
        refuse_null_values(target, self.body)
        return post(target, self.body)


def post(target: Target, body: Object, *, dry_run: bool = False) -> Object:
    """Creates the object by a POST to its collection. With generateName it is never resent, as that would make two."""
    call = target.call(
        "POST",
        "create" if target.name else "create one of the",
        body=body,
        query=target.write_options,
        repeatable=bool(target.name),
        dry_run=dry_run,
    )
    return target.client.send(call._replace(path=target.collection.path)).json()


def _as_it_would_be(target: Target, live: Object, body: Object) -> Object:
    """The live object with the body laid over it. Where it can, the server's dry run adds defaults and normalises."""
    if opaque := target.traits.unpatchable:
        return {**_merged_locally(target, live, without(body, opaque)), opaque: body.get(opaque, live.get(opaque))}
    if contains(live, body := target.traits.keep(body, live)):
        return live
    # First try a strategic patch, which needs no schema. Only its "no difference" can be trusted: it knows a port by
    # its number alone, and fails on a repeated key.
    with suppress(RejectedError, ForbiddenError):
        if same(content(live), content(patch_pinned(target, live, body, dry_run=True))):
            return live
    from .._cluster.openapi import schema_of
    from .._merging.merge import merge_patch_between, merged

    wanted: Object = merged(live, body, schema_of(target))
    if same(live, wanted):
        return live
    try:
        return patch_pinned(target, live, merge_patch_between(live, wanted), "merge", dry_run=True)
    except (RejectedError, ForbiddenError) as error:
        if "unknown field" in str(error):
            raise
        # An immutable field differs, or we may not patch.
        return _merged_locally(target, live, body)


def _merged_locally(target: Target, live: Object, body: Object) -> Object:
    """The merge without the server. Nulls alone make no difference, as only the server knows their defaults."""
    from .._cluster.openapi import schema_of
    from .._merging.merge import merged

    if all(each.wanted is None for each in unmet(live, body)):
        return live
    return dict(merged(live, body, schema_of(target)))


class CreateUnreadable(Upsert):
    """For a kind that can be created and never read, such as OpenShift's ProjectRequest."""

    def read(self, target: Target) -> None:
        raise ApiError(f"{target.resource.kind} cannot be read.", status_of(405, "MethodNotAllowed"))

    def may_go_blind(self, target: Target, failed_read: ApiError) -> bool:
        return True

    def send_blind(self, target: Target) -> Change:
        # Creating such a kind triggers an action, which may ignore dryRun.
        if target.client.dry_run:
            raise NotValidatedError(not_validated(f"{target.resource.kind} can only be created"))
        try:
            return Change(target.address, None, post(target, self.body))
        except ConflictError as error:
            if error.reason != "AlreadyExists":
                raise
            return Change(target.address, self.body, self.body, counts_as_changed=error.resent)


def creation(target: Target, body: Object) -> Upsert:
    """The Write that creates this body."""
    if target.name is None:
        return CreateGenerated(body)
    return Create(body) if target.resource.allows("get") else CreateUnreadable(body)
