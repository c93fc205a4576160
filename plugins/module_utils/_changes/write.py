"""A change that is wanted of one object. `commit` carries it out."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Generic, Optional, TypeVar

from .._cluster.target import Target
from .._errors import ApiError, ConflictError, ForbiddenError, KubeError, RejectedError
from .._objects import Object
from .._results.change import Change
from .pins import is_preconditioned

Live = TypeVar("Live")
MaybeObject = Optional[Object]


class NotValidatedError(KubeError):
    """A dry run cannot tell what a write would do. The write counts as a change, and this becomes a warning."""

    def __init__(self, message: str, live: Object | None = None) -> None:
        super().__init__(message)
        self.live = live


@dataclass(frozen=True)
class Write(Generic[Live]):
    """How to read an object, and which request to send given what was read. `Live` is the type of what is read."""

    @property
    def fields(self) -> Object | None:
        """The fields that it sets, if they are known without reading the object."""
        return None

    @property
    def may_go_unpinned(self) -> bool:
        """Whether it may drop its pin after several conflicts, as its request does not depend on what was read."""
        return False

    def read(self, target: Target) -> Live:
        raise NotImplementedError

    def send(self, target: Target, live: Live) -> Object | None:
        """Pins what was read, and returns the object as it is afterwards. After a conflict it is called again."""
        raise NotImplementedError

    def decided(self, target: Target, live: Live) -> Write[Live]:
        """The write with the choices that it makes from the first reading, and that must hold through every retry."""
        return self

    def refuse_early(self, target: Target, live: Live) -> None:
        """Raises what send() would refuse, as far as the reading shows it. It stores nothing."""

    def may_retry(self, conflict: ConflictError) -> bool:
        """Whether to read and send again. A conflict with our own pin is retried, but not one with the user's."""
        return True

    def mended(self, target: Target, refusal: RejectedError) -> Write[Live] | None:
        """A write to try instead of this one, which the server has refused."""
        return None

    def may_go_blind(self, target: Target, failed_read: ApiError) -> bool:
        """Whether to use send_blind() after the read has failed in this way."""
        return False

    def send_blind(self, target: Target) -> Change:
        """Writes without a reading, for a user who may write but not read."""
        raise NotImplementedError


class OnAnyObject(Write[MaybeObject]):
    """A write that also deals with an absent object."""

    def read(self, target: Target) -> Object | None:
        return target.find()


class OnExistingObject(Write[Object]):
    """A write that fails if the object is absent."""

    def read(self, target: Target) -> Object:
        """Reads what a write to this target would return: a Scale, or else the whole object."""
        if target.subresource_traits.is_own_object:
            return target.read()
        # Try the object first, as /finalize cannot be read. But a role may allow reading only the subresource.
        try:
            return target.parent.read()
        except ForbiddenError:
            if not (target.subresource and target.subresource_traits.readable):
                raise
            return target.read()


@dataclass(frozen=True)
class WithBody(Write[Live]):
    """A write of an object, or a part of one, that the task gives."""

    body: Object

    @property
    def fields(self) -> Object:
        return self.body

    def may_retry(self, conflict: ConflictError) -> bool:
        return not is_preconditioned(self.body)

    def mended(self, target: Target, refusal: RejectedError) -> Write[Live] | None:
        from .refused import mended

        body = mended(target, self.body, refusal)
        return replace(self, body=body) if body else None


class Upsert(WithBody[MaybeObject], OnAnyObject):
    """A write with a body, which may create its object."""

    def may_go_blind(self, target: Target, failed_read: ApiError) -> bool:
        return isinstance(failed_read, ForbiddenError)

    def send_blind(self, target: Target) -> Change:
        return blind_change(target, self.send(target, None))


class Edit(WithBody[Object], OnExistingObject):
    """A write with a body, for an object that must exist."""


def not_validated(why: str) -> str:
    return f"The server could not validate what would be written: {why}."


def blind_change(target: Target, after: Object | None) -> Change:
    warn_of_blind_write(target)
    return Change(target.address, None, after, counts_as_changed=True)


def warn_of_blind_write(target: Target) -> None:
    target.client.warn(
        f"These credentials may not read {target}, so it was written without a comparison and is reported as changed."
    )
