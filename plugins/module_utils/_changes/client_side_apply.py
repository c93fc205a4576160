"""Applying as kubernetes.core does: a POST, or one merge patch. kubectl's annotation says what was applied last."""

from __future__ import annotations

from .._cluster.target import Target
from .._compare import contains, same
from .._errors import ApiError
from .._merging.history import APPLY_MANAGER
from .._merging.last_applied import ANNOTATION, annotation_for, last_applied, without_annotation
from .._merging.merge import merge_patch_between
from .._merging.recorded import recorded_manifest
from .._merging.three_way import KINDS_WITH_MERGED_LISTS, outline, three_way_merged
from .._objects import Object, dig, given, graft, without, without_metadata
from .bodies import as_new
from .create import post
from .patch import patch_pinned
from .pins import preconditions
from .write import Upsert


class ClientSideApply(Upsert):
    @property
    def may_go_unpinned(self) -> bool:
        """A merged list holds other writers' items, so it is right only for the version that was read."""
        return self.body["kind"] not in KINDS_WITH_MERGED_LISTS

    def may_go_blind(self, target: Target, failed_read: ApiError) -> bool:
        return False

    def send(self, target: Target, live: Object | None) -> Object:
        manifest = without_annotation(as_new(self.body))
        if live is None:
            annotation = _annotation(target, manifest, None)
            return post(target, graft(manifest, ANNOTATION, annotation) if annotation else manifest)
        patch = merge_patch_between(live, _applied(target, manifest, live))
        pins = preconditions(self.body)
        if not patch and contains(live["metadata"], pins):
            return live
        return patch_pinned(target, live, {**patch, "metadata": {**patch.get("metadata", {}), **pins}}, "merge")


def _applied(target: Target, manifest: Object, live: Object) -> Object:
    """The object as it should be afterwards."""
    annotated = last_applied(live)
    # Version 0.2.0 applied on the server, and gave many objects no annotation.
    last = annotated or recorded_manifest(live, APPLY_MANAGER)
    if _would_empty(target, last or {}, manifest):
        target.client.warn(
            f"The definition of {target} has only a name or metadata, so nothing that was applied before is removed. "
            "To remove a field, give it as null."
        )
        return three_way_merged({}, manifest, live)
    merged = _with_string_data(target, three_way_merged(last, manifest, live))
    if last is not None and not annotated and same(merged, live) and _lists_all_of(last, manifest):
        # managedFields still lists the manifest's fields, and adding the annotation would be a needless change.
        return live
    return graft(merged, ANNOTATION, _annotation(target, manifest, live))


def _annotation(target: Target, manifest: Object, live: Object | None) -> str | None:
    """The last-applied annotation for the manifest. If that is too long, it holds only the manifest's outline."""
    annotation = annotation_for(manifest, live) or annotation_for(outline(manifest), live)
    if not annotation:
        target.client.warn(f"{target} has too many fields to list in an annotation, so a later apply removes none.")
    return annotation


def _with_string_data(target: Target, merged: Object) -> Object:
    """Moves a Secret's stringData into data and ignores its nulls, as the server does."""
    strings = merged.get("stringData")
    return target.traits.prepare({**merged, "stringData": given(strings)}) if isinstance(strings, dict) else merged


def _lists_all_of(recorded: Object, manifest: Object) -> bool:
    """Whether the recorded manifest has all of this one. stringData does not count, as no apply removes its keys."""
    return contains(recorded, without(_without_identity(manifest), "stringData"))


def _would_empty(target: Target, last: Object, manifest: Object) -> bool:
    """Whether the manifest has lost all its content since the last apply, as after a template's empty loop."""
    content_of = target.traits.content_of
    if content_of(manifest):
        return False
    return any(content_of(last).values()) or (_has_metadata(last) and not _has_metadata(manifest))


def _has_metadata(manifest: Object) -> bool:
    return any(dig(_without_identity(as_new(manifest)), "metadata", default={}).values())


def _without_identity(manifest: Object) -> Object:
    return without_metadata(without(manifest, "apiVersion", "kind"), "name", "namespace")
