"""replace: new content for an object, or for one of its subresources."""

from __future__ import annotations

from .._changes.replace import Replace
from .._changes.subresources import ReplaceSubresource, only_for_the_subresource
from .._options import ForReplace
from .._task.body import addressed, body_of
from .._task.task import Task
from .._task.writing import write_object


def replace(task: Task[ForReplace]) -> None:
    body = body_of(task)
    target = task.target(body, task.resource())
    body = addressed(task, target, body)
    nulls = [key for key, value in target.traits.content_of(body).items() if value is None]
    write = (
        ReplaceSubresource(only_for_the_subresource(target, body))
        if target.subresource_traits.path
        else Replace(body, task.blank_fields + nulls)
    )
    write_object(task, target, write, body)
