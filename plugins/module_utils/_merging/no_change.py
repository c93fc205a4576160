"""Whether an apply surely changes nothing, so that it need not be sent. If that cannot be told, the answer is no."""

from __future__ import annotations

from typing import Any

from .._compare import same
from .fields import Fields, places


def is_applied(stored: Any, wanted: Any, listed: Fields) -> bool:
    """Whether the last apply listed exactly these fields, and they still have these values, in this order."""
    found = places(stored, listed)
    if not found:
        return same(stored, wanted)
    if isinstance(stored, dict) and isinstance(wanted, dict):
        wanted_places = sorted(wanted)
    elif isinstance(stored, list) and isinstance(wanted, list) and len(stored) == len(wanted):
        wanted_places = list(range(len(wanted)))
    else:
        return False
    if sorted(found.values()) != [[place] for place in wanted_places]:
        return False
    return all(is_applied(stored[place], wanted[place], listed[step]) for step, (place,) in found.items())
