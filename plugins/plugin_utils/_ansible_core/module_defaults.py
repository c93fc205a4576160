"""Reads a task's module_defaults, also those that Ansible has not applied to it."""

from __future__ import annotations

from ...module_utils._objects import Object
from .action import Action
from .values import without_omitted


def applied_defaults(action: Action) -> list[str]:
    """The keys of module_defaults that Ansible has merged into the arguments."""
    module = f"kube.api.{action.module_name}"
    return [*(f"group/{group}" for group in action._task.get_play()._action_groups.get(module, ())), module]


def module_defaults(action: Action, keys: list[str]) -> Object:
    """As Ansible merges them: an inner entry replaces an outer one, and a module's own wins over a group's."""
    entries = {key: values for level in action._task.module_defaults or () for key, values in level.items()}
    merged: Object = {}
    for key in sorted(entries, key=lambda key: not key.startswith("group/")):
        if key in keys:
            merged.update(without_omitted(action._templar.template(entries[key])))
    return merged
