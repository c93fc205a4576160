"""Keeps sensitive integers off Helm's command line.

Only --set gives a template an integer: a number from a file becomes a float. A float below one million prints like
the integer, as does a string of its digits. So a sensitive integer is passed in the values file, in the one of these
two forms that the chart renders correctly.
"""

from __future__ import annotations

import base64
import re
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from functools import reduce
from operator import getitem

from .._compare import Steps
from .._errors import KubeError
from .assignments import WholeNumber, as_key, assigned
from .program import HelmError
from .sensitive import SecretContent, map_leaves
from .values import Values

# A template prints this float as 1e+06.
SMALLEST_EXPONENT_FLOAT = 1_000_000
BASE64_WORD = re.compile(r"(?:[A-Za-z0-9+/]{4})+(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?")

# Returns the manifest and the hooks for these values.
Render = Callable[[Values], str]


def conceal_sensitive_integers(values: Values, render: Render) -> Values:
    """Returns `values` with `file_integers` set. Calls `render` only if there are integers."""
    if values.file_integers is not None:
        return values
    candidates = values.find_integers()
    sensitive = _select_sensitive(values, candidates, render) if candidates else {}
    if not sensitive:
        return values._replace(file_integers={})
    as_floats = _try_render(values._replace(file_integers=sensitive), render)
    as_strings = None
    if as_floats is None or any(abs(number) >= SMALLEST_EXPONENT_FLOAT for number in sensitive.values()):
        strings = {path: str(number) for path, number in sensitive.items()}
        as_strings = _try_render(values._replace(file_integers=strings), render)
    forms = {path: _choose_form(path, number, as_floats, as_strings) for path, number in sensitive.items()}
    return values._replace(file_integers=forms)


def _select_sensitive(values: Values, candidates: dict[Steps, int], render: Render) -> dict[Steps, int]:
    """Those that have a credential's key, or that the chart puts into a Secret."""
    probes = candidates
    try:
        rendered = render(values._replace(file_integers=candidates))
    except HelmError as error:
        # A template may need an integer, as `gt .Values.port 1024` does. Dummy numbers can go on the command line.
        probes = {path: _make_dummy(number, index) for index, (path, number) in enumerate(candidates.items())}
        given = values.given
        for path, dummy in probes.items():
            given = assigned(given, path, WholeNumber(dummy))
        try:
            rendered = render(values._replace(given=given, file_integers={}))
        except HelmError:
            raise error from None
    secrets = SecretContent({"manifest": rendered})
    leaves = map_leaves(values.given, lambda leaf: leaf)
    return {
        path: number
        for path, number in candidates.items()
        if reduce(getitem, path, leaves).has_credential_key or secrets.contains(str(probes[path]))
    }


def _make_dummy(number: int, index: int) -> int:
    """It is about as large as `number`, and so is likely to pass the same range checks."""
    return int(10 ** (len(str(abs(number))) - 1)) + 37 + index


def _try_render(values: Values, render: Render) -> str | None:
    with suppress(HelmError):
        return _decode_base64(render(values))
    return None


def _choose_form(path: Steps, number: int, as_floats: str | None, as_strings: str | None) -> int | str:
    """`as_floats` and `as_strings` are the output for each form, or None if there is none."""
    float_works = as_floats is not None and not _is_misprinted(number, as_floats)
    string_works = as_strings is not None and not _is_misprinted(number, as_strings)
    # `toYaml` and `int` print a large float's digits. `toYaml` would quote a string.
    float_count = _count_digits(number, as_floats or "")
    prints_all_digits = float_count >= max(1, _count_digits(number, as_strings or ""))
    if float_works and (abs(number) < SMALLEST_EXPONENT_FLOAT or prints_all_digits or as_strings is None):
        return number
    if string_works and not float_count:
        return str(number)
    raise KubeError(
        f"set_values gives {as_key(path)} a sensitive integer, which Helm accepts only on its command line, and the "
        "chart renders neither a float nor a string in the same way. Give it with `value_type: string`, or in values."
    )


def _count_digits(number: int, text: str) -> int:
    return len(re.findall(rf"(?<!\d){number:d}(?!\d)", text))


def _is_misprinted(number: int, text: str) -> bool:
    """Go prints the float 12300000 as 1.23e+07, and the float 8080 with %d as %!d(float64=8080)."""
    mantissa, _, exponent = f"{Decimal(repr(float(number))).normalize():e}".partition("e+")
    has_exponent = abs(number) >= SMALLEST_EXPONENT_FLOAT and f"{mantissa}e+{exponent:0>2}" in text
    return has_exponent or bool(re.search(rf"%!\w\(\w+={number:d}\)", text))


def _decode_base64(text: str) -> str:
    """Returns `text`, followed by the decoded content of each word in it that may be base64."""
    decoded = (base64.b64decode(word).decode(errors="replace") for word in BASE64_WORD.findall(text))
    return "\n".join([text, *decoded])
