"""The rules of a chart's .helmignore. They differ from .gitignore's, above all in what `!` means."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

FILE_NAME = ".helmignore"
DEFAULT_RULE = "templates/.?*"
# The syntax of Go's filepath.Match: a character class, an escaped character, or any other character.
GLOB_TOKEN = re.compile(r"\[(\^?)((?:\\.|[^\\\]])+)\]|\\?(.)")
CLASS_RANGE = re.compile(r"\\?(.)(?:-\\?(.))?")
WILDCARDS = {"*": "[^/]*", "?": "[^/]"}


class Rule(NamedTuple):
    pattern: re.Pattern[str]
    is_negated: bool
    directories_only: bool
    matches_basename: bool

    def ignores(self, name: str, *, is_directory: bool) -> bool:
        """`name` is a path in the chart. A negated rule ignores everything that it does not match."""
        subject = name.rpartition("/")[2] if self.matches_basename else name
        matches = (is_directory or not self.directories_only) and bool(self.pattern.fullmatch(subject))
        return matches != self.is_negated


def read_rules(chart: Path) -> list[Rule]:
    """Helm itself reports a file that it cannot read, and an invalid rule."""
    text = ""
    with suppress(OSError):
        if (chart / FILE_NAME).is_file():
            text = os.fsdecode((chart / FILE_NAME).read_bytes()).removeprefix("\ufeff")
    lines = [line.strip() for line in text.split("\n")]
    return [_parse_rule(line) for line in [*lines, DEFAULT_RULE] if line and not line.startswith("#")]


def _parse_rule(line: str) -> Rule:
    glob = line.removeprefix("!").removesuffix("/")
    return Rule(
        pattern=re.compile(GLOB_TOKEN.sub(_translate_token, glob.removeprefix("/"))),
        is_negated=line.startswith("!"),
        directories_only=line.endswith("/"),
        matches_basename="/" not in glob,
    )


def _translate_token(token: re.Match[str]) -> str:
    negation, members, character = token.groups()
    if not members:
        return WILDCARDS.get(token[0]) or re.escape(character)
    ranges = [(low, high or low) for low, high in CLASS_RANGE.findall(members)]
    # Go accepts a reversed range such as z-a, which matches nothing.
    alternatives = [f"[{re.escape(low)}-{re.escape(high)}]" for low, high in ranges if low <= high]
    any_member = "|".join(alternatives) or "(?!)"
    return f"(?!{any_member})(?s:.)" if negation else f"(?:{any_member})"
