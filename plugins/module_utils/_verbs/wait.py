"""wait: until objects are ready or absent, have a condition, or have values."""

from __future__ import annotations

import time

from .._cluster.target import Target
from .._errors import KubeError
from .._kinds.resource import Resource
from .._options import ForWait
from .._task.task import Task
from .._waiting.fields import has_fields
from .._waiting.goals import Goal, Ready, gone, has_condition
from .._waiting.kinds import wait_for_kind
from .._waiting.tracker import Subject
from .._waiting.waiting import subjects_of, wait_for


def wait(task: Task[ForWait]) -> None:
    options, started = task.options, time.monotonic()
    if bool(options.name) == bool(options.label_selector):
        raise KubeError("Give either name or label_selector.")
    if sum(map(bool, (options.state, options.condition, options.fields))) > 1:
        raise KubeError("Give only one of state, condition and fields.")
    resource = _resource(task)
    target = task.target(resource=resource) if options.name else task.collection(resource=resource)
    goal = _goal(target, options)
    if task.dry_run:
        task.report.skip("A dry run changes nothing, so there is nothing to wait for.")
        _plan_its_end(task, target)
        return
    if options.name:
        subjects = subjects_of([(target, goal)])
    else:
        query = {"labelSelector": options.label_selector}
        subjects = [Subject(target, {}, query, goal, counts_remnants=options.state == "absent")]
    resources = list(map(task.shown, wait_for(subjects, task.wait_timeout, started)))
    task.returns(resource=resources[0] if resources and options.name else None, resources=resources)


def _plan_its_end(task: Task[ForWait], target: Target) -> None:
    """Makes the plan assume that the wait has succeeded, since the real run would go on only then."""
    plan = task.client.plan
    if task.options.state == "absent":
        plan.finish_deletion(task.client, target.address)
    elif not (target.find() if target.name else target.resource.served):
        # Something that the plan does not know, such as an operator, is expected to create the object.
        plan.doubt()


def _resource(task: Task[ForWait]) -> Resource:
    if task.options.state == "absent" or task.dry_run:
        return task.resource(missing_crd_ok=True)
    api_version, kind = task.api_version_and_kind()
    return wait_for_kind(task.client, api_version, kind, task.wait_timeout)


def _goal(target: Target, options: ForWait) -> Goal:
    if options.state == "absent":
        return gone()
    if options.fields:
        return has_fields(target, options.fields)
    if options.condition:
        kind, _, status = options.condition.partition("=")
        return has_condition(target, kind.strip(), status.strip() or "True")
    return Ready(target)
