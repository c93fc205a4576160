"""`k8s` with `state: absent`, for one definition."""

from __future__ import annotations

from ..._changes.commit import commit
from ..._changes.delete import DeleteKeepingReplies
from ..._cluster.target import Target
from ..._http.concurrency import for_each
from ..._objects import Object, given
from ..._results.change import Change
from ..._task.task import Task
from .definitions import sources_of
from .kinds import Kinds
from .options import ForK8s
from .present import located
from .results import written
from .selection import lacks_namespace, matching, query_for, refuse_blanks
from .waits import await_removal


def make_absent(task: Task[ForK8s], kinds: Kinds, definition: Object, outcome: Object) -> None:
    """Deletes the objects that the definition selects, and fills in `outcome`, its entry in the result."""
    target, _ = located(task, kinds, definition, missing_crd_ok=True)
    to_delete = matching(target.uncached(), {}) if target.name else _selected(task, target, definition)
    if target.name and not to_delete:
        task.report.add(Change(target.address, None, None))
    delete = DeleteKeepingReplies(_delete_options(task), in_background=False)
    changes: list[Change] = []
    for_each(to_delete, lambda obj: changes.append(commit(target.member(obj), delete.only(obj), obj)))
    shown = [written(task, delete.replies.get(target.member(obj).path, obj)) for obj in to_delete]
    outcome.update(method="delete", changed=any(change.changed for change in changes))
    if not target.name and _deletes_all(task) and len(shown) != 1:
        outcome["result"] = {"results": [{"changed": True, "method": "delete", "result": each} for each in shown]}
    elif shown:
        outcome["result"] = shown[0] if target.name or _deletes_all(task) else shown
    await_removal(task, target, to_delete, outcome)


def _selected(task: Task[ForK8s], collection: Target, definition: Object) -> list[Object]:
    """The objects to delete for a definition that has no name."""
    labels = task.options.label_selectors
    if not (labels or _deletes_all(task)):
        task.report.warn("Nothing was deleted, as the task has no name, label_selectors or delete_all.")
        return []
    refuse_blanks(task, collection, definition)
    if _deletes_all(task) and lacks_namespace(collection):
        task.report.warn("Nothing was deleted, as delete_all needs a namespace.")
        return []
    return matching(collection.uncached(), query_for(labels))


def _deletes_all(task: Task[ForK8s]) -> bool:
    """Whether delete_all counts. It is ignored if the task gives a definition, src or template."""
    return task.options.delete_all and not any(sources_of(task.options))


def _delete_options(task: Task[ForK8s]) -> Object:
    options = task.options.delete_options or {}
    return given({**options, "preconditions": given(options.get("preconditions") or {}) or None})
