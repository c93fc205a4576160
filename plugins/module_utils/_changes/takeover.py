"""An apply whose result is worked out here, mostly because others have written the object too.

Flux and kubectl take over by rewriting managedFields, and then let the server merge. But a dry run cannot store that
rewrite, so it would not show what is removed. Here the content changes in one merge patch, which a dry run shows
exactly. The server's apply then changes nothing and records the manifest's fields, and a last patch of managedFields
ends the claims of earlier applies.
"""

from __future__ import annotations

from contextlib import suppress

from .._cluster.openapi import schema_of
from .._cluster.target import Target
from .._compare import same
from .._errors import ConflictError, ImmutableError, KubeError, RejectedError, some
from .._merging.history import APPLY_MANAGER, entries_at_its_version, writer_of
from .._merging.merge import merge_patch_between, without_part
from .._merging.result import LocalMerge
from .._merging.wanted import Extent, Wanted
from .._objects import Object, dig, given, has_a_list
from .apply import OwnedError, send_apply
from .bodies import as_new
from .patch import patch_pinned, send_patch
from .pins import pinned

RELEASE_ATTEMPTS = 5


class Takeover:
    def __init__(self, target: Target, live: Object, wanted: Wanted, *, force: bool, is_busy: bool = False) -> None:
        """`is_busy` says that the object changes too often for a pin.

        The patch is then pinned only where it must be.
        """
        self._target, self._live, self._wanted = target, live, wanted
        self._force, self._is_busy = force, is_busy
        self._schema = schema_of(target)
        if not self._schema.node:
            raise KubeError(
                f"Could not apply {target}: that needs the server's OpenAPI schema, which could not be read."
            )
        self._merge = LocalMerge(live, wanted, self._schema)

    def run(self) -> Object:
        self.refuse_emptying_and_conflicts()
        after = self._store(dry_run=False)
        if removed := self._merge.removed_from_others(after):
            self._target.client.warn(
                f"From {self._target}, the manifest removes what another tool had set: {some(removed, 20)}."
            )
        record_ownership(self._target, self._wanted, after, self._merge.history.superseded_entries)
        return after

    def refuse_emptying_and_conflicts(self) -> None:
        """Raises if the apply would empty the object by accident, or change a stranger's field without force.

        The server may normalise a value, or default a removed one. So its dry run must confirm what our merge finds.
        """
        merge = self._merge
        conflicts = [] if self._force else merge.conflicts(merge.result)
        if not (conflicts or self._empties_by_accident(merge.result)):
            return
        try:
            preview = self._store(dry_run=True)
        except RejectedError as error:
            self._refuse_emptying(merge.result)
            if isinstance(error, ImmutableError):
                raise OwnedError(self._target, conflicts, may_take_over=True) from None
            raise
        self._refuse_emptying(preview)
        if conflicts and (confirmed := merge.conflicts(preview)):
            raise OwnedError(self._target, confirmed, may_take_over=True)

    def _empties_by_accident(self, after: Object) -> bool:
        wanted = self._wanted
        takes_over = wanted.takes_over_tools or wanted.takes_over_managers
        if wanted.extent is Extent.WHOLE or (wanted.extent is Extent.BLANK_CONTENT and takes_over):
            return False
        content = self._target.traits.content_of(self._live)
        return any(value and not same(value, after.get(name)) for name, value in content.items())

    def _refuse_emptying(self, after: Object) -> None:
        if not self._empties_by_accident(after):
            return
        if self._wanted.extent is Extent.METADATA:
            raise KubeError(
                f"Refusing to apply {self._target} with only metadata, which would empty it. "
                "Give its content too, or a field_manager of its own to apply only this part."
            )
        raise KubeError(
            f"Refusing to apply {self._target}: {some(list(self._wanted.blank_sections))} has no value, which would "
            "empty it. If that is meant, write [] or {}, or null in a manifest's text."
        )

    def _store(self, *, dry_run: bool) -> Object:
        try:
            return self._patch_to(self._merge.result, dry_run=dry_run)
        except RejectedError as error:
            if valid := self._without_invalid_leftovers():
                return self._patch_to(valid, dry_run=dry_run)
            if option := self._option_that_helps():
                raise KubeError(
                    f"{error} The cause is something that another tool wrote and the manifest leaves out. "
                    f"take_over: {option} removes it.",
                    error.status,
                ) from None
            raise

    def _without_invalid_leftovers(self) -> Object | None:
        """The result without the leftovers that make it invalid, or None if removing them does not help.

        For example, the manifest drops a probe whose timeoutSeconds someone else has set. That field alone is no valid
        probe.
        """
        to_remove = self._merge.leftovers
        if not (to_remove and self._is_valid(self._without(to_remove))):
            return None
        for leftover in to_remove.copy():
            if self._is_valid(self._without([each for each in to_remove if each != leftover])):
                to_remove.remove(leftover)
        return self._without(to_remove)

    def _without(self, leftovers: list[tuple[str, ...]]) -> Object:
        result = self._merge.result
        for steps in leftovers:
            result = without_part(result, steps, self._schema)
        return result

    def _option_that_helps(self) -> str | None:
        """The value of take_over with which the object would be valid."""
        wanted = self._wanted
        strangers = sorted({manager for manager, _ in self._merge.history.strangers})
        choices = {"true": wanted._replace(takes_over_tools=True)}
        for managers in (*([each] for each in strangers), strangers):
            named = (*wanted.takes_over_managers, *managers)
            choices[f"[{', '.join(named)}]"] = wanted._replace(takes_over_managers=named)
        results = ((option, LocalMerge(self._live, each, self._schema).result) for option, each in choices.items())
        return next(
            (option for option, result in results if result != self._merge.result and self._is_valid(result)), None
        )

    def _is_valid(self, result: Object) -> bool:
        try:
            return bool(self._patch_to(result, dry_run=True))
        except RejectedError:
            return False

    def _patch_to(self, result: Object, *, dry_run: bool) -> Object:
        patch = merge_patch_between(self._live, result)
        entries = entries_at_its_version(self._live) if self._wanted.is_custom else None
        if not (patch or entries):
            return self._live
        # A merge patch replaces a list whole. Anything else that it sets leaves other writers' changes alone.
        needs_a_pin = not self._is_busy or entries or has_a_list(patch)
        version = dig(pinned(self._wanted.body, self._live if needs_a_pin else None), "metadata", "resourceVersion")
        metadata = {**patch.get("metadata", {}), **given({"resourceVersion": version, "managedFields": entries})}
        return send_patch(self._target, {**patch, "metadata": metadata}, "merge", dry_run=dry_run)


