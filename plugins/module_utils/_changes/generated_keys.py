"""Carries a Secret's generated keys over to the Secret that `recreate` makes. No manifest could bring them back."""

from __future__ import annotations

from dataclasses import dataclass

from .._cluster.target import Target
from .._kinds.generated import GENERATED_KEYS, generated_keys
from .._kinds.kinds import SECRETS
from .._merging.fields import apart_from, union
from .._merging.history import History
from .._objects import FieldPath, Object, dig, graft
from .patch import patch_pinned
from .replicas import has_field
from .write import OnExistingObject


def find_generated_paths(target: Target, live: Object, manifest: Object) -> list[FieldPath]:
    """The paths of the generated keys that the manifest omits, and of the annotation that lists them."""
    if target.address.identity[:2] != (SECRETS.group, SECRETS.kind):
        return []
    # A value from an earlier manifest may look generated too.
    fields = union(entry.get("fieldsV1") or {} for entry in History(live).non_apply_entries)
    paths = [*(("data", key) for key in generated_keys(live)), GENERATED_KEYS]
    return [path for path in paths if has_field(fields, path) and dig(manifest, *path) is None]


@dataclass(frozen=True)
class RestoreFieldOwners(OnExistingObject):
    """Gives `paths` back to their field managers in the `old` object. Otherwise the next apply would remove them."""

    old: Object
    paths: list[FieldPath]

    def send(self, target: Target, live: Object) -> Object:
        entries = dig(live, "metadata", "managedFields", default=[])
        for path in self.paths:
            entries = [{**entry, "fieldsV1": apart_from(entry["fieldsV1"], *path)} for entry in entries]
        for entry in History(self.old).non_apply_entries:
            fields: Object = {}
            for path in self.paths:
                if has_field(entry["fieldsV1"], path):
                    fields = graft(fields, tuple(f"f:{name}" for name in path), {})
            if fields:
                entries.append({**entry, "fieldsV1": fields})
        return patch_pinned(target, live, {"metadata": {"managedFields": entries}}, "merge")
