"""Finds a kind however it is spelt."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable
from contextlib import suppress

from ..._cluster.discovery import Discovery
from ..._cluster.target import Target
from ..._errors import ApiError, KubeError, is_outage
from ..._http.concurrency import for_each
from ..._kinds.built_in import BUILT_IN_KINDS
from ..._kinds.crds import defined_by
from ..._kinds.resource import Resource
from ..._merging.history import DEFAULT_MANAGER
from ..._objects import Object, dig
from ..._task.task import Task
from ..._waiting.kinds import USUAL_WAIT, becomes_served
from .options import K8sCommonOptions

# An add-on's API that is down answers 503. After this many seconds it counts as not served.
PATIENCE = 3


class Kinds:
    def __init__(self, task: Task[K8sCommonOptions], *, recalls: bool = True) -> None:
        self._task = task
        self.discovery: Discovery = task.discovery(recalls=recalls, patience=PATIENCE)
        self._coming: list[Resource] = []

    def find(self, api_version: str, word: str) -> Resource | None:
        """A version with no group stands for the core group, and then for that version of any other."""
        if any(each.api_version == api_version for each in self._coming):
            self.await_new()
        discovery, ending = self.discovery, f"/{api_version}"
        usual = (each for each in BUILT_IN_KINDS if each.endswith(ending))
        known = _first(word, [api_version], discovery.known) or _first(word, usual, discovery.known)
        found = discovery.assume(known) or _first(word, [api_version], self.served)
        if found or "/" in api_version:
            return found
        versions = [each for group in discovery.groups().values() for each in group if each.endswith(ending)]
        if found := discovery.assume(_first(word, versions, discovery.known)):
            return found
        for_each(versions, self.served)
        return _first(word, versions, self.served)

    def resource(self, api_version: str, word: str | None, *, missing_crd_ok: bool = False) -> Resource:
        if not (word and isinstance(word, str) and isinstance(api_version, str)):
            raise KubeError("The object has no kind. Give the option kind, or a definition that has one.")
        return self.find(api_version, word) or self.discovery.resource(api_version, word, missing_crd_ok=missing_crd_ok)

    def served(self, api_version: str) -> list[Resource]:
        try:
            return self.discovery.asked(api_version)
        except ApiError as error:
            if "/" not in api_version or not is_outage(error):
                raise
            self._task.report.warn(str(error))
            self.discovery.give_up_on(api_version)
            return []

    def expect_those_of(self, written: Object) -> None:
        self._coming += defined_by(written) if not self._task.dry_run else []

    def await_new(self) -> None:
        """The next object or task comes at once, and must find the kinds of a new CRD."""
        deadline = time.monotonic() + USUAL_WAIT
        while self._coming:
            resource = self._coming.pop()
            self.discovery.forget(resource.api_version)
            with suppress(KubeError):
                becomes_served(self.discovery, resource, deadline)

    def target(self, resource: Resource, namespace: str | None, name: str | None = None) -> Target:
        """Without a namespace, it stands for all. The context's own is never meant."""
        namespace = (namespace or self._task.options.default_namespace) if resource.namespaced else None
        return Target(self._task.client, resource, namespace or None, name or None).managed_by(DEFAULT_MANAGER)

    def target_of(self, definition: Object, *, missing_crd_ok: bool = False) -> Target:
        resource = self.resource(definition["apiVersion"], definition["kind"], missing_crd_ok=missing_crd_ok)
        return self.target(resource, dig(definition, "metadata", "namespace"), dig(definition, "metadata", "name"))


def _first(word: str, api_versions: Iterable[str], kinds_of: Callable[[str], list[Resource]]) -> Resource | None:
    """If several groups have a kind of that name, only the core group's may be taken for granted."""
    found = [each for api_version in api_versions for each in kinds_of(api_version) if word.lower() in each.spellings]
    if len({each.group for each in found}) > 1 and found[0].group:
        raise KubeError(f"Several groups have a kind {word}. Give its api_version, such as {found[0].api_version}.")
    return found[0] if found else None
