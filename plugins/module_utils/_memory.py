"""What the tasks of one playbook run tell each other.

The memory is divided into topics, each a mapping of notes. The controller keeps it. A task that runs in another
process gets a snapshot: see _memory_snapshot.
"""

from __future__ import annotations

import hashlib
import json
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, Optional

# The types of topic. A topic's name is a digest of secrets, so that only a host that has them can ask for it.
SERVER, PLAN, CREDENTIAL = "server", "plan", "credential"
# The prefixes of the keys that a task in another process gets on demand. Those under OBJECTS grow with the run.
OBJECTS, SCHEMAS = "objects/", "schemas/"
# Each note is JSON text, so that only those that a task reads are parsed. Among changes, None deletes a note.
Stored = dict[str, str]
Changes = dict[str, Optional[str]]


def digest(*facts: object) -> str:
    return hashlib.sha256(json.dumps(facts, sort_keys=True, default=str).encode()).hexdigest()[:32]


def topic_for(sort: str, *facts: object) -> str:
    return f"{sort}-{digest(*facts)}"


def apply_changes(stored: Stored, changes: Changes) -> None:
    for key, text in changes.items():
        if text is None:
            stored.pop(key, None)
        else:
            stored[key] = text


class Notes:
    """One topic, as a task reads and changes it. The task's threads may share it."""

    def __init__(self, stored: Stored) -> None:
        self._stored = dict(stored)
        self.changes: Changes = {}

    def get(self, key: str) -> Any:
        return json.loads(self._stored.get(key, "null"))

    def prefetch(self, prefix: str) -> None:
        """Declares that keys under OBJECTS will be read after a write, when the task could not be sent again."""

    def put(self, key: str, value: object) -> None:
        text = json.dumps(value, separators=(",", ":"))
        if text != self._stored.get(key):
            self._stored[key] = self.changes[key] = text

    def delete(self, *keys: str) -> None:
        for key in keys:
            if self._stored.pop(key, None):
                self.changes[key] = None

    def keys_under(self, prefix: str) -> list[str]:
        return [key for key in list(self._stored) if key.startswith(prefix)]


class Memory(ABC):
    # False for a task that has not been told of the run's earlier tasks, and whose notes no later task will get.
    is_shared = True

    @contextmanager
    def notes(self, topic: str, *, exclusive: bool = False) -> Iterator[Notes]:
        """The changes are saved however the block ends. Tasks that ask for `exclusive` notes take turns."""
        with self.turn(topic) if exclusive else nullcontext():
            notes = self.load(topic)
            try:
                yield notes
            finally:
                if notes.changes:
                    self.save(topic, notes.changes)

    @abstractmethod
    def load(self, topic: str) -> Notes: ...

    @abstractmethod
    def save(self, topic: str, changes: Changes) -> None: ...

    @abstractmethod
    def turn(self, topic: str) -> AbstractContextManager[object]:
        """A lock on the topic, which only one of the run's tasks holds at a time."""
