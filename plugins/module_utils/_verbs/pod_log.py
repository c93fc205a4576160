"""A container's log."""

from __future__ import annotations

from .._errors import NoReplyError, StalledError
from .._options import ForLog
from .._pods.containers import container_of
from .._task.task import Task


def read_log(task: Task[ForLog]) -> None:
    target, client = task.target(), task.client
    query = {**task.query, "container": container_of(target.parent, task.options.container)}
    call = target.call("GET", "read", query=query, accept="*/*")
    if task.query.get("follow"):
        chunks: list[bytes] = []
        stream = client.stream(call, client.timeout)
        try:
            chunks.extend(stream)
        except StalledError:
            client.warn(f"Stopped following {target} after {client.timeout:g} s (request_timeout).")
        except NoReplyError as fault:
            client.warn(f"Stopped following {target}: {fault}.")
        content = b"".join(chunks).decode(errors="replace")
    else:
        content = client.send(call).text()
    # Not splitlines(), which also breaks at form feeds and the like.
    lines = [line.removesuffix("\r") for line in content.removesuffix("\n").split("\n")]
    task.returns(content=content, lines=lines if content else [])
