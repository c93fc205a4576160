"""Deleting objects: those that are to be absent, and those that have left their set."""

from __future__ import annotations

from .._changes.commit import NOT_READ, commit
from .._changes.delete import Delete, DeleteIf
from .._changes.retention import DependentRetention
from .._cluster.discovery import Discovery
from .._cluster.object_notes import wanted_objects
from .._cluster.owner_graph import OwnerGraph
from .._errors import ForbiddenError, GaveUpError, NotServedError
from .._http.concurrency import for_each
from .._kinds.address import Identity
from .._kinds.kinds import CRDS, HELM_POLICY, NAMESPACES, PODS, Wave, is_kept_by_helm
from .._objects import Object, dig, is_terminating
from .._results.change import Change
from .._waiting.goals import gone
from .batch import Batch
from .mistakes import at
from .referrers import Referrers
from .sets import ApplySet
from .steps import Step

Found = dict[Identity, "Object | None"]
DELETE = Delete({})


def delete(batch: Batch, steps: list[Step], found: Found, write: Delete = DELETE) -> None:
    """Deletes the objects, wave by wave. `found` has those that were read already, and only those very ones go."""

    def delete_one(step: Step) -> None:
        with at(step.origin):
            batch.collect(commit(step.target, write, found.get(step.identity, NOT_READ)))

    has_an_operator = any(step.target.traits.runs_pods or step.target.resource.kind == PODS.kind for step in steps)
    for group in _in_order_of_deletion(steps):
        with batch.progress(steps, "checked" if batch.client.dry_run else "deleted"):
            for_each(group, delete_one)
        goals = [(step, gone(change.before)) for step, change in batch.changes_of(group) if _is_going(change)]
        if has_an_operator and _may_need_an_operator(group[0]) and not batch.client.dry_run:
            try:
                batch.wait(goals)
            except GaveUpError as error:
                raise GaveUpError(f"{error} No workload was deleted, as their operator may still be needed.") from None
        elif batch.waits:
            batch.wait(goals)


def _is_going(change: Change) -> bool:
    return bool(change.before) and (not change.after or is_terminating(change.after))


def _in_order_of_deletion(steps: list[Step]) -> list[list[Step]]:
    """The waves in reverse. But CRDs go right after the custom objects, while the operator still runs.

    Deleting a CRD deletes its remaining objects, and their finalizers need the operator.
    """
    crds = [step for step in reversed(steps) if _is_a_crd(step)]
    groups = []
    for wave in reversed(Wave):
        groups.append([step for step in reversed(steps) if step.wave == wave and not _is_a_crd(step)])
        groups += [crds] if wave == Wave.CUSTOM_OBJECTS else []
    return list(filter(None, groups))


def _is_a_crd(step: Step) -> bool:
    return step.identity[:2] == (CRDS.group, CRDS.kind)


def _may_need_an_operator(step: Step) -> bool:
    """Whether the deletion may hang on a custom object's finalizers, which only its operator removes."""
    return step.target.resource.custom or _is_a_crd(step)


