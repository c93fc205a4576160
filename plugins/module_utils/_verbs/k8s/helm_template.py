"""helm_template."""

from __future__ import annotations

from pathlib import Path

from ..._errors import KubeError
from ..._helm.integers import conceal_sensitive_integers
from ..._helm.program import Helm, Output, flags
from ..._helm.values import Values
from ..._input.files import files_under
from ..._results.change import Effect
from ..._task.task import Task
from .helm_inputs import chart_of, values_of
from .options import ForHelmTemplate


def helm_template(task: Task[ForHelmTemplate]) -> None:
    options = task.options
    helm = Helm(task.context, options.binary_path, task.cleanups)
    chart, values = chart_of(task, helm, skips_tls_checks=options.insecure_registry), values_of(task)
    helm.register_values(values.given)

    def run_template(with_values: Values, *output_flags: str) -> Output:
        arguments = [
            *flags(
                namespace=options.release_namespace,
                no_hooks=options.disable_hook,
                include_crds=options.include_crds,
                kube_version=options.kube_version,
            ),
            *output_flags,
            *(f"--api-versions={each}" for each in options.api_versions or ()),
            *with_values.as_flags(helm),
        ]
        return helm.run(["template", *arguments, "--", *filter(None, [options.release_name]), str(chart.path)])

    values = conceal_sensitive_integers(values, lambda probe: run_template(probe).stdout)
    selection = [f"--show-only={each}" for each in options.show_only or ()]
    # With --output-dir, Helm prints nothing to check, and ignores --show-only.
    chart.refuse_ciphertext(lambda: run_template(values, *([] if options.output_dir else selection)).stdout)
    rendered = helm.folder.path / "rendered"
    output = run_template(values, *selection, *flags(output_dir=options.output_dir and rendered))
    if options.output_dir and rendered.is_dir():
        destination = task.context.locate(options.output_dir)
        _copy_what_differs(task, rendered, destination)
        output = output._replace(stdout=output.stdout.replace(str(rendered), str(destination)))
    task.returns(rc=0, **output._asdict())


def _copy_what_differs(task: Task[ForHelmTemplate], rendered: Path, destination: Path) -> None:
    for file in files_under(rendered, recursive=True):
        copy, content = destination / file.relative_to(rendered), file.read_bytes()
        try:
            if copy.is_file() and copy.read_bytes() == content:
                continue
            if not task.dry_run:
                copy.parent.mkdir(parents=True, exist_ok=True)
                copy.write_bytes(content)
        except OSError as error:
            raise KubeError(f"Could not write {copy}: {error.strerror}.") from None
        task.report.add_effect(Effect(copy))
