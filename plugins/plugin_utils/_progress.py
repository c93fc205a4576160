"""Shows a task's progress in Ansible's output."""

from __future__ import annotations

from ansible.utils.display import Display

from ..module_utils._errors import KubeError
from ..module_utils._input.scalars import boolean
from ..module_utils._progress import Progress
from ._ansible_core.action import Action

SETTING = "kube_api_progress"


def progress_for(action: Action) -> Progress:
    is_wanted = boolean(str(action.variable(SETTING, default=True)))
    if is_wanted is None:
        raise KubeError(f"The variable {SETTING} must be true or false.")
    if not is_wanted or action.has_no_log:
        return Progress()
    host = action.variables.get("inventory_hostname")
    # A callback that prints JSON needs stdout to itself.
    return Progress(lambda line: Display().display(f"waiting: [{host}] {line}", stderr=True))
