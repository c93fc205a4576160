"""Finds the playbook's other tasks that write the running task's apply_set, ConfigMap or Secret."""

from __future__ import annotations

import importlib
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

from ansible.errors import AnsibleError

from ..module_utils._context import Context
from ..module_utils._errors import KubeError
from ..module_utils._input.manifests import URL, read_input
from ..module_utils._merging.history import KEYS_MANAGER
from ..module_utils._objects import dig, given
from ..module_utils._playbook import PlaybookScan
from ..modules import config_map
from ._ansible_core.action import Action
from ._ansible_core.assignments import apply_assignments
from ._ansible_core.controller import controller_context, loader_of
from ._ansible_core.playbook import PlaybookWalker
from ._ansible_core.side_effects import suppress_side_effects
from ._ansible_core.task_call import UNKNOWN, TaskCall, get_running_call, get_task_id
from ._cluster_mismatch import SERVER_DECLARATIONS, resolve_server_address
from ._connection_variables import get_connection_options

KEY_MODULES = {"config_map": "ConfigMap", "secret": "Secret"}
# A `secret` task with none of these only regenerates or removes the keys that it names.
KEY_OPTIONS = ("data", "files", "env_file", "tls", "registry", "generate", "labels", "annotations")
FILE_OPTIONS = ("src", "files", "env_file", "tls")
# For each setting that selects a cluster: its option's spellings, its variable and its environment variables.
CLUSTER_SETTINGS = (
    (("kube_api", "host"), "kube_api_host", ("K8S_AUTH_HOST",)),
    (("kubeconfig",), "kube_api_kubeconfig", ("K8S_AUTH_KUBECONFIG", "KUBECONFIG")),
    (("context",), "kube_api_context", ("K8S_AUTH_CONTEXT",)),
)


class WriteTarget(NamedTuple):
    """What a call writes. Each field can be UNKNOWN."""

    name: Any
    # None means the connection's default.
    namespace: Any
    # Keys of different field managers do not affect each other.
    field_manager: Any


class WriteCall:
    """A call of a module that creates objects. Its properties are cached, as each item of a loop compares them."""

    def __init__(self, call: TaskCall, context: Context) -> None:
        self._call, self._context = call, context
        self.module_name, self.task_id = call.module_name, get_task_id(call.task)

    def is_same_task(self, other: WriteCall) -> bool:
        return self.task_id == other.task_id and _is_same_source(self._call, other._call)

    @cached_property
    def name(self) -> Any:
        name = self._call.get_option("name" if self.module_name in KEY_MODULES else "apply_set")
        return None if name is None else str(name)

    @cached_property
    def target(self) -> WriteTarget:
        call = self._call
        namespace = (
            call.get_option("namespace")
            or call.get_option("default_namespace")
            or call.get_variable("kube_api_default_namespace")
        )
        manager = (call.get_option("field_manager") or KEYS_MANAGER) if self.module_name in KEY_MODULES else None
        return WriteTarget(self.name, namespace and str(namespace), manager)

    @cached_property
    def cluster(self) -> list[Any]:
        """The server's address if the controller can resolve it, or else the settings that select the cluster."""
        call, environment = self._call, self._call.get_environment()
        settings = [
            call.get_option(*spellings)
            or call.get_variable(variable)
            or next(filter(None, map(environment.get, names)), None)
            for spellings, variable, names in CLUSTER_SETTINGS
        ]
        host = call.get_execution_host()
        if UNKNOWN in settings:
            settings = [UNKNOWN] * len(settings)
        elif host == "localhost" and (server := _resolve_address(settings, self._context)):
            settings = [server, None, None]
        return [*settings, host]

    @cached_property
    def is_writer(self) -> bool:
        call = self._call
        if self.module_name == "secret" and (call.get_option("regenerate") or call.get_option("remove")):
            return any(call.get_option(name) is not None for name in KEY_OPTIONS)
        return call.get_option("state") != "absent" and (self.module_name != "apply" or not call.get_option("remove"))

    @cached_property
    def is_preview(self) -> bool:
        return self._call.has_own_check_mode or str(self._call.get_option("dry_run")).lower() in ("all", "true", "yes")

    @cached_property
    def input_key(self) -> object:
        """Calls with equal keys list the same items, such as those of a role that is included twice."""
        call, task = self._call, self._call.task
        arguments = call.render(task.args)
        if arguments is UNKNOWN:
            return self
        inputs = [self.task_id, self.is_preview, arguments, task.module_defaults]
        if any(map(call.get_option, FILE_OPTIONS)) or "lookup(" in str(task.args):
            # A task between the calls may render the files again, with other variables.
            inputs += call.describe_scope()
        try:
            return repr(inputs)
        except AnsibleError:
            # Before 2.19, repr() decrypts a vaulted value, and the password may be missing.
            return self

    @cached_property
    def objects(self) -> list[tuple[str, str, str]]:
        """The kind, namespace and name of each object of the input, as far as the controller can read it now."""
        return [
            (
                str(manifest.get("kind")),
                str(dig(manifest, "metadata", "namespace") or self.target.namespace or ""),
                str(dig(manifest, "metadata", "name")),
            )
            for manifest in _read_manifests(self._call, self._context)
        ]


