"""A command's output as a local file, which appears whole or not at all."""

from __future__ import annotations

import os
from contextlib import closing
from pathlib import Path
from typing import IO

from .._context import Context
from .._errors import KubeError
from .._private_folder import PrivateFolder
from .commands import Container, Exit


def destination(context: Context, dest: str) -> Path:
    """The file that `dest` names, past any links. A folder or a device such as /dev/null must not be replaced."""
    path = Path(os.path.realpath(context.locate(dest)))
    is_special = os.path.exists(path) and not path.is_file()  # noqa: PTH110 (pathlib raises for a bad path)
    if is_special or dest.endswith("/"):
        raise KubeError(f"dest must name a regular file, and {dest} does not.")
    return path


def run_into_file(container: Container, command: list[str], stdin: IO[bytes] | None, path: Path) -> Exit:
    """Replaces the file if the command succeeds and all its output has arrived."""
    try:
        # The folder is beside the file, because a rename is atomic only within one file system.
        with closing(PrivateFolder(inside=path.parent)) as folder:
            staged = folder.write(path.name, "")
            with staged.open("r+b") as output:
                ended = container.run_wrapped(command, stdin, output)
                if ended.code:
                    return ended
                output.flush()
                os.fsync(output.fileno())
            staged.replace(path)
            return ended
    except OSError as error:
        raise KubeError(f"Could not write a file in {path.parent}: {error.strerror}.") from None
