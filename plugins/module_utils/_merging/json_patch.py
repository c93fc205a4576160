"""What a JSON patch does to an object."""

from __future__ import annotations

import copy
from typing import Any

from .._compare import same
from .._objects import Object


def json_patched(stored: Object, steps: list[Object]) -> Any:
    """The object after the steps. Raises ValueError for a step that does not fit."""
    # The object goes into a holder, so that the empty pointer has a parent like any other.
    holder = {"": copy.deepcopy(stored)}
    try:
        for step in steps:
            _carry_out(holder, step)
        return holder[""]
    except (LookupError, TypeError):
        raise ValueError("a step does not fit the object") from None


def pointer_keys(pointer: str) -> list[str]:
    return [token.replace("~1", "/").replace("~0", "~") for token in pointer.split("/")[1:]]


def _carry_out(holder: Object, step: Object) -> None:
    operation = step["op"]
    if operation in ("move", "copy"):
        source, key = _place(holder, step["from"])
        value = source.pop(key) if operation == "move" else source[key]
    else:
        value = step.get("value")
    parent, key = _place(holder, step["path"])
    if operation == "test":
        if not same(parent.get(key) if isinstance(parent, dict) else parent[key], value):
            raise ValueError("a test failed")
    elif operation == "remove":
        del parent[key]
    elif operation not in ("add", "replace", "move", "copy") or (isinstance(parent, list) and key > len(parent)):
        raise ValueError("an unknown step")
    elif isinstance(parent, list) and operation != "replace":
        parent.insert(key, copy.deepcopy(value))
    else:
        # The server lets a replace add a key.
        parent[key] = copy.deepcopy(value)


def _place(holder: Object, pointer: str) -> tuple[Any, Any]:
    parent: Any = holder
    key: Any = ""
    for token in pointer_keys(pointer):
        parent = parent[key]
        key = token
        if isinstance(parent, list):
            key = len(parent) if token == "-" else int(token)
    if not isinstance(parent, (dict, list)):
        raise TypeError
    return parent, key
