"""The objects in a release's manifest, as Helm would send them."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from .._apply.mistakes import Mistakes
from .._apply.steps import Step, steps_for
from .._cluster.discovery import Discovery
from .._cluster.listing import list_ahead
from .._cluster.target import Target
from .._http.concurrency import for_each
from .._input.manifests import Input
from .._kinds.kinds import HELM_POLICY
from .._kinds.resource import Resource
from .._merging.patches import merge_patched
from .._objects import Object, dig
from .manifest import list_objects, parse_manifest, replace_nulls, split_manifest
from .storage import Storage


class ReleaseObjects(NamedTuple):
    storage: Storage
    discovery: Discovery
    field_manager: str

    @property
    def ownership(self) -> Object:
        """What Helm adds to each object that it writes."""
        about = {
            "meta.helm.sh/release-name": self.storage.name,
            "meta.helm.sh/release-namespace": self.storage.namespace,
        }
        return {"metadata": {"labels": {"app.kubernetes.io/managed-by": "Helm"}, "annotations": about}}

    def steps_in(self, manifest: str, *, removes: bool = False) -> tuple[list[Step], Mistakes]:
        """One step for each object. Of several copies of an object, an upgrade leaves the last.

        With `removes`, a kind whose CRD is missing is no mistake.
        """
        steps, mistakes = self.list_all_steps(manifest, removes=removes)
        return list({step.identity: step for step in steps}.values()), mistakes

    def list_all_steps(self, manifest: str, *, removes: bool = False) -> tuple[list[Step], Mistakes]:
        """Like steps_in(), but with each copy of an object that is in the manifest more than once."""
        given = Input(list_objects(manifest), [])
        mistakes = Mistakes(given.documents)
        steps = steps_for(
            given.manifests, self.discovery, self._collection, mistakes, removes=removes, keeps_duplicates=True
        )
        return steps, mistakes

    def require_served(self, manifest: str) -> None:
        """A kind whose CRD is missing only draws a warning."""
        for each in Input(list_objects(manifest), []).manifests:
            self.discovery.resource(each.body["apiVersion"], each.body["kind"], missing_crd_ok=True)

    def owned(self, step: Step, patched: Object | None = None) -> Object:
        """The body as Helm writes it. `patched` is the live object, if that write is a client-side patch."""
        body = replace_nulls(step.body, patched)
        return {**body, "metadata": merge_patched(body["metadata"], self.ownership["metadata"])}

    def _collection(self, body: Object, resource: Resource) -> Target:
        namespace = (dig(body, "metadata", "namespace") or self.storage.namespace) if resource.namespaced else None
        return Target(self.storage.client, resource, namespace).managed_by(self.field_manager).uncached()


def without_kept(manifest: str) -> str:
    """What an uninstall deletes. It skips each document that has a resource policy, and looks at no live object."""

    def is_kept(text: str) -> bool:
        documents = parse_manifest(text) if HELM_POLICY in text else []
        return any(HELM_POLICY in dig(each, "metadata", "annotations", default=()) for each in documents)

    return "---\n".join(text.removesuffix("\n") + "\n" for text in split_manifest(manifest) if not is_kept(text))


def is_kept_in_an_upgrade(live: Object) -> bool:
    """An upgrade or a rollback looks only at the live object."""
    return bool(dig(live, "metadata", "annotations", HELM_POLICY) == "keep")


def for_each_live(steps: list[Step], mistakes: Mistakes, handle: Callable[[Step, Object | None], object]) -> None:
    """Reads each step's object and hands it to `handle`, wave by wave. An error counts as that document's mistake."""

    def read_and_handle(step: Step) -> None:
        with mistakes.noted_at(step.origin):
            handle(step, listed[step.target.path] if step.target.path in listed else step.target.find())
        done.append(step)

    if not steps:
        return
    done: list[Step] = []
    with steps[0].target.client.context.progress.of(lambda: f"{len(done)} of {len(steps)} objects are checked"):
        listed = list_ahead([step.target for step in steps])
        for wave in sorted({step.wave for step in steps}):
            for_each([step for step in steps if step.wave == wave], read_and_handle)
