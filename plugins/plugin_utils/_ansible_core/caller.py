"""Describes the running task: see Caller."""

from __future__ import annotations

from ...module_utils._playbook import Caller, TaskId
from .action import Action
from .playbook import find_playbook
from .task_call import TaskRenderer, get_task_id, is_in_rescue, iterate_ancestors


def get_caller(action: Action) -> Caller:
    task, variables = action._task, action.variables
    is_ad_hoc = find_playbook() is None
    hosts = _list_task_hosts(action)
    return Caller(
        TaskId(name=action.module_name) if is_ad_hoc else get_task_id(task),
        host=str(variables["inventory_hostname"]) if hosts else "",
        hosts=hosts,
        # On 2.16, an include does not pass ansible_loop_var on to its tasks.
        is_in_loop="ansible_loop_var" in variables
        or any(getattr(node, "loop", None) for node in iterate_ancestors(task)),
        is_transient=is_ad_hoc or is_in_rescue(task),
    )


def _list_task_hosts(action: Action) -> list[str]:
    """Returns the hosts for which the task can run, regardless of --limit, or nothing if there is only one."""
    play, names = action._task.get_play(), action.variables.get("ansible_play_hosts_all", ())
    if action.variables.get("ansible_limit"):
        names = [host.name for host in TaskRenderer(action).list_hosts(play)]
    elif action._task.run_once and not play.serial:
        return []
    return list(map(str, names)) if len(names) > 1 else []
