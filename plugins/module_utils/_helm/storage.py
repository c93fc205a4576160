"""Reads and writes a release where Helm keeps it: in a Secret, or a ConfigMap, for each revision."""

from __future__ import annotations

import base64
import gzip
import json
import re
import zlib
from datetime import datetime
from typing import NamedTuple

from .._changes.commit import commit_unreported
from .._changes.create import Create
from .._changes.delete import Delete
from .._changes.patch import MergePatch
from .._cluster.listing import list_all
from .._cluster.target import Target
from .._errors import ApiError, KubeError
from .._http.client import Client
from .._input.limits import MAX_BYTES
from .._kinds.address import path_segment
from .._kinds.kinds import CONFIG_MAPS, SECRETS
from .._objects import Object, dig
from .._times import parse_time
from .release_state import DEPLOYED, History

RELEASE_NAME = re.compile(r"(?=.{1,53}\Z)[a-z0-9]([-a-z0-9.]*[a-z0-9])?")
DRIVERS = {"secret": SECRETS, "secrets": SECRETS, "configmap": CONFIG_MAPS, "configmaps": CONFIG_MAPS}
GZIP = 16 + zlib.MAX_WBITS


class Release(NamedTuple):
    """One revision. `record` is Helm's JSON, and `holder` is the object that stores it."""

    record: Object
    holder: Object

    def __str__(self) -> str:
        return f"release {self.record['namespace']}/{self.record['name']}"

    @property
    def revision(self) -> int:
        return int(self.record["version"])

    @property
    def status(self) -> str:
        return str(dig(self.record, "info", "status"))

    @property
    def is_pending(self) -> bool:
        return self.status.startswith("pending")

    @property
    def locked_since(self) -> datetime:
        """By the server's clock. A pending revision is new, whereas an uninstall updates an existing one."""
        metadata = self.holder["metadata"]
        updates = [] if self.is_pending else [entry.get("time", "") for entry in metadata.get("managedFields", ())]
        return parse_time(max([metadata["creationTimestamp"], *updates]))

    @property
    def values(self) -> Object:
        return dict(self.record.get("config") or {})

    @property
    def manifest(self) -> str:
        return str(self.record.get("manifest", ""))

    @property
    def hooks(self) -> list[Object]:
        return list(self.record.get("hooks") or ())

    @property
    def labels(self) -> dict[str, str]:
        return dict(dig(self.holder, "metadata", "labels", default={}))

    @property
    def is_server_side(self) -> bool:
        return self.record.get("apply_method") == "ssa"

    def is_a_rollback_to(self, revision: int) -> bool:
        return self.status == DEPLOYED and dig(self.record, "info", "description") == f"Rollback to {revision}"


