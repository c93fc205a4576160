"""The recent warning events of some objects, merged into a few lines."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import NamedTuple

from .._cluster.listing import list_all
from .._cluster.target import Target, server_time
from .._errors import KubeError, some
from .._input.selectors import field_selector
from .._kinds.kinds import EVENTS
from .._objects import Object, dig
from .._times import parse_time

# A controller backs off for up to 1,000 s, so a lasting fault has an event that is younger than this.
RECENT_SECONDS = 20 * 60
LONGEST_MESSAGE = 400
# These have the type Normal, yet nothing else says why a claim is pending.
PENDING_CLAIM_REASONS = ("ExternalProvisioning", "FailedBinding")
# A pod's status says the same as these while they hold, and they mislead once they are over.
POD_STATUS_REASONS = ("BackOff", "FailedScheduling")
# The recorder puts this before a message once it has seen many with the same reason.
COMBINED = "(combined from similar events): "
# The parts of a message that differ between repeats of one fault. A number within a name, as in tls-2, is not one.
VARYING = re.compile(
    r"""
    [0-9a-f]{8}[0-9a-f-]*                   # a uid, or the id of a container
    | -[bcdfghjklmnpqrstvwxz2456789]{5}\b   # the random end of a generated name, as in kube-api-access-x2k9z
    | (?<![\w-])\d[\w.:-]*                  # a number, a time or an IPv4 address
    | \[[0-9a-f:]+\][\d:]*                  # an IPv6 address
    """,
    re.VERBOSE,
)


class Event(NamedTuple):
    # The seconds since it last happened.
    age: int
    kind: str
    name: str
    reason: str
    message: str
    times: int

    def __str__(self) -> str:
        times = f"{self.times} times, " if self.times > 1 else ""
        age = f"{self.age} s" if self.age < 120 else f"{self.age // 60} min"
        return f"{self.kind} {self.name}: {self.reason}: {_shortened(self.message)} ({times}{age} ago)"

    @property
    def topic(self) -> tuple[str, ...]:
        """What repeats have in common. The pods of a workload have the same fault, but each under its own name."""
        message = self.message
        if self.kind == "Pod":
            message = re.sub(rf"\b{re.escape(self.name)}(?![a-z0-9])", "", message)
        return self.kind, self.reason, VARYING.sub("", message)


def recent_events(objects: Iterable[tuple[Target, Object]], *, already_said: str, hide: Callable[[str], str]) -> str:
    """A sentence for a failure's message, or "" if there is nothing to add or the events cannot be read."""
    events: list[Event] = []
    with suppress(KubeError):
        for target, obj in objects:
            events += _events_of(target, obj)
    # The kubelet repeats a container's state in events such as "Error: ImagePullBackOff".
    news = [each for each in events if each.message.removeprefix("Error: ") not in already_said]
    lines = [str(each._replace(message=hide(each.message))) for each in _merged(news)]
    return f"Recent events: {some(lines)}." if lines else ""


def _events_of(target: Target, obj: Object) -> list[Event]:
    # Some aggregated APIs give their objects no uid.
    if not (uid := dig(obj, "metadata", "uid")):
        return []
    # The events of a cluster-scoped object are in the namespace `default`.
    collection = Target(target.client, EVENTS, target.namespace or "default")
    listed = list_all(collection, {"fieldSelector": field_selector({"involvedObject.uid": uid})}).items
    now, kind = server_time(target.client), target.resource.kind
    events = [
        Event(
            age=max(int((now - parse_time(_last_seen(each))).total_seconds()), 0),
            kind=kind,
            name=obj["metadata"]["name"],
            reason=each.get("reason", ""),
            message=each.get("message", "").removeprefix(COMBINED),
            times=dig(each, "series", "count") or each.get("count") or 1,
        )
        for each in listed
        if _tells_of_trouble(each, kind)
    ]
    return [each for each in events if each.age <= RECENT_SECONDS]


def _tells_of_trouble(event: Object, kind: str) -> bool:
    if kind == "Pod" and event.get("reason") in POD_STATUS_REASONS:
        return False
    return event.get("type") == "Warning" or event.get("reason") in PENDING_CLAIM_REASONS


def _last_seen(event: Object) -> str:
    """Kubernetes has two APIs for recording events, and they fill in different fields."""
    stated = dig(event, "series", "lastObservedTime") or event.get("lastTimestamp") or event.get("eventTime")
    return str(stated or event["metadata"]["creationTimestamp"])


def _shortened(message: str) -> str:
    line = " ".join(message.split())
    return line if len(line) <= LONGEST_MESSAGE else f"{line[:LONGEST_MESSAGE]} [...]"


def _merged(events: list[Event]) -> list[Event]:
    """The latest event of each topic, with the count of all. The latest topic comes first."""
    latest: dict[tuple[str, ...], Event] = {}
    for event in sorted(events):
        kept = latest.get(event.topic)
        latest[event.topic] = kept._replace(times=kept.times + event.times) if kept else event
    return list(latest.values())
