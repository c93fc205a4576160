"""A dry run of what Helm would write. Helm's own sends no object to the server."""

from __future__ import annotations

from .._apply.mistakes import Mistakes
from .._apply.steps import Step
from .._changes.commit import commit
from .._changes.create import Create
from .._changes.delete import Delete
from .._cluster.target import Target
from .._http.concurrency import for_each
from .._kinds.kinds import NAMESPACES
from .._objects import Object, dig
from .._times import format_time, now
from .deletions import LiveObjects, find_dropped_objects, get_stored_steps
from .objects import for_each_live
from .preflight import refuse_foreign_object
from .release_state import DEPLOYED
from .storage import Release
from .work import Work
from .writes import ClientSide, ServerSide


def make_namespace(work: Work) -> tuple[Target, Object]:
    """Returns the Namespace that Helm creates for create_namespace."""
    name = work.storage.namespace
    body = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": {"name": name}}}
    return Target(work.client, NAMESPACES, name=name), body


def plan_namespace(work: Work) -> None:
    target, body = make_namespace(work)
    commit(target, Create(body), None)


def plan_revision(work: Work, base: Release | None, record: Object, *, is_server_side: bool) -> Release:
    """Takes the objects from the manifest of `base` to that of `record`, and plans that as the next revision."""
    work.helm.register_record(record)
    earlier = {step.identity: step for step in get_stored_steps(work, base)}
    steps, mistakes = work.objects.steps_in(record.get("manifest", ""))

    def write(step: Step, live: Object | None) -> None:
        body, before = work.objects.owned(step, None if is_server_side else live), earlier.get(step.identity)
        if not before:
            refuse_foreign_object(work, step, live)
        client_side = ClientSide(body, work.objects.owned(before) if before else {})
        commit(step.target, ServerSide(body, work.settings.force_conflicts) if is_server_side else client_side, live)

    with work.helm.hiding_in_errors(), mistakes.raised_at_the_end():
        for_each_live(steps, mistakes, write)
    plan_deletions(find_dropped_objects(work, base, record.get("manifest", "")))
    planned = {
        **record,
        "name": work.storage.name,
        "namespace": work.storage.namespace,
        "version": work.next_revision,
        "info": {**record.get("info", {}), "status": DEPLOYED, "last_deployed": format_time(now())},
        "apply_method": "ssa" if is_server_side else "csa",
    }
    release = work.storage.plan_revision(planned)
    work.record_change(release)
    _doubt_if_hooks_run(work, release)
    return release


def plan_deletions(objects: LiveObjects) -> None:
    mistakes = Mistakes([step.manifest for step, _ in objects if step.manifest])

    def delete(entry: tuple[Step, Object]) -> None:
        step, live = entry
        with mistakes.noted_at(step.origin):
            commit(step.target, Delete({}), live)

    with mistakes.raised_at_the_end():
        # Workloads go before their namespace, or they would count as absent.
        for wave in sorted({step.wave for step, _ in objects}, reverse=True):
            for_each([entry for entry in objects if entry[0].wave == wave], delete)


def _doubt_if_hooks_run(work: Work, release: Release) -> None:
    """A hook may make what a later task needs."""
    hooks = [] if work.settings.no_hooks else release.hooks
    if any(dig(hook, "events") != ["test"] for hook in hooks):
        work.client.plan.doubt()
