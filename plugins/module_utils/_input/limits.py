"""The limits on the size and the depth of input. They apply after YAML aliases are expanded."""

from __future__ import annotations

from itertools import chain
from typing import Any

from .._errors import KubeError

MAX_BYTES = 64 * 1024 * 1024
# Each key, scalar, list and mapping is a node. MAX_BYTES alone would admit 16 million of them.
MAX_NODES = 3_000_000
# Aliases may expand a text to SMALL_NODE_COUNT nodes, or to MAX_ALIAS_FACTOR times the nodes written in it.
SMALL_NODE_COUNT, MAX_ALIAS_FACTOR = 100_000, 100
MAX_OBJECTS = 50_000
MAX_DEPTH = 200
TOO_LARGE = "it is larger than the limit of 64 MiB"
TOO_MANY_NODES = f"it has more than {MAX_NODES:,} nodes (keys and values) after YAML aliases are expanded"
EXCESSIVE_ALIASING = (
    f"it has more than {SMALL_NODE_COUNT:,} nodes after YAML aliases are expanded, "
    f"and more than {MAX_ALIAS_FACTOR} times as many as before"
)
TOO_DEEP = f"it is nested more than {MAX_DEPTH} levels deep"


class UnreadableError(KubeError):
    def __init__(self, source: str, problem: str) -> None:
        super().__init__(f"Could not read {source}: {problem}.")


class InputSize:
    """The total size of several values, such as the documents of all files in `src`. Raises at a limit."""

    def __init__(self) -> None:
        self._byte_count = self._node_count = self._object_count = 0

    def add_value(self, value: Any, source: str) -> None:
        """A list or mapping that `value` references several times, as through an alias, counts each time."""
        level = [value]
        for _ in range(MAX_DEPTH + 1):
            self._byte_count += sum(len(node) for node in level if isinstance(node, str))
            if self._byte_count > MAX_BYTES:
                raise UnreadableError(source, TOO_LARGE)
            containers = [node for node in level if isinstance(node, (dict, list))]
            if not containers:
                return
            mappings = [node for node in containers if isinstance(node, dict)]
            # The next level is counted before it is built, because it may not fit in memory.
            self._node_count += sum(map(len, containers)) + sum(map(len, mappings))
            if self._node_count > MAX_NODES:
                raise UnreadableError(source, TOO_MANY_NODES)
            level = [*chain.from_iterable(containers), *chain.from_iterable(map(dict.values, mappings))]
        raise UnreadableError(source, TOO_DEEP)

    def add_object(self, source: str) -> None:
        self._object_count += 1
        if self._object_count > MAX_OBJECTS:
            raise UnreadableError(source, f"the input has more than {MAX_OBJECTS:,} objects")


def check_limits(value: Any, source: str) -> None:
    InputSize().add_value(value, source)
