"""The runtime's sources on the controller: imported through the cache, and packed for managed hosts."""

from __future__ import annotations

import os
from functools import cache
from pathlib import Path

from ..module_utils._runtime_cache import (
    ARCHIVE_NAME,
    CachedImporter,
    CacheDirectory,
    Sources,
    hash_archive,
    pack_sources,
)

SOURCE_DIRECTORY = Path(__file__).absolute().parent.parent / "module_utils"


def install_cached_importer() -> None:
    """The collection's own directory must stay as installed, and Ansible's loader would take 110 ms to compile it."""
    package = f"{__package__.rpartition('.')[0]}.module_utils"
    CachedImporter(package, _get_cache(), _read_sources).install()


def get_archive() -> bytes:
    if not (archive := _get_cache().read(ARCHIVE_NAME)):
        archive = pack_sources(_read_sources())
        _get_cache().write(ARCHIVE_NAME, archive)
    return archive


@cache
def _get_cache() -> CacheDirectory:
    """Hashes the files' metadata, which is faster than their content, as each ad-hoc command pays for it."""
    statuses = [(path, (status := os.stat(path)).st_ctime_ns, status.st_size) for path in _list_files()]  # noqa: PTH116
    return CacheDirectory(hash_archive(repr(statuses).encode()))


def _read_sources() -> Sources:
    start = len(str(SOURCE_DIRECTORY)) + 1
    return {path[start:].removesuffix(".py"): Path(path).read_text(encoding="utf-8") for path in _list_files()}


def _list_files() -> list[str]:
    return sorted(
        f"{directory}/{name}"
        for directory, _, names in os.walk(SOURCE_DIRECTORY)
        for name in names
        if name.endswith(".py")
    )
