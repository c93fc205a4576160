"""What it takes to reach a server: its address, the CA to trust, a credential and a proxy."""

from __future__ import annotations

import base64
import ipaddress
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, urlsplit

from .._errors import KubeError
from .._objects import Object

USUAL_PORTS = {"http": 80, "https": 443}


class Trust(NamedTuple):
    """How the server's TLS certificate is verified."""

    verify: bool = True
    # The CA certificates as PEM text. Without any, the system's store is used.
    authorities: str = ""
    source: str = "the system's certificate store"
    # The file and the folder of the system's store, where the task's environment names them.
    store: tuple[str | None, str | None] = (None, None)
    # The advice in the error message, if the server's certificate cannot be verified.
    remedy: str = "Give the cluster's CA as ca_file"
    # The path of the CA, if a kubeconfig names one.
    file: str | None = None


class Credential(NamedTuple):
    # Where it came from, in words that are safe to show in a message.
    source: str
    authorization: str = ""
    certificate: str = ""
    key: str = ""
    token_file: Path | None = None
    # A kubeconfig's `exec` entry, and what the plugin may be told about the cluster.
    plugin: Object | None = None
    cluster: Object | None = None


ANONYMOUS = Credential("no credentials")


class Access(NamedTuple):
    """The settings for one server, like client-go's rest.Config."""

    server: str
    source: str
    trust: Trust = Trust()
    credential: Credential = ANONYMOUS
    server_name: str | None = None
    proxy: str | None = None
    proxy_headers: tuple[tuple[str, str], ...] = ()
    impersonation: tuple[tuple[str, str], ...] = ()
    namespace: str = "default"

    def __str__(self) -> str:
        acting = "".join(f" to impersonate {value}" for name, value in self.impersonation if name == "Impersonate-User")
        return f"{self.server} (from {self.source}), using {self.credential.source}{acting}"


def system_store(environment: Mapping[str, str]) -> tuple[str | None, str | None]:
    return environment.get("SSL_CERT_FILE"), environment.get("SSL_CERT_DIR")


def server_url(address: str, source: str) -> str:
    address = address.strip()
    try:
        url = urlsplit(address if "://" in address else f"https://{address}")
        port = url.port
    except ValueError:
        url = urlsplit("")
    if url.scheme not in ("http", "https") or not url.hostname or "@" in url.netloc or url.query or url.fragment:
        raise KubeError(f"The server's address in {source} must look like https://host:6443, with no user or query.")
    host = f"[{url.hostname}]" if ":" in url.hostname else url.hostname
    usual_port = port is None or port == USUAL_PORTS[url.scheme]
    return f"{url.scheme}://{host}{'' if usual_port else f':{port}'}{url.path.rstrip('/')}"


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def bearer(token: str, source: str) -> str:
    token = token.removeprefix("\ufeff").strip()
    if not (token and token.isascii() and token.isprintable()):
        raise KubeError(f"The token from {source} is blank, or holds a line break or a character that no token has.")
    return f"Bearer {token}"


def basic(user: str, password: str) -> str:
    return "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()


def impersonation(
    user: str | None, groups: list[str] | None, uid: str | None = None, extra: Object | None = None
) -> tuple[tuple[str, str], ...]:
    headers = [("Impersonate-Group", group) for group in groups or ()]
    headers += [("Impersonate-Uid", uid)] if uid else []
    for key, values in (extra or {}).items():
        headers += [(f"Impersonate-Extra-{quote(key, safe='')}", value) for value in values]
    if headers and not user:
        raise KubeError("Impersonating groups, a uid or extras needs a user to impersonate too.")
    headers += [("Impersonate-User", user)] if user else []
    if not all(value.strip() and value.isprintable() for _, value in headers):
        raise KubeError("A user or group to impersonate is blank, or holds a line break.")
    return tuple(headers)
