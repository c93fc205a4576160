"""Restarting a workload, and taking it back to an earlier revision."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

from .._cluster.listing import list_all
from .._cluster.target import Target
from .._compare import same
from .._errors import KubeError
from .._input.selectors import label_selector
from .._kinds.kinds import CONTROLLER_REVISIONS, DEPLOYMENTS, LAST_APPLIED, REPLICA_SETS, SET_MARK
from .._kinds.readiness import REVISION
from .._merging.history import DEFAULT_MANAGER, UNDO_MANAGER
from .._objects import Object, controller_of, dig, given, graft, without, without_metadata
from .patch import VERSION_POINTER, patch_pinned, send_patch, steps_that_set
from .write import Edit, NotValidatedError, OnExistingObject

TEMPLATE = ("spec", "template")
# The annotations that a Deployment keeps in an undo. All its others come from the revision's ReplicaSet.
DEPLOYMENTS_OWN = (
    *(LAST_APPLIED, SET_MARK, REVISION, f"{REVISION}-history", "deprecated.deployment.rollback.to"),
    *("deployment.kubernetes.io/desired-replicas", "deployment.kubernetes.io/max-replicas"),
)


class NoSuchRevisionError(KubeError):
    pass


class Revision(NamedTuple):
    number: int
    template: Object
    annotations: Object


class Restart(Edit):
    """Restarts a workload. The body already has the time, so that a retry after a lost reply does not restart twice."""

    may_go_unpinned = True

    def send(self, target: Target, live: Object) -> Object:
        _refuse_if_paused(target, live, "restart")
        return patch_pinned(target, live, self.body)


@dataclass(frozen=True)
class Undo(OnExistingObject):
    # The revision to go back to. The default is the one before the current one.
    number: int | None = None
    even_if_paused: bool = False
    revision: Revision | None = None

    def decided(self, target: Target, live: Object) -> Undo:
        """Chooses the revision, once. If it were chosen again after a lost reply, the retry would undo the undo."""
        if not self.even_if_paused:
            _refuse_if_paused(target, live, "undo")
        if target.client.plan.has(target.address):
            raise NotValidatedError(f"Earlier tasks would write to {target}, so its revisions are not known.", live)
        return replace(self, revision=_revision(target, live, self.number))

    def send(self, target: Target, live: Object) -> Object:
        revision = self.revision or _revision(target, live, self.number)
        if same(_comparable(revision.template), _comparable(dig(live, *TEMPLATE))):
            return live
        values = {"/spec/template": revision.template, VERSION_POINTER: live["metadata"]["resourceVersion"]}
        if target.resource.kind == DEPLOYMENTS.kind:
            own = given({key: dig(live, "metadata", "annotations", key) for key in DEPLOYMENTS_OWN})
            values["/metadata/annotations"] = {**own, **without(revision.annotations, *DEPLOYMENTS_OWN)}
        if target.manager == DEFAULT_MANAGER:
            target = target.managed_by(UNDO_MANAGER)
        return send_patch(target, steps_that_set(values), "json")


def revisions_of(target: Target, live: Object) -> list[Revision]:
    keeper = REPLICA_SETS if target.resource.kind == DEPLOYMENTS.kind else CONTROLLER_REVISIONS
    listing = list_all(target.related(keeper).uncached(), {"labelSelector": label_selector(live["spec"]["selector"])})
    owned = [each for each in listing.items if controller_of(each).get("uid") == live["metadata"]["uid"]]
    return sorted(map(_as_revision, owned), key=lambda revision: revision.number)


def _refuse_if_paused(target: Target, live: Object, action: str) -> None:
    if dig(live, "spec", "paused"):
        raise KubeError(f"Could not {action} {target}: it is paused. Resume it first.")


def _comparable(template: Object) -> Object:
    return without_metadata(template, "creationTimestamp")


def _revision(target: Target, live: Object, number: int | None) -> Revision:
    revisions = revisions_of(target, live)
    matching = [each for each in revisions if each.number == number] if number else revisions[-2:-1]
    if not matching:
        known = ", ".join(str(each.number) for each in revisions) or "none"
        wanted = f"revision {number}" if number else "earlier revision"
        raise NoSuchRevisionError(f"Could not undo {target}: it has no {wanted}. Its revisions: {known}.")
    return matching[0]


def _as_revision(obj: Object) -> Revision:
    annotations = dig(obj, "metadata", "annotations", default={})
    if obj["kind"] == CONTROLLER_REVISIONS.kind:
        return Revision(obj["revision"], without(dig(obj, "data", *TEMPLATE), "$patch"), annotations)
    template = dig(obj, *TEMPLATE)
    labels = without(dig(template, "metadata", "labels", default={}), "pod-template-hash")
    return Revision(int(annotations.get(REVISION, 0)), graft(template, ("metadata", "labels"), labels), annotations)
