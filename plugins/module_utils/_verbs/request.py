"""request: any method on any path."""

from __future__ import annotations

import base64
import json
import re
from collections.abc import Collection
from typing import Any
from urllib.parse import quote, unquote

from .._cluster.object_notes import wanted_objects
from .._errors import KubeError
from .._http.applications import PROXY_PATH
from .._http.calls import CONTENT_TYPES, JSON, Call, Reply, UnacceptedReplyError, url_encoded
from .._http.headers import checked_headers
from .._input.documents import load
from .._input.files import file_named, read_text
from .._input.scalars import boolean
from .._kinds.kinds import SECRET_PLURALS
from .._kinds.secrets import embeds_a_secret, refuse_masks
from .._objects import Object, given, list_items
from .._options import ForRequest
from .._results.change import Effect
from .._task.selection import refuse_blank_selection
from .._task.task import Task

SUCCESS = range(200, 300)
FORM = "application/x-www-form-urlencoded"
# The types for which a mapping or a list is sent as JSON, which is YAML too. text/json is one, and x-ndjson is not.
TAKES_JSON = re.compile(r"\b(json|yaml)\b")


def request(task: Task[ForRequest]) -> None:
    call = _call(task)
    # The path may lead to something that ignores dryRun, such as a pod's proxy. So a dry run sends no write.
    if call.writes and task.dry_run:
        task.skip_in_dry_run(f"{call.purpose} is not sent in a dry run.")
        return
    if call.method == "DELETE" and "dryRun" in (call.query or ()) and call.body is not None:
        raise KubeError("A DELETE with a body ignores dryRun in the query, and would delete. Put it in the body.")
    try:
        reply = task.client.send(call)
    except UnacceptedReplyError as error:
        _report(task, error.reply, is_refused=bool(error.status))
        raise
    _report(task, reply, is_refused=False)


def _call(task: Task[ForRequest]) -> Call:
    options = task.options
    method, path = options.method, options.path
    content_type = (options.content_type or "").strip() or (CONTENT_TYPES["merge"] if method == "PATCH" else JSON)
    segments, is_proxied = unquote(path).split("/")[1:], bool(PROXY_PATH.match(unquote(path)))
    call = Call(
        method,
        _encoded(_with_its_final_slash(path) if is_proxied else path),
        f"{method} {path}",
        options.query,
        _body(task, content_type, is_proxied=is_proxied),
        content_type,
        accept=f"{JSON}, */*",
        secret=not (is_proxied or SECRET_PLURALS.isdisjoint(segments)),
        extra_headers=checked_headers(options.headers or {}),
        accepted=_accepted_codes(options.status_code),
        is_proxied=is_proxied,
    )
    _check_call(task, call, segments)
    return call


def _check_call(task: Task[ForRequest], call: Call, segments: list[str]) -> None:
    path = task.options.path
    _check_path(path, segments)
    if call.writes:
        _refuse_empty_segments(call, path, segments)
    _check_query(call.query or {}, writes=call.writes)
    # A blank value in a write's query could widen it. A wholly blank query matters only when deleting a collection,
    # which any path of an application may be.
    may_delete_a_collection = call.method == "DELETE" and (call.is_proxied or _is_a_collection(segments))
    if call.writes and (call.query or may_delete_a_collection):
        refuse_blank_selection(task)
    if not isinstance(call.body, bytes):
        refuse_masks(call.body)


def _encoded(path: str) -> str:
    """An escape such as %2F stays as it is. Any other % is a plain character, as in 100%."""
    return quote(re.sub("%(?![0-9A-Fa-f]{2})", "%25", path), safe="/%:@,=+")


def _with_its_final_slash(path: str) -> str:
    """The server would redirect .../proxy to .../proxy/, which is the application's root."""
    return f"{path}/" if PROXY_PATH.fullmatch(path) else re.sub("%2[Ff]$", "/", path)


def _accepted_codes(codes: list[int] | None) -> Collection[int]:
    if codes is None:
        return SUCCESS
    if not (codes and all(code in range(200, 600) for code in codes)):
        raise KubeError("status_code must list HTTP status codes from 200 to 599, as in [200, 404].")
    return codes


def _check_path(path: str, segments: list[str]) -> None:
    if not path.startswith("/") or path.startswith("//"):
        raise KubeError(f"path must start with a single /, as in /api/v1, but is {path!r}.")
    if "?" in path or "#" in path:
        raise KubeError("path may not hold ? or #. Give parameters as query.")
    if "." in segments or ".." in segments:
        raise KubeError(f"path may not have a . or .. segment, but is {path!r}.")


def _refuse_empty_segments(call: Call, path: str, segments: list[str]) -> None:
    """A blank variable leaves one, as in /items/{{ id }}. But many applications want a final slash."""
    if call.is_proxied and call.method == "DELETE" and path.endswith("/"):
        raise KubeError(
            f"The path {path!r} ends in /, as it would after a blank variable, so it could delete a whole collection. "
            "If the application needs that slash, write it as %2F."
        )
    required = segments[:-1] if call.is_proxied and not segments[-1] else segments
    if not all(segment.strip() for segment in required):
        raise KubeError(f"The path {path!r} has an empty segment or ends in /, so it could address a whole collection.")


