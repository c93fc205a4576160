"""Checks and updates the uids in a manifest's ownerReferences, which are stale in an exported object.

The server accepts any uid. The garbage collector then deletes an object whose owners it cannot find.
"""

from __future__ import annotations

from .._cluster.owner_graph import OwnerGraph, get_owner_references
from .._cluster.target import Target
from .._errors import ForbiddenError, KubeError
from .._kinds.address import Identity
from .._kinds.resource import group_of
from .._objects import Object, dig, graft, without_metadata
from .._results.change import Change
from .steps import Step


class OwnerResolver:
    def __init__(self, graph: OwnerGraph) -> None:
        self._graph = graph
        # The uid of each object of the input. It is None until the object has been applied.
        self._uids: dict[Identity, str | None] = {}

    def add_input(self, steps: list[Step]) -> None:
        self._uids.update(dict.fromkeys(step.identity for step in steps))

    def record_uid(self, change: Change) -> None:
        self._uids[change.address.identity] = dig(change.with_placeholders or change.after, "metadata", "uid")

    def has_owner_in_input(self, step: Step) -> bool:
        return any(self._find_in_input(step.target, reference) for reference in _get_references(step.body))

    def resolve_references(self, step: Step, live: Object | None) -> Step:
        """The step with the current uid of each owner in the input. Raises if any other owner is absent.

        Until such an owner has been applied, its uid comes from `live`, or else its reference is left out.
        """
        if not (references := _get_references(step.body)):
            return step
        stored = get_owner_references(live)
        stored_uids = {self._find_in_input(step.target, reference): reference["uid"] for reference in stored}
        resolved = []
        for reference in references:
            if owner := self._find_in_input(step.target, reference):
                if uid := self._uids[owner] or stored_uids.get(owner):
                    resolved.append({**reference, "uid": uid})
                continue
            if reference.get("uid") not in (stored_reference["uid"] for stored_reference in stored):
                self._check_owner_exists(step.target, reference)
            resolved.append(reference)
        body = without_metadata(step.body, "ownerReferences")
        return step._replace(body=graft(body, ("metadata", "ownerReferences"), resolved) if resolved else body)

    def _find_in_input(self, dependent: Target, reference: Object) -> Identity | None:
        group, kind, name = group_of(reference["apiVersion"]), reference["kind"], reference["name"]
        candidates = (Identity(group, kind, namespace, name) for namespace in (dependent.namespace or "", ""))
        return next((identity for identity in candidates if identity in self._uids), None)

    def _check_owner_exists(self, dependent: Target, reference: Object) -> None:
        try:
            owner = self._graph.locate_owner(reference, dependent.namespace)
            uid = dig(owner and self._graph.read_owner(owner), "metadata", "uid")
        except ForbiddenError:
            return
        if uid and uid == reference.get("uid"):
            return
        problem = (
            f"metadata.ownerReferences of {dependent} names {reference['kind']} {reference['name']} with the uid "
            f"{reference.get('uid')}, but that owner {f'has the uid {uid}' if uid else 'does not exist'}."
        )
        if not dependent.client.plan.is_in_doubt:
            raise KubeError(
                f"{problem} The garbage collector deletes an object whose owners are absent. "
                "Add the owner to the input, or correct or remove the reference."
            )
        dependent.client.warn(f"{problem} A task that the dry run has skipped may create it.")


def _get_references(manifest: Object) -> list[Object]:
    """The manifest's ownerReferences. Empty if they are malformed, which the server reports."""
    references = dig(manifest, "metadata", "ownerReferences")
    is_valid = isinstance(references, list) and all(
        isinstance(value := dig(reference, key), str) and value
        for reference in references
        for key in ("apiVersion", "kind", "name")
    )
    return references if is_valid else []
