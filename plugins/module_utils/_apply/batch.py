"""What the steps of one apply share."""

from __future__ import annotations

import time
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

from .._cluster.discovery import Discovery
from .._cluster.owner_graph import OwnerGraph
from .._http.client import Client
from .._kinds.address import Identity
from .._results.change import Change
from .._waiting.goals import Goal
from .._waiting.waiting import subjects_of, wait_for
from .mistakes import Mistakes
from .owner_references import OwnerResolver
from .sets import ApplySet
from .steps import Step


class Settings(NamedTuple):
    """The options of `apply` that say how to apply or delete."""

    # The task has `state: absent`.
    removes: bool = False
    # Each document is only a part of its object, which has other field managers for the rest.
    applies_parts: bool = False
    force: bool = False
    # True takes over from all tools. A tuple names the field managers to take over from.
    take_over: bool | tuple[str, ...] = False
    recreate: bool = False
    prune_data: bool = False
    waits: bool = False
    wait_timeout: float = 0


class Batch:
    """One run of `apply`: its settings, what it has read, and what it has changed so far."""

    def __init__(
        self, client: Client, discovery: Discovery, settings: Settings, mistakes: Mistakes, apply_set: ApplySet | None
    ) -> None:
        self.client, self.discovery, self.settings = client, discovery, settings
        self.mistakes, self.apply_set = mistakes, apply_set
        self.started = time.monotonic()
        # Objects that were read ahead of their write, by path.
        self.readings: dict[str, Any] = {}
        self.changes: dict[Identity, Change] = {}
        self.owners = OwnerResolver(OwnerGraph(client, discovery))
        # The changes of objects whose owner is in the input. A second write may follow, and both count as one change.
        self.unreported_changes: dict[Identity, Change] = {}
        self.added_by_hand: dict[Identity, list[str]] = {}

    @property
    def waits(self) -> bool:
        """Whether to wait for the objects. A dry run does not, whatever `settings.waits` says."""
        return self.settings.waits and not self.client.dry_run

    def collect(self, change: Change) -> None:
        self.changes[change.address.identity] = change.without_bookkeeping()

    def changes_of(self, steps: list[Step]) -> list[tuple[Step, Change]]:
        return [(step, self.changes[step.identity]) for step in steps if step.identity in self.changes]

    def progress(self, steps: list[Step], done: str) -> AbstractContextManager[None]:
        """Shows how many of the steps are `done`, such as "applied"."""
        return self.client.context.progress.of(
            lambda: f"{len(self.changes_of(steps))} of {len(steps)} objects are {done}"
        )

    def wait(self, goals: list[tuple[Step, Goal]]) -> None:
        wait_for(subjects_of((step.target, goal) for step, goal in goals), self.settings.wait_timeout, self.started)
