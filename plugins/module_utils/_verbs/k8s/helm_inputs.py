"""What Helm's modules share: the connection, and the options that give a repository, a chart and its values."""

from __future__ import annotations

import shlex
from contextlib import suppress

from ..._access.access import Access
from ..._context import Context
from ..._errors import KubeError
from ..._helm.assignments import VALUE_TYPES
from ..._helm.chart import Chart, ChartReference
from ..._helm.program import Helm
from ..._helm.pulling import fetch_with_plugin
from ..._helm.values import Values, read_values
from ..._input.files import existing
from ..._input.manifests import URL
from ..._objects import Object
from ..._task.task import Task
from . import connection
from .options import ForHelm, ForHelmRepository, ForHelmTemplate, HelmCommonOptions, K8sCommonOptions

BLANK = "{} is blank, which would {}. Give it a value, or leave it out with `default(omit, true)`."


def connect(options: HelmCommonOptions, context: Context) -> Access:
    """In the same order as the k8s* modules, so that a role's tasks reach one cluster."""
    return connection.connect(K8sCommonOptions(vars(options)), context)


def chart_of(task: Task[ForHelm | ForHelmTemplate], helm: Helm, *, skips_tls_checks: bool) -> Chart:
    options = task.options
    if not options.chart_ref:
        raise KubeError("Give chart_ref.")
    reference = ChartReference(
        options.chart_ref,
        options.chart_repo_url,
        options.chart_version,
        repository_settings(task, skips_tls_checks=skips_tls_checks),
        plain_http=options.plain_http,
        updates_indexes=options.update_repo_cache,
        updates_dependencies=options.dependency_update,
    )
    chart = Chart(helm, reference, dry_run=task.dry_run)
    if "chart_version" in task.blank and not chart.is_local:
        raise KubeError(BLANK.format("chart_version", "mean the newest version"))
    return chart


def repository_settings(task: Task[ForHelm | ForHelmTemplate | ForHelmRepository], *, skips_tls_checks: bool) -> Object:
    """The task's login and TLS settings, as keys of an entry in repositories.yaml."""
    options = task.options
    return {
        "username": options.repo_username,
        # Helm drops the newline of a password that comes from a file.
        "password": options.repo_password and options.repo_password.rstrip("\r\n"),
        "caFile": options.repo_ca_cert and str(existing(task.context, options.repo_ca_cert, "repo_ca_cert")),
        "pass_credentials_all": options.pass_credentials or None,
        "insecure_skip_tls_verify": skips_tls_checks or None,
    }


def values_of(task: Task[ForHelm | ForHelmTemplate]) -> Values:
    options = task.options
    if "release_values" in task.blank:
        raise KubeError(BLANK.format("release_values", "reset the values"))
    sets = [_assignment(each, f"set_values[{number}]") for number, each in enumerate(options.set_values or ())]

    def fetch(url: str, option: str) -> tuple[str, str]:
        if URL.match(url):
            return task.fetch(url, allows_http=True)
        return fetch_with_plugin(Helm(task.context, options.binary_path, task.cleanups), url.strip(), option)

    values = read_values(task.context, options.values_files or [], options.release_values or {}, sets, fetch)
    blank = [name for name in ("values_files", "set_values") if name in task.blank]
    if options.values_files == []:
        blank.append("values_files")
    return values._replace(empty_sources=[*blank, *values.empty_sources])


def _assignment(item: Object, source: str) -> tuple[str, str]:
    value_type, text = item.get("value_type") or "raw", item.get("value")
    if value_type not in VALUE_TYPES or item.keys() - {"value", "value_type"}:
        raise KubeError(f"{source} takes value and value_type, which is one of {', '.join(VALUE_TYPES)}.")
    if not (isinstance(text, str) and text.strip()):
        raise KubeError(f"{source} has a blank value. Give text such as image.tag=1.2.")
    # kubernetes.core splits a raw value as a shell would, so roles put quotes into it.
    with suppress(ValueError):
        if value_type == "raw" and len(words := shlex.split(text)) == 1:
            text = words[0]
    return value_type, text
