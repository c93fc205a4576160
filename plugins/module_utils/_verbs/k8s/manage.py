"""k8s and k8s_service.

They handle one definition after the other, and each gets an *outcome*: its entry in the result.
"""

from __future__ import annotations

from ..._errors import KubeError
from ..._objects import Object, given, without
from ..._task.task import Task
from .definitions import Sources, definitions_of, sources_of
from .kinds import Kinds
from .options import ForK8s, ForK8sService
from .present import make_present
from .readings import with_readings
from .results import failure_keys, k8s_verb


@k8s_verb
def k8s(task: Task[ForK8s]) -> None:
    task.report.returns_counts = True
    sources = sources_of(task.options)
    definitions = definitions_of(task, sources, task.options.generate_name)
    if not (task.options.kind or any(sources)) and "resource_definition" in task.blank:
        # The definition came from a template that rendered nothing, so there is nothing to do.
        definitions = []
    _manage(task, definitions)


@k8s_verb
def k8s_service(task: Task[ForK8sService]) -> None:
    options = task.options
    definition = next(iter(definitions_of(task, Sources(options.resource_definition, options.src))), {})
    spec = definition.get("spec") or {}
    selector = options.selector and {**(spec.get("selector") or {}), **options.selector}
    chosen = given({"type": options.type, "ports": options.ports or None, "selector": selector or None})
    metadata = {**definition.get("metadata", {}), "name": options.name, "namespace": options.namespace}
    service = {**definition, "apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": {**spec, **chosen}}
    _manage(task.with_options(ForK8s(vars(options))), [service])


def _manage(task: Task[ForK8s], definitions: list[Object]) -> None:
    goes_on = task.options.continue_on_error
    has_one_kind = len({(str(each["apiVersion"]), str(each["kind"])) for each in definitions}) == 1
    kinds = Kinds(task, recalls=has_one_kind and not goes_on)
    removes = task.options.state == "absent"
    outcomes: list[Object] = []
    counting = task.context.progress.of(lambda: f"for object {len(outcomes)} of {len(definitions)}")
    task.cleanups.enter_context(counting)
    try:
        for definition, known in with_readings(task, kinds, definitions):
            outcomes.append({"changed": False, "result": {}})
            earlier_warnings = len(task.report.warnings)
            try:
                if removes:
                    from .absent import make_absent

                    make_absent(task, kinds, definition, outcomes[-1])
                else:
                    make_present(task, kinds, definition, outcomes[-1], known)
            except KubeError as error:
                if not goes_on:
                    raise
                outcomes[-1]["error"] = {"msg": str(error), **failure_keys(error)}
            if warnings := task.report.warnings[earlier_warnings:]:
                outcomes[-1]["warnings"] = list(dict.fromkeys(warnings))
        kinds.await_new()
    finally:
        whole = outcomes[0] if len(definitions) == len(outcomes) == 1 else {"result": {"results": outcomes}}
        task.returns(**without(whole, "changed"))
