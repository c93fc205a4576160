"""Why a wait has failed: each object's reason and its pods' trouble, then recent events and containers' logs."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from .._cluster.target import Target
from .._errors import KubeError
from .._kinds.kinds import CLAIMS, PODS
from .._kinds.readiness import claim_names, container_statuses
from .._objects import Object, dig
from .events import recent_events
from .logs import Container, Logs, failing_containers
from .surroundings import ClusterSurroundings, pod_reasons

# How many objects a message names.
MOST_CAUSES = 5
# How many of an object's pods, and of their claims, are looked into. Each costs requests.
MOST_PODS = MOST_CLAIMS = 3
# The task has failed already, so a slow server or an unreachable node may hold it up only this long for each request.
REQUEST_SECONDS = 5


class Cause(NamedTuple):
    """One object that does not meet its goal."""

    target: Target
    obj: Object | None
    reason: str
    # A workload's pods that are in trouble. They are kept, as Helm may remove them before its failure is reported.
    pods: Sequence[Object] = ()

    def __str__(self) -> str:
        return f"{self.target}: {self.reason}{pod_reasons(self.pods)}"

    def with_pods(self) -> Cause:
        client = self.target.client
        target = self.target._replace(client=replace(client, timeout=min(client.timeout, REQUEST_SECONDS)))
        return self._replace(target=target, pods=ClusterSurroundings(target).troubled_pods(self.obj))

    def names(self) -> list[str]:
        """What a reader needs to find the trouble: the names of the object, its pods, their containers and images."""
        pods = [*self.pods, *self._pods_or_itself()]
        statuses = [status for pod in pods for status in container_statuses(pod)]
        return [
            str(self.target),
            *(pod["metadata"]["name"] for pod in pods),
            *(status.get(key, "") for status in statuses for key in ("name", "image")),
        ]

    def containers(self) -> list[Container]:
        return [each for pod in self._pods_or_itself() for each in failing_containers(self.target, pod)]

    def involved(self) -> Iterator[tuple[Target, Object]]:
        """The objects whose events may tell more: this one, its pods, and their claims that are not bound."""
        if self.obj:
            yield self.target, self.obj
        for pod in self.pods[:MOST_PODS]:
            yield self.target.related(PODS).member(pod), pod
        names = dict.fromkeys(name for pod in self._pods_or_itself() for name in claim_names(pod))
        with suppress(KubeError):
            for name in list(names)[:MOST_CLAIMS]:
                target = self.target.related(CLAIMS, name)
                if (claim := target.find()) and dig(claim, "status", "phase") != "Bound":
                    yield target, claim

    def _pods_or_itself(self) -> Sequence[Object]:
        is_a_pod = (self.target.resource.api_version, self.target.resource.kind) == (PODS.api_version, PODS.kind)
        return [self.obj] if self.obj and is_a_pod else self.pods[:MOST_PODS]


def details(causes: Sequence[Cause], logs: Logs | None = None, hide: Callable[[str], str] = str) -> str:
    """The sentences that follow the causes in a message. `hide` masks secrets in the text of events and logs."""
    involved = (each for cause in causes for each in cause.involved())
    containers = [each for cause in causes for each in cause.containers()]
    events = recent_events(involved, already_said=" ".join(map(str, causes)), hide=hide)
    return f"{events} {(logs or Logs()).describe(containers, hide)}".strip()
