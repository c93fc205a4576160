"""Stands in for the modules of kubernetes.core that kube.api lacks."""

from __future__ import annotations

from typing import Any

from ansible.plugins.action import ActionBase


class ActionModule(ActionBase):
    _supports_async = True

    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        return {
            "failed": True,
            "msg": f"kube.api stands in for kubernetes.core here, and has no {self._task.action}. "
            "Run this task in a playbook of its own, with the real kubernetes.core, or undo the switch: "
            "ansible-playbook kube.api.switch -e state=absent",
        }
