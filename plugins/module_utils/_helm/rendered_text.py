"""Compares a release's stored text with a new rendering, apart from the lines that vary even with the same inputs."""

from __future__ import annotations

import re
from collections import Counter, defaultdict

from .manifest import SOURCE_COMMENT, format_record
from .program import HelmError
from .rendering import Renderer

# Two generated certificates have some lines in common, and may differ in length. So each counts as one line.
PEM_BLOCK = re.compile(r"-----BEGIN [A-Z ]+-----[\sA-Za-z0-9+/=]+-----END")


def has_subcharts(text: str) -> bool:
    return any("/charts/" in template for template in _lines_by_template(text))


def differs_only_by_chance(stored: str, rendered: str, renderer: Renderer) -> bool:
    """A line that differs between two new renderings shows no edit. A generated password is one.

    The second rendering is of an install on an empty cluster. So it also reveals the lines that depend on `lookup`,
    the revision or `IsUpgrade`.
    """
    if stored == rendered:
        return True
    try:
        again = renderer.first_install()
    except HelmError:
        # A template may insist on what `lookup` finds.
        again = format_record(renderer.next_record())
    old, new, other = map(_lines_by_template, (stored, rendered, again))
    return all(_has_the_steady_lines(old[name], new[name], other[name]) for name in {*old, *new})


def _has_the_steady_lines(stored: list[str], rendered: list[str], again: list[str]) -> bool:
    counts, other_counts = Counter(rendered), Counter(again)
    steady = {line for line in counts if counts[line] == other_counts[line]}
    old, new = ([line for line in lines if line in steady] for lines in (stored, rendered))
    return old == new and len(stored) in (len(rendered), len(again))


def _lines_by_template(text: str) -> defaultdict[str, list[str]]:
    lines, template = defaultdict(list), ""
    for line in PEM_BLOCK.sub(lambda block: "".join(block[0].split()), text).splitlines():
        if line.startswith(SOURCE_COMMENT):
            template = line
        elif line.strip() not in ("", "---"):
            lines[template].append(line.rstrip())
    return lines
