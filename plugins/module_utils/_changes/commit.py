"""The one way to write: read the object, send the write pinned to what was read, and compare.

So a task neither overwrites another writer's change nor reports that change as its own.
"""

from __future__ import annotations

import random
import time
from typing import Any

from .._cluster.discovery import forget_kinds
from .._cluster.object_notes import wanted_objects
from .._cluster.target import Target
from .._errors import ApiError, ConflictError, RejectedError
from .._kinds.placeholders import without_placeholders
from .._objects import dig, without_metadata
from .._results.change import Change
from .replicas import claim_zero_replicas
from .write import NotValidatedError, Write, not_validated

ATTEMPTS = 40
# After this many conflicts, a write that may go unpinned does so. An object that changes faster than a round trip would
# fail every pin.
PINNED_ATTEMPTS = 3
MAX_PAUSE = 0.5
# Stands for an object that has not been read. None means that the object is known to be absent.
NOT_READ: Any = object()


def commit(target: Target, write: Write[Any], known: Any = NOT_READ) -> Change:
    """Carries out the write, and reports its change.

    `known` is the object from a recent list, which spares the first read. If it is stale, the pin causes a conflict and
    the object is read again.
    """
    return report_change(target, commit_unreported(target, write, known))


def report_change(target: Target, change: Change) -> Change:
    """Adds the change to the task's report, and notes for the run's later tasks that the object is wanted, or gone."""
    target.client.report.add(change)
    if change.after:
        stored = change.after if change.is_recreated else change.before or change.after
        wanted_objects(target.client).put(change.address.identity, stored, True)
    else:
        wanted_objects(target.client).delete(change.address.identity, change.before)
    if target.traits.defines_kinds and change.changed:
        forget_kinds(target.client)
    return change


def commit_unreported(target: Target, write: Write[Any], known: Any = NOT_READ) -> Change:
    """Like commit(), but the change is only returned. It is for writes such as that of a set's record."""
    client = target.client
    try:
        change = _send_or_mend(target, write, known)
    except NotValidatedError as why:
        client.warn(str(why))
        return Change(target.address, why.live, why.live or write.fields, counts_as_changed=True)
    except ApiError as error:
        if cause := client.plan.why_it_may_pass(client, target.address, error):
            client.warn(not_validated(cause))
            return Change(target.address, None, write.fields, counts_as_changed=True)
        raise
    if target.subresource_traits.is_count and change.after and change.changed:
        change = change._replace(after=claim_zero_replicas(target, change.after))
    # After a blind write, the object may not be new.
    if change.before is None and not change.counts_as_changed:
        change = change._replace(sent=write.fields)
    if not client.dry_run:
        return change
    after = without_placeholders(change.after, target.traits, [write.fields, change.before])
    return change._replace(after=after, with_placeholders=change.after)


def _send_or_mend(target: Target, write: Write[Any], known: Any) -> Change:
    """Sends the write. If the server rejects its body, a mended one is tried once."""
    live = first_reading(target, write) if known is NOT_READ else known
    try:
        return _send(target, write, live)
    except RejectedError as refusal:
        if refusal.resent or not (mended := write.mended(target, refusal)):
            raise
    return _send(target, mended, live)


def first_reading(target: Target, write: Write[Any]) -> Any:
    """The live object, or NOT_READ if the user may not read it and the write can go blind."""
    try:
        return write.read(target.uncached())
    except ApiError as error:
        if not write.may_go_blind(target, error):
            raise
        return NOT_READ


def _send(target: Target, write: Write[Any], live: Any) -> Change:
    if live is NOT_READ:
        return write.send_blind(target)
    write = write.decided(target, live)
    before, maybe_ours, attempt = live, False, 0
    while True:
        unpinned = live and write.may_go_unpinned and attempt >= PINNED_ATTEMPTS
        try:
            after = write.send(target, without_metadata(live, "resourceVersion") if unpinned else live)
        except ConflictError as conflict:
            attempt += 1
            if attempt == ATTEMPTS or not write.may_retry(conflict):
                raise
            # The other writer may have been our own first try, whose reply was lost.
            maybe_ours |= conflict.resent
        else:
            if unpinned:
                before = _without_others_changes(before, after, write.fields)
            # With generateName, only the reply has the name.
            return Change(target.address._replace(name=target.name or dig(after, "metadata", "name")), before, after)
        time.sleep(random.uniform(0, min(0.005 * 2**attempt, MAX_PAUSE)))
        live = write.read(target.uncached())
        if not maybe_ours:
            before = live


def _without_others_changes(before: Any, after: Any, sent: Any) -> Any:
    """`before`, with the changes that others made during our unpinned write, so that these are not reported as ours.

    A change to a field that we did not send counts as another writer's.
    """
    if not all(isinstance(each, dict) for each in (before, after, sent)):
        return before
    theirs = {key: value for key, value in after.items() if key not in sent}
    ours = {key: _without_others_changes(before[key], after.get(key), sent[key]) for key in before.keys() & sent.keys()}
    # A field that has gone stays in `before`: our apply may have removed it by leaving it out.
    return {**before, **theirs, **ours}
