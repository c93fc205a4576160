"""Copies files and folders from a container. Nothing that a pod sends is trusted."""

from __future__ import annotations

import os
import re
import shutil
import stat
import tarfile
import tempfile
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import IO

from .._errors import KubeError
from .._http.client import Client
from .commands import Container, Exit, quoted
from .digests import BLOCK, PERMISSIONS, digest

# GNU tar exits with 1 after these warnings about files in use, although the archive is valid.
IN_USE = re.compile(
    r"tar: .*: (file changed as we read it|File shrank by .*|File removed before we read it|socket ignored)"
)


def download(container: Container, src: str, local: Path, *, into_folder: bool) -> list[str]:
    """Returns the paths that were written."""
    with tempfile.TemporaryFile() as fetched:
        if container.is_folder(src):
            return _folder(container, src, local, fetched)
        # These commands follow symbolic links, because the files of a mounted ConfigMap are all links.
        is_regular = f"[ -f {quoted(src)} ] || {{ echo 'it is neither a folder nor a regular file' >&2; exit 1; }}"
        lines = [f"stat -Lc %a {quoted(src)}", is_regular, f"cat {quoted(src)}"]
        container.check(container.run_script(lines, f"read {src}", fetched), f"read {src}")
        mode = int(fetched.readline(8), 8)
        path = local / PurePosixPath(src).name if into_folder or local.is_dir() else local
        return [str(path)] if _write_file(container.pod.client, fetched, mode, path) else []


def _folder(container: Container, src: str, root: Path, fetched: IO[bytes]) -> list[str]:
    client = container.pod.client
    ended = container.run_script([f"cd {quoted(src)}", "LC_ALL=C tar cf - ."], f"read {src}", fetched)
    if _was_in_use(ended):
        client.warn(f"Files of {src} changed while they were fetched: {ended.stderr}")
    else:
        container.check(ended, f"read {src}")
    written = []
    with tarfile.open(fileobj=fetched, mode="r:") as archive:
        for path, member in _destinations(client, archive, root).items():
            if (
                _make_folder(client, member.mode, path)
                if member.isdir()
                else _write_file(client, _content(archive, member), member.mode, path)
            ):
                written.append(str(path))
    return written


def _was_in_use(ended: Exit) -> bool:
    return ended.code == 1 and bool(ended.stderr) and all(map(IN_USE.fullmatch, ended.stderr.splitlines()))


def _destinations(client: Client, archive: tarfile.TarFile, root: Path) -> dict[Path, tarfile.TarInfo]:
    """Where each file and folder of the archive belongs. Checks all of them before anything is written."""
    destinations = {}
    for member in archive:
        name = PurePosixPath(member.name)
        path = root / name
        folder = path if member.isdir() else path.parent
        if name.is_absolute() or ".." in name.parts or not folder.resolve().is_relative_to(root):
            raise KubeError(f"Refusing to copy: the pod sent {member.name!r}, which would land outside {root}.")
        if member.isdir() or member.isfile() or member.islnk():
            destinations[path] = member
        else:
            client.warn(f"{member.name!r} is a link or a special file, and was not copied.")
    return destinations


def _make_folder(client: Client, mode: int, path: Path) -> bool:
    if path.is_dir():
        return False
    if not client.dry_run:
        # The owner gets all rights, since the folder's files still have to be written.
        path.mkdir(mode & PERMISSIONS | stat.S_IRWXU, parents=True)
        client.report.wrote_to(path, reply_lost=False)
    return True


def _write_file(client: Client, content: IO[bytes], mode: int, path: Path) -> bool:
    """Writes the file if it differs, and returns whether it did. A link at the path is replaced, not followed."""
    start, mode = content.tell(), mode & PERMISSIONS
    if exists := path.is_file() and not path.is_symlink():
        present = path.stat().st_mode & PERMISSIONS
        # An existing file gains no permission, except that whoever may read it may come to run it. For example, a
        # local 600 and a pod's 755 give 700.
        mode &= present | (present & 0o444) >> 2
        with path.open("rb") as file:
            if mode == present and digest(file) == digest(content):
                return False
    if not client.dry_run:
        content.seek(start)
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            staged = Path(folder, "file")
            with os.fdopen(os.open(staged, os.O_WRONLY | os.O_CREAT, mode), "wb") as file:
                shutil.copyfileobj(content, file, BLOCK)
            if exists:
                # os.open() has applied the umask, which is meant only for new files.
                staged.chmod(mode)
                with suppress(OSError):
                    os.chown(staged, path.stat().st_uid, path.stat().st_gid)
            staged.replace(path)
        client.report.wrote_to(path, reply_lost=False)
    return True


def _content(archive: tarfile.TarFile, member: tarfile.TarInfo) -> IO[bytes]:
    try:
        content = archive.extractfile(member)
    except (KeyError, RecursionError):
        content = None
    if content is None:
        raise KubeError(f"The pod sent {member.name!r} as a hard link to something that it did not send.")
    return content
