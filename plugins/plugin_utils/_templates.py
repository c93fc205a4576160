"""Renders the templates that a task names. Only the controller has the variables for that."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ansible.module_utils.parsing.convert_bool import boolean

from ..module_utils._errors import KubeError
from ..module_utils._input.files import read_text
from ..module_utils._input.limits import UnreadableError
from ..module_utils._input.options import Templates
from ..module_utils._objects import Object, given
from ..module_utils._task.task import Operation
from ._ansible_core.action import Action

MARKERS = ("variable_start_string", "variable_end_string", "block_start_string", "block_end_string")
NEWLINES = {"\\n": "\n", "\\r": "\r", "\\r\\n": "\r\n"}


def with_templates_rendered(action: Action, operation: Operation, arguments: Object) -> Object:
    rendered = {
        name: {Templates.RENDERED: [_rendered(action, each) for each in _listed(value)]}
        for name, value in arguments.items()
        if value and isinstance(operation.declared.get(name), Templates)
    }
    return {**arguments, **rendered}


def _listed(value: Any) -> list[Object]:
    templates = [
        {"path": each} if isinstance(each, str) else each for each in (value if isinstance(value, list) else [value])
    ]
    if not all(isinstance(each, dict) and each.get("path") and isinstance(each["path"], str) for each in templates):
        raise KubeError("A template must be a path, or a mapping with a path.")
    return templates


def _rendered(action: Action, template: Object) -> tuple[str, Any]:
    source = f"template {template['path']}"
    found = action.find_file(template["path"], "templates")
    if not found:
        raise UnreadableError(source, "no such file exists on the controller")
    context = action.context
    roots = [*action.variables.get("ansible_search_path", ()), context.folder, Path(found).parent]
    folders = [str(folder) for root in roots for folder in (Path(root, "templates"), root)]
    return source, action.render(read_text(context, Path(found), source), folders, _settings(template))


def _settings(template: Object) -> Object:
    newline = NEWLINES.get(template.get("newline_sequence", ""), template.get("newline_sequence") or "\n")
    if newline not in NEWLINES.values():
        raise KubeError(f"newline_sequence must be one of {', '.join(NEWLINES)}.")
    return {
        **given({name: template.get(name) for name in MARKERS}),
        "newline_sequence": newline,
        "trim_blocks": boolean(template.get("trim_blocks", True), strict=False),
        "lstrip_blocks": boolean(template.get("lstrip_blocks", False), strict=False),
    }
