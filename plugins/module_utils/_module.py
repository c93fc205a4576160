"""What each module imports. It must load on a host that has no Ansible, as the courier imports modules there."""

from __future__ import annotations

from ._task.task import Operation

__all__ = ["Operation", "run_module"]


def run_module(operation: Operation) -> None:
    """Runs only where Ansible bypasses our action plugin, as when another plugin calls the module."""
    from ._ansible_module import Module

    Module(operation).run()
