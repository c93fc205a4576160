"""Setting the keys of a ConfigMap or a Secret, and removing those that were set before and are now left out."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from .._cluster.target import Target
from .._compare import contains, same
from .._errors import ApiError, ConflictError, ForbiddenError, KubeError, some
from .._kinds.generated import GENERATED_KEYS, generated_keys, random_value
from .._kinds.resource import option_name
from .._merging.fields import Fields, union
from .._merging.history import KEYS_MANAGER, History, owned_fields
from .._merging.patches import merge_patched
from .._merging.writers import Items, Resolution, decode_claims, encode_claims, hash_item
from .._objects import WRITERS_ANNOTATION, FieldPath, Object, content, dig, graft
from .apply import send_apply
from .bodies import METADATA_MAPS
from .create import post
from .patch import patch_pinned
from .pins import pinned
from .write import Upsert
from .writer_tracker import WriterTracker, format_shared_warning


@dataclass(frozen=True)
class SetKeys(Upsert):
    """Sets keys, labels and annotations. Our entries in managedFields tell which ones were set before."""

    # The options and sources that were blank or empty. If there are any, removing a key is refused.
    blank: Sequence[str] = ()

    # False for a task that only regenerates or removes named keys: what it omits says nothing.
    is_writer: bool = True

    may_go_unpinned = True

    def send(self, target: Target, live: Object | None) -> Object:
        body = self._body_for(live)
        if not self.is_writer:
            return self._write_and_claim(target, live, body, body)
        tracker, annotation = WriterTracker(target), _get_annotation_path(target)
        listed, owned = _keys_of(target, body), _our_keys(target, live or {})
        removable = self._removable(target, live or {}, owned)
        digests = {path: hash_item(path) for path in owned | listed}

        def get_digests(paths: set[FieldPath]) -> Items:
            return frozenset(digests[path] for path in paths)

        stored = decode_claims(dig(live, *annotation), get_digests(owned))
        resolution = tracker.resolve(live, stored, get_digests(listed), get_digests(removable))
        # A task that gives only labels or annotations removes no key of the data.
        has_content = any(section in self.body for section in target.traits.string_maps)
        omitted = {path for path in removable - listed if has_content or path[0] == "metadata"}
        removed = _find_moved_keys(target, live or {}, listed)
        if not resolution.other_writers:
            self._refuse_removal_by_blank(target, omitted)
            removed |= omitted
        patch = _set_null(body, removed)
        claims = encode_claims(resolution.claims, get_digests((owned | listed) - removed))
        if claims != dig(live, *annotation):
            patch = graft(patch, annotation, claims)
        after = self._write_and_claim(target, live, body, patch)
        tracker.record_call(live or after, get_digests(listed))
        _warn_about_leftovers(target, resolution, omitted - removed)
        return after

    def may_go_blind(self, target: Target, failed_read: ApiError) -> bool:
        return False

    def _body_for(self, live: Object | None) -> Object:
        return dict(self.body)

    def _completed(self, patch: Object, live: Object | None) -> Object:
        return patch

    def _write_and_claim(self, target: Target, live: Object | None, body: Object, patch: Object) -> Object:
        # The server takes `binaryData: {}` for a change, which an immutable object forbids.
        patch = {name: value for name, value in self._completed(patch, live).items() if value != {}}
        if live is None:
            return post(target, merge_patched({}, patch))
        try:
            after = live if contains(live, patch) else patch_pinned(target, live, patch, "merge")
        except ForbiddenError:
            # A read-only user can confirm that the content is up to date, though not record the writer.
            if not same(content(live), content(merge_patched(live, patch))):
                raise
            return live
        self._claim(target, body, after)
        return after

    def _claim(self, target: Target, body: Object, after: Object) -> None:
        """Makes our manager an owner of all the body's keys, so that a later run can remove those it leaves out."""
        if _keys_of(target, body) - _our_keys(target, after):
            # A patch does not claim a key that already had its value.
            for path in _our_keys(target, after):
                body = graft(body, path, dig(after, *path))
            # After a conflict the values are still right. Only the claim is missing, and the next run makes it.
            with suppress(ConflictError):
                send_apply(target, pinned(body, after), force=True)

    def _refuse_removal_by_blank(self, target: Target, omitted: set[FieldPath]) -> None:
        if omitted and self.blank:
            raise KubeError(
                f"Refusing to write {target}: {self.blank[0]} is blank or empty, which would remove "
                f"{some(sorted(path[-1] for path in omitted))}. To remove them, leave it out, or give {{}} or []."
            )

    def _removable(self, target: Target, live: Object, owned: set[FieldPath]) -> set[FieldPath]:
        """The keys among `owned` that only our field manager owns."""
        return owned - _keys_in(target, live, _strangers_fields(target, live))


