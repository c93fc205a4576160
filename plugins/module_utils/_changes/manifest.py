"""The writes of `apply`: a whole manifest, or a part of one under a field manager of its own."""

from __future__ import annotations

from dataclasses import dataclass

from .._cluster.target import Target
from .._compare import contains
from .._input.manifests import Manifest
from .._merging.history import History, lists_the_annotation, owned_fields
from .._merging.last_applied import ANNOTATION, annotation_for, declared
from .._merging.method import Method, choose_method
from .._merging.wanted import Extent, Wanted, extent_of
from .._objects import FieldPath, Object, dig, given, graft, without
from .apply import OwnedError, ServerSideApply, apply_or_name_the_owners
from .bodies import as_new, without_new_nulls
from .create import post
from .patch import patch_pinned
from .pins import pinned
from .replicas import get_replicas_path, has_field, is_scaled_without_owner, with_live_count
from .takeover import Takeover, record_ownership


def _check_scale_conflict(target: Target, body: Object, live: Object, path: FieldPath) -> None:
    """Raises if `body` would undo a scale for which the server has recorded no field manager."""
    count = dig(live, *path)
    # A template may give the count as text.
    if str(dig(body, *path, default=count)) != str(count) and is_scaled_without_owner(target, live, path):
        raise OwnedError(target, [(f".{'.'.join(path)}", f"whoever scaled it to {count}, as with kubectl scale")])


@dataclass(frozen=True)
class ApplyPart(ServerSideApply):
    """A server-side apply that neither undoes a scale nor resets a replica count that it drops."""

    def send(self, target: Target, live: Object | None) -> Object:
        body = self._reconcile_replicas(target, live)
        if live and body is not self.body and "resourceVersion" not in live["metadata"]:
            # The live count is right only for the version that it was read from.
            return self.send(target, target.uncached().read())
        return ServerSideApply(body, self.force, self.marks).send(target, live)

    def refuse_early(self, target: Target, live: Object | None) -> None:
        ServerSideApply(self._reconcile_replicas(target, live), self.force, self.marks).refuse_early(target, live)

    def _reconcile_replicas(self, target: Target, live: Object | None) -> Object:
        if not (live and (path := get_replicas_path(target))):
            return self.body
        if not self.force:
            _check_scale_conflict(target, self.body, live, path)
        entries = dig(live, "metadata", "managedFields", default=())
        owners = {entry.get("manager") for entry in entries if has_field(owned_fields(entry), path)}
        return with_live_count(self.body, live, path) if owners == {target.manager} else self.body


