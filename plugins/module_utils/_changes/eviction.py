"""Deleting pods as far as their disruption budgets allow."""

from __future__ import annotations

import time
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from .._cluster.target import Target
from .._errors import ApiError, KubeError, is_outage
from .._http.concurrency import for_each
from .._objects import Object
from .._progress import and_more
from .._results.change import Change
from .commit import NOT_READ, commit
from .delete import Delete

PAUSE = 1


class NotNowError(KubeError):
    """The eviction is refused for the time being."""


class Evict(Delete):
    def _begin(self, target: Target) -> Object | None:
        # The body has no apiVersion, so that servers with policy/v1beta1 and with policy/v1 both take it.
        body = {
            "metadata": {"name": target.name, "namespace": target.namespace},
            "deleteOptions": self._pinned(self.options),
        }
        call = target.call("POST", "evict", body=body, repeatable=bool(self.uid), answers_with_429=True)
        try:
            target.client.send(call._replace(path=f"{target.path}/eviction"))
        except ApiError as error:
            if causes := error.causes("DisruptionBudget"):
                raise NotNowError(f"Could not evict {target}: {causes[0]['message']}.", error.status) from None
            # Webhooks such as KubeVirt's answer 429 too. A terminating namespace will delete the pod itself.
            if error.code == 429 or error.causes("NamespaceTerminating"):
                raise NotNowError(str(error), error.status) from None
            raise
        return None

    def _delete_again(self, target: Target, live: Object) -> Object | None:
        return live


class Removal(NamedTuple):
    """A pod to evict or delete, with the last refusal if it has been tried."""

    pod: Target
    write: Delete
    known: Any = NOT_READ
    refusal: KubeError | None = None


def evict_all(removals: Sequence[Removal], deadline: float) -> tuple[list[Change], list[Removal]]:
    """Tries until the deadline. Returns what was done, and the removals that are still refused."""
    changes: list[Change] = []
    refused: list[Removal] = []

    def attempt(removal: Removal) -> None:
        try:
            changes.append(commit(removal.pod, removal.write, removal.known))
        except KubeError as error:
            if not (isinstance(error, NotNowError) or (is_outage(error) and time.monotonic() < deadline)):
                raise
            refused.append(removal._replace(known=NOT_READ, refusal=error))

    for_each(removals, attempt)
    while refused and (left := deadline - time.monotonic()) > 0:
        again = refused.copy()
        refused.clear()
        with again[0].pod.client.context.progress.of(partial(_summary, again)):
            time.sleep(min(PAUSE, left))
            for_each(again, attempt)
    return changes, refused


def _summary(refused: list[Removal]) -> str:
    return min(str(each.refusal) for each in refused).rstrip(".") + and_more(len(refused) - 1)
