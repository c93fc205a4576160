"""Compares a container's requests and limits, which the server stores in its own spelling: 0.5 becomes 500m."""

from __future__ import annotations

import re
from fractions import Fraction

from .._compare import Difference

FACTORS = {
    "m": Fraction(1, 1000),
    **{suffix: Fraction(1000**power) for power, suffix in enumerate(("", "k", "M", "G", "T"))},
    **{suffix: Fraction(1024**power) for power, suffix in enumerate(("Ki", "Mi", "Gi", "Ti"), 1)},
}
# The usual spellings. The server is asked about any other.
QUANTITY = re.compile(rf"([0-9]+(?:\.[0-9]+)?)({'|'.join(FACTORS)})")


def is_only_respelled(difference: Difference) -> bool:
    """For built-in kinds only. A custom object keeps the text that it was given."""
    if difference.steps[-3:-1] not in (("resources", "requests"), ("resources", "limits")):
        return False
    stored = _amount(difference.stored)
    return stored is not None and stored == _amount(difference.wanted)


def _amount(quantity: object) -> Fraction | None:
    found = QUANTITY.fullmatch(str(quantity))
    return Fraction(found[1]) * FACTORS[found[2]] if found else None
