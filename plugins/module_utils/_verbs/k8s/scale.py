"""k8s_scale: sets the replicas of workloads."""

from __future__ import annotations

from ..._changes.commit import commit
from ..._changes.scale import Scale
from ..._cluster.target import Target
from ..._errors import KubeError
from ..._objects import Object, without
from ..._task.selection import refuse_blank_namespace
from ..._task.task import Task
from .definitions import Sources, definitions_of
from .kinds import Kinds
from .options import ForK8sScale
from .results import k8s_verb, written
from .selection import matching, query_for, refuse_blanks, require_namespace
from .waits import settle


@k8s_verb
def k8s_scale(task: Task[ForK8sScale]) -> None:
    options = task.options
    definition = next(
        iter(definitions_of(task, Sources(options.resource_definition, options.src))),
        {"apiVersion": "v1", "kind": None},
    )
    target = Kinds(task).target_of(definition).uncached()
    if target.name:
        refuse_blank_namespace(task, target, definition)
        objects = [require_namespace(target).read()]
    else:
        refuse_blanks(task, target, definition)
        if not options.label_selectors:
            raise KubeError(f"Give name or label_selectors. Without either, the task would scale all {target}.")
        objects = matching(target, query_for(options.label_selectors))
    outcomes: list[Object] = []
    errors: list[Object] = []
    try:
        for obj in objects:
            outcomes.append({"changed": False, "result": {}, **({"duration": 0} if options.wait else {})})
            try:
                _scale(task, target.member(obj), obj, outcomes[-1])
            except KubeError as error:
                if not (options.continue_on_error and len(objects) > 1):
                    raise
                errors.append({"error": str(error), "failed": True})
    finally:
        whole = {"results": outcomes} if len(objects) > 1 else without(next(iter(outcomes), {"result": {}}), "changed")
        task.returns(**whole, **({"errors": errors} if errors else {}))


def _scale(task: Task[ForK8sScale], target: Target, obj: Object, outcome: Object) -> None:
    options = task.options
    change = commit(target, Scale(options.replicas, options.current_replicas, options.resource_version), obj)
    outcome["changed"] = change.changed
    # A Job has no replicas to wait for, and its end is not what the task asks for.
    if change.changed and target.resource.kind != "Job":
        settle(task, target, change.after if task.dry_run else target.read(), outcome)
    else:
        outcome["result"] = written(task, change.after)
