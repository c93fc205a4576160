"""The body of a write, put together from `body` and the field options."""

from __future__ import annotations

from typing import Any

from .._changes.bodies import checked_metadata, completed
from .._cluster.target import Target
from .._errors import KubeError
from .._input.documents import load
from .._kinds.resource import option_name
from .._objects import Object, given
from .._options import CommonOptions
from .task import Task


def body_of(task: Task[CommonOptions]) -> Object:
    body = body_or_steps(task)
    if not isinstance(body, dict):
        raise KubeError("body must be a mapping. A list is for patch_type: json.")
    return body


def body_or_steps(task: Task[CommonOptions], *, is_patch: bool = False) -> Any:
    """The task's body with its field options laid over it, or else the list of steps of a JSON patch."""
    written = task.options.body
    body = {} if written is None else load(task.context, written, "body", is_patch=is_patch)
    fields = dict(task.fields)
    if isinstance(body, list) and not fields:
        return body
    if not isinstance(body, dict):
        raise KubeError("body must be a mapping, or for patch_type: json a list, with no field options beside it.")
    # A word such as `deploy` is not for the body. addressed() checks and fills in the kind that it stands for.
    kind = None if task.names_a_built_in_kind else task.options.kind
    for key, option in (("apiVersion", task.options.api_version), ("kind", kind)):
        if option and body.get(key) not in (None, option):
            raise KubeError(f"{option_name(key)} is {option!r}, but the body's {key} is {body[key]!r}.")
        fields.update(given({key: option}))
    metadata = _merged(checked_metadata(body), fields.get("metadata", {}))
    return {**body, **fields, "metadata": metadata}


def addressed(task: Task[CommonOptions], target: Target, body: Any) -> Any:
    """The body with its target's apiVersion, kind, name and namespace. Raises if the body is of another kind."""
    if isinstance(body, dict):
        api_version, kind = target.address.body_type
        named = task.operation.resource
        versions = [api_version, target.resource.api_version, *([named.api_version] if named else [])]
        # With a custom kind, the task names the object's kind even when it writes a Scale. So both are allowed.
        kinds = [kind] if named else [kind, target.resource.kind]
        for key, allowed in (("apiVersion", versions), ("kind", kinds)):
            if body.get(key) not in (None, *allowed) and not target.subresource_traits.any_version:
                raise KubeError(f"This module writes {key} {allowed[0]}, but the task gives {body[key]!r}.")
        if task.operation.retirement and target.resource != named:
            body = task.operation.retirement.translate(body)
    return completed(target, body)


def _merged(metadata: Object, override: Object) -> Object:
    """The metadata with the override laid over it. Mappings such as labels are merged key by key."""
    both = {
        key: {**metadata[key], **value}
        for key, value in override.items()
        if value and isinstance(value, dict) and isinstance(metadata.get(key), dict)
    }
    return {**metadata, **override, **both}
