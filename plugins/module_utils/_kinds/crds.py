"""What a CRD says about the kinds that it defines."""

from __future__ import annotations

from .._objects import Object, dig
from .kinds import CRDS
from .resource import Resource


def defined_by(body: Object) -> list[Resource]:
    """One resource for each served version of a CRD. The list is empty for an object of any other kind."""
    if (body.get("apiVersion"), body.get("kind")) != (CRDS.api_version, CRDS.kind):
        return []
    spec, versions = body.get("spec"), dig(body, "spec", "versions")
    return [
        Resource(
            f"{dig(spec, 'group')}/{dig(version, 'name')}",
            str(dig(spec, "names", "kind")),
            str(dig(spec, "names", "plural")),
            dig(spec, "scope") == "Namespaced",
            tuple(
                subresource
                for subresource in ("scale", "status")
                if dig(version, "subresources", subresource) is not None
            ),
            other_names=tuple(map(str, dig(spec, "names", "shortNames", default=()))),
        )
        for version in (versions if isinstance(versions, list) else ())
        if dig(version, "served")
    ]
