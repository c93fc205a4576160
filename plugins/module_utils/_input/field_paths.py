"""The path of a field as a user writes it, such as `spec.ports[0].port` or `metadata.labels['a.b/c']`."""

from __future__ import annotations

import re
from typing import Any

from .._errors import KubeError
from .._objects import dig

STEP = re.compile(r"""\[(['"])(?P<quoted>.+?)\1\]|\[(?P<bracketed>[^\]]*)\]|(?P<plain>[^.\[]+)""")
# This leaves out the rest of JSONPath, such as `{.status}` and `[*]`, which would be taken for the names of fields.
WELL_FORMED = re.compile(r"""(?:(?:\A|\.)[^.\[\]{}*?]+(?=[.\[]|\Z)|\[\d+\]|\['[^']+'\]|\["[^"]+"\])+""")


def steps_of(path: str) -> list[str]:
    """For example, `spec.ports[0]` has the steps spec, ports and 0."""
    return [step["quoted"] or step["bracketed"] or step["plain"] or "" for step in STEP.finditer(path)]


def check_path(path: str) -> None:
    if not WELL_FORMED.fullmatch(path):
        raise KubeError(f"{path!r} is not a path such as status.phase, spec.ports[0].port or metadata.labels['a.b/c'].")


def value_at(value: Any, steps: list[str]) -> Any:
    """None if there is nothing at that place."""
    for step in steps:
        is_an_index = isinstance(value, list) and step.isdecimal() and int(step) < len(value)
        value = value[int(step)] if is_an_index else dig(value, step)
    return value
