"""What a task needs of Mitogen, a strategy plugin that runs modules in one persistent process on each host."""

from __future__ import annotations

import importlib
import os
from contextlib import suppress
from pathlib import Path

from .action import Action


def cache_mitogen_planner(module_path: Path) -> None:
    """Stores the planner that Mitogen would choose for a new-style module that imports no collection.

    On a cache miss, which each worker has, Mitogen loads every installed collection in case the module imports one.
    That takes over 100 ms with the `ansible` package. A version without this cache only loses the optimisation.
    """
    with suppress(ImportError, AttributeError):
        planner = importlib.import_module("ansible_mitogen.planner")
        planner._planner_by_path.setdefault(str(module_path), planner.NewStylePlanner)


def get_loop_id(action: Action) -> str:
    """Identifies the running loop, whose items may share a connection. It is empty without a loop or Mitogen."""
    task = action._task
    return f"{os.getpid()}/{task._uuid}" if action.is_under_mitogen and (task.loop or task.loop_with) else ""
