"""k8s_taint: adds taints to a node, or removes them."""

from __future__ import annotations

from ..._changes.commit import commit
from ..._changes.taint import Taint
from ..._errors import KubeError
from ..._kinds.kinds import NODES
from ..._objects import given
from ..._task.task import Task
from .options import ForK8sTaint
from .results import k8s_verb, written


@k8s_verb
def k8s_taint(task: Task[ForK8sTaint]) -> None:
    options = task.options
    if not all(taint.get("key") for taint in options.taints):
        raise KubeError("Each taint needs a key.")
    write = Taint(list(map(given, options.taints)), adds=options.state == "present", replaces=options.replace)
    node = commit(task.target(resource=NODES), write).after
    task.returns(result={**written(task, node), "api_version": NODES.api_version})
