"""A chart's content on the disk, and its files that Vault has encrypted.

Helm stores a chart's files in the release. So only those that it parses are opened. Any other, such as the values of
another stage, stays encrypted.
"""

from __future__ import annotations

import hashlib
import os
import shutil
from contextlib import suppress
from pathlib import Path

from .._context import Context
from .._errors import KubeError
from .._input.charts import CHART_TOO_LARGE, MAX_CHART_BYTES, chart_files, is_parsed_by_helm
from .._input.documents import parse_documents
from .._input.files import VAULT_HEADER, as_text, read_bytes
from .._input.limits import UnreadableError
from .._memory import digest
from .sensitive import list_leaves

# It stands for the hash of an encrypted file, as Vault gives other bytes each time for the same content.
ENCRYPTED = "encrypted"


class ChartContent:
    """Of a folder or an archive. If nothing is encrypted, each file is read only once."""

    def __init__(self, context: Context, chart: Path) -> None:
        self._chart = chart
        self._hashes = {file: _hash_or_mark(file) for file in chart_files(chart)}
        encrypted = [file for file, its_hash in self._hashes.items() if its_hash == ENCRYPTED]
        self.opened = {
            file: read_bytes(context, file, str(file)) for file in encrypted if is_parsed_by_helm(file, chart)
        }

    @property
    def digest(self) -> str:
        return digest([(os.path.relpath(file, self._chart), its_hash) for file, its_hash in self._hashes.items()])

    def secret_values(self) -> list[str]:
        """Those from each values.yaml that was encrypted."""
        texts = []
        for file, content in self.opened.items():
            if file.name == "values.yaml":
                # Helm reports a file that is not YAML.
                with suppress(KubeError):
                    for values in parse_documents(as_text(content, str(file)), str(file)):
                        texts += [str(leaf.value) for leaf in list_leaves(values)]
        return texts

    def copy_to(self, destination: Path) -> None:
        """The copy has the opened files in plain."""
        for file in self._hashes:
            copy = destination / file.relative_to(self._chart)
            copy.parent.mkdir(parents=True, exist_ok=True)
            if file in self.opened:
                copy.write_bytes(self.opened[file])
            elif file.is_file() and os.access(file, os.R_OK):
                shutil.copyfile(file, copy)
            else:
                # Helm reports a file that it cannot read.
                copy.symlink_to(file)


def _hash_or_mark(file: Path) -> str:
    content = bytes_of(file)
    return ENCRYPTED if content.startswith(VAULT_HEADER) else hashlib.sha256(content).hexdigest()


def bytes_of(file: Path) -> bytes:
    """It is empty for a file that cannot be read. Helm reports that."""
    with suppress(OSError):
        if file.is_file():
            if file.stat().st_size > MAX_CHART_BYTES:
                raise UnreadableError(str(file), CHART_TOO_LARGE)
            return file.read_bytes()
    return b""
