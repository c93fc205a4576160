"""Chooses the server and the credentials among a task's options, the K8S_AUTH_* variables and a kubeconfig.

One source names the server, and a credential goes only to the server that it came with.
"""

from __future__ import annotations

from pathlib import Path

from .._context import Context
from .._errors import KubeError
from .._input import scalars
from .._input.files import read_file, read_pem
from .._objects import Object, given, without
from .._options import ConnectionOptions
from .access import ANONYMOUS, Access, Credential, Trust, bearer, impersonation, is_loopback, server_url, system_store
from .proxies import proxy_for

VARIABLES = {
    "kube_api": "K8S_AUTH_HOST",
    "kubeconfig": "K8S_AUTH_KUBECONFIG",
    "context": "K8S_AUTH_CONTEXT",
    "token": "K8S_AUTH_API_KEY",
    "client_cert": "K8S_AUTH_CERT_FILE",
    "client_key": "K8S_AUTH_KEY_FILE",
    "ca_file": "K8S_AUTH_SSL_CA_CERT",
    "validate_certs": "K8S_AUTH_VERIFY_SSL",
    "proxy": "K8S_AUTH_PROXY",
    "impersonate_user": "K8S_AUTH_IMPERSONATE_USER",
    "impersonate_groups": "K8S_AUTH_IMPERSONATE_GROUPS",
}
FROM_A_KUBECONFIG = ("kubeconfig", "context")
NAMING_A_SERVER = ("kube_api", *FROM_A_KUBECONFIG)
CREDENTIALS = ("token", "client_cert", "client_key")
IMPERSONATION = ("impersonate_user", "impersonate_groups")
TRUST = ("ca_file", "validate_certs")
SERVICE_ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")


class Settings(Object):
    """The value of each connection option: the task's own, or else its variable's.

    A credential comes whole from one of the two, and so does an impersonation. For example, the option `token` is
    never combined with K8S_AUTH_CERT_FILE.
    """

    def __init__(self, options: Object, variables: Object, context: Context) -> None:
        """Both mappings go by the option's name. `variables` has the text of those that apply to this task."""
        self._options, self.context = options, context
        for group in (CREDENTIALS, IMPERSONATION):
            if has_any(options, group):
                variables = without(variables, *group)
        parsed = {name: parse_variable(name, text) for name, text in without(variables, *options).items()}
        super().__init__(given(parsed), **options)

    def source(self, name: str) -> str:
        return f"the option {name}" if name in self._options else VARIABLES[name]


def choose_access(options: ConnectionOptions, context: Context) -> Access:
    chosen = given_options(options)
    variables = given({name: context.environment.get(variable) for name, variable in VARIABLES.items()})
    return access_for(Settings(chosen, variables_that_apply(chosen, variables), context))


def given_options(options: ConnectionOptions) -> Object:
    return given({name: getattr(options, name) for name in ConnectionOptions.declared()})


def has_any(values: Object, names: tuple[str, ...]) -> bool:
    return any(name in values for name in names)


def variables_that_apply(options: Object, variables: Object) -> Object:
    """Leaves out the variables that may be meant for another server than the options name."""
    if "ca_file" in options:
        variables = without(variables, *TRUST)
    if options.get("in_cluster"):
        # The service account brings its own token and CA.
        return {} if has_any(variables, NAMING_A_SERVER) else without(variables, *CREDENTIALS, *TRUST)
    if has_any(options, FROM_A_KUBECONFIG):
        return _variables_beside_a_kubeconfig(options, variables)
    if "kube_api" in options:
        return _variables_beside_a_host(options["kube_api"], variables)
    return variables


def _variables_beside_a_kubeconfig(options: Object, variables: Object) -> Object:
    """A kubeconfig brings its own user and CA. The option `context` alone chooses within K8S_AUTH_KUBECONFIG."""
    if "kubeconfig" in options and has_any(variables, NAMING_A_SERVER):
        return {}
    if "kube_api" in variables:
        return given({"kubeconfig": variables.get("kubeconfig")})
    return without(variables, *CREDENTIALS, *TRUST)


def _variables_beside_a_host(host: str, variables: Object) -> Object:
    """They apply if they name no server, or the same one."""
    wanted, their_host = server_url(host, "kube_api"), variables.get("kube_api", "").strip()
    is_the_same = their_host and server_url(their_host, VARIABLES["kube_api"]) == wanted
    return without(variables, *NAMING_A_SERVER) if is_the_same or not has_any(variables, NAMING_A_SERVER) else {}


