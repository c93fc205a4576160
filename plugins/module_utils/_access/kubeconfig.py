"""Kubeconfig files, read as kubectl reads them."""

from __future__ import annotations

import base64
import os
import re
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from .._context import Context
from .._errors import KubeError
from .._input.documents import parse_documents
from .._input.files import STRUCTURED_TEXT, as_pem, existing, exists, file_named, read_file, read_pem, read_text
from .._input.puppet import from_puppet
from .._objects import Object, dig
from .access import ANONYMOUS, Access, Credential, Trust, basic, bearer, impersonation, server_url

WITH_LOGIN = re.compile(r"(?P<scheme>https?://)(?P<user>[^:/@]*)(?::(?P<password>[^/@]*))?@(?P<rest>.*)")
SECTIONS = ("cluster", "user", "context")
NOT_STRINGS = {
    **dict.fromkeys(("insecure-skip-tls-verify", "disable-compression"), bool),
    **dict.fromkeys(("as-groups", "extensions"), list),
    **dict.fromkeys(("as-user-extra", "exec", "auth-provider"), dict),
}


class Entry(NamedTuple):
    """A cluster, user or context, whose relative paths start from the folder of its kubeconfig."""

    values: Object
    task_context: Context
    source: str

    def get(self, key: str) -> Any:
        value, expected = self.values.get(key), NOT_STRINGS.get(key, str)
        if value is not None and not isinstance(value, expected):
            raise KubeError(f"{key} of {self.source} must be of type {expected.__name__}.")
        return value

    def pem(self, key: str) -> str:
        path, data = self.get(key), self.get(f"{key}-data")
        if path and data:
            raise KubeError(f"{self.source} has both {key} and {key}-data. Keep one.")
        try:
            return (
                read_pem(self.task_context, self.task_context.folder / path, key)
                if path
                else as_pem(base64.b64decode(data or ""), f"{key}-data of {self.source}")
            )
        except ValueError:
            raise KubeError(f"{key}-data of {self.source} is not PEM text in base64.") from None


class Kubeconfig:
    def __init__(self, task_context: Context, given: Any) -> None:
        self._task_context = task_context
        self._entries: dict[tuple[str, str], Entry] = {}
        self._current = ""
        self._sources: list[str] = []
        if given is None:
            self._add_default_files()
        elif paths := _several_paths(task_context, given):
            self._add_chosen_files(paths)
        elif isinstance(given, str) and (path := file_named(task_context, given, "kubeconfig")):
            self._add_file(path)
        else:
            inline = _first_document(given, "kubeconfig") if isinstance(given, str) else given
            self._add(inline, task_context.folder, "the inline kubeconfig")

    def access(self, context_name: str | None, *, with_trust: bool, with_user: bool) -> Access:
        """Without `with_trust` or `with_user`, the task has its own CA or user, so those files need not exist."""
        if not self._sources:
            raise KubeError(
                "No server is configured, so there are no credentials either. Give kube_api and token, or kubeconfig, "
                "or in_cluster: true; or set K8S_AUTH_HOST and K8S_AUTH_API_KEY; or create "
                f"{self._default_files()}."
            )
        if not (context_name or self._current):
            raise KubeError(f"There is no current-context in {', '.join(self._sources)}. Choose one with context.")
        context = self._entry("context", context_name or self._current)
        cluster = self._entry("cluster", context.get("cluster"))
        user = self._entry("user", context.get("user")) if context.get("user") else Entry({}, self._task_context, "")
        if not cluster.get("server"):
            raise KubeError(f"{cluster.source} has no server.")
        address, login = _without_login(cluster)
        server = server_url(address, cluster.source)
        secure = server.startswith("https:")
        credential = _credential(user, cluster) if secure and with_user else ANONYMOUS
        return Access(
            server,
            context.source,
            _trust(cluster) if secure and with_trust else Trust(),
            login if credential == ANONYMOUS else credential,
            cluster.get("tls-server-name") or None,
            cluster.get("proxy-url"),
            impersonation=impersonation(
                user.get("as"), user.get("as-groups"), user.get("as-uid"), user.get("as-user-extra")
            ),
            namespace=context.get("namespace") or "default",
        )

    def _entry(self, section: str, name: str) -> Entry:
        if (section, name) not in self._entries:
            known = ", ".join(other for kind, other in self._entries if kind == section) or "none"
            raise KubeError(f"There is no {section} {name!r} in {', '.join(self._sources)}. It has: {known}.")
        return self._entries[section, name]

    def _default_files(self) -> str:
        return self._task_context.environment.get("KUBECONFIG") or "~/.kube/config"

    def _add_chosen_files(self, names: list[str]) -> None:
        """Each file must exist. If one were skipped, the next file's current-context could name another cluster."""
        if not all(name.strip() for name in names):
            raise KubeError("kubeconfig has a blank path. Give it a value, or take it out of the list.")
        for name in dict.fromkeys(names):
            self._add_file(existing(self._task_context, name, "kubeconfig"))

    def _add_default_files(self) -> None:
        """As in kubectl, KUBECONFIG may name files that do not exist."""
        for name in dict.fromkeys(filter(None, self._default_files().split(os.pathsep))):
            if exists(path := self._task_context.locate(name)):
                self._add_file(path)

    def _add_file(self, path: Path) -> None:
        source = f"kubeconfig {path}"
        self._add(_first_document(read_text(self._task_context, path, source), source) or {}, path.parent, source)

    def _add(self, config: Any, folder: Path, source: str) -> None:
        if not isinstance(config, dict):
            raise KubeError(f"{source} is not a mapping with clusters, users and contexts.")
        entries = {}
        for section in SECTIONS:
            for item in config.get(f"{section}s") or ():
                name, values = dig(item, "name", default=""), dig(item, section, default={})
                if not (isinstance(item, dict) and isinstance(name, str) and isinstance(values, dict)):
                    raise KubeError(f"Each of the {section}s in {source} needs a name and a {section} mapping.")
                if (section, name) in entries:
                    raise KubeError(f"{source} defines the {section} {name!r} twice.")
                entries[section, name] = Entry(
                    values, self._task_context._replace(folder=folder), f"{section} {name!r} in {source}"
                )
        self._entries = {**entries, **self._entries}
        self._current = self._current or str(config.get("current-context") or "")
        self._sources.append(source)


