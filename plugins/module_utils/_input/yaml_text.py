"""Parses YAML as kubectl does. The values are built from the events of PyYAML's C parser.

PyYAML's own composer refuses a redefined anchor, recurses without limit, and expands alias bombs.
"""

from __future__ import annotations

import base64
import json
import re
from types import ModuleType
from typing import Any, NamedTuple

from .._errors import missing_library
from . import scalars
from .limits import (
    EXCESSIVE_ALIASING,
    MAX_ALIAS_FACTOR,
    MAX_BYTES,
    MAX_DEPTH,
    MAX_NODES,
    SMALL_NODE_COUNT,
    TOO_DEEP,
    TOO_MANY_NODES,
    UnreadableError,
)

TAG = "tag:yaml.org,2002:"
TAGGED_TYPES: dict[str, Any] = {
    TAG + "int": int,
    TAG + "float": (int, float),
    TAG + "bool": bool,
    TAG + "null": type(None),
}
# YAML's merge key, an unquoted `<<`. join() makes a distinct string, so that `is` can tell it from a quoted "<<".
MERGE = "".join("<<")
# Causes of a syntax error that are hard to see in an editor, each with the hint for the message.
LIKELY_CAUSES = {
    "\t": "there is a tab, but YAML is indented with spaces",
    "\xa0": "there is a no-break space",
    "```": "there is a Markdown fence",
}
# How many bytes the quotes and the separator add to each value in JSON.
PUNCTUATION = 3
# Joining several files can leave a byte order mark at the start of each document.
LATER_BYTE_ORDER_MARK = re.compile("^(--- *)?\ufeff", re.MULTILINE)


class NullKey(str):
    """The key of an explicit null, as in `a: null`, as opposed to a key with nothing after it, as in `a:`."""


def pyyaml() -> ModuleType:
    try:
        import yaml
    except ImportError:
        raise missing_library("PyYAML") from None
    return yaml


def parse_yaml(text: str, source: str, *, is_patch: bool = False, marks_nulls: bool = False) -> list[Any]:
    # As for kubectl, a block of text at the end keeps the newline that an editor or lookup('file') has dropped.
    return build(text.removesuffix("\n") + "\n", source, Builder(is_patch=is_patch, marks_nulls=marks_nulls))


def build(text: str, source: str, builder: Builder) -> list[Any]:
    yaml, text = pyyaml(), LATER_BYTE_ORDER_MARK.sub(r"\1", text)
    handlers = {
        yaml.ScalarEvent: builder.scalar,
        yaml.AliasEvent: builder.alias,
        yaml.MappingStartEvent: builder.start,
        yaml.SequenceStartEvent: builder.start,
        yaml.MappingEndEvent: builder.end_mapping,
        yaml.SequenceEndEvent: builder.end_sequence,
        yaml.DocumentEndEvent: builder.end_document,
    }
    try:
        for event in yaml.parse(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader)):
            if handler := handlers.get(type(event)):
                handler(event)
    except yaml.MarkedYAMLError as error:
        # PyYAML's full text would quote the line, which may hold a secret.
        nearby = "".join(text.splitlines()[max(error.problem_mark.line - 1, 0) : error.problem_mark.line + 1])
        hints = [hint for mark, hint in LIKELY_CAUSES.items() if mark in nearby]
        problem = "; ".join([" ".join(filter(None, (error.problem, error.context))), *hints])
        raise UnreadableError(source, f"it is not valid YAML or JSON: {problem} {_at(error.problem_mark)}") from None
    except (yaml.reader.ReaderError, UnicodeEncodeError) as error:
        raise UnreadableError(source, f"it is not valid YAML or JSON: {error.reason}") from None
    except ValueError as error:
        raise UnreadableError(source, f"{error} {_at(event.start_mark)}") from None
    return builder.items


def _at(mark: Any) -> str:
    return f"(line {mark.line + 1}, column {mark.column + 1})"


class _Anchored(NamedTuple):
    value: Any
    size: int
    node_count: int
    height: int


