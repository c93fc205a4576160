"""What a task did: to one object, or otherwise."""

from __future__ import annotations

from collections.abc import Hashable
from typing import NamedTuple

from .._compare import same
from .._kinds.address import Address
from .._objects import Object, content, without_metadata


class Change(NamedTuple):
    """One object, before and after a task. None means that the object is absent, or could not be read."""

    address: Address
    before: Object | None
    after: Object | None
    # It is a change even if `before` and `after` show none, as when one could not be read or predicted.
    counts_as_changed: bool = False
    # `before` was deleted, and `after` is a new object of the same name.
    is_recreated: bool = False
    # In a dry run, `after` lacks the values that the server made up, such as a uid. This is `after` with them.
    with_placeholders: Object | None = None
    # What was sent to create the object. Its diff tells the server's defaults by this.
    sent: Object | None = None

    @property
    def changed(self) -> bool:
        if self.counts_as_changed or self.is_recreated:
            return True
        return not (self.before is self.after or same(content(self.before), content(self.after)))

    @property
    def action(self) -> str:
        if not self.changed:
            return "unchanged" if self.before else "absent"
        if self.after is None:
            return "deleted"
        if self.is_recreated:
            return "recreated"
        return "configured" if self.before else "created"

    def without_bookkeeping(self) -> Change:
        """A smaller copy to keep.

        A task may hold thousands of objects until its end, and managedFields is half of each.
        """
        before, after = (obj and without_metadata(obj, "managedFields") for obj in (self.before, self.after))
        return self._replace(
            before=before, after=before if self.after is self.before else after, with_placeholders=None
        )


class Effect(NamedTuple):
    """A change that none of the task's objects shows, such as a command that ran."""

    # What was written to: the same value that Report.wrote_to() got.
    subject: Hashable
