"""Converts values where Ansible has forms of its own: host variables, `omit` and a task's result."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from ...module_utils._objects import Object, without
from ...module_utils._results.report import NOT_RUN
from . import VERSION

# Before 2.19, `omit` is a variable whose text starts with this.
OMITTED = "__omit_place_holder__"
PLAIN_WORD = re.compile(r"[\w.:-]*")


def as_host_variable(value: Any) -> Any:
    """The value for an inventory, marked so that text from the cluster never becomes a template.

    Plain words cannot be templates, and are left as ordinary text. ansible-inventory exports unsafe text as a mapping,
    in which AWX's enabled_var would find no value.
    """
    if isinstance(value, dict):
        return {key: as_host_variable(each) for key, each in value.items()}
    if not isinstance(value, str):
        return value
    if VERSION >= (2, 19):
        from ansible.template import trust_as_template

        return trust_as_template(value) if PLAIN_WORD.fullmatch(value) else value
    from ansible.utils.unsafe_proxy import wrap_var

    return value if PLAIN_WORD.fullmatch(value) else wrap_var(value)


def with_omit(variables: Mapping[str, Any]) -> Object:
    """The variables with `omit`, which ansible-core before 2.19 defines only for tasks."""
    return {**variables, **({"omit": OMITTED} if VERSION < (2, 19) else {})}


def without_omitted(value: Any) -> Any:
    """The value without its `omit`s. Ansible drops them from a task's options, but hands them to a lookup."""
    if isinstance(value, Mapping):
        return {key: without_omitted(each) for key, each in value.items() if not _is_omit(each)}
    return (
        [without_omitted(each) for each in value if not _is_omit(each)] if isinstance(value, (list, tuple)) else value
    )


def _is_omit(value: Any) -> bool:
    return value.startswith(OMITTED) if isinstance(value, str) else type(value).__name__ == "_OmitType"


def as_task_result(result: Object) -> Object:
    """Adds the lines of any output, as Ansible does for a module, and turns NOT_RUN into `skipped`."""
    lines = {f"{key}_lines": result[key].splitlines() for key in ("stdout", "stderr") if key in result}
    # From 2.23 that key draws a warning.
    skipped = {"skipped": True} if result.get(NOT_RUN) and VERSION < (2, 23) else {}
    return {**without(result, NOT_RUN), **lines, **skipped}
