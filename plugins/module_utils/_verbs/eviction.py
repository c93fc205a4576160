"""eviction: a deletion of a pod that its disruption budget may refuse."""

from __future__ import annotations

import time

from .._changes.eviction import Evict, Removal, evict_all
from .._options import ForEviction
from .._task.body import addressed, body_of
from .._task.delete_options import checked, only_known
from .._task.task import Task
from .._task.writing import return_object, wait_until_gone


def evict(task: Task[ForEviction]) -> None:
    body = body_of(task)
    only_known(body, ("apiVersion", "kind", "metadata", "deleteOptions"), "An Eviction")
    options = checked(task, body.get("deleteOptions") or {})
    target = task.target(body)
    # This raises if the body has the wrong apiVersion or kind. The body itself is not sent.
    addressed(task, target, body)
    pod, patience = target.parent, task.wait_timeout if task.waits else 0
    changes, refused = evict_all([Removal(pod, Evict(options))], time.monotonic() + patience)
    if refused and refused[0].refusal:
        raise refused[0].refusal
    return_object(task, changes[0])
    wait_until_gone(task, pod, changes)
