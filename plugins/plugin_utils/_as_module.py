"""Runs a task in another process, as on a remote host. The run's memory goes with it, and its changes come back."""

from __future__ import annotations

import json
import re
from contextlib import ExitStack

from ansible.utils.display import Display

from ..module_utils._context import Context
from ..module_utils._errors import KubeError
from ..module_utils._input.arguments import spellings
from ..module_utils._memory import CREDENTIAL, OBJECTS, SCHEMAS, SERVER, Notes, digest
from ..module_utils._memory_snapshot import MemoryUse, pack
from ..module_utils._objects import Object, without
from ..module_utils._options import ConnectionOptions
from ..module_utils._remote import NEEDS_PLAYBOOK_SCAN, TO_CONTROLLER
from ..module_utils._task.task import Operation
from . import _courier
from ._ansible_core.action import Action
from ._files import encrypted_files, files_to_send, with_files_found
from ._host_memory import make_topic_snapshot, parse_memory_use
from ._in_process import validated
from ._run_memory import RunMemory

# The controller's own topic: which topics, notes and locks each host has needed so far.
NEEDS = "needs"
# After this many attempts, a task gets all notes of its topics. After MAX_ATTEMPTS, it fails.
SELECTIVE_ATTEMPTS, MAX_ATTEMPTS = 4, 12
# A host's next task of the same module gets this many of the notes that the last one has read.
MAX_REMEMBERED_NAMES = 20
CONNECTION_OPTIONS = spellings(ConnectionOptions.declared()).keys() - {"default_namespace", "request_timeout"}
# The options that name files on the host, even with `remote_src: false`.
STAYING_ON_THE_HOST = (*CONNECTION_OPTIONS, "output_dir")
ASYNC_WARNING = (
    "A kube.api task with async runs apart from the play, so later tasks will not know what it did. "
    "They may prune what it wrote, and a dry run neither sees the plan nor adds to it."
)


