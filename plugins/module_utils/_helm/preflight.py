"""Refuses a write in which Helm would lose data or get stuck. A real run and a dry run make the same checks."""

from __future__ import annotations

import re

from .._apply.steps import Step
from .._cluster.listing import list_page
from .._cluster.target import Target
from .._compare import contains
from .._errors import ForbiddenError, KubeError, NotServedError, some
from .._kinds.crds import defined_by
from .._kinds.kinds import CRDS, HELM_POLICY, KINDS, NAMESPACES
from .._objects import Object, dig, is_terminating
from .deletions import LiveObjects, get_stored_steps, get_uninstalled_steps, read_live_objects
from .objects import for_each_live, is_kept_in_an_upgrade, without_kept
from .storage import Release
from .work import Work

DATA_KINDS = "|".join(kind for (_, kind), traits in KINDS.items() if traits.holds_data)
# A document of such a kind, or a StatefulSet that takes its claims with it, in YAML or JSON.
DATA_PATTERN = re.compile(rf"""kind["']?\s*:\W*({DATA_KINDS})(List)?\b|whenDeleted["']?\s*:\W*Delete""")
# From this version, `helm uninstall` skips an object that lacks the release's ownership metadata.
VERIFIES_OWNERSHIP_SINCE = (4, 3)


def may_delete_unsafely(work: Work, base: Release) -> bool:
    """Whether an upgrade from `base` needs refuse_unsafe_deletions(). This spares most upgrades a rendering."""
    if not work.settings.prune_data and DATA_PATTERN.search(base.manifest):
        return True
    is_adopted: list[bool] = []
    # A read error is ignored, as Helm does not delete an object that it cannot read.
    steps, mistakes = work.objects.steps_in(base.manifest, removes=True)
    for_each_live(steps, mistakes, lambda _, live: is_adopted.append(_belongs_to_other_release(work, live or {})))
    return any(is_adopted)


def refuse_unsafe_deletions(work: Work, dropped: LiveObjects) -> None:
    """For the objects that an upgrade or a rollback drops. Helm deletes them whichever release owns them."""
    if adopted := [str(step.target) for step, live in dropped if _belongs_to_other_release(work, live)]:
        raise KubeError(
            f"The new revision of the {work.storage} would delete {some(adopted)}, which another release has adopted. "
            f"Annotate it with {HELM_POLICY}: keep."
        )
    if work.settings.prune_data:
        return
    if names := [str(step.target) for step, live in dropped if _has_data(step.target, live)]:
        raise KubeError(
            f"The new revision of the {work.storage} would delete {some(names)}, with the data there. Check the values "
            f"and the chart. To delete it, set prune_data: true. To keep it, annotate it with {HELM_POLICY}: keep."
        )


def refuse_unsafe_atomic(work: Work, base: Release | None, manifest: str) -> None:
    """To undo a failed write, Helm deletes each object that is new to the release, even one that it has adopted."""
    if not DATA_PATTERN.search(manifest):
        return
    current = {step.identity for step in get_stored_steps(work, base)}
    steps = work.objects.steps_in(without_kept(manifest), removes=True)[0]
    added = read_live_objects([step for step in steps if step.identity not in current])
    # An upgrade is undone by a rollback, which reads the live annotation. An uninstall reads only the manifest's.
    deleted = [(step, live) for step, live in added if not (base and is_kept_in_an_upgrade(live))]
    if names := [str(step.target) for step, live in deleted if _can_adopt(work, live) and _has_data(step.target, live)]:
        raise KubeError(
            f"If this write to the {work.storage} failed, atomic would delete {some(names)}, which exists already, "
            f"with the data there. Run once without atomic, or have the chart set {HELM_POLICY}: keep on it. "
            "To accept the deletion, set prune_data: true."
        )


def _can_adopt(work: Work, live: Object) -> bool:
    return work.settings.take_ownership or contains(live, work.objects.ownership)


