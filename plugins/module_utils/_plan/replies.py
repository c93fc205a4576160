"""Replies as the server would give them."""

from __future__ import annotations

import json
from typing import Any

from .._access.access import ANONYMOUS
from .._errors import ApiError
from .._http.calls import JSON, Call, Reply
from .._http.client import Client
from .._http.refusals import PHRASES, refusal
from .._kinds.address import Address


def answer(call: Call, value: Any, code: int = 200) -> Reply:
    return Reply(call, code, JSON, json.dumps(value).encode(), resent=False)


def refused(client: Client, call: Call, code: int, message: str, reason: str = "", **details: Any) -> ApiError:
    reason = reason or ("Invalid" if code == 422 else PHRASES[code].replace(" ", ""))
    status = {"kind": "Status", "message": message, "reason": reason, "details": details}
    return refusal(answer(call, status, code), client.access, ANONYMOUS)


def not_found(client: Client, call: Call, address: Address) -> ApiError:
    plural = address.resource.plural
    return refused(client, call, 404, f'{plural} "{address.name}" not found', name=address.name, kind=plural)
