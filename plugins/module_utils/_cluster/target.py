"""One object, or a collection, on one server."""

from __future__ import annotations

from datetime import datetime
from email.utils import parsedate_to_datetime
from typing import Any, NamedTuple

from .._errors import ApiError, KubeError, NotFoundError, is_outage
from .._http.calls import CONTENT_TYPES, Call, Reply
from .._http.client import Client
from .._kinds.address import Address
from .._kinds.kinds import KindTraits, traits_of
from .._kinds.resource import Resource
from .._kinds.subresources import SubresourceTraits, subresource_traits_of
from .._objects import Object, dig, graft


class Target(NamedTuple):
    client: Client
    resource: Resource
    # It is None for a cluster-scoped kind, and for a list across all namespaces.
    namespace: str | None = None
    name: str | None = None
    subresource: str = ""
    # The query parameters that every write gets: fieldManager and fieldValidation.
    write_options: Object | None = None
    # Whether a read may be answered from a proxy's cache.
    trusts_caches: bool = True

    def __str__(self) -> str:
        return str(self.address)

    @property
    def address(self) -> Address:
        return Address(self.resource, self.namespace, self.name, self.subresource)

    @property
    def path(self) -> str:
        return self.address.path

    @property
    def traits(self) -> KindTraits:
        return traits_of(self.resource.group, self.resource.kind)

    @property
    def subresource_traits(self) -> SubresourceTraits:
        return subresource_traits_of(self.subresource)

    @property
    def manager(self) -> str | None:
        return (self.write_options or {}).get("fieldManager")

    @property
    def parent(self) -> Target:
        return self._replace(subresource="")

    @property
    def collection(self) -> Target:
        return self._replace(name=None, subresource="")

    def member(self, obj: Object) -> Target:
        """The target of an object that a list of this collection returned."""
        return self._replace(namespace=obj["metadata"].get("namespace"), name=obj["metadata"]["name"])

    def at(self, address: Address) -> Target:
        return Target(self.client, *address, self.write_options)

    def managed_by(self, manager: str) -> Target:
        return self._replace(write_options={**(self.write_options or {}), "fieldManager": manager})

    def uncached(self) -> Target:
        """The same target, read past any proxy's cache. Use it for a read that decides what to write."""
        return self._replace(trusts_caches=False)

    def related(self, resource: Resource, name: str | None = None) -> Target:
        return Target(self.client, resource, self.namespace if resource.namespaced else None, name)

    def call(self, method: str, verb: str, **details: Any) -> Call:
        return Call(
            method, self.path, f"{verb} {self}", secret=bool(self.traits.secrets), address=self.address, **details
        )

    def send(self, method: str, verb: str, **details: Any) -> Reply:
        return self.client.send(self.call(method, verb, **details))

    def read(self) -> Object:
        try:
            reply = self.send("GET", "read")
        except NotFoundError as error:
            if error.is_cached and (stored := self._read_past_the_cache()):
                return stored
            raise
        return (self._read_past_the_cache() if reply.is_cached else None) or self._object(reply)

    def find(self) -> Object | None:
        try:
            return self.read() if self.resource.served else None
        except NotFoundError:
            return None

    def write(self, method: str, verb: str, body: Any, query: Object | None = None, **details: Any) -> Object:
        query = {**(self.write_options or {}), **(query or {})}
        return self._object(self.send(method, verb, body=body, query=query, **details))

    def _read_past_the_cache(self) -> Object | None:
        """Gets the stored object by the dry run of an empty patch, which a caching proxy passes on to the server.

        None means that the caller has to use the cached answer.
        """
        if self.trusts_caches:
            return None
        try:
            reply = self.send("PATCH", "read", body={}, content_type=CONTENT_TYPES["merge"], dry_run=True)
        except ApiError as error:
            if isinstance(error, NotFoundError) or is_outage(error):
                raise
            self.client.warn(
                f"A proxy answered for {self} from its cache, which may be out of date. "
                f"The server refused the dry run of a patch that would have shown it ({error.code} {error.reason})."
            )
            return None
        return self._object(reply)

    def _object(self, reply: Reply) -> Object:
        obj = reply.json()
        if self.subresource_traits.is_count:
            return graft(obj, self.subresource_traits.path, dig(obj, *self.subresource_traits.path, default=0))
        return obj


def server_time(client: Client) -> datetime:
    """The server's time, from the Date header of the read that has just been made."""
    try:
        return parsedate_to_datetime(client.session.date)
    except (TypeError, ValueError):
        raise KubeError("The server's reply has no Date, so its clock is not known.") from None
