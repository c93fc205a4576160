"""Spares a `k8s` task with many objects a read of each."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from ..._changes.commit import NOT_READ
from ..._cluster.listing import WORTH_LISTING, list_ahead
from ..._errors import KubeError
from ..._objects import Object
from ..._task.task import Task
from .kinds import Kinds
from .options import ForK8s
from .present import located
from .selection import require_namespace


def with_readings(task: Task[ForK8s], kinds: Kinds, definitions: list[Object]) -> Iterator[tuple[Object, Any]]:
    """Each definition, with what is known of its object.

    Earlier objects may bring later ones about, so only neighbours of one collection are listed, when their turn comes.
    """
    for _, group in groupby(definitions, key=_collection_of):
        neighbours = list(group)
        yield from zip(neighbours, _readings(task, kinds, neighbours))


def _collection_of(definition: Object) -> tuple[object, ...]:
    return definition["apiVersion"], definition["kind"], definition["metadata"].get("namespace")


def _readings(task: Task[ForK8s], kinds: Kinds, neighbours: list[Object]) -> list[Any]:
    unknown = [NOT_READ] * len(neighbours)
    # A list would grow old while the task waits for one object after the other.
    if len(neighbours) < WORTH_LISTING or task.waits or task.options.state == "absent":
        return unknown
    try:
        targets = [require_namespace(located(task, kinds, each)[0]) for each in neighbours]
        listed = list_ahead(targets)
        # An object that comes twice has changed by then.
        return [listed.pop(target.path, NOT_READ) for target in targets]
    except KubeError:
        # The definition that is at fault says so in its turn.
        return unknown
