"""Applying objects, wave by wave."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

from .._changes.bodies import as_new
from .._changes.commit import NOT_READ, commit_unreported, first_reading, report_change
from .._changes.create import creation
from .._changes.manifest import ApplyManifest, ApplyPart
from .._changes.unwritten import warn_of_unwritten
from .._changes.write import Upsert
from .._cluster.listing import list_ahead
from .._cluster.owner_graph import get_owner_references
from .._cluster.target import Target
from .._errors import ApiError, ImmutableError, NotServedError
from .._http.concurrency import for_each
from .._kinds.address import Identity
from .._kinds.crds import defined_by
from .._kinds.kinds import NAMESPACES, SET_MARK, Wave
from .._merging.drift import added_by_hand
from .._objects import dig, is_terminating
from .._results.change import Change
from .._waiting.goals import Ready, is_met
from .batch import Batch
from .definitions import NewKinds
from .mistakes import at, stops_the_task
from .sets import ApplySet
from .steps import Step


def _refuse_before_any_write(batch: Batch, steps: list[Step]) -> None:
    """Reads every object and notes the writes that would be refused, so that a bad input changes nothing.

    A single object needs no such pass, as its own write is the first.
    """
    if len(steps) == 1 and not (batch.apply_set or batch.mistakes):
        return
    coming = {(each.api_version, each.kind) for step in steps for each in defined_by(step.body)}
    batch.readings.update(list_ahead([step.target for step in steps]))

    def look_at(step: Step) -> None:
        with batch.mistakes.noted_at(step.origin):
            try:
                _refuse_early(batch, step)
            except ApiError as error:
                is_coming = (step.target.resource.api_version, step.identity.kind) in coming
                # Other errors may go away once the earlier waves are applied, so they are left to the write.
                if stops_the_task(error) or (isinstance(error, NotServedError) and not is_coming):
                    raise

    for_each(steps, look_at)


def _refuse_early(batch: Batch, step: Step) -> None:
    target, write = step.target, _write_for(batch, step)
    live = batch.readings[target.path] if target.path in batch.readings else first_reading(target, write)
    if live is not NOT_READ:
        batch.readings[target.path] = live
    # This raises if an owner is absent.
    write = _write_for(batch, batch.owners.resolve_references(step, None if live is NOT_READ else live))
    if live is not NOT_READ:
        write.decided(target, live).refuse_early(target, live)


def install(batch: Batch, steps: list[Step]) -> None:
    """Applies the steps, and waits if asked to.

    Mistakes stop a real run before its first write. A dry run goes on, to find them all.
    """
    batch.owners.add_input(steps)
    with batch.progress(steps, "checked" if batch.client.dry_run else "applied"):
        if not batch.client.dry_run:
            _refuse_before_any_write(batch, steps)
            if batch.mistakes:
                return
        try:
            if batch.apply_set:
                _install_as_a_set(batch, batch.apply_set, steps)
            else:
                _apply_in_waves(batch, steps)
            _update_owner_references(batch, steps)
        finally:
            for step in steps:
                if change := batch.unreported_changes.get(step.identity):
                    report_change(step.target, change)
    if batch.waits:
        goals = [(step, Ready(step.target, change), change) for step, change in batch.changes_of(steps)]
        batch.wait([(step, goal) for step, goal, change in goals if not is_met(goal, step.target, change.after)])


def _install_as_a_set(batch: Batch, apply_set: ApplySet, steps: list[Step]) -> None:
    # The record is written before the members. But if the input has the record's own namespace, that comes first.
    home = Identity(NAMESPACES.group, NAMESPACES.kind, "", str(apply_set.record.namespace))
    first = [] if apply_set.exists else [step for step in steps if step.identity == home]
    _apply_all(batch, first)
    apply_set.add(steps)
    _apply_in_waves(batch, [step for step in steps if step not in first])
    changes = batch.changes_of(steps)
    apply_set.add_again([step for step, change in changes if change.changed])
    _take_from_other_sets(batch, apply_set, changes)


def _apply_in_waves(batch: Batch, steps: list[Step]) -> None:
    waves = {wave: [step for step in steps if step.wave == wave] for wave in Wave}
    for wave in (wave for wave in Wave if wave < Wave.CUSTOM_OBJECTS):
        _apply_all(batch, waves[wave])
    kinds = NewKinds(batch, waves[Wave.FOUNDATIONS])
    held_up = kinds.await_briefly(waves[Wave.CUSTOM_OBJECTS])
    _apply_all(batch, [step for step in waves[Wave.CUSTOM_OBJECTS] if step.identity not in held_up])
    _apply_all(batch, waves[Wave.INTERCEPTORS])
    for step in held_up.values():
        kinds.await_fully(step)
        _apply_all(batch, [step])


def _update_owner_references(batch: Batch, steps: list[Step]) -> None:
    """Applies a dependent again if its owner has got a uid since, by being created or recreated.

    The dependent is not held back until then, as an operator would replace a Secret that it finds missing.
    """

    def update_one(step: Step) -> None:
        first = batch.unreported_changes[step.identity]
        resolved = batch.owners.resolve_references(step, first.after)
        stored_uids = {reference.get("uid") for reference in get_owner_references(first.after)}
        if all(reference["uid"] in stored_uids for reference in get_owner_references(resolved.body)):
            return
        with at(step.origin):
            # The first write has used up the manifest's uid and resourceVersion.
            second = commit_unreported(step.target, _write_for(batch, resolved._replace(body=as_new(resolved.body))))
        change = first._replace(after=second.after, with_placeholders=second.with_placeholders)
        batch.unreported_changes[step.identity] = change
        batch.collect(change)

    for_each([step for step in steps if step.identity in batch.unreported_changes], update_one)


def _take_from_other_sets(batch: Batch, apply_set: ApplySet, changes: list[tuple[Step, Change]]) -> None:
    """Removes each object that has just joined this set from the record of the set that had it."""
    taken: dict[str, list[Identity]] = defaultdict(list)
    for step, change in changes:
        if apply_set.owns(change.after) and (holder := apply_set.others.holder_of(step.target, change.before)):
            batch.client.warn(f"{step.target} belonged to the apply_set {holder}, and joins {apply_set.mark}.")
            taken[holder].append(step.identity)
    for holder, identities in taken.items():
        apply_set.others.release(holder, identities)


def _apply_all(batch: Batch, steps: list[Step]) -> None:
    if steps and batch.readings and any(change.changed for change in batch.changes.values()):
        # Controllers may have reacted to an earlier wave, so what was read before it is stale.
        batch.readings.clear()
    batch.readings.update(list_ahead([step.target for step in steps if step.target.path not in batch.readings]))
    placed = batch.mistakes.noted_at if batch.client.dry_run else at

    def apply_one(step: Step) -> None:
        with placed(step.origin):
            _apply(batch, step, batch.readings.pop(step.target.path, NOT_READ))

    for_each(steps, apply_one)


def _apply(batch: Batch, step: Step, known: Any) -> None:
    target = step.target
    if known is NOT_READ and dig(step.body, "metadata", "ownerReferences"):
        known = first_reading(target, _write_for(batch, step))
    resolved = batch.owners.resolve_references(step, None if known is NOT_READ else known)
    change = _commit_or_recreate(batch, target, _write_for(batch, resolved), known)
    batch.owners.record_uid(change)
    if batch.owners.has_owner_in_input(step):
        batch.unreported_changes[step.identity] = change
    else:
        report_change(target, change)
    batch.collect(change)
    after = change.after or {}
    batch.added_by_hand[step.identity] = added_by_hand(after, step.body)
    if is_terminating(after):
        target.client.warn(f"{target} is being deleted, so what was applied to it will not last.")
    if target.resource.custom:
        warn_of_unwritten(target, step.body, after)


def _commit_or_recreate(batch: Batch, target: Target, write: Upsert, known: Any) -> Change:
    settings = batch.settings
    # Read the object here, so that a recreation deletes the very object whose change was refused.
    live = first_reading(target, write) if settings.recreate and known is NOT_READ else known
    try:
        return commit_unreported(target, write, live)
    except ImmutableError as error:
        from .._changes.recreate import recreate, why_never_recreated

        if settings.applies_parts:
            raise
        if why := why_never_recreated(target, write.body):
            advice = f"It is never recreated, as {why}."
        elif not settings.recreate:
            advice = "To delete it and create it anew, set recreate: true."
        elif live is NOT_READ or live is None:
            advice = "It was not recreated, as it could not be read first."
        else:
            return recreate(target, write, live, settings.wait_timeout, prune_data=settings.prune_data)
        raise ImmutableError(f"{error} {advice}", error.status or {}) from None


def _write_for(batch: Batch, step: Step) -> Upsert:
    if not step.target.resource.allows("patch"):
        return creation(step.target, step.body)
    settings = batch.settings
    marks = {SET_MARK: batch.apply_set.mark} if batch.apply_set else {}
    if settings.applies_parts:
        return ApplyPart(step.body, settings.force, marks)
    return ApplyManifest(step.body, settings.force, marks, settings.take_over, step.manifest)
