"""How many objects a task created, changed, deleted and left alone."""

from __future__ import annotations

from collections import Counter

from .change import Change

# Each action, with its words in the summary. A real run has the same words, so that its diff equals its plan's.
WORDS = {
    "created": "to create",
    "configured": "to change",
    "recreated": "to recreate",
    "deleted": "to delete",
    "unchanged": "unchanged",
}


def counts(changes: list[Change]) -> dict[str, int]:
    """The number of objects for each action. An object that was absent already counts as unchanged."""
    found = Counter(change.action for change in changes)
    found["unchanged"] += found["absent"]
    return {action: found[action] for action in WORDS}


def summary(changes: list[Change]) -> str:
    """A line such as "30 to create, 1 to delete, 26 unchanged"."""
    return ", ".join(f"{number} {WORDS[action]}" for action, number in counts(changes).items() if number)
