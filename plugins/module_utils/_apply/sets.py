"""An apply_set: which objects belong to it, and which of them may be deleted."""

from __future__ import annotations

from collections.abc import Iterable

from .._changes.commit import NOT_READ, commit_unreported
from .._changes.writer_tracker import WriterTracker
from .._cluster.discovery import Discovery
from .._cluster.object_notes import wanted_objects
from .._cluster.target import Target
from .._errors import KubeError
from .._kinds.address import Identity
from .._kinds.kinds import CRDS, NAMESPACES, traits_of
from .._merging.writers import Claims, Resolution, hash_items
from .._objects import Object
from .._results.change import Effect
from .other_sets import OtherSets
from .record import NAME, Amend, Members, get_claims, mark_of, members_in, record_of, targets_of
from .steps import Step


class ApplySet:
    """An object belongs to the set if the record lists it and it still carries the set's mark.

    The record alone would claim an object that another set has taken over. The mark alone would claim the objects
    to which controllers copy annotations.
    """

    def __init__(self, near: Target, name: str, *, prune_data: bool) -> None:
        """`near` is any target in the set's namespace."""
        if not NAME.fullmatch(name):
            raise KubeError(f"apply_set must be a name of lower-case letters, digits, - and ., not {name!r}.")
        self.record = record_of(near, near.namespace, name)
        self.mark = f"{near.namespace}/{name}"
        self._stored = self.record.uncached().find()
        self.exists = self._stored is not None
        self._members = members_in(self.record, self._stored)
        self.others = OtherSets(self.record, self.mark)
        self._prune_data = prune_data
        self._tracker = WriterTracker(self.record)
        # add() sets these.
        self.resolution = Resolution({}, [], frozenset())
        self.written_by_other_tasks: set[Identity] = set()

    def add(self, steps: list[Step]) -> None:
        """Records the objects as members. Call it before applying them, so that a failed run loses track of none."""
        members = _members(steps)
        listed = hash_items(members)
        if self.unlisted(steps):
            wanted_objects(self.record.client).prefetch()

        def update_claims(live: Object | None, stored: Members) -> Claims:
            removable = {identity for identity in stored if self._prune_data or not traits_of(*identity[:2]).holds_data}
            self.resolution = self._tracker.resolve(live, get_claims(live, stored), listed, hash_items(removable))
            if not self.resolution.other_writers:
                self.written_by_other_tasks = self._select_written_by_other_tasks(removable - members.keys())
            return self.resolution.claims

        self._amend(Amend(members, update_claims=update_claims), self._stored)
        self._tracker.record_call(self._stored, listed)

    def note_removal(self) -> None:
        """Forgets the run's claims on the set, so that a later task can start a new set of the same name."""
        self._tracker.reset(self._stored)

    def _select_written_by_other_tasks(self, members: set[Identity]) -> set[Identity]:
        objects = self._tracker.scan_playbook().other_objects if members else ()
        default_namespace = self.record.client.access.namespace
        keys = {(kind, scope, name) for kind, space, name in objects for scope in (space or default_namespace, "")}
        return {identity for identity in members if identity[1:] in keys}

    def add_again(self, steps: list[Step]) -> None:
        """Records the objects once more.

        Another run, at the same time as ours, may have dropped them from the record.
        """
        if steps and not self.record.client.dry_run:
            self._amend(Amend(_members(steps)), NOT_READ)

    def forget(self, identities: Iterable[Identity]) -> None:
        if forgotten := frozenset(identities) & self._members.keys():
            self._amend(Amend(forgotten=forgotten), NOT_READ)
            self._members = {each: version for each, version in self._members.items() if each not in forgotten}

    def unlisted(self, steps: list[Step]) -> Members:
        """The members that are not among these steps."""
        listed = _members(steps)
        return {identity: version for identity, version in self._members.items() if identity not in listed}

    def steps_for(self, members: Members, discovery: Discovery) -> list[Step]:
        return [Step(f"apply_set {self.mark}", target, {}) for target in targets_of(self.record, members, discovery)]

    def owns(self, obj: Object | None) -> bool:
        return mark_of(obj) == self.mark

    def foundations_of(self, staying: list[Step]) -> set[Identity]:
        """The namespaces and CRDs whose removal would take one of these objects, or the record, with it."""
        targets = [self.record, *(step.target for step in staying)] if staying else []
        namespaces = {Identity(NAMESPACES.group, NAMESPACES.kind, "", each.namespace or "") for each in targets}
        crds = {
            Identity(CRDS.group, CRDS.kind, "", f"{each.resource.plural}.{each.resource.group}") for each in targets
        }
        return namespaces | crds

    def _amend(self, write: Amend, known: Object | None) -> None:
        change = commit_unreported(self.record, write, known)
        self._stored = change.after
        if change.counts_as_changed or members_in(self.record, change.before) != members_in(self.record, change.after):
            self.record.client.report.add_effect(Effect(change.address.identity))


def _members(steps: Iterable[Step]) -> Members:
    return {step.identity: step.target.resource.api_version for step in steps}
