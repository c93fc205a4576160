"""Brings a release to the desired state: a chart with its values, an earlier revision, or absent."""

from __future__ import annotations

from .._cluster.target import server_time
from .._errors import KubeError
from . import sameness
from .chart import Chart
from .release_state import FAILED, ReleaseAction, determine_release_state
from .rendering import Renderer
from .storage import Release
from .values import Values
from .work import Work


def install_or_upgrade(work: Work, chart: Chart, values: Values) -> bool:
    """Returns whether the release had these inputs already."""
    settings, renderer = work.settings, Renderer(work, chart, values)
    work.helm.register_values(values.given, str(work.storage))
    values.refuse_a_reset(work.earlier_values)
    # A chart that cannot be found must fail before anything is unlocked or written.
    _ = chart.digest
    action, release = _determine_action(work, should_exist=True), work.release
    may_be_current = action is ReleaseAction.UPGRADE_IF_CHANGED and not settings.force
    if release and may_be_current and sameness.has_these_inputs(release, renderer):
        if settings.update_crds and not sameness.has_updated_crds(release, renderer):
            from .crds import apply_crds

            apply_crds(renderer)
        sameness.label(release, renderer)
        return True
    # A task that changes nothing does not load this module.
    from .actions import write_chart

    sameness.label(write_chart(renderer), renderer)
    return False


def roll_back(work: Work, revision: int) -> bool:
    """Returns whether the release had that revision's content already."""
    # The rollback itself may have pushed that revision out of the history.
    if work.release and work.release.is_a_rollback_to(revision):
        return True
    desired = work.storage.read_revision(revision)
    work.register(desired)
    is_deployed = _determine_action(work, should_exist=True) is ReleaseAction.UPGRADE_IF_CHANGED
    if is_deployed and work.release and _get_content(work.release) == _get_content(desired):
        return True
    from .actions import write_rollback

    write_rollback(work, desired)
    return False


def uninstall(work: Work) -> None:
    action = _determine_action(work, should_exist=False)
    if not work.release:
        return
    from .actions import finish_uninstall, write_uninstall

    if action is ReleaseAction.UNINSTALL:
        write_uninstall(work, work.release)
    else:
        finish_uninstall(work, work.release)


def _determine_action(work: Work, *, should_exist: bool) -> ReleaseAction:
    """Returns the next action, after unlocking the release if it needs that."""
    _, action = determine_release_state(work.history, should_exist=should_exist)
    if action is ReleaseAction.UNLOCK and work.release:
        _unlock(work, work.release)
        _, action = determine_release_state(work.history, should_exist=should_exist)
    return action


def _unlock(work: Work, release: Release) -> None:
    """Marks the revision as failed, or raises if it is younger than unlock_after."""
    limit, age = work.settings.unlock_after, int((server_time(work.client) - release.locked_since).total_seconds())
    if limit is None or age < limit:
        raise KubeError(
            f"The {release} has been {release.status} for {age} s, so another Helm operation is in progress, "
            f"has failed or was killed. If none is running, set unlock_after to at most {age}."
        )
    work.record_change(work.storage.set_status(release, FAILED, f"Unlocked after {age} s as {release.status}"))


def _get_content(release: Release) -> list[object]:
    return [release.manifest, release.values, sameness.chart_content(release.record)]
