"""patch: the four patch types."""

from __future__ import annotations

from typing import Any

from .._changes.apply import ServerSideApply
from .._changes.bodies import refuse_null_parts
from .._changes.patch import JsonPatch, MergePatch
from .._changes.subresources import only_for_the_subresource
from .._changes.write import Write
from .._cluster.target import Target
from .._errors import KubeError
from .._options import ForPatch
from .._task.body import addressed, body_or_steps
from .._task.task import Task
from .._task.writing import write_object


def patch(task: Task[ForPatch]) -> None:
    body = body_or_steps(task, is_patch=True)
    _check(task.options, body)
    target = task.target(body, task.resource())
    body = addressed(task, target, body)
    write_object(task, target, _write_for(task.options, target, body), body)


def _check(options: ForPatch, body: Any) -> None:
    patch_type = options.patch_type
    if patch_type and isinstance(body, list) != (patch_type == "json"):
        raise KubeError("patch_type: json takes a list of steps as body, and the other types take a mapping.")
    if options.force and patch_type != "apply":
        raise KubeError("force is only for patch_type: apply.")
    if patch_type == "apply" and not options.field_manager:
        raise KubeError(
            "patch_type: apply needs a field_manager of its own, "
            "because each apply removes what the same manager applied before and now leaves out."
        )
    if isinstance(body, dict) and patch_type != "apply":
        refuse_null_parts(body)


def _write_for(options: ForPatch, target: Target, body: Any) -> Write[Any]:
    if isinstance(body, list):
        return JsonPatch(body)
    if target.subresource_traits.path:
        body = only_for_the_subresource(target, body)
    return (
        ServerSideApply(body, options.force) if options.patch_type == "apply" else MergePatch(body, options.patch_type)
    )
