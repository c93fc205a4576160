"""Joins a task's client to the run's memory: to the notes about its server, and to its cluster's plan."""

from __future__ import annotations

from contextlib import ExitStack, suppress
from dataclasses import replace

from .._access.access import Access
from .._context import Context
from .._errors import ForbiddenError, NotFoundError, NotServedError
from .._http.calls import Call
from .._http.client import Client
from .._input.files import read_file
from .._memory import PLAN, SERVER, digest, topic_for
from .._objects import dig

HAS_ANSWERED, HAS_A_PLAN = "has answered", "has a plan"


def login_id(access: Access, context: Context) -> str:
    """A digest that is the same for all tasks that reach a server in the same way and with the same credentials."""
    return digest(_compute_login_secret(access, context))


def _compute_login_secret(access: Access, context: Context) -> str:
    """Only a host that has the credentials can compute this. Unlike login_id(), no shared topic holds it."""
    credential = access.credential
    token = read_file(context, credential.token_file, "the token file") if credential.token_file else ""
    secrets = [credential.authorization, credential.certificate, credential.key, token]
    # A credential plugin may give another identity on another host, or with another environment. Without any
    # credential, the address is that of a local proxy.
    place = context.place if credential.plugin or not any(secrets) else ""
    return digest(access.server, access.server_name, access.proxy, secrets, credential.plugin, place)


def with_notes(client: Client, until: ExitStack, *, takes_turns: bool = False) -> Client:
    """The client with the run's notes about its server. They are saved when `until` is closed."""
    session = client.session
    notes = until.enter_context(client.context.memory.notes(_server_topic(client), exclusive=takes_turns))
    session.has_answered |= bool(notes.get(HAS_ANSWERED))
    until.callback(lambda: notes.put(HAS_ANSWERED, True) if session.has_answered else None)
    return replace(client, notes=notes)


def plan_topic(client: Client) -> str | None:
    """The topic under which the memory keeps this cluster's plan. None for a real task, if there is no plan.

    A real write needs the plan only to remove its object from it, so that later dry runs read the stored one.
    """
    with ExitStack() as stack:
        client = with_notes(client, stack)
        if not (client.dry_run or client.notes.get(HAS_A_PLAN)):
            return None
        client.notes.put(HAS_A_PLAN, True)
        memory, secret = client.context.memory, _compute_login_secret(client.access, client.context)
        # The plan holds Secrets, so its name is kept where only this login finds it.
        with memory.notes(topic_for(PLAN, "name", secret, client.context.place)) as notes:
            notes.put("cluster", notes.get("cluster") or _cluster_id(client) or secret)
            return topic_for(PLAN, client.access.server, notes.get("cluster"))


def _server_topic(client: Client) -> str:
    """All users of a cluster share this topic. A host that lacks the cluster's CA cannot compute its name."""
    return topic_for(SERVER, client.access.server, "".join(client.access.trust.authorities.split()))


def _cluster_id(client: Client) -> str | None:
    """The uid of kube-system, the only id that a cluster has. It lets two users of one cluster share a plan."""
    with suppress(ForbiddenError, NotFoundError, NotServedError):
        reply = client.send(Call("GET", "/api/v1/namespaces/kube-system", "reach the cluster"))
        return str(dig(reply.json(), "metadata", "uid", default=""))
    return None