class ModuleRun:
    def __init__(self, action: Action, operation: Operation, arguments: Object, context: Context) -> None:
        self._action, self._place = action, context.place
        self._scan_playbook = context.scan_playbook
        self._memory: RunMemory = action.memory
        self._task = _as_sent(action, operation, arguments, context)
        connection = {name: arguments[name] for name in arguments.keys() & CONNECTION_OPTIONS}
        # Tasks with the same host and connection need the same topics. Their locks also depend on the module, but every
        # dry run locks the plan.
        self._topics_key = digest(context.place, connection)
        is_dry_run = action.modes["check_mode"] or arguments.get("dry_run")
        self._turns_key = digest(self._topics_key, "dry run" if is_dry_run else action.module_name)
        self._names_key = digest(self._turns_key, action.module_name)
        self._words = set(re.findall(r"[\w.:-]+", json.dumps(self._task["request"]["values"])))

    def result(self) -> Object:
        with self._memory.notes(NEEDS) as needs:
            if self._action.is_async:
                return self._run_in_background(needs.get(self._topics_key) or [])
            return self._run_until_complete(needs)

    def _run_in_background(self, used_topics: list[str]) -> Object:
        """Runs an async module, which cannot be sent again. Its arguments lie in a file, so it gets no plan."""
        Display().warning(ASYNC_WARNING)
        self._task["playbook_scan"] = self._scan_playbook()
        allowed = self._memory.topics() if self._action.is_local else used_topics
        topics = [topic for topic in allowed if topic.startswith(SERVER)]
        snapshots = {topic: make_topic_snapshot(self._memory.read(topic), [OBJECTS], set()) for topic in topics}
        return self._send({"topics": snapshots, "held_back": [], "turns": None, "is_shared": False})

    def _run_until_complete(self, needs: Notes) -> Object:
        """Sends the task with what this host needed last time, and again while it stops for something that it lacks."""
        topics, turns = needs.get(self._topics_key) or [], needs.get(self._turns_key) or []
        names: dict[str, list[str]] = needs.get(self._names_key) or {}
        for attempt in range(1, MAX_ATTEMPTS + 1):
            result, use = self._attempt({topic: names.get(topic, []) for topic in topics}, turns)
            topics = sorted({*topics, *use.changes})
            if NEEDS_PLAYBOOK_SCAN in result:
                self._task["playbook_scan"] = self._scan_playbook()
            if not use.has_miss:
                needs.put(self._topics_key, topics)
                needs.put(self._turns_key, use.turns)
                needs.put(
                    self._names_key, {topic: read[:MAX_REMEMBERED_NAMES] for topic, read in use.read_names.items()}
                )
                return result
            turns = sorted({*turns, *use.turns})
            everything = [OBJECTS, SCHEMAS] if attempt >= SELECTIVE_ATTEMPTS else []
            names = {topic: [*names.get(topic, ()), *use.read_names.get(topic, ()), *everything] for topic in topics}
        raise KubeError(f"The host still asks for more of the run's state after {MAX_ATTEMPTS} attempts.")

    def _attempt(self, names_by_topic: dict[str, list[str]], turns: list[str]) -> tuple[Object, MemoryUse]:
        """Runs the module once, and saves its changes to the memory while it still holds its locks."""
        with ExitStack() as stack:
            for topic in sorted(set(turns)):
                stack.enter_context(self._memory.turn(topic))
            result = self._send(self._make_snapshot(names_by_topic, turns))
            # A module that crashed sends nothing back.
            if TO_CONTROLLER not in result:
                return result, MemoryUse({}, {}, [], has_miss=False)
            use = parse_memory_use(result.pop(TO_CONTROLLER), allows_credentials=self._action.is_part_of_the_run)
            for topic, changes in use.changes.items():
                # The next attempt must start from the same plan.
                if changes and (not use.has_miss or topic.startswith(CREDENTIAL)):
                    self._memory.save(topic, changes)
        return result, use

    def _make_snapshot(self, names_by_topic: dict[str, list[str]], turns: list[str]) -> Object:
        """Returns the arguments for the module's MemorySnapshot."""
        others = [topic for topic in self._memory.topics() if topic not in names_by_topic]
        has_other_hosts = len(self._action.variables.get("ansible_play_hosts_all", ())) > 1
        return {
            "topics": {
                topic: make_topic_snapshot(self._memory.read(topic), names, self._words)
                for topic, names in names_by_topic.items()
            },
            # A module that lacks a credential runs its plugin itself.
            "held_back": [digest(topic) for topic in others if not topic.startswith(CREDENTIAL)],
            "turns": turns if has_other_hosts else None,
            "is_shared": True,
        }

    def _send(self, memory: Object) -> Object:
        return _courier.send(self._action, self._place, pack({**self._task, "memory": memory}))


def _as_sent(action: Action, operation: Operation, arguments: Object, context: Context) -> Object:
    """The task, with what only the controller can find out about its files."""
    values, blank = validated(operation, arguments)
    files: Object = {}
    inputs: Object = {}
    if action.is_local:
        # The module reads the controller's files itself, but has no Vault password.
        encrypted = encrypted_files(context, operation, arguments)
    elif values.get("remote_src") is False:
        inputs = _controllers_inputs(operation, values, context)
        values = {**values, **inputs}
        context = with_files_found(context, operation, inputs, action.find_file)
        files = files_to_send(context, operation, inputs)
        encrypted = encrypted_files(context, operation, inputs)
    else:
        # All files are the host's own.
        encrypted = []
    return {
        "request": {"values": values, "blank": sorted(blank), "already_expanded": list(inputs), **action.modes},
        "context": context.for_a_module(encrypted),
        "files": files,
        "shares_credentials": action.is_part_of_the_run,
    }


def _controllers_inputs(operation: Operation, values: Object, context: Context) -> Object:
    """The options whose paths lead to the controller's files, with its ~ and $VARIABLES expanded."""
    options = without(dict(operation.declared), *STAYING_ON_THE_HOST)
    return {name: option.expanded(values[name], context) for name, option in options.items()}
