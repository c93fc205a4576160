"""The cluster as it would be after the dry runs so far."""

from __future__ import annotations

from dataclasses import replace

from .._cluster.target import Target
from .._errors import ApiError, NoRightError, NotFoundError, NotServedError
from .._http.calls import Call
from .._http.client import Client, Plan
from .._kinds.address import Address, Identity
from .._kinds.crds import defined_by
from .._kinds.kinds import CRDS, NAMESPACES, SERVICE_ACCOUNTS
from .._kinds.resource import Resource
from .._objects import Object, graft
from .refusals import may_pass_for_real
from .store import Entry, Store

GONE = Entry(None, is_new=True)
ESTABLISHED = [{"type": "NamesAccepted", "status": "True"}, {"type": "Established", "status": "True"}]
# The first resourceVersion of an object that only the plan has. "1" is the pin that must match no object.
FIRST_VERSION = "2"


class View:
    def __init__(self, store: Store, client: Client, *, waits: bool) -> None:
        """`waits` says that the real task would wait until what it deletes has gone."""
        self.store, self._client, self.waits = store, client, waits
        # A client that goes straight to the server, past the plan.
        self.real = replace(client, plan=Plan())
        self._read: dict[Identity, Object | None] = {}

    def target(self, address: Address) -> Target:
        return Target(self._client, *address)

    def entry(self, address: Address) -> Entry | None:
        """What the plan knows of this object, or None if the server's answer holds."""
        if own := self.store.get(address):
            return own
        if not self.hides_real(address):
            return None
        namespace = self.namespace_entry(address)
        # A controller gives every new namespace a ServiceAccount named default.
        if address.identity[:2] == ("", SERVICE_ACCOUNTS.kind) and address.name == "default" and namespace != GONE:
            metadata = {"name": "default", "namespace": address.namespace, "resourceVersion": FIRST_VERSION}
            return Entry({"apiVersion": "v1", "kind": SERVICE_ACCOUNTS.kind, "metadata": metadata}, is_new=True)
        return GONE

    def hides_real(self, address: Address) -> bool:
        """Whether no real object at this address counts, because its namespace or its CRD would be new or gone."""
        return any(each and each.is_new for each in (self.namespace_entry(address), self.crd_entry(address.resource)))

    def namespace_entry(self, address: Address) -> Entry | None:
        return self.store.get(Address(NAMESPACES, None, address.namespace)) if address.namespace else None

    def crd_entry(self, resource: Resource) -> Entry | None:
        name = f"{resource.plural}.{resource.group}"
        return self.store.get(Address(CRDS, None, name)) if resource.custom else None

    def really_stored(self, address: Address) -> Object | None:
        """The object as the server has it. Raises if these credentials may not read it, as the real run would."""
        if address.identity not in self._read:
            try:
                self._read[address.identity] = Target(self.real, *address._replace(subresource="")).read()
            except ApiError as error:
                self.raise_if_real(error)
                self._read[address.identity] = None
        return self._read[address.identity]

    def has_read(self, address: Address) -> bool:
        return address.identity in self._read

    def note_read(self, address: Address, obj: Object) -> None:
        self._read[address.identity] = obj

    def check_rights(self, call: Call) -> None:
        """Sends the dry run only to learn whether the user may make this call. The server checks that first."""
        try:
            self.real.send(call)
        except NoRightError as error:
            self.raise_if_real(error)
        except ApiError:
            # Any other error is about the real object, and not about the planned one.
            pass

    def raise_if_real(self, error: ApiError) -> None:
        """Raises the error if the real run would get it too.

        A 404 does not count, nor a right that the plan may grant.
        """
        if isinstance(error, NoRightError) and may_pass_for_real(self.store, error):
            self.real.warn(f"{error} A planned role or binding may allow it, so the check goes on.")
        elif not isinstance(error, (NotFoundError, NotServedError)):
            raise error

    def record(self, address: Address, entry: Entry) -> None:
        """Puts the entry into the plan. Deleting a Namespace or a CRD also drops the planned objects in it."""
        is_crd = address.identity[:2] == (CRDS.group, CRDS.kind)
        if entry.obj is None and is_crd:
            earlier = self.store.get(address)
            for resource in defined_by((earlier and earlier.obj) or self.really_stored(address) or {}):
                self.store.forget_kind(resource)
        elif entry.obj is None and address.identity[:2] == (NAMESPACES.group, NAMESPACES.kind):
            self.store.forget_namespace(str(address.name))
        elif entry.obj and is_crd and entry.is_new:
            # Plays often poll a new CRD until it is established, and would never end without this.
            entry = entry._replace(obj=graft(entry.obj, ("status", "conditions"), ESTABLISHED))
        self.store.put(address, entry)
