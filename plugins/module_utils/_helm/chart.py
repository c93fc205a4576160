"""Finds the chart that a task names, and tells one chart from another."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from .._errors import KubeError
from .._input.charts import METADATA_FILES
from .._input.documents import parse_documents
from .._input.files import VAULT_HEADER, as_text, exists, read_bytes
from .._input.limits import UnreadableError
from .._input.manifests import URL
from .._memory import digest
from .._objects import Object, dig, given
from . import pulling
from .chart_content import ChartContent, bytes_of
from .chart_members import NOT_A_CHART, iter_members
from .ciphertext import contains_ciphertext
from .program import Helm, HelmError
from .repositories import ANY_URL, entry_for, known_repositories, secrets_in

# A pre-release such as 1.0.0-dev is often published again.
RELEASED_VERSION = re.compile(r"v?\d+\.\d+\.\d+(\+[\w.-]+)?")
REGISTRY, LOCAL_DEPENDENCY = "oci://", "file://"
CIPHERTEXT_REMEDY = "Move the file out of the chart, and pass it with set_values of `value_type: file`."


class ChartReference(NamedTuple):
    """A path, REPOSITORY/NAME, a URL, or a name in `repository_url`."""

    text: str
    repository_url: str | None
    version: str | None
    # The task's login and TLS settings, as keys of an entry in repositories.yaml.
    settings: Object
    plain_http: bool = False
    updates_indexes: bool = False
    updates_dependencies: bool = False


class Chart:
    """It is downloaded only when its content is needed."""

    def __init__(self, helm: Helm, reference: ChartReference, *, dry_run: bool) -> None:
        self._helm, self._reference, self._dry_run = helm, reference, dry_run
        self._location = helm.context.locate(reference.text)
        # A folder must not stand in for the chart of that name in repository_url.
        self.is_local = not reference.repository_url and exists(self._location)

    @cached_property
    def path(self) -> Path:
        """A folder or an archive. It is a private copy if Helm needs a file that Vault has encrypted."""
        if self._reference.updates_indexes and not self._dry_run:
            update_known_indexes(self._helm)
        if not self.is_local:
            return self._pulled()
        self._helm.hide(self._stored.secret_values())
        path = self._copy() if self._stored.opened or (self._dependencies and self._dry_run) else self._location
        if self._dependencies:
            self._update_dependencies(path)
        return path

    @cached_property
    def archive(self) -> Path:
        """The chart as `helm package` packs it."""
        if not self.path.is_dir():
            return self.path
        directory = self._helm.folder.path / "packaged"
        self._helm.run(["package", f"--destination={directory}", "--", str(self.path)])
        return next(directory.iterdir())

    @cached_property
    def digest(self) -> str:
        """A released version in a repository or registry counts as immutable, so it needs no download."""
        version = self._reference.version or ""
        if not self.is_local and RELEASED_VERSION.fullmatch(version) and not self._reference.updates_indexes:
            entry, name = self._source
            # Helm ignores the version for an archive's URL.
            if not ANY_URL.match(name):
                return digest(entry["url"], name, version)
        is_as_stored = self.path == self._location and not self._dependencies
        return (self._stored if is_as_stored else ChartContent(self._helm.context, self.path)).digest

    @cached_property
    def subcharts_digest(self) -> str:
        """Of the subcharts as Helm loads them: unpacked, and without the files that it ignores."""
        if self.path.is_dir() and not exists(self.path / "charts"):
            return ""
        hashes = {
            name: hashlib.sha256(content).hexdigest()
            for name, content in iter_members(self.archive, self._description)
            if name.startswith("charts/") and not name.endswith("/Chart.lock")
        }
        return digest(hashes) if hashes else ""

    @cached_property
    def metadata(self) -> Object:
        """The content of Chart.yaml, with the dependencies of requirements.yaml."""
        return _read_metadata(self._helm, self.path, self._description)

    @cached_property
    def may_have_crds(self) -> bool:
        """False only if neither the chart nor any subchart has a `crds` directory."""
        return any("/crds/" in f"/{name}" for name in self._ciphertexts)

    def refuse_ciphertext(self, render: Callable[[], str]) -> None:
        """Raises if a template outputs a file that stays encrypted. Calls `render` only if there is such a file."""
        encrypted = {name: content for name, content in self._ciphertexts.items() if content}
        try:
            rendered = render() if encrypted else ""
        except HelmError as error:
            if "YAML parse error" not in str(error):
                raise
            raise KubeError(
                f"{self._description}/{min(encrypted)} is encrypted with Vault. If a template outputs an encrypted "
                f"file, that explains this error: {error} {CIPHERTEXT_REMEDY}"
            ) from None
        for name, content in encrypted.items():
            if contains_ciphertext(rendered, content):
                raise KubeError(
                    f"{self._description}/{name} is encrypted with Vault, and the chart would deploy its ciphertext. "
                    f"{CIPHERTEXT_REMEDY}"
                )

    @cached_property
    def _ciphertexts(self) -> dict[str, bytes]:
        """Each file that Helm loads, also from subcharts. Its content is kept only if it is encrypted."""
        members = iter_members(self.path, self._description, unpack_subcharts=True)
        return {name: content if content.startswith(VAULT_HEADER) else b"" for name, content in members}

    @property
    def _description(self) -> str:
        """For error messages. A URL may hold a token."""
        return str(self._location) if self.is_local else self.path.name

    @cached_property
    def _stored(self) -> ChartContent:
        """A local chart, as it was before any update of its dependencies."""
        return ChartContent(self._helm.context, self._location)

    @cached_property
    def _dependencies(self) -> list[Object]:
        """Those of a local chart that the task has to update."""
        if not (self._reference.updates_dependencies and self._location.is_dir()):
            return []
        return _read_metadata(self._helm, self._location, self._description).get("dependencies") or []

    @cached_property
    def _source(self) -> tuple[Object, str]:
        """The repository's entry, and the chart's name or URL."""
        reference, settings = self._reference, given(self._reference.settings)
        text, url = reference.text.strip(), reference.repository_url
        if url and url.startswith(REGISTRY):
            text = f"{url.rstrip('/')}/{text}"
        if text.startswith(REGISTRY):
            return entry_for(text, **settings), ""
        if url:
            return entry_for(url, **settings), text
        known = known_repositories(self._helm.context, dry_run=self._dry_run)
        if URL.match(text):
            entry = entry_for(text, **settings)
            holder = next((each for each in known.values() if entry["url"].startswith(f"{each['url']}/")), {})
            origin = urlsplit(entry["url"])._replace(path="", query="", fragment="").geturl()
            return {**holder, **entry, "url": origin}, entry["url"]
        if ANY_URL.match(text):
            # Only the getter plugin for this scheme knows the URL's structure.
            return entry_for(text, **settings), text
        repository, _, name = text.partition("/")
        if not (name and repository in known):
            raise KubeError(
                f"chart_ref {text} is neither a path where the task runs, nor a chart in a known repository. "
                "Check it, add its repository with helm_repository, or give chart_repo_url."
            )
        return {**known[repository], **settings}, name

    def _pulled(self) -> Path:
        (entry, name), reference = self._source, self._reference
        if entry["url"].startswith(REGISTRY):
            return pulling.from_registry(self._helm, entry, reference.version, plain_http=reference.plain_http)
        if ANY_URL.match(name):
            return pulling.from_url(self._helm, entry, name)
        is_stale = reference.updates_indexes and self._dry_run
        return pulling.from_repository(self._helm, entry, name, reference.version, trusts_the_cache=not is_stale)

    def _copy(self) -> Path:
        """A copy that Helm may read and change. A dependency such as file://../common is linked in beside it."""
        chart, root = self._location.resolve(), self._helm.folder.path / "copy"
        copy = root / chart.relative_to("/")
        self._stored.copy_to(copy)
        for each in self._dependencies:
            if (location := str(dig(each, "repository"))).startswith(LOCAL_DEPENDENCY):
                original = Path(os.path.normpath(chart / location.removeprefix(LOCAL_DEPENDENCY)))
                if not exists(link := root / original.relative_to("/")):
                    link.parent.mkdir(parents=True, exist_ok=True)
                    link.symlink_to(original)
        return copy

    def _update_dependencies(self, folder: Path) -> None:
        helm, variables = self._helm, {}
        known = known_repositories(helm.context, dry_run=self._dry_run)
        helm.hide(secrets_in(*known.values()))
        if self._dry_run:
            variables = pulling.only_these_repositories(helm, known)
        helm.run(["dependency", "update", "--", str(folder)], variables)


