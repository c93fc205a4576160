"""Predicts whether Ansible will run a task again for its `until` or `retries`."""

from __future__ import annotations

from typing import Any

from ansible.errors import AnsibleError

from ...module_utils._objects import Object
from . import VERSION
from .action import Action
from .result_usage import HAS_TASK_VARIABLE, TASK_VARIABLE


def would_try_again(action: Action, result: Object) -> bool:
    """Evaluates `changed_when`, `failed_when` and `until` on this result, in Ansible's order."""
    task = action._task
    if not (task.until if task.retries is None else task.retries):
        return False
    result = {"failed": False, "changed": False, "attempts": 1, **result}
    try:
        for key, conditions in (("changed", task.changed_when), ("failed", task.failed_when)):
            if conditions and not result.get("skipped"):
                result[key] = _evaluate_conditions(action, conditions, result)
        return not _evaluate_conditions(action, task.until, result) if task.until else bool(result["failed"])
    except AnsibleError:
        # Ansible meets the same error, and reports it.
        return False


def _evaluate_conditions(action: Action, conditions: list[Any], result: Object) -> bool:
    result_variables = _build_result_variables(action._task.register, result)
    if VERSION >= (2, 19):
        templar = action._templar.copy_with_new_env(available_variables={**action.variables, **result_variables})
        return all(templar.evaluate_conditional(each) for each in conditions)
    from ansible.playbook.conditional import Conditional
    from ansible.utils.unsafe_proxy import wrap_var

    # Text from the cluster must never become a template.
    variables = {**action.variables, **wrap_var(result_variables)}
    conditional: Any = Conditional(loader=action._loader)
    conditional.when = conditions
    return bool(conditional.evaluate_conditional(action._templar.copy_with_new_env(), variables))


def _build_result_variables(register: Any, result: Object) -> Object:
    """The variables through which a condition reads `result`."""
    if not HAS_TASK_VARIABLE:
        return {register: result} if register else {}
    from ansible.template import trust_as_template

    # `register` maps names to expressions. `register: name` stands for `name: _task.polymorphic_result`.
    projections = {name: trust_as_template(f"{{{{ {expression} }}}}") for name, expression in (register or {}).items()}
    return {**projections, TASK_VARIABLE: {"result": result, "polymorphic_result": result}}
