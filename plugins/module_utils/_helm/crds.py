"""The chart's `crds` directories. Helm never updates them in an upgrade, and Helm 4 overwrites them in an install.

So Helm always gets --skip-crds, and they are written here.
"""

from __future__ import annotations

import io
import re
import tarfile
from pathlib import Path
from typing import IO

from .._apply.batch import Batch, Settings
from .._apply.installation import install
from .._errors import KubeError
from .._input.charts import is_packed_subchart
from .._merging.history import APPLY_MANAGER
from .._waiting.kinds import USUAL_WAIT
from .deletions import read_live_objects
from .rendering import Renderer

# The CRDs, and the files from which Helm decides which subcharts are enabled.
REQUIRED_FILE = re.compile(r"[^/]+/(charts/[^/]+/)*(Chart\.yaml|requirements\.yaml|values\.yaml|crds/.+)")


def apply_crds(renderer: Renderer) -> None:
    """Creates the missing CRDs. With update_crds it also updates the others."""
    work = renderer.work
    steps, mistakes = work.objects.steps_in(renderer.render_crds(_write_chart_without_templates(renderer)))
    existing = [] if work.settings.update_crds else [step.identity for step, _ in read_live_objects(steps)]
    steps = [
        step._replace(target=step.target.managed_by(APPLY_MANAGER)) for step in steps if step.identity not in existing
    ]
    # Helm owns the fields of a CRD that it has installed, hence the force.
    batch = Batch(work.client, work.objects.discovery, Settings(force=True, wait_timeout=USUAL_WAIT), mistakes, None)
    with mistakes.raised_at_the_end():
        install(batch, steps)


def _write_chart_without_templates(renderer: Renderer) -> Path:
    """Returns an archive for which Helm prints only CRDs. A template could fail, as `lookup` finds nothing."""
    path = renderer.work.helm.folder.write("crds/chart.tgz", "")
    try:
        with renderer.chart.archive.open("rb") as archive:
            path.write_bytes(_remove_templates(archive))
    except (tarfile.TarError, EOFError) as error:
        raise KubeError(f"Could not read the chart's archive: {error}.") from None
    return path


def _remove_templates(archive: IO[bytes]) -> bytes:
    output = io.BytesIO()
    with tarfile.open(fileobj=archive) as source, tarfile.open(fileobj=output, mode="w:gz", compresslevel=1) as copy:
        for member in source:
            is_subchart = is_packed_subchart(member.name.partition("/")[2])
            is_required = member.isfile() and (is_subchart or REQUIRED_FILE.fullmatch(member.name))
            if is_required and (file := source.extractfile(member)):
                content = _remove_templates(file) if is_subchart else file.read()
                member.size = len(content)
                copy.addfile(member, io.BytesIO(content))
    return output.getvalue()
