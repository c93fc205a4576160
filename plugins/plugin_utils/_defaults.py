"""Applies kubernetes.core's module_defaults to our modules of the same names.

Ansible does so itself only with the switch. Otherwise a renamed task would lose them, and reach another cluster.
"""

from __future__ import annotations

from ..module_utils._errors import KubeError
from ..module_utils._input.arguments import spellings
from ..module_utils._objects import Object
from ..module_utils._task.task import Operation
from ._ansible_core.action import Action
from ._ansible_core.module_defaults import applied_defaults, module_defaults

# The collections whose groups count. Ansible files `group/k8s` under the first.
COLLECTIONS = ("ansible.builtin", "community.kubernetes", "kubernetes.core")
CHOOSING_A_CLUSTER = {"kube_api", "host", "kubeconfig", "context"}


def with_kubernetes_core_defaults(action: Action, operation: Operation, arguments: Object) -> Object:
    name = action.module_name
    group = name.partition("_")[0]
    if group not in ("k8s", "helm"):
        return arguments
    applied = applied_defaults(action)
    keys = [*(f"group/{each}.{group}" for each in COLLECTIONS), f"kubernetes.core.{name}"]
    missed = [each for each in keys if each not in applied]
    option_of = spellings(operation.declared)

    def by_option(values: Object) -> Object:
        return {option_of.get(key, key): value for key, value in values.items()}

    theirs = by_option(module_defaults(action, missed))
    if theirs:
        _refuse_disagreement(by_option(module_defaults(action, applied)), theirs)
    given = by_option(arguments)
    return {**{option: value for option, value in theirs.items() if option not in given}, **arguments}


def _refuse_disagreement(ours: Object, theirs: Object) -> None:
    contested = ours.keys() & theirs.keys()
    if ours.keys() & CHOOSING_A_CLUSTER and theirs.keys() & CHOOSING_A_CLUSTER:
        contested |= CHOOSING_A_CLUSTER
    if differing := sorted(option for option in contested if ours.get(option) != theirs.get(option)):
        raise KubeError(
            f"The module_defaults for kube.api and those for kubernetes.core differ in {', '.join(differing)}, "
            "and both apply to this task. Make them agree, or set each on a block with only the tasks that it is for."
        )
