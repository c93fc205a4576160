"""The kube_api_* variables, which supply the connection options that a task or a lookup leaves out."""

from __future__ import annotations

from collections.abc import Callable, Collection
from functools import cache

from ..module_utils._access.access import server_url
from ..module_utils._access.settings import CREDENTIALS, IMPERSONATION, NAMING_A_SERVER, TRUST
from ..module_utils._errors import KubeError
from ..module_utils._input.arguments import Declared, spellings
from ..module_utils._input.scalars import boolean
from ..module_utils._objects import Object, given
from ..module_utils._options import ConnectionOptions
from ._ansible_core.variables import VariableScope
from ._in_process import plain

VARIABLE_NAMES = {name: f"kube_api_{name}" for name in ConnectionOptions.declared()} | {"kube_api": "kube_api_host"}
SERVER_OPTIONS = (*NAMING_A_SERVER, "in_cluster")
# `username` is an option of the k8s* modules.
LOGIN_OPTIONS = (*CREDENTIALS, "username")

# The variable that is being rendered, if any. A lookup in its value must not render it again.
_rendering: list[str] = []


def apply_connection_variables(scope: VariableScope, declared: Declared, arguments: Object) -> Object:
    """Returns `arguments` with the variables that apply, among the `declared` options. No other is rendered."""
    scopes = {name: source for name, source in _find_variables(scope).items() if name in declared}
    if not scopes:
        return arguments
    options = get_connection_options(declared, arguments)
    if _rendering:
        if not select_server_options(options):
            raise KubeError(
                f"A lookup in the value of {_rendering[-1]} must name its cluster, as the kube_api_* variables do not "
                "apply to it. Give it kubeconfig, context or kube_api."
            )
        return arguments

    @cache
    def get_value(name: str) -> object:
        return _render_variable(scopes[name], name) if name in scopes else None

    return {**arguments, **select_defaults(options, scopes, get_value)}


def get_connection_options(declared: Declared, arguments: Object) -> Object:
    """The connection options that `arguments` sets, normalised, with aliases resolved."""
    names = spellings({name: declared[name] for name in (*VARIABLE_NAMES, *LOGIN_OPTIONS) if name in declared})
    pairs = ((names[key], declared[names[key]].normal(key, value)) for key, value in arguments.items() if key in names)
    return {name: value for name, value in pairs if value is not None}


def select_server_options(options: Object) -> Object:
    """The options that name a server. `in_cluster: false` names none."""
    in_cluster = boolean(str(options.get("in_cluster"))) or None
    return given({**{name: options.get(name) for name in NAMING_A_SERVER}, "in_cluster": in_cluster})


def select_defaults(options: Object, names: Collection[str], get_value: Callable[[str], object]) -> Object:
    """The defaults among `names` that complete `options`. A credential or a CA applies only to its own server."""
    excluded = set(options)
    # A credential comes whole from one source, and so does an impersonation.
    for group in (LOGIN_OPTIONS, IMPERSONATION):
        if not excluded.isdisjoint(group):
            excluded.update(group)
    if "ca_file" in options:
        excluded.update(TRUST)
    if server := select_server_options(options):
        default_server = select_server_options({name: get_value(name) for name in SERVER_OPTIONS})
        differing = {name for name in server if not _is_same_value(name, server[name], default_server.get(name))}
        if differing:
            excluded.update(CREDENTIALS, TRUST, ("kube_api", "in_cluster"))
            if default_server and not _is_kubeconfig_shared(differing, default_server):
                excluded.update(VARIABLE_NAMES.keys() - {"request_timeout"})
    return given({name: get_value(name) for name in names if name not in excluded})


def _is_same_value(name: str, value: object, default: object) -> bool:
    if name == "kube_api" and default:
        return server_url(str(value), name) == server_url(str(default), VARIABLE_NAMES[name])
    return value == default


def _is_kubeconfig_shared(differing: set[str], default_server: Object) -> bool:
    """Whether the options choose a context in the default's kubeconfig, or give the kubeconfig for its context."""
    if "kubeconfig" in default_server:
        return differing == {"context"}
    return default_server.keys() == {"context"} and differing <= {"kubeconfig", "context"}


def _find_variables(scope: VariableScope) -> dict[str, VariableScope]:
    """For each option that has a variable, the scope that defines it.

    If only the host in `delegate_to` names a server, its variables apply. The task's host then adds no credential.
    """

    def find_in(source: VariableScope) -> dict[str, VariableScope]:
        return {name: source for name, variable in VARIABLE_NAMES.items() if variable in source.variables}

    own = find_in(scope)
    if own.keys().isdisjoint(SERVER_OPTIONS) and (delegate_scope := scope.get_delegate_scope()):
        delegated = find_in(delegate_scope)
        if not delegated.keys().isdisjoint(SERVER_OPTIONS):
            return delegated | dict.fromkeys(own.keys() - {*CREDENTIALS, *TRUST}, scope)
    return own


def _render_variable(scope: VariableScope, name: str) -> object:
    variable = VARIABLE_NAMES[name]
    scope.reject_fact(variable)
    _rendering.append(variable)
    try:
        rendered = plain(scope.render({variable: scope.variables[variable]}))
    finally:
        _rendering.pop()
    return ConnectionOptions.declared()[name].normal(variable, rendered[variable]) if rendered else None
