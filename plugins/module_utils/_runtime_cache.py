"""Imports the runtime from a private cache directory, on the controller and on managed hosts.

Ansible compiles a collection's code anew in each process, and uploads it anew for each task. Here each version of the
runtime has a directory, named by the hash of its sources, with their archive and the bytecode of each imported module.
A file that is missing, damaged or another user's is not used, and is written again.

A host executes this file before it has the runtime, so it imports only the standard library.
"""

from __future__ import annotations

import hashlib
import json
import marshal
import os
import sys
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib.machinery import ModuleSpec
from importlib.util import MAGIC_NUMBER
from pathlib import Path
from types import CodeType, ModuleType

ARCHIVE_NAME = "sources.json.z"
# A version that has not been used for this many seconds is removed.
RETENTION_SECONDS = 7 * 24 * 3600
CHECKSUM_BYTES = 4
# Each module's source by its path below the package, without the suffix, such as "_http/client".
Sources = dict[str, str]


def hash_archive(archive: bytes) -> str:
    return hashlib.sha256(archive).hexdigest()[:32]


def pack_sources(sources: Sources) -> bytes:
    return zlib.compress(json.dumps(sources, sort_keys=True).encode(), 9)


def unpack_sources(archive: bytes) -> Sources:
    return dict(json.loads(zlib.decompress(archive)))


class CacheDirectory:
    """The directory of one version. If no location is writable, reads find nothing and writes are dropped."""

    def __init__(self, version: str) -> None:
        self._version = version
        self._paths = [root / version for root in _list_cache_roots()]

    def read(self, name: str) -> bytes | None:
        for directory in self._paths:
            with suppress(OSError), (directory / name).open("rb") as file:
                if _is_private(os.fstat(file.fileno())):
                    data = file.read()
                    if data[:CHECKSUM_BYTES] == self._compute_checksum(name, data[CHECKSUM_BYTES:]):
                        return data[CHECKSUM_BYTES:]
        return None

    def write(self, name: str, content: bytes) -> bool:
        """Replaces the file atomically, so that a concurrent task reads either all of it or none."""
        for directory in self._paths:
            draft = directory / f"{name}.{os.urandom(8).hex()}"
            try:
                _make_private_directory(directory)
                with open(draft, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                    file.write(self._compute_checksum(name, content) + content)
                draft.replace(directory / name)
            except OSError:
                with suppress(OSError):
                    draft.unlink()
            else:
                return True
        return False

    def mark_as_used(self) -> None:
        for directory in self._paths:
            with suppress(OSError):
                os.utime(directory)

    def _compute_checksum(self, name: str, content: bytes) -> bytes:
        seed = zlib.crc32(f"{self._version}/{name}".encode() + MAGIC_NUMBER)
        return zlib.crc32(content, seed).to_bytes(CHECKSUM_BYTES, "big")


def _list_cache_roots() -> Iterator[Path]:
    """Yields the user's cache, and a directory for users without a writable home, such as `nobody`."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))  # noqa: PTH111 (pathlib may raise)
    with suppress(OSError):
        # sudo may keep the calling user's HOME.
        if cache.is_absolute() and (cache if cache.exists() else cache.parent).stat().st_uid == os.geteuid():
            yield cache / "kube.api"
    yield Path(os.environ.get("TMPDIR") or "/tmp", f"kube.api.{os.geteuid()}")


def _is_private(status: os.stat_result) -> bool:
    return status.st_uid == os.geteuid() and not status.st_mode & 0o022


def _make_private_directory(directory: Path) -> None:
    """Creates a version's directory if it is missing or not private, and then removes the expired versions."""
    root = directory.parent
    root.mkdir(0o700, parents=True, exist_ok=True)
    if root.lstat().st_uid != os.geteuid():
        raise PermissionError(root)
    with suppress(FileNotFoundError):
        if _is_private(directory.lstat()) and directory.is_dir():
            return
        directory.rename(root / f"discarded-{os.urandom(8).hex()}")
    root.chmod(0o700)
    directory.mkdir(0o700, exist_ok=True)
    import shutil

    for other in root.iterdir():
        with suppress(OSError):
            if other.name.startswith("discarded-") or time.time() - other.stat().st_mtime > RETENTION_SECONDS:
                shutil.rmtree(other)


class CachedImporter:
    """Finds and loads the modules below `package`. `read_sources` is called only if some bytecode is missing."""

    def __init__(self, package: str, cache: CacheDirectory, read_sources: Callable[[], Sources]) -> None:
        self._prefix, self._cache, self._read_sources = f"{package}.", cache, read_sources
        self._sources: Sources | None = None

    def install(self) -> None:
        self._cache.mark_as_used()
        sys.meta_path.insert(0, self)

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        if not name.startswith(self._prefix) or not (code := self._get_code(name.removeprefix(self._prefix))):
            return None
        is_package = code.co_filename.endswith("/__init__.py")
        return ModuleSpec(name, self, loader_state=code, is_package=is_package)  # type: ignore[arg-type]

    def create_module(self, _: ModuleSpec) -> None:
        """Python creates the default module."""

    def exec_module(self, module: ModuleType) -> None:
        exec(module.__spec__.loader_state, vars(module))  # type: ignore[union-attr]

    def _get_code(self, name: str) -> CodeType | None:
        file_name = f"{name}.{sys.implementation.cache_tag}.bytecode"
        if bytecode := self._cache.read(file_name):
            code: CodeType = marshal.loads(bytecode)
            return code
        self._sources = self._sources or self._read_sources()
        for path in (name.replace(".", "/"), f"{name.replace('.', '/')}/__init__"):
            if path in self._sources:
                code = compile(self._sources[path], f"kube/api/module_utils/{path}.py", "exec", dont_inherit=True)
                self._cache.write(file_name, marshal.dumps(code))
                return code
        return None


def install_archive(package: str, version: str, archive: bytes) -> tuple[bool, bool]:
    """Makes `package` importable on a host, from `archive` or, if that is empty, from the cache.

    Returns whether that succeeded, and whether the cache now has the archive.
    """
    cache = CacheDirectory(version)
    is_cached = not archive or cache.write(ARCHIVE_NAME, archive)
    archive = archive or cache.read(ARCHIVE_NAME) or b""
    if hash_archive(archive) != version:
        return False, False
    # The archive stays in memory, so the task does not depend on the directory any more.
    CachedImporter(package, cache, lambda: unpack_sources(archive)).install()
    return True, is_cached
