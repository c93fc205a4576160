"""The result of the helm module."""

from __future__ import annotations

from ..._helm.drift import Drift, check_drift
from ..._helm.objects import ReleaseObjects
from ..._helm.program import Helm, Output
from ..._helm.storage import Release
from ..._objects import Object, dig
from ..._task.task import Task
from .options import ForHelm, HelmCommonOptions


def report_release(task: Task[ForHelm], helm: Helm, release: Release | None, output: Output) -> None:
    """Call it however the task ends: it also has the report mask the diffs, the warnings and the error."""
    task.report.redactor = helm.redactor
    if release:
        helm.register_record(release.record)
    stdout, values = "", {}
    if task.context.reveals_secrets:
        # Helm prints the chart's notes, which may hold a password.
        stdout = helm.redactor.redact_notes(output.stdout)
        values = helm.redactor.redact_values(release.values) if release and release.values else {}
    status = release and format_status(task, release, values)
    stderr = output.stderr and helm.redactor.redact_message(output.stderr)
    task.returns(status=status, command=output.command, stdout=stdout, stderr=stderr)


def report_drift(task: Task[ForHelm], helm: Helm, objects: ReleaseObjects, release: Release) -> None:
    options = task.options
    drift: list[Drift] = []
    try:
        check_drift(
            helm, objects, release, drift, repairs=options.repair_drift, ignore_fields=options.ignore_fields or ()
        )
    finally:
        task.returns(drift=list(map(_summary, drift)))


def format_status(task: Task[HelmCommonOptions], release: Release, values: Object) -> Object:
    chart = dig(release.record, "chart", "metadata", default={})
    return {
        "name": release.record["name"],
        "namespace": release.record["namespace"],
        "revision": str(release.revision),
        "status": release.status,
        "updated": _as_helm_lists_it(dig(release.record, "info", "last_deployed", default="")),
        "chart": f"{chart.get('name')}-{chart.get('version')}",
        **dict.fromkeys(("app_version", "appversion"), chart.get("appVersion", "")),
        **dict.fromkeys(("release_values", "values") if task.context.reveals_secrets else (), values),
    }


def _as_helm_lists_it(time: str) -> str:
    return time.replace("T", " ").replace("Z", " +0000 UTC")


def _summary(drift: Drift) -> Object:
    target = drift.step.target
    return {
        "api_version": target.resource.api_version,
        "kind": target.resource.kind,
        "namespace": target.namespace,
        "name": target.name,
        "missing": drift.fields is None,
        "fields": drift.fields or [],
    }
