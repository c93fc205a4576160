"""The DeleteOptions that a task gives."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .._changes.pins import PINS
from .._errors import KubeError
from .._input.scalars import boolean, whole_number
from .._objects import Object, dig, given, without
from .._options import CommonOptions
from .body import body_of
from .task import Task

# The fields of DeleteOptions that are also options, each with the function that parses its text.
OPTIONS: dict[str, Callable[[str], object]] = {
    "gracePeriodSeconds": whole_number,
    "ignoreStoreReadErrorWithClusterBreakingPotential": boolean,
    "orphanDependents": boolean,
    "propagationPolicy": str,
}
OTHER_FIELDS = ("apiVersion", "kind", "dryRun", "preconditions")


def options_of(task: Task[CommonOptions]) -> Object:
    body = body_of(task)
    from_query = {key: value for key, value in task.query.items() if key in OPTIONS}
    return {**(body if body["metadata"] else without(body, "metadata")), **from_query}


def only_known(fields: Any, known: tuple[str, ...], what: str) -> None:
    """Raises for an unknown field. The server would ignore it, so a misspelt dryRun would really delete."""
    if not isinstance(fields, dict):
        raise KubeError(f"{what} must be a mapping.")
    if unknown := fields.keys() - set(known):
        raise KubeError(f"{what} has no field {min(unknown)}. It has: {', '.join(known)}.")


def checked(task: Task[CommonOptions], options: Object) -> Object:
    """The DeleteOptions, validated and typed.

    A dryRun among them makes the whole task a dry run, since only the client may send that field. So call this before
    the first use of `task.client`.
    """
    only_known(options, (*OPTIONS, *OTHER_FIELDS), "DeleteOptions")
    only_known(dig(options, "preconditions", default={}), PINS, "preconditions")
    if not all(dig(options, "preconditions", default={}).values()):
        raise KubeError("A precondition is blank. Give it a value, or leave it out.")
    if "dryRun" in options:
        if options["dryRun"] not in (["All"], "All"):
            raise KubeError('dryRun must be ["All"]. To delete for real, leave it out.')
        task.dry_run = True
    typed = without(options, "apiVersion", "kind", "dryRun")
    for key, parse in OPTIONS.items():
        if isinstance(typed.get(key), str) and (parsed := parse(typed[key])) is not None:
            typed[key] = parsed
    return given(typed)
