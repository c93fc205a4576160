"""The server's failures and warnings, in words that are safe to show."""

from __future__ import annotations

import json
import re
from http import HTTPStatus

from .._access.access import Access, Credential
from .._errors import (
    ApiError,
    ConflictError,
    ForbiddenError,
    ImmutableError,
    NoRightError,
    NotFoundError,
    NotServedError,
    RejectedError,
    some,
)
from .._kinds.secrets import embeds_a_secret
from .._objects import Object, dig, given
from .applications import is_from_an_application
from .calls import CONTENT_TYPES, Reply, UnacceptedReplyError
from .immutable import is_immutable, is_immutable_by_admission, short_message

# The server says 500 for several kinds of bad input, such as an object that is too large.
ERRORS = {400: RejectedError, 403: ForbiddenError, 409: ConflictError, 422: RejectedError, 500: RejectedError}
# The server answers 500 to these, although the mistake is in the patch.
MISTAKE_IN_A_PATCH = re.compile(
    rb"failed to create typed patch object|unable to find api field|does not contain declared merge key"
)
BEFORE_THE_MISTAKE = re.compile(r"^failed to create typed patch object(?: \([^)]*\))?: (?:errors:\s+)?")
PHRASES = {status.value: status.phrase for status in HTTPStatus}
MAX_MESSAGE = 1500
MIN_TOKEN_LENGTH, MIN_HEADER_LENGTH = 12, 4
WARNING = re.compile(r'\s*(\d{3}) \S+ "((?:[^"\\\x00-\x1f]|\\.)*)"(?: "[^"]*")?\s*(?:,|$)')
# A rejected patch is quoted whole, which buries the cause and shows every value.
QUOTED_PATCH = re.compile(r'(?:"" is invalid: )?(?:patch: )?Invalid value: "(?:map\[|\{)[^"\\]*(?:\\.[^"\\]*)*": ')
# HARMLESS finds the only parts of a message about a Secret that are shown. The rest can quote even stored values.
# Each pattern is bounded, or starts only at the start of a word, so that the search takes linear time.
NAME = r'"[^"]{0,253}"'
HARMLESS = re.compile(
    "|".join(
        (
            r'(?:unknown|duplicate) field \\{0,7}"[\w.\[\]-]{1,253}\\{0,7}"',
            r'(?<![\w.\[\]="-])[\w.\[\]="-]{1,253}: field not declared in schema',
            rf"User {NAME} cannot \w+ resource {NAME} in API group {NAME}(?: in the namespace {NAME})?",
            rf"\b\w{{1,63}} {NAME} (?:not found|already exists)$",
            r"the object has been modified|exceeded quota: [\w.-]+",
            r"namespace [\w-]{1,63} because it is being terminated",
            r"duplicate entries for key|illegal base64 data|field is immutable",
            r"does not support dry run|may not be more than \d+ bytes",
            r"Precondition failed: \w+ in precondition: [\w-]{0,40}, \w+ in object meta: [\w-]{0,40}",
            r"(?:uid mismatch|UID in the precondition|ResourceVersion in the precondition)",
            rf"admission webhook {NAME} denied the request|conflicts? with {NAME}",
            r"ValidatingAdmissionPolicy '[\w.-]{1,253}' with binding '[\w.-]{1,253}' denied request",
            rf"failed calling webhook {NAME}|no endpoints available for service {NAME}",
            r"connection refused|context deadline exceeded|no such host|i/o timeout|x509: certificate (?:\w+ ?){1,4}",
            r"etcdserver: (?:leader changed|no leader|request timed out|request is too large)|Too many requests",
        )
    )
)
WITHHELD = "the rest is withheld, as it can quote secret values"


def refusal(reply: Reply, access: Access, credential: Credential) -> ApiError:
    if embeds_a_secret(reply.call.body):
        reply = reply._replace(call=reply.call._replace(secret=True))
    status = _status(without_echoes(reply, credential))
    code, explanation = reply.code, status.pop("message")
    if code == 500 and MISTAKE_IN_A_PATCH.search(reply.content):
        code, explanation = 400, BEFORE_THE_MISTAKE.sub("", explanation)
        status.update(code=code, reason="BadRequest")
    causes = dig(status, "details", "causes", default=())
    kind: type[ApiError] = ERRORS.get(code, ApiError)
    if code == 404 and status["details"].get("name"):
        kind = NotFoundError
    elif code == 404:
        kind, explanation = NotServedError, f"{access.server} does not serve {reply.call.path}"
    elif code == 401:
        explanation = (
            f"not authenticated at {access}. Check that the credentials are for this cluster and have not expired"
        )
    elif code == 403 and re.search(r" cannot \w+ (resource|path) ", explanation):
        kind = NoRightError
        explanation = f"{explanation}, at {access}. Grant this with a Role and a binding, or use other credentials"
    elif code == 422 and reply.call.content_type == CONTENT_TYPES["json"] and not status["details"]:
        explanation = "a step does not fit the object: its path does not exist, or its test failed"
    elif code == 422 and any(map(is_immutable, causes)):
        causes = status["details"]["causes"] = [{**each, "message": short_message(each)} for each in causes]
        kind, explanation = ImmutableError, some([f"{each.get('field')}: {each['message']}" for each in causes])
    elif code in (400, 403, 422) and reply.call.method in ("PATCH", "PUT") and is_immutable_by_admission(reply.content):
        kind = ImmutableError
    elif code == 415 and reply.call.content_type == CONTENT_TYPES["apply"]:
        explanation = (
            "the server has no server-side apply, which is standard from Kubernetes 1.22. "
            "Use k8s, or a patch module with another patch_type"
        )
    elif code == 415:
        explanation = f"the server does not take {reply.call.content_type} for this kind. Choose another patch_type"
    elif 300 <= code < 400:
        explanation = (
            f"{access.server} answered with a redirect, which is never followed. Give the API server's own address"
        )
    message = f"Could not {reply.call.purpose}: {explanation.rstrip('.')} ({code} {status['reason']})."
    return kind(message, status, resent=reply.resent, is_cached=reply.is_cached)


