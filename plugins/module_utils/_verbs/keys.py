"""config_map and secret: what `kubectl create` makes of text and files, kept up to date."""

from __future__ import annotations

import base64
import hmac
import json
import uuid
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from .._access.access import Credential, Trust
from .._changes.bodies import completed, refuse_null_values
from .._changes.commit import commit
from .._changes.keys import SetKeys, SetSecretKeys
from .._errors import KubeError
from .._http.calls import go_style_json
from .._http.tls import tls_context
from .._input.files import existing, read_bytes
from .._input.keys import Item, by_key, from_env_file, from_file, from_text
from .._kinds.generated import random_value
from .._kinds.kinds import CONFIG_MAPS, SECRETS
from .._kinds.resource import Resource
from .._objects import Object, dig, given, without_metadata
from .._options import ForConfigMap, ForSecret
from .._task.task import Task

# The options that give keys, as opposed to labels and annotations.
CONTENT = ("data", "files", "env_file", "tls", "registry", "generate")


def config_map(task: Task[ForConfigMap]) -> None:
    items, empty = _items(task, is_secret=False)
    content: Object = {"data": {}, "binaryData": {}}
    for key, value in by_key(items).items():
        try:
            content["data"][key] = value.decode()
        except UnicodeError:
            content["binaryData"][key] = _base64(value)
    stored = _write(task, CONFIG_MAPS, content, empty, SetKeys)
    task.returns(resource=task.shown(stored), checksum=_checksum(stored, key=""))


def secret(task: Task[ForSecret]) -> None:
    options = task.options
    regenerated = {key: random_value() for key in options.regenerate or ()}
    generated = list(dict.fromkeys([*(options.generate or ()), *regenerated]))
    removed = list(dict.fromkeys(options.remove or ()))
    items, empty = _items(task, is_secret=True)
    items += [*_tls(task), *_registry(options.registry)]
    # This raises if a key is invalid, or comes from two options.
    by_key([*items, *(Item(key, b"", "generate") for key in generated), *(Item(key, b"", "remove") for key in removed)])
    content = {"data": {key: _base64(value) for key, value in by_key(items).items()}}
    is_writer = not (regenerated or removed) or _has_any_option(task, (*CONTENT, "labels", "annotations"))
    write = partial(SetSecretKeys, is_writer=is_writer, generated=generated, regenerated=regenerated, removed=removed)
    stored = _write(task, SECRETS, content, empty, write, options.type or _implied_type(options))
    # The uid is the checksum's key. A result with both would let its reader test guesses at the values.
    uid = dig(stored, "metadata", "uid", default=uuid.uuid4().hex)
    task.returns(resource=task.shown(without_metadata(stored, "uid")), checksum=_checksum(stored, key=uid))


def _implied_type(options: ForSecret) -> str | None:
    if options.tls:
        return "kubernetes.io/tls"
    return "kubernetes.io/dockerconfigjson" if options.registry else None


def _items(task: Task[ForConfigMap] | Task[ForSecret], *, is_secret: bool) -> tuple[list[Item], list[str]]:
    """The keys from data, files and env_file, and the names of the folders and env files that had no key."""
    options, context = task.options, task.context
    sources = [
        (each, list(read(context, each, f"{option}[{index}]", is_secret=is_secret)))
        for option, read, paths in (("files", from_file, options.files), ("env_file", from_env_file, options.env_file))
        for index, each in enumerate(paths or ())
    ]
    items = [*from_text(options.data or {}), *(item for _, found in sources for item in found)]
    return items, [name for name, found in sources if not found]


def _write(
    task: Task[ForConfigMap] | Task[ForSecret],
    resource: Resource,
    content: Object,
    empty: list[str],
    write: Callable[[Object, list[str]], SetKeys],
    secret_type: str | None = None,
) -> Object:
    """Writes the keys, labels and annotations, and returns the object. `empty` names the sources that had no key."""
    # Otherwise two hosts could each remove the key that the other is just setting.
    task.takes_turns = True
    options, target = task.options, task.target(resource=resource)
    has_content = _has_any_option(task, CONTENT)
    metadata = given({"labels": options.labels, "annotations": options.annotations})
    body = completed(target, {"metadata": metadata, **(content if has_content else {}), **given({"type": secret_type})})
    refuse_null_values(target, body)
    blank = [*(name for name in (*CONTENT, "labels", "annotations") if name in task.blank), *empty]
    change = commit(target, write(body, blank))
    # In a dry run, later tasks read the planned object with its made-up uid. Use it, so the checksums agree.
    return change.with_placeholders or change.after or {}


def _has_any_option(task: Task[ForConfigMap] | Task[ForSecret], names: Iterable[str]) -> bool:
    return any(getattr(task.options, name, None) is not None or name in task.blank for name in names)


def _tls(task: Task[ForSecret]) -> Iterator[Item]:
    if not task.options.tls:
        return
    pair = {}
    for name in ("certificate", "key"):
        text, option = str(task.options.tls[name]), f"tls.{name}"
        if "-----BEGIN" in text:
            pair[name] = text.encode()
        else:
            pair[name] = read_bytes(task.context, existing(task.context, text, option, may_be_secret=True), option)
    certificate, key = (each.decode(errors="replace") + "\n" for each in pair.values())
    try:
        tls_context(Trust(verify=False), Credential("tls", certificate=certificate, key=key))
    except KubeError:
        raise KubeError("tls.certificate and tls.key must be PEM, must match, and must have no passphrase.") from None
    yield from (Item("tls.crt", pair["certificate"], "tls"), Item("tls.key", pair["key"], "tls"))


def _registry(registry: Object | None) -> Iterator[Item]:
    if registry:
        login = given({name: registry[name] for name in ("username", "password", "email")})
        login["auth"] = _base64(f"{login['username']}:{login['password']}".encode())
        yield Item(".dockerconfigjson", go_style_json({"auths": {registry["server"]: login}}), "registry")


def _checksum(obj: Object, *, key: str) -> str:
    content = json.dumps([obj.get("data") or {}, obj.get("binaryData") or {}], sort_keys=True)
    return hmac.new(key.encode(), content.encode(), "sha256").hexdigest()


def _base64(value: bytes) -> str:
    return base64.b64encode(value).decode()
