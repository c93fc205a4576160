"""Distils a release's OpenAPI v2 document into catalog/RELEASE.json: names, paths and types, and no prose."""

import argparse
import gzip
import hashlib
import json
import re
from pathlib import Path
from typing import Any

from ansible_collections.kube.api.plugins.module_utils._access.settings import choose_access
from ansible_collections.kube.api.plugins.module_utils._context import process_context
from ansible_collections.kube.api.plugins.module_utils._http.calls import Call
from ansible_collections.kube.api.plugins.module_utils._http.client import Client
from ansible_collections.kube.api.plugins.module_utils._http.session import Session
from ansible_collections.kube.api.plugins.module_utils._kinds.resource import snake_case
from ansible_collections.kube.api.plugins.module_utils._memory_snapshot import empty_memory
from ansible_collections.kube.api.plugins.module_utils._options import ConnectionOptions
from ansible_collections.kube.api.plugins.module_utils._results.report import Report
from tools.generator import CATALOG

type Json = dict[str, Any]
LEFT_OUT = re.compile("watch|connect|logFile")
BUILT_IN = ("io.k8s.api.", "io.k8s.apiextensions-apiserver.", "io.k8s.kube-aggregator.")
TYPES = {"string": "str", "integer": "int", "boolean": "bool", "number": "float", "object": "dict"}
NAMED_TYPES = {"IntOrString": "integer or string", "Quantity": "quantity", "Time": "time", "MicroTime": "time"}


def distil(document: Json) -> Json:
    operations: Json = {}
    queries: list[Json] = []
    bodies: Json = {}
    members: Json = {}
    layouts: Json = {}
    for path, item in _built_in_paths(document):
        for method, operation in sorted(item.items()):
            if method == "parameters" or LEFT_OUT.match(operation["operationId"]):
                continue
            parameters = [
                _resolved(document, each) for each in operation.get("parameters", []) + item.get("parameters", [])
            ]
            query = dict(sorted((each["name"], TYPES[each["type"]]) for each in parameters if each["in"] == "query"))
            if query not in queries:
                queries.append(query)
            facts = {"method": method.upper(), "path": re.sub("/+", "/", path), "query": queries.index(query)}
            if kind := operation.get("x-kubernetes-group-version-kind"):
                facts["kind"] = kind["kind"]
            for body in (each["schema"] for each in parameters if each["in"] == "body" and method in ("post", "put")):
                facts["body"] = name = ".".join(body["$ref"].split(".")[-3:])
                bodies[name] = _fields(document, body)
                members |= {f"{name}.{field}": listed for field, listed in _members(document, body).items() if listed}
                layouts[name] = hashlib.sha256(
                    json.dumps(_layout(document, body), sort_keys=True).encode()
                ).hexdigest()[:12]
            operations[snake_case(operation["operationId"])] = facts
    return {
        "queries": {str(index): each for index, each in enumerate(queries)},
        "bodies": bodies,
        "members": members,
        "layouts": layouts,
        "operations": operations,
    }


def as_text(catalog: Json) -> str:
    """One line for each entry, so that a new release reads well in a diff."""

    def section(entries: Json) -> str:
        return ",\n".join(f"{json.dumps(name)}: {json.dumps(facts)}" for name, facts in entries.items())

    return "{\n" + ",\n".join(f'"{name}": {{\n{section(entries)}\n}}' for name, entries in catalog.items()) + "\n}\n"


def _built_in_paths(document: Json) -> list[tuple[str, Json]]:
    """A live server also describes its CRDs and aggregated APIs."""
    groups = {
        kind["group"]
        for name, definition in document["definitions"].items()
        if name.startswith(BUILT_IN)
        for kind in definition.get("x-kubernetes-group-version-kind", ())
    }
    paths = sorted(document["paths"].items())
    return [
        (path, item) for path, item in paths if not path.startswith("/apis/") or path.split("/")[2] in groups | {""}
    ]


def _resolved(document: Json, node: Json) -> Json:
    if "$ref" not in node:
        return node
    _, section, name = node["$ref"].split("/")
    return dict(document[section][name])


def _fields(document: Json, schema: Json) -> dict[str, str]:
    properties = _resolved(document, schema)["properties"]
    return {name: _type(document, node) for name, node in properties.items() if name not in ("apiVersion", "kind")}


def _type(document: Json, node: Json) -> str:
    if node.get("$ref", "").endswith((".Quantity", ".IntOrString")):
        return "raw"
    node = _resolved(document, node)
    return (
        f"list of {_type(document, node['items'])}"
        if node.get("type") == "array"
        else TYPES[node.get("type", "object")]
    )


def _members(document: Json, schema: Json) -> dict[str, dict[str, str]]:
    """The fields of each top-level field, with their types. A star marks a required one."""
    listed = {}
    for field, node in _resolved(document, schema)["properties"].items():
        inner = _resolved(document, node.get("items", node))
        stars = dict.fromkeys(inner.get("required", ()), "*")
        properties = inner.get("properties", {}) if field != "metadata" else {}
        listed[field] = {
            name + stars.get(name, ""): _type_in_words(document, each) for name, each in properties.items()
        }
    return listed


def _type_in_words(document: Json, node: Json) -> str:
    name, node = node.get("$ref", "").rpartition(".")[2], _resolved(document, node)
    if node.get("type") == "array":
        return f"list of {_type_in_words(document, node['items'])}"
    if "properties" in node:
        return f"{name} mapping"
    return str(NAMED_TYPES.get(name) or node.get("type", "object").replace("object", "mapping"))


def _layout(document: Json, node: Json, above: tuple[str, ...] = ()) -> Any:
    """All names and types, at any depth. Two versions with the same layout take the same body."""
    reference, node = node.get("$ref", ""), _resolved(document, node)
    if reference in above or ".apimachinery." in reference:
        return reference.rpartition(".")[2]
    inner = {
        **node.get("properties", {}),
        **{key: node[key] for key in ("items", "additionalProperties") if key in node},
    }
    below = (*above, reference) if reference else above
    return {name: _layout(document, each, below) for name, each in inner.items()} or node.get("type")


def _document(source: str) -> Json:
    if source == "cluster":
        context = process_context(empty_memory())
        client = Client(Session(choose_access(ConnectionOptions({}), context), context), context, Report(), timeout=120)
        return client.send(Call("GET", "/openapi/v2", "fetch the OpenAPI document")).json()
    data = Path(source).read_bytes()
    return dict(json.loads(gzip.decompress(data) if source.endswith(".gz") else data))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", help="such as 1.37")
    parser.add_argument(
        "openapi", help="swagger.json, swagger.json.gz, or `cluster` for the current kubeconfig's server"
    )
    arguments = parser.parse_args()
    if not re.fullmatch(r"1\.\d+", arguments.release):
        parser.error("the release must look like 1.37")
    (CATALOG / f"{arguments.release}.json").write_text(as_text(distil(_document(arguments.openapi))))


if __name__ == "__main__":
    main()
