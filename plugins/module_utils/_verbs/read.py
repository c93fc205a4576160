"""read, get and list."""

from __future__ import annotations

from collections.abc import Iterator

from .._cluster.listing import list_all, list_page, watch
from .._cluster.target import Target
from .._errors import KubeError, NotServedError
from .._http.calls import Call
from .._objects import Object, without
from .._options import ForGet, ForList, ForRead
from .._task.task import Task


def read(task: Task[ForRead]) -> None:
    target = task.target(resource=task.resource(missing_crd_ok=task.options.missing_ok))
    obj = target.find() if task.options.missing_ok else target.read()
    task.returns(resource=obj and task.shown(obj, reveal=True))


def get(task: Task[ForGet]) -> None:
    path, retirement = task.operation.path, task.operation.retirement
    try:
        task.returns(resource=task.client.send(Call("GET", path, f"get {path}", accept="application/json, */*")).json())
    except NotServedError:
        if retirement:
            raise retirement.refusal(task.client, path) from None
        raise


def list_objects(task: Task[ForList]) -> None:
    options, query = task.options, task.query
    collection = task.collection(resource=task.resource(missing_crd_ok=options.missing_ok))
    # A Secret's last-applied annotation can hold its values. A task that asks only for metadata must not see them.
    reveal = not options.metadata_only
    if options.watch:
        if options.metadata_only:
            raise KubeError("metadata_only cannot be combined with watch.")
        events = _events(collection, query, options.timeout_seconds or task.client.timeout)
        task.returns(events=[{**event, "object": task.shown(event["object"], reveal=True)} for event in events])
        return
    fetch = list_page if options.limit else list_all
    listing = fetch(collection, query, metadata_only=options.metadata_only, managed_fields=options.show_managed_fields)
    resources = listing.items if reveal else list(map(task.shown, listing.items))
    task.returns(
        resources=resources, resource_version=listing.resource_version, **{"continue": listing.next_page or None}
    )


def _events(collection: Target, query: Object, seconds: float) -> Iterator[Object]:
    """The events of a watch. Without a resourceVersion, they start with ADDED for each existing object."""
    if not query.keys() & {"resourceVersion", "sendInitialEvents"}:
        # The server can send these first events itself, but on an older etcd that fails whenever its cache lags.
        listing = list_all(collection, without(query, "allowWatchBookmarks"))
        yield from ({"type": "ADDED", "object": item} for item in listing.items)
        query = {**query, "resourceVersion": listing.resource_version}
    yield from watch(collection, query, seconds)
