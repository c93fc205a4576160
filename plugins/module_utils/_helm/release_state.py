"""Decides from a release's history what a task has to do next. It needs no server."""

from __future__ import annotations

from collections.abc import Mapping
from enum import Enum, auto

DEPLOYED, FAILED, SUPERSEDED = "deployed", "failed", "superseded"
UNINSTALLING, UNINSTALLED = "uninstalling", "uninstalled"
# The status of each revision, by its number.
History = Mapping[int, str]


class ReleaseState(Enum):
    ABSENT = auto()
    DEPLOYED = auto()
    # The latest revision is `failed`, or it is `superseded` because Helm ended before it stored the next one.
    FAILED = auto()
    # The latest revision is `pending-*`, which is Helm's only lock, or has a status that Helm cannot upgrade from.
    LOCKED = auto()
    UNINSTALLING = auto()
    # It was uninstalled, and its history was kept.
    UNINSTALLED = auto()


class ReleaseAction(Enum):
    NONE = auto()
    INSTALL = auto()
    UPGRADE_IF_CHANGED = auto()
    UPGRADE = auto()
    # Mark the latest revision as failed if unlock_after allows that, and decide again.
    UNLOCK = auto()
    UNINSTALL = auto()
    # Wait for objects that are still terminating, and purge the history, as far as the options ask for that.
    FINISH_UNINSTALL = auto()


STATE_BY_STATUS = {
    DEPLOYED: ReleaseState.DEPLOYED,
    FAILED: ReleaseState.FAILED,
    SUPERSEDED: ReleaseState.FAILED,
    UNINSTALLING: ReleaseState.UNINSTALLING,
    UNINSTALLED: ReleaseState.UNINSTALLED,
}
# The action for `state: present`, and the one for `state: absent`.
ACTIONS_BY_STATE = {
    ReleaseState.ABSENT: (ReleaseAction.INSTALL, ReleaseAction.NONE),
    ReleaseState.DEPLOYED: (ReleaseAction.UPGRADE_IF_CHANGED, ReleaseAction.UNINSTALL),
    ReleaseState.FAILED: (ReleaseAction.UPGRADE, ReleaseAction.UNINSTALL),
    ReleaseState.LOCKED: (ReleaseAction.UNLOCK, ReleaseAction.UNLOCK),
    # A second uninstall does no harm to one that is still running.
    ReleaseState.UNINSTALLING: (ReleaseAction.UNLOCK, ReleaseAction.UNINSTALL),
    ReleaseState.UNINSTALLED: (ReleaseAction.INSTALL, ReleaseAction.FINISH_UNINSTALL),
}


def determine_release_state(history: History, *, should_exist: bool) -> tuple[ReleaseState, ReleaseAction]:
    """Like Helm, this looks at the highest revision, whatever its status."""
    state = STATE_BY_STATUS.get(history[max(history)], ReleaseState.LOCKED) if history else ReleaseState.ABSENT
    return state, ACTIONS_BY_STATE[state][0 if should_exist else 1]
