"""Parses JSON and YAML, given as text or as a file."""

from __future__ import annotations

import json
import re
from typing import Any, NoReturn

from .._context import Context
from . import scalars
from .files import file_named, read_text
from .limits import MAX_BYTES, TOO_DEEP, TOO_LARGE, UnreadableError, check_limits
from .puppet import from_puppet
from .yaml_text import NullKey, parse_yaml

WHITESPACE = re.compile(r"[\s\ufeff]*")


def parse_documents(text: str, source: str, *, is_patch: bool = False, marks_nulls: bool = False) -> list[Any]:
    """Every JSON or YAML document of the text. An empty document is None.

    With `is_patch`, a key with nothing after it is an error. With `marks_nulls`, the key of each explicit null is a
    NullKey.
    """
    documents = json_documents(text, source, marks_nulls=marks_nulls)
    return parse_yaml(text, source, is_patch=is_patch, marks_nulls=marks_nulls) if documents is None else documents


def json_documents(text: str, source: str, *, marks_nulls: bool = False) -> list[Any] | None:
    """None if the text is not JSON."""
    if len(text) > MAX_BYTES:
        raise UnreadableError(source, TOO_LARGE)
    try:
        documents = _parse_json(text, marks_nulls=marks_nulls)
    except RecursionError:
        raise UnreadableError(source, TOO_DEEP) from None
    except ValueError:
        return None
    for document in documents:
        check_limits(document, source)
    return documents


def parse_value(text: str, source: str, *, is_patch: bool = False) -> Any:
    """The one value of JSON, YAML or Puppet text."""
    documents = [
        each for each in parse_documents(from_puppet(text) or text, source, is_patch=is_patch) if each is not None
    ]
    if len(documents) > 1:
        raise UnreadableError(source, f"it holds {len(documents)} documents, not one; kube.api.apply takes many")
    return documents[0] if documents else None


def load(context: Context, value: Any, option: str, *, is_patch: bool = False) -> Any:
    """The value of an option that takes a mapping or list, its JSON or YAML text, or the path of a file."""
    if not isinstance(value, str):
        return value
    path = file_named(context, value, option)
    source = str(path or option)
    loaded = parse_value(read_text(context, path, source) if path else value, source, is_patch=is_patch)
    if not isinstance(loaded, (dict, list)):
        raise UnreadableError(source, "it is empty" if loaded is None else "it holds neither a mapping nor a list")
    return loaded


def _with_null_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    return {NullKey(key) if value is None else key: value for key, value in pairs}


def _parse_json(text: str, *, marks_nulls: bool) -> list[Any]:
    as_mapping = _with_null_keys if marks_nulls else None
    decoder = json.JSONDecoder(parse_float=scalars.number, parse_constant=_refuse, object_pairs_hook=as_mapping)
    documents, position = [], 0
    while (position := WHITESPACE.match(text, position).end()) < len(text):  # type: ignore[union-attr]
        if text[position] not in "{[":
            _refuse(text)
        document, position = decoder.raw_decode(text, position)
        documents.append(document)
    return documents


def _refuse(_: str) -> NoReturn:
    raise ValueError("not JSON")