def delete_unlisted_members(batch: Batch, apply_set: ApplySet, *, staying: list[Step]) -> None:
    """Deletes the members that are not among `staying`, as far as that is safe, and updates the record."""
    unlisted = apply_set.unlisted(staying)
    candidates = apply_set.steps_for(unlisted, batch.discovery)
    found = _read(candidates)
    wanted = wanted_objects(batch.client)
    wanted.prefetch()
    needed = apply_set.foundations_of(staying)
    graph = OwnerGraph(batch.client, batch.discovery)
    listed = [(step.target, change.after) for step, change in batch.changes_of(staying) if change.after]
    retention = DependentRetention(graph, retains_data=not batch.settings.prune_data, listed=listed)
    referrers = None if batch.settings.removes else Referrers(batch, graph, staying)
    to_delete, still_members = [], set()
    # Decide on namespaces last: each object that stays keeps its own namespace, and the record's.
    for step in sorted(candidates, key=lambda step: (-step.wave, step.identity.kind == NAMESPACES.kind)):
        live = found[step.identity]
        if not (live and apply_set.owns(live)):
            continue
        # A prune spares what this run has written. Removing the whole set is deliberate, and does not.
        is_wanted = staying and wanted.get(step.identity, live)
        why = "this run has written it" if is_wanted else _reason_to_stay(batch, apply_set, step, live, needed)
        why = why or _prepare_deletion(step, live, referrers, retention)
        if not why:
            to_delete.append(step)
            continue
        batch.client.warn(f"{step.target} {'is no longer listed, but ' if staying else ''}stays: {why}.")
        needed |= apply_set.foundations_of([step])
        # An object that another task now writes leaves the set, so that a run that skips that task cannot prune it.
        if not is_wanted:
            still_members.add(step.identity)
    deleted = {step.identity for step in to_delete}
    still_ours = DeleteIf({}, condition=lambda live: apply_set.owns(live) and not is_kept_by_helm(live))
    delete(batch, [step for step in candidates if step.identity in deleted], found, still_ours)
    retention.release_dependents(batch.settings.wait_timeout)
    apply_set.forget(unlisted.keys() - still_members)
    if not batch.client.dry_run:
        now = _read(to_delete)
        apply_set.add_again([step for step in to_delete if _is_back(apply_set, now[step.identity])])


def _reason_to_stay(batch: Batch, apply_set: ApplySet, step: Step, live: Object, needed: set[Identity]) -> str | None:
    if step.identity in needed:
        return "the set still needs it"
    if is_kept_by_helm(live):
        return f"it is marked {HELM_POLICY}: keep"
    if not step.target.traits.holds_data:
        return None
    if not batch.settings.prune_data:
        return "it may hold data. To delete it, set prune_data: true"
    if not batch.settings.removes and _holds_what_the_run_wants(batch, step, live):
        return "this run has written an object that would go with it"
    other = apply_set.others.one_inside(step.target, live, batch.discovery)
    return other and f"the apply_set {other} still needs it"


def _prepare_deletion(
    step: Step, live: Object, referrers: Referrers | None, retention: DependentRetention
) -> str | None:
    """Protects the data that the object owns. Returns why the object must stay instead, if it must.

    Workloads have to be prepared before the objects that they refer to, so that their pods do not count.
    """
    try:
        referrer = referrers and referrers.find_referrer(step.target, retention.deleted_uids)
    except ForbiddenError as error:
        return f"a pod may still refer to it. {str(error).rstrip('.')}"
    if referrer:
        return f"{referrer} still refers to it. A later run prunes it"
    try:
        retention.protect_dependents(step.target, live)
    except ForbiddenError as error:
        return f"it may own data. {error} To delete it with all that it owns, set prune_data: true"
    return None


def _holds_what_the_run_wants(batch: Batch, step: Step, live: Object) -> bool:
    wanted = wanted_objects(batch.client).identities()
    if _is_a_crd(step):
        return (dig(live, "spec", "group"), dig(live, "spec", "names", "kind")) in {each[:2] for each in wanted}
    return step.identity.kind == NAMESPACES.kind and step.identity.name in {each.namespace for each in wanted}


def _is_back(apply_set: ApplySet, obj: Object | None) -> bool:
    """Whether another run, at the same time as ours, has applied the object again since we deleted it."""
    return obj is not None and apply_set.owns(obj) and not is_terminating(obj)


def _read(steps: list[Step]) -> Found:
    found: Found = {}

    def read(step: Step) -> None:
        with at(step.origin):
            try:
                found[step.identity] = step.target.uncached().find()
            except NotServedError:
                # The object is absent only if its CRD has gone. A faulty gateway answers 404 too.
                resource = step.target.resource
                if not Discovery(step.target.client).lacks_crd(resource.api_version, resource.kind):
                    raise
                found[step.identity] = None

    for_each(steps, read)
    return found
