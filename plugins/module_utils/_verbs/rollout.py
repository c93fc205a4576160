"""rollout: restart, undo, pause, resume and history, with kubectl's outcomes."""

from __future__ import annotations

from .._changes.commit import commit
from .._changes.patch import MergePatch
from .._changes.rollout import Restart, Revision, Undo, revisions_of
from .._changes.write import OnExistingObject
from .._errors import KubeError
from .._kinds.kinds import DAEMON_SETS, DEPLOYMENTS, RESTARTED_AT, STATEFUL_SETS
from .._kinds.resource import Resource, spelt
from .._objects import Object, graft
from .._options import ForRollout
from .._task.task import Task
from .._task.writing import finish_write
from .._times import format_time, now

WORKLOADS = {resource.kind: resource for resource in (DEPLOYMENTS, STATEFUL_SETS, DAEMON_SETS)}


def rollout(task: Task[ForRollout]) -> None:
    options, action = task.options, task.options.action
    target = task.target(resource=_workload(task))
    if options.to_revision and action != "undo":
        raise KubeError("to_revision is only for action: undo.")
    if action in ("pause", "resume") and target.resource != DEPLOYMENTS:
        raise KubeError(f"Only a Deployment can {action}.")
    if action == "pause" and options.wait:
        raise KubeError("A paused rollout does not move on, so there is nothing to wait for.")
    if action == "history":
        live = target.read()
        task.returns(resource=task.shown(live), revisions=list(map(_summary, revisions_of(target, live))))
    else:
        finish_write(task, target, commit(target, _write_for(options)))


def _workload(task: Task[ForRollout]) -> Resource:
    """Only a short name, such as `sts`, needs discovery."""
    word = task.options.kind
    found = spelt(word, WORKLOADS.values()) or spelt(word, task.discovery(recalls=True).asked("apps/v1"))
    if found and found.kind in WORKLOADS:
        return WORKLOADS[found.kind]
    raise KubeError(f"kind must be Deployment, StatefulSet or DaemonSet, but is {word!r}.")


def _write_for(options: ForRollout) -> OnExistingObject:
    if options.action == "restart":
        return Restart(graft({}, RESTARTED_AT, format_time(now(), "milliseconds")))
    if options.action == "undo":
        return Undo(options.to_revision)
    return MergePatch({"spec": {"paused": options.action == "pause"}})


def _summary(revision: Revision) -> Object:
    return {
        "revision": revision.number,
        "change_cause": revision.annotations.get("kubernetes.io/change-cause"),
        "images": [container.get("image") for container in revision.template["spec"]["containers"]],
    }
