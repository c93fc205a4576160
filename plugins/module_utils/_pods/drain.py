"""Moving a node's pods away, by kubectl's rules."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import NamedTuple

from .._changes.commit import commit
from .._changes.delete import Delete
from .._changes.eviction import Removal, evict_all
from .._changes.patch import MergePatch
from .._cluster.listing import list_all
from .._cluster.target import Target
from .._errors import KubeError, some
from .._input.selectors import field_selector
from .._kinds.kinds import DAEMON_SETS, PODS
from .._kinds.resource import group_of
from .._objects import Object, controller_of, dig
from .._results.change import Change
from .._times import now, parse_time
from .._waiting.feed import Key, key_of
from .._waiting.goals import Goal, gone
from .._waiting.tracker import Subject
from .._waiting.waiting import wait_for

# The reasons to refuse a drain, each under the name of the option that allows the drain anyway.
OBSTACLES = {
    "ignore_daemonsets": "belongs to a DaemonSet",
    "delete_emptydir_data": "would lose its emptyDir data",
    "force": "has no controller to replace it",
}
# Gets the node and its pods that have not ended, and returns the OBSTACLES of each.
FindObstacles = Callable[[Target, list[Object]], dict[Key, list[str]]]


class Drain(NamedTuple):
    # How each pod is removed: by an eviction, or by a plain deletion.
    removal: Delete
    # The options of OBSTACLES that the task has set.
    allowed: set[str]
    timeout: float
    pod_selector: str | None = None
    # Pods whose deletion is overdue by more seconds than this are left alone.
    stuck_after: int | None = None


def set_unschedulable(node: Target, *, unschedulable: bool) -> Change:
    """Cordons or uncordons the node."""
    return commit(node, MergePatch({"spec": {"unschedulable": unschedulable or None}}))


def empty(node: Target, drain: Drain) -> None:
    started = time.monotonic()
    pods = pods_to_remove(node, drain, _kubectls_obstacles)
    remove(node, drain, pods)
    await_departure(node, drain, pods, started)


def pods_to_remove(node: Target, drain: Drain, find_obstacles: FindObstacles) -> list[Object]:
    """Raises if any pod has an obstacle that the task does not allow. A DaemonSet's pods stay."""
    listed = list_all(Target(node.client, PODS).uncached(), _query(node, drain), managed_fields=False).items
    pods = [pod for pod in listed if not _is_skipped(pod, drain.stuck_after)]
    obstacles = find_obstacles(node, [pod for pod in pods if not _has_ended(pod)])
    _refuse_obstacles(node, drain, obstacles)
    return [pod for pod in pods if "ignore_daemonsets" not in obstacles.get(key_of(pod), ())]


def remove(node: Target, drain: Drain, pods: list[Object]) -> None:
    client, everywhere = node.client, Target(node.client, PODS)
    deadline = time.monotonic() + (0 if client.dry_run else drain.timeout)
    _, refused = evict_all([Removal(everywhere.member(pod), drain.removal.only(pod), pod) for pod in pods], deadline)
    if client.dry_run:
        for each in refused:
            client.warn(f"{each.refusal} A real run would retry until wait_timeout.")
            client.report.add(Change(each.pod.address, each.pod.find(), None))
    elif refused:
        reasons = some([str(each.refusal).rstrip(".") for each in refused])
        raise KubeError(f"Gave up draining {node} after {drain.timeout:g} s (wait_timeout). {reasons}.")


def await_departure(node: Target, drain: Drain, pods: list[Object], started: float) -> None:
    if pods and not node.client.dry_run:
        goals = {key_of(pod): _gone_or_stuck(pod, drain.stuck_after) for pod in pods}
        subject = Subject(
            Target(node.client, PODS), goals, _query(node, drain), recheck=1 if drain.stuck_after else None
        )
        wait_for([subject], drain.timeout, started)


def _refuse_obstacles(node: Target, drain: Drain, obstacles: dict[Key, list[str]]) -> None:
    refusals = [
        f"{'/'.join(key)} {OBSTACLES[option]} (allow it with {option}: true)"
        for key, options in obstacles.items()
        for option in options
        if option not in drain.allowed
    ]
    if refusals:
        raise KubeError(f"Refusing to drain {node}. No pod was evicted: {some(refusals, 20)}.")


def has_local_data(pod: Object) -> bool:
    return any("emptyDir" in volume for volume in pod["spec"].get("volumes", ()))


def _has_ended(pod: Object) -> bool:
    return dig(pod, "status", "phase") in ("Succeeded", "Failed")


def _query(node: Target, drain: Drain) -> Object:
    return {"fieldSelector": field_selector({"spec.nodeName": node.name}), "labelSelector": drain.pod_selector}


def _gone_or_stuck(evicted: Object, stuck_after: int | None) -> Goal:
    return lambda target, pod: None if pod and _is_skipped(pod, stuck_after) else gone(evicted)(target, pod)


def _kubectls_obstacles(node: Target, pods: list[Object]) -> dict[Key, list[str]]:
    owners = {_daemon_set(pod) for pod in pods}
    daemon_sets = {owner for owner in owners if owner and Target(node.client, DAEMON_SETS, *owner).find()}
    return {key_of(pod): _obstacles(pod, daemon_sets) for pod in pods}


def _is_skipped(pod: Object, stuck_after: int | None) -> bool:
    if "kubernetes.io/config.mirror" in dig(pod, "metadata", "annotations", default={}):
        return True
    if not (stuck_after and (stamp := dig(pod, "metadata", "deletionTimestamp"))):
        return False
    return (now() - parse_time(stamp)).total_seconds() > stuck_after


def _daemon_set(pod: Object) -> tuple[str, str] | None:
    owner = controller_of(pod)
    # Other API groups, such as OpenKruise's, also have a kind called DaemonSet.
    is_one = owner.get("kind") == DAEMON_SETS.kind and group_of(owner["apiVersion"]) in ("apps", "extensions")
    return (pod["metadata"]["namespace"], owner["name"]) if is_one else None


def _obstacles(pod: Object, daemon_sets: set[tuple[str, str]]) -> list[str]:
    if _daemon_set(pod) in daemon_sets:
        return ["ignore_daemonsets"]
    orphaned = not controller_of(pod) or _daemon_set(pod)
    return [*(["delete_emptydir_data"] if has_local_data(pod) else []), *(["force"] if orphaned else [])]
