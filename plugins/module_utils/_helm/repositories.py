"""The chart repositories that Helm knows, with those that a dry run would have added."""

from __future__ import annotations

import fcntl
import re
import sys
import tempfile
from pathlib import Path
from urllib.parse import unquote, urlsplit

from .._context import Context
from .._errors import KubeError
from .._input.documents import parse_value
from .._input.files import exists, read_text
from .._memory import PLAN, topic_for
from .._objects import Object, dig, given

# Helm has getters for the first three schemes. Any other belongs to a plugin, as s3:// and secrets:// do.
BUILT_IN_SCHEMES = ("http", "https", "oci")
ANY_URL = re.compile(r"\s*[a-z][a-z0-9+.-]*://", re.IGNORECASE)
USERINFO = re.compile(r"(?<=://)([^/?#]*)@")
# A shorter parameter of a URL, such as the `main` of `?ref=main`, is no token.
MIN_TOKEN_LENGTH = 8
# Where Helm keeps its files under the home folder, unless a variable says otherwise.
USUAL_FOLDERS = {"CONFIG": ".config", "CACHE": ".cache"}
MACOS_FOLDERS = {"CONFIG": "Library/Preferences", "CACHE": "Library/Caches"}


def entry_for(url: str, **settings: object) -> Object:
    """An entry of repositories.yaml. A login in the URL moves to its own keys, so that it is on no command line."""
    try:
        parts = urlsplit(url.strip())
    except ValueError:
        raise KubeError("The address of the chart or its repository is not a valid URL.") from None
    # Helm sends an entry's username only with a password, so the token of https://TOKEN@host must stay in the URL.
    if parts.scheme not in BUILT_IN_SCHEMES or (parts.username and not parts.password and parts.scheme != "oci"):
        return {"url": url.strip().rstrip("/"), **given(settings)}
    login = {"username": unquote(parts.username), "password": unquote(parts.password or "")} if parts.username else {}
    plain = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
    return {"url": plain.rstrip("/"), **login, **given(settings)}


def secrets_in(*entries: Object) -> list[str | None]:
    """The passwords, and the parts of each URL that may hold a token."""
    texts = [entry.get("password") for entry in entries]
    for url in (entry.get("url", "") for entry in entries):
        query = url.partition("?")[2]
        parameters = [each.partition("=")[2] for each in query.split("&")]
        tokens = [each.rpartition(":")[2] for each in USERINFO.findall(url)]
        tokens += [query, *(each for each in parameters if len(each) >= MIN_TOKEN_LENGTH)]
        texts += [*tokens, *map(unquote, tokens)]
    return texts


def redact_url(url: str) -> str:
    """Without the login and the query."""
    return USERINFO.sub("", url).partition("?")[0]


def known_repositories(context: Context, *, dry_run: bool) -> dict[str, Object]:
    """The entries by their names."""
    content = _read_config(context, _locate_config(context))
    entries = {str(each.get("name")): each for each in dig(content, "repositories", default=()) if each}
    if dry_run:
        with context.memory.notes(_topic(context)) as notes:
            entries.update({name: notes.get(name) for name in notes.keys_under("")})
    return {name: {**entry, **entry_for(entry["url"])} for name, entry in entries.items() if entry}


def store_repository(context: Context, name: str, entry: Object) -> None:
    """Adds or replaces an entry of repositories.yaml. `helm repo add` would take the URL on its command line."""
    import yaml

    file = _locate_config(context)
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        # `helm repo add` takes the same lock.
        with file.with_suffix(".lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            config = _read_config(context, file)
            entries = {str(each.get("name")): each for each in config.get("repositories") or () if each}
            entries[name] = {**entry, "name": name}
            text = yaml.safe_dump({**config, "repositories": list(entries.values())})
            _replace_file(file.resolve(), text)
    except OSError as error:
        raise KubeError(f"Could not write {file}: {error.strerror}.") from None


def plan_repository(context: Context, name: str, entry: Object) -> None:
    """An empty entry stands for a removal."""
    with context.memory.notes(_topic(context)) as notes:
        notes.put(name, entry)


def cached_index(context: Context, name: str) -> Path:
    return locate_cache(context) / f"{name}-index.yaml"


def locate_cache(context: Context) -> Path:
    return context.locate(
        context.environment.get("HELM_REPOSITORY_CACHE") or f"{_helm_folder(context, 'CACHE')}/repository"
    )


def _locate_config(context: Context) -> Path:
    return context.locate(
        context.environment.get("HELM_REPOSITORY_CONFIG") or f"{_helm_folder(context, 'CONFIG')}/repositories.yaml"
    )


def _read_config(context: Context, file: Path) -> Object:
    content = parse_value(read_text(context, file, str(file)), str(file)) if exists(file) else None
    return content if isinstance(content, dict) else {}


def _replace_file(file: Path, text: str) -> None:
    """Atomically, and with mode 0600."""
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=file.parent, delete=False) as temporary:
        temporary.write(text)
    Path(temporary.name).replace(file)


def _helm_folder(context: Context, sort: str) -> str:
    usual = (MACOS_FOLDERS if sys.platform == "darwin" else USUAL_FOLDERS)[sort]
    parent = context.environment.get(f"XDG_{sort}_HOME") or f"~/{usual}"
    return context.environment.get(f"HELM_{sort}_HOME") or f"{parent}/helm"


def _topic(context: Context) -> str:
    return topic_for(PLAN, "chart repositories", context.place)
