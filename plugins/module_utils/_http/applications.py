"""Applications behind the API server's proxy, and how their replies are told from the server's own."""

from __future__ import annotations

import json
import re

from .._objects import dig
from .calls import Reply

PROXY_PATH = re.compile(r"/api/v1/(nodes|namespaces/[^/]+/(pods|services))/[^/]+/proxy(?=/|$)")
# Older servers say in plain text, and not with a Status, that they could not reach the application.
NOT_REACHED = re.compile(rb"Error trying to reach service: |Error: '.*'\nTrying to reach: ")


def is_from_an_application(reply: Reply) -> bool:
    """No header says who wrote a reply, so this goes by the form of the server's refusals."""
    if not reply.call.is_proxied:
        return False
    return reply.code < 400 or not (_is_the_servers_status(reply) or NOT_REACHED.match(reply.content))


def _is_the_servers_status(reply: Reply) -> bool:
    try:
        body = json.loads(reply.content)
    except (ValueError, RecursionError):
        return False
    if (dig(body, "kind"), dig(body, "apiVersion")) != ("Status", "v1"):
        return False
    # An application such as metrics-server answers with a Status too. Only the server names what it refuses or lacks.
    return reply.code not in (403, 404) or bool(dig(body, "details", "name"))
