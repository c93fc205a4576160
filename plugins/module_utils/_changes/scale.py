"""Scaling a workload, or a Job's parallelism."""

from __future__ import annotations

from dataclasses import dataclass

from .._cluster.target import Target
from .._errors import KubeError
from .._objects import Object, dig, graft
from .patch import patch_pinned
from .replicas import claim_zero_replicas
from .write import OnExistingObject


@dataclass(frozen=True)
class Scale(OnExistingObject):
    """Sets the number of replicas. The target is the whole object, but the write goes to its scale subresource."""

    replicas: int
    # If these are given, the object is scaled only if it has this many replicas and this resourceVersion.
    only_from: int | None = None
    only_version: str | None = None

    @property
    def may_go_unpinned(self) -> bool:
        return self.only_from is None and self.only_version is None

    def send(self, target: Target, live: Object) -> Object:
        is_job = (target.resource.group, target.resource.kind) == ("batch", "Job")
        path = ("spec", "parallelism" if is_job else "replicas")
        count, version = dig(live, *path), live["metadata"].get("resourceVersion")
        if count is None:
            raise KubeError(f"{target} has no {'.'.join(path)}, so it cannot be scaled.")
        if self.only_version not in (None, version) or self.only_from not in (None, count):
            target.client.warn(f"{target} was not scaled: it has {count} replicas, at resource version {version}.")
            return live
        if count != self.replicas:
            written = target if is_job else target._replace(subresource="scale")
            after = patch_pinned(written, live, graft({}, path, self.replicas), "merge")
            if not is_job:
                claim_zero_replicas(written, after)
        return graft(live, path, self.replicas)