@dataclass(frozen=True)
class SetSecretKeys(SetKeys):
    """SetKeys with random values. A generated key stays until a task names it in `remove`."""

    # The keys that get a random value, unless they have one.
    generated: Sequence[str] = ()
    # Keys with new random values. They are chosen once, so that a retry does not change them again.
    regenerated: dict[str, str] = field(default_factory=dict)
    removed: Sequence[str] = ()

    @property
    def may_go_unpinned(self) -> bool:  # type: ignore[override]
        return not self.generated

    def _body_for(self, live: Object | None) -> Object:
        values = {key: dig(live, "data", key) or random_value() for key in self.generated} | self.regenerated
        return {**self.body, "data": {**self.body.get("data", {}), **values}} if values else dict(self.body)

    def _removable(self, target: Target, live: Object, owned: set[FieldPath]) -> set[FieldPath]:
        return super()._removable(target, live, owned) - {
            GENERATED_KEYS,
            *(("data", key) for key in generated_keys(live)),
        }

    def _completed(self, patch: Object, live: Object | None) -> Object:
        """The patch with the keys to remove. It also lists the generated keys in an annotation, if that is needed.

        It is needed when the values alone would no longer tell which keys were generated.
        """
        for key in self.removed:
            patch = graft(patch, ("data", key), None)
        earlier = generated_keys(live or {}) - dig(patch, "data", default={}).keys()
        generated = {*earlier, *self.generated, *self.regenerated}
        if generated == generated_keys(merge_patched(live, patch)):
            return patch
        return graft(patch, GENERATED_KEYS, ",".join(sorted(generated)))


def _get_annotation_path(target: Target) -> FieldPath:
    suffix = "" if target.manager == KEYS_MANAGER else f"-{hash_item([str(target.manager)])}"
    return "metadata", "annotations", WRITERS_ANNOTATION + suffix


def _find_moved_keys(target: Target, live: Object, listed: set[FieldPath]) -> set[FieldPath]:
    """A key cannot be in both data and binaryData, so setting it in one removes it from the other."""
    sections = target.traits.string_maps
    names = {path[-1] for path in listed if path[0] in sections}
    return {path for path in _keys_of(target, live) - listed if path[0] in sections and path[-1] in names}


def _set_null(patch: Object, paths: set[FieldPath]) -> Object:
    for path in sorted(paths):
        patch = graft(patch, path, None)
    return patch


def _warn_about_leftovers(target: Target, resolution: Resolution, retained: set[FieldPath]) -> None:
    if not resolution.leftovers:
        return
    if leftovers := {path for path in retained if hash_item(path) in resolution.leftovers}:
        module = f"patch_core_v1_namespaced_{option_name(target.resource.kind)}"
        patch = {option_name(section): nulls for section, nulls in _set_null({}, leftovers).items()}
        options = {"namespace": target.namespace, "name": target.name, **patch}
        names = sorted(path[-1] for path in leftovers)
        target.client.warn(format_shared_warning(str(target), resolution, names, module, options))


def _sections(target: Target) -> list[FieldPath]:
    return [*METADATA_MAPS, *((section,) for section in target.traits.string_maps)]


def _keys_of(target: Target, obj: Object) -> set[FieldPath]:
    paths = ((*section, key) for section in _sections(target) for key in dig(obj, *section, default=()))
    return {path for path in paths if not path[-1].startswith(WRITERS_ANNOTATION)}


def _our_keys(target: Target, obj: Object) -> set[FieldPath]:
    entries = dig(obj, "metadata", "managedFields", default=())
    return _keys_in(target, obj, union(owned_fields(each) for each in entries if each.get("manager") == target.manager))


def _strangers_fields(target: Target, obj: Object) -> Fields:
    """The fields whose keys we must not remove: those of strangers, and those of our other field managers."""
    history = History(obj)
    others = [*history.strangers, *((KEYS_MANAGER, fields) for fields in history.written_by(KEYS_MANAGER))]
    return union(fields for manager, fields in others if manager != target.manager)


def _keys_in(target: Target, obj: Object, fields: Fields) -> set[FieldPath]:
    by_section = {section: dig(fields, *(f"f:{name}" for name in section), default={}) for section in _sections(target)}
    return {path for path in _keys_of(target, obj) if f"f:{path[-1]}" in by_section[path[:-1]]}