def _check_query(query: Object, *, writes: bool) -> None:
    _check_fields(query, "query")
    for name, values in query.items():
        if writes and name.endswith("Selector") and isinstance(values, list) and len(values) > 1:
            raise KubeError(f"query.{name} is repeated, and the server would read only the first. Join them by commas.")


def _check_fields(fields: Object, option: str) -> None:
    """A query and a form have no way to write a nested value."""
    for name, written in fields.items():
        values = written if isinstance(written, list) else [written]
        if not all(isinstance(value, (str, int, float)) for value in values):
            raise KubeError(f"{option}.{name} must be a string, a number, a boolean or a list of those.")


def _is_a_collection(segments: list[str]) -> bool:
    """Whether the path ends in a plural. After /api/v1 or /apis/GROUP/VERSION, plurals and names alternate."""
    prefix = 3 if segments[0] == "apis" else 2
    return len(segments[prefix:]) % 2 == 1


def _body(task: Task[ForRequest], content_type: str, *, is_proxied: bool) -> Any:
    """Bytes, which are sent as they are, or a value, which is sent as JSON."""
    body, media_type = task.options.body, content_type.partition(";")[0].strip().lower()
    if isinstance(body, str):
        return _text_body(task, body, media_type, is_proxied=is_proxied)
    if isinstance(body, dict) and media_type == FORM:
        _check_fields(body, "body")
        refuse_masks(body)
        return url_encoded(body).encode()
    if isinstance(body, (dict, list)) and not TAKES_JSON.search(media_type):
        raise KubeError(
            f"body must be text for the content type {media_type}. "
            f"A mapping or a list can be sent as JSON or YAML, and a mapping also as {FORM}."
        )
    return body


def _text_body(task: Task[ForRequest], text: str, media_type: str, *, is_proxied: bool) -> Any:
    is_json, is_yaml = media_type == JSON or media_type.endswith("+json"), media_type.endswith("yaml")
    if is_json or (is_yaml and not is_proxied):
        return load(task.context, text, "body", is_patch=task.options.method == "PATCH")
    if is_yaml:
        # An application may keep the comments, or read a value such as 010 in its own way. So its YAML is not parsed.
        if path := file_named(task.context, text, "body"):
            text = read_text(task.context, path, str(path))
        refuse_masks(text)
    return text.encode(errors="surrogateescape")


def _report(task: Task[ForRequest], reply: Reply, *, is_refused: bool) -> None:
    payload = _payload(task, reply)
    task.returns(status_code=reply.code, **given({"location": reply.location or None}), **payload)
    # Only a 4xx says that nothing was done. After a refusal, the client has noted any write in doubt.
    if reply.call.writes and not (is_refused or 400 <= reply.code < 500):
        task.report.add_effect(Effect(reply.call.path))
        if not reply.call.is_proxied:
            wanted_objects(task.client).put(None, payload.get("resource"), True)


def _payload(task: Task[ForRequest], reply: Reply) -> Object:
    """The reply's body, for the result."""
    call, parsed = reply.call, _parsed(reply)
    if _may_show_a_secret(reply, parsed):
        return {}
    if not isinstance(parsed, dict):
        return {**_content(reply), **given({"json": parsed})}
    if call.is_proxied:
        return {"json": parsed, "resource": parsed}
    reveal = not call.writes
    if items := list_items(parsed):
        parsed = {**parsed, "items": [task.shown(item, reveal=reveal) for item in items]}
    return {"resource": task.shown(parsed, reveal=reveal)}


def _parsed(reply: Reply) -> Any:
    """None unless the reply is one JSON value. A watch is a series, even if it had only one event."""
    is_a_watch = not reply.call.is_proxied and boolean(str((reply.call.query or {}).get("watch")))
    if is_a_watch or "json" not in reply.content_type.lower():
        return None
    try:
        return json.loads(reply.content)
    except (ValueError, RecursionError):
        return None


def _may_show_a_secret(reply: Reply, parsed: Any) -> bool:
    """Only a Secret itself can be masked by field. An error, text or a Table may repeat its values anywhere."""
    call = reply.call
    if reply.code not in SUCCESS:
        sent = call.body.decode(errors="replace") if isinstance(call.body, bytes) else call.body
        return call.secret or embeds_a_secret(sent)
    is_maskable = isinstance(parsed, dict) and not str(parsed.get("apiVersion")).startswith("meta.k8s.io/")
    return call.secret and call.writes and not is_maskable


def _content(reply: Reply) -> Object:
    try:
        return {"content": reply.content.decode()}
    except UnicodeDecodeError:
        # Text such as a log is still of use with a few bytes replaced.
        text = {"content": reply.text()} if reply.content_type.startswith("text/") else {}
        return {**text, "content_base64": base64.b64encode(reply.content).decode()}
