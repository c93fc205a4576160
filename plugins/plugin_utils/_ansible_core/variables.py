"""Renders variables and task keywords for the action, lookup and inventory plugins."""

from __future__ import annotations

import multiprocessing
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from ...module_utils._errors import KubeError
from ...module_utils._objects import Object
from .values import without_omitted


class VariableScope(NamedTuple):
    """The variables of one host, which are still templates."""

    templar: Any
    variables: Mapping[str, Any]

    def render(self, templates: Object) -> Object:
        """A key whose value renders to `omit` is left out."""
        templar = self.templar.copy_with_new_env(available_variables=self.variables)
        return dict(without_omitted(templar.template(templates)))

    def render_keys(self, mapping: Any, is_selected: Callable[[str], bool]) -> Object:
        """Renders only the selected keys of `mapping`, which may itself be a template."""
        if isinstance(mapping, Mapping):
            return self.render({key: mapping[key] for key in mapping if is_selected(key)})
        rendered = self.render({"mapping": mapping}).get("mapping")
        return {key: rendered[key] for key in rendered if is_selected(key)} if isinstance(rendered, Mapping) else {}

    def reject_fact(self, name: str) -> None:
        """Raises if a fact defines this variable. A fact overrides the inventory, and a managed host can return any.

        The host could otherwise redirect a token, or have the controller run an inline kubeconfig's credential plugin.
        """
        if name.removeprefix("ansible_") in (self.variables.get("ansible_facts") or ()):
            raise KubeError(
                f"{name} is a fact, and a managed host must not choose the connection. "
                "Set kube_api_* variables in the inventory, in vars, or with set_fact without cacheable."
            )

    def get_delegate_scope(self) -> VariableScope | None:
        """The scope of the host in `delegate_to`. Ansible provides it only after it has rendered the task's `loop`."""
        self.reject_fact("ansible_delegated_vars")
        delegates = self.variables.get("ansible_delegated_vars") or {}
        return next((VariableScope(self.templar, variables) for variables in delegates.values()), None)


def get_plugin_scope(plugin: Any, variables: Mapping[str, Any] | None) -> VariableScope:
    return VariableScope(plugin._templar, variables or {})


def get_current_task() -> Any:
    """The task of this worker process. It is None in Ansible's main process, which renders a task's name."""
    return getattr(multiprocessing.current_process(), "_task", None)
