"""k8s_rollback: takes workloads back to their previous revision."""

from __future__ import annotations

from ..._changes.commit import commit
from ..._changes.rollout import TEMPLATE, NoSuchRevisionError, Undo
from ..._cluster.target import Target
from ..._errors import KubeError
from ..._objects import Object, dig
from ..._task.selection import refuse_blank_namespace, refuse_blank_selection
from ..._task.task import Task
from ..rollout import WORKLOADS
from .kinds import Kinds
from .options import ForK8sRollback
from .results import k8s_verb, written
from .selection import matching, query_for


@k8s_verb
def k8s_rollback(task: Task[ForK8sRollback]) -> None:
    options, kinds = task.options, Kinds(task)
    target = kinds.target(kinds.resource(options.api_version, options.kind), options.namespace, options.name).uncached()
    labels, fields = options.label_selectors, options.field_selectors
    if target.name and target.namespace:
        refuse_blank_namespace(task, target)
    elif not target.name:
        refuse_blank_selection(task, target)
        if not (labels or fields):
            raise KubeError("Give a name or a selector.")
    outcomes: list[Object] = []
    task.returns(rollback_info=outcomes)
    outcomes.extend(_roll_back(task, target.member(obj), obj) for obj in matching(target, query_for(labels, fields)))


def _roll_back(task: Task[ForK8sRollback], target: Target, obj: Object) -> Object:
    if target.resource.custom or target.resource.kind not in WORKLOADS:
        raise KubeError(f"A {target.resource.kind} has no revisions to go back to.")
    try:
        change = commit(target, Undo(even_if_paused=True), obj)
    except NoSuchRevisionError as error:
        task.report.warn(str(error))
        return {"changed": False}
    body = [{"op": "replace", "path": "/spec/template", "value": dig(change.after, *TEMPLATE)}]
    return {"changed": change.changed, "method": "patch", "body": body, "resources": written(task, change.after)}
