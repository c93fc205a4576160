"""The runtime's entry point: it takes validated options and gives a result. It knows nothing of Ansible."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import PurePath
from typing import Any

from .._context import Context
from .._errors import KubeError
from .._input.yaml_text import pyyaml
from .._objects import Object, without
from .._results.report import Report
from .task import Operation, Request, Task


def perform(operation: Operation, request: Request, context: Context) -> Object:
    report = Report()
    with _failing_into(report):
        if request.wants_diff:
            # A diff needs PyYAML. If that is missing, fail before the write and not after it.
            pyyaml()
        task: Task[Any] = Task(operation, _with_paths_expanded(operation, request, context), context, report)
        with task.cleanups, closing(context.progress):
            _run(task)
    with _failing_into(report):
        report.finish(wants_diff=request.wants_diff, is_verbose=request.is_verbose, is_registered=context.is_registered)
    return report.result()


def _with_paths_expanded(operation: Operation, request: Request, context: Context) -> Request:
    options = without(dict(operation.declared), *request.already_expanded)
    expanded = {name: option.expanded(request.values[name], context) for name, option in options.items()}
    return request._replace(values={**request.values, **expanded})


def _run(task: Task[Any]) -> None:
    try:
        task.operation.verb(task)
    except KubeError as error:
        if not task.was_misled(error):
            raise
        task.report.clear()
        task.operation.verb(task)


@contextmanager
def _failing_into(report: Report) -> Iterator[None]:
    try:
        yield
    except KubeError as error:
        report.fail(error)
    except Exception as error:
        report.fail(_internal(error))


def _internal(error: Exception) -> KubeError:
    """The error for a bug. It names only the file and line, as the exception's own text could quote a secret."""
    import traceback

    place = [frame for frame in traceback.extract_tb(error.__traceback__) if "module_utils" in frame.filename][-1]
    return KubeError(
        f"An internal error occurred: {type(error).__name__} in {PurePath(place.filename).name}, line {place.lineno}. "
        "Check that lists and mappings stand where Kubernetes has them; if they do, this is a bug in kube.api."
    )
