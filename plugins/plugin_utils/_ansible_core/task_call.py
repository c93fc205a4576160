"""Evaluates the options of a task that is not running, as far as that is possible without side effects."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ansible import constants
from ansible.errors import AnsibleError

from ...module_utils._objects import Object
from ...module_utils._playbook import TaskId
from .._in_process import plain
from . import VERSION
from .action import Action
from .controller import is_check_run
from .values import without_omitted

# The value of a variable or an option that is not known until its task runs.
UNKNOWN = "<unknown to kube.api>"
# A call that has a variable of this name can render no template, as any variable may have another value when it runs.
ANY_VARIABLE = "*"


def iterate_ancestors(task: Any) -> Iterator[Any]:
    """Yields the blocks, imports and includes around `task`, innermost first."""
    while task := task._parent:
        yield task


def get_task_id(task: Any) -> TaskId:
    # Before 2.19, a task of a JSON file has no path.
    file_name = Path(task.get_path().rpartition(":")[0]).name or "the playbook"
    written_name = (task.get_ds() or {}).get("name") or task.action.rpartition(".")[2]
    return TaskId(
        f"{task._role.get_name()}/{file_name}" if task._role else file_name,
        str(written_name),
        is_included=not all(getattr(ancestor, "statically_loaded", True) for ancestor in iterate_ancestors(task)),
    )


def is_in_rescue(task: Any) -> bool:
    children = [task, *iterate_ancestors(task)]
    return any(
        child._uuid in {node._uuid for node in getattr(parent, "rescue", ())}
        for child, parent in zip(children, children[1:])
    )


class TaskRenderer:
    """Renders templates with the variables that a task would have on the running task's host."""

    def __init__(self, action: Action) -> None:
        self._action = action
        self._variables: dict[object, Object] = {}
        self.inventory = action._task.get_variable_manager()._inventory

    def render(self, value: Any, call: TaskCall) -> Any:
        """Returns `value` in JSON's types, or UNKNOWN if it cannot be rendered now."""
        try:
            if "{{" in str(value) or "{%" in str(value):
                if ANY_VARIABLE in call.variables:
                    return UNKNOWN
                variables = {**self.get_variables(call), **call.variables}
                templar: Any = self._action._templar.copy_with_new_env(available_variables=variables)
                if VERSION < (2, 19):
                    # The copy's lookup functions would use the original's variables.
                    variables.update(lookup=templar._lookup, query=templar._query_lookup, q=templar._query_lookup)
                value = without_omitted(templar.template({"value": value})).get("value")
            value = plain({"value": value})["value"]
        except Exception:
            # Before 2.19, an error in a filter can have any type. Ansible reports it if the task runs.
            return UNKNOWN
        return UNKNOWN if UNKNOWN in str(value) else value

    def get_variables(self, call: TaskCall) -> Object:
        task, play = call.task, call.play
        if task is self._action._task:
            return self._action.variables
        # get_vars() is slow, so the tasks of one file share its result unless they have `vars`.
        scopes = [play, task._role, *(task.get_dep_chain() or ())]
        scopes += [node for node in (task, *iterate_ancestors(task)) if node.vars]
        key = *map(id, scopes), *task.get_search_path()
        if key not in self._variables:
            try:
                variables = play.get_variable_manager().get_vars(play=play, host=self._select_host(play), task=task)
            except AnsibleError:
                # An earlier task may have yet to create one of the play's vars_files.
                variables = self._action.variables
            search_path = [*task.get_search_path(), play.get_loader().get_basedir()]
            self._variables[key] = {**variables, "ansible_search_path": search_path}
        return self._variables[key]

    def _select_host(self, play: Any) -> Any:
        """Returns the running task's host, unless `play` has only other hosts."""
        own = self.inventory.get_host(self._action.variables["inventory_hostname"])
        try:
            hosts = self.list_hosts(play)
        except AnsibleError:
            return own
        return hosts[0] if hosts and own not in hosts else own

    def list_hosts(self, play: Any) -> list[Any]:
        pattern = self._action._templar.template(play.hosts)
        return list(self.inventory.get_hosts(pattern, ignore_limits=True, ignore_restrictions=True))


def _trust_template(text: str) -> str:
    if VERSION < (2, 19):
        return text
    from ansible.template import trust_as_template

    return trust_as_template(text)


