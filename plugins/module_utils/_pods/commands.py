"""Commands in a container."""

from __future__ import annotations

import io
import math
import os
import posixpath
import shlex
from typing import IO, NamedTuple

from .._cluster.target import Target
from .._errors import ApiError, GaveUpError, KubeError
from .._http.calls import Call
from .._http.channels import V4, V5, Output, Streams, stream_command
from .._objects import dig
from .._results.change import Effect
from .containers import container_of
from .end_marker import WRAPPER_EXIT_CODE, MarkedOutput

# The ways to give a script to a shell. An argument is too short for a script with the names of many files.
FROM_STDIN = ["sh", "-s"]
FROM_ARGUMENT = ["sh", "-c"]
# Moves the script from the shell's arguments to a variable. Otherwise `pgrep -f NAME` in it would match the shell.
FROM_VARIABLE = [
    *FROM_ARGUMENT,
    """export KUBE_API_SCRIPT="$1"; exec sh -c 'eval "unset KUBE_API_SCRIPT; $KUBE_API_SCRIPT"'""",
    "sh",
]
# Linux limits one argument to 128 KiB, and the wrapper passes the whole command in one.
MAX_WRAPPED_BYTES = 120_000
# Their output would show the wrapper: its process, or the variables that a shell adds, such as PWD.
INTROSPECTION_PROGRAMS = ("env", "printenv", "ps", "top")
# The status codes with which RBAC or admission control denies a command.
DENIAL_CODES = (400, 403, 422)
# Exits with 0 if the shell can execute the program $1 with the container's environment.
SHELL_PROBE = [
    # dash drops a variable whose name is not an identifier, such as discovery.type.
    "if grep -qzv '^[A-Za-z_][A-Za-z0-9_]*=' /proc/$$/environ; then exit 1; fi",
    # The path has no slash for a builtin, or for an applet that BusyBox would run instead of the program in PATH.
    'path=$(command -v -- "$1")',
    'case $path in */*) test -f "$path" && test -x "$path";; *) exit 1;; esac',
]


class Exit(NamedTuple):
    code: int
    stderr: str
    # False if `code` is from the container runtime, and not from a wrapper's end marker.
    is_from_marker: bool = False


class ExecError(KubeError):
    """The container runtime returned an error instead of an exit code, as for a program that does not exist."""


