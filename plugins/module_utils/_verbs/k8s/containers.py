"""k8s_exec and k8s_cp."""

from __future__ import annotations

import os
import posixpath
import shlex
import tempfile
from contextlib import suppress
from pathlib import Path

from ..._cluster.target import Target
from ..._errors import ForbiddenError, KubeError
from ..._kinds.address import path_segment
from ..._kinds.kinds import PODS
from ..._pods.commands import Container
from ..._pods.copy import copy, skips_a_planned_pod
from ..._pods.upload import UploadOptions
from ..._task.task import Task
from ..pod_exec import SKIPPED, fail_unless_zero, run_command
from .options import ForK8sCp, ForK8sExec
from .results import k8s_verb

# The permission bits that the usual umask, 022, leaves.
ONLY_THE_OWNER_WRITES = 0o755


@k8s_verb
def k8s_exec(task: Task[ForK8sExec]) -> None:
    try:
        command = shlex.split(task.options.command)
    except ValueError:
        raise KubeError("command has a quote that is not closed, or ends in a backslash.") from None
    if not command:
        raise KubeError("command is blank.")
    pod = _pod(task)
    if task.dry_run:
        task.returns(rc=0, return_code=0, stdout="", stderr="")
        task.skip_in_dry_run(SKIPPED)
        return
    ended = run_command(task, Container(pod, _container(task, pod)), command)
    task.returns(return_code=ended)
    fail_unless_zero(pod, command, ended)


@k8s_verb
def k8s_cp(task: Task[ForK8sCp]) -> None:
    options, pod = task.options, _pod(task)
    has_content = options.content is not None or ("content" in task.blank and not options.local_path)
    if has_content == bool(options.local_path) or (has_content and options.state == "from_pod"):
        raise KubeError("Give local_path, or to write a file in the pod, content. Give only one.")
    if not skips_a_planned_pod(pod):
        _copy(task, Container(pod, _container(task, pod), options.copy_timeout))
    ends = [options.local_path or "The content", f"{options.remote_path} in {pod}"]
    task.returns(result=" successfully copied to ".join(ends if options.state == "to_pod" else reversed(ends)))


def _copy(task: Task[ForK8sCp], container: Container) -> None:
    local, remote = task.options.local_path, _absolute(container, task.options.remote_path)
    if not local:
        _send_content(task, container, remote)
    elif task.options.state == "to_pod":
        _send(task, container, local, remote)
    else:
        _fetch(task, container, remote, local)


def _pod(task: Task[ForK8sCp] | Task[ForK8sExec]) -> Target:
    path_segment(task.options.pod, "pod")
    return task.collection(resource=PODS)._replace(name=task.options.pod)


def _container(task: Task[ForK8sCp] | Task[ForK8sExec], pod: Target) -> str | None:
    """The chosen container, or else the pod's first. None leaves it to the server, if we may not read the pod."""
    with suppress(ForbiddenError):
        return task.options.container or str(pod.read()["spec"]["containers"][0]["name"])
    return None


def _absolute(container: Container, path: str) -> str:
    if not path.startswith("/"):
        working_folder = os.fsdecode(container.output_of(["pwd"], "find the working folder")).rstrip("\n")
        path = posixpath.join(working_folder, path)
    return posixpath.normpath(path)


def _send(task: Task[ForK8sCp], container: Container, local: str, remote: str) -> None:
    """Copies to the pod.

    A folder goes inside an existing remote folder; written as `folder/`, only its content does.
    """
    if task.context.locate(local).is_dir() and container.is_folder(remote):
        remote = posixpath.normpath(posixpath.join(remote, posixpath.basename(local).replace("..", "")))
    upload_options = (
        UploadOptions(permissions=ONLY_THE_OWNER_WRITES)
        if task.options.no_preserve
        else UploadOptions(keeps_owner=True)
    )
    copy(task.context, container, local, remote, to_pod=True, options=upload_options)


def _send_content(task: Task[ForK8sCp], container: Container, remote: str) -> None:
    if container.is_folder(remote):
        raise KubeError(f"{remote} is a folder. With content, remote_path must name the file.")
    with tempfile.NamedTemporaryFile() as file:
        Path(file.name).write_bytes((task.options.content or "").encode(errors="surrogateescape"))
        _send(task, container, file.name, remote)


def _fetch(task: Task[ForK8sCp], container: Container, remote: str, local: str) -> None:
    # The local path is a destination, so a file of that name in a role's files folder must not be used.
    context = task.context._replace(found={})
    if context.locate(local).is_dir() and not task.options.remote_path.endswith("/") and container.is_folder(remote):
        local = posixpath.join(local, posixpath.basename(remote))
    copy(context, container, remote, local, to_pod=False, options=UploadOptions())
