"""Results in kubernetes.core's shape."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar

from ..._changes.apply import ServerSideApply
from ..._changes.commit import NOT_READ, commit_unreported, report_change
from ..._changes.write import Write
from ..._cluster.target import Target
from ..._errors import KubeError
from ..._http.refusals import PHRASES
from ..._input.field_paths import steps_of
from ..._kinds.secrets import masked
from ..._objects import Object, dig, without
from ..._results.change import Change
from ..._results.diffs import compared, diffs
from ..._task.task import Task
from .check_mode import keep_own_check_mode_out_of_the_plan
from .options import K8sCommonOptions, K8sHidingOptions

OptionsT = TypeVar("OptionsT", bound=K8sCommonOptions)
# The reason for each status code, as the server words it. Python 3.13 changed its own phrase for 422.
REASONS = {**PHRASES, 422: "Unprocessable Entity"}


def k8s_verb(verb: Callable[[Task[OptionsT]], None]) -> Callable[[Task[OptionsT]], None]:
    """Gives a verb what all k8s* modules share: their rule for check mode, the keys of a failure, and the diff."""

    @wraps(verb)
    def run(task: Task[OptionsT]) -> None:
        keep_own_check_mode_out_of_the_plan(task)
        try:
            verb(task)
        except KubeError as error:
            task.returns(**failure_keys(error))
            raise
        finally:
            if task.wants_diff and task.report.changes:
                task.returns(diff=_diff(task))

    return run


def failure_keys(error: KubeError) -> Object:
    if not error.status:
        return {"error": str(error)}
    code = error.status["code"]
    return {"error": code, "status": code, "reason": REASONS.get(code, error.status["reason"])}


def written(task: Task[K8sCommonOptions], obj: Object | None) -> Object:
    """A written object, for the result."""
    return without_hidden(task, (obj if task.context.reveals_secrets else masked(obj)) or {})


def commit_for_k8s(task: Task[K8sCommonOptions], target: Target, write: Write[Any], known: Any = NOT_READ) -> Change:
    """Like commit(), but as in kubernetes.core, a server-side apply that changes only field ownership is a change."""
    change = commit_unreported(target, write, known)
    if isinstance(write, ServerSideApply) and not change.changed and _took_fields(target, change):
        change = change._replace(before=change.after, counts_as_changed=True)
    return report_change(target, change)


def _took_fields(target: Target, change: Change) -> bool:
    """Whether the write changed which fields our manager owns. That counts as a change, even if no value differs."""

    def owned(obj: Object | None) -> list[Object]:
        entries = dig(obj, "metadata", "managedFields", default=())
        return [without(each, "time") for each in entries if each.get("manager") == target.manager]

    return owned(change.before) != owned(change.after)


def without_hidden(task: Task[K8sCommonOptions], obj: Object) -> Object:
    """The object without the task's hidden_fields."""
    paths = map(steps_of, _hidden_fields(task))
    return dict(_without(obj, list(filter(None, paths))))


def _hidden_fields(task: Task[K8sCommonOptions]) -> list[str]:
    return (task.options.hidden_fields or []) if isinstance(task.options, K8sHidingOptions) else []


def _without(value: Any, paths: list[list[str]]) -> Any:
    """The value without the fields at these paths. A mapping or list that this empties is removed too."""
    if not paths or not isinstance(value, (dict, list)):
        return value
    kept = {}
    for key, each in value.items() if isinstance(value, dict) else enumerate(value):
        below = [path[1:] for path in paths if path[0] == str(key)]
        is_hidden = [] in below
        if is_hidden:
            continue
        rest = _without(each, below)
        is_emptied = bool(below) and rest in ({}, [])
        if not is_emptied:
            kept[key] = rest
    return kept if isinstance(value, dict) else list(kept.values())


def _diff(task: Task[K8sCommonOptions]) -> Any:
    """The task's diff. For a single object, `before` and `after` are mappings, unless they would be too large."""
    changes = [_without_hidden_sides(task, each) for each in task.report.changes_to_show(is_verbose=task.is_verbose)]
    shown = diffs(changes, task.report.room_for_diffs)
    if len(shown) == 1 and "before" in shown[0]:
        return {**shown[0], "before": changes[0].before or {}, "after": changes[0].after or {}}
    return shown or {}


def _without_hidden_sides(task: Task[K8sCommonOptions], change: Change) -> Change:
    if not change.changed or change.before is change.after:
        return change
    # compared() masks before any field is hidden, since masking needs `kind` to recognise a Secret.
    before, after = (without_hidden(task, side) or None for side in compared(change))
    return change._replace(before=before, after=after, counts_as_changed=True)
