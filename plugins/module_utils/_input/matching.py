"""Matches an object against a label or field selector locally, for objects that the server does not have."""

from __future__ import annotations

import re
from typing import Any

from .._errors import KubeError
from .._objects import Object, dig

LABEL_TERM = re.compile(
    r"""\s* (?:
      (?P<negated>!)? \s* (?P<key>[\w./-]+) \s*
      (?: (?P<operator>==|!=|=) \s* (?P<value>[\w.-]*) | (?P<sense>in|notin) \s* \( (?P<values>[^)]*) \) )?
    )? \s* (?:,|\Z)""",
    re.VERBOSE,
)
FIELD_TERM = re.compile(r"\s*(?P<path>[\w.]+)\s*(?P<operator>==|!=|=)(?P<value>(?:\\.|[^,])*)")


def has_labels(obj: Object, selector: str) -> bool:
    labels, position, verdicts = dig(obj, "metadata", "labels", default={}), 0, []
    while position < len(selector):
        term = LABEL_TERM.match(selector, position)
        if not term:
            raise KubeError(f"{selector!r} is not a label selector such as app=web,tier in (a,b).")
        verdicts.append(not term["key"] or _meets(labels, term))
        position = term.end()
    return all(verdicts)


def has_field_values(obj: Object, selector: str, derived: Object) -> bool:
    """`derived` has the values of the selectable fields that cannot simply be read at their path."""
    for term in FIELD_TERM.finditer(selector):
        value = derived.get(term["path"], dig(obj, *term["path"].split(".")))
        is_equal = _as_text(value) == re.sub(r"\\(.)", r"\1", term["value"])
        if is_equal == (term["operator"] == "!="):
            return False
    return True


def _meets(labels: Object, term: re.Match[str]) -> bool:
    if not (term["operator"] or term["sense"]):
        return (term["key"] in labels) != bool(term["negated"])
    wanted = [each.strip() for each in (term["value"] or term["values"] or "").split(",")]
    return (labels.get(term["key"]) in wanted) != (term["operator"] == "!=" or term["sense"] == "notin")


def _as_text(value: Any) -> str:
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
