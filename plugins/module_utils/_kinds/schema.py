"""What a kind's OpenAPI schema says about one place in its objects."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from .._objects import Object, dig

# These definitions are published as plain strings, which misleads: a Quantity, for example, may be a number too.
NAMED: dict[str, Object] = {
    "Quantity": {},
    "IntOrString": {"x-kubernetes-int-or-string": True},
    "MicroTime": {"type": "string", "format": "micro-time"},
}
REFERENCE = re.compile(r'"\$ref": "[^"]*/([^"/]+)"')
STRING_MAP = {"type": "object", "additionalProperties": {"type": "string"}}
OTHER_METADATA = (
    "name generateName namespace uid resourceVersion generation selfLink managedFields "
    "creationTimestamp deletionTimestamp deletionGracePeriodSeconds"
)
# A CRD's schema leaves metadata out.
METADATA = {
    "properties": {
        **{name: {} for name in OTHER_METADATA.split()},
        "labels": STRING_MAP,
        "annotations": STRING_MAP,
        "finalizers": {"x-kubernetes-list-type": "set"},
        "ownerReferences": {"x-kubernetes-list-map-keys": ["uid"]},
    },
}


class Schema(NamedTuple):
    # The OpenAPI schema of this place. It is empty if nothing is known about the place.
    node: Object
    definitions: Object

    def field(self, name: str) -> Schema:
        child = dig(self.node, "properties", name) or self.node.get("additionalProperties")
        return self._resolved(child if isinstance(child, dict) else {})

    @property
    def item(self) -> Schema:
        """The schema of a list's items. A retainKeys strategy is declared on the list, but applies to each item."""
        strategy = {"x-kubernetes-patch-strategy": "retainKeys"} if self.is_union else {}
        return self._resolved({**self.node.get("items", {}), **strategy})

    def child(self, step: str) -> Schema:
        """One step along a path: an index if this is a list, and otherwise a field's name."""
        return self.item if "items" in self.node else self.field(step)

    @property
    def has_fixed_fields(self) -> bool:
        """True for an object such as a pod's spec, and false for a map whose keys users choose, such as labels."""
        return "properties" in self.node and not self.takes_anything

    @property
    def implied_fields(self) -> tuple[str, ...]:
        """The fields that every Kubernetes object has, and that a CRD's schema need not list."""
        return ("apiVersion", "kind", "metadata") if self.node.get("x-kubernetes-embedded-resource") else ()

    @property
    def takes_anything(self) -> bool:
        return bool(self.node.get("x-kubernetes-preserve-unknown-fields"))

    @property
    def is_union(self) -> bool:
        """Whether the fields exclude one another, as a volume's configMap, secret and emptyDir do."""
        return "retainKeys" in self.node.get("x-kubernetes-patch-strategy", "")

    @property
    def is_merged(self) -> bool:
        """Whether a strategic merge patch merges this list."""
        return "merge" in self.node.get("x-kubernetes-patch-strategy", "")

    @property
    def is_replaced(self) -> bool:
        """Whether a strategic merge patch replaces this mapping."""
        return "replace" in self.node.get("x-kubernetes-patch-strategy", "")

    @property
    def is_atomic(self) -> bool:
        return self.node.get("x-kubernetes-map-type") == "atomic"

    @property
    def is_set(self) -> bool:
        return self.node.get("x-kubernetes-list-type") == "set"

    @property
    def list_keys(self) -> list[str]:
        """The fields that tell a list's items apart. Without any, the list is one value."""
        return list(self.node.get("x-kubernetes-list-map-keys") or filter(None, [self.patch_key]))

    @property
    def patch_key(self) -> str | None:
        """The one field by which a strategic merge patch tells a list's items apart."""
        return self.node.get("x-kubernetes-patch-merge-key")

    def trimmed(self) -> Schema:
        """A copy with only the definitions that this schema refers to, directly or through others."""
        used: Object = {}
        pending = [self.node]
        while pending:
            for name in set(REFERENCE.findall(json.dumps(pending.pop()))) & self.definitions.keys() - used.keys():
                used[name] = self.definitions[name]
                pending.append(used[name])
        return Schema(self.node, used)

    def _resolved(self, node: Object) -> Schema:
        reference = node.get("$ref") or (node.get("allOf") or [{}])[0].get("$ref")
        if reference:
            name = reference.rpartition("/")[2]
            defined: Object = self.definitions.get(name, {})
            node = {**NAMED.get(name.rpartition(".")[2], defined), **node}
        return Schema(node, self.definitions)


def children(value: Any, schema: Schema, where: str) -> Iterator[tuple[Any, Schema, str]]:
    """A list's items or a mapping's values, each with its schema and its path, such as `spec.ports[0]`."""
    if isinstance(value, list):
        for index, each in enumerate(value):
            yield each, schema.item, f"{where}[{index}]"
    elif isinstance(value, dict):
        for name, each in value.items():
            yield each, schema.field(name), field_path(where, name)


def rewritten(value: Any, schema: Schema, rewrite: Callable[[Any, Schema, str], Any], where: str = "") -> Any:
    """A copy in which `rewrite` has replaced the value, and then each value inside what it returned."""
    value = rewrite(value, schema, where)
    inner = [rewritten(each, its_schema, rewrite, path) for each, its_schema, path in children(value, schema, where)]
    if isinstance(value, dict):
        return dict(zip(value, inner))
    return inner if isinstance(value, list) else value


def field_path(parent: str, name: str) -> str:
    return f"{parent}.{name}" if parent else name


def custom_schema(crd: Object, version: str) -> Schema | None:
    for each in dig(crd, "spec", "versions", default=()):
        if each["name"] == version:
            root = dig(each, "schema", "openAPIV3Schema", default={})
            properties = {**root.get("properties", {}), "metadata": METADATA}
            return Schema({**root, "properties": properties, "x-kubernetes-embedded-resource": True}, {})
    return None