# The result of _list_write_calls() for each running task and host, which the items of a loop share.
_cached_calls: dict[tuple[str, str], tuple[list[WriteCall], bool]] = {}
_cached_addresses: dict[str, str | None] = {}


def scan_playbook(action: Action) -> PlaybookScan:
    # Each call has its own `environment`, so the running task's must not apply to all.
    context, own_call = controller_context(loader_of(action)), get_running_call(action)
    key = own_call.task._uuid, action.variables["inventory_hostname"]
    with suppress_side_effects():
        if key not in _cached_calls:
            _cached_calls[key] = _list_write_calls(PlaybookWalker(action), own_call, context)
        calls, is_complete = _cached_calls[key]
        return _compare_calls(calls, WriteCall(own_call, context))._replace(is_complete=is_complete)


def _list_write_calls(walker: PlaybookWalker, own_call: TaskCall, context: Context) -> tuple[list[WriteCall], bool]:
    own_indexes = [index for index, call in enumerate(walker.calls) if _is_same_source(call, own_call)]
    calls = [
        WriteCall(item_call, context)
        for call in apply_assignments(walker.calls, own_indexes)
        if call.module_name in ("apply", "k8s", *KEY_MODULES) or call.module_name.startswith("create_")
        for item_call in call.expand_loop()
    ]
    return calls, walker.is_complete


def _resolve_address(settings: list[Any], context: Context) -> str | None:
    """Two kubeconfigs or contexts may lead to one cluster, as for two users."""
    options = given({spellings[0]: value for (spellings, *_), value in zip(CLUSTER_SETTINGS, settings)})
    key = repr(options)
    if key not in _cached_addresses:
        with suppress(KubeError):
            normalised = get_connection_options(SERVER_DECLARATIONS, options)
            _cached_addresses[key] = resolve_server_address(config_map.OPERATION, normalised, context)
    return _cached_addresses.get(key)


def _is_same_source(call: TaskCall, other: TaskCall) -> bool:
    """Whether both calls come from the same lines of a file. Before 2.19, a task of a JSON file has no path."""
    path = call.task.get_path()
    return bool(path == other.task.get_path() and (path or call.task.get_ds() == other.task.get_ds()))


