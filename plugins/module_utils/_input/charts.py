"""The files of a chart on the disk. The controller and the task must agree on them."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from . import helmignore
from .files import refuse_directory
from .limits import UnreadableError

# Helm's own limits. Older versions have lower ones or none.
MAX_CHART_BYTES, MAX_CHART_ENTRIES = 300 * 1024 * 1024, 50_000
CHART_TOO_LARGE = "it is larger than Helm's limit of 300 MiB for a chart"
# An `apiVersion: v1` chart lists its dependencies in the second file.
METADATA_FILES = ("Chart.yaml", "requirements.yaml")
LOCAL_DEPENDENCY_PATH = re.compile(rb"""file://([^\s"',}]+)""")
# Helm skips a subchart whose name starts with _ or a dot, and a template whose name starts with a dot.
SUBCHART = r"charts/[^/_.][^/]*"
PACKED_SUBCHART = re.compile(rf"({SUBCHART}/)*{SUBCHART}\.tgz")
OWN_FILES = r"Chart\.(yaml|lock)|requirements\.(yaml|lock)|values\.(yaml|schema\.json)"
PARSED_FILE = re.compile(rf"({SUBCHART}/)*({OWN_FILES}|templates/[^.].*|crds/.+|{SUBCHART}\.tgz)")


def chart_files(chart: Path) -> list[Path]:
    """Those that Helm loads from a directory, by every path that leads to them. An archive is one file."""
    return sorted(_walk_chart(chart)) if chart.is_dir() else [chart]


def list_nested_dependency_files(chart: Path) -> list[Path]:
    """Those of the file:// dependencies inside the chart's directory, to which its .helmignore does not apply."""
    files = []
    for name in METADATA_FILES:
        with suppress(OSError):
            for path in LOCAL_DEPENDENCY_PATH.findall((chart / name).read_bytes()):
                directory = Path(os.path.normpath(chart / os.fsdecode(path)))
                if chart in directory.parents and directory.is_dir():
                    files += chart_files(directory)
    return files


def is_packed_subchart(name: str) -> bool:
    """`name` is a file's path in the chart."""
    return bool(PACKED_SUBCHART.fullmatch(name))


def is_parsed_by_helm(file: Path, chart: Path) -> bool:
    """Helm only stores the other files, and offers them to the templates as .Files."""
    is_the_archive = file == chart
    return is_the_archive or bool(PARSED_FILE.fullmatch(str(file.relative_to(chart))))


def _walk_chart(chart: Path) -> Iterator[Path]:
    """Follows links, and enters no ignored directory."""
    rules = helmignore.read_rules(chart)

    def is_loaded(name: str, *, is_directory: bool) -> bool:
        # A copy of the chart needs .helmignore, even if that file ignores itself.
        if name == helmignore.FILE_NAME:
            return True
        is_ignored = any(rule.ignores(name, is_directory=is_directory) for rule in rules)
        return not is_ignored and name.rpartition("/")[2] != ".git"

    last_path_to: dict[str, Path] = {}
    entry_count = 0
    for parent, directories, files in os.walk(chart, onerror=refuse_directory, followlinks=True):
        path, real_path = Path(parent), os.path.realpath(parent)
        if last_path_to.get(real_path) in path.parents:
            raise UnreadableError(parent, "it links to a directory that contains it. Add it to .helmignore")
        last_path_to[real_path] = path
        prefix = "" if path == chart else f"{path.relative_to(chart)}/"
        directories[:] = [name for name in directories if is_loaded(prefix + name, is_directory=True)]
        loaded_files = [path / name for name in files if is_loaded(prefix + name, is_directory=False)]
        entry_count += len(directories) + len(loaded_files)
        if entry_count > MAX_CHART_ENTRIES:
            raise UnreadableError(str(chart), f"it has more than {MAX_CHART_ENTRIES:,} files and directories")
        yield from loaded_files
