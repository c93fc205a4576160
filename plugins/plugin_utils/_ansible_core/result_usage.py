"""Determines whether the playbook reads a task's result."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from ...module_utils._objects import Object
from . import VERSION

# From ansible-core 2.21, this variable has the task's result, and in a loop the results of the earlier items.
TASK_VARIABLE = "_task"
HAS_TASK_VARIABLE = VERSION >= (2, 21)
# A name after a dot is an attribute, except in `vars.name`.
IDENTIFIER = re.compile(r"(?:(?<![\w.])|(?<=\bvars\.))[A-Za-z_]\w*")
JINJA_BLOCK = re.compile(r"\{[{%].*[}%]\}", re.DOTALL)


def is_result_read(task: Any, variables: Object) -> bool:
    """Whether the task has `register`, or refers to `_task`, directly or through other variables.

    A result that is read may contain a Secret's values, which -v prints. So a condition that does not refer to it, such
    as `changed_when: false`, does not count.
    """
    if task.register or not HAS_TASK_VARIABLE:
        return bool(task.register)
    expressions = [*(task.changed_when or ()), *(task.failed_when or ()), *(task.until or ())]
    if task.loop or task.loop_with:
        # The arguments and other keywords are templated again for each item.
        # The loop's own list is not, and walking it for each item would take quadratic time.
        loop_keywords = ("loop", f"with_{task.loop_with}")
        keywords = [value for key, value in (task.get_ds() or {}).items() if key not in loop_keywords]
        expressions += [*task.when, *(task.loop_control.break_when or ()), *_iterate_jinja_blocks(keywords)]
    visited: set[str] = set()
    while expressions:
        names = set(IDENTIFIER.findall(str(expressions.pop()))) - visited
        if TASK_VARIABLE in names:
            return True
        visited |= names
        expressions += _iterate_jinja_blocks([variables.get(name) for name in names])
    return False


def _iterate_jinja_blocks(value: object) -> Iterator[str]:
    """Yields the Jinja part of each template in `value`. Untrusted text, such as a registered result, has none."""
    from ansible.template import is_trusted_as_template

    pending = [value]
    while pending:
        item = pending.pop()
        if isinstance(item, (dict, list)):
            pending += item.values() if isinstance(item, dict) else item
        elif isinstance(item, str) and is_trusted_as_template(item):
            yield from JINJA_BLOCK.findall(item)
