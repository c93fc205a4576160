"""Server-side apply, under a field manager of the task's own."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace
from typing import Any

from .._cluster.target import Target
from .._compare import contains
from .._errors import ConflictError, KubeError, some, status_of
from .._merging.fields import Fields, shares_fields
from .._merging.history import DEFAULT_MANAGER, entries_at_its_version, owned_fields
from .._objects import Object, content, dig, graft
from .patch import patch_pinned, send_patch
from .pins import pinned
from .write import Edit, Upsert

MANAGER = re.compile(r'with "([^"]*)"')


class OwnedError(KubeError):
    """An apply would change fields that other field managers own."""

    def __init__(
        self,
        target: Target,
        owners: list[tuple[str, str]],
        status: Object | None = None,
        *,
        may_take_over: bool = False,
    ) -> None:
        """`owners` has each contested field with its manager."""
        self.owners = owners
        listed = some([f"{path} belongs to {manager}" for path, manager in owners], 20)
        managers = ", ".join(sorted({manager for _, manager in owners}))
        taking_over = f" take_over: [{managers}] also removes whatever else was written so." if may_take_over else ""
        super().__init__(
            f"Could not apply {target}: {listed}. Leave those fields out, or take them with force: true.{taking_over}",
            status or status_of(409, "Conflict", name=str(target.name)),
        )


@dataclass(frozen=True)
class ServerSideApply(Upsert):
    force: bool = False
    # Annotations to add, such as a set's mark. They do not count as part of the manifest.
    marks: dict[str, str] = field(default_factory=dict)
    may_go_unpinned = True

    def read(self, target: Target) -> Object | None:
        return Edit(self.body).read(target) if target.subresource else target.find()

    def decided(self, target: Target, live: Object | None) -> ServerSideApply:
        """Drops a set's mark if the write only adds to someone else's object, as the mark would allow pruning it.

        Kinds that hold data keep the mark, since prune_data guards them.
        """
        if not (live and self.marks) or contains(live, self._marked({})) or target.traits.holds_data:
            return self
        return replace(self, marks={}) if self._only_adds_to(target, live) else self

    def _only_adds_to(self, target: Target, live: Object) -> bool:
        """Whether the object's content, as opposed to its metadata, is also another manager's."""
        entries = dig(live, "metadata", "managedFields", default=())
        others = [each for each in entries if each.get("manager") != target.manager and not each.get("subresource")]
        return any(_lists_content(target, owned_fields(each)) for each in others)

    def send(self, target: Target, live: Object | None) -> Object:
        return self._apply(target, live and _ready_for_an_apply(target, live))

    def refuse_early(self, target: Target, live: Object | None) -> None:
        if live and not self.force and self._shares_with_others(target, live):
            self._apply(target, live, dry_run=True)

    def _shares_with_others(self, target: Target, live: Object) -> bool:
        entries = dig(live, "metadata", "managedFields", default=())
        others = (each for each in entries if each.get("manager") not in (target.manager, DEFAULT_MANAGER))
        return any(shares_fields(self.body, owned_fields(each)) for each in others)

    def _apply(self, target: Target, live: Object | None, *, dry_run: bool = False) -> Object:
        body = pinned(self._marked(self.body), live)
        try:
            return apply_or_name_the_owners(target, body, force=self.force, dry_run=dry_run)
        except OwnedError as conflict:
            # Only our own create and patch modules own these fields. The pin makes sure that force takes no others.
            if live and all(manager == DEFAULT_MANAGER for _, manager in conflict.owners):
                return send_apply(target, body, force=True, dry_run=dry_run)
            # The server compares before it fills in defaults, so it sees conflicts where nothing would change.
            if live and content(send_apply(target, body, force=True, dry_run=True)) == content(live):
                return live
            raise

    def _marked(self, body: Object) -> Object:
        for name, value in self.marks.items():
            body = graft(body, ("metadata", "annotations", name), value)
        return body


def send_apply(target: Target, body: Object, *, force: bool, **details: Any) -> Object:
    return send_patch(target, body, "apply", query={"force": force or None}, **details)


def apply_or_name_the_owners(target: Target, body: Object, *, force: bool, **details: Any) -> Object:
    try:
        return send_apply(target, body, force=force, **details)
    except ConflictError as conflict:
        if owners := list(map(_owner, conflict.causes("FieldManagerConflict"))):
            raise OwnedError(target, owners, conflict.status) from None
        raise


def _ready_for_an_apply(target: Target, live: Object) -> Object:
    """The live object, after bringing a custom object's managedFields to its API version if the apply needs that."""
    entries = entries_at_its_version(live) if target.resource.custom and not target.subresource else None
    if not (entries and "resourceVersion" in live["metadata"]):
        return live
    return patch_pinned(target, live, {"metadata": {"managedFields": entries}}, "merge")


def _lists_content(target: Target, fields: Fields) -> bool:
    return bool(target.traits.content_of({step.removeprefix("f:"): below for step, below in fields.items()}))


def _owner(cause: dict[str, str]) -> tuple[str, str]:
    named = MANAGER.search(dig(cause, "message", default=""))
    return cause.get("field", "a field"), named[1] if named else "another manager"
