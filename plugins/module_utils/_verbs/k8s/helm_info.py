"""helm_info."""

from __future__ import annotations

import json

from ..._helm.kubeconfig import connection_variables
from ..._helm.manifest import parse_manifest
from ..._helm.program import Helm, flags
from ..._helm.storage import Release, Storage
from ..._objects import Object, dig
from ..._task.task import Task
from .helm_results import format_status
from .options import ForHelmInfo

# What `helm list` shows unless it is told otherwise.
USUAL_STATES = ("deployed", "failed")


def helm_info(task: Task[ForHelmInfo]) -> None:
    options = task.options
    release = Storage(task.client, options.release_namespace, options.release_name).latest()
    states = options.release_state or USUAL_STATES
    if not release or not ("all" in states or release.status.partition("-")[0] in states):
        return
    values = release.values
    if options.get_all_values and task.context.reveals_secrets:
        # The stored chart lacks its subcharts' values, and Helm has its own rules for laying values over a chart's.
        arguments = ["--all", "--output=json", "--", options.release_name]
        helm = Helm(task.context, options.binary_path, task.cleanups)
        helm.register_record(release.record)
        variables = connection_variables(helm, task.client.access)
        connection = flags(kubeconfig=variables["KUBECONFIG"], namespace=options.release_namespace)
        values = json.loads(helm.run(["get", "values", *connection, *arguments], variables).stdout) or {}
    task.returns(
        status={**format_status(task, release, values), **(_content(release) if task.context.reveals_secrets else {})}
    )


def _content(release: Release) -> Object:
    texts = {"manifest": release.manifest, "hooks": "\n---\n".join(each["manifest"] for each in release.hooks)}
    objects = {name: parse_manifest(text) for name, text in texts.items()}
    notes = dig(release.record, "info", "notes")
    return {**objects, "notes": f"NOTES:\n{notes}\n" if notes else ""}
