"""The one error family. Its messages are for users, and never quote a secret."""

from __future__ import annotations

import sys
from typing import Any


def some(items: list[str], most: int = 5) -> str:
    """The first few items for a message, as in "a; b; and 3 more"."""
    return "; ".join(items[:most]) + (f"; and {len(items) - most} more" if len(items) > most else "")


def printable(text: str) -> str:
    """The text on one line. Text from the cluster may hold control codes, which a terminal would obey."""
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in " ".join(text.split()))


def status_of(code: int, reason: str, **details: str) -> dict[str, Any]:
    """What the server would say, for a failure that we find ourselves."""
    return {"code": code, "reason": reason, "details": details}


class KubeError(Exception):
    """A failed task. `status` is the server's code, reason and details, if it refused something."""

    def __init__(self, message: str, status: dict[str, Any] | None = None) -> None:
        super().__init__(message)
        self.status = status


def missing_library(name: str) -> KubeError:
    return KubeError(
        f"The Python library {name} is missing where this task runs: "
        f"install it with `{sys.executable} -m pip install {name}`."
    )


class GaveUpError(KubeError):
    """A wait's time ran out."""


class BadConnectionError(KubeError):
    """The address or the TLS settings are wrong, so no other request would fare better."""


class NoReplyError(KubeError):
    """The request got no complete answer, and may have been carried out."""


class UnreachableError(NoReplyError):
    """No connection was made, so nothing was sent."""


class StalledError(NoReplyError):
    """The request timed out."""


class ApiError(KubeError):
    """The server answered with a failure."""

    def __init__(self, message: str, status: dict[str, Any], *, resent: bool = False, is_cached: bool = False) -> None:
        super().__init__(message, status)
        self.code: int = status["code"]
        self.reason: str = status["reason"]
        self.details: dict[str, Any] = status["details"]
        # Whether an earlier try lost its reply. If that try succeeded, it may be the cause of this failure.
        self.resent = resent
        # Whether the answer came from a proxy's cache, and not from the server.
        self.is_cached = is_cached

    def causes(self, reason: str) -> list[dict[str, str]]:
        return [cause for cause in self.details.get("causes", ()) if cause.get("reason") == reason]


class NotFoundError(ApiError):
    """The object, or its namespace, does not exist."""


class NotServedError(ApiError):
    """The server has no such API. This never means that an object is absent."""


class MissingCrdError(NotServedError):
    """No version of a custom kind is served, so no object of it can exist."""


class ForbiddenError(ApiError):
    pass


class NoRightError(ForbiddenError):
    """The user lacks a right, as opposed to a quota or a policy standing in the way."""


class ConflictError(ApiError):
    pass


class RejectedError(ApiError):
    """The server did not accept what was sent."""


class ImmutableError(RejectedError):
    """The object would be valid, perhaps, but an existing one cannot be changed in this way."""


def is_outage(error: KubeError) -> bool:
    """Whether the server is down or busy, as opposed to refusing."""
    return isinstance(error, NoReplyError) or (isinstance(error, ApiError) and error.code in (429, 502, 503, 504))
