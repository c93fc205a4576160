"""Waiting until fields have certain values."""

from __future__ import annotations

import json
from typing import Any

from .._cluster.openapi import schema_of
from .._cluster.target import Target
from .._errors import KubeError
from .._input.field_paths import check_path, steps_of, value_at
from .._kinds.readiness import Surroundings
from .._kinds.secrets import masked
from .._objects import Object
from .goals import Goal, Holds


def has_fields(target: Target, fields: Object) -> Goal:
    for path in fields:
        check_path(path)

    def rule(obj: Object, _: Surroundings) -> str | None:
        for path, wanted in fields.items():
            value = value_at(obj, steps_of(path))
            is_zero = value is None and _text(wanted) in ("0", "false", "") and _means_zero(target, obj, path)
            if _text(value) != _text(wanted) and not is_zero:
                is_secret = target.traits.secrets or value_at(masked(obj), steps_of(path)) != value
                return f"{path} differs" if is_secret else f"{path} is {_text(value)}, not {_text(wanted)}"
        return None

    return Holds(rule)


def _means_zero(target: Target, obj: Object, path: str) -> bool:
    """Whether a missing field stands for 0, false or "", which the server leaves out.

    For example, a Deployment with no ready pod has no status.readyReplicas. A misspelt field is missing too, so the
    schema must declare the field.
    """
    schema, is_declared = schema_of(target), False
    for step in steps_of(path):
        is_declared = step in schema.node.get("properties", ())
        if schema.has_fixed_fields and not is_declared:
            raise KubeError(f"{target.resource.kind} has no field {step} ({path}).")
        schema = schema.child(step)
    has_its_parent = isinstance(value_at(obj, steps_of(path)[:-1]), dict)
    return is_declared and has_its_parent and not (path.startswith("status") and not obj.get("status"))


def _text(value: Any) -> str:
    """Values are compared as text, since an AWX survey or `ansible-playbook -e` gives the number 3 as a string."""
    text = value if isinstance(value, str) else json.dumps(value, sort_keys=True)
    return text.lower() if text in ("True", "False") else text
