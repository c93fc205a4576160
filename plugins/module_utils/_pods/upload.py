"""Copies files and folders to a container. They are unpacked in a temporary folder, and moved once all have arrived."""

from __future__ import annotations

import io
import os
import re
import secrets
import tarfile
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from .._errors import KubeError
from .commands import Container, as_script, quoted
from .digests import PERMISSIONS, digest

# The local path for each path in the pod.
Paths = dict[PurePosixPath, Path]
FOLDER, LINK, FILE, OTHER = "folder", "link", "file", "other"
FILE_TYPE_FUNCTION = f"""file_type() {{
    if [ -L "$1" ]; then printf '{LINK}%s\\0' "$(readlink "$1")"
    elif [ -d "$1" ]; then printf '{FOLDER}\\0'
    elif [ -f "$1" ] && [ -r "$1" ]; then printf '{FILE}\\0'
    else printf '{OTHER}%s\\0' "$([ ! -e "$1" ] || echo +)"
    fi
}}"""
UNPACK = [
    """trap 'rm -rf "$stage"' EXIT""",
    "trap 'exit 1' HUP INT TERM PIPE",
    'mkdir -p "$stage"',
    'cd "$stage"',
    # The flag o ignores the archive's owners. Without it, tar fails for a root user that lacks CAP_CHOWN.
    "tar xmpof -",
    "sh -e finish",
]
# How many file names go in one command. All of them could exceed the limit on arguments, and one command for each
# would crash a shell at about 100,000 lines.
BATCH = 200


class UploadOptions(NamedTuple):
    """How local files are read, and which of their attributes are copied."""

    open: Callable[[Path], IO[bytes]] = lambda path: path.open("rb")
    # The mode bits that are copied.
    permissions: int = PERMISSIONS
    # Whether the owner and group are copied, where the container's user may change them.
    keeps_owner: bool = False

    def mode_of(self, path: Path) -> int:
        return path.lstat().st_mode & self.permissions


def upload(container: Container, source: Path, name: str, dest: str, options: UploadOptions) -> list[str]:
    """Returns the paths that were written. `name` is what a single file is called if `dest` is a folder."""
    remote = PurePosixPath("/", dest.lstrip("/"))
    into_folder = container.is_folder(dest)
    if source.is_dir():
        paths = {remote / path.relative_to(source): path for path in _tree(source)}
        # A folder that exists keeps its owner and mode.
        paths = paths if into_folder else {remote: source, **paths}
    else:
        paths = {remote / name if into_folder or dest.endswith("/") else remote: source}
    file_types = _file_types_in_pod(container, paths)
    paths = _differing(container, paths, file_types, options)
    if paths and not container.pod.client.dry_run:
        stage = f"{os.path.commonpath([each.parent for each in paths])}/.kube-api-{secrets.token_hex(8)}"
        with tempfile.TemporaryFile() as archive:
            _pack(paths, file_types, options, archive)
            lines = [f"stage={quoted(stage)}", *UNPACK]
            ended = container.run_script(lines, f"write {dest}", io.BytesIO(), to_write=archive)
            container.check(ended, f"write {dest}")
    return list(map(str, paths))


def _tree(root: Path) -> Iterator[Path]:
    """Everything under a folder, parents first. Links are not followed, and what cannot be read raises."""
    for path in sorted(root.iterdir()):
        if not path.is_socket():
            yield path
        if _file_type(path) == FOLDER:
            yield from _tree(path)


def _file_type(path: Path) -> str:
    if path.is_symlink():
        return f"{LINK}{path.readlink()}"
    return FOLDER if path.is_dir() else FILE if path.is_file() else OTHER


def _file_types_in_pod(container: Container, paths: Paths) -> dict[PurePosixPath, str]:
    lines = [f'for path in {batch}; do file_type "$path"; done' for batch in _batches(list(paths))]
    output = container.output_of([FILE_TYPE_FUNCTION, *lines], "look at the files")
    return dict(zip(paths, os.fsdecode(output).split("\0")))


