"""Where a task runs. Inside Ansible's worker, the process's own environment and folder are not the task's."""

from __future__ import annotations

import base64
import hashlib
import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from ._memory import Memory
from ._playbook import Caller, PlaybookScan
from ._progress import Progress


class Context(NamedTuple):
    environment: Mapping[str, str]
    # Where relative paths start.
    folder: Path
    memory: Memory
    # Where Ansible's search has found each relative path, as in a role's files folder.
    found: Mapping[str, str] = {}
    # A keyed digest of the task's host, user and `environment` keyword. Other hosts cannot compute it.
    place: str = ""
    caller: Caller = Caller()
    # Call it only before the task's first write: on a remote host it may stop the task, which is then sent again.
    scan_playbook: Callable[[], PlaybookScan] = PlaybookScan
    # Whether the playbook reads the result, through `register` or `_task.result`.
    is_registered: bool = True
    # Whether the result stays behind in a file, as with `async` and `poll: 0`.
    is_left_in_a_file: bool = False
    # Whether the task itself says `check_mode: true`, in a run without --check.
    has_own_check_mode: bool = False
    # Gives the plain content of a file that Vault has encrypted, or None if it cannot.
    decrypt: Callable[[bytes], bytes | None] = lambda _: None
    progress: Progress = Progress()

    @property
    def reveals_secrets(self) -> bool:
        """Whether a write may return them: only to later tasks, and never into a file."""
        return self.is_registered and not self.is_left_in_a_file

    def locate(self, written: str) -> Path:
        """The file that a task means by this path."""
        if written in self.found:
            return Path(self.found[written])
        return self.folder / self.without_tilde(written)

    def without_tilde(self, written: str) -> str:
        if written.partition("/")[0] == "~" and "HOME" in self.environment:
            return self.environment["HOME"] + written[1:]
        return os.path.expanduser(written)  # noqa: PTH111 (pathlib raises for an unknown user)

    def for_a_module(self, encrypted: list[bytes]) -> dict[str, Any]:
        """What a module cannot find out in its own process.

        It has no Vault password, so the `encrypted` files are decrypted for it here.
        """
        opened = {_digest(each): self.decrypt(each) for each in encrypted}
        return {
            "found": self.found,
            "place": self.place,
            "caller": self.caller,
            "is_left_in_a_file": self.is_left_in_a_file,
            "is_registered": self.is_registered,
            "has_own_check_mode": self.has_own_check_mode,
            "opened": {
                digest: base64.b64encode(plain).decode() for digest, plain in opened.items() if plain is not None
            },
        }


def module_context(known: dict[str, Any], memory: Memory) -> Context:
    """The reverse of Context.for_a_module()."""
    opened = {digest: base64.b64decode(plain) for digest, plain in known["opened"].items()}
    return process_context(memory)._replace(
        found=known["found"],
        place=known["place"],
        caller=Caller.from_json(known["caller"]),
        is_registered=known["is_registered"],
        is_left_in_a_file=known["is_left_in_a_file"],
        has_own_check_mode=known["has_own_check_mode"],
        decrypt=lambda encrypted: opened.get(_digest(encrypted)),
    )


def process_context(memory: Memory) -> Context:
    return Context(dict(os.environ), _get_working_directory(), memory)


def _get_working_directory() -> Path:
    """A `become` user may be unable to enter the login user's directory, and no program could be started there."""
    with suppress(OSError):
        if os.access(directory := Path.cwd(), os.R_OK | os.X_OK):
            return directory
    home = os.environ.get("HOME", "")
    return Path(home if os.access(home, os.R_OK | os.X_OK) else "/")


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
