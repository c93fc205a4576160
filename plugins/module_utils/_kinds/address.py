"""Where an object, or a collection, is in the API."""

from __future__ import annotations

from typing import Any, NamedTuple
from urllib.parse import quote

from .._errors import KubeError
from .._input.mistyped import not_a_string
from .resource import Resource, api_root
from .subresources import subresource_traits_of


class Identity(NamedTuple):
    """What identifies an object, whichever API version it is read in."""

    group: str
    kind: str
    # It is empty for a cluster-scoped kind.
    namespace: str
    name: str


class Address(NamedTuple):
    resource: Resource
    # It is None for a cluster-scoped kind, and for a list across all namespaces.
    namespace: str | None = None
    name: str | None = None
    subresource: str = ""

    def __str__(self) -> str:
        if self.name is None:
            return self.resource.plural + (f" in namespace {self.namespace}" if self.namespace else "")
        whole = f"{self.resource.kind} {'/'.join(filter(None, (self.namespace, self.name)))}"
        return f"the {self.subresource} of {whole}" if self.subresource else whole

    @property
    def path(self) -> str:
        parts = [api_root(self.resource.api_version)]
        if self.namespace is not None:
            parts += ["namespaces", path_segment(self.namespace, "namespace")]
        parts.append(self.resource.plural)
        if self.name is not None:
            parts.append(path_segment(self.name, "name"))
        if self.subresource:
            parts.append(path_segment(self.subresource, "subresource"))
        return "/".join(parts)

    @property
    def identity(self) -> Identity:
        return Identity(self.resource.group, self.resource.kind, self.namespace or "", self.name or "")

    @property
    def body_type(self) -> tuple[str, str]:
        """The apiVersion and kind of a request's body. A subresource may have its own, such as autoscaling/v1 Scale."""
        resource, traits = self.resource, subresource_traits_of(self.subresource)
        kind = traits.kind or resource.kind
        if traits.follows_beta_versions and "beta" in resource.api_version and not resource.custom:
            return resource.api_version, kind
        return traits.api_version or resource.api_version, kind


def is_path_segment(text: str) -> bool:
    return text.strip() not in ("", ".", "..") and "/" not in text and "%" not in text


def path_segment(value: Any, what: str) -> str:
    """Checks and quotes a name for a URL. An empty name would address the whole collection, and `..` the namespace."""
    if not isinstance(value, str):
        raise not_a_string(what, value)
    if not is_path_segment(value):
        raise KubeError(f"{value!r} cannot be a {what}: it may not be blank, '.' or '..', or hold '/' or '%'.")
    return quote(value, safe="", errors="replace")
