"""What all plugins ask of the controller: its context, the run's memory, the command line and the log."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ansible import constants
from ansible import context as command_line
from ansible.errors import AnsibleError
from ansible.utils.display import Display

from ...module_utils._context import Context
from .._run_memory import RunMemory, compute_keyed_digest


@contextmanager
def without_verbose_log() -> Iterator[None]:
    display = Display()
    # From 2.17, the log file has a level of its own.
    levels = {name: getattr(display, name) for name in ("verbosity", "log_verbosity") if hasattr(display, name)}
    vars(display).update(dict.fromkeys(levels, 0))
    try:
        yield
    finally:
        vars(display).update(levels)


def controller_context(loader: Any) -> Context:
    """The context of a task on the controller. Its folder is the playbook's, where a local module would start."""

    def decrypt(encrypted: bytes) -> bytes | None:
        try:
            return bytes(loader._vault.decrypt(encrypted))
        except AnsibleError:
            return None

    directory = Path(loader.get_basedir()).absolute()
    return Context(dict(os.environ), directory, run_memory(), place=compute_keyed_digest(), decrypt=decrypt)


def run_memory() -> RunMemory:
    # Ansible makes this folder for each run, with mode 0700, and removes it on exit.
    return RunMemory(Path(constants.DEFAULT_LOCAL_TMP))  # type: ignore[attr-defined]


def is_check_run() -> bool:
    return bool(command_line.CLIARGS.get("check"))


def loader_of(plugin: Any) -> Any:
    return plugin._loader
