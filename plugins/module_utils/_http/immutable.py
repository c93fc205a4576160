"""Tells which causes of a refusal say that a field cannot be changed. Only the message's wording shows that."""

from __future__ import annotations

import json
import re

from .._objects import Object, dig

WORDS = re.compile(
    "|".join(
        (
            # Most kinds, and most messages of a CRD's rules. A rule without a message is quoted.
            r"\bimmutable\b|self == oldSelf|oldSelf == self",
            # A binding's roleRef, a Service's clusterIP, a PriorityClass, a Pod's spec.
            r"(?:cannot|can ?not|can't|may not|must not) (?:change|be (?:changed|modified|updated))",
            r"pod updates may not",
            # A StatefulSet's spec, a StorageClass.
            r"updates to .* are forbidden",
        )
    ),
    re.IGNORECASE,
)
# The value that a message quotes. It can be as long as a whole pod template.
QUOTED_VALUE = re.compile(r'^Invalid value: (?:.*[]})"]|\S+): ', re.DOTALL)
# The server's words before the message of an admission policy or a webhook. The names in them may say "immutable" too.
ADMISSION_DENIAL = re.compile(
    r"""(?:ValidatingAdmissionPolicy '[^']+'(?: with binding '[^']+')? denied request"""
    r"""|admission webhook "[^"]+" denied the request): (.*)""",
    re.DOTALL,
)
# A policy's validation without a message is quoted.
UNCHANGED_FIELD_EXPRESSION = re.compile(
    r"failed expression: (?:object(\S+) == oldObject\1|oldObject(\S+) == object\2)\s*"
)


def is_immutable_by_admission(response_body: bytes) -> bool:
    """Whether an admission policy or a webhook has denied an update because a field is immutable.

    Other denials do not count, even of updates alone: recreating the object would circumvent a change freeze.
    """
    try:
        denial = ADMISSION_DENIAL.search(str(dig(json.loads(response_body), "message")))
    except ValueError:
        return False
    return bool(denial and (WORDS.search(denial[1]) or UNCHANGED_FIELD_EXPRESSION.fullmatch(denial[1])))


def is_immutable(cause: Object) -> bool:
    """A refused uid or name does not count: it says that the request is about another object."""
    is_about_content = not dig(cause, "field", default="").startswith("metadata.")
    is_a_refused_value = cause.get("reason") in ("FieldValueInvalid", "FieldValueForbidden")
    return is_about_content and is_a_refused_value and bool(WORDS.search(short_message(cause)))


def short_message(cause: Object) -> str:
    """The cause's message without the value that it quotes, and without the diff that may follow."""
    return QUOTED_VALUE.sub("", cause["message"]).partition("\n")[0].rstrip(".")
