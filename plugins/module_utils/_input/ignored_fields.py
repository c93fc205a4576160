"""The option `ignore_fields`: fields that something other than the manifest controls, and that are never drift."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any, NamedTuple, Union

from .._compare import ABSENT, Steps
from .._errors import KubeError
from .._objects import Object, dig

PLAIN_KEY = r"""[^.\[\]{}*?/\s'"]+"""
SEGMENT = re.compile(
    rf"""(?:\A|(?<!\A)\.)(?P<key>{PLAIN_KEY}) | \[(?P<quote>['"])(?P<quoted_key>.+?)(?P=quote)\]"""
    r"""| (?<!\A)\[(?: \* | (?P<index>[0-9]{1,9}) | name=(?P<name>[^\]'"]+) )\]""",
    re.VERBOSE,
)


class ItemSelector(NamedTuple):
    """`[0]`, `[name=main]`, or with neither field `[*]`."""

    item_index: int | None = None
    name: str | None = None

    def matches(self, index: int, item: Any) -> bool:
        return self.item_index in (None, index) and self.name in (None, dig(item, "name"))


Path = tuple[Union[str, ItemSelector], ...]


def parse_path(text: str, source: str = "path") -> Path:
    segments = list(SEGMENT.finditer(text))
    if not text or "".join(each[0] for each in segments) != text:
        raise KubeError(
            f"{source} must be a path such as spec.replicas, webhooks[*].failurePolicy, "
            f"spec.containers[name=main].image or metadata.labels['a.b/c'], not {text!r}."
        )
    return tuple(
        each["key"] or each["quoted_key"] or ItemSelector(int(each["index"]) if each["index"] else None, each["name"])
        for each in segments
    )


def format_path(steps: Steps) -> str:
    """The inverse of parse_path(), so that a reported field can be copied into `ignore_fields`."""
    segments = (
        f".{step}" if isinstance(step, str) and re.fullmatch(PLAIN_KEY, step) else f"[{step!r}]" for step in steps
    )
    return "".join(segments).removeprefix(".")


def select_ignored_paths(ignore_fields: Sequence[Object], obj: Object) -> list[Path]:
    """The paths of the items that match the kind, name and namespace of `obj`."""
    return [
        parse_path(item["path"])
        for item in ignore_fields
        if item["kind"].lower() == obj["kind"].lower()
        and all(item.get(key) in (None, dig(obj, "metadata", key)) for key in ("name", "namespace"))
    ]


def copy_ignored_fields(desired: Object, live: Object, paths: Sequence[Path]) -> Object:
    """`desired`, with the value of `live` at each path. Omitting a field instead would make an apply remove it."""
    for path in paths:
        desired = _copy_field(desired, live, path, in_list=False)
    return desired


def _copy_field(desired: Any, live: Any, path: Path, *, in_list: bool) -> Any:
    """A list may be replaced as a whole. So with `in_list`, a field is copied even if `desired` lacks it."""
    if desired is ABSENT and not (in_list and live is not ABSENT):
        return ABSENT
    if not path:
        if in_list or not (isinstance(desired, dict) and isinstance(live, dict)):
            return live
        return {key: _copy_field(value, live[key], (), in_list=False) for key, value in desired.items() if key in live}
    segment, rest = path[0], path[1:]
    if isinstance(segment, ItemSelector):
        if not isinstance(desired, list):
            return desired
        return _copy_items(desired, live if isinstance(live, list) else [], segment, rest)
    fields = {} if desired is ABSENT else desired
    if not isinstance(fields, dict):
        return desired
    live_value = live.get(segment, ABSENT) if isinstance(live, dict) else ABSENT
    value = _copy_field(fields.get(segment, ABSENT), live_value, rest, in_list=in_list)
    fields = {key: each for key, each in {**fields, segment: value}.items() if each is not ABSENT}
    # Without its only field, a mapping that `live` lacks would still differ.
    return fields if fields or (desired is not ABSENT and live is not ABSENT) else ABSENT


def _copy_items(desired: list[Any], live: list[Any], selector: ItemSelector, path: Path) -> list[Any]:
    """Items are paired by `name`, or else by index. The selector's index is that in `live`."""
    if not path and selector == ItemSelector():
        return live
    names = [dig(item, "name") for item in live]
    items = []
    for index, item in enumerate(desired):
        name = dig(item, "name")
        if name is None or names[index : index + 1] == [name]:
            live_index = index
        else:
            live_index = names.index(name) if name in names else len(live)
        live_item = live[live_index] if live_index < len(live) else ABSENT
        # A missing item is drift, and is restored with all its fields, unless the path ends at the item itself.
        is_selected = selector.matches(live_index, item) and not (path and live_item is ABSENT)
        items.append(_copy_field(item, live_item, path, in_list=True) if is_selected else item)
    return [item for item in items if item is not ABSENT]
