"""Comparing files by their content."""

from __future__ import annotations

import hashlib
from typing import IO

BLOCK = 1024 * 1024
# Mode bits beyond these would let a pod plant a setuid program.
PERMISSIONS = 0o777


def digest(file: IO[bytes]) -> str:
    sha256 = hashlib.sha256()
    while block := file.read(BLOCK):
        sha256.update(block)
    return sha256.hexdigest()
