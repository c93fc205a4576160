"""Checks the objects of one collection against their goals, whenever a list or a watch event shows them."""

from __future__ import annotations

from typing import NamedTuple

from .._cluster.target import Target
from .._errors import KubeError, some
from .._kinds.readiness import NeverReadyError
from .._objects import Object
from .causes import MOST_CAUSES, Cause, details
from .feed import Feed, Key, key_of
from .goals import Goal
from .surroundings import pod_reasons

# The key under which a wait records that no object matches its selector yet.
NO_MATCH = ("", "")


class Subject(NamedTuple):
    """What to wait for in one collection: named objects with their `goals`, or all matches of `query`."""

    collection: Target
    goals: dict[Key, Goal]
    query: Object | None = None
    goal_of_all: Goal | None = None
    # Whether the query's matches include remnants, such as evicted pods, which will never be ready.
    counts_remnants: bool = False
    # The seconds between two checks, for a goal that can be met without any event, because time has passed.
    recheck: float | None = None


class Tracker:
    def __init__(self, subject: Subject) -> None:
        self.subject = subject
        self.objects: dict[Key, Object] = {}
        # What each object still lacks. The wait is over when this is empty.
        self.missing: dict[Key, str] = {NO_MATCH: "it could not be read"}
        self.has_tried = False
        self._feed = Feed(subject.collection, subject.query, subject.goals)

    def follow(self, seconds: float) -> None:
        """Follows the collection until every goal is met, or for that many seconds at most."""
        for update in self._feed.updates(min(seconds, self.subject.recheck or seconds)):
            self._record(update)
            if not self.missing:
                break
        self.has_tried = True
        if self.subject.recheck:
            for key in self.missing.keys() & self.objects.keys():
                self._check(key)

    @property
    def outage(self) -> str:
        return self._feed.outage

    def causes(self) -> list[Cause]:
        return [Cause(self._target(key), self.objects.get(key), reason) for key, reason in self.missing.copy().items()]

    def first_reason(self) -> str:
        """One object's line for the task's progress."""
        key, reason = min(self.missing.copy().items())
        return self.outage or str(Cause(self._target(key), self.objects.get(key), reason).with_pods())

    def _record(self, update: Object | list[Object]) -> None:
        if isinstance(update, list):
            self.objects = {key_of(obj): obj for obj in update if self._is_waited_for(obj)}
            keys = [*self.missing, *(self.subject.goals or self.objects)]
        else:
            keys = [key_of(update["object"])]
            self.objects.pop(keys[0], None)
            if update["type"] != "DELETED" and self._is_waited_for(update["object"]):
                self.objects[keys[0]] = update["object"]
        for key in dict.fromkeys([*keys, NO_MATCH]):
            self._check(key)

    def _is_waited_for(self, obj: Object) -> bool:
        if not self.subject.goal_of_all:
            return key_of(obj) in self.subject.goals
        return self.subject.counts_remnants or not self.subject.collection.traits.is_remnant(obj)

    def _check(self, key: Key) -> None:
        goal, obj, target = self._goal_for(key), self.objects.get(key), self._target(key)
        try:
            reason = goal(target, obj) if goal else None
        except NeverReadyError as error:
            cause = Cause(target, obj, str(error)).with_pods()
            summary = f"{target} will not become ready: {error}{pod_reasons(cause.pods)}."
            raise KubeError(f"{summary} {details([cause])}".strip()) from None
        if reason:
            self.missing[key] = "none matches the selector" if key == NO_MATCH else reason
        else:
            self.missing.pop(key, None)

    def _goal_for(self, key: Key) -> Goal | None:
        # An object that no longer matches the selector has no goal.
        is_selected = key in self.objects or (key == NO_MATCH and not self.objects)
        return self.subject.goals.get(key) or (self.subject.goal_of_all if is_selected else None)

    def _target(self, key: Key) -> Target:
        collection = self.subject.collection
        return collection._replace(namespace=key[0] or collection.namespace, name=key[1] or None)


def explain(trackers: list[Tracker]) -> str:
    """Why these trackers' goals are not met. During an outage, the server is asked nothing more."""
    outages = [tracker.outage for tracker in trackers if tracker.outage]
    causes = [cause for tracker in trackers for cause in tracker.causes()]
    shown = [] if outages else [cause.with_pods() for cause in causes[:MOST_CAUSES]]
    lines = [*outages, *map(str, shown + causes[len(shown) :])]
    return f"{some(lines, MOST_CAUSES)}. {details(shown)}".strip()
