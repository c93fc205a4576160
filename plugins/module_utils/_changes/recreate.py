"""Deleting an object and creating it anew, for a change that the server refuses as immutable."""

from __future__ import annotations

from dataclasses import replace

from .._cluster.discovery import Discovery
from .._cluster.listing import list_all
from .._cluster.owner_graph import OwnerGraph
from .._cluster.target import Target
from .._errors import ConflictError, ForbiddenError, KubeError
from .._kinds.kinds import STATEFUL_SETS
from .._objects import FieldPath, Object, dig, given, graft, without
from .._results.change import Change
from .._waiting.goals import gone
from .._waiting.waiting import wait_for_one
from .bodies import as_new, without_new_nulls
from .commit import commit_unreported, report_change
from .create import post
from .delete import Delete
from .generated_keys import RestoreFieldOwners, find_generated_paths
from .replicas import get_replicas_path, with_live_count
from .retention import DependentRetention
from .write import Upsert


def why_never_recreated(target: Target, manifest: Object) -> str | None:
    if target.traits.holds_data:
        return "it may hold data"
    if not given(target.traits.content_of(manifest)):
        return "the document has no content"
    return None


def recreate(target: Target, write: Upsert, live: Object, timeout: float, *, prune_data: bool) -> Change:
    """Deletes the live object, waits up to `timeout` for it to go, and creates the new one with `write`.

    A dry run of the creation comes first, so that an invalid manifest deletes nothing. The caller reports the change.
    """
    generated_paths = find_generated_paths(target, live, write.body)
    write = replace(write, body=_with_live_values(target, write.body, live, generated_paths))
    retention = DependentRetention(OwnerGraph(target.client, Discovery(target.client)), retains_data=not prune_data)
    try:
        if generated_paths and dig(live, "metadata", "finalizers"):
            raise KubeError(
                "Its generated keys would be lost if its finalizers outlasted the task. Remove those first."
            )
        commit_unreported(target, _TryCreation(write.body), live)
        deletion = commit_unreported(target, _prepare_deletion(target, write.body, live, retention), live)
    except KubeError as error:
        raise KubeError(f"Could not recreate {target}. {error}", error.status) from None
    try:
        _wait_until_gone(target, live, timeout)
        retention.release_dependents(timeout)
        creation = commit_unreported(target, write)
    except KubeError as error:
        if target.client.dry_run or not deletion.changed:
            raise
        report_change(target, deletion)
        raise KubeError(f"{target} was deleted, but recreating it failed. {error}", error.status) from None
    if generated_paths:
        commit_unreported(target, RestoreFieldOwners(live, generated_paths))
    return creation._replace(before=live, is_recreated=True)


def _with_live_values(target: Target, manifest: Object, live: Object, generated_paths: list[FieldPath]) -> Object:
    """The manifest with the generated keys and the replica count, which an update would have kept too."""
    for path in generated_paths:
        manifest = graft(manifest, path, dig(live, *path))
    replicas_path = get_replicas_path(target)
    return with_live_count(manifest, live, replicas_path) if replicas_path else manifest


def _prepare_deletion(target: Target, manifest: Object, live: Object, retention: DependentRetention) -> Delete:
    if _is_a_stateful_set(target):
        return Delete(_keeping_pods(target, manifest, live)).only(live)
    try:
        retention.protect_dependents(target, live)
    except ForbiddenError as error:
        message = f"It may own data. {error} To delete that with it, set prune_data: true."
        raise KubeError(message, error.status) from None
    return Delete({}).only(live)


class _TryCreation(Upsert):
    """A dry run of the creation, while the old object exists.

    The server validates and admits an object before it finds that the name is taken. So AlreadyExists means valid.
    """

    def send(self, target: Target, live: Object | None) -> Object | None:
        body = as_new(without_new_nulls(self.body, None))
        if target.address.identity[:2] == ("", "Service"):
            _refuse_taken_addresses(target, body, live)
            body = _without_own_addresses(body, live)
        try:
            post(target, body, dry_run=True)
        except ConflictError as error:
            if error.reason != "AlreadyExists":
                raise
        return live


def _refuse_taken_addresses(target: Target, service: Object, live: Object | None) -> None:
    """Raises if another Service has the cluster IP. The server's dry run does not check that."""
    if new := _cluster_ips(service) - _cluster_ips(live):
        for other in list_all(target.collection._replace(namespace=None), {}).items:
            if taken := new & _cluster_ips(other):
                raise KubeError(f"The address {min(taken)} is already allocated to {target.member(other)}.")


def _cluster_ips(service: Object | None) -> set[str]:
    named = {dig(service, "spec", "clusterIP"), *dig(service, "spec", "clusterIPs", default=())}
    return named - {None, "", "None"}


def _without_own_addresses(service: Object, live: Object | None) -> Object:
    """The Service without the old one's IPs and node ports. They are taken now, but free once the old one has gone."""
    spec, old = service["spec"], dig(live, "spec", default={})
    own_ports = {each.get("nodePort") for each in old.get("ports", ())} | {old.get("healthCheckNodePort")}

    def without_own_port(holder: Object, key: str) -> Object:
        return without(holder, key) if holder.get(key) in own_ports else holder

    if spec.get("clusterIP") == old.get("clusterIP") != "None":
        spec = without(spec, "clusterIP", "clusterIPs")
    ports = [without_own_port(each, "nodePort") for each in spec.get("ports", ())]
    return {**service, "spec": {**without_own_port(spec, "healthCheckNodePort"), "ports": ports}}


def _is_a_stateful_set(target: Target) -> bool:
    return target.address.identity[:2] == (STATEFUL_SETS.group, STATEFUL_SETS.kind)


def _keeping_pods(target: Target, manifest: Object, live: Object) -> Object:
    """The DeleteOptions that leave a StatefulSet's pods and claims for the new one to adopt."""
    old_labels = dig(live, "spec", "template", "metadata", "labels", default={})
    if not dig(manifest, "spec", "selector", "matchLabels", default={}).items() <= old_labels.items():
        target.client.warn(
            f"The new selector of {target} does not match the pods that it keeps. "
            "Label or delete them, as it cannot create others of the same names."
        )
    return {"propagationPolicy": "Orphan"}


def _wait_until_gone(target: Target, live: Object, timeout: float) -> None:
    if target.client.dry_run:
        target.client.plan.finish_deletion(target.client, target.address)
    else:
        wait_for_one(target, gone(live), timeout)
