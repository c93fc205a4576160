"""Makes Helm reach the same server, as the same user, as our own requests do."""

from __future__ import annotations

import base64
import json
from urllib.parse import quote, unquote, urlsplit

from .._access.access import Access, Credential
from .._errors import KubeError
from .._objects import Object, given, without
from .program import Helm

EXTRA = "Impersonate-Extra-"


def connection_variables(helm: Helm, access: Access) -> dict[str, str]:
    """Writes a whole kubeconfig. Helm's own variables and flags would be merged over the user's default one."""
    user, cluster = {**_user(access.credential), **_impersonation(access)}, _cluster(access)
    if access.server.startswith("http:"):
        cluster["server"] = _with_the_login(access, user)
    helm.hide([user.get("token"), user.get("password"), urlsplit(access.proxy or "").password])
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": "task",
        "contexts": [{"name": "task", "context": {"cluster": "task", "user": "task"}}],
        "clusters": [{"name": "task", "cluster": cluster}],
        "users": [{"name": "task", "user": user}],
    }
    # The kubeconfig names the proxy, if there is one. Helm must not take another from the environment.
    environment = helm.context.environment
    exempt = [environment.get("NO_PROXY") or environment.get("no_proxy"), urlsplit(access.server).hostname]
    return {
        "KUBECONFIG": str(helm.folder.write("kubeconfig", json.dumps(config))),
        "NO_PROXY": ",".join(filter(None, exempt)),
    }


def _cluster(access: Access) -> Object:
    trust, config = access.trust, (access.credential.cluster or {}).get("config")
    return given(
        {
            "server": access.server,
            "certificate-authority-data": _encoded(trust.authorities) if trust.verify else None,
            "insecure-skip-tls-verify": not trust.verify,
            "tls-server-name": access.server_name,
            "proxy-url": access.proxy,
            "extensions": config and [{"name": "client.authentication.k8s.io/exec", "extension": config}],
        }
    )


def _user(credential: Credential) -> Object:
    """A token's file and a plugin are passed on as they are, since a token may expire during a long wait."""
    scheme, _, secret = credential.authorization.partition(" ")
    name, _, password = base64.b64decode(secret).decode().partition(":") if scheme == "Basic" else (None, None, None)
    return given(
        {
            "token": secret if scheme == "Bearer" else None,
            "username": name,
            "password": password,
            "tokenFile": credential.token_file and str(credential.token_file),
            "client-certificate-data": _encoded(credential.certificate),
            "client-key-data": _encoded(credential.key),
            "exec": credential.plugin and {**credential.plugin, "interactiveMode": "Never"},
        }
    )


def _impersonation(access: Access) -> Object:
    headers: dict[str, list[str]] = {}
    for name, value in access.impersonation:
        headers.setdefault(name, []).append(value)
    extras = without(headers, "Impersonate-User", "Impersonate-Uid", "Impersonate-Group")
    return given(
        {
            "as": headers.get("Impersonate-User", [None])[0],
            "as-uid": headers.get("Impersonate-Uid", [None])[0],
            "as-groups": headers.get("Impersonate-Group"),
            "as-user-extra": {unquote(name.removeprefix(EXTRA)): values for name, values in extras.items()} or None,
        }
    )


def _with_the_login(access: Access, user: Object) -> str:
    """Over plain HTTP, Helm sends only a login that is in the address, as an operator's proxy has it."""
    if user.keys() & {"token", "tokenFile", "exec"}:
        raise KubeError(f"Helm sends no token over plain HTTP, so it cannot reach {access}. Use https.")
    if "username" not in user:
        return access.server
    login = ":".join(quote(user[part], safe="") for part in ("username", "password"))
    return access.server.replace("://", f"://{login}@", 1)


def _encoded(pem: str) -> str | None:
    return base64.b64encode(pem.encode()).decode() or None
