"""The base class of our action plugin."""

from __future__ import annotations

import sys
from functools import cached_property
from pathlib import Path
from typing import Any

from ansible import constants
from ansible import context as command_line
from ansible.errors import AnsibleFileNotFound
from ansible.plugins.action import ActionBase

from ...module_utils._context import Context
from ...module_utils._objects import Object, without
from .._run_memory import RunMemory, compute_keyed_digest
from . import VERSION
from .controller import controller_context, is_check_run, run_memory
from .result_usage import is_result_read


class Action(ActionBase):
    """What our action plugin needs to know and do, in plain terms."""

    _supports_async = True
    # The task's variables. run() sets them.
    variables: Object

    @property
    def arguments(self) -> Object:
        return dict(self._task.args)

    @property
    def modes(self) -> dict[str, bool]:
        # Display's own level would not do, as without_verbose_log() lowers it.
        is_verbose = bool(command_line.CLIARGS.get("verbosity"))
        return {"check_mode": self._task.check_mode, "wants_diff": self._task.diff, "is_verbose": is_verbose}

    @property
    def has_no_log(self) -> bool:
        return bool(self._task.no_log)

    def variable(self, name: str, default: object) -> Any:
        return self._templar.template(self.variables[name]) if name in self.variables else default

    @property
    def task_name(self) -> str:
        return str(self._task.get_name())

    @cached_property
    def module_name(self) -> str:
        name: str = self._task.action
        # The loader lists the whole folder of modules each time, so it is asked only where a redirect may rename.
        # The task's resolved_action would not do: on ansible-core 2.16 it names this plugin.
        if not name.startswith(("kube.api.", "kubernetes.core.")):
            loader = self._shared_loader_obj.module_loader
            name = loader.find_plugin_with_context(name, collection_list=self._task.collections).resolved_fqcn
        return name.rpartition(".")[2]

    @property
    def is_local(self) -> bool:
        return bool(self._connection.transport == "local")

    @property
    def is_under_mitogen(self) -> bool:
        return any(base.__module__.startswith("ansible_mitogen") for base in type(self._connection).__mro__)

    @property
    def is_part_of_the_run(self) -> bool:
        """Whether the task is on the controller, as its user, and ends before the playbook does."""
        return self.is_local and not self._connection.become and not self.is_async

    @property
    def is_async(self) -> bool:
        return bool(self._task.async_val)

    @property
    def memory(self) -> RunMemory:
        return run_memory()

    @property
    def context(self) -> Context:
        """The task's context, with the variables that the `environment` keywords of the task and its play set."""
        variables: Object = {}
        if any(self._task.environment or ()):
            self._compute_environment_string(variables)
        context = controller_context(self._loader)
        environment = {**context.environment, **{name: str(value) for name, value in variables.items()}}
        return context._replace(
            environment=environment,
            place=self._place(variables),
            is_registered=is_result_read(self._task, self.variables),
            is_left_in_a_file=self.is_async and not self._task.poll,
            has_own_check_mode=self._has_own_check_mode,
        )

    def _place(self, environment: Object) -> str:
        """A digest of the task's host, user and environment. The plain controller's is the same as for lookups."""
        connection, host = self._connection, self._task.delegate_to or self.variables.get("inventory_hostname")
        login = [] if self.is_local else [host, self._play_context.remote_addr, self._play_context.remote_user]
        other_user = [connection.become.get_option("become_user")] if connection.become else []
        return compute_keyed_digest(*login, *other_user, *([environment] if environment else []))

    @property
    def _has_own_check_mode(self) -> bool:
        # Only the task as it was written tells its own keyword from one that its block or play has handed down.
        return bool(self._task.check_mode) and "check_mode" in (self._task.get_ds() or {}) and not is_check_run()

    @property
    def _connection_variables(self) -> Object:
        if self._task.delegate_to:
            return dict(self.variables.get("ansible_delegated_vars", {}).get(self._task.delegate_to, {}))
        return self.variables

    def uses_our_python(self) -> bool:
        configured = constants.config.get_config_value("INTERPRETER_PYTHON", variables=self._connection_variables)
        if configured == sys.executable:
            return True
        asked = str(self._templar.template(configured))
        # Virtual environments share one binary, so the folder counts too.
        ours, theirs = Path(sys.executable), Path(asked)
        return asked.startswith("auto") or (theirs.parent == ours.parent and theirs.resolve() == ours.resolve())

    def find_file(self, written: str, subfolder: str = "files") -> str | None:
        """The path at which `copy` or `template` would find this file, or None."""
        try:
            return str(self._find_needle(subfolder, written))
        except AnsibleFileNotFound:
            return None

    def render(self, text: str, folders: list[str], settings: Object) -> Any:
        """Renders a template. Its includes are searched for in `folders`, and `settings` are Jinja's."""
        templar = self._templar.copy_with_new_env(searchpath=folders, available_variables=self.variables)
        if VERSION >= (2, 19):
            from ansible.template import trust_as_template

            return templar.template(trust_as_template(text), escape_backslashes=False, overrides=settings)
        return templar.do_template(text, escape_backslashes=False, overrides=settings)

    def run_as_module(self, name: str, arguments: Object) -> Object:
        wrap_async = self._task.async_val and not self._connection.has_native_async
        self._prefer_pipelining()
        try:
            result = self._execute_module(name, arguments, task_vars=self.variables, wrap_async=wrap_async)
        finally:
            if not wrap_async:
                self._remove_tmp_path(self._connection._shell.tmpdir)
        return without(result, "invocation")

    def _prefer_pipelining(self) -> None:
        """Without it, Ansible writes the module's arguments into a file, which a cancelled run leaves behind.

        Only `become` can need that file: sudo may insist on a terminal. So there, a user's own setting stands.
        """
        connection = self._connection
        if not connection.has_option("pipelining"):
            return
        _, origin = constants.config.get_config_value_and_origin(
            "pipelining",
            plugin_type="connection",
            plugin_name=connection._load_name,
            variables=self._connection_variables,
        )
        if origin == "default" or not connection.become:
            connection.set_option("pipelining", True)
