"""Runs a read for the lookup and inventory plugins. They have no task result, so failures are raised."""

from __future__ import annotations

from typing import Any, NamedTuple

from ansible.errors import AnsibleError, AnsibleLookupError
from ansible.utils.display import Display

from ..module_utils._errors import KubeError
from ..module_utils._objects import Object
from ..module_utils._task.task import Operation
from ._ansible_core.controller import controller_context, loader_of
from ._ansible_core.values import without_omitted
from ._ansible_core.variables import VariableScope, get_plugin_scope
from ._cluster_mismatch import check_lookup_cluster
from ._connection_variables import apply_connection_variables
from ._files import Finder, with_files_found
from ._in_process import plain, run_here


class Fetcher(NamedTuple):
    loader: Any
    scope: VariableScope
    find_file: Finder
    error_type: type[AnsibleError]
    check_mode: bool = False

    def fetch(self, operation: Operation, arguments: Object) -> Object:
        arguments = plain(without_omitted(arguments))
        context = controller_context(self.loader)
        try:
            merged = apply_connection_variables(self.scope, operation.declared, arguments)
            check_lookup_cluster(self.scope, operation, arguments, context, self.find_file)
        except KubeError as error:
            raise self.error_type(str(error)) from None
        context = with_files_found(context, operation, merged, self.find_file)
        result = run_here(operation, merged, context, check_mode=self.check_mode)
        for warning in result.get("warnings", ()):
            Display().warning(warning)
        if result.get("failed"):
            raise self.error_type(result["msg"])
        return result


def for_lookup(lookup: Any, variables: Object | None) -> Fetcher:
    """A lookup's Fetcher. It finds files as the `file` lookup does, and sees --check but not a task's check_mode."""

    def find_file(written: str) -> str | None:
        found: str | None = lookup.find_file_in_search_path(variables or {}, "files", written, ignore_missing=True)
        return found

    check_mode = bool((variables or {}).get("ansible_check_mode"))
    return Fetcher(loader_of(lookup), get_plugin_scope(lookup, variables), find_file, AnsibleLookupError, check_mode)
