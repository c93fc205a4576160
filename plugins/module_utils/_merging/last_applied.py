"""kubectl's annotation with the manifest that was applied last. A client-side apply removes what that one lists."""

from __future__ import annotations

import json

from .._compare import ABSENT, differences
from .._kinds.kinds import LAST_APPLIED, traits_of_object
from .._objects import Object, dig, given, graft, without, without_metadata

ANNOTATION = ("metadata", "annotations", LAST_APPLIED)
SET_BY_SERVER = ("resourceVersion", "uid", "creationTimestamp", "generation", "selfLink")
# All of an object's annotations may take 256 KiB.
MAX_BYTES = 200_000


def declared(manifest: Object) -> Object:
    """The manifest without its status and the server's metadata, which an exported object carries."""
    return without_metadata(without(manifest, "status"), "managedFields", *SET_BY_SERVER)


def without_annotation(manifest: Object) -> Object:
    """The manifest without the last-applied annotation, which an export carries. An empty `annotations` goes too."""
    annotations = dig(manifest, "metadata", "annotations", default={})
    others = without(annotations, LAST_APPLIED) if isinstance(annotations, dict) else annotations
    return graft(manifest, ("metadata", "annotations"), others) if others else without_metadata(manifest, "annotations")


def last_applied(live: Object | None) -> Object | None:
    try:
        manifest = json.loads(dig(live, *ANNOTATION, default=""))
    except ValueError:
        return None
    return manifest if isinstance(manifest, dict) else None


def annotation_for(manifest: Object, live: Object | None) -> str | None:
    """The annotation's text for this manifest, or None if it would be too long.

    The stored text is kept if it says the same, so that applying the same manifest as kubectl reports ok.
    """
    safe, stored = _without_secret_values(manifest), last_applied(live)
    if stored and (_says_the_same(stored, manifest) or _says_the_same(stored, safe)):
        return str(dig(live, *ANNOTATION))
    text = json.dumps(safe, sort_keys=True, separators=(",", ":"))
    return text if len(text) <= MAX_BYTES else None


def _without_secret_values(manifest: Object) -> Object:
    """The manifest with a Secret's values blank. To remove a key, a later apply needs only its name."""
    if not traits_of_object(manifest).secrets:
        return manifest
    sections = (name for name in ("data", "stringData") if isinstance(manifest.get(name), dict))
    return {**manifest, **{name: dict.fromkeys(given(manifest[name]), "") for name in sections}}


def _says_the_same(one: Object, other: Object) -> bool:
    """Whether two manifests list the same. The namespace does not count, as the annotation may leave it out."""
    one, other = (without_metadata(without_annotation(declared(each)), "namespace") for each in (one, other))
    # A null lists nothing. An empty mapping does: `emptyDir: {}` has to go when it is dropped.
    return all(each.stored in (ABSENT, None) and each.wanted in (ABSENT, None) for each in differences(one, other))
