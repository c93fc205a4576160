"""Reads the other objects that a readiness rule needs, such as the StorageClass of a PersistentVolumeClaim."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from .._cluster.listing import list_all
from .._cluster.target import Target
from .._errors import KubeError, some
from .._input.selectors import label_selector
from .._kinds.kinds import PODS, REPLICA_SETS, STORAGE_CLASSES
from .._kinds.readiness import pod_trouble
from .._kinds.resource import Resource
from .._objects import Object, controller_of, dig


class ClusterSurroundings(NamedTuple):
    target: Target

    def replica_set(self, name: str) -> Object | None:
        return self._find(REPLICA_SETS, name)

    def storage_class(self, name: str) -> Object | None:
        return self._find(STORAGE_CLASSES, name)

    def pods(self, selector: Object | None = None) -> list[Object] | None:
        with suppress(KubeError):
            return list_all(self.target.related(PODS), {"labelSelector": selector and label_selector(selector)}).items
        return None

    def warn(self, text: str) -> None:
        self.target.client.warn(f"{self.target} {text}.")

    def troubled_pods(self, obj: Object | None) -> list[Object]:
        """A workload's newest pod for each sort of trouble that its pods have."""
        selector = dig(obj, "spec", "selector")
        if not (obj and selector and self.target.traits.runs_pods):
            return []
        own = [pod for pod in self.pods(selector) or () if _belongs_to(pod, obj)]
        newest: dict[str, Object] = {}
        for pod in sorted(own, key=lambda pod: pod["metadata"]["creationTimestamp"], reverse=True):
            if trouble := pod_trouble(pod):
                # A message such as that of CrashLoopBackOff names the pod, and would make each trouble differ.
                alike = trouble.replace(pod["metadata"]["name"], "").replace(pod["metadata"]["uid"], "")
                newest.setdefault(alike, pod)
        return list(newest.values())

    def _find(self, resource: Resource, name: str) -> Object | None:
        with suppress(KubeError):
            return self.target.related(resource, name).find()
        return None


def pod_reasons(pods: Sequence[Object]) -> str:
    reasons = [f"pod {pod['metadata']['name']}: {pod_trouble(pod)}" for pod in pods]
    return f" ({some(reasons)})" if reasons else ""


def _belongs_to(pod: Object, workload: Object) -> bool:
    """A selector may also match other pods, such as those of a chart's hooks."""
    owner, metadata = controller_of(pod), workload["metadata"]
    # A Deployment names its ReplicaSets after itself, followed by a hash.
    is_of_its_replica_set = owner.get("kind") == "ReplicaSet" and owner["name"].rpartition("-")[0] == metadata["name"]
    return bool(is_of_its_replica_set or owner.get("uid") == metadata["uid"])
