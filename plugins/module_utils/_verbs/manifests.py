"""apply: many objects by server-side apply."""

from __future__ import annotations

from .._apply.batch import Batch, Settings
from .._apply.installation import install
from .._apply.mistakes import Mistakes
from .._apply.pruning import prune, remove_members, remove_set
from .._apply.removal import delete
from .._apply.sets import ApplySet
from .._apply.steps import Step, steps_for
from .._errors import KubeError, some
from .._input.manifests import Input, read_input
from .._kinds.address import Identity
from .._kinds.kinds import CONFIG_MAPS, traits_of
from .._merging.history import APPLY_MANAGER
from .._objects import Object
from .._options import ForApply
from .._results.change import Change
from .._task.task import Task


def apply(task: Task[ForApply]) -> None:
    task.report.returns_counts = True
    if task.options.remove is not None or (task.options.state == "absent" and task.options.apply_set):
        _remove_from_set(task)
        return
    given = _read(task)
    if not given.documents:
        task.report.warn("The input has no object, so nothing was done.")
        task.returns(objects=[])
        return
    mistakes = Mistakes(given.documents)
    with mistakes.raised_at_the_end():
        if given.manifests:
            _carry_out(task, given, mistakes)


def _read(task: Task[ForApply]) -> Input:
    options = task.options
    if options.src is None and options.definition is None:
        raise KubeError("Give src or definition.")
    if (options.take_over or options.recreate) and options.field_manager != APPLY_MANAGER:
        option = "take_over" if options.take_over else "recreate"
        raise KubeError(f"A task with a field_manager of its own applies a part, so it cannot {option}.")
    given = read_input(task.context, options.src or [], options.definition, task.fetch, recursive=options.recursive)
    if options.src == [] or "src" in task.blank:
        given.empty_sources.append("src")
    return given


def _carry_out(task: Task[ForApply], given: Input, mistakes: Mistakes) -> None:
    """Applies or deletes the manifests. The result lists the objects that were handled, also after a failure."""
    kinds = {(each.body["apiVersion"], each.body["kind"]) for each in given.manifests}
    batch = _batch(task, mistakes, has_one_kind=len(kinds) == 1)
    # Log in first. Otherwise a failed login would be tried again for each document, and blamed on it.
    task.client.session.login(task.client.timeout)
    steps = steps_for(given.manifests, batch.discovery, task.collection, mistakes, removes=batch.settings.removes)
    try:
        if not batch.settings.removes:
            install(batch, steps)
            prune(batch, steps, given.empty_sources)
        elif task.dry_run or not mistakes:
            delete(batch, steps, {})
    finally:
        _summarise(task, steps, batch)


def _remove_from_set(task: Task[ForApply]) -> None:
    """Deletes the members that `remove` names, or else the whole apply_set. src and definition are not read."""
    options = task.options
    has_input = options.src is not None or options.definition is not None
    if options.remove is not None and (not options.apply_set or has_input or options.state == "absent"):
        raise KubeError("remove requires apply_set, and cannot be combined with src, definition or state: absent.")
    batch = _batch(task, Mistakes([]), has_one_kind=False)
    try:
        if options.remove is None:
            remove_set(batch)
        else:
            remove_members(batch, options.remove)
    finally:
        _summarise(task, [], batch)


def _batch(task: Task[ForApply], mistakes: Mistakes, *, has_one_kind: bool) -> Batch:
    options = task.options
    settings = Settings(
        removes=options.state == "absent",
        applies_parts=options.field_manager != APPLY_MANAGER,
        force=options.force,
        take_over=tuple(options.take_over) if isinstance(options.take_over, list) else options.take_over,
        recreate=options.recreate,
        prune_data=options.prune_data,
        waits=options.wait,
        wait_timeout=task.wait_timeout,
    )
    apply_set = None
    if options.apply_set:
        apply_set = ApplySet(task.collection(resource=CONFIG_MAPS), options.apply_set, prune_data=options.prune_data)
    discovery = task.discovery(recalls=has_one_kind and not apply_set)
    return Batch(task.client, discovery, settings, mistakes, apply_set)


def _summarise(task: Task[ForApply], steps: list[Step], batch: Batch) -> None:
    """Returns a summary of each object: in the input's order, and then the pruned ones, by wave and identity."""
    indexes = {step.identity: index for index, step in enumerate(steps)}

    def get_sort_key(change: Change) -> tuple[int, int, Identity]:
        identity = change.address.identity
        return indexes.get(identity, len(steps)), -traits_of(identity.group, identity.kind).wave, identity

    changes = task.report.sorted_changes(get_sort_key)
    task.returns(objects=[_summary(each, batch.added_by_hand.get(each.address.identity, [])) for each in changes])
    if not task.dry_run:
        done = [f"{change.action} {change.address}" for change in changes if change.changed]
        task.report.failure_note = f"Already done: {some(done)}." if done else "No other object was changed."


def _summary(change: Change, added_by_hand: list[str]) -> Object:
    target = change.address
    return {
        "api_version": target.resource.api_version,
        "kind": target.resource.kind,
        "namespace": target.namespace,
        "name": target.name,
        "action": change.action,
        "added_by_hand": added_by_hand,
    }
