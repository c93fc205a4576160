"""Works out where each manifest goes, and notes the mistakes that show without reading an object."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from .._changes.bodies import completed, without_blanks_in_lists
from .._cluster.discovery import Discovery
from .._cluster.target import Target
from .._compare import same
from .._errors import KubeError
from .._input.manifests import Manifest
from .._kinds.address import Identity, path_segment
from .._kinds.crds import defined_by
from .._kinds.kinds import Wave
from .._kinds.resource import Resource
from .._objects import Object
from .mistakes import Mistakes


class Step(NamedTuple):
    """One object to apply or delete. `origin` says where its document came from, for messages."""

    origin: str
    target: Target
    body: Object
    # The document as it was written. It is None for a member of a set that the input no longer lists.
    manifest: Manifest | None = None

    @property
    def identity(self) -> Identity:
        return self.target.address.identity

    @property
    def wave(self) -> Wave:
        return Wave.CUSTOM_OBJECTS if self.target.resource.custom else self.target.traits.wave


# Gives the collection that an object of this kind belongs in, with its namespace.
Locate = Callable[[Object, Resource], Target]


def steps_for(
    manifests: list[Manifest],
    discovery: Discovery,
    locate: Locate,
    mistakes: Mistakes,
    *,
    removes: bool,
    keeps_duplicates: bool = False,
) -> list[Step]:
    defined = {(each.api_version, each.kind): each for manifest in manifests for each in defined_by(manifest.body)}
    steps: dict[Identity, Step] = {}
    duplicates = []
    for manifest in manifests:
        origin, body = manifest.origin, manifest.body
        with mistakes.noted_at(origin):
            resource = _resource(discovery, body, defined, removes=removes)
            name = body["metadata"]["name"]
            path_segment(name, "name")
            target = locate(body, resource)._replace(name=name)
            body = completed(target, body if resource.custom else without_blanks_in_lists(body))
            step = Step(origin, target, body, manifest)
            earlier = steps.setdefault(target.address.identity, step)
            if earlier is not step and keeps_duplicates:
                duplicates.append(step)
            elif earlier is not step and not same(earlier.body, step.body):
                raise KubeError(f"{target} is also in {earlier.origin}, with other content. Keep one.")
    return [*steps.values(), *duplicates]


def _resource(
    discovery: Discovery, body: Object, defined: dict[tuple[str, str], Resource], *, removes: bool
) -> Resource:
    api_version, kind = key = body["apiVersion"], body["kind"]
    if key not in defined:
        return discovery.resource(api_version, kind, missing_crd_ok=removes)
    # The input has this kind's CRD, which is applied first. Only a deletion has to ask whether it is served.
    return defined[key]._replace(served=not removes or bool(discovery.find(api_version, kind)))