def server_warnings(header: str, *, secret: bool) -> list[str]:
    texts, position = [], 0
    while item := WARNING.match(header, position):
        position = item.end()
        text = re.sub(r"\\(.)", r"\1", item[2]).encode("latin-1", "replace").decode(errors="replace")
        if item[1] == "299" and text:
            texts.append(f"The server sent a warning: {_harmless(text)}" if secret else text)
    return texts


def unaccepted(reply: Reply, credential: Credential) -> UnacceptedReplyError:
    """For an answer that is no refusal by the server. Its body is not quoted, since the task returns it."""
    who = "application" if is_from_an_application(reply) else "server"
    answer = f"{reply.code} {PHRASES.get(reply.code, '')}".strip()
    redirect = " A redirect is never followed." if 300 <= reply.code < 400 else ""
    return UnacceptedReplyError(
        f"Could not {reply.call.purpose}: the {who} answered {answer}.{redirect} To accept it, list it in status_code.",
        without_echoes(reply, credential),
    )


def without_echoes(reply: Reply, credential: Credential) -> Reply:
    """Hides the token and the values of the task's headers, which an error can echo.

    A very short one stays, as it would match other words.
    """
    token = credential.authorization.partition(" ")[2]
    secrets = [token] if len(token) >= MIN_TOKEN_LENGTH else []
    for _, value in reply.call.extra_headers:
        # An echo may be escaped for JSON, or lack a first word such as `Bearer`.
        forms = (value, json.dumps(value)[1:-1], value.rpartition(" ")[2])
        secrets += (form for form in forms if len(form) >= MIN_HEADER_LENGTH)
    content, location = reply.content, reply.location
    for secret in sorted(secrets, key=len, reverse=True):
        content, location = content.replace(secret.encode(), b"(hidden)"), location.replace(secret, "(hidden)")
    return reply._replace(content=content, location=location)


def _status(reply: Reply) -> Object:
    try:
        body = json.loads(reply.content)
    except ValueError:
        body = None
    if dig(body, "kind") != "Status":
        # A gateway's error page is long, and may echo our headers.
        plain = reply.content_type.startswith("text/plain") and not reply.call.secret
        body = {"message": reply.text() if plain else "the reply is an error page, perhaps from a proxy or gateway"}
        return _described(reply.code, body)
    if reply.call.secret:
        causes = [_harmless_cause(cause) for cause in dig(body, "details", "causes", default=())]
        fields = [f"{cause['field']} ({cause.get('reason')})" for cause in causes if cause.get("field")]
        details = {**dig(body, "details", default={}), **({"causes": causes} if causes else {})}
        body = {**body, "message": _harmless(body.get("message", ""), *fields), "details": details}
    return _described(reply.code, body)


def _described(code: int, body: Object) -> Object:
    details = body.get("details") or {}
    if "causes" in details:
        causes = [{**cause, "message": _shortened(cause.get("message", ""))} for cause in details["causes"]]
        details = {**details, "causes": causes}
    return {
        "code": code,
        "reason": body.get("reason") or PHRASES.get(code, "Unknown").replace(" ", ""),
        "details": details,
        "message": _shortened(body.get("message") or "the server gave no reason"),
    }


def _shortened(text: str) -> str:
    text = QUOTED_PATCH.sub("", text)
    half = MAX_MESSAGE // 2
    return text.strip() if len(text) <= MAX_MESSAGE else f"{text[:half]} ... {text[-half:]}"


def _harmless(text: str, *facts: str) -> str:
    found = HARMLESS.findall(text)
    return "; ".join([*facts, *found] if found == [text] else [*facts, *found, WITHHELD])


def _harmless_cause(cause: Object) -> Object:
    field = cause.get("field") or ""
    return given(
        {
            "reason": cause.get("reason"),
            "field": field if re.fullmatch(r"[\w.\[\]/-]+", field) else None,
            "message": _harmless(cause.get("message", "")),
        }
    )
