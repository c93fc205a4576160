"""Waiting for the kinds that kubernetes.core waits for."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager

from ..._cluster.target import Target
from ..._input.scalars import boolean
from ..._kinds import readiness
from ..._kinds.readiness import NeverReadyError, Rule, Surroundings, condition_mismatch, staleness, unmet_condition
from ..._objects import Object, condition, dig, graft
from ..._task.task import Task
from ..._waiting.goals import DOES_NOT_EXIST, Goal, Holds, exists, gone, is_met
from .options import K8sCommonOptions, K8sWaitOptions
from .results import written


def settle(task: Task[K8sCommonOptions], target: Target, obj: Object | None, outcome: Object) -> None:
    """Puts a written object into the outcome, after any wait."""
    outcome["result"] = written(task, obj)
    if not (task.waits and obj and target.name):
        return
    goal = goal_for(task, target, obj)

    def noting(at: Target, now: Object | None) -> str | None:
        # A wait that fails returns the object as it was last seen.
        outcome["result"] = written(task, now or obj)
        return goal(at, now)

    with _timed(outcome):
        if not is_met(goal, target, obj):
            _wait_for_goals(task, [(target, noting)])


def await_removal(task: Task[K8sCommonOptions], collection: Target, deleted: list[Object], outcome: Object) -> None:
    if task.waits:
        with _timed(outcome):
            _wait_for_goals(task, [(collection.member(obj), gone(obj)) for obj in deleted])


def _wait_for_goals(task: Task[K8sCommonOptions], goals: list[tuple[Target, Goal]]) -> None:
    from ..._waiting.waiting import subjects_of, wait_for

    wait_for(subjects_of(goals), task.wait_timeout)


def goal_for(task: Task[K8sCommonOptions], target: Target, obj: Object) -> Goal:
    wanted = (task.options.wait_condition or {}) if isinstance(task.options, K8sWaitOptions) else {}
    if wanted.get("type"):
        return _has_condition(wanted)
    rule = RULES.get(target.resource.kind)
    is_namesake = target.resource.custom and rule is not _cluster_operator
    return Holds(rule, obj) if rule and not is_namesake else exists


@contextmanager
def _timed(outcome: Object) -> Iterator[None]:
    started = time.monotonic()
    try:
        yield
    finally:
        outcome["duration"] = int(time.monotonic() - started)


def _has_condition(wanted: Object) -> Goal:
    """Unlike `wait`, this ignores the generation that the condition names, and never gives up early."""
    truth = boolean(str(wanted["status"]))
    status = str(wanted["status"] if truth is None else truth)

    def goal(target: Target, obj: Object | None) -> str | None:
        if not obj:
            return DOES_NOT_EXIST
        if mismatch := condition_mismatch(obj, wanted["type"], status, wanted["reason"]):
            return mismatch
        # Not every operator keeps observedGeneration up to date.
        return None if target.resource.custom else staleness(obj, dig(obj, "status", "observedGeneration"))

    return goal


def _deployment(obj: Object, surroundings: Surroundings) -> str | None:
    """A stalled rollout may still come through within the timeout."""
    try:
        return readiness.deployment(obj, surroundings)
    except NeverReadyError as error:
        return str(error)


def _stateful_set(obj: Object, surroundings: Surroundings) -> str | None:
    has_its_pods = dig(obj, "status", "replicas") == dig(obj, "spec", "replicas")
    if dig(obj, "spec", "updateStrategy", "type") == "OnDelete" and has_its_pods:
        return staleness(obj, dig(obj, "status", "observedGeneration", default=0))
    return readiness.stateful_set(graft(obj, ("spec", "minReadySeconds"), 0), surroundings)


def _daemon_set(obj: Object, surroundings: Surroundings) -> str | None:
    """Here too, a pod counts as soon as it is ready."""
    return readiness.daemon_set(
        graft(obj, ("status", "numberAvailable"), dig(obj, "status", "numberReady")), surroundings
    )


def _pod(obj: Object, surroundings: Surroundings) -> str | None:
    """Readiness gates do not count."""
    containers = dig(obj, "status", "containerStatuses")
    return None if containers and all(each.get("ready") for each in containers) else readiness.pod(obj, surroundings)


def _job(obj: Object, surroundings: Surroundings) -> str | None:
    """As in kubernetes.core, a Job that has failed ends the wait as well, and does not fail the task."""
    failed = condition(obj, "Failed")
    if failed.get("status") == "True":
        surroundings.warn(f"has failed ({failed.get('reason') or 'no reason given'}), which does not fail this task")
        return None
    return "it has neither completed nor failed" if unmet_condition(obj, "Complete") else None


def _cluster_operator(obj: Object, surroundings: Surroundings) -> str | None:
    wanted = {"Available": "True", "Degraded": "False", "Progressing": "False"}
    return next(filter(None, (unmet_condition(obj, kind, status) for kind, status in wanted.items())), None)


RULES: dict[str, Rule] = {
    "ClusterOperator": _cluster_operator,
    "DaemonSet": _daemon_set,
    "Deployment": _deployment,
    "Job": _job,
    "Pod": _pod,
    "StatefulSet": _stateful_set,
}
