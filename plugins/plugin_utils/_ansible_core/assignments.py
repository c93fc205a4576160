"""Predicts the variables that `register`, `set_fact` and `include_vars` give to the tasks that are not running."""

from __future__ import annotations

from collections.abc import Iterator

from ...module_utils._objects import Object
from .task_call import ANY_VARIABLE, UNKNOWN, TaskCall


def apply_assignments(calls: list[TaskCall], own_indexes: list[int]) -> Iterator[TaskCall]:
    """Yields each kube.api call with its predicted variables. The running call is one of those at `own_indexes`.

    A variable keeps its current value, unless a task between the running call and the other call assigns it. It then
    has the value of the last assignment before the other call, or is UNKNOWN.
    """
    values: Object = {}
    values_before, assigned_names = [], []
    for call in calls:
        values_before.append(values)
        assigned = _list_assignments(call, values)
        assigned_names.append(set(assigned))
        values = {**values, **assigned} if assigned else values

    first, last = min(own_indexes, default=0), max(own_indexes, default=0)
    stale_names: set[str] = set().union(*assigned_names[first:last])
    for indexes in (range(first, len(calls)), reversed(range(first))):
        names = set(stale_names)
        for index in indexes:
            if calls[index].is_kube_api:
                predicted = {name: values_before[index].get(name, UNKNOWN) for name in names}
                yield calls[index]._replace(variables={**predicted, **calls[index].variables})
            names |= assigned_names[index]


def _list_assignments(call: TaskCall, values: Object) -> Object:
    register = call.task.register or ()
    assigned: Object = dict.fromkeys([register] if isinstance(register, str) else register, UNKNOWN)
    if call.module_name in ("set_fact", "include_vars"):
        values = {name: value for name, value in values.items() if name != ANY_VARIABLE}
        call = call._replace(variables={**values, **call.variables})
    if call.module_name == "set_fact":
        assigned |= {name: UNKNOWN if call.task.loop else call.render(value) for name, value in call.task.args.items()}
    elif call.module_name == "include_vars":
        for item_call in call.expand_loop():
            assigned |= _load_variables(item_call)
    extra_variables = call.play.get_variable_manager().extra_vars
    return {name: value for name, value in assigned.items() if name not in extra_variables}


def _load_variables(call: TaskCall) -> Object:
    """Returns the variables of an include_vars call, with their templates."""
    arguments = call.render(call.task.args)
    try:
        variables = dict(call.load_yaml("vars", arguments.get("file") or arguments["_raw_params"]) or {})
    except Exception:
        # The file is not known yet or is invalid, or the task has `dir`.
        return {ANY_VARIABLE: UNKNOWN}
    return {arguments["name"]: variables} if arguments.get("name") else variables
