"""Taking and releasing a Lease, by the rules of client-go's leader election."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime, timedelta

from .._cluster.target import Target, server_time
from .._errors import KubeError, status_of
from .._merging.fields import Fields
from .._merging.history import owned_fields
from .._objects import Object, dig
from .._times import format_time, parse_time
from .bodies import completed
from .create import post
from .patch import patch_pinned
from .write import OnAnyObject


class HeldError(KubeError):
    """Someone else has the lease."""

    def __init__(self, target: Target, holder: str, end: datetime) -> None:
        # It lacks the time, which each renewal changes.
        self.summary = f"{target} is held by {holder}"
        status = status_of(409, "Conflict", name=str(target.name))
        super().__init__(f"{self.summary}, until {format_time(end, 'seconds')}.", status)


@dataclass(frozen=True)
class Hold(OnAnyObject):
    """Takes or renews a lease. If several try at once, the pin lets only one succeed."""

    holder: str
    seconds: int
    # For a renewal: what tenure_of() gave when this run took the lease.
    tenure: str | None = None

    def send(self, target: Target, live: Object | None) -> Object | None:
        if self.tenure not in (None, tenure_of(live)):
            raise KubeError(
                f"Could not renew {target}: {self.holder} has lost it since this run took it, so another job may have "
                "worked meanwhile. Raise duration, or renew sooner. To take it anew, release it first."
            )
        now, holder = server_time(target.client), _holder(live)
        if live and holder not in (None, self.holder) and now <= (end := _end_of(live)):
            raise HeldError(target, str(holder), end)
        # Each renewal must differ from the last, and the server's clock shows only whole seconds.
        renewed = max(now, _renewed(live) + timedelta(microseconds=1)) if live and holder == self.holder else now
        spec = {
            "holderIdentity": self.holder,
            "leaseDurationSeconds": self.seconds,
            "renewTime": format_time(renewed, "microseconds"),
        }
        if holder != self.holder:
            transitions = dig(live, "spec", "leaseTransitions", default=0) + bool(live)
            spec.update(acquireTime=spec["renewTime"], leaseTransitions=transitions)
        return patch_pinned(target, live, {"spec": spec}) if live else post(target, completed(target, {"spec": spec}))


@dataclass(frozen=True)
class Release(OnAnyObject):
    holder: str

    def send(self, target: Target, live: Object | None) -> Object | None:
        return patch_pinned(target, live, {"spec": {"holderIdentity": None}}) if _holder(live) == self.holder else live


def tenure_of(lease: Object | None) -> str:
    """Text that stays the same for as long as one holder keeps the lease, and differs once it was taken anew."""
    return f"{_holder(lease)} since {dig(lease, 'spec', 'acquireTime')}, {dig(lease, 'spec', 'leaseTransitions')}"


def _holder(lease: Object | None) -> str | None:
    return dig(lease, "spec", "holderIdentity") or None


def _renewed(lease: Object) -> datetime:
    spec = lease.get("spec") or {}
    return parse_time(spec.get("renewTime") or spec.get("acquireTime") or lease["metadata"]["creationTimestamp"])


def _end_of(lease: Object) -> datetime:
    """When the lease expires, by the server's clock if possible.

    renewTime is by the holder's clock, which may be wrong. managedFields has the server's time of each write, except in
    old releases.
    """
    entries = dig(lease, "metadata", "managedFields", default=())
    renewals = [each for each in entries if each.get("time") and _is_about_the_holder(owned_fields(each))]
    renewed = max((parse_time(each["time"]) for each in renewals), default=None) or _renewed(lease)
    return renewed + timedelta(seconds=dig(lease, "spec", "leaseDurationSeconds", default=0))


def _is_about_the_holder(fields: Fields) -> bool:
    return bool({"f:holderIdentity", "f:renewTime"} & fields.get("f:spec", {}).keys())
