"""Guards every write that selects its objects: a blank variable must not widen the selection."""

from __future__ import annotations

from collections.abc import Collection

from .._cluster.target import Target
from .._errors import KubeError
from .._input.options import is_blank
from .._objects import Object, dig
from .._options import CommonOptions
from .task import Task

# The options and fields that narrow a selection, in any module.
NARROWING = {
    *("name", "metadata.name", "resource_definition", "src", "template", "query"),
    *("label_selector", "label_selectors", "field_selector", "field_selectors", "pod_selector", "pod_selectors"),
}
NAMING_A_NAMESPACE = {"namespace", "metadata.namespace", "default_namespace"}


def refuse_blank_selection(
    task: Task[CommonOptions],
    collection: Target | None = None,
    definition: Object | None = None,
    harmless: Collection[str] = (),
) -> None:
    """Raises if an option that narrows the selection is blank. With `collection`, it checks the namespace too."""
    if blank := _blanks(task, definition).difference(harmless) & NARROWING:
        raise KubeError(
            f"{min(blank)} is blank or has a blank part, which would select more than was meant. "
            "Give it a value, or leave it out with `default(omit, true)`."
        )
    if collection:
        refuse_blank_namespace(task, collection, definition)


def refuse_blank_namespace(task: Task[CommonOptions], target: Target, definition: Object | None = None) -> None:
    """Raises if the namespace is blank, as the default namespace or all namespaces would take its place."""
    named = task.options.namespace or dig(definition, "metadata", "namespace")
    if not is_blank(named) or not (target.resource.namespaced and target.resource.served):
        return
    if blank := _blanks(task, definition) & NAMING_A_NAMESPACE:
        raise KubeError(
            f"{max(blank)} is blank, so the task would act on {target.namespace or 'all namespaces'}. "
            "Give it a value, or leave it out with `default(omit, true)`."
        )


def _blanks(task: Task[CommonOptions], definition: Object | None) -> set[str]:
    metadata = dig(definition, "metadata", default={})
    return {*task.blank, *(f"metadata.{key}" for key, value in metadata.items() if is_blank(value))}
