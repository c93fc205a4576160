"""Finds the live objects that Helm would delete. The checks before a write and the plan both use this."""

from __future__ import annotations

from .._apply.mistakes import Mistakes
from .._apply.steps import Step
from .._objects import Object
from .objects import for_each_live, is_kept_in_an_upgrade, without_kept
from .storage import Release
from .work import Work

LiveObjects = list[tuple[Step, Object]]


def find_dropped_objects(work: Work, base: Release | None, manifest: str) -> LiveObjects:
    """Returns those that an upgrade or a rollback from `base` to `manifest` deletes."""
    listed = {step.identity for step in work.objects.steps_in(manifest, removes=True)[0]}
    dropped = [step for step in get_stored_steps(work, base) if step.identity not in listed]
    return [(step, live) for step, live in read_live_objects(dropped) if not is_kept_in_an_upgrade(live)]


def find_uninstalled_objects(work: Work, release: Release) -> LiveObjects:
    """Returns those that an uninstall passes to its deletion."""
    return read_live_objects(get_uninstalled_steps(work, release))


def get_stored_steps(work: Work, release: Release | None) -> list[Step]:
    return work.objects.steps_in(release.manifest, removes=True)[0] if release else []


def get_uninstalled_steps(work: Work, release: Release) -> list[Step]:
    return work.objects.steps_in(without_kept(release.manifest), removes=True)[0]


def read_live_objects(steps: list[Step]) -> LiveObjects:
    """Returns the objects that exist, in the order of `steps`."""
    found: dict[str, Object | None] = {}
    mistakes = Mistakes([step.manifest for step in steps if step.manifest])
    with mistakes.raised_at_the_end():
        for_each_live(steps, mistakes, lambda step, live: found.update({step.target.path: live}))
    return [(step, live) for step in steps if (live := found.get(step.target.path))]