def _differing(
    container: Container, paths: Paths, file_types: dict[PurePosixPath, str], options: UploadOptions
) -> Paths:
    for name, path in paths.items():
        if file_types[name] != OTHER and (file_types[name] == FOLDER) != (_file_type(path) == FOLDER):
            raise KubeError(f"Refusing to copy {path} over {name}: one is a folder and the other is not.")
    same = {name for name, path in paths.items() if file_types[name] == _file_type(path) != OTHER}
    files = [name for name in paths if name in same and file_types[name] == FILE]
    for name, (mode, sha256) in zip(files, _modes_and_digests(container, files)):
        with options.open(paths[name]) as file:
            if options.mode_of(paths[name]) != mode & PERMISSIONS or digest(file) != sha256:
                same.remove(name)
    return {name: path for name, path in paths.items() if name not in same}


def _modes_and_digests(container: Container, files: list[PurePosixPath]) -> list[tuple[int, str]]:
    if not files:
        return []
    lines = [f"{command} {batch}" for command in ("stat -c %a", "sha256sum") for batch in _batches(files)]
    *modes, sums = container.output_of(lines, "compare the files").decode(errors="replace").split("\n", len(files))
    # sha256sum starts a line with a backslash if the file's name contains one.
    digests = re.findall(r"^\\?([0-9a-f]{64}) ", sums, re.MULTILINE)
    if not len(files) == len(modes) == len(digests):
        raise KubeError(f"Could not compare the files in {container.pod}: stat or sha256sum gave an odd answer.")
    return [(int(mode, 8), each) for mode, each in zip(modes, digests)]


def _batches(names: list[PurePosixPath]) -> list[str]:
    return [quoted(*names[start : start + BATCH]) for start in range(0, len(names), BATCH)]


def _pack(paths: Paths, file_types: dict[PurePosixPath, str], options: UploadOptions, into: IO[bytes]) -> None:
    """In the archive the files are called 0, 1, 2 and so on, since tar programs differ on unusual names.

    Its last member is the script `finish`, which moves each file to its real path.
    """
    finish, last_steps = [], []
    with tarfile.open(fileobj=into, mode="w") as archive:
        for number, (name, path) in enumerate(paths.items()):
            if _file_type(path) == FOLDER:
                finish.append(f"mkdir -p {quoted(name)}")
                # The last steps run in reverse, so chmod comes before chown gives the folder away.
                if options.keeps_owner:
                    last_steps.append(_try_chown(_owner_of(path), name))
                last_steps.append(f"chmod {options.mode_of(path):o} {quoted(name)}")
                continue
            # This makes tarfile store a hard link as a full file, since the link's other name may not be copied.
            archive.inodes.clear()  # type: ignore[attr-defined]
            member = archive.gettarinfo(path, str(number))
            member.mode &= options.permissions
            with options.open(path) if member.isfile() else io.BytesIO() as content:
                member.size = content.seek(0, io.SEEK_END)
                content.seek(0)
                archive.addfile(member, content)
            if file_types[name].startswith(LINK):
                # If the link in the pod points to a folder, mv would put the file inside that folder.
                finish.append(f"rm {quoted(name)}")
            if options.keeps_owner:
                finish.append(_try_chown(_owner_of(path), number))
            elif file_types[name] == FILE and member.isfile():
                finish.append(_try_chown(f'"$(stat -c %u:%g {quoted(name)})"', number))
            finish.append(f"mv -f {number} {quoted(name)}")
        script = as_script([*finish, *reversed(last_steps)])
        member = tarfile.TarInfo("finish")
        member.size = len(script)
        archive.addfile(member, io.BytesIO(script))
    into.seek(0)


def _owner_of(path: Path) -> str:
    status = path.lstat()
    return f"{status.st_uid}:{status.st_gid}"


def _try_chown(owner: str, name: object) -> str:
    return f"chown -h {owner} {quoted(name)} 2>/dev/null || :"
