"""Which of a pod's containers is meant."""

from __future__ import annotations

from contextlib import suppress

from .._cluster.target import Target
from .._errors import ForbiddenError
from .._objects import dig

DEFAULT_CONTAINER = "kubectl.kubernetes.io/default-container"


def container_of(pod: Target, chosen: str | None) -> str | None:
    """As in kubectl: the chosen container, else the annotated one, else the first. None lets the server choose."""
    if not chosen:
        with suppress(ForbiddenError):
            live = pod.read()
            groups = ("containers", "initContainers", "ephemeralContainers")
            names: list[str] = [each["name"] for group in groups for each in live["spec"].get(group, ())]
            annotated = dig(live, "metadata", "annotations", DEFAULT_CONTAINER)
            return annotated if annotated in names else names[0]
    return chosen
