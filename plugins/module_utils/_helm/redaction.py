"""Masks a release's sensitive values in results, notes, diffs and messages."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

from .._kinds.secrets import CHANGED_MASK, MASK, MASK_START
from .._objects import Object, dig
from .sensitive import (
    KEYWORDS,
    MIN_SUBSTRING_LENGTH,
    Leaf,
    SecretContent,
    find_embedded_credentials,
    get_effective_key,
    is_credential_key,
    is_searchable,
    list_encodings,
    list_fragments,
    list_leaves,
    map_leaves,
)

# The server quotes the whole object when it cannot read a patch, and that may be a Secret.
QUOTED_OBJECT = re.compile(r'(?<=Invalid value: )"(\{|map\[)(\\.|[^"\\])*"')


class _Classification(NamedTuple):
    # The values that a revision stores in a Secret, whatever their length.
    stored_values: set[str]
    # The strings to mask wherever they occur.
    sensitive: set[str]
    # Those of the values that no revision has yet. A template may put any of them into a Secret.
    unrendered: set[str]


class ReleaseRedactor:
    """It classifies values on first use, so a task that shows nothing pays nothing. Threads may share it."""

    def __init__(self) -> None:
        self._values: list[Object] = []
        self._records: list[Object] = []
        self._credentials: set[str] = set()
        # The release's name and namespace, which most messages and objects contain.
        self._release_names = ""
        # The names of objects, containers and images that messages have shown.
        self._reported_names: set[str] = set()
        self._cache: dict[tuple[int, int], _Classification] = {}

    def add_credentials(self, texts: Iterable[str | None]) -> None:
        """For those of the connection or of a repository, which only messages can contain."""
        self._credentials = self._credentials.union(*(list_fragments(text) for text in texts if text))

    def add_values(self, values: Object, release_names: str = "") -> None:
        self._release_names = release_names or self._release_names
        if values not in self._values:
            self._values.append(values)

    def add_record(self, record: Object) -> None:
        if record.get("name"):
            self._release_names = f"release {record.get('namespace')}/{record['name']}"
        content = {key: record.get(key) for key in ("config", "manifest", "hooks")}
        if content not in self._records:
            self._records.append(content)

    def redact_output(self, text: str, public: str = "") -> str:
        """For what Helm, the server or a container says. A value that is a substring of `public` stays visible."""
        if not text:
            return text
        self._reported_names.add(public)
        classification = self._classify()
        texts = classification.sensitive | classification.unrendered | self._credentials
        return self._redact_except(QUOTED_OBJECT.sub(MASK, text), texts, public)

    def redact_message(self, text: str) -> str:
        """For the task's final message and warnings. By then, the revision shows what the chart has generated."""
        return self._redact_except(text, self._classify().sensitive, " ".join(self._reported_names.copy()))

    def redact_notes(self, text: str) -> str:
        return text and _mask_texts(text, self._classify().sensitive)

    def redact_values(self, values: Object) -> Object:
        classification = self._classify()
        present = _select_present(classification.sensitive, values)

        def redact_leaf(leaf: Leaf) -> object:
            if leaf.has_credential_key or str(leaf.value).strip() in classification.stored_values:
                return MASK
            return _mask_scalar(leaf.value, present)

        return dict(map_leaves(values, redact_leaf))

    def redact_diff(self, before: Object, after: Object) -> tuple[Object, Object]:
        """On the `after` side, the mask of a string that `before` lacks says that it has changed."""
        in_before, in_after = (_select_present(self._classify().sensitive, side) for side in (before, after))
        new = in_after - in_before if before else set()
        return _mask_object(before, None, in_before, ()), _mask_object(after, before, in_after, new)

    def _redact_except(self, text: str, texts: set[str], public: str) -> str:
        names = f"{self._release_names} {public}"
        return _mask_texts(text, [each for each in texts if each in text and each not in names])

    def _classify(self) -> _Classification:
        values, records = self._values.copy(), self._records.copy()
        key = (len(values), len(records))
        if key not in self._cache:
            self._cache[key] = _classify_values(values, records, self._release_names)
        return self._cache[key]


def _classify_values(values: list[Object], records: list[Object], release_names: str) -> _Classification:
    secrets = list(map(SecretContent, records))
    rendered = {leaf for record in records for leaf in list_leaves(record["config"] or {})}
    given = {leaf for each in values for leaf in list_leaves(each)}
    result = _Classification(stored_values=set(), sensitive=set(), unrendered=set())
    for leaf in rendered | given:
        text = str(leaf.value).strip()
        # A Secret often holds the release's name too, as that of a database or a host.
        is_stored = text not in KEYWORDS and text not in release_names and any(each.contains(text) for each in secrets)
        if is_stored:
            result.stored_values.add(text)
        if is_stored or leaf.has_credential_key:
            result.sensitive.update(list_fragments(str(leaf.value)))
            # A small number would match each count and port.
            if len(text) < MIN_SUBSTRING_LENGTH and isinstance(leaf.value, str):
                result.sensitive.add(text)
        elif leaf not in rendered:
            result.unrendered.update(list_fragments(str(leaf.value)))
        result.sensitive.update(*map(list_fragments, find_embedded_credentials(text)))
    for text in {text for each in secrets for text in each.list_texts()}:
        if is_searchable(text) and text not in release_names:
            result.sensitive.update(list_encodings(text))
    return result


def _select_present(texts: set[str], value: Object) -> set[str]:
    """Narrows `texts` to those in `value`, so that each of its strings is searched for only a few."""
    content = "\n".join(str(leaf.value) for leaf in list_leaves(value)) if texts else ""
    return {text for text in texts if text in content}


def _mask_object(value: Any, before: Any, texts: set[str], new: Collection[str], key: str = "") -> Any:
    """A credential key counts here too: a live object may hold a credential that no registered revision has."""
    if isinstance(value, dict):
        return {
            name: _mask_object(item, dig(before, name), texts, new, get_effective_key(value, name))
            for name, item in value.items()
        }
    if isinstance(value, list):
        earlier = before if isinstance(before, list) and len(before) == len(value) else [None] * len(value)
        return [_mask_object(item, earlier_item, texts, new) for item, earlier_item in zip(value, earlier)]
    if isinstance(value, str) and value and not value.startswith(MASK_START) and is_credential_key(key):
        return CHANGED_MASK if value in new or before not in (None, value) else MASK
    return _mask_scalar(value, texts, new)


def _mask_scalar(value: Any, texts: Collection[str], new: Collection[str] = ()) -> Any:
    if isinstance(value, str):
        return _mask_texts(value, texts, new)
    is_sensitive = is_searchable(str(value)) and str(value) in texts
    return _mask_texts(str(value), texts, new) if is_sensitive else value


def _mask_texts(text: str, texts: Iterable[str], new: Collection[str] = ()) -> str:
    """Replaces the longest match first, a short string only as a whole word, and nothing inside an earlier mask."""
    present = sorted((each for each in texts if each in text), key=len, reverse=True)
    if not present:
        return text
    patterns = [
        re.escape(each) if len(each) >= MIN_SUBSTRING_LENGTH else rf"(?<![\w-]){re.escape(each)}(?![\w-])"
        for each in (MASK, CHANGED_MASK, *present)
    ]
    return re.sub("|".join(patterns), lambda m: CHANGED_MASK if m[0] == CHANGED_MASK or m[0] in new else MASK, text)
