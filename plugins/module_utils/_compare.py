"""Comparing JSON values. `differences` walks the two trees, and the rest ask questions about what it finds."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any, NamedTuple, Union

# Keys of mappings, and positions in lists.
Steps = tuple[Union[str, int], ...]
# The value of a key that a mapping does not have. None would be a null that it does have.
ABSENT: Any = object()


class Difference(NamedTuple):
    steps: Steps
    stored: Any
    wanted: Any

    @property
    def where(self) -> str:
        return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in self.steps).removeprefix(".")


def same(one: Any, other: Any) -> bool:
    # To Python, 1 equals True.
    return one == other and json.dumps(one, sort_keys=True) == json.dumps(other, sort_keys=True)


def differences(stored: Any, wanted: Any, *, into_lists: bool = True, at: Steps = ()) -> Iterator[Difference]:
    """Each place at which the two values differ. Lists of different lengths differ as a whole."""
    if same(stored, wanted):
        return
    if isinstance(stored, dict) and isinstance(wanted, dict):
        for key in {**stored, **wanted}:
            yield from differences(
                stored.get(key, ABSENT), wanted.get(key, ABSENT), into_lists=into_lists, at=(*at, key)
            )
    elif into_lists and isinstance(stored, list) and isinstance(wanted, list) and len(stored) == len(wanted):
        for index, (one, other) in enumerate(zip(stored, wanted)):
            yield from differences(one, other, at=(*at, index))
    else:
        yield Difference(at, stored, wanted)


def unmet(stored: Any, wanted: Any, *, into_lists: bool = True) -> Iterator[Difference]:
    """The differences in which something wanted is not stored.

    The stored mappings may have more keys. A wanted null, {} or [] matches a missing field, as the server drops those.
    """
    for each in differences(stored, wanted, into_lists=into_lists):
        nothing_either_way = each.stored in (ABSENT, None) and each.wanted in (None, {}, [])
        if each.wanted is not ABSENT and not nothing_either_way:
            yield each


def contains(stored: Any, wanted: Any) -> bool:
    return not any(unmet(stored, wanted))
