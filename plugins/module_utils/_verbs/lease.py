"""lease: a lock that one holder has at a time."""

from __future__ import annotations

import random
import time

from .._changes.commit import commit, report_change
from .._changes.lease import HeldError, Hold, Release, tenure_of
from .._cluster.object_notes import ObjectNotes
from .._cluster.target import Target
from .._errors import KubeError
from .._kinds.kinds import LEASES
from .._memory import digest
from .._objects import dig
from .._options import ForLease
from .._results.change import Change
from .._task.task import Task
from .._task.writing import return_object

# The longest pause between two tries, in seconds.
PAUSE = 1


def lease(task: Task[ForLease]) -> None:
    options, target = task.options, task.target(resource=LEASES)
    if options.duration < 1:
        raise KubeError("duration must be at least 1 second.")
    # The run remembers each lease that it took, to notice if it has lost one in between.
    tenures, identity = ObjectNotes(target.client, f"lease of {digest(options.holder)}"), target.address.identity
    tenure = tenures.get(identity, None)
    if options.state == "held":
        change = _take(task, target, tenure)
        if change.after and dig(change.after, "spec", "holderIdentity") == options.holder:
            tenures.put(identity, None, tenure_of(change.after))
    else:
        change = commit(target, Release(options.holder))
        tenures.delete(identity, None)
        if tenure not in (None, tenure_of(change.before)):
            task.report.warn(f"{options.holder} had lost {target} by now, so another job may have worked meanwhile.")
    return_object(task, change)


def _take(task: Task[ForLease], target: Target, tenure: str | None) -> Change:
    """Takes or renews the lease. While someone else holds it, this tries again until wait_timeout."""
    deadline = time.monotonic() + task.wait_timeout
    summary: str | None = None
    with task.context.progress.of(lambda: summary):
        while True:
            try:
                return commit(target, Hold(task.options.holder, task.options.duration, tenure))
            except HeldError as held:
                summary = held.summary
                if task.dry_run and task.wait_timeout:
                    return _as_if_taken(task, target, held)
                if (left := deadline - time.monotonic()) <= 0:
                    message = f"Gave up waiting after {task.wait_timeout} s (wait_timeout). {held}"
                    raise KubeError(message, held.status) from None
            time.sleep(min(random.uniform(PAUSE / 4, PAUSE), left))


def _as_if_taken(task: Task[ForLease], target: Target, held: HeldError) -> Change:
    task.report.warn(f"{held} A real run would wait for it.")
    live = target.find()
    return report_change(target, Change(target.address, live, live, counts_as_changed=True))