def access_for(settings: Settings) -> Access:
    environment = settings.context.environment
    credential, trust = _credential(settings), _trust(settings)
    access = _server_access(settings, with_trust=trust is None, with_user=credential is None)
    if settings.get("validate_certs") and not access.trust.verify:
        trust = trust or Trust()
    impersonated = impersonation(settings.get("impersonate_user"), settings.get("impersonate_groups"))
    access = access._replace(
        credential=credential or access.credential,
        trust=(trust or access.trust)._replace(store=system_store(environment)),
        proxy=proxy_for(access.server, settings.get("proxy") or access.proxy, environment),
        impersonation=impersonated or access.impersonation,
        namespace=settings.get("default_namespace") or access.namespace,
    )
    return safe_to_use(access)


def safe_to_use(access: Access) -> Access:
    is_local = is_loopback(access.server) and (not access.proxy or is_loopback(access.proxy))
    if access.server.startswith("http:") and access.credential != ANONYMOUS and not is_local:
        raise KubeError(
            f"Refusing to send the credentials from {access.credential.source} to {access.server} "
            "without encryption. Use https."
        )
    return access


def _server_access(settings: Settings, *, with_trust: bool, with_user: bool) -> Access:
    if settings.get("in_cluster"):
        if has_any(settings, NAMING_A_SERVER):
            raise KubeError("in_cluster names a server, so it cannot be combined with kube_api, kubeconfig or context.")
        return _pod_access(settings.context)
    source = settings.source("kube_api")
    server = server_url(settings["kube_api"], source) if "kube_api" in settings else None
    if server and not has_any(settings, FROM_A_KUBECONFIG):
        return Access(server, source)
    from .kubeconfig import Kubeconfig

    config = Kubeconfig(settings.context, settings.get("kubeconfig"))
    access = config.access(settings.get("context"), with_trust=with_trust, with_user=with_user)
    if server in (None, access.server):
        return access
    if access.credential != ANONYMOUS:
        raise KubeError(
            f"The credentials from {access.credential.source} are for {access.server}, but {source} names {server}. "
            "Name only one of them, or give a token for that server."
        )
    return access._replace(server=str(server), source=source, server_name=None)


def _pod_access(context: Context) -> Access:
    host, port = context.environment.get("KUBERNETES_SERVICE_HOST"), context.environment.get("KUBERNETES_SERVICE_PORT")
    if not (host and port):
        raise KubeError("in_cluster works only inside a pod: KUBERNETES_SERVICE_HOST or its port is not set.")
    source = "the pod's service account"
    return Access(
        server_url(f"[{host}]:{port}" if ":" in host else f"{host}:{port}", "KUBERNETES_SERVICE_HOST"),
        "in_cluster",
        Trust(True, read_pem(context, SERVICE_ACCOUNT / "ca.crt", "the CA"), f"the CA of {source}"),
        Credential(source, token_file=SERVICE_ACCOUNT / "token"),
        namespace=context.environment.get("POD_NAMESPACE")
        or read_file(context, SERVICE_ACCOUNT / "namespace", "the file").strip(),
    )


def _credential(settings: Settings) -> Credential | None:
    present = [name for name in CREDENTIALS if name in settings]
    if not present:
        return None
    if ("client_cert" in settings) != ("client_key" in settings):
        raise KubeError("client_cert and client_key must be given together.")
    certificate, key = (
        read_pem(settings.context, settings[name], settings.source(name)) if name in settings else ""
        for name in ("client_cert", "client_key")
    )
    source = settings.source(present[0])
    return Credential(source, bearer(settings["token"], source) if "token" in settings else "", certificate, key)


def _trust(settings: Settings) -> Trust | None:
    if settings.get("validate_certs") is False:
        return Trust(verify=False)
    if "ca_file" not in settings:
        return None
    path, source = settings["ca_file"], settings.source("ca_file")
    # AWX writes an empty file for a credential with no CA.
    authorities = read_pem(settings.context, path, source).strip()
    return Trust(True, authorities, f"the CA in {path} ({source})") if authorities else Trust()


def parse_variable(name: str, text: str) -> object:
    if not text.strip():
        if name in (*NAMING_A_SERVER, "token", "impersonate_user"):
            raise KubeError(f"{VARIABLES[name]} is set but blank. Give it a value, or unset it.")
        return None
    if name == "validate_certs":
        if (verify := scalars.boolean(text)) is None:
            raise KubeError(f"{VARIABLES[name]} must be true or false.")
        return verify
    return [group.strip() for group in text.split(",")] if name == "impersonate_groups" else text
