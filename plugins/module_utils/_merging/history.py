"""Who wrote an object's fields, and which of them an apply listed."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

from .._errors import KubeError
from .._kinds.kinds import traits_of_object
from .._objects import Object, dig
from .fields import Fields, apart_from, in_our_spelling, only_under, union
from .last_applied import ANNOTATION, declared, last_applied

DEFAULT_MANAGER = "ansible"
APPLY_MANAGER = "ansible-apply"
KEYS_MANAGER = "ansible-keys"
# An undo brings back containers that an earlier manifest listed, so the next apply must be able to tell them.
UNDO_MANAGER = "ansible-undo"
# The server's name for whoever wrote an object before it had managedFields.
UNKNOWN_WRITERS = "before-first-apply"
# Tools that write what a person gives them, without applying. OpenAPI-Generator is kubernetes.core.
PLAIN_TOOLS = (
    *(DEFAULT_MANAGER, KEYS_MANAGER, UNKNOWN_WRITERS),
    *("kubectl-create", "kubectl-replace", "OpenAPI-Generator"),
)
# Tools whose writes come from a manifest that was applied.
APPLYING_TOOLS = (APPLY_MANAGER, UNDO_MANAGER, "kubectl-client-side-apply", "kubectl-last-applied")


class History:
    """The entries of managedFields, in three groups.

    Our own apply is the first. *Tools* are the others that deploy manifests: an apply may change what they wrote.
    *Strangers* are everyone else, such as controllers, Helm, and people who edit, scale or patch.
    """

    def __init__(self, live: Object, taken_over: Collection[str] = ()) -> None:
        """The managers in `taken_over` count as tools."""
        self.live, self._taken_over = live, taken_over
        self._prepare = traits_of_object(live).prepare
        self._entries: list[Object] = dig(live, "metadata", "managedFields", default=[])
        writers = [each for each in self._entries if each.get("subresource") != "status"]
        self._ours = next((each for each in writers if _applied_by(each, APPLY_MANAGER)), None)
        self._others = [each for each in writers if each is not self._ours]

    @property
    def ours(self) -> Fields | None:
        """What our last apply listed."""
        return self._ours and self._fields(self._ours)

    @property
    def our_api_version(self) -> str | None:
        return self._ours and self._ours.get("apiVersion")

    @property
    def is_ours_misnamed(self) -> bool:
        """Whether the server recorded our fields under other names than it stores, and so cannot remove them.

        For example, it records a Secret's stringData, but stores data.
        """
        return self._ours is not None and self.ours != owned_fields(self._ours)

    @property
    def has_other_writers(self) -> bool:
        """Whether anyone else has written the object. kubectl's annotation shows that even without managedFields."""
        return bool(self._others) or (self.last_applied is not None and not lists_the_annotation(self.ours or {}))

    @property
    def applied_by_others(self) -> list[Fields]:
        """What kubectl's server-side apply listed, and what an undo brought back."""
        undone = self.written_by(UNDO_MANAGER)
        applied = [self._fields(each) for each in self._others if _applied_by(each, "kubectl")]
        return applied + [only_under(fields, "spec", "template", "spec") for fields in undone]

    @property
    def last_applied(self) -> Object | None:
        """The manifest in kubectl's annotation, as it would be stored."""
        manifest = last_applied(self.live)
        try:
            return manifest and self._prepare(declared(manifest))
        except KubeError:
            return None

    @property
    def tools(self) -> list[Fields]:
        return [self._fields(each) for each in self._others if self._is_tool(each)]

    @property
    def strangers(self) -> list[tuple[str, Fields]]:
        return [(each.get("manager", ""), self._fields(each)) for each in self._others if not self._is_tool(each)]

    @property
    def written_with_the_status(self) -> list[Fields]:
        """The fields that were written through the status subresource, such as a Deployment's revision annotation."""
        return [owned_fields(each) for each in self._entries if each.get("subresource") == "status"]

    def written_by(self, *managers: str) -> list[Fields]:
        return [self._fields(each) for each in self._others if each.get("manager") in managers]

    @property
    def superseded_entries(self) -> list[Object]:
        """The entries to remove after a takeover.

        If they stayed, they would keep fields that a later manifest drops.
        """
        return [each for each in self._others if _is_from_an_apply(each) or each.get("manager") in self._taken_over]

    @property
    def non_apply_entries(self) -> list[Object]:
        """The entries of the writers that have not applied a manifest, such as the `secret` module."""
        return [entry for entry in self._others if not _is_from_an_apply(entry)]

    def _is_tool(self, entry: Object) -> bool:
        return _is_from_an_apply(entry) or entry.get("manager") in (*PLAIN_TOOLS, *self._taken_over)

    def _fields(self, entry: Object) -> Fields:
        # The server notes a Secret's stringData under that name, although it stores it as data.
        fields = union(
            {f"f:{stored_as}": below for stored_as in self._prepare({step.removeprefix("f:"): {}})}
            for step, below in owned_fields(entry).items()
        )
        # The unknown writers may include controllers, whose finalizers and annotations must stay.
        return apart_from(fields, "metadata") if entry.get("manager") == UNKNOWN_WRITERS else fields


def owned_fields(entry: Any) -> Fields:
    return in_our_spelling(entry.get("fieldsV1") or {})


def lists_the_annotation(fields: Fields) -> bool:
    return dig(fields, *(f"f:{name}" for name in ANNOTATION)) is not None


def writer_of(entry: Object) -> tuple[object, ...]:
    return entry.get("manager"), entry.get("operation"), entry.get("subresource")


def entries_at_its_version(live: Object) -> list[Object] | None:
    """managedFields with the object's own API version in each entry. None if they have that already.

    The server's apply converts a custom object to each entry's version. That fails if the version has gone, or lacks
    a field that the object has.
    """
    entries = dig(live, "metadata", "managedFields", default=[])
    if all(entry.get("apiVersion") == live["apiVersion"] for entry in entries):
        return None
    by_writer: dict[object, Object] = {}
    for entry in entries:
        fields = union(each.get("fieldsV1") or {} for each in (by_writer.get(writer_of(entry), {}), entry))
        by_writer[writer_of(entry)] = {**entry, "apiVersion": live["apiVersion"], "fieldsV1": fields}
    return list(by_writer.values())


def _is_from_an_apply(entry: Object) -> bool:
    """Whether the entry is that of our apply or kubectl's.

    As kubectl does, we take the owner of the last-applied annotation for a client-side apply, whatever its name.
    """
    manager = entry.get("manager")
    owns_the_annotation = entry.get("operation") == "Update" and lists_the_annotation(entry.get("fieldsV1") or {})
    return (
        manager in APPLYING_TOOLS
        or _applied_by(entry, "kubectl")
        or (owns_the_annotation and manager not in PLAIN_TOOLS)
    )


def _applied_by(entry: Object, manager: str) -> bool:
    return (entry.get("manager"), entry.get("operation")) == (manager, "Apply")