@dataclass(frozen=True)
class ApplyManifest(ServerSideApply):
    """The object ends as it would with kubectl, unless that takes a stranger's field or resets the replica count."""

    # True takes over from all tools. A tuple names the field managers to take over from.
    take_over: bool | tuple[str, ...] = False
    as_written: Manifest | None = None

    def send(self, target: Target, live: Object | None) -> Object:
        wanted = self._wanted(target, live)
        if live is None:
            return self._create(target, wanted)
        history = History(live, wanted.takes_over_managers)
        method = choose_method(wanted, history)
        if method is Method.MARK:
            return live if contains(live, self._marked({})) else patch_pinned(target, live, self._marked({}), "merge")
        if method is not Method.NOTHING and (reconciled := self._reconcile_replicas(target, wanted, history)):
            if "resourceVersion" not in live["metadata"]:
                # The live count is right only for the version that it was read from.
                return self.send(target, target.uncached().read())
            wanted, method = reconciled, choose_method(reconciled, history)
        if method is Method.NOTHING:
            return live
        if method is Method.SERVER_APPLY:
            # No stranger has any of these fields, so force takes them only from tools.
            return apply_or_name_the_owners(target, pinned(wanted.body, live), force=self.force or bool(history.tools))
        if "resourceVersion" in live["metadata"]:
            return Takeover(target, live, wanted, force=self.force).run()
        # commit() has stopped pinning, as the object keeps changing. But a merged list is right only for the version
        # that it was merged from, so the takeover needs a resourceVersion.
        live = target.uncached().read()
        return Takeover(target, live, self._wanted(target, live), force=self.force, is_busy=True).run()

    def refuse_early(self, target: Target, live: Object | None) -> None:
        if not live:
            return
        wanted = self._wanted(target, live)
        history = History(live, wanted.takes_over_managers)
        method = choose_method(wanted, history)
        if method is not Method.NOTHING:
            wanted = self._reconcile_replicas(target, wanted, history) or wanted
        if method is Method.LOCAL_MERGE:
            Takeover(target, live, wanted, force=self.force).refuse_emptying_and_conflicts()

    def _reconcile_replicas(self, target: Target, wanted: Wanted, history: History) -> Wanted | None:
        """Raises if the manifest would undo a scale. If it drops the count, returns `wanted` with the live one.

        Our apply then goes on listing the count, until an autoscaler or a person takes the field by changing it.
        """
        if not (path := get_replicas_path(target)):
            return None
        if not (self.force or "kubectl" in wanted.takes_over_managers):
            _check_scale_conflict(target, self.body, history.live, path)
        taken = history.tools if wanted.takes_over_tools else history.written_by(*wanted.takes_over_managers)
        was_listed = dig(history.last_applied, *path) is not None or any(
            has_field(fields, path) for fields in (history.ours or {}, *history.applied_by_others, *taken)
        )
        is_held = any(has_field(fields, path) for _, fields in history.strangers)
        is_explicit_null = path[-1] in dig(wanted.with_meant_nulls, *path[:-1], default={})
        if not was_listed or is_held or is_explicit_null:
            return None
        body = with_live_count(wanted.body, history.live, path)
        return None if body is wanted.body else wanted._replace(body=body)

    def _create(self, target: Target, wanted: Wanted) -> Object:
        # as_new() is needed because the manifest may be an export, with the uid of an object that has gone.
        if choose_method(wanted, None) is Method.SERVER_APPLY:
            return apply_or_name_the_owners(target, as_new(wanted.body), force=self.force)
        created = post(target, as_new(wanted.body))
        record_ownership(target, wanted._replace(body=without_new_nulls(wanted.body, created)), created, superseded=[])
        return created

    def _only_adds_to(self, target: Target, live: Object) -> bool:
        return not given(target.traits.content_of(self.body)) and any(target.traits.content_of(live).values())

    def _wanted(self, target: Target, live: Object | None) -> Wanted:
        nulls = self.as_written and self.as_written.with_meant_nulls
        wanted = Wanted(
            self._marked(without_new_nulls(self.body, live) if live else self.body),
            extent_of(self.body, nulls, live, target.traits),
            with_meant_nulls=nulls,
            blank_sections=tuple(target.traits.content_of(self.body)),
            takes_over_tools=self.take_over is True,
            takes_over_managers=self.take_over if isinstance(self.take_over, tuple) else (),
            is_custom=target.resource.custom,
        )
        annotation = self._annotation(wanted, live)
        return wanted._replace(body=graft(wanted.body, ANNOTATION, annotation)) if annotation else wanted

    def _annotation(self, wanted: Wanted, live: Object | None) -> str | None:
        """The last-applied annotation to write, if any.

        It is kept up to date where it exists, so that kubectl can apply the next version. It is added only for a
        manifest with repeated keys, which managedFields cannot record.
        """
        stored: str | None = dig(live, *ANNOTATION)
        if dig(self.body, *ANNOTATION) or not (stored or wanted.repeated_keys):
            return None
        if wanted.extent in (Extent.NAME, Extent.METADATA):
            return stored if live and lists_the_annotation(History(live).ours or {}) else None
        manifest = declared(self.body)
        if self.as_written and "stringData" in self.as_written.body:
            # List stringData as it was written. If the annotation had `data` and the next manifest did not, kubectl
            # would remove all of `data`, with the keys of other writers.
            sections = {name: self.as_written.body.get(name) for name in ("data", "stringData")}
            manifest = {**without(manifest, "data"), **given(sections)}
        return annotation_for(manifest, live)
