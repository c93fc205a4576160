"""Fails a lookup that would read another cluster than its task's `module_defaults` or `environment` name.

Ansible applies neither keyword to a lookup.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from ansible.errors import AnsibleError

from ..module_utils._access.settings import VARIABLES
from ..module_utils._context import Context
from ..module_utils._errors import KubeError
from ..module_utils._input.arguments import spellings
from ..module_utils._input.file_options import Kubeconfigs
from ..module_utils._input.options import TextOrNull
from ..module_utils._objects import Object, without
from ..module_utils._options import ConnectionOptions
from ..module_utils._task.task import Operation
from ._ansible_core.variables import VariableScope, get_current_task
from ._connection_variables import (
    SERVER_OPTIONS,
    apply_connection_variables,
    get_connection_options,
    select_defaults,
    select_server_options,
)
from ._files import Finder, with_files_found
from ._in_process import plain

# The keys of module_defaults that can apply to our modules, without `group/`.
DEFAULTS_PREFIXES = (
    "kube.api.",
    *(
        f"{collection}.{group}"
        for collection in ("kubernetes.core", "community.kubernetes", "ansible.builtin")
        for group in ("k8s", "helm")
    ),
)
SERVER_DECLARATIONS = {name: ConnectionOptions.declared()[name] for name in SERVER_OPTIONS}
# module_defaults may be for Helm's modules, which have more aliases and ignore a blank kubeconfig.
DEFAULTS_DECLARATIONS = {
    **SERVER_DECLARATIONS,
    "context": TextOrNull(never_blank=True, aliases=["kube_context"]),
    "kubeconfig": Kubeconfigs(aliases=["kubeconfig_path"]),
}
SERVER_ENVIRONMENT = {"KUBECONFIG", *(VARIABLES[name] for name in SERVER_OPTIONS if name in VARIABLES)}

# Not empty while the keywords are rendered. A lookup in their values must not render them again.
_rendering: list[object] = []


def check_lookup_cluster(
    scope: VariableScope, operation: Operation, arguments: Object, context: Context, find_file: Finder
) -> None:
    """`arguments` are the lookup's own, without the kube_api_* variables."""
    task = get_current_task()
    if task is None or _rendering:
        return
    # An inner entry of module_defaults replaces an outer one.
    entries = {key: value for level in task.module_defaults or () for key, value in level.items()}
    templates = [value for key, value in entries.items() if key.removeprefix("group/").startswith(DEFAULTS_PREFIXES)]
    all_defaults = _render_mappings(scope, templates, spellings(DEFAULTS_DECLARATIONS).__contains__)
    environment = {
        name: str(value)
        for level in _render_mappings(scope, task.environment or (), SERVER_ENVIRONMENT.__contains__)
        for name, value in level.items()
    }
    if not (all_defaults or environment):
        return

    def resolve_server(options: Object, extra_environment: Object) -> str | None:
        options = select_server_options(apply_connection_variables(scope, SERVER_DECLARATIONS, options))
        task_context = context._replace(environment={**context.environment, **extra_environment})
        return resolve_server_address(operation, options, with_files_found(task_context, operation, options, find_file))

    options = select_server_options(get_connection_options(operation.declared, arguments))
    actual = resolve_server(options, {})
    for entry in all_defaults or [{}]:
        defaults = select_server_options(get_connection_options(DEFAULTS_DECLARATIONS, entry))
        expected = resolve_server(options | select_defaults(options, defaults, defaults.get), environment)
        # A kubeconfig that does not resolve here, such as one on a bastion, counts as another cluster. That does not
        # hold for a lookup that names its own.
        if expected != actual and not (options and None in (expected, actual)):
            keyword = "module_defaults" if defaults else "environment"
            raise KubeError(
                f"This lookup would read {actual or 'no cluster'}, but its task's keyword {keyword} names "
                f"{expected or 'another cluster'}, and Ansible does not apply that keyword to lookups. "
                "Set the connection in variables such as kube_api_kubeconfig and kube_api_context, which modules and "
                "lookups both use, or give the lookup its own kubeconfig and context."
            )


def _render_mappings(
    scope: VariableScope, templates: Iterable[Any], is_selected: Callable[[str], bool]
) -> list[Object]:
    """The selected keys of each mapping that has any. One that needs a variable that is not yet defined is skipped."""
    mappings = []
    _rendering.append(templates)
    try:
        for template in templates:
            with suppress(AnsibleError):
                mappings.append(plain(scope.render_keys(template, is_selected)))
    finally:
        _rendering.pop()
    return list(filter(None, mappings))


def resolve_server_address(operation: Operation, options: Object, context: Context) -> str | None:
    """The address that these options lead to, or None if they are not valid here. It sends no request."""
    if "kube_api" in options:
        options = without(options, "kubeconfig", "context")
    try:
        return operation.connect(operation.options(options), context).server
    except KubeError:
        return None
