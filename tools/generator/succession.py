"""What stands in for a retired operation: by retired.yml for the Puppet tasks, and by the catalogs for later ones."""

from typing import NamedTuple

from ansible_collections.kube.api.plugins.module_utils._kinds.resource import Resource, group_of
from tools.generator.model import Endpoint, Json, endpoints, releases, table

REACH_THE_SAME_OBJECTS = ("read", "list", "delete", "delete_collection")


class Succession(NamedTuple):
    removed_in: str
    use: str
    # Only if a call may be sent there.
    successor: Resource | None
    difference: str
    translate: str


def succession(endpoint: Endpoint) -> Succession:
    row = _written_row(endpoint) if endpoint.is_only_a_puppet_task else _derived_row(endpoint)
    heir = _heir(endpoint, row.get("successor", ""))
    use = "kube.api.rollout" if endpoint.subresource == "rollback" else f"kube.api.{heir.name}" if heir else ""
    harmless = not endpoint.resource or endpoint.subresource in (*row.get("safe_parts", ()), "rollback")
    difference = "" if harmless else row.get("difference", "")
    forwards = heir and (not difference or endpoint.verb in REACH_THE_SAME_OBJECTS)
    translate = row.get("translate", "") if endpoint.verb in ("create", "replace", "review") else ""
    return Succession(row["removed_in"], use, heir.resource if heir and forwards else None, difference, translate)


def _written_row(endpoint: Endpoint) -> Json:
    kind = endpoint.resource.kind if endpoint.resource else None
    rows: list[Json] = [row for row in table("retired") if _covers(row["version"], endpoint.api_version)]
    return next(row for row in rows if kind in row.get("kinds", [kind]))


def _derived_row(endpoint: Endpoint) -> Json:
    """The successor is the most stable version of the kind today."""
    order = list(releases())
    row = {"removed_in": order[order.index(endpoint.releases[-1]) + 1]}
    today = [each for each in endpoints().values() if not each.retired and _kind_of(each) == _kind_of(endpoint)]
    today = [each for each in today if not each.api_version.endswith("/")]
    if not today:
        return row
    row["successor"] = min(
        (each.api_version for each in today), key=lambda version: ("alpha" in version, "beta" in version)
    )
    if _layout(endpoint, endpoint.api_version) != _layout(endpoint, row["successor"]):
        row["difference"] = "the object has other fields"
    return row


def _kind_of(endpoint: Endpoint) -> tuple[str, str]:
    return group_of(endpoint.api_version), endpoint.resource.kind if endpoint.resource else ""


def _layout(endpoint: Endpoint, api_version: str) -> str:
    creations = (each for each in endpoints().values() if each.verb == "create" and each.api_version == api_version)
    return next((each.layout for each in creations if _kind_of(each) == _kind_of(endpoint)), "")


def _covers(version: str, api_version: str) -> bool:
    return version == api_version or (api_version.endswith("/") and version.startswith(api_version))


def _heir(endpoint: Endpoint, successor: str) -> Endpoint | None:
    rest = endpoint.path.partition(f"/{endpoint.api_version}/")[2]
    path = f"/{'apis' if '/' in successor else 'api'}/{successor}/{rest}"
    heirs = (each for each in endpoints().values() if (each.method, each.path) == (endpoint.method, path))
    return None if endpoint.api_version.endswith("/") else next(heirs, None)