class Storage:
    def __init__(self, client: Client, namespace: str, name: str) -> None:
        if not RELEASE_NAME.fullmatch(name):
            raise KubeError(f"{name!r} cannot be a release's name: it takes up to 53 of a-z, 0-9, '-' and '.'.")
        path_segment(namespace, "namespace")
        driver = client.context.environment.get("HELM_DRIVER") or "secret"
        if driver not in DRIVERS:
            raise KubeError(f"HELM_DRIVER is {driver}, but only releases in Secrets or ConfigMaps can be read.")
        self.client, self.namespace, self.name = client, namespace, name
        self._collection = Target(client, DRIVERS[driver], namespace).uncached()

    def __str__(self) -> str:
        return f"release {self.namespace}/{self.name}"

    def read_history(self) -> History:
        """Reads only the labels, as each revision may have 1 MiB."""
        holders = self._list_holders(metadata_only=True)
        return {_get_revision(holder): holder["metadata"]["labels"].get("status", "") for holder in holders}

    def read_latest(self, history: History) -> Release | None:
        return self._find_revision(max(history)) if history else None

    def latest(self) -> Release | None:
        return self.read_latest(self.read_history())

    def find_first(self, selector: str) -> Release | None:
        holders = self._list_holders(selector)
        return self._release(min(holders, key=_get_revision)) if holders else None

    def read_revision(self, number: int) -> Release:
        if release := self._find_revision(number):
            return release
        kept = sorted(self.read_history())
        raise KubeError(f"The {self} has no revision {number}. It has: {', '.join(map(str, kept)) or 'none'}.")

    def has_namespace(self) -> bool:
        """For a user who may not read the namespace: the dry run of a write reveals whether it exists."""
        try:
            self._collection.send("POST", "create", body={"metadata": {"generateName": "kube-api-"}}, dry_run=True)
        except ApiError as error:
            return error.code != 404
        return True

    def add_labels(self, release: Release, labels: dict[str, str]) -> None:
        commit_unreported(self._target(release.revision), MergePatch({"metadata": {"labels": labels}}), release.holder)

    def set_status(self, release: Release, status: str, description: str) -> Release:
        """Fails if anyone has written the revision since it was read."""
        record = {**release.record, "info": {**release.record["info"], "status": status, "description": description}}
        metadata = {"labels": {"status": status}, "resourceVersion": release.holder["metadata"]["resourceVersion"]}
        patch = MergePatch({"metadata": metadata, "data": self._data(record)})
        return Release(record, commit_unreported(self._target(release.revision), patch, release.holder).after or {})

    def plan_revision(self, record: Object) -> Release:
        """Adds to a dry run's plan what Helm would store."""
        target = self._target(record["version"])
        labels = {"owner": "helm", "name": self.name, "status": DEPLOYED, "version": str(record["version"])}
        holder = {
            "apiVersion": "v1",
            "kind": target.resource.kind,
            "metadata": {"name": target.name, "namespace": self.namespace, "labels": labels},
            "data": self._data(record),
            **({"type": "helm.sh/release.v1"} if target.resource == SECRETS else {}),
        }
        change = commit_unreported(target, Create(holder), None)
        return Release(record, change.with_placeholders or holder)

    def purge(self, up_to: int) -> None:
        """Deletes the revisions, oldest first. A later one belongs to a concurrent install."""
        for holder in sorted(self._list_holders(metadata_only=True), key=_get_revision):
            if _get_revision(holder) <= up_to:
                commit_unreported(self._collection.member(holder), Delete({}), holder)

    def _find_revision(self, number: int) -> Release | None:
        # Like Helm, this needs only the permission to list.
        return self.find_first(f"version={number}")

    def _list_holders(self, *selectors: str, metadata_only: bool = False) -> list[Object]:
        selector = ",".join(["owner=helm", f"name={self.name}", *selectors])
        return list_all(self._collection, {"labelSelector": selector}, metadata_only=metadata_only).items

    def _target(self, revision: int) -> Target:
        return self._collection._replace(name=f"sh.helm.release.v1.{self.name}.v{revision}")

    def _release(self, holder: Object) -> Release:
        try:
            text = holder["data"]["release"]
            packed = base64.b64decode(base64.b64decode(text) if self._collection.resource == SECRETS else text)
            return Release(json.loads(zlib.decompressobj(GZIP).decompress(packed, MAX_BYTES)), holder)
        except (KeyError, ValueError, zlib.error):
            raise KubeError(f"{self._collection.member(holder)} does not hold a release in Helm's format.") from None

    def _data(self, record: Object) -> Object:
        # As compact as Helm's encoding, or a release just below the server's limit of 1 MiB would exceed it.
        text = json.dumps(record, ensure_ascii=False, separators=(",", ":"))
        encoded = base64.b64encode(gzip.compress(text.encode(), compresslevel=9))
        return {"release": (base64.b64encode(encoded) if self._collection.resource == SECRETS else encoded).decode()}


def _get_revision(holder: Object) -> int:
    return int(holder["metadata"]["labels"]["version"])
