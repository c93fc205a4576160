"""Chooses the server and the credentials as kubernetes.core does, except that none goes to another server."""

from __future__ import annotations

from contextlib import suppress
from urllib.parse import urlsplit

from ..._access import settings
from ..._access.access import ANONYMOUS, Access, Credential, basic, server_url
from ..._access.proxies import is_exempt
from ..._access.settings import (
    CREDENTIALS,
    FROM_A_KUBECONFIG,
    NAMING_A_SERVER,
    VARIABLES,
    Settings,
    access_for,
    given_options,
    has_any,
    parse_variable,
    safe_to_use,
    variables_that_apply,
)
from ..._context import Context
from ..._errors import KubeError
from ..._input.files import exists
from ..._input.options import is_blank
from ..._objects import Object, dig, without
from ..._task.task import Task
from .options import ForHelm, K8sCommonOptions

# kubernetes.core has a second variable for each of these options, which wins over the usual one.
SYNONYMS = {
    "validate_certs": "K8S_AUTH_VALIDATE_CERTS",
    "ca_file": "K8S_AUTH_CA_CERT",
    "client_cert": "K8S_AUTH_CLIENT_CERT",
    "client_key": "K8S_AUTH_CLIENT_KEY",
}
# What a pod calls its own API server.
OWN_SERVER = ("kubernetes", "kubernetes.default", "kubernetes.default.svc", "kubernetes.default.svc.cluster.local")


def connect(options: K8sCommonOptions, context: Context) -> Access:
    chosen, variables = given_options(options), variables_in(context)
    access = access_for(_by_precedence(chosen, variables, context))
    if access.credential == ANONYMOUS:
        access = (
            _with_a_password(access, options, variables, context)
            or _with_the_usual_user(access, chosen, variables, context)
            or access
        )
    if is_exempt(access.server, _setting(options.no_proxy, context, "NO_PROXY")):
        access = access._replace(proxy=None)
    return safe_to_use(access._replace(proxy_headers=_proxy_headers(options, context)))


def refuse_blank_cluster(task: Task[ForHelm]) -> None:
    """Raises if a blank option would send an uninstall, a rollback or `prune_data` to the default cluster.

    An install or an upgrade is exempt, because roles for kubernetes.core pass blanks for the options that they do not
    use. So is a blank option that another one makes irrelevant.
    """
    options = task.options
    if options.kube_api or not (
        options.release_state == "absent" or options.revision is not None or options.prune_data
    ):
        return
    blank = {
        "kubeconfig": is_blank(options.kubeconfig) and (options.kubeconfig is not None or "kubeconfig" in task.blank),
        "context": not options.context and "context" in task.blank,
        "host": "kube_api" in task.blank and not (options.kubeconfig or options.context),
    }
    for name in filter(blank.get, blank):
        raise KubeError(
            f"{name} is blank, so this task could delete objects in another cluster. "
            "Give it a value, or leave it out with `default(omit, true)`."
        )


def _by_precedence(options: Object, variables: Object, context: Context) -> Settings:
    """kubernetes.core's order. The first that the task has decides."""
    if _has_a_host_with_credentials(options, variables):
        # 1. A host with its token or certificate.
        options = without(options, *FROM_A_KUBECONFIG)
    elif has_any(options, FROM_A_KUBECONFIG) and not has_any(variables, NAMING_A_SERVER):
        # 2. A kubeconfig. Variables that name no server of their own complete it, even with a token or a CA.
        return Settings(options, variables, context)
    elif not has_any({**options, **variables}, NAMING_A_SERVER) and _is_in_a_pod(context):
        # 3. The pod's service account.
        options = {**options, "in_cluster": True}
    # 4. As in our other modules: whatever else names a server, and last the default kubeconfig.
    return Settings(options, variables_that_apply(options, variables), context)


def _has_a_host_with_credentials(options: Object, variables: Object) -> bool:
    """A token in a variable does not count for a host in an option, since it may be meant for another server."""
    if "kube_api" in options:
        return has_any(options, CREDENTIALS)
    return "kube_api" in variables and has_any({**options, **variables}, CREDENTIALS)


def variables_in(context: Context) -> Object:
    """The text of the K8S_AUTH_* variables, by their option's name. A blank one counts as not set."""
    variables = {}
    for name, variable in (*VARIABLES.items(), *SYNONYMS.items()):
        text = context.environment.get(variable)
        # A blank host or context is kept, to be refused: ignoring it would send the task to another cluster.
        if text is not None and (text.strip() or name in ("kube_api", "context")):
            variables[name] = text
    for name, text in variables.items():
        # This raises for a bad value, even in a variable that will not apply.
        parse_variable(name, text)
    return variables


def _is_in_a_pod(context: Context) -> bool:
    return bool(context.environment.get("KUBERNETES_SERVICE_HOST")) and exists(settings.SERVICE_ACCOUNT / "token")


def _with_a_password(access: Access, options: K8sCommonOptions, variables: Object, context: Context) -> Access | None:
    """K8S_AUTH_USERNAME and K8S_AUTH_PASSWORD do not count if K8S_AUTH_HOST names another server."""
    user, password = options.username, options.password
    if "kube_api" not in variables or server_url(variables["kube_api"], VARIABLES["kube_api"]) == access.server:
        user, password = _setting(user, context, "USERNAME"), _setting(password, context, "PASSWORD")
    return access._replace(credential=Credential("username", basic(user, password))) if user and password else None


def _with_the_usual_user(access: Access, options: Object, variables: Object, context: Context) -> Access | None:
    """A host with no credentials borrows the pod's or the kubeconfig's user, but only if it is that user's server."""
    if has_any(options, FROM_A_KUBECONFIG):
        # The task has chosen its kubeconfig, and that has no user.
        return None
    in_cluster = _is_in_a_pod(context) and "kubeconfig" not in variables
    options = {**without(options, "kube_api"), "in_cluster": in_cluster}
    variables = without(variables, "kube_api", *CREDENTIALS)
    with suppress(KubeError):
        usual = access_for(Settings(options, variables_that_apply(options, variables), context))
        if usual.server == access.server or (in_cluster and urlsplit(access.server).netloc in OWN_SERVER):
            return usual._replace(server=access.server)
    return None


def _proxy_headers(options: K8sCommonOptions, context: Context) -> tuple[tuple[str, str], ...]:
    def setting(name: str) -> str:
        return _setting(dig(options.proxy_headers, name), context, f"PROXY_HEADERS_{name.upper()}")

    logins = {"Proxy-Authorization": setting("proxy_basic_auth"), "Authorization": setting("basic_auth")}
    headers = {name: basic(*login.partition(":")[::2]) for name, login in logins.items() if login}
    return (*headers.items(), *([("User-Agent", agent)] if (agent := setting("user_agent")) else []))


def _setting(option: str | None, context: Context, variable: str) -> str:
    text = context.environment.get(f"K8S_AUTH_{variable}", "")
    return option or (text if text.strip() else "")
