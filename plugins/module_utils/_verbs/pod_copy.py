"""pod_copy: files and folders to and from a container."""

from __future__ import annotations

from .._cluster.target import Target
from .._errors import printable
from .._options import ForPodCopy
from .._pods.choice import NoReadyPodError, choose_pod
from .._pods.commands import Container
from .._pods.copy import copy, decrypting, skips_a_planned_pod
from .._pods.upload import UploadOptions
from .._results.change import Effect
from .._task.pod import pod_source
from .._task.task import Task


def pod_copy(task: Task[ForPodCopy]) -> None:
    options, pod = task.options, _pod(task)
    if pod is None or skips_a_planned_pod(pod):
        task.returns(copied=[])
        return
    container = Container(pod, options.container)
    upload_options = decrypting(task.context) if options.decrypt else UploadOptions()
    copied = copy(
        task.context, container, options.src, options.dest, to_pod=options.direction == "to_pod", options=upload_options
    )
    task.returns(copied=copied)
    if copied and task.wants_diff:
        task.returns(diff=[{"prepared": "".join(f"+ {printable(name)}\n" for name in copied)}])


def _pod(task: Task[ForPodCopy]) -> Target | None:
    """None in a dry run whose earlier tasks might have started a pod. The copy then counts as a change."""
    source, plan = pod_source(task), task.client.plan
    try:
        pod = choose_pod(source, task.options.label_selector)
    except NoReadyPodError as error:
        if plan.is_empty and not plan.is_in_doubt:
            raise
        task.report.warn(f"{error} A dry run starts no pod, so the files are not known.")
        task.report.add_effect(Effect(source.path))
        return None
    task.returns(pod=pod.name)
    return pod
