"""The files that a task names."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO

from .._context import Context
from .limits import MAX_BYTES, TOO_LARGE, UnreadableError

STRUCTURED_TEXT = re.compile(r"\A\s*[\[{]|\n|: ")
VAULT_HEADER = b"$ANSIBLE_VAULT;"
DER_HEADERS = (b"\x30\x81", b"\x30\x82")
PLAIN_PATH = re.compile(r"(?=.*[./])[\w ./~@,+-]{1,200}")


def read_stored(path: Path, source: str) -> bytes:
    """The bytes as they are on the disk, even if Vault has encrypted them."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise UnreadableError(source, str(error.strerror).lower()) from None
    if len(data) > MAX_BYTES:
        raise UnreadableError(source, TOO_LARGE)
    return data


def read_bytes(context: Context, path: Path, source: str) -> bytes:
    data = read_stored(path, source)
    plain = context.decrypt(data) if data.startswith(VAULT_HEADER) else data
    if plain is None:
        why = "that needs its password, and works only for a file on the controller, as with remote_src: false"
        raise UnreadableError(source, f"it is encrypted with Vault, and could not be opened: {why}")
    return plain


def read_text(context: Context, path: Path, source: str) -> str:
    return as_text(read_bytes(context, path, source), source)


def as_text(data: bytes, source: str) -> str:
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeError:
        raise UnreadableError(source, "it is not UTF-8 text; save it as UTF-8") from None


def as_pem(data: bytes, source: str) -> str:
    """Only the PEM blocks matter, and they are ASCII. The comments around them may be in any encoding."""
    if data.startswith(DER_HEADERS):
        raise UnreadableError(source, "it is in DER form. Convert it to PEM, as with `openssl x509 -inform der`")
    return data.decode(json.detect_encoding(data), errors="replace")


def captured_text(file: IO[bytes]) -> str:
    """What a program has printed into this file."""
    file.seek(0)
    return file.read().decode(errors="replace")


def is_encrypted(path: Path) -> bool:
    """Whether Vault has encrypted the file. A pipe is not checked, as reading it would use up its content."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(len(VAULT_HEADER)) == VAULT_HEADER
    return False


def files_under(folder: Path, *, recursive: bool) -> Iterator[Path]:
    """Links are followed. If two paths lead to one directory, as with `current -> prod`, only the first counts."""
    visited = set()
    for parent, subfolders, names in os.walk(folder, onerror=refuse_directory, followlinks=True):
        real_path = os.path.realpath(parent)
        if real_path in visited:
            subfolders.clear()
            continue
        visited.add(real_path)
        subfolders[:] = sorted(subfolders) if recursive else []
        yield from (Path(parent, name) for name in names)


def read_file(context: Context, given_path: str | Path, option: str) -> str:
    return read_text(context, existing(context, given_path, option), f"{option} {given_path}")


def read_pem(context: Context, given_path: str | Path, option: str) -> str:
    source = f"{option} {given_path}"
    return as_pem(read_bytes(context, existing(context, given_path, option), source), source)


def existing(context: Context, given_path: str | Path, option: str, *, may_be_secret: bool = False) -> Path:
    """Raises if the file is missing. The error quotes only what looks like a path, as other text may be a secret."""
    path = context.locate(str(given_path))
    if not exists(path):
        if PLAIN_PATH.fullmatch(str(given_path)) and not may_be_secret:
            raise UnreadableError(f"{option} {given_path}", "no such file exists where the task runs")
        raise UnreadableError(option, "it must name a file, but no such file exists where the task runs")
    return path


def file_named(context: Context, text: str, option: str) -> Path | None:
    """The file that an option names, or None if the option holds the document itself."""
    is_document = STRUCTURED_TEXT.search(text) and not exists(context.locate(text))
    return None if is_document else existing(context, text, option)


def exists(path: Path) -> bool:
    return os.path.exists(path)  # noqa: PTH110 (pathlib raises for too long a name, or a folder that is closed to us)


def refuse_directory(error: OSError) -> None:
    raise UnreadableError(error.filename, str(error.strerror).lower())
