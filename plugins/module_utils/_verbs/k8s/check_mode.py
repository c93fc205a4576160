"""The rule for check mode that the k8s* modules and helm share."""

from __future__ import annotations

from ..._options import CommonOptions
from ..._task.task import Task


def keep_own_check_mode_out_of_the_plan(task: Task[CommonOptions]) -> None:
    """Roles put `check_mode: true` on one task to ask whether the real cluster differs.

    Such a task stays out of the plan, so that asking twice gives the same answer.
    """
    task.joins_the_plan = not task.context.has_own_check_mode
