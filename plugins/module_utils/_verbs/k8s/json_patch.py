"""k8s_json_patch: a JSON patch of one object."""

from __future__ import annotations

from ..._changes.bodies import completed
from ..._changes.patch import JsonPatch
from ..._objects import Object
from ..._task.selection import refuse_blank_namespace
from ..._task.task import Task
from .kinds import Kinds
from .options import ForK8sJsonPatch
from .results import commit_for_k8s, k8s_verb
from .selection import require_namespace
from .waits import settle


@k8s_verb
def k8s_json_patch(task: Task[ForK8sJsonPatch]) -> None:
    options, kinds = task.options, Kinds(task)
    resource = kinds.resource(options.api_version, options.kind)
    target = require_namespace(kinds.target(resource, options.namespace, options.name))
    refuse_blank_namespace(task, target)
    outcome: Object = {}
    try:
        settle(task, target, commit_for_k8s(task, target, JsonPatch(completed(target, options.patch))).after, outcome)
    finally:
        task.returns(**outcome)
