"""Streams the files that Helm loads from a chart's directory or archive."""

from __future__ import annotations

import io
import tarfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO

from .._input.charts import CHART_TOO_LARGE, MAX_CHART_BYTES, chart_files, is_packed_subchart
from .._input.limits import UnreadableError

MAX_SUBCHART_DEPTH = 30
NOT_A_CHART = "a chart must be a directory, or an archive from `helm package`"

# A file's path in the chart, and its content.
Member = tuple[str, bytes]


def iter_members(chart: Path, source: str, *, unpack_subcharts: bool = False) -> Iterator[Member]:
    """With `unpack_subcharts`, a packed subchart's files have paths such as `charts/a.tgz/values.yaml`."""
    reader = _Reader(source)
    members = reader.iter_directory(chart) if chart.is_dir() else reader.iter_archive_file(chart)
    return reader.unpack_subcharts(members) if unpack_subcharts else members


class _Reader:
    """Refuses an oversized chart by the sizes of its files, before it reads them."""

    def __init__(self, source: str) -> None:
        self._source, self._remaining_bytes = source, MAX_CHART_BYTES

    def iter_directory(self, chart: Path) -> Iterator[Member]:
        for path in chart_files(chart):
            # Helm reports a file that it cannot read, or that is not a regular file.
            with suppress(OSError):
                if path.is_file():
                    self._count_bytes(path.stat().st_size)
                    yield str(path.relative_to(chart)), path.read_bytes()

    def iter_archive_file(self, path: Path) -> Iterator[Member]:
        try:
            with path.open("rb") as file:
                yield from self._iter_archive(file)
        except OSError as error:
            raise UnreadableError(self._source, str(error.strerror).lower()) from None

    def unpack_subcharts(self, members: Iterator[Member], depth: int = 0) -> Iterator[Member]:
        for name, content in members:
            if is_packed_subchart(name) and depth < MAX_SUBCHART_DEPTH:
                inner_members = self.unpack_subcharts(self._iter_archive(io.BytesIO(content)), depth + 1)
                yield from ((f"{name}/{inner_name}", inner_content) for inner_name, inner_content in inner_members)
            else:
                yield name, content

    def _iter_archive(self, file: IO[bytes]) -> Iterator[Member]:
        try:
            with tarfile.open(fileobj=file, mode="r:gz") as archive:
                for member in archive:
                    self._count_bytes(member.size)
                    if member.isfile() and (content := archive.extractfile(member)):
                        yield member.name.partition("/")[2], content.read()
        except (tarfile.TarError, OSError, EOFError, zlib.error):
            raise UnreadableError(self._source, NOT_A_CHART) from None

    def _count_bytes(self, size: int) -> None:
        self._remaining_bytes -= size
        if self._remaining_bytes < 0:
            raise UnreadableError(self._source, CHART_TOO_LARGE)
