"""The entry point of every module. With a local connection, the operation runs right here in Ansible's worker."""

from __future__ import annotations

import importlib

from ..module_utils._errors import KubeError
from ..module_utils._objects import Object
from ..module_utils._playbook import PlaybookScan
from ..module_utils._results.report import failure
from ..module_utils._task.task import Operation
from ..plugin_utils._ansible_core.action import Action
from ..plugin_utils._ansible_core.caller import get_caller
from ..plugin_utils._ansible_core.values import as_task_result
from ..plugin_utils._ansible_core.variables import get_plugin_scope
from ..plugin_utils._as_module import ModuleRun
from ..plugin_utils._connection_variables import apply_connection_variables
from ..plugin_utils._defaults import with_kubernetes_core_defaults
from ..plugin_utils._files import with_files_found
from ..plugin_utils._in_process import plain, run_here
from ..plugin_utils._polling import warn_of_polling_in_a_plan
from ..plugin_utils._progress import progress_for
from ..plugin_utils._templates import with_templates_rendered

MODULES = f"{__package__.rpartition('.')[0]}.modules"


class ActionModule(Action):
    def run(self, tmp: str | None = None, task_vars: Object | None = None) -> Object:
        super().run(tmp, task_vars)
        self.variables = task_vars or {}
        operation: Operation = importlib.import_module(f"{MODULES}.{self.module_name}").OPERATION
        try:
            arguments = with_kubernetes_core_defaults(self, operation, self.arguments)
            arguments = with_templates_rendered(self, operation, arguments)
            scope = get_plugin_scope(self, self.variables)
            arguments = apply_connection_variables(scope, operation.declared, plain(arguments))
            result = as_task_result(self._dispatch(operation, arguments))
        except KubeError as error:
            result = failure(error)
        warn_of_polling_in_a_plan(self, result)
        return result

    def _dispatch(self, operation: Operation, arguments: Object) -> Object:
        context = self.context
        if operation.removes_what_is_left_out:
            context = context._replace(caller=get_caller(self), scan_playbook=self._scan_playbook)
        if self.is_local:
            context = with_files_found(context, operation, arguments, self.find_file)
            if self.is_part_of_the_run and self.uses_our_python():
                return run_here(operation, arguments, context._replace(progress=progress_for(self)), **self.modes)
        return ModuleRun(self, operation, arguments, context).result()

    def _scan_playbook(self) -> PlaybookScan:
        from ..plugin_utils._playbook_scan import scan_playbook

        return scan_playbook(self)