def record_ownership(target: Target, wanted: Wanted, stored: Object, superseded: list[Object]) -> None:
    """Makes our apply the owner of the manifest's fields, whose values the stored object has already."""
    if wanted.repeated_keys:
        # The server's apply refuses repeated keys, so the last-applied annotation is the only record.
        target.client.warn(f"{target} has the same key twice in a list: {some(wanted.repeated_keys)}.")
        return
    try:
        # Pin only the uid: a controller may already have reacted to our patch, and changed the resourceVersion.
        recorded = send_apply(target, pinned(as_new(wanted.body), stored, ("uid",)), force=True)
    except ConflictError as conflict:
        # The content is stored already. When commit() tries again, that change is still ours.
        conflict.resent = True
        raise
    own_patch = APPLY_MANAGER, "Update", None
    _release(target, recorded, {own_patch, *map(writer_of, superseded if wanted.extent is not Extent.METADATA else ())})


def _release(target: Target, live: Object, writers: set[tuple[object, ...]]) -> None:
    """Removes these writers' entries from managedFields.

    If the object keeps changing, the entries stay. That does no harm: later applies then merge locally again.
    """
    for _ in range(RELEASE_ATTEMPTS):
        entries = dig(live, "metadata", "managedFields", default=[])
        kept = [each for each in entries if writer_of(each) not in writers]
        with suppress(ConflictError):
            if kept != entries:
                patch_pinned(target, live, {"metadata": {"managedFields": kept}}, "merge")
            return
        live = target.uncached().read()
