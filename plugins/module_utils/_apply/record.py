"""A set's record: the ConfigMap that lists its members. docs/manifests.md describes the stored formats."""

from __future__ import annotations

import base64
import gzip
import json
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from .._changes.bodies import completed
from .._changes.create import post
from .._changes.patch import patch_pinned
from .._changes.write import OnAnyObject
from .._cluster.discovery import Discovery
from .._cluster.target import Target
from .._errors import ForbiddenError, KubeError, NotFoundError
from .._kinds.address import Identity
from .._kinds.kinds import CONFIG_MAPS, SET_MARK
from .._kinds.resource import group_of
from .._merging.writers import UNKNOWN_CO_WRITER, Claims, Writer, decode_claims, encode_claims, hash_items
from .._objects import Object, dig, given

PREFIX = "kube-api-set-"
NAME = re.compile(r"[a-z0-9]([-a-z0-9.]{0,198}[a-z0-9])?")
# A ConfigMap holds 1 MiB.
MAX_BYTES = 1_048_000
# Each member of a set, with the API version at which it was applied.
Members = dict[Identity, str]


class UnreadableRecordError(KubeError):
    pass


def record_of(near: Target, namespace: str | None, name: str) -> Target:
    return Target(near.client, CONFIG_MAPS, namespace, PREFIX + name).managed_by("kube.api")


def mark_of(obj: Object | None) -> str:
    return str(dig(obj, "metadata", "annotations", SET_MARK, default=""))


def members_in(record: Target, stored: Object | None) -> Members:
    if stored is None:
        return {}
    try:
        lines = map(json.loads, _decoded(stored).splitlines())
        return {Identity(group_of(version), kind, space, name): version for version, kind, space, name in lines}
    except (KeyError, TypeError, ValueError, AttributeError, OSError, EOFError, zlib.error):
        raise UnreadableRecordError(
            f"{record} is not an apply_set record that this version of kube.api can read."
        ) from None


def get_claims(stored: Object | None, members: Members) -> Claims:
    if uses := dig(stored, "data", "uses"):
        return dict.fromkeys(_migrate_uses(uses), hash_items(members))
    return decode_claims(dig(stored, "data", "writers"), hash_items(members))


def _migrate_uses(uses: str) -> list[Writer]:
    """Returns the writers for the `uses` key that version 0.3.0 stored.

    Each line is [host, has other hosts, loop item, is a later call, digest of the members]. Lines that differ only in
    a single host and the digest come from one task that ran under different inventory names.
    """
    lines = [json.loads(line) for line in uses.splitlines()]
    if len({line[4] for line in lines}) > 1 and any(any(line[1:4]) for line in lines):
        return [UNKNOWN_CO_WRITER]
    return [Writer(host=host if has_other_hosts else "") for host, has_other_hosts, *_ in lines]


def targets_of(record: Target, members: Members, discovery: Discovery) -> Iterator[Target]:
    """The target of each member whose kind the server still has."""
    for (group, kind, namespace, name), api_version in members.items():
        if resource := discovery.find(api_version, kind) or discovery.find_in_group(group, kind):
            yield Target(record.client, resource, namespace or None, name)


@dataclass(frozen=True)
class Amend(OnAnyObject):
    """Adds and forgets members, and leaves alone those that another run has recorded meanwhile."""

    added: Members = field(default_factory=dict)
    forgotten: frozenset[Identity] = frozenset()
    # Computes the claims to store from the live record and its members. By default the claims stay.
    update_claims: Callable[[Object | None, Members], Claims] = get_claims

    def send(self, target: Target, live: Object | None) -> Object | None:
        stored = members_in(target, live)
        members = {each: version for each, version in {**stored, **self.added}.items() if each not in self.forgotten}
        writers = encode_claims(self.update_claims(live, stored), hash_items(members))
        if members == stored and writers == dig(live, "data", "writers") and not dig(live, "data", "uses"):
            return live
        if live is None:
            sections = {name: given(section) for name, section in _encoded(target, members, writers).items()}
            return post(target, completed(target, sections))
        if members:
            try:
                return patch_pinned(target, live, _encoded(target, members, writers), "merge")
            except ForbiddenError:
                # A read-only user can confirm that the set is up to date, though not record the writer.
                if members != stored:
                    raise
                return live
        pin = {"resourceVersion": live["metadata"]["resourceVersion"]}
        # The record has no members left, so it is deleted. Another host may have done that already.
        with suppress(NotFoundError):
            target.send("DELETE", "delete", body={"preconditions": pin}, repeatable=True)
        return None


def _decoded(stored: Object) -> str:
    if stored["data"]["format"] == "1":
        return str(stored["data"]["objects"])
    if stored["data"]["format"] == "2":
        return gzip.decompress(base64.b64decode(stored["binaryData"]["objects.gz"])).decode()
    raise ValueError("an unknown format")


def _encoded(record: Target, members: Members, writers: str | None) -> dict[str, Object]:
    """The record's data and binaryData: plain text (format 1) if that fits, and otherwise gzip (format 2)."""
    text = "".join(sorted(json.dumps([version, *identity[1:]]) + "\n" for identity, version in members.items()))
    claims = {"writers": writers, "uses": None}
    room = MAX_BYTES - len(writers or "")
    if len(text) <= room:
        return {"data": {"format": "1", "objects": text, **claims}, "binaryData": {"objects.gz": None}}
    packed = gzip.compress(text.encode(), mtime=0)
    if len(packed) > room:
        raise KubeError(f"{record} cannot list {len(members):,} objects, old and new. Split them into several sets.")
    return {
        "data": {"format": "2", "objects": None, **claims},
        "binaryData": {"objects.gz": base64.b64encode(packed).decode()},
    }
