"""Finds and repairs the objects of a release that are missing, or that someone has changed."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from .._apply.steps import Step
from .._changes.commit import commit
from .._changes.patch import send_patch
from .._cluster.openapi import schema_of
from .._compare import ABSENT, Difference, differences, unmet
from .._errors import KubeError, RejectedError, some
from .._input.ignored_fields import format_path, select_ignored_paths
from .._kinds.address import Identity
from .._merging.merge import merge_patch_between, merged
from .._objects import Object, content
from .._results.change import Change
from .objects import ReleaseObjects, for_each_live
from .program import Helm
from .quantities import is_only_respelled
from .repair import Repair, get_desired_fields
from .storage import Release


class Drift(NamedTuple):
    step: Step
    # The paths of the changed fields. None if the object is missing.
    fields: list[str] | None

    def __str__(self) -> str:
        return f"{self.step.target} " + (f"differs in {', '.join(self.fields[:5])}" if self.fields else "is missing")


def check_drift(
    helm: Helm,
    objects: ReleaseObjects,
    release: Release,
    drift: list[Drift],
    *,
    repairs: bool,
    ignore_fields: Sequence[Object] = (),
) -> None:
    """Fills `drift`, even if it raises.

    An object that cannot be checked draws a warning. One that cannot be repaired fails the task.
    """
    all_steps, mistakes = objects.list_all_steps(release.manifest)
    copies: dict[Identity, list[Step]] = defaultdict(list)
    for each in all_steps:
        copies[each.identity].append(each)
    steps = [each[-1] for each in copies.values()]
    client, found = objects.storage.client, {}

    def check(step: Step, live: Object | None) -> None:
        if live is None and step.target.traits.removes_itself(step.body):
            return
        ignored_paths = select_ignored_paths(ignore_fields, step.body)
        if live is None:
            found[step.identity] = Drift(step, None)
        else:
            # Helm 4 installs the copies of an object concurrently, so any of them may be the stored one.
            bodies = [get_desired_fields(objects.owned(copy), live, ignored_paths) for copy in copies[step.identity]]
            fields = [_changed_fields(step, live, body) for body in bodies]
            if all(fields):
                found[step.identity] = Drift(step, fields[-1])
        if repairs and step.identity in found:
            _repair(step, live, Repair(objects.owned(step), ignored_paths, release.is_server_side))
        else:
            # The task leaves the object alone, so it counts as unchanged.
            client.report.add(Change(step.target.address, live, live))

    try:
        with helm.hiding_in_errors(), mistakes.raised_at_the_end():
            for_each_live(steps, mistakes, check)
    except KubeError as error:
        if repairs:
            raise
        client.warn(f"The {release} could not be checked for drift: {error}")
    finally:
        drift += [found[step.identity] for step in steps if step.identity in found]
    if drift and not repairs:
        client.warn(f"The {release} has drifted: {some(list(map(str, drift)))}. To repair it, set repair_drift: true.")


def _changed_fields(step: Step, live: Object, wanted: Object) -> list[str]:
    is_custom = step.target.resource.custom
    suspects = [each for each in unmet(live, wanted) if is_custom or not is_only_respelled(each)]
    if not suspects:
        return []
    # Only the server knows whether a value is a default, or whether a list may have more items.
    # A strategic patch needs no schema, but it takes the TCP and the UDP port of one number for the same item.
    with suppress(RejectedError):
        if not _changed_by(step, live, wanted, "merge" if is_custom else "strategic", suspects):
            return []
    patch = merge_patch_between(live, merged(live, wanted, schema_of(step.target)))
    try:
        return _changed_by(step, live, patch, "merge", suspects)
    except RejectedError:
        # The server leaves out many a false and 0.
        return [format_path(each.steps) for each in suspects if each.wanted or each.stored is not ABSENT]


def _changed_by(step: Step, live: Object, patch: Object, patch_type: str, suspects: list[Difference]) -> list[str]:
    """The fields at, above or below `suspects` that the patch would change.

    Any other difference, as in `status`, is a concurrent update since `live` was read.
    """
    patched = send_patch(step.target, patch, patch_type, dry_run=True)
    return [
        format_path(each.steps)
        for each in differences(content(live), content(patched))
        if any(each.steps[: len(suspect.steps)] == suspect.steps[: len(each.steps)] for suspect in suspects)
    ]


def _repair(step: Step, live: Object | None, repair: Repair) -> None:
    try:
        commit(step.target, repair, live)
    except RejectedError as error:
        if live is None:
            raise
        # For example, someone has replaced a probe's httpGet with tcpSocket, and the merged probe has both.
        advice = "Undo the edit by hand, or run once with force: true, which replaces the release's objects whole."
        raise KubeError(f"{error} {advice}", error.status) from None
