"""Downloads a chart into the private folder. A login reaches Helm in a file."""

from __future__ import annotations

import base64
import json
import re
import shutil
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from .._access.access import basic
from .._input.files import as_text
from .._input.limits import UnreadableError
from .._objects import Object
from .program import Helm, HelmError, Output, flags
from .repositories import cached_index, redact_url, secrets_in

# The only repository of the private configuration.
SOURCE = "source"
# Helm looks a Docker Hub login up under this key, and not under the host's name.
DOCKER_HUB_KEY = "https://index.docker.io/v1/"
DOCKER_HUB_HOSTS = ("docker.io", "index.docker.io", "registry-1.docker.io")


def from_repository(helm: Helm, entry: Object, name: str, version: str | None, *, trusts_the_cache: bool) -> Path:
    """Uses the user's cached index, as Helm does. If that lacks the chart, a new one is fetched for this task."""
    variables = only_these_repositories(helm, {SOURCE: entry})
    cached = cached_index(helm.context, entry.get("name", ""))
    arguments = [*flags(version=version), "--", f"{SOURCE}/{name}"]
    if trusts_the_cache and cached.is_file():
        shutil.copyfile(cached, helm.folder.write(f"cache/{SOURCE}-index.yaml", ""))
        with suppress(HelmError):
            return _pull(helm, arguments, variables)
    update_indexes(helm, variables)
    return _pull(helm, arguments, variables)


def from_url(helm: Helm, entry: Object, url: str) -> Path:
    """Helm gets the URL in an index, as it may hold a token."""
    helm.hide(secrets_in({"url": url}))
    chart = {"apiVersion": "v2", "name": "chart", "version": "1.0.0", "urls": [url]}
    helm.folder.write(f"cache/{SOURCE}-index.yaml", json.dumps({"apiVersion": "v1", "entries": {"chart": [chart]}}))
    return _pull(helm, [f"{SOURCE}/chart"], only_these_repositories(helm, {SOURCE: entry}))


def from_registry(helm: Helm, entry: Object, version: str | None, *, plain_http: bool) -> Path:
    """Without a login on the task, that of `helm registry login` counts."""
    variables = {}
    if entry.get("username"):
        helm.hide([entry.get("password")])
        login = basic(entry["username"], entry.get("password", "")).removeprefix("Basic ")
        host = urlsplit(entry["url"]).netloc
        keys = [host, DOCKER_HUB_KEY] if host in DOCKER_HUB_HOSTS else [host]
        config = {"auths": {key: {"auth": login} for key in keys}}
        variables["HELM_REGISTRY_CONFIG"] = str(helm.folder.write("registry.json", json.dumps(config)))
    settings = flags(
        version=version,
        plain_http=plain_http,
        ca_file=entry.get("caFile"),
        insecure_skip_tls_verify=entry.get("insecure_skip_tls_verify"),
    )
    return _pull(helm, [*settings, "--", entry["url"]], variables)


def fetch_with_plugin(helm: Helm, url: str, option: str) -> tuple[str, str]:
    """Returns a name for messages, and the text that a getter plugin gives Helm for `url`.

    No command of Helm only downloads a file, so it renders a chart that prints the file.
    """
    name = f"{option} {redact_url(url)}"
    helm.hide(secrets_in({"url": url}))
    chart = helm.folder.write("getter/Chart.yaml", "{apiVersion: v2, name: getter, version: 1.0.0}\n").parent
    helm.folder.write("getter/templates/content.yaml", "content: '{{ b64enc .Values.content }}'\n")
    escaped_url = re.sub(r"[\\,]", r"\\\g<0>", url)
    try:
        output = helm.run(["template", f"--set-file=content={escaped_url}", "--", str(chart)])
    except HelmError as error:
        raise UnreadableError(name, f"no getter plugin of Helm has fetched it: {error}".rstrip(".")) from None
    return name, as_text(base64.b64decode(output.stdout.rpartition("content: ")[2]), name)


def update_indexes(helm: Helm, variables: dict[str, str] | None = None, names: list[str] | None = None) -> Output:
    """Helm 3 exits with 0 if a repository cannot be reached. Helm 4 fails, and gives the reason elsewhere."""
    try:
        return helm.run(
            ["repo", "update", *flags(fail_on_repo_update_fail=helm.is_version_3), "--", *(names or ())], variables
        )
    except HelmError as error:
        reasons = [line.strip() for line in error.stdout.splitlines() if line.startswith("\t")]
        raise HelmError(" ".join([str(error), *reasons])) from None


def only_these_repositories(helm: Helm, entries: dict[str, Object]) -> dict[str, str]:
    """The variables for a configuration and a cache of the task's own."""
    helm.hide(secrets_in(*entries.values()))
    config = {"repositories": [{**entry, "name": name} for name, entry in entries.items()]}
    return {
        "HELM_REPOSITORY_CONFIG": str(helm.folder.write("repositories.yaml", json.dumps(config))),
        "HELM_REPOSITORY_CACHE": str(helm.folder.path / "cache"),
    }


def _pull(helm: Helm, arguments: list[str], variables: dict[str, str]) -> Path:
    destination = helm.folder.path / "pulled"
    destination.mkdir(exist_ok=True)
    helm.run(["pull", f"--destination={destination}", *arguments], variables)
    return next(destination.iterdir())
