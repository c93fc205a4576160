"""Ansible loads the action plugin of a task's name before it forks, so a play with Helm loads its code only once.

The task itself is routed to `request`, like every other.
"""

from __future__ import annotations

from ..modules import helm
from .request import ActionModule

__all__ = ["ActionModule", "helm"]
