"""Each write to a release: check first, then plan it or have Helm execute it, and verify the outcome."""

from __future__ import annotations

from functools import cache

from .._objects import is_terminating
from .._results.change import Change
from .._waiting.goals import gone
from .._waiting.waiting import subjects_of, wait_for
from .deletions import find_dropped_objects, find_uninstalled_objects
from .execution import execute_command, report_deletions, report_objects, verify_deletions
from .planning import make_namespace, plan_deletions, plan_namespace, plan_revision
from .preflight import (
    may_delete_unsafely,
    refuse_adoption,
    refuse_unsafe_atomic,
    refuse_unsafe_deletions,
    refuse_unsafe_uninstall,
)
from .release_state import UNINSTALLED
from .rendering import Renderer
from .storage import Release
from .work import Work


def write_chart(renderer: Renderer) -> Release:
    """Installs or upgrades, and returns the new revision."""
    work, settings = renderer.work, renderer.work.settings
    base, earlier_values = work.upgrade_base, work.earlier_values
    has_planned_writes = not work.client.plan.is_empty
    renderer.chart.refuse_ciphertext(renderer.render_text)

    @cache
    def render_manifest() -> str:
        # The server may reject objects that need the CRDs that update_crds has not yet written.
        record = renderer.planned_record(follows_planned_writes=has_planned_writes or settings.update_crds)
        return str(record.get("manifest", ""))

    if base and may_delete_unsafely(work, base):
        refuse_unsafe_deletions(work, find_dropped_objects(work, base, render_manifest()))
    if (settings.update_crds or not (base or settings.skip_crds)) and renderer.chart.may_have_crds:
        from .crds import apply_crds

        apply_crds(renderer)
    # This follows the CRDs, because an install's templates may require them.
    if settings.atomic and not settings.prune_data:
        refuse_unsafe_atomic(work, base, render_manifest())
    if work.client.dry_run:
        record = renderer.planned_record(follows_planned_writes=has_planned_writes)
        if work.creates_namespace:
            plan_namespace(work)
        record = {**record, "config": renderer.values.after(earlier_values)}
        return plan_revision(work, base, record, is_server_side=settings.is_server_side(work.helm, work.installed))
    release = execute_command(work, "upgrade", renderer.upgrade_arguments(*settings.atomic_flags(work.helm)))
    if work.creates_namespace:
        target, namespace = make_namespace(work)
        work.client.report.add(Change(target.address, None, namespace))
    verify_deletions(work, base, release, report_objects(work, base, release.manifest))
    renderer.values.verify_stored(release.values, earlier_values)
    return release


def write_rollback(work: Work, desired: Release) -> None:
    base, settings = work.installed, work.settings
    refuse_adoption(work, base, desired)
    refuse_unsafe_deletions(work, find_dropped_objects(work, base, desired.manifest))
    if work.client.dry_run:
        plan_revision(work, base, desired.record, is_server_side=settings.is_server_side(work.helm, desired))
        return
    arguments = [*settings.write_flags(work.helm), "--", work.storage.name, str(desired.revision)]
    release = execute_command(work, "rollback", arguments)
    verify_deletions(work, base, release, report_objects(work, base, release.manifest))


def write_uninstall(work: Work, release: Release) -> None:
    settings = work.settings
    objects = refuse_unsafe_uninstall(work, release)
    if work.client.dry_run:
        plan_deletions(objects)
        if settings.keep_history:
            work.record_change(work.storage.set_status(release, UNINSTALLED, "Uninstallation complete"))
    else:
        execute_command(work, "uninstall", [*settings.uninstall_flags(), "--", work.storage.name])
        report_deletions(work, [step for step, _ in objects])
    _purge_history(work)


def finish_uninstall(work: Work, release: Release) -> None:
    """For a release whose history was kept, by `purge: false` or because an uninstall has timed out."""
    if work.settings.wait and not work.client.dry_run:
        objects = find_uninstalled_objects(work, release)
        goals = [(step.target, gone(live)) for step, live in objects if is_terminating(live)]
        wait_for(subjects_of(goals), work.settings.timeout_seconds)
    _purge_history(work)


def _purge_history(work: Work) -> None:
    if work.release and not work.settings.keep_history:
        work.storage.purge(up_to=work.release.revision)
        work.record_change(None)
