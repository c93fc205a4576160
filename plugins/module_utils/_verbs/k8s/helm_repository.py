"""helm_repository."""

from __future__ import annotations

from ..._errors import KubeError
from ..._helm.chart import REGISTRY
from ..._helm.program import Helm, Output
from ..._helm.pulling import only_these_repositories, update_indexes
from ..._helm.repositories import (
    entry_for,
    known_repositories,
    locate_cache,
    plan_repository,
    redact_url,
    secrets_in,
    store_repository,
)
from ..._objects import Object
from ..._results.change import Effect
from ..._task.task import Task
from .check_mode import keep_own_check_mode_out_of_the_plan
from .helm_inputs import repository_settings
from .options import ForHelmRepository

SETTINGS = ("url", "username", "password", "caFile", "pass_credentials_all", "insecure_skip_tls_verify")


def helm_repository(task: Task[ForHelmRepository]) -> None:
    keep_own_check_mode_out_of_the_plan(task)
    options, name = task.options, task.options.repo_name
    helm = Helm(task.context, options.binary_path, task.cleanups)
    stored = known_repositories(task.context, dry_run=task.dry_run and task.joins_the_plan).get(name, {})
    wanted = _wanted(task, stored) if options.repo_state == "present" else {}
    helm.hide(secrets_in(stored, wanted))
    output = Output()
    if _settings(wanted) != _settings(stored):
        if not task.dry_run:
            output = _add(helm, name, wanted) if wanted else helm.run(["repo", "remove", "--", name])
        elif task.joins_the_plan:
            plan_repository(task.context, name, wanted)
        task.report.add_effect(Effect(name))
    elif wanted and options.force_update and not task.dry_run:
        update_indexes(helm, names=[name])
    task.returns(repo_name=name, repo_url=redact_url(wanted["url"]) if wanted else None, **output._asdict())


def _wanted(task: Task[ForHelmRepository], stored: Object) -> Object:
    """What the task leaves out stays as it is stored, unless it has force_update."""
    options = task.options
    if not options.repo_url:
        raise KubeError("Give repo_url.")
    if options.repo_url.strip().startswith(REGISTRY):
        raise KubeError("A registry needs no repository. Give the chart's oci:// URL to helm as chart_ref.")
    if "/" in options.repo_name:
        raise KubeError("A repository's name may not hold '/'.")
    if bool(options.repo_username) != bool(options.repo_password):
        raise KubeError("Give both repo_username and repo_password, or neither.")
    entry = entry_for(options.repo_url, **repository_settings(task, skips_tls_checks=options.insecure_skip_tls_verify))
    if options.force_update:
        return entry
    if stored and stored["url"] != entry["url"]:
        shown = redact_url(stored["url"])
        raise KubeError(f"The repository {options.repo_name} has the URL {shown}. To change it, set force_update.")
    return {**stored, **entry}


def _settings(entry: Object) -> Object:
    return {key: entry[key] for key in SETTINGS if entry.get(key)}


def _add(helm: Helm, name: str, entry: Object) -> Output:
    """Helm gets the entry in a file, since its URL may hold a token. It is stored only if its index can be fetched."""
    variables = only_these_repositories(helm, {name: entry})
    output = update_indexes(helm, {**variables, "HELM_REPOSITORY_CACHE": str(locate_cache(helm.context))})
    store_repository(helm.context, name, entry)
    return output
