"""The tables of what Kubernetes itself serves, which spare the runtime its discovery."""

import re
from collections import defaultdict

from ansible_collections.kube.api.plugins.module_utils._kinds.resource import Resource, group_of
from tools.generator.model import PUPPET_RELEASE, Endpoint, endpoints, releases

STABLE = re.compile(r"(.+/)?v\d+")
# As discovery names them.
VERBS = {"read": "get", "delete_collection": "deletecollection", "replace": "update"}


def built_in_tables() -> str:
    groups = sorted({group_of(each.api_version) for each in endpoints().values()})
    rows = defaultdict(list)
    for resource, found in sorted(_sure_kinds().items(), key=lambda item: item[0]):
        rows[resource.api_version].append(_row(resource, found))
    return (
        f"BUILT_IN_GROUPS = frozenset({groups!r})\n"
        "# Each kind with its plural, whether it has namespaces, its subresources and its verbs.\n"
        f"BUILT_IN_KINDS = {dict(rows)!r}\n"
    )


def _sure_kinds() -> dict[Resource, list[Endpoint]]:
    """The stable versions of the kinds that have been there for years. Any cluster has them."""
    oldest = {(each.resource.group, each.resource.kind) for each in releases()[PUPPET_RELEASE] if each.resource}
    kinds = defaultdict(list)
    for each in endpoints().values():
        if each.resource and STABLE.fullmatch(each.api_version) and (each.resource.group, each.resource.kind) in oldest:
            kinds[each.resource].append(each)
    return kinds


def _row(resource: Resource, found: list[Endpoint]) -> tuple[str, str, bool, str, str]:
    verbs = {
        "create" if each.method == "POST" else VERBS.get(each.verb, each.verb) for each in found if not each.subresource
    }
    parts = {each.subresource for each in found if each.subresource}
    return resource.kind, resource.plural, resource.namespaced, " ".join(sorted(parts)), " ".join(sorted(verbs))
