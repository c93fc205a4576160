"""Reads unquoted YAML scalars by kubectl's rules, which are neither YAML 1.1's nor 1.2's."""

from __future__ import annotations

import math
import re
from typing import Any

WORDS: dict[str, bool | None] = {
    **dict.fromkeys(("y", "Y", "yes", "Yes", "YES", "on", "On", "ON", "true", "True", "TRUE"), True),
    **dict.fromkeys(("n", "N", "no", "No", "NO", "off", "Off", "OFF", "false", "False", "FALSE"), False),
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
}
INTEGER = re.compile(r"[-+]?(?:0[xX][0-9a-fA-F]+|0[bB][01]+|0[oO][0-7]+|(?P<octal>0[0-7]*)|[1-9][0-9]{0,19})")
FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
NOT_FINITE = re.compile(r"[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)")
STRAY_UNDERSCORE = re.compile(r"(?<![0-9])_|_(?![0-9])")
DECIMAL = re.compile(r"\s*[-+]?[0-9]{1,19}\s*")
INT64 = 2**63


def resolve(text: str) -> Any:
    """The value of an unquoted scalar: `yes` is True, and `0755` is 493. Raises ValueError for infinity and NaN."""
    if text in WORDS:
        return WORDS[text]
    if text[0] not in "+-.0123456789" or (text[0] == "." and STRAY_UNDERSCORE.search(text)):
        return text
    if NOT_FINITE.fullmatch(text):
        raise ValueError("infinity and NaN have no JSON form")
    digits = text.replace("_", "")
    if match := INTEGER.fullmatch(digits):
        integer = int(digits, 8 if match["octal"] else 0)
        if -INT64 <= integer < (INT64 if text[0] == "+" else 2 * INT64):
            return integer
    return number(digits) if FLOAT.fullmatch(digits) and math.isfinite(float(digits)) else text


def number(text: str) -> int | float:
    """As in kubectl, a whole number such as 1.0 becomes the integer 1."""
    value = float(text)
    return int(value) if value.is_integer() and abs(value) < INT64 else value


def whole_number(value: Any) -> Any:
    """Turns "3" and 3.0 into 3. Any value that is not a whole number is returned unchanged."""
    is_whole = DECIMAL.fullmatch(value) if isinstance(value, str) else isinstance(value, float) and value.is_integer()
    return int(value) if is_whole else value


def boolean(text: str) -> bool | None:
    """The meaning of text such as "yes", "0" or "False", from a survey or a variable. None if it is no boolean."""
    word = text.strip().lower()
    return {"1": True, "0": False}.get(word, WORDS.get(word))
