"""Servers as child processes that do not outlive their parent."""

import ctypes
import random
import signal
import socket
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

PR_SET_PDEATHSIG = 1


def free_port() -> int:
    """Returns a port below the ephemeral range, so that no outgoing connection takes it before the server binds it."""
    while True:
        port = random.SystemRandom().randrange(10_000, 32_768)
        with socket.socket() as probe, suppress(OSError):
            probe.bind(("127.0.0.1", port))
            return port


def exit_on_sigterm() -> None:
    """Turns a polite kill into an exception, so that `with` blocks clean up."""
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))


class Server:
    def __init__(self, command: Sequence[object], log: Path) -> None:
        self._command = [str(word) for word in command]
        self.name = Path(self._command[0]).name
        self._log = log
        self.start()

    def start(self) -> None:
        with self._log.open("ab") as log:
            self._process = subprocess.Popen(
                self._command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, preexec_fn=_die_with_parent
            )

    def stop(self) -> None:
        # Nothing that they hold is worth a graceful shutdown, which can take a minute.
        self._process.kill()
        self._process.wait()

    def check_running(self) -> None:
        if (exit_code := self._process.poll()) is not None:
            raise RuntimeError(f"{self.name} exited with code {exit_code}:\n{self.read_log_tail()}")

    def read_log_tail(self) -> str:
        return self._log.read_text(errors="replace")[-3000:]


def _die_with_parent() -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
