"""delete collection: removes the objects that a selector matches."""

from __future__ import annotations

from .._changes.delete_collection import delete_matching
from .._errors import KubeError
from .._objects import without
from .._options import ForDeleteCollection
from .._task.delete_options import OPTIONS, checked, options_of
from .._task.selection import refuse_blank_selection
from .._task.task import Task
from .._task.writing import wait_until_gone


def delete_collection(task: Task[ForDeleteCollection]) -> None:
    task.report.returns_counts = True
    refuse_blank_selection(task)
    if "shardSelector" in task.query:
        raise KubeError("shard_selector is refused here: a server that does not know it would delete every shard.")
    if not (task.options.label_selector or task.options.field_selector or task.options.delete_all):
        raise KubeError("Refusing to delete every object. Give label_selector or field_selector, or delete_all: true.")
    options = checked(task, options_of(task))
    collection = task.collection(resource=task.resource(missing_crd_ok=True))
    if task.options.namespace and not collection.namespace:
        raise KubeError(f"{collection.resource.kind} has no namespaces, so namespace would not limit this deletion.")
    try:
        delete_matching(collection, without(task.query, *OPTIONS), options)
    finally:
        changes = task.report.sorted_changes(lambda change: str(change.address.name))
        task.returns(resources=[task.shown(change.before) for change in changes if change.before])
    wait_until_gone(task, collection, changes)