def _has_data(target: Target, live: Object) -> bool:
    if is_terminating(live):
        return False
    if (target.resource.group, target.resource.kind) != (CRDS.group, CRDS.kind):
        deletes_claims = dig(live, "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted") == "Delete"
        return target.traits.holds_data or (deletes_claims and not target.resource.custom)
    try:
        # Each served version lists all objects. Without one, they cannot be counted.
        resource = defined_by(live)[0]
        return bool(list_page(Target(target.client, resource).uncached(), {"limit": 1}, metadata_only=True).items)
    except (IndexError, ForbiddenError):
        return True


def refuse_adoption(work: Work, base: Release | None, desired: Release) -> None:
    """Unlike an upgrade, a rollback would take over an object that someone else has created since."""
    current = {step.identity for step in get_stored_steps(work, base)}
    added = [step for step in get_stored_steps(work, desired) if step.identity not in current]
    for step, live in read_live_objects(added):
        refuse_foreign_object(work, step, live)


def refuse_foreign_object(work: Work, step: Step, live: Object | None) -> None:
    """For an object that is new to the release."""
    if live and not _can_adopt(work, live):
        raise KubeError(f"{step.target} exists, and is not this release's. To adopt it, set take_ownership: true.")


def refuse_unsafe_uninstall(work: Work, release: Release) -> LiveObjects:
    """Returns the objects that the uninstall deletes."""
    steps = _get_served_steps(work, release)
    objects = read_live_objects(steps)
    owned = [(step, live) for step, live in objects if contains(live, work.objects.ownership)]
    if len(owned) < len(objects) and work.helm.version >= VERIFIES_OWNERSHIP_SINCE:
        objects = owned
    affected = [*objects, *_find_contained_objects(work, release, objects)]
    if kept := sorted({str(step.target) for step, live in affected if is_kept_in_an_upgrade(live)}):
        raise KubeError(
            f"Uninstalling the {release} would delete {some(kept)}, despite the annotation {HELM_POLICY}: keep. To "
            "keep it, first upgrade to a chart that has the annotation, also on its Namespace or CRD. To delete it, "
            "remove the annotation."
        )
    if adopted := [str(step.target) for step, live in objects if _belongs_to_other_release(work, live)]:
        raise KubeError(
            f"Uninstalling the {release} would delete {some(adopted)}, which another release has adopted. "
            "Use Helm 4.3 or later, which leaves such objects alone."
        )
    return objects


def _find_contained_objects(work: Work, release: Release, deleted: LiveObjects) -> LiveObjects:
    """Returns the release's objects that go with a deleted Namespace or CRD."""
    namespaces = {step.identity.name for step, _ in deleted if step.target.resource.plural == NAMESPACES.plural}
    kinds = {(resource.group, resource.kind) for _, live in deleted for resource in defined_by(live)}
    steps = get_stored_steps(work, release) if namespaces or kinds else []
    return read_live_objects(
        [step for step in steps if step.identity.namespace in namespaces or step.identity[:2] in kinds]
    )


def _get_served_steps(work: Work, release: Release) -> list[Step]:
    """Raises if a kind is not served. Helm would name no cause, and leave the release `uninstalling`."""
    try:
        work.objects.require_served(without_kept(release.manifest))
    except NotServedError as error:
        cause = str(error)
    else:
        steps = get_uninstalled_steps(work, release)
        if not (kinds := sorted({step.identity.kind for step in steps if not step.target.resource.served})):
            return steps
        cause = f"No CRD defines {some(kinds)}."
    raise KubeError(
        f"Helm cannot uninstall the {release}, as its stored manifest has a kind or an API version that is gone. "
        f"Serve it again, or update the manifest with Helm's plugin mapkubeapis. The cause: {cause}"
    )


def _belongs_to_other_release(work: Work, live: Object) -> bool:
    own = work.objects.ownership["metadata"]["annotations"]
    return any(dig(live, "metadata", "annotations", key, default=value) != value for key, value in own.items())
