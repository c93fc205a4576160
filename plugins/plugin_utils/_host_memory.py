"""The controller's side of a MemorySnapshot: what a host gets, and what it may send back."""

from __future__ import annotations

import re
from typing import Any

from ..module_utils._errors import KubeError
from ..module_utils._memory import CREDENTIAL, OBJECTS, PLAN, SCHEMAS, SERVER, Stored
from ..module_utils._memory_snapshot import MemoryUse, TopicSnapshot, encode_index, unpack

# If a topic's notes under OBJECTS have at most this many characters, the host gets them all.
SMALL_TOPIC_SIZE = 20_000
MAX_RESPONSE_BYTES = 2**30


def make_topic_snapshot(stored: Stored, names: list[str], words: set[str]) -> TopicSnapshot:
    """Selects the on-demand notes that `names` cover, and those of objects that are named in the task's `words`."""
    objects = {key: text for key, text in stored.items() if key.startswith(OBJECTS)}
    if sum(map(len, objects)) + sum(map(len, objects.values())) <= SMALL_TOPIC_SIZE:
        names = [*names, OBJECTS]
    keys, prefixes = set(names), tuple(name for name in names if name.endswith("/"))
    reads_objects = any(name.startswith(OBJECTS) for name in names)
    selected = {
        key: text
        for key, text in stored.items()
        if not key.startswith((OBJECTS, SCHEMAS))
        or key in keys
        or key.startswith(prefixes)
        or (reads_objects and key.rpartition("/")[2] in words)
    }
    # Most real tasks only write notes about objects, and so need no index.
    return TopicSnapshot(selected, names, encode_index(objects.keys() - selected.keys()) if reads_objects else None)


def parse_memory_use(response: Any, *, allows_credentials: bool) -> MemoryUse:
    """Validates a host's response. It can name only topics of clusters, and never the controller's own."""
    topic_types = (SERVER, PLAN, CREDENTIAL) if allows_credentials else (SERVER, PLAN)
    topic_pattern = re.compile(rf"({'|'.join(topic_types)})-[0-9a-f]{{32}}")
    try:
        use = MemoryUse(**unpack(response, MAX_RESPONSE_BYTES))
        texts = [text for changes in use.changes.values() for text in changes.values() if text is not None]
        names = [name for names in use.read_names.values() for name in names]
        is_valid = all(map(topic_pattern.fullmatch, [*use.changes, *use.read_names, *use.turns]))
    except (AttributeError, TypeError, ValueError, RecursionError):
        is_valid = False
    if not (is_valid and all(isinstance(text, str) for text in (*texts, *names))):
        raise KubeError("The host's response is invalid: it is malformed, or names state that a host may not access.")
    return use