class Builder:
    """Builds values from parser events. `items` gathers the children of the innermost open mapping or list.

    Sizes and node counts include aliases as if they were expanded.
    """

    def __init__(self, *, is_patch: bool = False, marks_nulls: bool = False) -> None:
        self._is_patch, self._marks_nulls = is_patch, marks_nulls
        # For each open mapping or list, from the outermost: whether it is a mapping.
        self._is_a_mapping: list[bool] = []
        self.items: list[Any] = []
        self._parents: list[tuple[list[Any], str | None, int, int, int]] = []
        self._anchors: dict[str, _Anchored] = {}
        self._size = self._node_count = self._written_node_count = 0
        self._deepest = 0

    def scalar(self, event: Any) -> None:
        text = value = event.value
        if event.tag:
            value = self.resolve_tag(event.tag, text)
        elif self._is_patch and self._parents and event.implicit[0] and not text:
            raise ValueError("a key has nothing after it, which in a patch deletes the field. To do that, write null")
        elif event.implicit[0]:
            value = MERGE if text == "<<" else self.unquoted(text)
        if value is None and text and self._marks_nulls and self._has_a_key_waiting:
            self.items[-1] = NullKey(self.items[-1])
        size = len(text) + PUNCTUATION
        self._add_nodes(1, size)
        self.items.append(value)
        if event.anchor:
            self._anchors[event.anchor] = _Anchored(value, size, 1, 0)

    def alias(self, event: Any) -> None:
        if event.anchor not in self._anchors:
            raise ValueError("an alias (*) has no finished anchor before it; quote the value if it is text")
        value, size, node_count, height = self._anchors[event.anchor]
        self._add_nodes(node_count, size)
        if self._node_count > max(SMALL_NODE_COUNT, MAX_ALIAS_FACTOR * self._written_node_count):
            raise ValueError(EXCESSIVE_ALIASING)
        if self._size > MAX_BYTES:
            raise ValueError("its aliases expand past the limit of 64 MiB")
        self._reach(len(self._parents) + height)
        self.items.append(value)

    def start(self, event: Any) -> None:
        self._is_a_mapping.append(type(event).__name__ == "MappingStartEvent")
        self._parents.append((self.items, event.anchor, self._size, self._node_count, self._deepest))
        self._anchors.pop(event.anchor, None)
        self._add_nodes(1, PUNCTUATION)
        self.items, self._deepest = [], 0
        self._reach(len(self._parents))

    def end_sequence(self, _: Any) -> None:
        self._end(self.items)

    def end_mapping(self, _: Any) -> None:
        mapping: dict[str, Any] = {}
        for key, value in self.in_order(list(zip(self.items[::2], self.items[1::2])), is_root=len(self._parents) == 1):
            if key is MERGE:
                _merge(mapping, value)
            elif isinstance(key, str):
                mapping[key] = value
            elif isinstance(key, (int, float)):
                mapping[json.dumps(key)] = value
            else:
                raise ValueError("a key is empty, a list or a mapping; quote a value that starts with {{")
        self._end(mapping)

    def unquoted(self, text: str) -> Any:
        return scalars.resolve(text)

    def resolve_tag(self, tag: str, text: str) -> Any:
        return _tagged(tag, text)

    def in_order(self, pairs: list[tuple[Any, Any]], *, is_root: bool) -> list[tuple[Any, Any]]:
        """Orders a mapping's pairs so that the later one wins. In kubectl, even a `<<` overrides the keys before it."""
        # kubectl would keep the last of the two objects, and a prune would then delete the first.
        if is_root and all([key for key, _ in pairs].count(name) > 1 for name in ("kind", "metadata")):
            raise ValueError("two objects have no --- between them")
        return pairs

    def end_document(self, _: Any) -> None:
        self._anchors.clear()

    @property
    def _has_a_key_waiting(self) -> bool:
        is_at_a_value = self._is_a_mapping[-1:] == [True] and len(self.items) % 2 == 1
        return is_at_a_value and isinstance(self.items[-1], str) and self.items[-1] is not MERGE

    def _end(self, value: Any) -> None:
        self._is_a_mapping.pop()
        self.items, anchor, size_before, node_count_before, deepest_before = self._parents.pop()
        self.items.append(value)
        if anchor:
            size, node_count = self._size - size_before, self._node_count - node_count_before
            self._anchors[anchor] = _Anchored(value, size, node_count, self._deepest - len(self._parents))
        self._deepest = max(self._deepest, deepest_before)

    def _add_nodes(self, node_count: int, size: int) -> None:
        """Counts one node of the text, which expands to `node_count` nodes."""
        self._written_node_count += 1
        self._size += size
        self._node_count += node_count
        if self._node_count > MAX_NODES:
            raise ValueError(TOO_MANY_NODES)

    def _reach(self, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise ValueError(TOO_DEEP)
        self._deepest = max(self._deepest, depth)


def _merge(mapping: dict[str, Any], merged: Any) -> None:
    for each in reversed(merged) if isinstance(merged, list) else [merged]:
        if not isinstance(each, dict):
            raise ValueError("only mappings can be merged with <<")
        mapping.update(each)


def _tagged(tag: str, text: str) -> Any:
    if tag == TAG + "binary":
        return base64.b64decode(text).decode(errors="replace")
    if tag == "!vault":
        raise ValueError("a single value is encrypted with Vault; encrypt the whole file, or use a template")
    if not (text or tag.startswith(TAG)):
        # kubectl would store an empty string, for a password as for anything else.
        raise ValueError("a value starts with !, so it must be quoted")
    if tag not in TAGGED_TYPES:
        return text
    value = scalars.resolve(text)
    if not isinstance(value, TAGGED_TYPES[tag]):
        raise ValueError(f"a value is not the !!{tag.removeprefix(TAG)} that its tag says")
    return value
