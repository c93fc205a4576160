"""The kinds that an apply's own CRDs bring, and waiting until the server serves them."""

from __future__ import annotations

import time

from .._errors import KubeError
from .._kinds.address import Identity
from .._kinds.crds import defined_by
from .._kinds.readiness import NeverReadyError
from .._kinds.resource import Resource
from .._objects import condition
from .._waiting.goals import Ready
from .._waiting.kinds import USUAL_WAIT, becomes_served, not_served
from .._waiting.surroundings import ClusterSurroundings
from .._waiting.waiting import subjects_of, wait_for
from .batch import Batch
from .steps import Step


class NewKinds:
    def __init__(self, batch: Batch, foundations: list[Step]) -> None:
        self._batch = batch
        self._crds: dict[tuple[str, str], tuple[Step, Resource]] = {}
        for step, change in batch.changes_of(foundations):
            for resource in defined_by(step.body):
                self._crds[resource.api_version, resource.kind] = step, resource
                if change.changed:
                    batch.discovery.forget(resource.api_version)

    def await_briefly(self, objects: list[Step]) -> dict[Identity, Step]:
        """Waits a short while for every new kind, so that the next task can use it.

        Returns the objects whose kind is still not served. They are applied last, after await_fully().
        """
        if self._batch.client.dry_run:
            return {}
        deadline = time.monotonic() + min(USUAL_WAIT, self._batch.settings.wait_timeout)
        late = {key for key, (crd, resource) in self._crds.items() if not self._becomes_served(crd, resource, deadline)}
        return {
            step.identity: step for step in objects if (step.target.resource.api_version, step.identity.kind) in late
        }

    def await_fully(self, step: Step) -> None:
        batch, (crd, resource) = self._batch, self._crds[step.target.resource.api_version, step.identity.kind]
        if not batch.discovery.serves(resource):
            wait_for(subjects_of([(crd.target, Ready(crd.target))]), batch.settings.wait_timeout, batch.started)
        if not self._becomes_served(crd, resource, batch.started + batch.settings.wait_timeout):
            raise KubeError(f"{crd.target} is established, but {resource.api_version} is not served.")

    def _becomes_served(self, crd: Step, resource: Resource, deadline: float) -> bool:
        with self._batch.client.context.progress.of(lambda: not_served(resource.api_version, resource.kind)):
            return becomes_served(self._batch.discovery, resource, deadline, lambda: _is_stuck(crd))


def _is_stuck(crd: Step) -> bool:
    """Whether the CRD waits for its conversion webhook's CA. Raises if the CRD can never be served."""
    stored = crd.target.read()
    try:
        crd.target.traits.ready(stored, ClusterSurroundings(crd.target))
    except NeverReadyError as error:
        raise KubeError(f"{crd.target} will not become ready: {error}.") from None
    return bool(condition(stored, "Established").get("reason") == "InvalidCABundle")
