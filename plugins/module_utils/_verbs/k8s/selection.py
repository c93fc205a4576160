"""Which objects a k8s* task selects."""

from __future__ import annotations

from ..._cluster.listing import list_all
from ..._cluster.target import Target
from ..._errors import KubeError
from ..._kinds.address import is_path_segment
from ..._objects import Object
from ..._task.selection import refuse_blank_selection
from ..._task.task import Task
from .options import ForK8s, ForK8sScale


def lacks_namespace(target: Target) -> bool:
    return target.resource.namespaced and target.resource.served and not target.namespace


def require_namespace(target: Target) -> Target:
    if lacks_namespace(target):
        raise KubeError(
            f"A {target.resource.kind} needs a namespace. Give the option namespace, or metadata.namespace."
        )
    return target


def refuse_blanks(task: Task[ForK8s] | Task[ForK8sScale], collection: Target, definition: Object) -> None:
    """A null definition counts as not given, if the task itself says which labels and which namespace it means."""
    options = task.options
    selects_by_itself = options.label_selectors and (options.namespace or not collection.resource.namespaced)
    harmless = {"resource_definition"} if selects_by_itself and options.resource_definition is None else set()
    refuse_blank_selection(task, collection, definition, harmless)


def query_for(labels: list[str] | None, fields: list[str] | None = None) -> Object:
    return {"labelSelector": _joined(labels), "fieldSelector": _joined(fields)}


def matching(target: Target, query: Object, *, metadata_only: bool = False) -> list[Object]:
    """The named object, or else those that the query selects."""
    if not target.name:
        listing = list_all(target, query, metadata_only=metadata_only)
        if target.trusts_caches or not listing.is_cached:
            return listing.items
        # The list came from a proxy's cache, so each object is read again.
        return list(filter(None, (target.member(obj).find() for obj in listing.items)))
    if lacks_namespace(target):
        target.client.warn(f"{target} was not looked for, as the task gives no namespace.")
        return []
    return list(filter(None, [target.find()])) if is_path_segment(str(target.name)) else []


def _joined(terms: list[str] | None) -> str | None:
    return ",".join(term for term in terms or () if term) or None