class Container:
    def __init__(self, pod: Target, name: str | None, copy_timeout: float = math.inf) -> None:
        """`copy_timeout` limits the seconds of a script that writes files."""
        self.pod, self._copy_timeout = pod, copy_timeout
        self._name = container_of(pod, name)

    def can_wrap(self, command: list[str], *, has_stdin: bool) -> bool:
        """Whether run_wrapped() would give the result that run_unwrapped() does. It never starts the command."""
        is_introspection = posixpath.basename(command[0]) in INTROSPECTION_PROGRAMS and not has_stdin
        if is_introspection or len(os.fsencode(quoted(*command))) > MAX_WRAPPED_BYTES:
            return False
        lines = [f"set -- {quoted(command[0])}", *SHELL_PROBE]
        try:
            return self._run_with_marker(FROM_ARGUMENT, lines, f"run {command[0]}", None, io.BytesIO()).code == 0
        except ExecError:
            return False
        except ApiError as error:
            if error.code in DENIAL_CODES:
                return False
            raise

    def run_wrapped(self, command: list[str], stdin: IO[bytes] | None, stdout: IO[bytes]) -> Exit:
        """Runs a user's command under `sh`. Raises if the connection to the node drops."""
        # With `exec`, the command is always a program, and never a shell builtin.
        lines = [f"exec {quoted(*command)}"]
        return self._run_with_marker(FROM_VARIABLE, lines, f"run {command[0]}", stdin, stdout, may_change=True)

    def run_unwrapped(self, command: list[str], stdin: IO[bytes] | None, stdout: IO[bytes]) -> Exit:
        """Runs a user's command without `sh`. With `stdin`, which needs V5, a dropped connection gives exit code 0."""
        return self._execute(command, f"run {command[0]}", stdin, stdout, [V4], may_change=True)

    def run_script(
        self, lines: list[str], purpose: str, stdout: IO[bytes], *, to_write: IO[bytes] | None = None
    ) -> Exit:
        """Runs shell commands up to the first that fails, and rewinds `stdout`.

        `to_write` is the input of a script that may change things.
        """
        try:
            if to_write:
                status = self._run_with_marker(
                    FROM_ARGUMENT, lines, purpose, to_write, stdout, may_change=True, timeout=self._copy_timeout
                )
            else:
                status = self._run_with_marker(FROM_STDIN, lines, purpose, None, stdout)
        except GaveUpError:
            raise KubeError(
                f"Could not {purpose} in {self.pod}: gave up after {self._copy_timeout:g} s (copy_timeout). "
                "Some files may be incomplete."
            ) from None
        if not status.is_from_marker:
            self.check(status, purpose)
        stdout.seek(0)
        return status

    def output_of(self, lines: list[str], purpose: str) -> bytes:
        """The output of a script that changes nothing. Raises if the script fails."""
        output = io.BytesIO()
        self.check(self.run_script(lines, purpose, output), purpose)
        return output.getvalue()

    def is_folder(self, path: str) -> bool:
        return self.run_script([f"test -d {quoted(path)}"], f"look at {path}", io.BytesIO()).code == 0

    def check(self, ended: Exit, purpose: str) -> None:
        if ended.code:
            raise KubeError(f"Could not {purpose} in {self.pod}: {ended.stderr or f'exit code {ended.code}'}")

    def _run_with_marker(
        self,
        shell: list[str],
        lines: list[str],
        purpose: str,
        stdin: IO[bytes] | None,
        stdout: IO[bytes],
        *,
        may_change: bool = False,
        timeout: float = math.inf,
    ) -> Exit:
        output = MarkedOutput(stdout)
        script = as_script(output.wrap_script(lines))
        if shell == FROM_STDIN:
            command, stdin = shell, io.BytesIO(script)
        else:
            command = [*shell, os.fsdecode(script)]
        status = self._execute(command, purpose, stdin, output, [V5, V4], may_change=may_change, timeout=timeout)
        if status.code == WRAPPER_EXIT_CODE and output.exit_code is not None:
            return Exit(output.exit_code, status.stderr, is_from_marker=True)
        if status.code in (0, WRAPPER_EXIT_CODE):
            raise KubeError(
                f"Could not {purpose} in {self.pod}: the connection to its node broke before the end, "
                "so the exit code is unknown."
            )
        # The wrapper was killed, as with its container, or did not start.
        output.flush()
        return status

    def _execute(
        self,
        command: list[str],
        purpose: str,
        stdin: IO[bytes] | None,
        stdout: Output,
        protocols: list[str],
        *,
        may_change: bool = False,
        timeout: float = math.inf,
    ) -> Exit:
        client, stderr = self.pod.client, io.BytesIO()
        query = {"container": self._name, "command": command, "stdin": bool(stdin), "stdout": True, "stderr": True}
        call = Call("GET", f"{self.pod.path}/exec", f"{purpose} in {self.pod}", query)
        streams = Streams(stdin, stdout, stderr)
        with client.context.progress.of(lambda: f"to {call.purpose}{_transferred(streams)}"):
            status = stream_command(client, call, streams, protocols, may_change=may_change, timeout=timeout)
        causes = dig(status, "details", "causes", default=())
        codes = [int(cause["message"]) for cause in causes if cause.get("reason") == "ExitCode"]
        if not codes and status.get("status") != "Success":
            hint = " command is a list: the program, then each argument." if " " in command[0] else ""
            raise ExecError(f"Could not run {command[0]} in {self.pod}: {status.get('message')}.{hint}")
        if may_change:
            client.report.add_effect(Effect(call.path))
        return Exit(codes[0] if codes else 0, stderr.getvalue().decode(errors="replace"))


def as_script(lines: list[str]) -> bytes:
    return os.fsencode("\n".join(lines) + "\n")


def quoted(*paths: object) -> str:
    return shlex.join(map(str, paths))


def _transferred(streams: Streams) -> str:
    megabytes = sum(stream.tell() for stream in streams if stream) // 10**6
    return f" ({megabytes:,} MB so far)" if megabytes else ""
