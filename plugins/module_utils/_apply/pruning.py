"""Decides whether a task may prune its apply_set."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import takewhile

from .._changes.writer_tracker import format_shared_warning
from .._cluster.object_notes import wanted_objects
from .._errors import KubeError, some
from .._kinds.address import Identity
from .._merging.writers import hash_item
from .batch import Batch
from .removal import delete_unlisted_members
from .sets import ApplySet
from .steps import Step

# The task in a warning lists at most this many members.
MAX_LISTED_LEFTOVERS = 200


def remove_set(batch: Batch) -> None:
    if batch.apply_set:
        batch.apply_set.note_removal()
        delete_unlisted_members(batch, batch.apply_set, staying=[])


def prune(batch: Batch, steps: list[Step], empty_sources: list[str]) -> None:
    """Deletes the set's members that the input no longer lists, unless the input may be incomplete."""
    apply_set = batch.apply_set
    if not apply_set or batch.mistakes:
        return
    if not apply_set.unlisted(steps):
        return
    if empty_sources:
        batch.client.warn(f"Nothing was pruned, because part of the input has no object: {some(empty_sources)}.")
    elif apply_set.resolution.other_writers:
        _warn_about_leftovers(batch, apply_set, steps)
    else:
        # An object that an earlier task has written leaves the set. One that a later task writes stays in it.
        written = wanted_objects(batch.client).identities()
        retained = _make_member_steps(batch, apply_set, apply_set.written_by_other_tasks.difference(written))
        for step in retained:
            batch.client.warn(f"{step.target} is no longer listed, but stays: another task of the playbook writes it.")
        delete_unlisted_members(batch, apply_set, staying=[*steps, *retained])


def remove_members(batch: Batch, names: list[str]) -> None:
    """Prunes the members with these names, in the form of format_member(), whichever task lists them."""
    if apply_set := batch.apply_set:
        others = [identity for identity in apply_set.unlisted([]) if format_member(identity) not in names]
        _refuse_misspelled_names(names, others)
        delete_unlisted_members(batch, apply_set, staying=_make_member_steps(batch, apply_set, others))


def _refuse_misspelled_names(names: list[str], unmatched: list[Identity]) -> None:
    """An unknown name counts as removed, unless it only has another case or omits the group or namespace."""
    spellings = {
        format_member(identity._replace(group=group, namespace=namespace)).lower(): format_member(identity)
        for identity in unmatched
        for group in (identity.group, "")
        for namespace in (identity.namespace, "")
    }
    for name in names:
        if member := spellings.get(name.lower()):
            raise KubeError(f"remove has {name!r}, but the set's member is named {member!r}.")


def format_member(identity: Identity) -> str:
    """Returns KIND[.GROUP]/[NAMESPACE/]NAME, such as Deployment.apps/shop/web."""
    kind = f"{identity.kind}.{identity.group}".rstrip(".")
    return "/".join(filter(None, (kind, identity.namespace, identity.name)))


def _make_member_steps(batch: Batch, apply_set: ApplySet, identities: Iterable[Identity]) -> list[Step]:
    members = apply_set.unlisted([])
    selected = {identity: members[identity] for identity in sorted(members.keys() & identities)}
    return apply_set.steps_for(selected, batch.discovery)


def _warn_about_leftovers(batch: Batch, apply_set: ApplySet, steps: list[Step]) -> None:
    """Warns about the omitted members that no other writer lists. Those that no longer exist leave the record."""
    resolution = apply_set.resolution
    leftovers = [identity for identity in apply_set.unlisted(steps) if hash_item(identity) in resolution.leftovers]
    candidates = _make_member_steps(batch, apply_set, leftovers)
    # Stop reading at the first member that exists, because this can run for each item of a loop.
    absent = list(takewhile(lambda step: not apply_set.owns(step.target.uncached().find()), candidates))
    remaining = [step.identity for step in candidates[len(absent) :]]
    apply_set.forget(set(leftovers).difference(remaining))
    if names := [format_member(identity) for identity in remaining]:
        namespace, _, name = apply_set.mark.partition("/")
        options = {"namespace": namespace, "apply_set": name, "remove": names[:MAX_LISTED_LEFTOVERS]}
        batch.client.warn(format_shared_warning(f"the apply_set {apply_set.mark}", resolution, names, "apply", options))
