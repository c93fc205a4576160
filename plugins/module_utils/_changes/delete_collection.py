"""Removing the objects that a selector matches."""

from __future__ import annotations

from .._cluster.listing import list_all, with_type_meta
from .._cluster.target import Target
from .._errors import ForbiddenError
from .._http.concurrency import for_each
from .._objects import Object, given, is_terminating
from .._results.change import Change
from .commit import commit
from .delete import Delete, with_policy
from .write import warn_of_blind_write


def delete_matching(collection: Target, query: Object, options: Object) -> None:
    selection = given({key: query.get(key) for key in ("labelSelector", "fieldSelector", "continue")})
    in_one_request = collection.resource.served and collection.resource.allows("deletecollection")
    try:
        listed = list_all(collection.uncached(), selection, metadata_only=True).items
    except ForbiddenError:
        if not in_one_request:
            raise
        listed = []
        warn_of_blind_write(collection)
    # Terminating objects are deleted one by one. A request for the whole collection would change how they are being
    # deleted, and its reply would not show that.
    if not in_one_request or any(map(is_terminating, listed)):
        page = listed[: query.get("limit") or None]
        for_each(page, lambda obj: commit(collection.member(obj), Delete(options).only(obj)))
        return
    # With a limit, a second try would delete a second page.
    reply = collection.send("DELETE", "delete", query=query, body=with_policy(options), repeatable="limit" not in query)
    answer = reply.json()
    deleted = listed if reply.resent or "items" not in answer else with_type_meta(collection, answer["items"] or [])
    for obj in deleted:
        collection.client.report.add(Change(collection.member(obj).address, obj, None))
