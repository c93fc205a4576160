"""The sole-writer rule: a task removes the items that it omits only if no other task writes the same target.

The items are the members of an apply_set, or the keys of a ConfigMap or Secret. The evidence is the playbook's tasks
and the *claims* stored with the target, which record the items that each writer listed last.
"""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable, Iterable
from itertools import count
from typing import NamedTuple

from .._playbook import Caller, PlaybookScan, TaskId

ITEM_DIGEST_LENGTH = 8


class Writer(NamedTuple):
    task: TaskId = TaskId()
    # Empty unless the task runs on several hosts.
    host: str = ""
    # Counts the task's calls with different items in one run. It starts at 1 in a loop, and at 0 otherwise.
    call_index: int = 0

    def __str__(self) -> str:
        if not self.task.name:
            return "an earlier run"
        source = f"task {self.task.name!r} in {self.task.file}" if self.task.file else "an ad-hoc command"
        host = f" on host {self.host}" if self.host else ""
        return f"{source}{host}{' (repeated)' if self.call_index else ''}"


# The writer of a target without claims, or the predecessor of the current writers, such as a task before its renaming.
UNKNOWN_WRITER = Writer()
# Version 0.3.0 recorded that a set was shared, but not which writer listed which member.
UNKNOWN_CO_WRITER = Writer(call_index=1)
# Digests from hash_item().
Items = frozenset[str]
Claims = dict[Writer, Items]


class Resolution(NamedTuple):
    # The claims to store.
    claims: Claims
    # The writers that prevent removal. If there are none, the caller may remove what it omits.
    other_writers: list[Writer]
    # The omitted items to warn about: see _find_leftovers().
    leftovers: Items


def hash_item(item: Iterable[str]) -> str:
    return hashlib.sha256("/".join(item).encode()).hexdigest()[:ITEM_DIGEST_LENGTH]


def hash_items(items: Iterable[Iterable[str]]) -> Items:
    return frozenset(map(hash_item, items))


def encode_claims(claims: Claims, all_items: Items) -> str | None:
    """Returns the stored form, which docs/manifests.md describes, or None if no writer is known."""
    if claims.keys() <= {UNKNOWN_WRITER}:
        return None
    calls: dict[TaskId, dict[Items, list[object]]] = {}
    for writer in sorted(claims):
        if items := claims[writer] & all_items:
            calls.setdefault(writer.task, {}).setdefault(items, []).append(writer[1:])
    lines = (
        [*task, [["*" if items == all_items else "".join(sorted(items)), *group] for items, group in groups.items()]]
        for task, groups in calls.items()
    )
    return "".join(json.dumps(line, separators=(",", ":")) + "\n" for line in lines) or None


def decode_claims(text: str | None, all_items: Items) -> Claims:
    """The inverse of encode_claims(). Text that cannot be parsed counts as an unknown co-writer."""
    if not text:
        return {UNKNOWN_WRITER: all_items}
    claims: Claims = {}
    try:
        for file, name, is_included, groups in map(json.loads, text.splitlines()):
            task = TaskId(str(file), str(name), bool(is_included))
            for digests, *calls in groups:
                for host, call_index in calls:
                    items = all_items if digests == "*" else _split_digests(digests)
                    claims[Writer(task, str(host), int(call_index))] = items
    except (TypeError, ValueError):
        return {UNKNOWN_CO_WRITER: all_items}
    return claims


def _split_digests(text: str) -> Items:
    return frozenset(text[start : start + ITEM_DIGEST_LENGTH] for start in range(0, len(text), ITEM_DIGEST_LENGTH))


def identify_writer(caller: Caller, listed: Items, run_claims: Claims) -> Writer:
    """Returns the writer for this call. A call that repeats earlier items, as with `until`, is the same writer."""
    task, host = caller.task, caller.host
    conflicting = {
        other.call_index for other, items in run_claims.items() if other[:2] == (task, host) and items != listed
    }
    return Writer(task, host, next(index for index in count(int(caller.is_in_loop)) if index not in conflicting))


