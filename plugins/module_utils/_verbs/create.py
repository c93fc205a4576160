"""create: makes an object, or confirms that it already has what was asked for."""

from __future__ import annotations

from .._changes.bodies import as_new
from .._changes.create import DiffersError, creation
from .._options import ForCreate
from .._results.diffs import diffs
from .._task.body import addressed, body_of
from .._task.task import Task
from .._task.writing import write_object


def create(task: Task[ForCreate]) -> None:
    body, resource = as_new(body_of(task)), task.resource()
    generates_name = not (task.options.name or body["metadata"].get("name")) and body["metadata"].get("generateName")
    target = task.collection(body, resource) if generates_name else task.target(body, resource)
    body = addressed(task, target, body)
    try:
        write_object(task, target, creation(target, body), body)
    except DiffersError as error:
        if task.wants_diff:
            task.returns(diff=diffs([error.difference], task.report.room_for_diffs))
        raise