def _compare_calls(calls: list[WriteCall], own: WriteCall) -> PlaybookScan:
    same_module = [call for call in calls if call.module_name == own.module_name]
    possible = [call for call in same_module if _is_possible_writer(call, own)]
    certain = [call for call in possible if _is_certain_writer(call, own)]
    # One of the matching calls is the running one.
    running = next((call for call in certain if call.is_same_task(own)), None)
    others = [call for call in certain if call is not running and not (running and _has_same_input(call, running))]
    previewed = others.pop().task_id if own.is_preview and len(others) == 1 and not others[0].is_preview else None
    may_prune = own.module_name == "apply" and not others
    return PlaybookScan(
        tasks=sorted({call.task_id for call in same_module} - {own.task_id}),
        possible_writers=sorted({call.task_id for call in possible} - ({own.task_id} if previewed else set())),
        certain_writers=sorted({call.task_id for call in others}),
        previewed_task=previewed,
        other_objects=sorted(set(_list_other_objects(calls, own))) if may_prune else (),
        is_only_call=[call for call in possible if call.task_id == own.task_id] == [running],
    )


def _is_possible_writer(call: WriteCall, own: WriteCall) -> bool:
    # The name is compared first, because the rest of the target needs the task's variables, which are slow to load.
    if call.name is None or _is_different_value(call.name, own.name):
        return False
    is_different = any(map(_is_different_value, call.target, own.target))
    return not is_different and call.is_writer and (own.is_preview or not call.is_preview)


def _is_certain_writer(call: WriteCall, own: WriteCall) -> bool:
    if call.is_same_task(own):
        # The calls of one task usually differ in their target, so only proof counts.
        return (call.target, call.cluster) == (own.target, own.cluster) and UNKNOWN not in (*own.target, *own.cluster)
    return call.name == own.name and not _is_different_cluster(call.cluster, own.cluster)


def _has_same_input(call: WriteCall, other: WriteCall) -> bool:
    return call.task_id == other.task_id and call.input_key == other.input_key


def _is_different_value(value: Any, other: Any) -> bool:
    return value != other and not any(side in (None, UNKNOWN) for side in (value, other))


def _is_different_cluster(cluster: list[Any], other: list[Any]) -> bool:
    return any(left != right and UNKNOWN not in (left, right) for left, right in zip(cluster, other))


def _list_other_objects(calls: list[WriteCall], own: WriteCall) -> Iterator[tuple[str, str, str]]:
    """Yields the kind, namespace and name of the objects that other calls write to the same cluster."""
    for call in calls:
        if call.module_name == "apply" and call.target == own.target:
            continue
        # A loop over many namespaces would otherwise read all its manifests.
        if call.is_same_task(own) and _is_different_value(call.target.namespace, own.target.namespace):
            continue
        if call.is_writer and not call.is_preview and not _is_different_cluster(call.cluster, own.cluster):
            yield from call.objects


def _read_manifests(call: TaskCall, context: Context) -> list[Any]:
    """Returns the objects of the call's input, as far as the controller can read them now."""
    metadata = {"name": call.get_option("name") or dig(call.get_option("metadata"), "name")}
    manifests = [{"kind": _get_kind(call), "metadata": metadata}] if metadata["name"] else []
    src = call.get_option("src")
    sources = src if isinstance(src, list) else [src]
    definition = call.get_option("definition", "resource_definition", "inline", "body")
    with suppress(AnsibleError, KubeError):
        paths = [call.find_file("files", source) for source in sources if _is_path(source)]
        found = read_input(context, paths, definition, _refuse_download, recursive=bool(call.get_option("recursive")))
        manifests += [manifest.body for manifest in found.manifests]
    return manifests


def _get_kind(call: TaskCall) -> Any:
    if not call.module_name.startswith("create_"):
        return KEY_MODULES.get(call.module_name) or call.get_option("kind")
    try:
        resource = importlib.import_module(f"..modules.{call.module_name}", __package__).OPERATION.resource
    except ImportError:
        return None
    return resource.kind if resource else call.get_option("kind")


def _is_path(source: Any) -> bool:
    return isinstance(source, str) and source != UNKNOWN and not URL.match(source)


def _refuse_download(url: str) -> tuple[str, str]:
    raise KubeError("The scan of the playbook downloads nothing.")