def resolve_writers(
    stored: Claims,
    run_claims: Claims,
    caller: Caller,
    listed: Items,
    removable: Items,
    scan_playbook: Callable[[], PlaybookScan],
) -> Resolution:
    """Adds the caller's claim on `listed` to the `stored` claims, and finds the target's other writers.

    `run_claims` has the claims that earlier calls of this run have made. `removable` has the existing items that a sole
    writer would remove if it omitted them.
    """
    stored = {writer: items for writer, items in stored.items() if items}
    writer = identify_writer(caller, listed, run_claims)
    omitted = removable - listed
    scan = scan_playbook() if _needs_scan(stored, writer, omitted) else PlaybookScan()
    writer = writer._replace(task=scan.previewed_task or writer.task)

    def is_current(other: Writer) -> bool:
        if other in run_claims:
            return True
        if other.task != writer.task:
            return other.task in scan.possible_writers
        has_host = other.host == writer.host or other.host in caller.hosts
        return has_host and (bool(other.call_index) == caller.is_in_loop or writer.task in scan.certain_writers)

    current = {other: items for other, items in stored.items() if other != writer and is_current(other)}
    former = {other: items for other, items in stored.items() if other != writer and other not in current}
    if not omitted.difference(*run_claims.values()):
        # This run has listed every item, so a former writer has nothing to lose.
        former = {other: items for other, items in former.items() if caller.is_transient and other != UNKNOWN_WRITER}
    elif not caller.is_transient:
        former = _merge_predecessors(former, stored, writer, scan)
        if _has_all_claims([writer, *current], caller, scan):
            former.pop(UNKNOWN_WRITER, None)

    others = {**current, **former}
    # Writers that agree may remove an item. Another host's last claim suffices, as --limit updates hosts one by one.
    agreeing = {
        other
        for other, items in current.items()
        if items == listed and (other in run_claims or other._replace(host=writer.host) == writer)
    }
    agreeing_tasks = {other.task for other in agreeing} - {writer.task}
    other_writers = sorted(others.keys() - agreeing) or [
        Writer(task) for task in scan.certain_writers if task not in agreeing_tasks
    ]
    return Resolution(
        claims=others if caller.is_transient and others else {**others, writer: listed},
        other_writers=other_writers,
        leftovers=_find_leftovers(omitted, current, writer, stored.get(writer, frozenset())),
    )


def _find_leftovers(omitted: Items, current: Claims, writer: Writer, previous_items: Items) -> Items:
    """Returns the omitted items that no current writer lists.

    A loop that has become shorter leaves the claims of its last calls behind. So the claims of the writer's other calls
    do not count for the `previous_items` that it has just dropped.
    """
    own_calls = {other for other in current if (other.task, other.host) == (writer.task, writer.host)}
    unlisted = omitted.difference(*(items for other, items in current.items() if other not in own_calls))
    return unlisted.difference(*(current[other] for other in own_calls)) | (unlisted & previous_items)


def _needs_scan(stored: Claims, writer: Writer, omitted: Items) -> bool:
    """The scan is slow. It is needed to remove an item, or to tell whether another task's claim is current."""
    if any(other.task not in (writer.task, UNKNOWN_WRITER.task) for other in stored):
        return True
    other_calls = [
        items
        for other, items in stored.items()
        if other.task == writer.task and other != writer and bool(other.call_index) == bool(writer.call_index)
    ]
    return bool(omitted.difference(*other_calls))


def _merge_predecessors(former: Claims, stored: Claims, successor: Writer, scan: PlaybookScan) -> Claims:
    """Merges the former writers that the current ones have replaced into UNKNOWN_WRITER.

    If all stored claims are equal, the target had only one source of items. A writer that is missing from the playbook
    was then renamed or moved, or ran under another inventory name. Unequal claims show that the target is shared, as
    when site.yml imports two playbooks and only one runs now.
    """
    if len({items for writer, items in stored.items() if writer != UNKNOWN_WRITER}) > 1:
        return former
    predecessors = {
        writer: items
        for writer, items in former.items()
        if writer != UNKNOWN_CO_WRITER
        and writer.task not in scan.tasks
        and (scan.is_complete or not writer.task.is_included)
    }
    remaining = {writer: items for writer, items in former.items() if writer not in predecessors}
    # One of several hosts takes over its own earlier claim at once, as the others may write to other clusters.
    claims = [items for writer, items in predecessors.items() if not (writer.host and writer[1:] == successor[1:])]
    return {**remaining, UNKNOWN_WRITER: frozenset().union(*claims)} if claims else remaining


def _has_all_claims(writers: list[Writer], caller: Caller, scan: PlaybookScan) -> bool:
    """Whether each host and task that writes the target has a claim among `writers`."""
    return (
        (scan.is_only_call or not caller.is_in_loop)
        and {writer.host for writer in writers}.issuperset(caller.hosts)
        and {writer.task for writer in writers}.issuperset(scan.certain_writers)
    )
