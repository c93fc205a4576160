"""Fetches a kind's schema. It is large, so only the rarer ways of writing ask for it, and a run asks once."""

from __future__ import annotations

import threading

from .._errors import ApiError
from .._http.calls import Call
from .._kinds.address import Address
from .._kinds.kinds import CRDS
from .._kinds.resource import api_root
from .._kinds.schema import Schema, custom_schema
from .._memory import SCHEMAS
from .._objects import Object, dig
from .target import Target

_fetching = threading.Lock()


def schema_of(target: Target) -> Schema:
    """The schema of a body that is sent to this target. It is empty if the server publishes none, or refuses to."""
    api_version, kind = target.address.body_type
    group, _, version = api_version.rpartition("/")
    # The published schema of a new CRD lags behind the CRD itself.
    if target.resource.custom and kind == target.resource.kind and (schema := custom_schema(crd_of(target), version)):
        return schema
    if target.resource.custom:
        return _published(target, group, version, kind)
    client = target.client
    key = f"{SCHEMAS}{client.login_id}/{target.resource.api_version}/{kind}"
    if key not in client.schemas:
        client.schemas[key] = client.notes.get(key) or _published(target, group, version, kind).trimmed()._asdict()
        if client.schemas[key]["node"]:
            client.notes.put(key, client.schemas[key])
    return Schema(**client.schemas[key])


def _published(target: Target, group: str, version: str, kind: str) -> Schema:
    document = _fetch(target, f"/openapi/v3{api_root(target.resource.api_version)}") or _fetch(target, "/openapi/v2")
    definitions = dig(document, "components", "schemas") or document.get("definitions", {})
    wanted = {"group": group, "version": version, "kind": kind}
    roots = (each for each in definitions.values() if wanted in each.get("x-kubernetes-group-version-kind", ()))
    return Schema(next(roots, {}), definitions)


def crd_of(target: Target) -> Object:
    crd = target.related(CRDS, f"{target.resource.plural}.{target.resource.group}")
    return _fetch(target, crd.path, crd.address)


def _fetch(target: Target, path: str, address: Address | None = None) -> Object:
    fetched = target.client.schemas
    with _fetching:
        if path not in fetched:
            try:
                fetched[path] = target.client.send(
                    Call("GET", path, f"read the schema of {target.resource.kind}", address=address)
                ).json()
            except ApiError:
                fetched[path] = {}
    return fetched[path]
