"""Explains why a task with `until` or `retries` may poll in vain in check mode."""

from __future__ import annotations

from ansible.utils.display import Display

from ..module_utils._objects import Object
from ._ansible_core.action import Action
from ._ansible_core.controller import is_check_run
from ._ansible_core.until import would_try_again

WARNING = (
    "The task '{name}' will try again, but no controller acts in check mode: no pod starts, and no status is filled "
    "in. If it waits for that, it will use up its retries and fail. Guard it with `when: not ansible_check_mode`."
)


def warn_of_polling_in_a_plan(action: Action, result: Object) -> None:
    if (action.modes["check_mode"] or is_check_run()) and would_try_again(action, result):
        # Ansible shows the same warning only once.
        Display().warning(WARNING.format(name=action.task_name))
