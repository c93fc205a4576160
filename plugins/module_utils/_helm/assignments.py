"""Reads the text of Helm's --set flags, such as `image.tag=1.2,hosts={a,b}`, to keep it off the command line."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from .._compare import Steps
from .._errors import KubeError
from .._objects import Object

# The order in which Helm applies them. `raw` is plain --set.
VALUE_TYPES = ("json", "raw", "string", "file", "literal")
KEY = re.compile(r"((?:\\.|[^\\=,])+)=", re.DOTALL)
# One step of a key: a name, or a position such as [0].
STEP = re.compile(r"(?:^|\.)((?:\\.|[^\\.\[])+)|\[(\d{1,4})\]", re.DOTALL)
LIST = re.compile(r"\{((?:\\.|[^\\}])*)\}(?:,|\Z)", re.DOTALL)
ITEM = re.compile(r"((?:\\.|[^\\,])*)\\?(?:,|\Z)", re.DOTALL)
WORDS = {"true": True, "false": False, "null": None}
WHOLE_NUMBER = re.compile(r"0|([-+]\d|[1-9])\d*")


class WholeNumber(int):
    """Helm keeps a number from --set as an integer. Any other becomes a float."""


def assignments(text: str, value_type: str, read: Callable[[str], str], source: str) -> Iterator[tuple[Steps, Any]]:
    """`read` gives the content of a file. No error quotes the text, as it may hold a password."""
    convert: Callable[[str], Any] = {"raw": _typed, "file": read}.get(value_type, str)
    while text:
        if not (key := KEY.match(text)) or STEP.sub("", key[1]):
            raise KubeError(f"{source} must look like a.b=1,c[0]=2. Write a comma in a value as \\,")
        text = text[key.end() :]
        if value_type == "literal":
            value, text = text, ""
        elif value_type == "json":
            value, text = _json_value(text, source)
        else:
            value, text = _value(text, convert, source)
        yield tuple(_unescaped(name) if name else int(place) for name, place in STEP.findall(key[1])), value


def parse_json_object(text: str, source: str) -> Object:
    """For `value_type: json` with a whole object in place of assignments."""
    try:
        return dict(json.loads(text))
    except ValueError:
        raise KubeError(f"{source} starts with {{, but is not JSON.") from None


def assigned(values: Any, steps: Steps, value: Any) -> Any:
    """A copy of the values with this one set. A list grows as needed."""
    if not steps:
        return value
    step, rest = steps[0], steps[1:]
    if isinstance(step, str):
        mapping = values if isinstance(values, dict) else {}
        return {**mapping, step: assigned(mapping.get(step), rest, value)}
    items = list(values) if isinstance(values, list) else []
    items += [None] * (step + 1 - len(items))
    items[step] = assigned(items[step], rest, value)
    return items


def as_key(steps: Steps) -> str:
    parts = (f"[{step}]" if isinstance(step, int) else "." + re.sub(r"[\\.,=\[]", r"\\\g<0>", step) for step in steps)
    return "".join(parts).removeprefix(".")


def _value(text: str, convert: Callable[[str], Any], source: str) -> tuple[Any, str]:
    """The first value of the text, and the rest of the text."""
    found = (LIST if text.startswith("{") else ITEM).match(text)
    if not found:
        raise KubeError(f"{source} has a list that does not end with }}.")
    if found.re is ITEM:
        return convert(_unescaped(found[1])), text[found.end() :]
    items = ITEM.findall(f"{found[1]},")[:-1]
    return [convert(_unescaped(item)) for item in items], text[found.end() :]


def _json_value(text: str, source: str) -> tuple[Any, str]:
    text = text.lstrip()
    try:
        value, end = (None, 0) if text[:1] in ("", ",") else json.JSONDecoder().raw_decode(text)
    except ValueError:
        raise KubeError(f"{source} has a value that is not JSON.") from None
    return value, text[end:].lstrip().removeprefix(",")


def _typed(text: str) -> Any:
    if WHOLE_NUMBER.fullmatch(text) and -(2**63) <= int(text) < 2**63:
        return WholeNumber(text)
    return WORDS.get(text.lower(), text)


def _unescaped(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text, flags=re.DOTALL)
