"""What a manifest asks of its object."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from enum import Enum, auto
from typing import Any, NamedTuple

from .._kinds.kinds import KindTraits
from .._objects import Object, given, without
from .last_applied import declared

# The lists in which the server stores two items with the same key, although its apply refuses them. Each has the fields
# of its key, with their defaults.
REPEATABLE_LISTS: dict[str, dict[str, object]] = {
    "env": {"name": ""},
    "hostAliases": {"ip": ""},
    "imagePullSecrets": {"name": ""},
    "ports": {"containerPort": None, "port": None, "protocol": "TCP"},
    "secrets": {"name": ""},
}


class Extent(Enum):
    """How much of its object a document describes."""

    # It has only a name, and only makes sure that the object exists.
    NAME = auto()
    # It has only metadata, and may remove only metadata that our last apply listed.
    METADATA = auto()
    # Its content has keys with nothing after them, as after a template's empty loop. It may not empty the object.
    BLANK_CONTENT = auto()
    WHOLE = auto()


class Wanted(NamedTuple):
    # The manifest in the form that is sent to the server's apply.
    body: Object
    extent: Extent = Extent.WHOLE
    # The manifest with its explicit nulls, which remove a field whoever set it. None if it has no such null.
    with_meant_nulls: Object | None = None
    # The top-level fields of content. With BLANK_CONTENT they have no value, and the refusal names them.
    blank_sections: tuple[str, ...] = ()
    # The option take_over: whether to remove all that the tools wrote, and which other managers' fields to remove.
    takes_over_tools: bool = False
    takes_over_managers: tuple[str, ...] = ()
    is_custom: bool = False

    @property
    def repeated_keys(self) -> list[str]:
        return [] if self.is_custom else list(_repeated_keys(self.body.get("spec", self.body)))


def extent_of(manifest: Object, with_meant_nulls: Object | None, live: Object | None, traits: KindTraits) -> Extent:
    sections = traits.content_of(manifest)
    if given(sections) or traits.content_of(with_meant_nulls or {}):
        return Extent.WHOLE
    if sections:
        return Extent.BLANK_CONTENT
    rest = without(declared(manifest), "apiVersion", "kind", "metadata")
    if not (rest or given(without(declared(manifest)["metadata"], "name", "namespace"))):
        return Extent.NAME
    return Extent.METADATA if traits.needs_content and traits.content_of(live or {}) else Extent.WHOLE


def _repeated_keys(value: Any, name: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for key, each in value.items():
            # A CRD's schema is large, and has no such list.
            if key != "openAPIV3Schema":
                yield from _repeated_keys(each, key)
    elif isinstance(value, list):
        items = [each for each in value if isinstance(each, dict)]
        counts = Counter(_keys_of(each, REPEATABLE_LISTS[name]) for each in items if name in REPEATABLE_LISTS)
        yield from (f"{name} {keys}" for keys, count in counts.items() if count > 1)
        for each in items:
            yield from _repeated_keys(each)


def _keys_of(item: Object, defaults: dict[str, object]) -> str:
    return "/".join(str(value) for key, default in defaults.items() if (value := item.get(key) or default) is not None)
