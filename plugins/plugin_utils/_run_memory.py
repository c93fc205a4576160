"""The run's memory on the controller: a log for each topic, which only this run's processes can decrypt.

A task appends its changes as one record, and a worker reads each record once. So a write does not get slower as the
topic grows.
"""

from __future__ import annotations

import fcntl
import hashlib
import hmac
import marshal
import multiprocessing
import os
import struct
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from ..module_utils._memory import Changes, Memory, Notes, Stored, apply_changes, digest

# Python gives each main process a random key, which its workers inherit. No file holds it.
RUN_KEY = hashlib.sha256(b"kube.api" + multiprocessing.current_process().authkey).digest()
CIPHER = AESGCM(RUN_KEY)
# A record starts with its nonce and the length of its ciphertext.
HEADER = struct.Struct("12sI")
# A log with this many records is rewritten as one, which each new worker reads faster.
MAX_RECORDS = 50
PREFIX = "kube.api-"


@dataclass
class _Log:
    """What this process has read of a topic's file."""

    # The header of the first record, which changes when the file is rewritten.
    first_header: bytes = b""
    offset: int = 0
    record_count: int = 0
    stored: Stored = field(default_factory=dict)


_logs: dict[Path, _Log] = {}
_logs_lock = threading.Lock()


def compute_keyed_digest(*facts: object) -> str:
    """Returns a digest that is stable within the run, and that no managed host can compute."""
    return hmac.new(RUN_KEY, digest(*facts).encode(), "sha256").hexdigest()[:32]


@dataclass(frozen=True)
class RunMemory(Memory):
    folder: Path

    def topics(self) -> list[str]:
        return [path.stem.removeprefix(PREFIX) for path in self.folder.glob(f"{PREFIX}*.notes")]

    def load(self, topic: str) -> Notes:
        return Notes(self.read(topic))

    def read(self, topic: str) -> Stored:
        with _logs_lock:
            return dict(_read_log(self._path(topic, "notes")).stored)

    def save(self, topic: str, changes: Changes) -> None:
        path = self._path(topic, "notes")
        with _locked(self._path(topic, "saving")), _logs_lock:
            log = _read_log(path)
            if log.record_count < MAX_RECORDS:
                with path.open("ab") as file:
                    # A task that was killed may have left a partial record.
                    file.truncate(log.offset)
                    file.write(_encode_record(changes))
                return
            stored, draft = dict(log.stored), self._path(topic, "draft")
            apply_changes(stored, changes)
            draft.write_bytes(_encode_record(dict(stored)))
            # Readers take no lock, so they must find either the old file or the new one.
            draft.replace(path)

    def turn(self, topic: str) -> AbstractContextManager[object]:
        return _locked(self._path(topic, "turn"))

    def _path(self, topic: str, ending: str) -> Path:
        return self.folder / f"{PREFIX}{topic}.{ending}"


def _encode_record(changes: Changes) -> bytes:
    nonce = os.urandom(12)
    ciphertext = CIPHER.encrypt(nonce, marshal.dumps(changes), None)
    return HEADER.pack(nonce, len(ciphertext)) + ciphertext


def _read_log(path: Path) -> _Log:
    """Reads the complete records that this process has not read yet."""
    with suppress(FileNotFoundError), path.open("rb") as file:
        first_header = file.read(HEADER.size)
        if path not in _logs or _logs[path].first_header != first_header:
            _logs[path] = _Log(first_header)
        log = _logs[path]
        file.seek(log.offset)
        while len(header := file.read(HEADER.size)) == HEADER.size:
            nonce, length = HEADER.unpack(header)
            if len(ciphertext := file.read(length)) < length:
                break
            apply_changes(log.stored, marshal.loads(CIPHER.decrypt(nonce, ciphertext, None)))
            log.offset, log.record_count = file.tell(), log.record_count + 1
        return log
    return _Log()


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    with path.open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        try:
            yield
        finally:
            # Unlock explicitly: a connection's helper process may have inherited the file, and would keep the lock.
            fcntl.flock(file, fcntl.LOCK_UN)
