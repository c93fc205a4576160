"""Times in the form of RFC 3339, as Kubernetes writes them."""

from __future__ import annotations

import re
from datetime import datetime, timezone

# Also takes what people type: a space for the T, no seconds, UTC for Z, and a zone with no colon.
TIME = re.compile(r"(\d{4}-\d\d-\d\d)[Tt ](\d\d:\d\d)(:\d\d)?(?:\.(\d+))? ?([Zz]|UTC|[-+]\d\d:?\d\d)")


def now() -> datetime:
    return datetime.now(timezone.utc)


def format_time(moment: datetime, precision: str = "auto") -> str:
    return moment.isoformat(timespec=precision).replace("+00:00", "Z")


def parse_time(text: str) -> datetime:
    """Raises ValueError unless the text is a time with its zone."""
    return datetime.fromisoformat(standard_form(text, microseconds=True).replace("Z", "+00:00"))


def standard_form(text: str, *, microseconds: bool = False) -> str:
    """The same time as the server wants it. Some fields demand exactly six digits after the seconds."""
    match = TIME.fullmatch(text.strip())
    if not match:
        raise ValueError("not a time with its zone")
    day, minutes, seconds, fraction, zone = match.groups(default="")
    if microseconds:
        fraction = fraction.ljust(6, "0")[:6]
    fraction = f".{fraction}" if fraction else ""
    zone = f"{zone[:3]}:{zone[-2:]}" if zone[0] in "+-" else "Z"
    return f"{day}T{minutes}{seconds or ':00'}{fraction}{zone}"
