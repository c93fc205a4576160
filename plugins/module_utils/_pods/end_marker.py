"""The end marker, which proves that a script ran to completion and that all its output arrived.

If the API server loses its connection to the node, it reports exit code 0. So a wrapper shell prints a random marker
with the script's exit code, and then exits with WRAPPER_EXIT_CODE. That status is sent after both output streams have
closed, so it also covers stderr, and output that a background process writes after the marker.
"""

from __future__ import annotations

import re
import secrets
from typing import IO

WRAPPER_EXIT_CODE = 99
MARKER_BYTES, EXIT_CODE_DIGITS = 16, 3


class MarkedOutput:
    """Forwards a wrapper's stdout to `output`, without the marker. `exit_code` is None until the marker arrives."""

    def __init__(self, output: IO[bytes]) -> None:
        self.exit_code: int | None = None
        self._output, self._buffer = output, b""
        self._marker = secrets.token_hex(MARKER_BYTES)
        self._pattern = re.compile(rb"%b(\d{%d})" % (self._marker.encode(), EXIT_CODE_DIGITS))

    def wrap_script(self, lines: list[str]) -> list[str]:
        print_marker = f'printf {self._marker}%0{EXIT_CODE_DIGITS}d "$code"'
        return [
            # The wrapper must survive a signal to its process group, as from `kill 0`. The subshell resets the traps.
            "trap : HUP INT QUIT TERM USR1 USR2",
            # The wrapper's own messages, such as "Killed", must not appear in the script's stderr.
            "exec 3>&2 2>/dev/null",
            # A shell parses up to the closing parenthesis before it runs anything, so a truncated script does nothing.
            *("(", "exec 2>&3 3>&-", "set -e", *lines, ")"),
            "code=$?",
            # printf fails with EAGAIN if the script has left the pipe full and in non-blocking mode.
            f"for attempt in 1 2 3 4 5; do {print_marker} && break; sleep 1; done",
            f"exit {WRAPPER_EXIT_CODE}",
        ]

    def write(self, chunk: bytes) -> None:
        """The marker may span two chunks, so the last bytes are buffered until the next call or flush()."""
        data = self._buffer + chunk
        if match := self._pattern.search(data):
            self.exit_code, data = int(match[1]), data[: match.start()] + data[match.end() :]
        buffer_size = len(self._marker) + EXIT_CODE_DIGITS if self.exit_code is None else 0
        split_index = max(0, len(data) - buffer_size)
        self._buffer = data[split_index:]
        self._output.write(data[:split_index])

    def flush(self) -> None:
        self._output.write(self._buffer)
        self._buffer = b""

    def tell(self) -> int:
        return self._output.tell()
