"""Removing one object."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from .._cluster.target import Target
from .._errors import ApiError, ConflictError, ForbiddenError, NotFoundError
from .._objects import Object, dig, given, is_terminating
from .._results.change import Change
from .write import OnAnyObject, blind_change

DELETION_STATE = ("deletionTimestamp", "deletionGracePeriodSeconds", "finalizers")


@dataclass(frozen=True)
class Delete(OnAnyObject):
    """Deletes an object. All DeleteOptions go into the body, since a DELETE with a body ignores its query."""

    options: Object
    # The uid of the object that was first read. It keeps a retry from deleting a new object of the same name.
    uid: str | None = None
    # Whether propagationPolicy defaults to Background. Otherwise the kind's own default holds.
    in_background: bool = True

    def read(self, target: Target) -> Object | None:
        live = target.find()
        return live if self.uid in (None, dig(live, "metadata", "uid")) else None

    def decided(self, target: Target, live: Object | None) -> Delete:
        return self if self.uid else self.only(live)

    def only(self, obj: Object | None) -> Delete:
        """The same deletion, limited to this very object by its uid."""
        return replace(self, uid=dig(obj, "metadata", "uid"))

    def send(self, target: Target, live: Object | None) -> Object | None:
        if live is None:
            return None
        try:
            return self._delete_again(target, live) if is_terminating(live) else self._begin(target)
        except (NotFoundError, ConflictError) as error:
            if error.resent:
                return None
            # Someone else was faster, or an old server refuses to delete a namespace twice.
            if isinstance(error, NotFoundError) or (self.may_retry(error) and _is_still_going(target, live)):
                return live
            raise

    def may_retry(self, conflict: ConflictError) -> bool:
        return not self.options.get("preconditions")

    def may_go_blind(self, target: Target, failed_read: ApiError) -> bool:
        # This option exists for objects that cannot be read.
        expected = self.options.get("ignoreStoreReadErrorWithClusterBreakingPotential")
        return bool(expected) or isinstance(failed_read, ForbiddenError)

    def send_blind(self, target: Target) -> Change:
        try:
            self._begin(target)
        except NotFoundError as error:
            return Change(target.address, None, None, counts_as_changed=error.resent)
        return blind_change(target, None)

    def _begin(self, target: Target) -> Object | None:
        self._request(target, with_policy(self.options) if self.in_background else self.options)
        return None

    def _delete_again(self, target: Target, live: Object) -> Object | None:
        """Deletes an object that is already terminating.

        Only the task's own options are sent, so that our default policy cannot overrule how the deletion began.
        """
        if not self.options:
            return live
        options = self.options
        # The pin keeps a controller's progress from counting as our change. A shorter grace period goes without it:
        # that is a change in any case, and an old server would check the pin again after its own update.
        if not _shortens_grace(options, live):
            options = {"preconditions": {"resourceVersion": live["metadata"]["resourceVersion"]}, **options}
        return live if _deletion_state(self._request(target, options)) == _deletion_state(live) else None

    def _request(self, target: Target, options: Object) -> Object:
        return target.send("DELETE", "delete", body=self._pinned(options), repeatable=bool(self.uid)).json()

    def _pinned(self, options: Object) -> Object:
        pins = {**given({"uid": self.uid}), **dig(options, "preconditions", default={})}
        return {**options, "preconditions": pins} if pins else options


@dataclass(frozen=True)
class DeleteKeepingReplies(Delete):
    """A Delete that keeps the server's replies, which kubernetes.core returns."""

    # The reply for each object's path: a Status, or the object if it is still terminating.
    replies: Object = field(default_factory=dict)

    def _request(self, target: Target, options: Object) -> Object:
        self.replies[target.path] = reply = super()._request(target, options)
        return reply


@dataclass(frozen=True)
class DeleteIf(Delete):
    """Deletes an object only if a condition holds up to the very moment, such as that it is still a set's."""

    condition: Callable[[Object], bool] = bool

    @property
    def may_go_unpinned(self) -> bool:
        return True

    def send(self, target: Target, live: Object | None) -> Object | None:
        if not live or is_terminating(live) or not self.condition(live):
            return live
        pins = given({"resourceVersion": dig(live, "metadata", "resourceVersion")})
        return Delete({"preconditions": pins}, self.uid).send(target, live)


def with_policy(options: Object) -> Object:
    """The options with Background as the default propagationPolicy. The server's default would orphan a Job's pods."""
    return options if "orphanDependents" in options else {"propagationPolicy": "Background", **options}


def _is_still_going(target: Target, live: Object) -> bool:
    return is_terminating(live) and target.find() == live


def _shortens_grace(options: Object, live: Object) -> bool:
    wanted = options.get("gracePeriodSeconds")
    return isinstance(wanted, int) and wanted < dig(live, "metadata", "deletionGracePeriodSeconds", default=0)


def _deletion_state(obj: Object) -> list[object]:
    return [dig(obj, "metadata", key) for key in DELETION_STATE]
