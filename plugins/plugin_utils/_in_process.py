"""Runs an operation inside the controller, for the action, lookup and inventory plugins."""

from __future__ import annotations

import datetime
import json
from collections.abc import Mapping
from typing import Any

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from ..module_utils._context import Context
from ..module_utils._errors import KubeError
from ..module_utils._http.session import KeptSessions, Session
from ..module_utils._input.arguments import NormalisedArguments, normalise
from ..module_utils._input.limits import TOO_DEEP, UnreadableError
from ..module_utils._objects import Object
from ..module_utils._results.report import failure
from ..module_utils._task.perform import perform
from ..module_utils._task.task import Operation, Request
from ..module_utils._times import format_time

# One worker runs all items of a loop, with their lookups and retries. So these can share connections.
SESSIONS = KeptSessions()


def run_here(
    operation: Operation,
    arguments: Object,
    context: Context,
    *,
    check_mode: bool = False,
    wants_diff: bool = False,
    is_verbose: bool = False,
) -> Object:
    """Validates the arguments, which plain() has converted, and returns the task's result."""
    try:
        values, blank = validated(operation, arguments)
    except KubeError as error:
        return failure(error)
    session_for = SESSIONS.session_for if context.memory.is_shared else Session
    return perform(operation, Request(values, blank, check_mode, wants_diff, is_verbose, session_for), context)


def validated(operation: Operation, arguments: Object) -> NormalisedArguments:
    """Paths stay as they were written, to be expanded where the task runs."""
    normal, blank = normalise(arguments, operation.declared)
    checked = ArgumentSpecValidator(_with_paths_as_text(operation.argument_spec)).validate(normal)
    if checked.error_messages:
        raise KubeError(checked.errors.msg)
    return NormalisedArguments(checked.validated_parameters, blank)


def plain(arguments: Mapping[str, Any]) -> Object:
    """The arguments in JSON's own types, without Ansible's tags, vaulted strings or YAML's dates."""
    try:
        return dict(json.loads(json.dumps(arguments, default=_as_json)))
    except RecursionError:
        raise UnreadableError("the task's arguments", TOO_DEEP) from None
    except TypeError:
        raise UnreadableError("the task's arguments", "a key is neither text nor a number; quote it") from None


def _with_paths_as_text(spec: Object) -> Object:
    def as_text(option: Object) -> Object:
        types = {key: "str" for key in ("type", "elements") if option.get(key) == "path"}
        return {
            **option,
            **types,
            **({"options": _with_paths_as_text(option["options"])} if "options" in option else {}),
        }

    return {name: as_text(option) for name, option in spec.items()}


def _as_json(value: Any) -> Any:
    if isinstance(value, datetime.datetime):
        return format_time(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape")
    return list(value) if isinstance(value, (set, range)) else str(value)
