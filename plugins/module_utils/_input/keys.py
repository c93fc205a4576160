"""The keys of a ConfigMap or a Secret, from text, files and env files, read as `kubectl create` reads them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from .._context import Context
from .._errors import KubeError
from .._objects import Object
from .files import existing, files_under, read_bytes, read_text
from .limits import UnreadableError
from .mistyped import not_a_string

KEY = re.compile(r"(?!\.\Z|\.\.)[-._a-zA-Z0-9]{1,253}")
LINE_END = re.compile(r"\r\n?|\n")
VARIABLE = re.compile(r"[-._a-zA-Z][-._a-zA-Z0-9]*")
FULL_LINE_OF_BASE64 = re.compile(r"[A-Za-z0-9+/]{60,}")
LAST_LINE_OF_BASE64 = re.compile(r"([A-Za-z0-9]{4})*[A-Za-z0-9]{2}[A-Za-z0-9=]=")
USE_FILES = "A value of several lines belongs in files or data"


class Item(NamedTuple):
    key: str
    value: bytes
    # Where the item came from, in words that are safe to show in a message.
    source: str


def from_text(data: Object) -> Iterator[Item]:
    for key, value in data.items():
        check_key(key, "data")
        if not isinstance(value, str):
            raise not_a_string(f"data.{key}", value)
        yield Item(key, value.encode(errors="surrogateescape"), "data")


def from_file(context: Context, given_path: str, option: str, *, is_secret: bool) -> Iterator[Item]:
    """A file gives one key. A folder gives one for each regular file in it, without those of its subfolders."""
    key, has_key, location = given_path.rpartition("=")
    if not location.strip() or (has_key and not key) or "=" in key:
        raise KubeError("Each of files must be a path, or KEY=path. Neither part may be blank, or hold another =.")
    path = existing(context, location, option, may_be_secret=is_secret)
    if has_key and path.is_dir():
        raise UnreadableError(location, "it is a folder, so it cannot have one key")
    for file in regular_files_in(path) if path.is_dir() else [path]:
        yield Item(key or file.name, read_bytes(context, file, str(file)), str(file))


def from_env_file(context: Context, given_path: str, option: str, *, is_secret: bool) -> Iterator[Item]:
    """Quotes and spaces are part of a value. A name alone takes its value from the environment."""
    source = f"env_file {given_path}"
    lines = LINE_END.split(read_text(context, existing(context, given_path, option, may_be_secret=is_secret), source))
    for number, line in enumerate(lines, 1):
        name, has_value, value = line.lstrip().partition("=")
        if name.startswith("#") or not (name or has_value):
            continue
        if not VARIABLE.fullmatch(name):
            raise UnreadableError(source, f"line {number} is not NAME=value")
        # If a value has several lines, the later ones would become keys, and a Secret's keys are not masked.
        if is_secret and not has_value and name not in context.environment:
            problem = f"line {number} is neither NAME=value nor the name of a variable that is set"
            raise UnreadableError(source, f"{problem}. {USE_FILES}")
        if is_secret and _continues_on_later_lines(value, lines[number:]):
            raise UnreadableError(source, f"the value in line {number} goes on in the next. {USE_FILES}")
        text = value if has_value else context.environment.get(name, "")
        yield Item(name, text.encode(errors="surrogateescape"), f"{given_path}, line {number}")


def by_key(items: list[Item]) -> dict[str, bytes]:
    seen: dict[str, Item] = {}
    for item in items:
        check_key(item.key, item.source)
        if (earlier := seen.setdefault(item.key, item)) is not item:
            raise KubeError(f"The key {item.key} comes from both {earlier.source} and {item.source}. Keep one.")
    return {key: item.value for key, item in seen.items()}


def check_key(key: str, source: str) -> None:
    # The error does not quote the key. In YAML such as {password:hunter2}, the missing space puts the value in the key.
    if not KEY.fullmatch(key):
        raise KubeError(f"A key from {source} is not valid: it may hold only letters, digits, -, _ and '.'.")


def _continues_on_later_lines(value: str, later_lines: list[str]) -> bool:
    """Whether a later line closes the value's quote, or the next is the end of its base64, such as `c2VjcmV0cw==`."""
    quote = value[:1]
    if quote in ("'", '"') and value.count(quote) == 1:
        return any(line.rstrip().endswith(quote) and line.count(quote) % 2 for line in later_lines)
    following = later_lines[0].strip() if later_lines else ""
    # A line in capitals, such as `API=`, is more likely an empty variable.
    is_last_line = LAST_LINE_OF_BASE64.fullmatch(following) and not following.isupper()
    return bool(FULL_LINE_OF_BASE64.fullmatch(value) and is_last_line)


def regular_files_in(folder: Path) -> list[Path]:
    return sorted(each for each in files_under(folder, recursive=False) if each.is_file() and not each.is_symlink())
