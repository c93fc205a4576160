"""The part of the run's memory that a task in another process gets, and what it sends back.

The controller cannot know which cluster a host uses, and sending every object would make a run quadratic. So a task
that lacks a topic, a note or a lock stops before its first write and names it, and is then sent again.
"""

from __future__ import annotations

import base64
import gzip
import json
import zlib
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple

from ._memory import CREDENTIAL, OBJECTS, SCHEMAS, Changes, Memory, Notes, Stored, apply_changes, digest
from ._objects import Object

HASH_BYTES = 4
# It stands for the keys that a task has read and that have no note. The next task then gets the index at once.
ABSENT_NAME = f"{OBJECTS} absent"


class SnapshotMissError(Exception):
    """The task needs something that the controller did not send. It has not written yet, so it can be sent again."""


class TopicSnapshot(NamedTuple):
    """A *name* is a key, or a prefix that ends in a slash."""

    stored: Stored
    # The names under OBJECTS for which `stored` has every note.
    complete_names: list[str]
    # From encode_index(): the names under OBJECTS that have a note which was not sent. None if any name may have one.
    withheld_index: str | None


class MemoryUse(NamedTuple):
    """What a task in another process tells the controller about the memory."""

    # It has an entry for each topic that the task used, even if that is unchanged.
    changes: dict[str, Changes]
    # For each topic, the on-demand names that the task has read.
    read_names: dict[str, list[str]]
    # The topics that the task has asked to lock.
    turns: list[str]
    has_miss: bool


def encode_index(keys: Iterable[str]) -> str:
    """Returns a hash for each key and each of its prefixes. A collision only causes a needless miss."""
    names = set(keys)
    for parent in {key.rpartition("/")[0] for key in names}:
        names.update(parent[:end] + "/" for end, character in enumerate(f"{parent}/") if character == "/")
    return base64.b64encode(b"".join(sorted(map(_hash_name, names)))).decode()


def _hash_name(name: str) -> bytes:
    return zlib.crc32(name.encode(errors="surrogatepass")).to_bytes(HASH_BYTES, "big")


def is_covered(key: str, names: Iterable[str]) -> bool:
    return any(key == name or (name.endswith("/") and key.startswith(name)) for name in names)


class _SnapshotNotes(Notes):
    def __init__(self, snapshot: TopicSnapshot, memory: MemorySnapshot, read_names: set[str]) -> None:
        super().__init__(snapshot.stored)
        self._snapshot, self._memory, self._read_names = snapshot, memory, read_names
        index = base64.b64decode(snapshot.withheld_index or "")
        self._index = {index[start : start + HASH_BYTES] for start in range(0, len(index), HASH_BYTES)}

    def get(self, key: str) -> Any:
        if key not in self.changes:
            is_missing = key not in self._stored and self._is_withheld(key)
            # A missing schema causes no miss, as it can be fetched from the server again.
            if key.startswith(SCHEMAS) or (key.startswith(OBJECTS) and (is_missing or key in self._stored)):
                self._read_names.add(key)
            elif key.startswith(OBJECTS):
                self._read_names.add(ABSENT_NAME)
            self._memory.require(not is_missing)
        return super().get(key)

    def prefetch(self, prefix: str) -> None:
        if prefix.startswith(OBJECTS):
            self._read_names.add(prefix)
            self._memory.require(not self._is_withheld(prefix))

    def delete(self, *keys: str) -> None:
        super().delete(*keys)
        self.changes.update({key: None for key in keys if self._is_withheld(key)})

    def keys_under(self, prefix: str) -> list[str]:
        self.prefetch(prefix)
        return super().keys_under(prefix)

    def _is_withheld(self, name: str) -> bool:
        if not name.startswith(OBJECTS) or is_covered(name, self._snapshot.complete_names):
            return False
        return self._snapshot.withheld_index is None or _hash_name(name) in self._index


class MemorySnapshot(Memory):
    def __init__(
        self, topics: dict[str, list[Any]], held_back: list[str], turns: list[str] | None, *, is_shared: bool
    ) -> None:
        """`topics` has the fields of each TopicSnapshot. `held_back` has digests of the topics that were not sent.

        `turns` has the topics that the controller has locked for this task. It is None if the play has no other host.
        """
        self._topics = {topic: TopicSnapshot(*fields) for topic, fields in topics.items()}
        self._held_back, self._turns, self.is_shared = held_back, turns, is_shared
        self._changes: dict[str, Changes] = {}
        self._read_names: dict[str, set[str]] = {}
        self._used_turns: list[str] = []
        self._has_miss = False

    def load(self, topic: str) -> Notes:
        self._changes.setdefault(topic, {})
        self.require(digest(topic) not in self._held_back)
        snapshot = self._topics.setdefault(topic, TopicSnapshot({}, [OBJECTS], ""))
        return _SnapshotNotes(snapshot, self, self._read_names.setdefault(topic, set()))

    def save(self, topic: str, changes: Changes) -> None:
        self._changes[topic].update(changes)
        apply_changes(self._topics[topic].stored, changes)

    def turn(self, topic: str) -> AbstractContextManager[object]:
        # A credential is never locked: it can expire after a write, when it is too late to run the task again.
        if not topic.startswith(CREDENTIAL):
            self._changes.setdefault(topic, {})
            self._used_turns.append(topic)
            self.require(self._turns is None or topic in self._turns)
        return nullcontext()

    def require(self, is_available: bool) -> None:
        if not is_available:
            self._has_miss = True
            raise SnapshotMissError

    def get_use(self, *, with_credentials: bool) -> MemoryUse:
        topics = [topic for topic in self._changes if with_credentials or not topic.startswith(CREDENTIAL)]
        changes = {topic: self._changes[topic] for topic in topics}
        read_names = {topic: sorted(self._read_names.get(topic, ())) for topic in topics}
        return MemoryUse(changes, read_names, self._used_turns, self._has_miss)


def empty_memory() -> MemorySnapshot:
    """For a task that is no part of a playbook run."""
    return MemorySnapshot({}, [], None, is_shared=False)


def pack(value: Object) -> str:
    """Returns the value as one compressed string, which Ansible passes on without traversing it."""
    return base64.b64encode(gzip.compress(json.dumps(value).encode(), compresslevel=1)).decode()


def unpack(text: str, max_bytes: int = 0) -> Object:
    """Raises ValueError if the text is invalid, or has more than `max_bytes`. 0 means no limit."""
    try:
        return dict(json.loads(zlib.decompressobj(zlib.MAX_WBITS | 16).decompress(base64.b64decode(text), max_bytes)))
    except (TypeError, zlib.error) as error:
        raise ValueError(error) from None
