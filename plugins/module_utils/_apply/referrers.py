"""Finds the pods and workloads that still refer to an object which is about to be pruned."""

from __future__ import annotations

from collections import defaultdict
from contextlib import suppress

from .._cluster.listing import list_all
from .._cluster.owner_graph import OwnerGraph
from .._cluster.target import Target
from .._errors import ForbiddenError, NotServedError
from .._http.concurrency import for_each
from .._kinds.kinds import PODS
from .._kinds.pod_references import POD_SPEC_PATHS, REFERENCE_PATHS, get_references, replaces_all_pods
from .._kinds.resource import Resource, built_in_kinds
from .._objects import Object, dig
from .batch import Batch
from .steps import Step

# The pods and workloads of one namespace, by the kind and name that they refer to.
ReferrerIndex = dict[tuple[str, str], list[Object]]


class Referrers:
    def __init__(self, batch: Batch, graph: OwnerGraph, applied: list[Step]) -> None:
        self._graph = graph
        self._indexes: dict[str | None, ReferrerIndex] = {}
        self._applied_versions: dict[str | None, list[Object]] = defaultdict(list)
        # The workloads whose rollout the real run would have waited for. A dry run still lists their old pods.
        self._rolled_out_uids: set[str] = set()
        for step, change in batch.changes_of(applied):
            if not change.after or (step.target.resource.api_version, step.identity.kind) not in POD_SPEC_PATHS:
                continue
            versions = self._applied_versions[step.target.namespace]
            versions.append(change.after)
            if not change.before:
                continue
            if batch.settings.waits and replaces_all_pods(change.after):
                if batch.client.dry_run:
                    self._rolled_out_uids.add(change.before["metadata"]["uid"])
            elif step.target.traits.runs_pods and dig(change.before, "spec", "replicas") != 0:
                # The previous template stands for pods that no list shows yet, as in a dry run's plan.
                versions.append(change.before)

    def find_referrer(self, target: Target, deleted_uids: set[str]) -> str | None:
        """Names a pod or workload that refers to `target`, and that does not go with the objects of `deleted_uids`.

        Raises ForbiddenError if the user may not list pods.
        """
        if target.resource.group or target.resource.kind not in REFERENCE_PATHS:
            return None
        if target.namespace not in self._indexes:
            self._indexes[target.namespace] = self._build_index(target)
        for referrer in self._indexes[target.namespace].get((target.resource.kind, str(target.name)), ()):
            if not self._is_deleted(referrer, deleted_uids):
                return f"{referrer['kind']} {target.namespace}/{referrer['metadata']['name']}"
        return None

    def _is_deleted(self, referrer: Object, deleted_uids: set[str]) -> bool:
        if referrer["metadata"].get("uid") in deleted_uids:
            return True
        with suppress(ForbiddenError):
            return self._graph.find_deleted_ancestors(referrer, deleted_uids | self._rolled_out_uids) is not None
        return False

    def _build_index(self, target: Target) -> ReferrerIndex:
        def list_objects(resource: Resource) -> list[Object]:
            return list_all(target.related(resource).uncached(), {}, managed_fields=False).items

        def list_workloads(resource: Resource) -> None:
            # Without this right, the workload's running pods are still found.
            with suppress(ForbiddenError, NotServedError):
                workloads[resource] += list_objects(resource)

        pods = list_objects(PODS)
        workloads: dict[Resource, list[Object]] = {
            resource: []
            for api_version, kind in POD_SPEC_PATHS
            for resource in built_in_kinds(api_version)
            if resource.kind == kind != PODS.kind
        }
        for_each(list(workloads), list_workloads)
        index: ReferrerIndex = defaultdict(list)
        for referrers in (pods, *workloads.values(), self._applied_versions[target.namespace]):
            for referrer in referrers:
                for reference in get_references(referrer):
                    index[reference].append(referrer)
        return index
