"""Has Helm change a release, and reads back what it did. Helm's exit code is no proof of the outcome."""

from __future__ import annotations

import re
import uuid
from contextlib import suppress
from typing import Literal, overload

from .._apply.mistakes import Mistakes
from .._apply.steps import Step
from .._changes.commit import commit_unreported
from .._changes.delete import Delete
from .._cluster.discovery import forget_kinds
from .._compare import contains
from .._errors import ApiError, KubeError
from .._objects import Object, is_terminating
from .._results.change import Change
from .causes import CauseCollector
from .deletions import LiveObjects, get_stored_steps
from .objects import for_each_live, is_kept_in_an_upgrade
from .program import HelmError
from .release_state import DEPLOYED, FAILED, SUPERSEDED, UNINSTALLED
from .storage import Release
from .work import Work

# What Helm says if someone else holds the release, or has just stored the same revision.
RACE_ERROR = re.compile("another operation|release: already exists|cannot re-?use a name")
# The word for each command in the names of its hooks, such as pre-delete.
HOOK_EVENTS = {"upgrade": "upgrade", "rollback": "rollback", "uninstall": "delete"}
# A random value that identifies the revision of one `helm upgrade`. The other commands take no labels.
OPERATION_LABEL = "kube.api/operation"


@overload
def execute_command(work: Work, command: Literal["upgrade", "rollback"], arguments: list[str]) -> Release: ...
@overload
def execute_command(work: Work, command: Literal["uninstall"], arguments: list[str]) -> Release | None: ...
def execute_command(work: Work, command: str, arguments: list[str]) -> Release | None:
    """Returns the revision that Helm has written. It is None only if an uninstall has purged the history."""
    before, settings = work.release, work.settings
    event = "install" if command == "upgrade" and not work.installed else HOOK_EVENTS[command]
    waits, rolls_back = settings.wait or settings.atomic, settings.atomic or settings.cleanup_on_fail
    collector = CauseCollector(work.helm, work.objects, before, event=event, waits=waits, rolls_back=rolls_back)
    label = f"{OPERATION_LABEL}={uuid.uuid4().hex}" if command == "upgrade" else None
    failure = ""
    try:
        with collector, work.client.context.progress.of(collector.progress):
            work.output = work.run_helm(command, [*([f"--labels={label}"] if label else []), *arguments])
    except HelmError as error:
        failure = str(error)
    finally:
        written = _read_back(work, label, has_lost_race=bool(RACE_ERROR.search(failure)))
    if RACE_ERROR.search(failure):
        raise KubeError(f"{failure} Another Helm operation is in progress, or has just ended. {_format_state(work)}")
    # A revision is `superseded` if another upgrade has followed at once.
    expected = (None, UNINSTALLED) if command == "uninstall" else (DEPLOYED, SUPERSEDED)
    if failure or (written and written.status) not in expected:
        raise KubeError(
            f"{failure or 'helm reported no error.'} {collector.explain(work.release)} {_format_state(work)}"
        )
    return written


def _read_back(work: Work, label: str | None, *, has_lost_race: bool) -> Release | None:
    """Updates `work` with what Helm has stored, and returns the revision that our command has written."""
    forget_kinds(work.client)
    before, storage = work.release, work.storage
    try:
        latest = storage.latest()
        # Later revisions inherit the label, so only the first one that has it is ours.
        written = storage.find_first(label) if label else latest
    except KubeError:
        # Helm may well have written.
        work.record_change(None)
        raise
    if label and written and written.is_pending:
        with suppress(KubeError):
            is_latest = written.revision == (latest and latest.revision)
            written = storage.set_status(written, FAILED, "Helm ended before it had stored the outcome")
            latest = written if is_latest else latest
    work.release = work.register(latest)
    is_changed = (latest and latest.record) != (before and before.record)
    if written if label else is_changed and not has_lost_race:
        work.record_change(latest)
    return work.register(written)


def _format_state(work: Work) -> str:
    if not work.release:
        return f"The {work.storage} is not installed."
    return f"The {work.release} is at revision {work.release.revision}, which is {work.release.status}."


def report_objects(work: Work, base: Release | None, manifest: str) -> LiveObjects:
    """Reports the differences between the two manifests, and returns the dropped objects that Helm has not deleted."""
    old = {step.identity: step for step in get_stored_steps(work, base)}
    for step in work.objects.steps_in(manifest)[0]:
        previous = old.pop(step.identity, None)
        work.client.report.add(Change(step.target.address, previous.body if previous else None, step.body))
    return report_deletions(work, list(old.values()))


def report_deletions(work: Work, steps: list[Step]) -> LiveObjects:
    """Reports the objects that Helm has deleted, and returns the others."""
    remaining: LiveObjects = []

    def report_deletion(step: Step, live: Object | None) -> None:
        if live is None or is_terminating(live):
            work.client.report.add(Change(step.target.address, step.body, None))
        else:
            remaining.append((step, live))

    for_each_live(steps, Mistakes([step.manifest for step in steps if step.manifest]), report_deletion)
    return remaining


def verify_deletions(work: Work, base: Release | None, release: Release, remaining: LiveObjects) -> None:
    """Repeats the deletions that have failed, as Helm 3 ignores the server's refusal and reports success."""
    started = release.holder["metadata"]["creationTimestamp"]
    for step, live in remaining:
        is_same_object = contains(live, work.objects.ownership) and live["metadata"]["creationTimestamp"] <= started
        if is_kept_in_an_upgrade(live) or not is_same_object:
            continue
        try:
            commit_unreported(step.target, Delete({}), live)
        except ApiError as error:
            _mark_as_failed(work, base, release, f"Could not delete {step.target}")
            raise KubeError(
                f"The chart has dropped {step.target}. {error} {_format_state(work)}", error.status
            ) from None
        work.client.report.add(Change(step.target.address, step.body, None))


def _mark_as_failed(work: Work, base: Release | None, release: Release, description: str) -> None:
    """Leaves the history as Helm 4 does, so that the next upgrade starts from `base` and repeats the deletion."""
    with suppress(KubeError):
        work.record_change(work.storage.set_status(release, FAILED, description))
        if base and base.status == DEPLOYED:
            stored = work.storage.read_revision(base.revision)
            work.storage.set_status(stored, DEPLOYED, base.record["info"].get("description", ""))
