"""A Secret's random values, and which of its keys hold one."""

from __future__ import annotations

import base64
import re
import secrets
import string

from .._objects import Object, dig

# Such a value has 190 random bits, and is safe in a URL, a shell or a connection string.
ALPHABET, LENGTH = string.ascii_letters + string.digits, 32
LOOKS_GENERATED = re.compile(f"[{ALPHABET}]{{{LENGTH}}}".encode())
# This annotation lists the generated keys. A Secret has it only if LOOKS_GENERATED would pick the wrong ones.
GENERATED_KEYS = ("metadata", "annotations", "kube.api/generated-keys")


def random_value() -> str:
    return base64.b64encode("".join(secrets.choice(ALPHABET) for _ in range(LENGTH)).encode()).decode()


def generated_keys(secret: Object) -> set[str]:
    data = dig(secret, "data", default={})
    if (listed := dig(secret, *GENERATED_KEYS)) is not None:
        return {key for key in listed.split(",") if key in data}
    return {key for key, value in data.items() if LOOKS_GENERATED.fullmatch(base64.b64decode(value or ""))}
