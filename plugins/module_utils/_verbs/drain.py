"""drain: cordons a node and moves its pods away."""

from __future__ import annotations

from .._changes.delete import Delete
from .._changes.eviction import Evict
from .._kinds.kinds import NODES, PODS
from .._options import ForDrain
from .._pods.drain import OBSTACLES, Drain, empty, set_unschedulable
from .._task.selection import refuse_blank_selection
from .._task.task import Task
from .._task.writing import return_object


def drain(task: Task[ForDrain]) -> None:
    task.report.returns_counts = True
    refuse_blank_selection(task)
    node, state = task.target(resource=NODES), task.options.state
    return_object(task, set_unschedulable(node, unschedulable=state != "uncordoned"))
    try:
        if state == "drained":
            task.report.failure_note = "" if task.dry_run else "The node stays cordoned."
            empty(node, _settings(task.options))
    finally:
        pods = [change.address for change in task.report.changes if change.changed and change.address.resource == PODS]
        task.returns(evicted=sorted(f"{pod.namespace}/{pod.name}" for pod in pods))


def _settings(options: ForDrain) -> Drain:
    grace = options.grace_period_seconds
    delete_options = {} if grace is None or grace < 0 else {"gracePeriodSeconds": grace}
    return Drain(
        removal=Delete(delete_options) if options.disable_eviction else Evict(delete_options),
        allowed={option for option in OBSTACLES if getattr(options, option)},
        timeout=options.wait_timeout,
        pod_selector=options.pod_selector,
        stuck_after=options.skip_wait_for_delete_timeout,
    )
