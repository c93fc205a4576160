"""The headers that a task may add to a request. No error quotes a value, as it may be a secret."""

from __future__ import annotations

import re

from .._errors import KubeError
from .._input.mistyped import not_a_string
from .._objects import Object

NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0a-\x1f\x7f\x85\u2028\u2029\ud800-\udfff]")
RESERVED = {
    r"(proxy-)?authorization|impersonate-.*|x-remote-(user|uid|group|extra-.*)|sec-websocket-protocol": (
        "it tells the API server who is asking, which the connection options decide"
    ),
    r"host": "the connection options decide which server is asked",
    r"connection|content-length|transfer-encoding|upgrade": "it is part of how the request is sent",
    r"content-type": "give the option content_type",
}


def checked_headers(headers: Object) -> tuple[tuple[str, str], ...]:
    for name, value in headers.items():
        if not NAME.fullmatch(name):
            raise KubeError("headers has a name that is not a header's. Write each as in `X-Api-Key: value`.")
        for pattern, why in RESERVED.items():
            # Some gateways take an underscore for a hyphen.
            if re.fullmatch(pattern, name.lower().replace("_", "-")):
                raise KubeError(f"headers may not set {name}: {why}.")
        if isinstance(value, bool) or not isinstance(value, (str, int)):
            raise not_a_string(f"headers.{name}", value)
        if CONTROL_CHARACTER.search(str(value)):
            raise KubeError(f"headers.{name} has a line break or another control character. Try `| trim`.")
    return tuple((name, str(value).strip()) for name, value in headers.items())
