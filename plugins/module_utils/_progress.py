"""Says what a long task is waiting for, while it lasts."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from ._errors import printable

# The seconds until the first line, and between two looks at what the task is doing.
PAUSE = 5.0
# An unchanged line is shown again at every so many looks, which is within a minute.
LOOKS_PER_REPEAT = 10
LONGEST_LINE = 400
# Gives a line about one activity, or None if there is nothing to say. It is called from another thread.
Describe = Callable[[], "str | None"]


class Progress:
    """Without `show` it does nothing, as on a remote host. Nor does it describe anything before the first pause."""

    def __init__(self, show: Callable[[str], None] | None = None, pause: float = PAUSE) -> None:
        self._show, self._pause, self._started = show, pause, time.monotonic()
        self._activities: list[Describe] = []
        self._thread: threading.Thread | None = None
        self._lock, self._is_over = threading.Lock(), threading.Event()

    @contextmanager
    def of(self, describe: Describe) -> Iterator[None]:
        """The block is an activity of the task. If there are several, the one that began last is shown."""
        with self._lock:
            self._activities.append(describe)
            if self._show and not self._thread:
                self._thread = threading.Thread(target=self._show_lines, args=[self._show], daemon=True)
                self._thread.start()
        try:
            yield
        finally:
            self._activities.remove(describe)

    def close(self) -> None:
        with self._lock:
            self._is_over.set()

    def _show_lines(self, show: Callable[[str], None]) -> None:
        shown, looks_since = None, 0
        while not self._is_over.wait(self._pause - (time.monotonic() - self._started) % self._pause):
            line, looks_since = self._line(), looks_since + 1
            with self._lock:
                if line and not self._is_over.is_set() and (line != shown or looks_since >= LOOKS_PER_REPEAT):
                    show(printable(line)[:LONGEST_LINE])
                    shown, looks_since = line, 0

    def _line(self) -> str | None:
        for describe in reversed(self._activities.copy()):
            # The activity may have ended meanwhile and closed its files. No such fault may disturb the task.
            with suppress(Exception):
                if line := describe():
                    return line
        return None


def and_more(count: int) -> str:
    """The end of a line that names only the first of several objects."""
    return f"; and {count} more {'object' if count == 1 else 'objects'}" if count else ""
