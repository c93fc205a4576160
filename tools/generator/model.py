"""The catalogs of all releases, merged into one list of the operations that get a module."""

import json
import re
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import yaml

from ansible_collections.kube.api.plugins.module_utils._kinds.resource import Resource, group_of, group_word
from tools.generator import CATALOG, HERE

type Json = dict[str, Any]
# The release whose operations get a module only if they were Puppet tasks.
PUPPET_RELEASE = "1.15"
RESOURCE_PATH = re.compile(
    r"/apis?/(?P<version>(?:[^/]+/)?v\d\w*)/(?P<namespace>namespaces/\{namespace\}/)?"
    r"(?P<plural>\w+)(?P<name>/\{name\})?(?:/(?P<part>\w+))?"
)
DISCOVERY_PATH = re.compile(r"/apis/(?P<group>[^/]+)/(?P<version>[^/]*)/?")
POSTED_PARTS = ("binding", "eviction", "rollback", "token")


@dataclass(frozen=True)
class Endpoint:
    name: str
    method: str
    path: str
    releases: tuple[str, ...]
    query: dict[str, str]
    resource: Resource | None = None
    subresource: str = ""
    body_kind: str = ""
    fields: dict[str, str] = field(default_factory=dict)
    # The fields of each field, as in the catalog.
    members: dict[str, dict[str, str]] = field(default_factory=dict)
    # Differs between two versions of a kind if any of their fields do.
    layout: str = ""
    # The release that brought a field or a query parameter, if the operation is older.
    brought_by: dict[str, str] = field(default_factory=dict)

    @property
    def retired(self) -> bool:
        return list(releases())[-1] not in self.releases

    @property
    def is_a_puppet_task(self) -> bool:
        return self.name in puppet_tasks()

    @property
    def is_only_a_puppet_task(self) -> bool:
        return self.releases == (PUPPET_RELEASE,)

    @property
    def verb(self) -> str:
        """Its key in verbs.yml."""
        if not self.resource:
            return "get"
        if self.subresource in (*POSTED_PARTS, "log"):
            return self.subresource
        if self.method == "POST":
            kind = self.resource.kind
            return "binding" if kind == "Binding" else "review" if kind.endswith("Review") else "create"
        if "{name}" not in self.path:
            return "list" if self.method == "GET" else "delete_collection"
        verb = {"GET": "read", "PUT": "replace", "PATCH": "patch", "DELETE": "delete"}[self.method]
        return "replace_subresource" if verb == "replace" and self.subresource else verb

    @property
    def api_version(self) -> str:
        """For a discovery path too. One for a whole group ends in a slash."""
        if self.resource:
            return self.resource.api_version
        match = DISCOVERY_PATH.fullmatch(self.path)
        return f"{match['group']}/{match['version']}" if match else "v1"

    @property
    def action_group(self) -> str:
        return group_word(group_of(self.api_version))


@cache
def table(name: str) -> Any:
    return yaml.safe_load((HERE / f"{name}.yml").read_text())


@cache
def named_verbs() -> Json:
    return {path.stem: table(f"named/{path.stem}") for path in sorted((HERE / "named").glob("*.yml"))}


@cache
def k8s_verbs() -> Json:
    """The modules that bear kubernetes.core's names."""
    return _family("k8s", "k8s/modules")


@cache
def helm_verbs() -> Json:
    return _family("helm", "k8s/helm")


def _family(name: str, folder: str) -> Json:
    """A family's modules share their connection options and their action group."""
    return {
        path.stem: {**table(f"{folder}/{path.stem}"), "family": name} for path in sorted(HERE.glob(f"{folder}/*.yml"))
    }


@cache
def option_groups() -> Json:
    return dict(table("options")["groups"] | table("k8s/options")["groups"])


@cache
def puppet_tasks() -> dict[str, list[str]]:
    """Each task's name and parameters. One that it declared but never used starts with a minus."""
    lines = (CATALOG / "puppet.txt").read_text().splitlines()
    return {name: parameters for name, *parameters in (line.split() for line in lines if not line.startswith("#"))}


@cache
def releases() -> dict[str, list[Endpoint]]:
    """The oldest first."""
    paths = sorted(CATALOG.glob("*.json"), key=lambda path: int(path.stem.split(".")[1]))
    return {path.stem: _read(path.stem, json.loads(path.read_text())) for path in paths}


@cache
def endpoints() -> dict[str, Endpoint]:
    merged: dict[str, Endpoint] = {}
    for release in releases().values():
        for new in release:
            old = merged.get(new.name)
            if old and not old.is_only_a_puppet_task:
                brought = (new.query | new.fields).keys() - (old.query | old.fields).keys()
                new = replace(
                    new,
                    brought_by=old.brought_by | dict.fromkeys(brought, new.releases[0]),
                    releases=old.releases + new.releases,
                    query=old.query | new.query,
                    fields=old.fields | new.fields,
                    members=old.members | new.members,
                )
            merged[new.name] = new
    return {
        name: each for name, each in sorted(merged.items()) if not each.is_only_a_puppet_task or each.is_a_puppet_task
    }


def _read(release: str, catalog: Json) -> list[Endpoint]:
    operations = catalog["operations"]
    located = {name: RESOURCE_PATH.fullmatch(facts["path"]) for name, facts in operations.items()}
    matches = [(match, operations[name]) for name, match in located.items() if match]
    namespaced = {(match["version"], match["plural"]) for match, _ in matches if match["namespace"]}
    kinds = {(match["version"], match["plural"]): facts["kind"] for match, facts in matches if not match["part"]}
    # extensions/v1beta1 served the scale of replicationcontrollers, but not the objects themselves.
    any_version = {plural: kind for (_, plural), kind in kinds.items()}
    # A patch has no schema of its own.
    bodies = {facts["path"]: facts["body"] for facts in operations.values() if "body" in facts}
    found = []
    for name, facts in operations.items():
        endpoint = Endpoint(name, facts["method"], facts["path"], (release,), catalog["queries"][str(facts["query"])])
        if match := located[name]:
            version, plural = key = match["version"], match["plural"]
            resource = Resource(version, kinds.get(key, any_version[plural]), plural, key in namespaced)
            endpoint = replace(endpoint, resource=resource, subresource=match["part"] or "")
            if endpoint.method in ("POST", "PUT", "PATCH"):
                body = bodies[endpoint.path]
                fields = {name: kind for name, kind in catalog["bodies"][body].items() if name != "name"}
                members = {name: catalog["members"].get(f"{body}.{name}", {}) for name in fields}
                endpoint = replace(
                    endpoint,
                    body_kind=body.rpartition(".")[2],
                    fields=fields,
                    members=members,
                    layout=catalog["layouts"][body],
                )
        found.append(endpoint)
    return found
