"""The example of an operation's module, made from samples.yml."""

import sys

from ansible_collections.kube.api.plugins.module_utils._kinds.resource import Resource
from ansible_collections.kube.api.plugins.module_utils._objects import without
from tools.generator.model import Endpoint, Json, table
from tools.generator.module_file import as_yaml

LABELS = {"metadata": {"labels": {"tier": "frontend"}}}
# An example's name ends in this, unless a second run of it changes nothing.
NOT_IDEMPOTENT = " (changes on every run)"


def example_task(module: str, title: str, arguments: Json, verb: Json) -> str:
    name = title + NOT_IDEMPOTENT if verb.get("always_changes") else title
    return as_yaml([{"name": name, f"kube.api.{module}": arguments} | _task_keywords(verb)])


def sample(resource: Resource, subresource: str = "") -> Json:
    samples, key = table("samples"), f"/{subresource}" if subresource else resource.kind
    found = samples.get(f"{key} {resource.api_version}", samples.get(key))
    if found is None:
        sys.exit(f"tools/generator/samples.yml needs a sample for {key} ({resource.api_version}).")
    return dict(found)


def example(endpoint: Endpoint) -> Json:
    if not endpoint.resource:
        return {}
    content = sample(endpoint.resource)
    name, status = {"name": content.pop("name", "web")}, {"status": content.pop("status", None)}
    if patch := _typical_patch(endpoint):
        arguments = name | without(patch, "title")
    elif endpoint.subresource and endpoint.verb != "read":
        arguments = name | (
            status if endpoint.subresource == "status" else sample(endpoint.resource, endpoint.subresource)
        )
    else:
        by_label = {"label_selector": "tier=frontend"}
        arguments = {
            "binding": name | content,
            "create": name | content,
            "delete_collection": by_label,
            "list": {} if endpoint.resource.kind == "ComponentStatus" else by_label,
            "replace": name | LABELS | content,
            "review": content,
        }.get(endpoint.verb, name)
    return ({"namespace": "shop"} if "{namespace}" in endpoint.path else {}) | arguments


def example_title(endpoint: Endpoint) -> str | None:
    return _typical_patch(endpoint).get("title")


def _typical_patch(endpoint: Endpoint) -> Json:
    """Empty unless the operation is a patch, and for a subresource that is patched with its sample."""
    if endpoint.verb != "patch" or not endpoint.resource:
        return {}
    patches, kind = table("patches"), endpoint.resource.kind
    if endpoint.subresource:
        return dict(patches.get(f"{kind}/{endpoint.subresource}", {}))
    return dict(patches.get(f"{kind} {endpoint.api_version}", patches.get(kind)) or {"title": "Add a label", **LABELS})


def _task_keywords(verb: Json) -> Json:
    if verb["function"] == "submit.request_token":
        return {"register": "result", "no_log": True}
    return {"register": "result"} if verb.get("support") == "reads" else {}
