"""Sends a task to a host by modules/internal/courier.py, with the runtime's archive if the host lacks that.

AnsiballZ would upload the runtime for each task, and the host would compile it each time.
"""

from __future__ import annotations

import base64
import json
import zlib
from functools import cache

from ..module_utils._objects import Object, without
from ..module_utils._remote import RESULT_TEXT
from ..module_utils._runtime_cache import hash_archive
from ._ansible_core.action import Action
from ._ansible_core.mitogen import cache_mitogen_planner, get_loop_id
from ._ansible_core.module_process import get_open_file_limit, use_utf8_mode
from ._runtime_sources import SOURCE_DIRECTORY, get_archive

COURIER = "kube.api.internal.courier"
# The keys that the courier adds to a result.
NEEDS_ARCHIVE, HAS_NO_CACHE = "_needs_archive", "_has_no_cache"
# The controller's own topic: the places that cannot store the runtime, and so get it with each task.
UNCACHED_PLACES = "uncached places"


def send(action: Action, place: str, packed_task: str) -> Object:
    """Runs the task on its host, and returns the result. `place` is that of the task's Context."""
    if action.is_under_mitogen:
        cache_mitogen_planner(SOURCE_DIRECTORY.parent / "modules/internal/courier.py")
    with action.memory.notes(UNCACHED_PLACES) as uncached:
        # An async task cannot be sent again.
        result = _run_courier(action, packed_task, sends_archive=action.is_async or bool(uncached.get(place)))
        if result.get(NEEDS_ARCHIVE):
            result = _run_courier(action, packed_task, sends_archive=True)
        # Mitogen's process keeps the runtime in memory.
        if result.get(HAS_NO_CACHE) and not action.is_under_mitogen:
            uncached.put(place, True)
    return {**without(result, RESULT_TEXT, HAS_NO_CACHE), **json.loads(result.get(RESULT_TEXT, "{}"))}


def _run_courier(action: Action, packed_task: str, *, sends_archive: bool) -> Object:
    arguments = {
        **_encode_code(action.module_name, sends_archive=sends_archive),
        "task": packed_task,
        "loop_id": get_loop_id(action),
        "open_file_limit": get_open_file_limit(action),
        # async_status reads the result of an async task, and could not unpack it.
        "returns_text": not action.is_async,
    }
    with use_utf8_mode(action):
        return action.run_as_module(COURIER, arguments)


@cache
def _encode_code(module_name: str, *, sends_archive: bool) -> Object:
    """Returns the courier's arguments that are the same for each item of a loop."""
    archive = get_archive()
    module_source = (SOURCE_DIRECTORY.parent / f"modules/{module_name}.py").read_bytes()
    return {
        "version": hash_archive(archive),
        "archive": base64.b64encode(archive).decode() if sends_archive else "",
        "cache_source": _encode((SOURCE_DIRECTORY / "_runtime_cache.py").read_bytes()),
        # The documentation precedes the first relative import.
        "module_source": _encode(module_source[module_source.index(b"\nfrom ..") :]),
    }


def _encode(source: bytes) -> str:
    return base64.b64encode(zlib.compress(source)).decode()
