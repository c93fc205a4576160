"""A request and its reply, and their form on the wire."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Collection
from typing import Any, NamedTuple
from urllib.parse import quote, urlencode

from .._errors import KubeError
from .._kinds.address import Address
from .._objects import Object, given

JSON = "application/json"
CONTENT_TYPES = {
    "strategic": "application/strategic-merge-patch+json",
    "merge": "application/merge-patch+json",
    "json": "application/json-patch+json",
    "apply": "application/apply-patch+yaml",
}
# An apply patch is parsed as YAML, which refuses or rewrites some characters that JSON allows. <, > and & are
# escaped as Go does, because the server compares a ControllerRevision's data byte for byte.
ESCAPED = re.compile("[<>&\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
SURROGATE = re.compile("[\ud800-\udfff]")


class Call(NamedTuple):
    method: str
    path: str
    # The words that complete an error's "Could not ...", such as "read Pod default/web".
    purpose: str
    query: Object | None = None
    body: Any = None
    content_type: str = JSON
    accept: str = JSON
    # Whether a write does no harm when it arrives twice.
    repeatable: bool = False
    # Whether the server's words about this call might quote a secret.
    secret: bool = False
    # Whether this call is a dry run even if the task is not one.
    dry_run: bool = False
    # Whether this is a POST that only asks a question, such as a TokenReview. A dry run really sends it.
    stores_nothing: bool = False
    # Whether a 429 can be the answer itself, as when a PodDisruptionBudget blocks an eviction. That is not retried.
    answers_with_429: bool = False
    is_discovery: bool = False
    # For how many seconds a transient failure is retried, if that is less than the timeout.
    patience: float | None = None
    # The object or collection that the call is about.
    address: Address | None = None
    # The task's own headers. They replace ours of the same name, and their values may be secret.
    extra_headers: tuple[tuple[str, str], ...] = ()
    # The status codes that the task accepts. If there are any, another code raises an UnacceptedReplyError.
    accepted: Collection[int] = ()
    # Whether the server's proxy passes the call on to an application.
    is_proxied: bool = False

    @property
    def writes(self) -> bool:
        return self.method not in ("GET", "HEAD", "OPTIONS") and not self.stores_nothing

    @property
    def path_and_query(self) -> str:
        query = url_encoded(self.query or {})
        return f"{self.path}?{query}" if query else self.path

    def headers(self, of_the_login: list[tuple[str, str]]) -> list[tuple[str, str]]:
        content_type = [] if self.body is None else [("Content-Type", self.content_type)]
        ours = [*of_the_login, ("Accept", self.accept), ("Accept-Encoding", "gzip"), *content_type]
        replaced = {name.lower() for name, _ in self.extra_headers}
        return [*((name, value) for name, value in ours if name.lower() not in replaced), *self.extra_headers]

    def encoded(self) -> bytes | None:
        if self.body is None or isinstance(self.body, bytes):
            return self.body
        try:
            return go_style_json(self.body)
        except ValueError:
            raise KubeError(
                f"Could not {self.purpose}: {_first_unsendable(self.body, 'the body') or 'a key is not text'}."
            ) from None


class Reply(NamedTuple):
    call: Call
    code: int
    content_type: str
    content: bytes
    # Whether an earlier try lost its reply, and so may have been carried out.
    resent: bool
    # Whether a proxy answered from its cache, which may lag behind the server.
    is_cached: bool = False
    location: str = ""

    def json(self) -> Object:
        try:
            value = json.loads(self.content)
        except ValueError:
            value = None
        if not isinstance(value, dict):
            raise KubeError(
                f"Could not {self.call.purpose}: the reply ({self.content_type or 'no content type'}) is not a JSON "
                "object. Check that the address is that of a Kubernetes API server."
            )
        return value

    def text(self) -> str:
        return self.content.decode(errors="replace")


class UnacceptedReplyError(KubeError):
    """The reply's code is not one that the task accepts. `status` is set only if the API server refused the call."""

    def __init__(self, message: str, reply: Reply, status: Object | None = None) -> None:
        super().__init__(message, status)
        self.reply = reply


def url_encoded(fields: Object) -> str:
    """A query or a form. A list repeats its field."""
    pairs = [
        (name, json.dumps(each) if isinstance(each, bool) else each)
        for name, value in given(fields).items()
        for each in (value if isinstance(value, list) else [value])
    ]
    return urlencode(pairs, quote_via=quote)


def go_style_json(value: Any) -> bytes:
    text = json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    return ESCAPED.sub(lambda match: f"\\u{ord(match[0]):04x}", text).encode()


def _first_unsendable(value: Any, where: str) -> str | None:
    if isinstance(value, (dict, list)):
        children = value.items() if isinstance(value, dict) else enumerate(value)
        found = (_first_unsendable(each, f"{where}.{key}".removeprefix("the body.")) for key, each in children)
        return next(filter(None, found), None)
    if isinstance(value, float) and not math.isfinite(value):
        return f"{where} is infinity or NaN"
    if isinstance(value, str) and SURROGATE.search(value):
        return f"{where} holds bytes that are not text. Give a binary file in base64, in a ConfigMap under binaryData"
    return None
