"""k8s_drain."""

from __future__ import annotations

import time

from ..._changes.delete import Delete
from ..._changes.eviction import Evict
from ..._cluster.target import Target
from ..._errors import GaveUpError
from ..._input.options import MAX_SECONDS
from ..._kinds.kinds import DAEMON_SETS, NODES
from ..._objects import Object, dig
from ..._pods.drain import OBSTACLES, Drain, await_departure, has_local_data, pods_to_remove, remove, set_unschedulable
from ..._task.selection import refuse_blank_selection
from ..._task.task import Task
from ..._waiting.feed import Key, key_of
from .options import ForK8sDrain
from .results import k8s_verb
from .selection import query_for


@k8s_verb
def k8s_drain(task: Task[ForK8sDrain]) -> None:
    task.report.returns_counts = True
    options, node, started = task.options, task.target(resource=NODES), time.monotonic()
    if options.state != "drain":
        task.returns(result=_mark(node, unschedulable=options.state == "cordon"))
        return
    refuse_blank_selection(task)
    drain = _settings(options)
    # Once before the node is cordoned, so that a refusal leaves it as it was.
    pods_to_remove(node, drain, _find_obstacles)
    words = _mark(node, unschedulable=True)
    pods = pods_to_remove(node, drain, _find_obstacles)
    remove(node, drain, pods)
    task.returns(result=f"{words} {len(pods)} Pod(s) deleted from node." if pods else words)
    if drain.timeout:
        try:
            await_departure(node, drain, pods, started)
        except GaveUpError as error:
            task.report.warn(str(error))


def _mark(node: Target, *, unschedulable: bool) -> str:
    change = set_unschedulable(node, unschedulable=unschedulable)
    state = "unschedulable" if unschedulable else "schedulable"
    return f"node {node.name} {'' if change.changed else 'already '}marked {state}."


def _settings(options: ForK8sDrain) -> Drain:
    chosen = options.delete_options
    grace = {"gracePeriodSeconds": seconds} if (seconds := chosen["terminate_grace_period"]) else {}
    return Drain(
        removal=Delete(grace) if chosen["disable_eviction"] else Evict(grace),
        allowed={option for option in OBSTACLES if chosen[option]},
        timeout=MAX_SECONDS if chosen["wait_timeout"] == 0 else chosen["wait_timeout"] or 0,
        pod_selector=query_for(options.pod_selectors)["labelSelector"],
    )


def _find_obstacles(_: Target, pods: list[Object]) -> dict[Key, list[str]]:
    return {key_of(pod): _obstacles(pod) for pod in pods}


def _obstacles(pod: Object) -> list[str]:
    """Unlike kubectl, kubernetes.core sees one at most, and takes any owner for a controller."""
    owners = [owner["kind"] for owner in dig(pod, "metadata", "ownerReferences", default=())]
    if DAEMON_SETS.kind in owners:
        return ["ignore_daemonsets"]
    if has_local_data(pod):
        return ["delete_emptydir_data"]
    return [] if owners else ["force"]
