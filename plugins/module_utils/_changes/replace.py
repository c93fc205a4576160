"""New content for an object, keeping what others own."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from .._cluster.target import Target
from .._errors import KubeError, status_of
from .._kinds.kinds import ASSIGNED_IN_ANY_KIND, CONTROLLER_ANNOTATIONS
from .._kinds.resource import option_name
from .._objects import Object, dig, given, graft, without
from .._results.change import Change
from .bodies import refuse_null_values
from .pins import is_preconditioned, pinned, preconditions
from .write import Upsert, blind_change

# A pin that no object matches. With it, a PUT can create an object, but not overwrite one that has just appeared.
NO_SUCH_VERSION = {"metadata": {"resourceVersion": "1"}}


@dataclass(frozen=True)
class Replace(Upsert):
    # The fields that were given, but blank.
    blank: Sequence[str] = ()

    def send(self, target: Target, live: Object | None) -> Object:
        refuse_null_values(target, self.body)
        if live is None and preconditions(self.body):
            raise KubeError(
                f"Could not replace {target}: it does not exist, but the task gives its resourceVersion or uid.",
                status_of(404, "NotFound", name=str(target.name)),
            )
        if live is None:
            return put(target, pinned(self.body, NO_SUCH_VERSION))
        whole = _with_kept(target, self.body, live)
        stored = target.traits.content_of(live)
        for field in self.blank:
            _refuse_loss_by_blank(target, field, live, whole)
        if any(value not in (None, "", [], {}, whole.get(key)) for key, value in stored.items()):
            _require_content(target, self.body)
        return put(target, pinned(whole, live))

    def send_blind(self, target: Target) -> Change:
        if not is_preconditioned(self.body):
            raise KubeError(
                f"Refusing to replace {target}, which these credentials may not read: that would wipe its labels, "
                f"finalizers and all else that the task leaves out. Use {target.resource.module('patch')}, "
                "or give the whole object with its metadata.resourceVersion.",
                status_of(403, "Forbidden", name=str(target.name)),
            )
        if self.blank:
            raise _blank_error(target, self.blank[0])
        refuse_null_values(target, self.body)
        _require_content(target, self.body)
        after = put(target, self.body)
        target.client.warn(f"Nothing of {target} that the task leaves out was kept, not even labels or replicas.")
        return blind_change(target, after)


def put(target: Target, whole: Object) -> Object:
    return target.write("PUT", "replace", whole, repeatable=True)


def _refuse_loss_by_blank(target: Target, field: str, live: Object, whole: Object) -> None:
    # A Secret's stringData is stored as data.
    for name in target.traits.prepare({field: {}}):
        stored, kept = live.get(name), whole.get(name)
        if stored and (kept is None or (name != field and stored.keys() - kept.keys())):
            raise _blank_error(target, field)


def _blank_error(target: Target, field: str) -> KubeError:
    return KubeError(
        f"Refusing to replace {target}: {option_name(field)} is blank, which would remove what is stored. "
        "To clear it, give [] or {}, or leave it out."
    )


def _require_content(target: Target, body: Object) -> None:
    if not given(target.traits.content_of(body)):
        raise KubeError(
            f"Refusing to replace {target} with no content, which would empty it. "
            f"To change only its metadata, use {target.resource.module('patch')}."
        )


def _with_kept(target: Target, body: Object, live: Object) -> Object:
    """The body with what a replace keeps: the metadata that it leaves out, and what the cluster has assigned."""
    metadata = {**without(live["metadata"], "managedFields", "resourceVersion", "uid"), **given(body["metadata"])}
    if isinstance(annotations := body["metadata"].get("annotations"), dict):
        stored = live["metadata"].get("annotations", {})
        kept = {key: value for key, value in stored.items() if key.startswith(CONTROLLER_ANNOTATIONS)}
        metadata["annotations"] = {**kept, **annotations}
    whole = {**body, "metadata": metadata}
    for path in (*ASSIGNED_IN_ANY_KIND, *target.traits.assigned):
        fits = len(path) == 1 or isinstance(dig(whole, *path[:-1], default={}), dict)
        if fits and dig(whole, *path) is None and dig(live, *path) is not None:
            whole = graft(whole, path, dig(live, *path))
    return target.traits.keep(whole, live)
