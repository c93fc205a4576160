"""The objects that a task gives, each completed by the task's options."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from ..._access.access import is_loopback
from ..._changes.bodies import checked_metadata
from ..._errors import KubeError
from ..._input.files import read_file
from ..._input.limits import InputSize
from ..._input.manifests import URL, flatten_lists
from ..._input.options import Templates
from ..._objects import Object, dig, given
from ..._task.task import Task
from .options import ForK8s, K8sCommonOptions
from .yaml_text import documents_in


class Sources(NamedTuple):
    """The options that can give objects."""

    definition: Any
    src: str | None
    template: Any = None


def sources_of(options: ForK8s) -> Sources:
    return Sources(options.resource_definition, options.src, options.template)


def definitions_of(task: Task[K8sCommonOptions], sources: Sources, generate_name: str | None = None) -> list[Object]:
    """Without any source, the options alone describe one object."""
    texts, input_size = _contents(task, sources), InputSize()
    objects = [each for source, value in texts for each in _objects(value, source, input_size)] if texts else [{}]
    return [_with_options(task.options, each, generate_name) for each in objects]


def _contents(task: Task[K8sCommonOptions], sources: Sources) -> list[tuple[str, Any]]:
    definition, src, template = sources
    if sum(map(bool, sources)) > 1:
        raise KubeError("These parameters are mutually exclusive: definition, src and template. Give only one.")
    if template:
        return list(template[Templates.RENDERED])
    if src and URL.match(src):
        name, text = task.fetch(src, allows_http=src.lower().startswith("http:"))
        if name.startswith("http:") and not is_loopback(name):
            task.report.warn(f"Anyone on the way could have changed {name}. Use https.")
        return [(name, text)]
    if src:
        return [(f"src {src}", read_file(task.context, src, "src"))]
    return [("definition", definition)] if definition else []


def _objects(value: Any, source: str, input_size: InputSize) -> Iterator[Object]:
    """Unlike apply, kubernetes.core takes text anywhere in a list, and a List that has no `items`."""
    documents = []
    for _, part in flatten_lists(value, source):
        for document in documents_in(part, source) if isinstance(part, str) else [part]:
            input_size.add_value(document, source)
            documents.append(document)
    for _, item in flatten_lists(documents, source):
        input_size.add_object(source)
        if item and not isinstance(item, dict):
            raise KubeError(f"{source} holds something that is not an object. To name a file, use src.")
        if item and (item.get("kind") != "List" or "items" in item):
            yield item


def _with_options(options: K8sCommonOptions, obj: Object, generate_name: str | None) -> Object:
    own = checked_metadata(obj)
    if "metadata" in obj and not own:
        # Blank metadata must not pass for a definition that is meant to have no name.
        own = {"name": None}
    names = {"namespace": options.namespace, "name": options.name, "generateName": generate_name}
    return {
        **obj,
        "kind": obj.get("kind") or options.kind,
        "apiVersion": dig(obj, "apiVersion") or options.api_version or "v1",
        "metadata": {**own, **given({key: own.get(key) or each for key, each in names.items()})},
    }
