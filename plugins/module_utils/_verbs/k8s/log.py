"""k8s_log: the log of a pod, or of a workload's first pod."""

from __future__ import annotations

from ..._cluster.target import Target
from ..._errors import KubeError
from ..._input.selectors import label_selector
from ..._kinds.kinds import PODS
from ..._objects import dig
from ..._pods.containers import container_of
from ..._task.task import Task
from .kinds import Kinds
from .options import ForK8sLog
from .results import k8s_verb
from .selection import matching, query_for, require_namespace


@k8s_verb
def k8s_log(task: Task[ForK8sLog]) -> None:
    options, pod = task.options, _pod(task)
    if pod is None:
        task.returns(log="", log_lines=[""])
        return
    if options.all_containers and not options.container:
        containers = [each["name"] for each in dig(pod.read(), "status", "containerStatuses", default=())]
    else:
        containers = [container_of(pod, options.container)]
    query = {"previous": options.previous, "sinceSeconds": options.since_seconds, "tailLines": options.tail_lines}
    query = {name: value for name, value in query.items() if value}
    logs = pod._replace(subresource="log")
    log = "".join(
        logs.send("GET", "read", query={**query, "container": each}, accept="*/*").text() for each in containers
    )
    task.returns(log=log, log_lines=log.split("\n"))


def _pod(task: Task[ForK8sLog]) -> Target | None:
    """The named pod, or the first that a selector matches. None in a dry run whose planned pods do not exist yet."""
    options, kinds = task.options, Kinds(task)
    target = require_namespace(
        kinds.target(kinds.resource(options.api_version, options.kind), options.namespace, options.name)
    )
    selector = query_for(options.label_selectors)["labelSelector"]
    if bool(target.name) == bool(selector):
        raise KubeError("Give either name or label_selectors.")
    if target.name and "log" in target.resource.subresources:
        return target
    if target.name and not (selector := label_selector(dig(target.read(), "spec", "selector", default={}))):
        raise KubeError(f"{target} has neither a log nor a selector of pods.")
    pods = target.related(PODS)
    for pod in matching(pods, {"labelSelector": selector}):
        return pods.member(pod)
    if not task.client.plan.is_empty:
        task.report.warn(
            f"None of the {pods} matches {selector} yet. A dry run starts no pod, so the log is not known."
        )
        return None
    raise KubeError(f"None of the {pods} matches {selector}.")
