"""Runs the helm program, and hides secrets in what it says."""

from __future__ import annotations

import re
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from .._context import Context
from .._errors import KubeError
from .._input.files import captured_text
from .._objects import Object
from .._private_folder import PrivateFolder
from .redaction import ReleaseRedactor

# These would override the connection, or print the values.
EXCLUDED_VARIABLE_PREFIXES = ("HELM_KUBE", "HELM_DEBUG")
# These commands store `failed` when they are told to stop. The others would leave the release pending.
STOP_CLEANLY = ("upgrade",)
SECONDS_TO_STOP = 10


class HelmError(KubeError):
    """The program exited with a failure."""

    stdout = ""


class Output(NamedTuple):
    command: str = ""
    stdout: str = ""
    stderr: str = ""


class Helm:
    # Helm uses this name whatever its file is called.
    field_manager = "helm"

    def __init__(self, context: Context, binary_path: str | None, cleanups: ExitStack) -> None:
        self.context, self._cleanups = context, cleanups
        wanted = str(context.locate(binary_path)) if binary_path and "/" in binary_path else binary_path or "helm"
        if not (found := shutil.which(wanted, path=context.environment.get("PATH"))):
            raise KubeError(
                f"The program {wanted} was not found where this task runs. Install Helm 3 or 4, or give binary_path."
            )
        self._path = Path(found).absolute()
        self.redactor = ReleaseRedactor()
        self._running: str | None = None
        cleanups.enter_context(context.progress.of(lambda: self._running and f"for helm {self._running}"))

    @cached_property
    def folder(self) -> PrivateFolder:
        folder = PrivateFolder()
        self._cleanups.callback(folder.close)
        return folder

    @cached_property
    def version(self) -> tuple[int, ...]:
        """The major and the minor number."""
        return tuple(map(int, re.findall(r"\d+", self.run(["version", "--short"]).stdout)[:2]))

    @property
    def is_version_3(self) -> bool:
        return self.version[:1] == (3,)

    def hide(self, texts: Iterable[str | None]) -> None:
        """From now on, no message shows these."""
        self.redactor.add_credentials(texts)

    def register_values(self, values: Object, public: str = "") -> None:
        """Messages mask each of `values` until a registered revision shows that it is not sensitive.

        `public` has the release's name and namespace, which stay visible.
        """
        self.redactor.add_values(values, public)

    def register_record(self, record: Object) -> None:
        """Masks the sensitive values of a stored or rendered revision. Its `config` must be what was rendered."""
        self.redactor.add_record(record)

    def without_hidden(self, message: str, public: str = "") -> str:
        """Masks each hidden text, unless it is a part of `public`, as the value 1.27 is of the image nginx:1.27."""
        return self.redactor.redact_output(message, public)

    @contextmanager
    def hiding_in_errors(self) -> Iterator[None]:
        """For our own requests with the chart's objects, since the server may quote a value when it refuses one."""
        try:
            yield
        except KubeError as error:
            raise KubeError(self.without_hidden(str(error)), error.status) from None

    def run(self, arguments: Sequence[str], variables: Mapping[str, str] | None = None, stdin: str = "") -> Output:
        inherited = {
            key: text
            for key, text in self.context.environment.items()
            if not key.startswith(EXCLUDED_VARIABLE_PREFIXES)
        }
        command = [str(self._path), *arguments]
        # With pipes, Helm would be killed for writing to one after we have died, before it could store `failed`.
        with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
            given.write(stdin.encode())
            given.seek(0)
            try:
                process = subprocess.Popen(
                    command,
                    env={**inherited, **(variables or {})},
                    cwd=self.context.folder,
                    stdin=given,
                    stdout=output,
                    stderr=errors,
                    pass_fds=[self.folder.in_use],
                    # So a signal that cancels the job does not kill Helm. The folder's watchdog stops it.
                    start_new_session=True,
                )
            except OSError as fault:
                raise KubeError(f"Could not run {self._path}: {fault.strerror}.") from None
            code = self._wait(process, arguments[0])
            stdout, stderr = captured_text(output), self.without_hidden(captured_text(errors))
        if code:
            reason = stderr.partition("Error: ")[2] or stderr or f"it exited with {code}"
            error = HelmError(f"helm {arguments[0]} failed: {reason.strip().rstrip('.')}.")
            error.stdout = self.without_hidden(stdout)
            raise error
        return Output(self.without_hidden(shlex.join(command)), stdout, stderr)

    def _wait(self, process: subprocess.Popen[bytes], command: str) -> int:
        self.folder.stop_if_we_die(process.pid if command in STOP_CLEANLY else 0)
        self._running = command
        try:
            return process.wait()
        finally:
            # Helm is still running only if the task's `timeout` has interrupted us.
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(SECONDS_TO_STOP)
            process.kill()
            process.wait()
            self.folder.stop_if_we_die(0)
            self._running = None


def flags(**settings: object) -> list[str]:
    """Helm's flags for the settings that are on. For example, `no_hooks=True` gives --no-hooks."""
    named = {f"--{name.replace('_', '-')}": value for name, value in settings.items()}
    return [flag if value is True else f"{flag}={value}" for flag, value in named.items() if _is_on(value)]


def _is_on(value: object) -> bool:
    return value is not None and value is not False
