"""The files that a task or a plugin on the controller names."""

from __future__ import annotations

import base64
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ..module_utils._context import Context
from ..module_utils._errors import KubeError
from ..module_utils._input.arguments import spellings
from ..module_utils._input.charts import is_parsed_by_helm
from ..module_utils._input.file_options import Chart
from ..module_utils._input.files import exists, is_encrypted, read_stored
from ..module_utils._input.options import Option
from ..module_utils._objects import Object, given
from ..module_utils._task.task import Operation
from ._ansible_core.controller import without_verbose_log

Finder = Callable[[str], "str | None"]


def with_files_found(context: Context, operation: Operation, arguments: Object, find: Finder) -> Context:
    """The context with the place at which Ansible's search finds each relative path of the arguments."""
    relative = [path for _, path in _paths(operation, arguments) if path[0] not in "/~"]
    # Ansible logs what it searches for, and a password may have been given where a path belongs.
    with without_verbose_log():
        return context._replace(found=given({path: find(path) for path in relative}))


def encrypted_files(context: Context, operation: Operation, arguments: Object) -> list[bytes]:
    """The content of the encrypted files that the task will open. An unreadable file is left for the task to report."""
    files: list[Path] = []
    for option, written in _paths(operation, arguments):
        with suppress(KubeError, OSError):
            path = context.locate(written)
            found = option.files_at(path, arguments)
            files += [file for file in found if is_parsed_by_helm(file, path)] if isinstance(option, Chart) else found
    return [file.read_bytes() for file in files if is_encrypted(file)]


def files_to_send(context: Context, operation: Operation, arguments: Object) -> Object:
    """For `remote_src: false`: where each path leads on the controller, and the content there. A folder has None."""
    found: dict[str, str] = {}
    contents: dict[str, str | None] = {}
    for option, written in _paths(operation, arguments):
        located = context.locate(written)
        path = _without_two_dots(located)
        # A missing file is listed too, so that the host's own does not stand in for it.
        found[written] = str(path)
        if not exists(located):
            continue
        if path.is_dir():
            contents[str(path)] = None
        for file in option.files_at(path, arguments):
            contents[str(file)] = base64.b64encode(read_stored(file, str(file))).decode()
    return {"found": found, "contents": contents}


def _without_two_dots(path: Path) -> Path:
    """The host gets no links, so each `..` is resolved here: after a link, it means the parent of the link's target.

    The rest of the path stays as it is, since a file's name may become a key.
    """
    result = Path()
    for part in path.parts:
        result = Path(os.path.realpath(result)).parent if part == ".." else result / part
    return result


def _paths(operation: Operation, arguments: Object) -> list[tuple[Option, str]]:
    """Some options take a path or a document's text. Only the search tells which, as any text may be a file's name."""
    names = spellings(operation.declared)
    given_options = [(operation.declared[names[key]], arguments[key]) for key in arguments.keys() & names.keys()]
    return [
        (option, path)
        for option, value in given_options
        for path in option.paths_in(value)
        if path.strip() and "\0" not in path
    ]
