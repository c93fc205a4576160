"""A small schema with one place of each sort that merging tells apart, and entries of managedFields."""

from ansible_collections.kube.api.plugins.module_utils._kinds.schema import METADATA, Schema

STRATEGY = "x-kubernetes-patch-strategy"
SPEC = {
    "items": {"x-kubernetes-patch-merge-key": "name", STRATEGY: "merge"},
    "ports": {
        "x-kubernetes-list-map-keys": ["port", "protocol"],
        "items": {"properties": {"port": {}, "protocol": {"default": "TCP"}}},
    },
    "set": {"x-kubernetes-list-type": "set", STRATEGY: "merge"},
    "atomic": {"x-kubernetes-map-type": "atomic", STRATEGY: "replace"},
    "choice": {STRATEGY: "retainKeys"},
    "probe": {"properties": {"path": {}, "period": {}}},
}
SPEC_SCHEMA = Schema({"properties": SPEC}, {})
SCHEMA = Schema({"properties": {"metadata": METADATA, "spec": SPEC_SCHEMA.node}}, {})


def items(names):
    return [{"name": name} for name in names]


def fields(*paths):
    """`a.b` gives {"f:a": {"f:b": {}}}."""
    tree = {}
    for path in paths:
        node = tree
        for name in path.split("."):
            node = node.setdefault(f"f:{name}", {})
    return tree


def entry(manager, operation, *paths, **more):
    return {"manager": manager, "operation": operation, "apiVersion": "a/v1", "fieldsV1": fields(*paths), **more}


def thing(*entries, metadata=None, **spec):
    managed = {"managedFields": list(entries)} if entries else {}
    return {
        "apiVersion": "a/v1",
        "kind": "Thing",
        "metadata": {"name": "a", **managed, **(metadata or {})},
        "spec": spec,
    }
