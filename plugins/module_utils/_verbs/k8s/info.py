"""k8s_info and the k8s lookup."""

from __future__ import annotations

from contextlib import suppress

from ..._cluster.target import Target
from ..._errors import ApiError, GaveUpError
from ..._objects import Object, dig
from ..._task.task import Task
from ..._waiting.goals import exists, is_met
from ..._waiting.tracker import Subject
from ..._waiting.waiting import subjects_of, wait_for
from .cluster_info import server_version
from .definitions import Sources, definitions_of
from .kinds import Kinds
from .options import ForK8sInfo, ForK8sLookup
from .results import k8s_verb, without_hidden
from .selection import lacks_namespace, matching, query_for
from .waits import goal_for

PARTIAL_OBJECT = {"apiVersion": "meta.k8s.io/v1", "kind": "PartialObjectMetadata"}


@k8s_verb
def k8s_info(task: Task[ForK8sInfo]) -> None:
    options, kinds = task.options, Kinds(task)
    resource = kinds.find(options.api_version, options.kind)
    if not resource:
        task.returns(
            resources=[], api_found=False, msg=f"The server has no kind {options.kind} in {options.api_version}."
        )
        return
    target = kinds.target(resource, options.namespace, options.name)
    query = query_for(options.label_selectors, options.field_selectors)
    # What is only planned never becomes ready.
    waits = options.wait and task.client.plan.is_empty
    if waits:
        # A proxy's cache may show an earlier version of the object, which was ready.
        target = target.uncached()
    try:
        objects = matching(target, query, metadata_only=options.metadata_only and not waits)
    except ApiError as error:
        if error.code != 400:
            raise
        # A bad request, such as a field selector that this kind does not know, finds nothing and does not fail.
        task.report.warn(str(error))
        objects = []
    else:
        if waits:
            objects = _when_ready(task, target, objects or _first_matches(task, target, query))
    if options.metadata_only:
        objects = [{**PARTIAL_OBJECT, "metadata": obj["metadata"]} for obj in objects]
    task.returns(resources=[without_hidden(task, obj) for obj in objects], api_found=True)


def look_up(task: Task[ForK8sLookup]) -> None:
    options, kinds = task.options, Kinds(task)
    if options.cluster_info:
        wants_version = options.cluster_info == "version"
        task.returns(resources=[server_version(task.client) if wants_version else list(kinds.discovery.groups())])
        return
    definition = next(iter(definitions_of(task, Sources(options.resource_definition, options.src))), {})
    resource = kinds.resource(definition.get("apiVersion", ""), definition.get("kind"))
    name = dig(definition, "metadata", "name", default=options.resource_name)
    target = kinds.target(resource, dig(definition, "metadata", "namespace"), name)
    task.returns(
        resources=matching(target, {"labelSelector": options.label_selector, "fieldSelector": options.field_selector})
    )


def _first_matches(task: Task[ForK8sInfo], target: Target, query: Object) -> list[Object]:
    """Waits until some object matches, and returns the matches. After the timeout it returns none."""
    if target.name and lacks_namespace(target):
        return []
    subjects = (
        subjects_of([(target, exists)]) if target.name else [Subject(target, {}, query, exists, counts_remnants=True)]
    )
    with suppress(GaveUpError):
        wait_for(subjects, task.wait_timeout)
    return matching(target, query)


def _when_ready(task: Task[ForK8sInfo], collection: Target, objects: list[Object]) -> list[Object]:
    """Waits for one object after the other, and returns them. Each gets the whole wait_timeout."""
    ready = []
    for obj in objects:
        target, goal = collection.member(obj), goal_for(task, collection, obj)
        ready += [obj] if is_met(goal, target, obj) else wait_for(subjects_of([(target, goal)]), task.wait_timeout)
    return ready
