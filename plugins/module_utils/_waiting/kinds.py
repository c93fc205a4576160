"""Waiting until the server serves a custom kind. Discovery cannot be watched, so it is polled."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator

from .._cluster.discovery import Discovery
from .._errors import KubeError, MissingCrdError
from .._http.client import Client
from .._kinds.resource import Resource

# The kind of a valid CRD is served well within this many seconds.
USUAL_WAIT = 10
MIN_PAUSE, MAX_PAUSE = 0.05, 2.0
# The CRD itself is read only at every so many polls. It can have megabytes, and sending it slows the server that is
# establishing it.
POLLS_PER_READ = 20


def wait_for_kind(client: Client, api_version: str, kind: str, timeout: float) -> Resource:
    """For a CRD that someone else is to install, as an operator does some time after it has started."""
    with client.context.progress.of(lambda: not_served(api_version, kind)):
        for _ in _polls(time.monotonic() + timeout):
            try:
                return Discovery(client).resource(api_version, kind)
            except MissingCrdError as error:
                missing = error
    raise KubeError(f"Gave up waiting after {timeout:g} s (wait_timeout). {missing}", missing.status)


def becomes_served(
    discovery: Discovery, resource: Resource, deadline: float, is_stuck: Callable[[], bool] = lambda: False
) -> bool:
    """For a CRD that this task has written. `is_stuck` may read the CRD, to end the wait early or to raise."""
    for number in _polls(deadline):
        if discovery.serves(resource):
            return True
        discovery.forget(resource.api_version)
        if (number % POLLS_PER_READ == 0 or time.monotonic() >= deadline) and is_stuck():
            break
    return False


def not_served(api_version: str, kind: str) -> str:
    return f"{kind} of {api_version}: the server does not serve this kind yet"


def _polls(deadline: float) -> Iterator[int]:
    """Counts from 1 until the deadline. Each pause is a tenth of the time so far, so a long wait asks seldom."""
    started, number = time.monotonic(), 1
    yield number
    while (now := time.monotonic()) < deadline:
        pause = max(MIN_PAUSE, (now - started) / 10)
        time.sleep(min(pause, MAX_PAUSE, deadline - now))
        number += 1
        yield number
