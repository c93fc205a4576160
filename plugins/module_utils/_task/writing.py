"""A task's write and what follows it: the object goes into the result, and the task may wait for it."""

from __future__ import annotations

from typing import Any

from .._changes.commit import commit
from .._changes.unwritten import warn_of_unwritten
from .._changes.write import Write
from .._cluster.target import Target
from .._options import CommonOptions
from .._results.change import Change
from .task import Task


def write_object(task: Task[CommonOptions], target: Target, write: Write[Any], body: Any) -> None:
    """Commits the write and finishes the task. `body` is all that the task gave, to warn of what was not stored."""
    change = commit(target, write)
    if isinstance(body, dict):
        warn_of_unwritten(target, body, change.after or {})
    finish_write(task, target, change)


def return_object(task: Task[CommonOptions], change: Change) -> None:
    obj = change.after or change.before
    task.returns(resource=obj and task.shown(obj))


def finish_write(task: Task[CommonOptions], target: Target, change: Change) -> None:
    """Returns the written object as the task's result, after waiting for it if the task asks for that."""
    return_object(task, change)
    if task.waits and change.after:
        from .._waiting.goals import Ready
        from .._waiting.waiting import wait_for_one

        written = target.at(change.address).parent
        settled = wait_for_one(written, Ready(written, change), task.wait_timeout)
        if settled and not target.subresource_traits.is_own_object:
            task.returns(resource=task.shown(settled))


def wait_until_gone(task: Task[CommonOptions], target: Target, changes: list[Change]) -> None:
    if task.waits:
        from .._waiting.goals import gone
        from .._waiting.waiting import subjects_of, wait_for

        goals = [
            (target.at(each.address), gone(each.before)) for each in changes if each.before or each.counts_as_changed
        ]
        wait_for(subjects_of(goals), task.wait_timeout)
