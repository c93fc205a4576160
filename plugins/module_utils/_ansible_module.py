"""A module as Ansible itself runs it. It stands alone: it has no part in the run's memory or plan."""

from __future__ import annotations

from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ._context import process_context
from ._errors import KubeError
from ._input.arguments import normalise
from ._memory_snapshot import empty_memory
from ._objects import Object
from ._results.report import failure
from ._task.perform import perform
from ._task.task import Operation, Request


class Module(AnsibleModule):
    """Arguments may hold a Secret or a kubeconfig, so they go neither to the system log nor into `invocation`."""

    params: Object

    def __init__(self, operation: Operation) -> None:
        self._operation = operation
        super().__init__(argument_spec=operation.argument_spec, supports_check_mode=True)

    def run(self) -> None:
        request = Request(self.params, self.blank, self.check_mode, self._diff, self._verbosity > 0)
        self.finish(perform(self._operation, request, process_context(empty_memory())))

    def finish(self, result: Object) -> None:
        for warning in result.pop("warnings", ()):
            self.warn(warning)
        # The runtime has masked by field. Masking the token by substring could only corrupt other text.
        self.no_log_values.clear()
        if result.pop("failed", False):
            self.fail_json(**result)
        self.exit_json(**result, invocation={"module_args": {}})

    def fail_json(self, msg: str, **result: Any) -> Any:
        super().fail_json(msg, **result, invocation={"module_args": {}})

    def log(self, msg: str, log_args: Any = None) -> None:
        pass

    def _load_params(self) -> None:
        """Normalises the arguments. This hook is the only moment between Ansible's reading and validating them."""
        super()._load_params()
        try:
            self.params, self.blank = normalise(self.params, self._operation.declared)
        except KubeError as error:
            self.finish(failure(error))
