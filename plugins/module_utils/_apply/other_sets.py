"""The members of other sets, which an apply must not delete. A set is known by its mark, NAMESPACE/NAME."""

from __future__ import annotations

from contextlib import suppress

from .._changes.commit import commit_unreported
from .._cluster.discovery import Discovery
from .._cluster.listing import list_all
from .._cluster.target import Target
from .._errors import ForbiddenError
from .._kinds.address import Identity
from .._kinds.kinds import CONFIG_MAPS, CRDS, NAMESPACES
from .._objects import Object, dig
from .record import NAME, PREFIX, Amend, Members, UnreadableRecordError, mark_of, members_in, record_of, targets_of


class OtherSets:
    def __init__(self, own_record: Target, own_mark: str) -> None:
        self._own_record, self._own_mark = own_record, own_mark
        self._members: dict[str, Members | None] = {}
        self._marks: dict[str | None, list[str]] = {}

    def holder_of(self, target: Target, obj: Object | None) -> str | None:
        """The mark of the other set that has this object.

        If we may not read that set's record, the mark is believed.
        """
        mark = mark_of(obj)
        if mark == self._own_mark or not all(map(NAME.fullmatch, mark.partition("/")[::2])):
            return None
        members = self._members_of(mark)
        return mark if members is None or target.address.identity in members else None

    def one_inside(self, target: Target, live: Object, discovery: Discovery) -> str | None:
        """The mark of a set that would lose its record or a member if this Namespace or CRD were deleted."""
        if target.resource.custom or target.resource.kind not in (NAMESPACES.kind, CRDS.kind):
            return None
        namespace = target.name if target.resource.kind == NAMESPACES.kind else None
        kind = dig(live, "spec", "group"), dig(live, "spec", "names", "kind")
        for mark in self._marks_in(None) or self._marks_in(namespace):
            inside = {
                member: api_version
                for member, api_version in (self._members_of(mark) or {}).items()
                if member.namespace == namespace or (member.group, member.kind) == kind
            }
            members = targets_of(self._own_record, inside, discovery)
            if self._record(mark).namespace == namespace or any(map(self._is_still_held, members)):
                return mark
        return None

    def release(self, mark: str, taken: list[Identity]) -> None:
        """Removes objects that we have taken from that set's record.

        Otherwise a rollout's undo, which brings back a Deployment's old mark, would let that set prune it.
        """
        with suppress(ForbiddenError, UnreadableRecordError):
            commit_unreported(self._record(mark), Amend(forgotten=frozenset(taken)))

    def _is_still_held(self, target: Target) -> bool:
        try:
            return bool(self.holder_of(target, target.uncached().find()))
        except ForbiddenError:
            return True

    def _marks_in(self, namespace: str | None) -> list[str]:
        """The other sets in a namespace, or with None in all namespaces. Empty if we may not list ConfigMaps there."""
        if namespace not in self._marks:
            found = []
            with suppress(ForbiddenError):
                found = list_all(Target(self._own_record.client, CONFIG_MAPS, namespace), {}, metadata_only=True).items
            records = [each["metadata"] for each in found if each["metadata"]["name"].startswith(PREFIX)]
            marks = [f"{each['namespace']}/{each['name'].removeprefix(PREFIX)}" for each in records]
            self._marks[namespace] = [mark for mark in marks if mark != self._own_mark]
        return self._marks[namespace]

    def _members_of(self, mark: str) -> Members | None:
        """The members of that set, or None if its record cannot be read."""
        if mark not in self._members:
            record = self._record(mark)
            try:
                self._members[mark] = members_in(record, record.uncached().find())
            except (ForbiddenError, UnreadableRecordError):
                self._members[mark] = None
        return self._members[mark]

    def _record(self, mark: str) -> Target:
        namespace, _, name = mark.partition("/")
        return record_of(self._own_record, namespace, name)
