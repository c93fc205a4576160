"""Reads the options that name a pod, a workload or a selector of pods."""

from __future__ import annotations

from .._cluster.target import Target
from .._errors import KubeError
from .._kinds.kinds import PODS
from .._options import ForPodCopy, ForPodExec
from .._pods.choice import named
from .selection import refuse_blank_selection
from .task import Task


def pod_source(task: Task[ForPodCopy] | Task[ForPodExec]) -> Target:
    """What choose_pod() chooses from: the named pod or workload, or else the namespace's pods. It reads nothing."""
    name = task.options.name
    refuse_blank_selection(task)
    if bool(name) == bool(task.options.label_selector):
        raise KubeError("Give either name or label_selector.")
    pods = task.collection(resource=PODS)
    return named(pods, name) if name else pods
