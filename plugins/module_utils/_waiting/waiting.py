"""Waits until objects meet their goals. A few threads share the work of watching all the collections."""

from __future__ import annotations

import queue
import threading
import time
from collections import deque
from collections.abc import Iterable

from .._cluster.target import Target
from .._errors import GaveUpError
from .._http.adapter import CONCURRENCY
from .._objects import Object
from .._progress import and_more
from .goals import Goal
from .tracker import Subject, Tracker, explain

# How many seconds one watch lasts when there are more collections than threads.
TURN_SECONDS = 1
# How many seconds past the deadline the last request may take.
GRACE_SECONDS = 3


def subjects_of(goals: Iterable[tuple[Target, Goal]]) -> list[Subject]:
    subjects: dict[str, Subject] = {}
    for target, goal in goals:
        subject = subjects.setdefault(target.collection.path, Subject(target.collection, {}))
        subject.goals[target.namespace or "", str(target.name)] = goal
    return list(subjects.values())


def wait_for_one(target: Target, goal: Goal, timeout: float) -> Object | None:
    return next(iter(wait_for(subjects_of([(target, goal)]), timeout)), None)


def wait_for(subjects: list[Subject], timeout: float, since: float | None = None) -> list[Object]:
    """Returns the objects as they are once every goal holds."""
    trackers = list(map(Tracker, subjects))
    if trackers:
        with subjects[0].collection.client.context.progress.of(lambda: _summary(trackers)):
            follow(trackers, deadline=(since or time.monotonic()) + timeout)
    if pending := [tracker for tracker in trackers if tracker.missing]:
        raise GaveUpError(f"Gave up waiting after {timeout:g} s (wait_timeout). {explain(pending)}")
    return [obj for tracker in trackers for obj in tracker.objects.values()]


def follow(trackers: list[Tracker], deadline: float) -> None:
    """Returns when every goal is met or the time is up. Raises as soon as one goal can never be met."""
    _Workers(trackers, deadline).run()


def _summary(trackers: list[Tracker]) -> str | None:
    pending = [tracker for tracker in trackers if tracker.missing]
    return pending[0].first_reason() + and_more(sum(len(each.missing) for each in pending) - 1) if pending else None


class _Workers:
    def __init__(self, trackers: list[Tracker], deadline: float) -> None:
        self._trackers, self._deadline = trackers, deadline
        self._queue = deque(trackers)
        self._outcomes: queue.SimpleQueue[Exception | None] = queue.SimpleQueue()
        self._is_over = False

    def run(self) -> None:
        working = min(len(self._trackers), CONCURRENCY)
        for _ in range(working):
            # It is a daemon thread, so that a failure need not wait for the other watches to end.
            threading.Thread(target=self._work, daemon=True).start()
        try:
            while working:
                try:
                    error = self._outcomes.get(timeout=max(self._deadline - time.monotonic(), 0) + GRACE_SECONDS)
                except queue.Empty:
                    if all(tracker.has_tried for tracker in self._trackers):
                        return
                    continue
                if error:
                    raise error
                working -= 1
        finally:
            self._is_over = True

    def _work(self) -> None:
        try:
            while not self._is_over and (tracker := self._next()):
                left = max(self._deadline - time.monotonic(), 0)
                others_are_waiting = len(self._trackers) > CONCURRENCY and bool(self._queue)
                tracker.follow(
                    min(left, TURN_SECONDS if others_are_waiting else tracker.subject.collection.client.timeout)
                )
                if tracker.missing and left:
                    self._queue.append(tracker)
        except Exception as error:
            self._outcomes.put(error)
        else:
            self._outcomes.put(None)

    def _next(self) -> Tracker | None:
        try:
            return self._queue.popleft()
        except IndexError:
            return None
