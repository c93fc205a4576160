"""Lists the tasks of the running playbook, including those that tags, conditions or --start-at-task skip."""

from __future__ import annotations

import inspect
from collections.abc import Iterable, Iterator
from typing import Any

from ansible import constants
from ansible.playbook.block import Block
from ansible.playbook.handler import Handler
from ansible.playbook.helpers import load_list_of_blocks

from ...module_utils._objects import Object
from .action import Action
from .task_call import UNKNOWN, TaskCall, TaskRenderer, iterate_ancestors

CONSTANTS: Any = constants


def find_playbook() -> Any:
    """Returns the running Playbook, or None for an ad-hoc command.

    A play has no reference to its playbook. But a worker is forked, so it still has PlaybookExecutor.run()'s frame.
    """
    frame = inspect.currentframe()
    while frame and not (frame.f_code.co_name == "run" and frame.f_code.co_filename.endswith("playbook_executor.py")):
        frame = frame.f_back
    return frame and frame.f_locals.get("pb")


class PlaybookWalker:
    """`calls` has each task in playbook order, once for each item of the loops of the includes around it."""

    def __init__(self, action: Action) -> None:
        self._renderer = TaskRenderer(action)
        self._included_blocks: dict[object, list[Any]] = {}
        # False if an include could not be loaded.
        self.is_complete = True
        playbook = find_playbook()
        self.calls: list[TaskCall] = []
        for original in playbook.get_plays() if playbook else [action._task.get_play()]:
            # Loading an included role modifies its play.
            play = original.copy()
            self._completed_roles: list[Any] = []
            self.calls += self._walk([*play.compile(), *play.compile_roles_handlers(), *play.handlers], play, {})

    def _walk(self, nodes: Iterable[Any], play: Any, loop_variables: Object) -> Iterator[TaskCall]:
        for node in nodes:
            if isinstance(node, Block):
                # A task in a `rescue` section is transient, and so is no writer.
                yield from self._walk([*node.block, *node.always], play, loop_variables)
                continue
            if self._is_repeated_role_task(node):
                continue
            if node.args.get("_raw_params") == "role_complete":
                self._completed_roles.append(node._role)
            call = TaskCall(self._renderer, node, play, loop_variables)
            yield call
            if node.action in (*CONSTANTS._ACTION_INCLUDE_TASKS, *CONSTANTS._ACTION_INCLUDE_ROLE):
                for item_call in call.expand_loop():
                    yield from self._walk(self._load_include(item_call), play, item_call.variables)

    def _is_repeated_role_task(self, task: Any) -> bool:
        """Whether Ansible skips `task` because its role has run in this play, as the dependency of two roles does."""
        role = None if isinstance(task, Handler) else task._role
        return bool(role and not role._metadata.allow_duplicates and role in self._completed_roles)

    def _load_include(self, call: TaskCall) -> list[Any]:
        task = call.task
        if any(
            (ancestor.get_path(), ancestor.get_ds()) == (task.get_path(), task.get_ds())
            for ancestor in _iterate_includes(task)
        ):
            # A recursive include: its tasks are listed already.
            return []
        arguments = call.render(task.args)
        key = id(task), repr(arguments)
        if arguments is not UNKNOWN and key not in self._included_blocks:
            load = _load_role if task.action in CONSTANTS._ACTION_INCLUDE_ROLE else _load_tasks
            try:
                self._included_blocks[key] = load(call._replace(task=task.copy()), arguments)
            except Exception:
                # An invalid file or argument can raise any type. Ansible reports it if the include runs.
                self._included_blocks[key] = []
                self.is_complete = False
        self.is_complete &= arguments is not UNKNOWN
        return self._included_blocks.get(key, [])


def _iterate_includes(task: Any) -> Iterator[Any]:
    return (ancestor for ancestor in iterate_ancestors(task) if not isinstance(ancestor, Block))


def _load_role(call: TaskCall, arguments: Object) -> list[Any]:
    include, play = call.task, call.play
    include._role_name = arguments.get("name", arguments.get("role"))
    include._from_files.update(
        {name.removesuffix("_from"): arguments[name] for name in include.FROM_ARGS if name in arguments}
    )
    blocks, handlers = include.get_block_list(play, play.get_variable_manager(), play.get_loader())
    return [*blocks, *handlers]


def _load_tasks(call: TaskCall, arguments: Object) -> list[Any]:
    include, play = call.task, call.play
    return list(
        load_list_of_blocks(
            call.load_yaml("tasks", arguments["_raw_params"]),
            play,
            parent_block=include.build_parent_block(),
            role=include._role,
            variable_manager=play.get_variable_manager(),
            loader=play.get_loader(),
        )
    )
