"""The end of failing containers' logs, for the option log_lines."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from .._cluster.target import Target
from .._errors import ApiError, KubeError
from .._kinds.kinds import PODS
from .._kinds.readiness import container_statuses, container_trouble, last_exit
from .._objects import Object, dig, is_terminating

MOST_LOGS = 3
LONGEST_LINE = 500
HINT = "Set log_lines to see the end of the failing containers' logs."


class Container(NamedTuple):
    pod_target: Target
    pod: Object
    status: Object

    def __str__(self) -> str:
        when = " before its restart" if self.has_restarted else ""
        return f"container {self.status['name']} in pod {self.pod_target.name}{when}"

    @property
    def has_restarted(self) -> bool:
        """Whether its failure was in its previous run, as in a crash loop."""
        return bool(last_exit(self.status)) and not dig(self.status, "state", "terminated")

    @property
    def run(self) -> tuple[str, ...]:
        """Identifies the run of the container whose log is shown."""
        return self.pod["metadata"]["uid"], self.status["name"], str(last_exit(self.status).get("finishedAt"))

    def read_log(self) -> str | KubeError:
        lines = self.pod_target.client.log_lines
        query = {"container": self.status["name"], "tailLines": lines, "previous": self.has_restarted}
        try:
            return self.pod_target._replace(subresource="log").send("GET", "read", query=query, accept="*/*").text()
        except KubeError as error:
            return error


def failing_containers(near: Target, pod: Object) -> list[Container]:
    """Those that have a log. A container that has never started has none."""
    return [
        Container(near.related(PODS).member(pod), pod, status)
        for status in container_statuses(pod)
        if container_trouble(status) and (last_exit(status) or "running" in status.get("state", ()))
    ]


class Logs:
    def __init__(self) -> None:
        self._kept: dict[tuple[str, ...], str | KubeError] = {}

    def keep(self, containers: Sequence[Container]) -> None:
        """Reads, once, the log of each container that has exited, as its pod may be gone when the task fails.

        A container that still runs is left out: in a rollout that goes well, each is not ready for a while.
        """
        for each in _one_of_each(containers):
            has_crashed = last_exit(each.status) and not is_terminating(each.pod)
            if each.pod_target.client.log_lines and has_crashed and each.run not in self._kept:
                self._kept[each.run] = each.read_log()

    def describe(self, containers: Sequence[Container], hide: Callable[[str], str]) -> str:
        """The sentences for a failure's message."""
        wanted = containers[0].pod_target.client.log_lines if containers else None
        if wanted is None:
            return ""
        return " ".join(self._sentence(each, hide) for each in _one_of_each(containers)) if wanted else HINT

    def _sentence(self, container: Container, hide: Callable[[str], str]) -> str:
        log = self._kept[container.run] if container.run in self._kept else container.read_log()
        if isinstance(log, KubeError):
            why = f"{log.code} {log.reason}" if isinstance(log, ApiError) else "no reply"
            return f"The log of {container} could not be read ({why})."
        # A message is one line. Secrets are hidden first, as one that is cut in two would not be recognised.
        text = " | ".join(line[:LONGEST_LINE] for line in hide(log).split("\n") if line.strip())
        return f"Log of {container}: `{text}`." if text else f"The log of {container} is empty."


def _one_of_each(containers: Sequence[Container]) -> list[Container]:
    """Replicas fail alike, so the first stands for all with the same name and image."""
    first: dict[tuple[str, str], Container] = {}
    for each in containers:
        first.setdefault((each.status["name"], each.status.get("image", "")), each)
    return list(first.values())[:MOST_LOGS]