def update_known_indexes(helm: Helm) -> None:
    """A repository that cannot be reached keeps its old index, so that it stops only the tasks that need it."""
    known = known_repositories(helm.context, dry_run=False)
    helm.hide(secrets_in(*known.values()))
    if known:
        with suppress(HelmError):
            helm.run(["repo", "update"])


def _read_metadata(helm: Helm, chart: Path, source: str) -> Object:
    if chart.is_dir():
        names = [name for name in METADATA_FILES if exists(chart / name)]
        files = {name: read_bytes(helm.context, chart / name, f"{name} of {source}") for name in names}
    else:
        files = {name: content for name, content in iter_members(chart, source) if name in METADATA_FILES}
    if "Chart.yaml" not in files:
        raise UnreadableError(source, f"it has no Chart.yaml: {NOT_A_CHART}")
    metadata: Object = {}
    for name in sorted(files, key=METADATA_FILES.index):
        file_source = f"{name} of {source}"
        documents = [each for each in parse_documents(as_text(files[name], file_source), file_source) if each]
        if not all(isinstance(each, dict) for each in documents):
            raise UnreadableError(file_source, "it holds no mapping")
        metadata.update(*documents[:1])
    return metadata


def hash_of(file: Path) -> str:
    return hashlib.sha256(bytes_of(file)).hexdigest()
