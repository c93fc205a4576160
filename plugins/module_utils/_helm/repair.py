"""Restores the chart's fields in an object that has drifted."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, repeat
from typing import Any

from .._changes.bodies import as_new
from .._changes.commit import commit_unreported
from .._changes.patch import patch_pinned
from .._changes.write import Edit, Upsert
from .._cluster.openapi import schema_of
from .._cluster.target import Target
from .._input.ignored_fields import Path, copy_ignored_fields
from .._merging.merge import merge_patch_between, merged
from .._objects import Object, dig, without, without_metadata
from .writes import ClientSide, ServerSide

# It exists only during a repair.
PORT_MANAGER = "kube.api-port-repair"
PORT_KEYS = ("port", "containerPort", "protocol")


@dataclass(frozen=True)
class Repair(Upsert):
    """The fields to send are computed for each attempt, since a controller may have changed an ignored one."""

    ignored_paths: Sequence[Path]
    is_server_side: bool

    @property
    def may_go_unpinned(self) -> bool:
        return self.is_server_side and not self.ignored_paths

    def send(self, target: Target, live: Object | None) -> Object:
        if live is None:
            write = ServerSide(self.body, force=True) if self.is_server_side else ClientSide(self.body, {})
            return write.send(target, None)
        desired = get_desired_fields(self.body, live, self.ignored_paths)
        restored = live if target.resource.custom else _restore_port_keys(live, desired)
        if not self.is_server_side:
            patch = merge_patch_between(live, merged(restored, desired, schema_of(target)))
            return patch_pinned(target, live, patch, "merge")
        if restored == live:
            return ServerSide(desired, force=True).send(target, live)
        # An apply cannot remove a list item that another manager owns.
        patch_pinned(target.managed_by(PORT_MANAGER), live, merge_patch_between(live, restored), "merge")
        # The patch makes a controller update the status, so a resourceVersion would conflict.
        applied = ServerSide(desired, force=True).send(target, without_metadata(live, "resourceVersion"))
        if target.client.dry_run:
            return applied
        return commit_unreported(target, _RemovePortManager({}), applied).after or applied


class _RemovePortManager(Edit):
    """While another manager shares a port, Helm's next apply could not remove it."""

    def send(self, target: Target, live: Object) -> Object:
        entries = [each for each in live["metadata"]["managedFields"] if each.get("manager") != PORT_MANAGER]
        return patch_pinned(target, live, {"metadata": {"managedFields": entries}}, "merge")


def get_desired_fields(body: Object, live: Object, ignored_paths: Sequence[Path]) -> Object:
    """What `live` must contain to be free of drift."""
    return copy_ignored_fields(_without_placeholders(without(as_new(body), "status"), live), live, ignored_paths)


def _restore_port_keys(live: Any, desired: Any, key: str = "") -> Any:
    """`live`, with the chart's number and protocol in each port where these were edited.

    They are a port's merge key, so a merge would add the chart's port beside the edited one, under the same name.
    """
    if isinstance(live, dict) and isinstance(desired, dict):
        return {name: _restore_port_keys(value, desired.get(name), name) for name, value in live.items()}
    if not (isinstance(live, list) and isinstance(desired, list)):
        return live
    names = [dig(item, "name") for item in live]
    by_name = {dig(item, "name"): item for item in desired if names.count(dig(item, "name")) == 1}
    if key != "ports":
        return [_restore_port_keys(item, by_name.get(name)) for name, item in zip(names, live)]
    live_keys, desired_keys = list(map(_get_port_key, live)), list(map(_get_port_key, desired))
    ports = []
    for name, port in zip(names, live):
        original = _get_port_key(by_name[name]) if name in by_name else None
        is_edited = original and original not in live_keys and _get_port_key(port) not in desired_keys
        ports.append({**port, **original} if original and is_edited else port)
    return ports


def _get_port_key(port: Any) -> Object:
    return {"protocol": "TCP", **{key: port[key] for key in PORT_KEYS if dig(port, key)}}


def _without_placeholders(wanted: Any, live: Any) -> Any:
    """A chart leaves a field empty for a controller to fill in, such as a webhook's caBundle.

    An empty field that is stored as such stays, since an apply without it would remove it.
    """
    if isinstance(wanted, list):
        items = live if isinstance(live, list) else []
        return [_without_placeholders(each, stored) for each, stored in zip(wanted, chain(items, repeat(None)))]
    if not isinstance(wanted, dict):
        return wanted
    fields = live if isinstance(live, dict) else {}
    return {
        key: _without_placeholders(each, fields.get(key))
        for key, each in wanted.items()
        if each is not None and (each not in ("", []) or each == fields.get(key))
    }
