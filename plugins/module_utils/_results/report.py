"""What a task has done so far. It becomes the result, however the task ends."""

from __future__ import annotations

import json
from collections.abc import Callable, Hashable
from typing import Any, Protocol

from .._errors import KubeError, printable
from .._objects import Object, given, without
from .change import Change, Effect
from .counts import counts
from .diffs import concise, diffs

# AWX drops a result of more than 700 KB. This leaves room for warnings, and for what Ansible adds.
RESULT_BUDGET = 620_000
SMALLEST_DIFF, LARGEST_DIFF = 30_000, 400_000
LOST_REPLY = "No reply confirmed or denied it, so the write may have taken effect: check before you run it again."
# The result's key for a task that a dry run skips. The action plugin turns it into what its Ansible expects.
NOT_RUN = "not_run"


class Redactor(Protocol):
    """Masks sensitive values that are outside a Secret's own fields, such as those of a Helm release."""

    def redact_message(self, text: str) -> str: ...

    def redact_diff(self, before: Object, after: Object) -> tuple[Object, Object]: ...


class Report:
    """Threads may share a report: they only append to its lists and set keys of its dicts."""

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self.changes: list[Change] = []
        # If the task fails, this follows the message. An example is "The node stays cordoned."
        self.failure_note = ""
        # A verb that may handle several objects sets this, and the result then has `counts`.
        self.returns_counts = False
        # It is applied to the diffs, the warnings and the failure's message.
        self.redactor: Redactor | None = None
        self._values: Object = {}
        self._warnings: list[str] = []
        self._failure: KubeError | None = None
        self._effects: list[Effect] = []
        # Each subject that was written to and has no Change or Effect yet, with whether the reply was lost.
        self._unreported_writes: dict[Hashable, bool] = {}

    @property
    def has_written(self) -> bool:
        return self._is_changed or bool(self._unreported_writes)

    @property
    def _is_changed(self) -> bool:
        return bool(self._effects) or any(change.changed for change in self.changes)

    @property
    def room_for_diffs(self) -> int:
        return min(max(RESULT_BUDGET - len(json.dumps(self._values)), SMALLEST_DIFF), LARGEST_DIFF)

    @property
    def warnings(self) -> list[str]:
        return self._warnings.copy()

    def returns(self, **values: Any) -> None:
        self._values.update(values)

    def warn(self, text: str) -> None:
        self._warnings.append(text)

    def skip(self, why: str) -> None:
        self.returns(**{NOT_RUN: True, "msg": why})

    def fail(self, error: KubeError) -> None:
        self._failure = self._failure or error

    def add(self, change: Change) -> None:
        self.changes.append(change.without_bookkeeping())
        self._unreported_writes.pop(change.address.identity, None)

    def sorted_changes(self, key: Callable[[Change], Any]) -> list[Change]:
        """Sorts the changes, which threads add in any order, and returns them. The diffs get the same order."""
        self.changes.sort(key=key)
        return self.changes.copy()

    def add_effect(self, effect: Effect) -> None:
        self._effects.append(effect)
        self._unreported_writes.pop(effect.subject, None)

    def wrote_to(self, subject: Hashable, *, reply_lost: bool) -> None:
        """Notes a write that succeeded, or whose reply was lost.

        If the task fails before it adds a Change or an Effect for this subject, it still reports changed.
        """
        self._unreported_writes[subject] = reply_lost or self._unreported_writes.get(subject, False)

    def changes_to_show(self, *, is_verbose: bool) -> list[Change]:
        return self.changes if is_verbose else list(map(concise, self.changes))

    def finish(self, *, wants_diff: bool, is_verbose: bool, is_registered: bool) -> None:
        """Adds the diffs and the counts, and keeps the result of a write small enough for AWX."""
        if self.changes and not is_registered:
            self._leave_out_large_values()
        if self.returns_counts:
            self.returns(counts=counts(self.changes))
        if wants_diff and "diff" not in self._values and any(change.changed for change in self.changes):
            redact = self.redactor.redact_diff if self.redactor else None
            self.returns(diff=diffs(self.changes_to_show(is_verbose=is_verbose), self.room_for_diffs, redact))

    def _leave_out_large_values(self) -> None:
        """The playbook does not read this result, and AWX would drop all of one that is too large."""
        values = without(self._values, "diff")
        if len(json.dumps(values)) > RESULT_BUDGET - SMALLEST_DIFF:
            large = [name for name, value in values.items() if isinstance(value, (dict, list))]
            self._values = {**without(self._values, *large), "left_out": large}

    def result(self) -> Object:
        changed = self._is_changed or any(self._unreported_writes.values())
        result = {"changed": changed, **self._values}
        if self._warnings:
            result["warnings"] = list(dict.fromkeys(map(self._format_message, self._warnings)))
        if not self._failure:
            return result
        sentences = [str(self._failure), LOST_REPLY if any(self._unreported_writes.values()) else "", self.failure_note]
        return {
            **given({"status": self._failure.status}),
            **result,
            "changed": self.has_written,
            "failed": True,
            "msg": self._format_message(" ".join(sentences)),
        }

    def _format_message(self, text: str) -> str:
        return printable(self.redactor.redact_message(text) if self.redactor else text)


def failure(error: KubeError) -> Object:
    """The result of a task that could not even start."""
    report = Report()
    report.fail(error)
    return report.result()
