"""Turns a selector given as a string, a list or a mapping into the one string that the server takes."""

from __future__ import annotations

import re
from typing import Any

from .._errors import KubeError
from .documents import parse_value

LABEL_KEY = re.compile(r"[A-Za-z0-9][-A-Za-z0-9_./]*")
LABEL_VALUE = re.compile(r"[-A-Za-z0-9_.]*")
# What is left of a term when a template's variable is blank: `app!={{ name }}` becomes `app!=`, which matches too much.
BLANK_TERM = re.compile(
    r"""
      (?:\A|(?<!\\),) \s* (?:[,=]|!=|\Z)    # nothing at all, or no key
    | != \s* (?:,|\Z)                       # differs from nothing
    | [(,] \s* [,)]                         # a blank member of a set
    """,
    re.VERBOSE,
)
OPERATORS = {"In": "{} in ({})", "NotIn": "{} notin ({})", "Exists": "{}", "DoesNotExist": "!{}"}


def label_terms(selector: Any, option: str) -> list[str]:
    """A blank term is kept as "", for the caller to drop or refuse."""
    selector = _parsed(selector, option)
    return _label_terms(selector, option) if isinstance(selector, dict) else _written_terms(selector, option)


def field_terms(selector: Any, option: str) -> list[str]:
    selector = _parsed(selector, option)
    return _field_terms(selector, option) if isinstance(selector, dict) else _written_terms(selector, option)


def has_blank_term(terms: list[str]) -> bool:
    return not terms or any(map(BLANK_TERM.search, terms))


def refuse_blank_terms(terms: list[str], option: str) -> None:
    if has_blank_term(terms):
        raise KubeError(f"{option} is blank or has a term with a blank part, which would select more than was meant.")


def label_selector(selector: dict[str, Any]) -> str:
    return ",".join(_label_terms(selector, "the selector"))


def field_selector(fields: dict[str, Any]) -> str:
    return ",".join(_field_terms(fields, "the selector"))


def _parsed(selector: Any, option: str) -> Any:
    is_structure = isinstance(selector, str) and selector.lstrip().startswith(("{", "["))
    return parse_value(selector, option) if is_structure else selector


def _written_terms(selector: Any, option: str) -> list[str]:
    terms = selector if isinstance(selector, list) else [selector]
    if not all(term is None or isinstance(term, str) for term in terms):
        raise KubeError(f"{option} must be a string, a list of strings or a mapping.")
    return [term.strip() if term and term.replace(",", "").strip() else "" for term in terms]


def _field_terms(fields: dict[str, Any], option: str) -> list[str]:
    return [
        _checked(key, LABEL_KEY, option) + "=" + re.sub(r"[\\,=]", r"\\\g<0>", _string(value, f"{option}.{key}"))
        for key, value in fields.items()
    ]


def _label_terms(selector: dict[str, Any], option: str) -> list[str]:
    labels: Any = selector
    expressions: Any = []
    if selector.keys() <= {"matchLabels", "matchExpressions"}:
        labels, expressions = selector.get("matchLabels") or {}, selector.get("matchExpressions") or []
    if not isinstance(labels, dict) or not isinstance(expressions, list):
        raise KubeError(f"In {option}, matchLabels must be a mapping and matchExpressions a list.")
    return [
        f"{_checked(key, LABEL_KEY, option)}={_checked(value, LABEL_VALUE, f'{option}.{key}')}"
        for key, value in labels.items()
    ] + [_expression(each, option) for each in expressions]


def _expression(expression: Any, option: str) -> str:
    if not isinstance(expression, dict) or str(expression.get("operator")) not in OPERATORS:
        raise KubeError(f"Each of {option}'s matchExpressions needs an operator: {', '.join(OPERATORS)}.")
    values = expression.get("values") or []
    if not isinstance(values, list) or bool(values) != expression["operator"].endswith("In"):
        raise KubeError(f"In {option}'s matchExpressions, In and NotIn need a list of values, and only they take one.")
    listed = ",".join(_checked(value, LABEL_VALUE, option) for value in values)
    return OPERATORS[expression["operator"]].format(_checked(expression.get("key"), LABEL_KEY, option), listed)


def _string(value: Any, where: str) -> str:
    if not isinstance(value, str):
        raise KubeError(f"{where} must be a string: quote it, or add `| string`.")
    return value


def _checked(value: Any, pattern: re.Pattern[str], where: str) -> str:
    """Keeps a mapping's text from being read as selector syntax."""
    if not pattern.fullmatch(_string(value, where)):
        raise KubeError(f"{where}: {value!r} cannot be part of a label. For selector syntax, give a string.")
    return str(value)
