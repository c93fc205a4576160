"""Within one playbook run, a dry run sees what the earlier ones would have done."""

from __future__ import annotations

from .._cluster.target import Target
from .._errors import ApiError
from .._http.calls import Call, Reply
from .._http.client import Client, Plan
from .._kinds.address import Address
from .._kinds.kinds import PODS
from .._memory import Notes
from .._objects import is_terminating
from . import reading, writing
from .refusals import why_it_may_pass_in_doubt
from .store import Store
from .view import GONE, View


class RealRunPlan(Plan):
    """The plan as a real task uses it: a write removes its object, so that later dry runs read the stored one."""

    def __init__(self, notes: Notes) -> None:
        self._store = Store(notes)

    def answer(self, client: Client, call: Call) -> Reply:
        if call.writes and call.address and not call.dry_run:
            self._store.forget(call.address)
        return client.send_to_the_server(call)


class DryRunPlan(Plan):
    """One task's use of the plan for one cluster."""

    def __init__(self, notes: Notes, *, waits: bool) -> None:
        self._store, self._waits = Store(notes), waits
        self._view: View | None = None

    @property
    def is_empty(self) -> bool:
        return self._store.is_empty

    @property
    def is_in_doubt(self) -> bool:
        return self._store.is_in_doubt

    def doubt(self) -> None:
        self._store.doubt()

    def answer(self, client: Client, call: Call) -> Reply:
        view, address = self._view_for(client), call.address
        if address is None:
            return _discovered(view, call)
        if call.method == "GET":
            return (reading.read if address.name else reading.list_objects)(view, call, address)
        if not call.writes or address.subresource == "rollback":
            return view.real.send(call)
        if call.method == "DELETE" and not address.name:
            return writing.delete_all(view, call, address)
        return writing.write(view, call, _written_address(call, address))

    def has(self, address: Address) -> bool:
        return self._store.get(address) is not None

    def has_only(self, client: Client, address: Address) -> bool:
        entry = self._view_for(client).entry(address)
        return bool(entry and entry.is_new)

    def finish_deletion(self, client: Client, address: Address) -> None:
        entry = self._store.get(address)
        if entry and entry.obj and is_terminating(entry.obj):
            self._view_for(client).record(address, GONE)

    def why_it_may_pass(self, client: Client, address: Address, error: ApiError) -> str | None:
        return why_it_may_pass_in_doubt(Target(client, *address), error) if self.is_in_doubt else None

    def _view_for(self, client: Client) -> View:
        self._view = self._view or View(self._store, client, waits=self._waits)
        return self._view


def _discovered(view: View, call: Call) -> Reply:
    if not call.is_discovery or view.store.is_empty:
        return view.real.send(call)
    if call.path == "/apis":
        return reading.discover_groups(view, call)
    return reading.discover(view, call, call.path.removeprefix("/apis/"))


def _written_address(call: Call, address: Address) -> Address:
    """The address that a call writes to. A POST to a namespace's `bindings` writes to a pod's binding subresource."""
    if address.resource.plural != "bindings" or address.resource.custom:
        return address
    return Address(PODS, address.namespace, call.body["metadata"]["name"], "binding")