def _first_document(text: str, source: str) -> Any:
    """Like kubectl, this ignores any further YAML documents in a kubeconfig."""
    return next((each for each in parse_documents(from_puppet(text) or text, source) if each is not None), None)


def _several_paths(task_context: Context, given: Any) -> list[str]:
    if isinstance(given, list):
        names = [each or "" for each in given]
        return names if all(isinstance(each, str) for each in names) else []
    is_list = isinstance(given, str) and os.pathsep in given and not STRUCTURED_TEXT.search(given)
    return given.split(os.pathsep) if is_list and not exists(task_context.locate(given)) else []


def _without_login(cluster: Entry) -> tuple[str, Credential]:
    """Splits an address such as http://user@localhost:8888 into the server and a basic-auth credential.

    An Ansible-based operator writes such an address. Its proxy learns the owner of new objects from the user name.
    """
    match = WITH_LOGIN.fullmatch(cluster.get("server"))
    if not match:
        return cluster.get("server"), ANONYMOUS
    authorization = basic(unquote(match["user"]), unquote(match["password"] or ""))
    return match["scheme"] + match["rest"], Credential(f"the address of {cluster.source}", authorization)


def _trust(cluster: Entry) -> Trust:
    authorities = cluster.pem("certificate-authority")
    if cluster.get("insecure-skip-tls-verify"):
        if authorities:
            raise KubeError(f"{cluster.source} has both a certificate authority and insecure-skip-tls-verify.")
        return Trust(verify=False)
    path = cluster.get("certificate-authority")
    file = str(cluster.task_context.folder / path) if path else None
    return Trust(True, authorities, f"the CA of {cluster.source}", file=file) if authorities else Trust()


def _credential(user: Entry, cluster: Entry) -> Credential:
    token, token_file, provider = user.get("token"), user.get("tokenFile"), user.get("auth-provider")
    credential = Credential(user.source, certificate=user.pem("client-certificate"), key=user.pem("client-key"))
    if credential.certificate and not credential.key:
        raise KubeError(f"{user.source} has a client certificate but no key.")
    if user.get("username") and (token or token_file):
        raise KubeError(f"{user.source} has both a token and a username. Keep one.")
    if provider and user.get("exec"):
        raise KubeError(f"{user.source} has both exec and auth-provider. Keep one.")
    if token_file and (not token or _holds_a_token(user.task_context, token_file)):
        return credential._replace(token_file=user.task_context.folder / token_file)
    if token := token or dig(provider, "config", "id-token"):
        return credential._replace(authorization=bearer(token, user.source))
    if user.get("username"):
        return credential._replace(authorization=basic(user.get("username"), user.get("password") or ""))
    if credential.certificate:
        return credential
    if provider:
        raise KubeError(f"{user.source} uses an auth-provider, which is not supported. Use a credential plugin (exec).")
    return _plugin(user, cluster) if user.get("exec") else ANONYMOUS


def _holds_a_token(task_context: Context, name: str) -> bool:
    try:
        return bool(read_file(task_context, task_context.folder / name, "the token file").strip())
    except KubeError:
        return False


def _plugin(user: Entry, cluster: Entry) -> Credential:
    plugin = user.get("exec")
    command = str(plugin.get("command") or "")
    extensions = {dig(each, "name"): dig(each, "extension") for each in cluster.get("extensions") or ()}
    facts = {key: cluster.get(key) for key in ("server", "tls-server-name", "insecure-skip-tls-verify", "proxy-url")}
    facts["certificate-authority-data"] = base64.b64encode(cluster.pem("certificate-authority").encode()).decode()
    facts["config"] = extensions.get("client.authentication.k8s.io/exec")
    return Credential(
        f"the credential plugin of {user.source}",
        plugin={**plugin, "command": str(user.task_context.folder / command) if os.sep in command else command},
        cluster={key: value for key, value in facts.items() if value},
    )
