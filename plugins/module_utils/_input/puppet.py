"""The form in which the Puppet tasks took structured values: {'a'=>1; 'b'=>[2; 3]}."""

from __future__ import annotations

import json
import re

TOKEN = re.compile(
    r"""
      '(?P<single>[^'\\]*(?:\\.[^'\\]*)*)'
    | "[^"\\]*(?:\\.[^"\\]*)*"
    | =>|[][{};,]
    | (?:[^][{};,'":=\#\s]|:(?!\s))+
    | \s+
    """,
    re.VERBOSE | re.DOTALL,
)
SPELLING = {"=>": ": ", ";": ",", "nil": "null"}


def from_puppet(text: str) -> str | None:
    """The same value as JSON or flow YAML, or None if the text is not in the Puppet form."""
    if not text.lstrip().startswith(("{", "[")) or ("=>" not in text and ";" not in text):
        return None
    tokens, position = [], 0
    while position < len(text):
        token = TOKEN.match(text, position)
        if not token:
            return None
        tokens.append(token)
        position = token.end()
    if not any(token[0] in ("=>", ";") for token in tokens):
        return None
    return "".join(map(_respell, tokens))


def _respell(token: re.Match[str]) -> str:
    if token["single"] is None:
        return SPELLING.get(token[0], token[0])
    return json.dumps(re.sub(r"\\(['\\])", r"\1", token["single"]), ensure_ascii=False)
