"""A private folder, as for the credentials that Helm must read. It goes, and Helm stops, however the task ends."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

# A cancelled job kills our process with no chance to clean up. This program is then left, and its input ends.
WATCHDOG = """
import contextlib, os, shutil, signal, sys
running = [0, *map(int, sys.stdin)][-1]
if running:
    with contextlib.suppress(OSError):
        os.kill(running, signal.SIGTERM)
os.read(int(sys.argv[2]), 1)
shutil.rmtree(sys.argv[1])
"""


class PrivateFolder:
    def __init__(self, inside: Path | None = None) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="kube-api-task-", dir=inside))
        # The watchdog removes the folder only once every process that has `in_use` open has ended.
        last_user_ended, self.in_use = os.pipe()
        self._watchdog = subprocess.Popen(
            [sys.executable, "-IS", "-c", WATCHDOG, str(self.path), str(last_user_ended)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=[last_user_ended],
            start_new_session=True,
        )
        os.close(last_user_ended)

    def write(self, name: str, text: str) -> Path:
        file = self.path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch(0o600)
        file.write_text(text, encoding="utf-8")
        return file

    def stop_if_we_die(self, pid: int) -> None:
        """0 stands for no process."""
        if self._watchdog.stdin:
            os.write(self._watchdog.stdin.fileno(), f"{pid}\n".encode())

    def close(self) -> None:
        shutil.rmtree(self.path)
        self._watchdog.kill()
        self._watchdog.communicate()
        os.close(self.in_use)
