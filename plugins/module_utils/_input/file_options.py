"""The types of option that name files. Each knows which files a task reads, so that the controller can send them."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from .._objects import Object, dig
from . import scalars
from .files import STRUCTURED_TEXT, files_under
from .keys import regular_files_in
from .manifests import manifest_files
from .options import Mappings, Option, Text, Texts


class _NamingFiles(Option):
    def paths_in(self, value: Any) -> Iterator[str]:
        return (each for each in (value if isinstance(value, list) else [value]) if isinstance(each, str))


class File(_NamingFiles, Text):
    ansible_type = "path"

    def _is_left_out(self, value: Any) -> bool:
        return Option._is_left_out(self, value)


class Files(_NamingFiles, Texts):
    elements = "path"


class ManifestFiles(Files):
    """A folder stands for the manifests in it."""

    def files_at(self, path: Path, arguments: Object) -> Iterable[Path]:
        recursive = bool(scalars.boolean(str(arguments.get("recursive"))))
        return manifest_files(path, recursive=recursive) if path.is_dir() else [path]


class KeyedFiles(Files):
    """Each is a path, or KEY=path."""

    def paths_in(self, value: Any) -> Iterator[str]:
        return (each.rpartition("=")[2] for each in super().paths_in(value))

    def files_at(self, path: Path, arguments: Object) -> Iterable[Path]:
        return regular_files_in(path) if path.is_dir() else [path]


class Chart(File):
    def files_at(self, path: Path, arguments: Object) -> Iterable[Path]:
        # With a repository, the text is a chart's name, even if a folder has that name too.
        if arguments.get("chart_repo_url"):
            return []
        from .charts import chart_files, list_nested_dependency_files

        return dict.fromkeys([*chart_files(path), *list_nested_dependency_files(path)])


class Place(_NamingFiles, Text):
    """A path that is either local or in a pod, so Ansible must not expand it."""

    def files_at(self, path: Path, arguments: Object) -> Iterable[Path]:
        if arguments.get("direction") != "to_pod":
            return []
        return files_under(path, recursive=True) if path.is_dir() else [path]


class Document(_NamingFiles):
    """A value, its JSON or YAML text, or the path of a file that holds it."""


class Kubeconfigs(Document):
    """A kubeconfig, or the paths of several, joined as in KUBECONFIG."""

    def paths_in(self, value: Any) -> Iterator[str]:
        for each in super().paths_in(value):
            yield from [each] if STRUCTURED_TEXT.search(each) else each.split(os.pathsep)


class HelmAssignments(Mappings):
    """Those of the type `file` name files, as in `a=one.txt,b=two.txt`."""

    def paths_in(self, value: Any) -> Iterator[str]:
        if not isinstance(value, list):
            return
        for item in value:
            if dig(item, "value_type") == "file":
                yield from (each.partition("=")[2] for each in str(item.get("value")).split(","))
