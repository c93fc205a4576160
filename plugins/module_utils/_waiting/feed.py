"""Follows a collection as client-go's Reflector does: it lists, watches, and lists again whenever the watch fails."""

from __future__ import annotations

import time
from collections.abc import Collection, Iterator

from .._cluster.discovery import Discovery
from .._cluster.listing import by_name, list_all, watch
from .._cluster.target import Target
from .._errors import ForbiddenError, KubeError, NotServedError, is_outage
from .._objects import Object

FIRST_PAUSE, MAX_PAUSE = 0.1, 2.0
# An object's namespace and name.
Key = tuple[str, str]


def key_of(obj: Object) -> Key:
    return obj["metadata"].get("namespace", ""), obj["metadata"]["name"]


def pauses() -> Iterator[float]:
    pause = FIRST_PAUSE
    while True:
        yield pause
        pause = min(2 * pause, MAX_PAUSE)


class Feed:
    def __init__(self, collection: Target, query: Object | None, keys: Collection[Key]) -> None:
        self._collection, self._keys = collection, keys
        names = [name for _, name in keys]
        self._query = query or (by_name(names[0]) if len(names) == 1 else {})
        self._version: str | None = None
        self._has_listed, self._may_list, self._may_watch = False, True, True
        self._pauses, self._not_before = pauses(), 0.0
        # Why the latest list failed, or "" if it succeeded.
        self.outage = ""

    def updates(self, seconds: float) -> Iterator[Object | list[Object]]:
        """Yields the events of a watch that lasts that long, or else one list of all the objects.

        It lists at first, after a watch has failed, and each time for a user who may not watch.
        """
        time.sleep(max(min(self._not_before - time.monotonic(), seconds), 0))
        started = time.monotonic()
        if self._version and self._may_watch and seconds > 0:
            yield from self._watch(seconds)
            # A watch that fails, or that the server ends at once, must not be repeated without a pause.
            went_well = self._version and time.monotonic() - started >= min(seconds, 1)
        else:
            # Any list but the first means that watching does not work, so the pauses grow.
            went_well = not self._has_listed
            yield from self._list()
        if went_well and not self.outage:
            self._pauses = pauses()
        else:
            self._not_before = time.monotonic() + next(self._pauses)

    def _list(self) -> Iterator[list[Object]]:
        try:
            objects = self._read_all()
        except KubeError as error:
            # A server that has just restarted may refuse anything for a moment.
            if not (self._has_listed or (is_outage(error) and self._collection.client.session.has_answered)):
                raise
            self.outage = str(error).rstrip(".")
        else:
            self._has_listed, self.outage = True, ""
            yield objects

    def _read_all(self) -> list[Object]:
        if self._may_list:
            try:
                objects, self._version, _, _ = list_all(self._collection.uncached(), self._query)
            except NotServedError:
                # A gateway says 404 too, so only discovery can tell that the CRD has gone.
                resource = self._collection.resource
                if Discovery(self._collection.client).lacks_crd(resource.api_version, resource.kind):
                    return []
                raise
            except ForbiddenError:
                if self._has_listed or not self._keys:
                    raise
                self._may_list = False
            else:
                return objects
        found = (self._collection._replace(namespace=ns or None, name=name).find() for ns, name in self._keys)
        return list(filter(None, found))

    def _watch(self, seconds: float) -> Iterator[Object]:
        try:
            for event in watch(self._collection, {**self._query, "resourceVersion": self._version}, seconds):
                self._version = event["object"]["metadata"]["resourceVersion"]
                yield event
        except KubeError as error:
            self._version, self._may_watch = None, not isinstance(error, ForbiddenError)
