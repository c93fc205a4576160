"""Applies the sole-writer rule to one target, with the claims that the run has made on it so far."""

from __future__ import annotations

import json
from functools import cache

from .._cluster.object_notes import ObjectNotes
from .._cluster.target import Target
from .._errors import some
from .._merging.writers import Claims, Items, Resolution, Writer, identify_writer, resolve_writers
from .._objects import Object
from .._playbook import TaskId


class WriterTracker:
    """`target` is the object that stores the claims: a set's record, a ConfigMap or a Secret."""

    def __init__(self, target: Target) -> None:
        context = target.client.context
        self._target, self._caller = target, context.caller
        self._run_notes = ObjectNotes(target.client, f"claims of {target.manager}")
        self.scan_playbook = cache(context.scan_playbook)

    def resolve(self, live: Object | None, stored: Claims, listed: Items, removable: Items) -> Resolution:
        run_claims = self._load_run_claims(live)
        return resolve_writers(stored, run_claims, self._caller, listed, removable, self.scan_playbook)

    def record_call(self, live: Object | None, listed: Items) -> None:
        """Tells the run's later tasks that this call has claimed `listed`."""
        claims = self._load_run_claims(live)
        claims[identify_writer(self._caller, listed, claims)] = listed
        entries = [[*writer, sorted(items)] for writer, items in claims.items()]
        self._run_notes.put(self._target.address.identity, live, entries)

    def reset(self, live: Object | None) -> None:
        self._run_notes.delete(self._target.address.identity, live)

    def _load_run_claims(self, live: Object | None) -> Claims:
        entries = self._run_notes.get(self._target.address.identity, live) or ()
        return {Writer(TaskId(*task), host, index): frozenset(items) for task, host, index, items in entries}


def format_shared_warning(subject: str, resolution: Resolution, names: list[str], module: str, options: Object) -> str:
    """The warning for leftovers. `module` and `options` are a task that removes them."""
    return (
        f"Nothing was removed from {subject}, because it has other writers: "
        f"{some([str(writer) for writer in resolution.other_writers], 3)}. This task does not list: {some(names)}. "
        f"If no task lists them any more, remove them with this task: kube.api.{module}: {json.dumps(options)}"
    )
