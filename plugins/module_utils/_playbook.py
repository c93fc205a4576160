"""What the controller knows about a task's position in its playbook.

`apply` with `apply_set`, `config_map` and `secret` use it to decide whether they are the sole writer of their target.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple


class TaskId(NamedTuple):
    """Identifies a task across runs. The field order is stored in clusters."""

    # The file's base name, prefixed with the role's name for a task of a role. Empty for an ad-hoc command.
    file: str = ""
    # The task's name before templating, or else its module's name.
    name: str = ""
    # Whether the task is reached through include_tasks or include_role.
    is_included: bool = False


class Caller(NamedTuple):
    """The running task."""

    task: TaskId = TaskId()
    # Both are empty unless the play runs the task on several hosts. `hosts` ignores --limit and `serial`.
    host: str = ""
    hosts: Sequence[str] = ()
    # Whether the task has a loop, or is in an include that has one.
    is_in_loop: bool = False
    # An ad-hoc command or a task in a `rescue` section. It is a one-off, and must not block the regular tasks.
    is_transient: bool = False

    @classmethod
    def from_json(cls, fields: list[Any]) -> Caller:
        return cls(TaskId(*fields[0]), *fields[1:])


class PlaybookScan(NamedTuple):
    """The playbook's tasks that use the caller's module, including those that tags or conditions skip."""

    tasks: Sequence[TaskId] = ()
    # Those that may write the caller's target: their options do not prove otherwise.
    possible_writers: Sequence[TaskId] = ()
    # Those that name the caller's target. The caller's own task is listed if it does so more than once.
    certain_writers: Sequence[TaskId] = ()
    # If the caller is a dry run of the only real task with this target, that task.
    previewed_task: TaskId | None = None
    # The kind, namespace and name of each object that another task creates or applies. No namespace means the default.
    other_objects: Sequence[Sequence[str]] = ()
    # False if an include's file or role is not known until it runs.
    is_complete: bool = True
    # Whether no other call of the caller's task, such as for another loop item, can write the caller's target.
    is_only_call: bool = False

    @classmethod
    def from_json(cls, fields: list[Any]) -> PlaybookScan:
        tasks, possible, certain = ([TaskId(*task) for task in listed] for listed in fields[:3])
        return cls(tasks, possible, certain, fields[3] and TaskId(*fields[3]), *fields[4:])
