"""helm."""

from __future__ import annotations

from ..._errors import KubeError
from ..._helm.chart import update_known_indexes
from ..._helm.program import Helm
from ..._helm.releasing import install_or_upgrade, roll_back, uninstall
from ..._helm.settings import Settings
from ..._helm.storage import Storage
from ..._helm.work import Work
from ..._memory import SERVER, topic_for
from ..._task.task import Task
from .check_mode import keep_own_check_mode_out_of_the_plan
from .connection import refuse_blank_cluster
from .helm_inputs import chart_of, values_of
from .helm_results import report_drift, report_release
from .options import ForHelm


def helm(task: Task[ForHelm]) -> None:
    refuse_blank_cluster(task)
    keep_own_check_mode_out_of_the_plan(task)
    _wait_for_other_hosts(task)
    work = _work(task, _settings(task))
    try:
        if task.options.release_state == "absent":
            _uninstall(task, work)
        else:
            task.returns(drift=[])
            if _deploy(task, work) and work.release:
                report_drift(task, work.helm, work.objects, work.release)
        task.report.returns_counts = True
    finally:
        report_release(task, work.helm, work.release, work.output)


def _wait_for_other_hosts(task: Task[ForHelm]) -> None:
    """Of several hosts that change one release at once, all but one would fail. Dry runs take turns anyway."""
    if not task.dry_run:
        release = (task.client.access.server, task.options.release_namespace, task.options.release_name)
        task.cleanups.enter_context(task.context.memory.turn(topic_for(SERVER, "release", *release)))


def _work(task: Task[ForHelm], settings: Settings) -> Work:
    options = task.options
    program = Helm(task.context, options.binary_path, task.cleanups)
    storage = Storage(task.client, options.release_namespace, options.release_name)
    return Work(program, storage, task.discovery(recalls=False), settings)


def _settings(task: Task[ForHelm]) -> Settings:
    options = task.options
    adds_to_earlier = options.reuse_values or options.reset_then_reuse_values
    if adds_to_earlier and options.reset_values:
        task.report.warn("The earlier values are not reused, because the task has reset_values: true.")
    return Settings(
        wait=options.wait,
        wait_for_jobs=options.wait_for_jobs,
        timeout=options.timeout or options.wait_timeout,
        no_hooks=options.disable_hook,
        atomic=options.atomic,
        cleanup_on_fail=options.cleanup_on_fail,
        force=options.force,
        server_side=options.server_side,
        force_conflicts=options.force_conflicts,
        history_max=options.history_max,
        keep_history=not options.purge,
        create_namespace=options.create_namespace,
        post_renderer=options.post_renderer,
        skip_crds=options.skip_crds,
        skip_schema_validation=options.skip_schema_validation,
        take_ownership=options.take_ownership,
        reset_values=not adds_to_earlier if options.reset_values is None else options.reset_values,
        reuse_values=bool(options.reuse_values),
        reset_then_reuse_values=options.reset_then_reuse_values,
        update_crds=options.update_crds,
        prune_data=options.prune_data,
        unlock_after=options.unlock_after,
    )


def _uninstall(task: Task[ForHelm], work: Work) -> None:
    # Roles remove a release that does not exist, only to refresh the indexes.
    if task.options.update_repo_cache and not task.dry_run:
        update_known_indexes(work.helm)
    uninstall(work)


def _deploy(task: Task[ForHelm], work: Work) -> bool:
    """Returns whether the release was as wanted already."""
    options, settings = task.options, work.settings
    if options.revision is not None:
        if options.chart_ref or options.release_values or options.values_files or options.set_values:
            raise KubeError("A revision has its own chart and values. Give either revision, or a chart and values.")
        return roll_back(work, options.revision)
    chart = chart_of(task, work.helm, skips_tls_checks=options.insecure_skip_tls_verify)
    values = values_of(task)._replace(
        add_to_earlier=not settings.reset_values and (settings.reuse_values or settings.reset_then_reuse_values),
        default_to_earlier=not settings.reset_values,
    )
    return install_or_upgrade(work, chart, values)
