"""Which pod is meant by a workload or a label selector."""

from __future__ import annotations

from .._cluster.listing import list_all
from .._cluster.target import Target
from .._errors import KubeError, some
from .._input.selectors import label_selector
from .._kinds.address import path_segment
from .._kinds.kinds import DAEMON_SETS, DEPLOYMENTS, PODS, REPLICA_SETS, STATEFUL_SETS
from .._kinds.readiness import pod_trouble, unmet_condition
from .._kinds.resource import Resource, spelt
from .._objects import Object, condition, dig, is_terminating

# The kinds that `kubectl exec` takes.
KINDS_WITH_PODS = (
    PODS._replace(other_names=("po",)),
    DEPLOYMENTS._replace(other_names=("deploy",)),
    STATEFUL_SETS._replace(other_names=("sts",)),
    DAEMON_SETS._replace(other_names=("ds",)),
    REPLICA_SETS._replace(other_names=("rs",)),
    Resource("v1", "ReplicationController", "replicationcontrollers", namespaced=True, other_names=("rc",)),
    Resource("batch/v1", "Job", "jobs", namespaced=True),
    Resource("v1", "Service", "services", namespaced=True, other_names=("svc",)),
)


class NoReadyPodError(KubeError):
    pass


def named(pods: Target, written: str) -> Target:
    """The pod or workload that a name such as `web-0`, `deploy/web` or `deployment.apps/web` stands for."""
    kind, name = written.split("/", 1) if "/" in written else ("pod", written)
    path_segment(name, "name")
    word, _, group = kind.lower().partition(".")
    resource = spelt(word, KINDS_WITH_PODS)
    if not resource or group not in ("", resource.group, f"v1.{resource.group}"):
        kinds = ", ".join(each.kind.lower() for each in KINDS_WITH_PODS)
        raise KubeError(f"In name, {kind!r} is not one of these kinds: {kinds}. For another, give label_selector.")
    return pods.related(resource, name)


def choose_pod(target: Target, selector: str | None) -> Target:
    """The pod itself, or a ready pod of a workload, or a ready pod of a collection that the selector matches."""
    if selector:
        return _ready_pod(target, selector, f"None of the {target} that match {selector} is ready")
    if target.resource.kind == PODS.kind:
        return target
    if not (own_selector := label_selector(dig(target.read(), "spec", "selector", default={}))):
        raise KubeError(f"{target} has no selector, so it has no pods.")
    return _ready_pod(target.related(PODS), own_selector, f"{target} has no ready pod")


def _ready_pod(pods: Target, selector: str, failure: str) -> Target:
    found = list_all(pods, {"labelSelector": selector}, managed_fields=False).items
    if ready := [pod for pod in found if not _why_not_ready(pod)]:
        return pods.member(min(ready, key=_preference))
    reasons = [f"pod {pod['metadata']['name']}: {_why_not_ready(pod)}" for pod in found]
    raise NoReadyPodError(f"{failure} ({some(reasons, 3) or 'there are none'}).")


def _why_not_ready(pod: Object) -> str | None:
    if is_terminating(pod):
        return "it is being deleted"
    unmet = unmet_condition(pod, "Ready")
    return unmet and (pod_trouble(pod) or unmet)


def _preference(pod: Object) -> tuple[str, int, str]:
    """kubectl's order: the pod that has been ready for longest, then the one with fewest restarts, then the oldest."""
    created = pod["metadata"]["creationTimestamp"]
    restarts = [each["restartCount"] for each in dig(pod, "status", "containerStatuses", default=())]
    return condition(pod, "Ready").get("lastTransitionTime") or created, max(restarts, default=0), created
