"""Lists and watches of a collection."""

from __future__ import annotations

import gc
import json
import math
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from .._errors import ApiError, KubeError, status_of
from .._http.calls import JSON
from .._input.selectors import field_selector
from .._objects import Object, dig, without
from .target import Target

PAGE_SIZE = 1000
RESTARTS = 3
EXPIRED = 410
METADATA_ONLY = f"{JSON};as=PartialObjectMetadataList;g=meta.k8s.io;v=v1, {JSON}"
# How many seconds past its timeoutSeconds we wait for the server to end a watch.
WATCH_GRACE = 2
# From this many objects of one collection, one list is cheaper than a read of each.
WORTH_LISTING = 10
# Every object matches this field selector. An operator's cache cannot evaluate `!=`, so its proxy asks the server.
ANY_NAME = "metadata.name!="


class Listing(NamedTuple):
    items: list[Object]
    resource_version: str
    next_page: str
    # Whether a proxy answered from its cache.
    is_cached: bool = False


def by_name(name: str) -> Object:
    return {"fieldSelector": field_selector({"metadata.name": name})}


def list_page(
    collection: Target, query: Object, *, metadata_only: bool = False, managed_fields: bool = True
) -> Listing:
    if not collection.resource.served:
        return Listing([], "", "")
    accept = METADATA_ONLY if metadata_only else JSON
    reply = collection.send("GET", "list", query=query, accept=accept)
    if reply.is_cached and not collection.trusts_caches:
        selector = ",".join(filter(None, [query.get("fieldSelector"), ANY_NAME]))
        reply = collection.send("GET", "list", query={**query, "fieldSelector": selector}, accept=accept)
    page = reply.json()
    items = with_type_meta(collection, page.get("items") or [], metadata_only=metadata_only)
    if not managed_fields:
        # managedFields are dropped page by page, so that a long list never has them all in memory.
        for item in items:
            item["metadata"].pop("managedFields", None)
    version, next_page = (dig(page, "metadata", key, default="") for key in ("resourceVersion", "continue"))
    # A list from a cache is whole. Its continue token is a placeholder, which would fetch the same list for ever.
    return Listing(items, version, "" if reply.is_cached else next_page, reply.is_cached)


def list_all(collection: Target, query: Object, **form: bool) -> Listing:
    """Reads every page. If a continue token expires it starts again, since the later pages would be inconsistent."""
    restarts = 0 if query.get("continue") else RESTARTS
    for _ in range(restarts):
        try:
            return _list_pages(collection, query, **form)
        except ApiError as error:
            if error.code != EXPIRED:
                raise
    return _list_pages(collection, query, **form)


def list_ahead(targets: list[Target]) -> dict[str, Object | None]:
    """Reads many objects with one list for each collection, and returns them by path.

    None means that the object does not exist. An object that is not in the result still has to be read.
    Without it, repeating an apply of 500 ConfigMaps would take 0.9 s, and not 0.6 s.
    """
    collections: dict[str, list[Target]] = defaultdict(list)
    for target in targets:
        collections[target.collection.path].append(target)
    listed = {}
    for members in collections.values():
        # A list stands in for reads, and some kinds that can be listed cannot be read.
        if len(members) >= WORTH_LISTING and members[0].resource.allows("get"):
            # The user may lack the right to list, or some other object may be broken.
            with suppress(ApiError):
                listed.update(_listed(members))
    return listed


def _listed(members: list[Target]) -> dict[str, Object | None]:
    names = {target.path: target.name for target in members}
    page = list_page(members[0].collection, {"limit": 2 * len(members)})
    if page.is_cached:
        return {}
    found = {obj["metadata"]["name"]: obj for obj in page.items}
    return {path: found.get(name) for path, name in names.items() if name in found or not page.next_page}


def with_type_meta(collection: Target, items: list[Object], *, metadata_only: bool = False) -> list[Object]:
    """Adds apiVersion and kind, which the server leaves out of the items of a built-in kind's list."""
    identity = {"apiVersion": collection.resource.api_version, "kind": collection.resource.kind}
    return [{**identity, **({"metadata": item["metadata"]} if metadata_only else item)} for item in items]


def watch(collection: Target, query: Object, seconds: float) -> Iterator[Object]:
    if not collection.resource.served:
        return
    whole_seconds = max(math.ceil(seconds), 1)
    call = collection.call("GET", "watch", query={**query, "watch": True, "timeoutSeconds": whole_seconds})
    pending = b""
    for chunk in collection.client.stream(call, whole_seconds + WATCH_GRACE):
        *lines, pending = (pending + chunk).split(b"\n")
        for line in lines:
            try:
                event = json.loads(line)
            except ValueError:
                event = None
            # An operator's proxy answers a watch of one name with the object itself.
            if not (dig(event, "type") and dig(event, "object")):
                raise KubeError(f"Could not watch {collection}: the reply is not a stream of events.")
            if event["type"] == "ERROR":
                status = {**status_of(500, "Unknown"), **event["object"]}
                raise ApiError(
                    f"Could not watch {collection}: {status.get('message')} ({status['code']} {status['reason']}).",
                    {key: status[key] for key in ("code", "reason", "details")},
                )
            yield event


@contextmanager
def _without_cycle_collection() -> Iterator[None]:
    """Pauses Python's garbage collector, as JSON has no cycles. Looking up 5,000 pods takes 1.0 s, and not 1.15 s."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_without_cycle_collection()
def _list_pages(collection: Target, query: Object, **form: bool) -> Listing:
    # Together with a limit, a resourceVersion would mean "exactly this version" instead of "this version or newer".
    limit = None if query.get("resourceVersion") else PAGE_SIZE
    items, token = [], query.get("continue")
    while True:
        page = list_page(collection, {**query, "limit": limit, "continue": token}, **form)
        items += page.items
        if not (token := page.next_page):
            return page._replace(items=items)
        query = without(query, "resourceVersion", "resourceVersionMatch")