class TaskCall(NamedTuple):
    """One execution of a task: in one play, and for one item of each loop around it."""

    renderer: TaskRenderer
    task: Any
    play: Any
    # These override the task's variables.
    variables: Object

    @property
    def module_name(self) -> str:
        return str(self.task.action).rpartition(".")[2]

    @property
    def is_kube_api(self) -> bool:
        return "." not in self.task.action or self.task.action.startswith(("kube.api.", "kubernetes.core."))

    @property
    def has_own_check_mode(self) -> bool:
        """Whether a keyword, and not --check, puts the task into check mode."""
        keyword = (self.task.get_ds() or {}).get("check_mode") if is_check_run() else self.task.check_mode
        return self.render(keyword) is True

    def render(self, value: Any) -> Any:
        return self.renderer.render(value, self)

    def expand_loop(self) -> list[TaskCall]:
        """Returns a call for each item of the task's own loop. If the items are not known, two calls stand for them."""
        task = self.task
        if task.loop is None:
            return [self]
        items = self.render(task.loop)
        if task.loop_with and items is not UNKNOWN:
            items = self._run_loop_lookup(items if isinstance(items, list) else [items])
        name, index_name = task.loop_control.loop_var, task.loop_control.index_var
        return [
            self._replace(variables={**self.variables, name: item, **({index_name: index} if index_name else {})})
            for index, item in enumerate(items if isinstance(items, list) else [UNKNOWN, UNKNOWN])
        ]

    def _run_loop_lookup(self, terms: list[Any]) -> Any:
        variables = {**self.variables, "_lookup_name": self.task.loop_with, "_lookup_terms": terms}
        if self.module_name == "include_vars":
            # first_found chooses its subdirectory by the running task's module.
            directories = self.renderer.get_variables(self)["ansible_search_path"]
            variables["ansible_search_path"] = [path for root in directories for path in (f"{root}/vars", root)]
        return self._replace(variables=variables).render(_trust_template("{{ query(_lookup_name, *_lookup_terms) }}"))

    def get_option(self, *spellings: str) -> Any:
        """Returns the option's rendered value from the task or its module_defaults, None if it is not given."""
        for source in self._list_option_sources():
            options = source if isinstance(source, Mapping) else self.render(source)
            if not isinstance(options, Mapping):
                return UNKNOWN
            for spelling in spellings:
                if (value := self.render(options.get(spelling))) is not None:
                    return value
        return None

    def _list_option_sources(self) -> list[Any]:
        """Returns mappings of options, or templates for them, in order of precedence."""
        args, module = self.task.args, f"kube.api.{self.module_name}"
        keys = [module, *(f"group/{group}" for group in self.play._action_groups.get(module, ()))]
        defaults = {key: values for level in self.task.module_defaults or () for key, values in level.items()}
        templates = [args[key] for key in ("_raw_params", "_variable_params") if key in args]
        return [args, *templates, *(defaults[key] for key in keys if key in defaults)]

    def get_variable(self, name: str) -> Any:
        return self.render(self.variables.get(name, self.renderer.get_variables(self).get(name)))

    def describe_scope(self) -> list[Any]:
        """Returns the directories and the known variables that can differ between two calls of one task."""
        task, variables = self.task, {name: value for name, value in self.variables.items() if value is not UNKNOWN}
        role_parameters = task._role.get_role_params(task.get_dep_chain()) if task._role else {}
        role_variables = [role.vars for role in task.get_dep_chain() or ()]
        return [id(self.play), task.get_search_path(), task.get_vars(), role_parameters, role_variables, variables]

    def get_environment(self) -> Object:
        levels = [self.render(level) for level in self.task.environment or ()]
        return {name: value for level in levels if isinstance(level, dict) for name, value in level.items()}

    def get_execution_host(self) -> Any:
        """Returns the host that runs the module, or "localhost" for a local connection."""
        is_local = (self.get_variable("ansible_connection") or self.task.connection) == "local"
        own_host = "localhost" if is_local else self.get_variable("inventory_hostname")
        host = str(self.render(self.task.delegate_to) or own_host)
        return "localhost" if host in constants.LOCALHOST else host

    def find_file(self, subdirectory: str, path: str) -> str:
        """Returns the absolute path of the task's file. Raises AnsibleError if it does not exist."""
        directories = self.task.get_search_path()
        if subdirectory == "tasks":
            directories = [str(Path(self.task.get_path()).parent), *directories]
        return str(self.play.get_loader().path_dwim_relative_stack(directories, subdirectory, path))

    def load_yaml(self, subdirectory: str, path: str) -> Any:
        options = {"trusted_as_template": True} if VERSION >= (2, 19) else {}
        return self.play.get_loader().load_from_file(self.find_file(subdirectory, path), **options)


def get_running_call(action: Action) -> TaskCall:
    return TaskCall(TaskRenderer(action), action._task, action._task.get_play(), {})
