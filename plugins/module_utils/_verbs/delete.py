"""delete: removes one object."""

from __future__ import annotations

from .._changes.commit import commit
from .._changes.delete import Delete
from .._options import ForDelete
from .._task.delete_options import checked, options_of
from .._task.task import Task
from .._task.writing import return_object, wait_until_gone


def delete(task: Task[ForDelete]) -> None:
    options = checked(task, options_of(task))
    target = task.target(resource=task.resource(missing_crd_ok=True))
    change = commit(target, Delete(options))
    return_object(task, change)
    wait_until_gone(task, target, [change])
