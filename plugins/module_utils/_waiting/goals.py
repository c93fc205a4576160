"""What can be waited for. A goal is a function that says what an object still lacks, or returns None once it is met."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from contextlib import suppress

from .._cluster.listing import by_name, watch
from .._cluster.openapi import crd_of, schema_of
from .._cluster.target import Target
from .._errors import KubeError
from .._kinds.readiness import Rule, StuckError, Surroundings, staleness, unmet_condition
from .._objects import Object, condition, dig, is_terminating, without_metadata
from .._results.change import Change
from .surroundings import ClusterSurroundings

# The object is None if it does not exist.
Goal = Callable[[Target, "Object | None"], "str | None"]
DOES_NOT_EXIST = "it does not exist"
# If a CRD's status declares one of these fields, its controller is expected to report on each object.
READINESS_FIELDS = ("conditions", "observedGeneration", "phase", "ready", "state")
# The jsonPath of a CRD's printer column that shows the Ready condition.
READY_COLUMN = re.compile(r"""\.status\.conditions\[\?\(@\.type *== *["']Ready["']\)\]""")


class Holds:
    """The goal that an object exists, is not being deleted, and meets a rule with a status that is up to date."""

    def __init__(self, rule: Rule, written: Object | None = None) -> None:
        self._rule, self._written = rule, written
        self._last_seen = written

    def __call__(self, target: Target, obj: Object | None) -> str | None:
        if obj is None:
            if self._last_seen and target.name and target.traits.removes_itself(self._last_seen):
                return self._check_after_removal(target, self._last_seen)
            return DOES_NOT_EXIST
        self._last_seen = obj
        if is_terminating(obj) and not target.traits.removes_itself(obj):
            return "it is being deleted"
        if _same_object(obj, self._written) and _generation(obj) < _generation(self._written):
            return "the server still shows its earlier version"
        return staleness(obj, dig(obj, "status", "observedGeneration")) or self._check(target, obj)

    def _check(self, target: Target, obj: Object) -> str | None:
        return self._rule(obj, ClusterSurroundings(target))

    def _check_after_removal(self, target: Target, last_seen: Object) -> str | None:
        """A Job with a TTL is deleted whether it completed or failed. A watch from its last version tells which."""
        if not self._check(target, last_seen):
            return None
        query = {**by_name(str(target.name)), "resourceVersion": last_seen["metadata"]["resourceVersion"]}
        final = None
        with suppress(KubeError):
            final = next(
                (each["object"] for each in watch(target.collection, query, 1) if each["type"] == "DELETED"), None
            )
        if final is None:
            raise KubeError(
                f"{target} was removed before its end was seen, so it may have failed. "
                "Grant the right to watch it, or raise its ttlSecondsAfterFinished."
            )
        return self._check(target, final) and "it was deleted before it was done"


class Ready(Holds):
    """The goal that an object is ready, by the rule of its kind.

    A failure ends the wait at once, unless the status had it before the task changed the spec. For example, a task
    that mends the image of a stalled Deployment goes on waiting while the status still says that it has stalled.
    """

    def __init__(self, target: Target, change: Change | None = None) -> None:
        """`change` is what this task has just written to the object, if anything."""
        super().__init__(target.traits.ready, change.after if change else None)
        self._has_a_new_spec = bool(change and _changed_the_spec(change))
        # The reply to a write still has the object's old status. The reply to a write of the scale subresource lacks
        # it, so there the first version that the wait sees is used.
        self._with_old_status = self._written if dig(self._written, "kind") == target.resource.kind else None

    def __call__(self, target: Target, obj: Object | None) -> str | None:
        self._with_old_status = self._with_old_status or obj
        try:
            return super().__call__(target, obj)
        except StuckError as error:
            if self._has_a_new_spec and str(error) == self._old_failure(target):
                return f"{error}, as before this change"
            raise

    def _check(self, target: Target, obj: Object) -> str | None:
        if target.resource.custom and not obj.get("status") and _expects_a_status(target):
            return "its controller has not reported a status"
        if missing := super()._check(target, obj):
            return missing
        if target.resource.custom and not condition(obj, "Ready") and _has_ready_column(target):
            return "it has no Ready condition"
        return None

    def _old_failure(self, target: Target) -> str | None:
        """The failure that the status showed before the task's write.

        It is not needed if an operator reports observedGeneration, as that tells an old failure from a new one.
        """
        old = self._with_old_status or {}
        if target.resource.custom and "observedGeneration" in json.dumps(old.get("status")):
            return None
        try:
            self._check(target, without_metadata(old, "generation"))
        except StuckError as error:
            return str(error)
        return None


def has_condition(target: Target, condition_type: str, status: str = "True") -> Goal:
    def rule(obj: Object, surroundings: Surroundings) -> str | None:
        missing = unmet_condition(obj, condition_type, status)
        if missing and condition_type.lower() in ("approved", "complete", "ready") and status.lower() == "true":
            # The kind's rule raises if the object has failed for good, so a failed Job is not waited for.
            target.traits.ready(obj, surroundings)
        return missing

    return Holds(rule)


def exists(_: Target, obj: Object | None) -> str | None:
    return None if obj else DOES_NOT_EXIST


def gone(deleted: Object | None = None) -> Goal:
    """The goal that an object is absent. Given the deleted object, a new one with its name meets the goal too."""

    def goal(_: Target, obj: Object | None) -> str | None:
        if obj is None or (deleted and not _same_object(obj, deleted)):
            return None
        finalizers = [*obj["metadata"].get("finalizers", ()), *dig(obj, "spec", "finalizers", default=())]
        return "it still exists" + (f", held by the finalizers {', '.join(map(str, finalizers))}" if finalizers else "")

    return goal


def is_met(goal: Goal, target: Target, obj: Object | None) -> bool:
    """Whether an object that is at hand makes a wait needless. If it has failed, the wait will report that."""
    with suppress(KubeError):
        return goal(target, obj) is None
    return False


def _expects_a_status(target: Target) -> bool:
    """Whether the CRD suggests that a controller will write a status. Many declare a status with no fixed fields."""
    if "status" not in target.resource.subresources:
        return False
    root = schema_of(target)
    status = root.field("status")
    if declared := status.node.get("properties"):
        return any(name in declared for name in READINESS_FIELDS)
    return status.takes_anything or not (status.node or root.has_fixed_fields)


def _has_ready_column(target: Target) -> bool:
    """Whether the CRD shows a Ready condition in `kubectl get`. Its operator may write other conditions first."""
    return any(
        READY_COLUMN.match(column["jsonPath"])
        for version in dig(crd_of(target), "spec", "versions", default=())
        if target.resource.api_version.endswith(f"/{version['name']}")
        for column in version.get("additionalPrinterColumns", ())
    )


def _changed_the_spec(change: Change) -> bool:
    return change.before is not None and dig(change.before, "spec") != dig(change.after, "spec")


def _generation(obj: Object | None) -> int:
    return int(dig(obj, "metadata", "generation", default=0))


def _same_object(one: Object, other: Object | None) -> bool:
    return bool(dig(one, "metadata", "uid") == dig(other, "metadata", "uid"))
