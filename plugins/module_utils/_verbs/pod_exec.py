"""pod_exec: a command in a container."""

from __future__ import annotations

import io
from pathlib import Path
from typing import IO

from .._cluster.target import Target
from .._errors import KubeError
from .._options import CommonOptions, ForPodExec
from .._pods.choice import choose_pod
from .._pods.commands import Container, Exit
from .._pods.output_file import destination, run_into_file
from .._task.pod import pod_source
from .._task.task import Task

SKIPPED = "A command is not run in a dry run."


def pod_exec(task: Task[ForPodExec]) -> None:
    options, command = task.options, task.options.command
    if not command or not command[0].strip():
        raise KubeError("command must be a list: the program, then each argument.")
    source = pod_source(task)
    dest = destination(task.context, options.dest) if options.dest else None
    if task.dry_run:
        task.skip_in_dry_run(SKIPPED)
        return
    pod = choose_pod(source, options.label_selector)
    task.returns(pod=pod.name)
    container = Container(pod, options.container)
    stdin = io.BytesIO(options.stdin.encode(errors="surrogateescape")) if options.stdin else None
    code = _save_output(task, container, command, stdin, dest) if dest else run_command(task, container, command, stdin)
    fail_unless_zero(pod, command, code)


def run_command(
    task: Task[CommonOptions], container: Container, command: list[str], stdin: IO[bytes] | None = None
) -> int:
    """Runs the command, puts its output into the task's result, and returns its exit code."""
    stdout = io.BytesIO()
    if container.can_wrap(command, has_stdin=bool(stdin)):
        ended = container.run_wrapped(command, stdin, stdout)
    else:
        ended = container.run_unwrapped(command, stdin, stdout)
        if stdin and not ended.code:
            task.report.warn(
                f"The exit code 0 of {command[0]} could not be verified, because it ran with stdin and without sh. "
                "The API server also reports 0 if its connection to the node drops."
            )
    output = stdout.getvalue().decode(errors="replace")
    if output.encode() != stdout.getvalue():
        task.report.warn(
            f"The output of {command[0]} is not UTF-8 text, so stdout does not hold it exactly. "
            "To save it in a file, use the option dest of kube.api.pod_exec."
        )
    task.returns(stdout=output)
    _return_exit(task, ended)
    return ended.code


def fail_unless_zero(pod: Target, command: list[str], code: int) -> None:
    if code:
        raise KubeError(f"{command[0]} exited with {code} in {pod}.")


def _save_output(
    task: Task[ForPodExec], container: Container, command: list[str], stdin: IO[bytes] | None, dest: Path
) -> int:
    task.report.failure_note = f"{dest} was not written."
    ended = run_into_file(container, command, stdin, dest)
    _return_exit(task, ended)
    if not ended.code:
        task.returns(dest=str(dest), size=dest.stat().st_size)
    return ended.code


def _return_exit(task: Task[CommonOptions], ended: Exit) -> None:
    task.returns(rc=ended.code, stderr=ended.stderr)
