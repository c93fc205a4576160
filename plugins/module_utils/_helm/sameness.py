"""Whether a release was made from the same inputs as the task gives.

Helm stores the values, but not the subcharts, the post-renderer, or how the values were passed. So we label a revision
with these.
"""

from __future__ import annotations

import base64
import codecs
import shutil
from contextlib import suppress
from pathlib import Path

from .._errors import ApiError
from .._memory import digest
from .._objects import Object, dig, without
from .assignments import as_key
from .chart import hash_of
from .manifest import format_record
from .release_state import DEPLOYED
from .rendered_text import differs_only_by_chance, has_subcharts
from .rendering import Renderer
from .storage import Release

# A later revision inherits the labels, also a person's own upgrade. So they count only for the revision that they name.
REVISION, CHART, SUBCHARTS = "kube.api/revision", "kube.api/chart", "kube.api/subcharts"
POST_RENDERER, CRDS = "kube.api/post-renderer", "kube.api/crds"
INTEGERS, DEFAULTS, NULLS = "kube.api/integers", "kube.api/defaults", "kube.api/nulls"
CRDS_UPDATED, DEFAULTS_REUSED = "updated", "reused"


def has_these_inputs(release: Release, renderer: Renderer) -> bool:
    if release.status != DEPLOYED or not renderer.values.are_stored(release.values):
        return False
    if labels := _our_labels(release):
        if labels.get(POST_RENDERER) != _post_renderer(renderer):
            return False
        is_the_same_chart = labels.get(CHART) == renderer.chart.digest
        if is_the_same_chart and _passes_the_values_alike(release, renderer):
            return True
        # An empty label proves nothing, because 0.3.0 left it empty for every published chart.
        if not is_the_same_chart and labels.get(SUBCHARTS) and labels[SUBCHARTS] != renderer.chart.subcharts_digest:
            return False
    # Someone else made it, or something has changed that may have no effect, such as a file that Helm ignores.
    stored_version = dig(release.record, "chart", "metadata", "version")
    if stored_version != str(renderer.chart.metadata.get("version")):
        return False
    return not _has_an_edited_template(release, renderer.chart.path) and _renders_the_same(release, renderer)


def has_updated_crds(release: Release, renderer: Renderer) -> bool:
    labels = _our_labels(release)
    return labels.get(CRDS) == CRDS_UPDATED and labels.get(CHART) == renderer.chart.digest


def label(release: Release, renderer: Renderer) -> None:
    """Notes that the revision has these inputs. Without the right to do so, later tasks have to render again."""
    has_crds = renderer.work.settings.update_crds or has_updated_crds(release, renderer)
    earlier, chart = _our_labels(release), renderer.chart
    is_the_same_chart = earlier.get(CHART) == chart.digest
    may_have_old_defaults = not is_the_same_chart or earlier.get(DEFAULTS) == DEFAULTS_REUSED
    keeps_earlier_values = bool(earlier) and not renderer.work.settings.reset_values
    labels = {
        REVISION: str(release.revision),
        CHART: chart.digest,
        # This digest takes a run of Helm, which a task that changes nothing must not start.
        SUBCHARTS: earlier.get(SUBCHARTS, "") if is_the_same_chart else chart.subcharts_digest,
        POST_RENDERER: _post_renderer(renderer),
        INTEGERS: earlier.get(INTEGERS, "") if keeps_earlier_values else _integers(renderer),
        DEFAULTS: DEFAULTS_REUSED if may_have_old_defaults and renderer.work.settings.keeps_old_defaults else "",
        CRDS: CRDS_UPDATED if has_crds else "",
    }
    # A revision that has no labels yet may just have been written, and then the nulls have not been tested on it.
    nulls = _compute_nulls_digest(release, renderer) if earlier else ""
    if nulls or (not earlier and NULLS in release.labels):
        labels[NULLS] = nulls
    if not labels.items() <= release.labels.items():
        with suppress(ApiError):
            renderer.work.storage.add_labels(release, labels)


def _our_labels(release: Release) -> dict[str, str]:
    return release.labels if release.labels.get(REVISION) == str(release.revision) else {}


def _passes_the_values_alike(release: Release, renderer: Renderer) -> bool:
    labels = _our_labels(release)
    wants_new_defaults = labels.get(DEFAULTS) == DEFAULTS_REUSED and not renderer.work.settings.keeps_old_defaults
    return not (wants_new_defaults or _has_other_integers(labels, renderer) or _has_untested_nulls(release, renderer))


def _has_untested_nulls(release: Release, renderer: Renderer) -> bool:
    """With --reuse-values, the upgrade that removes a stored value still renders it. Only the next one may not."""
    return _compute_nulls_digest(release, renderer) not in ("", _our_labels(release).get(NULLS))


def _compute_nulls_digest(release: Release, renderer: Renderer) -> str:
    keys = sorted(map(as_key, renderer.values.find_unstored_nulls(release.values)))
    return digest(keys) if keys else ""


def _has_other_integers(labels: dict[str, str], renderer: Renderer) -> bool:
    """A task that keeps the earlier values leaves their integers to the task that has set them."""
    return renderer.work.settings.reset_values and INTEGERS in labels and labels[INTEGERS] != _integers(renderer)


def _integers(renderer: Renderer) -> str:
    """Only their keys count. A digest of a value would let someone guess it."""
    keys = sorted(map(as_key, renderer.values.find_integers()))
    return digest(keys) if keys else ""


def _post_renderer(renderer: Renderer) -> str:
    """For Helm 3 it is a program, whose content counts. For Helm 4 it is a plugin's name."""
    name, context = renderer.work.settings.post_renderer, renderer.work.client.context
    if not name:
        return ""
    program = shutil.which(context.locate(name) if "/" in name else name, path=context.environment.get("PATH"))
    return digest(hash_of(Path(program)) if program else name)


def _has_an_edited_template(release: Release, chart: Path) -> bool:
    """Spares the commonest edit a rendering. Helm stores a file without its byte order mark."""
    for template in dig(release.record, "chart", "templates", default=()):
        with suppress(OSError):
            content = (chart / template["name"]).read_bytes().removeprefix(codecs.BOM_UTF8)
            if content != base64.b64decode(template.get("data") or ""):
                return True
    return False


def _renders_the_same(release: Release, renderer: Renderer) -> bool:
    record = renderer.planned_record(follows_planned_writes=not renderer.work.client.plan.is_empty)
    # With --reuse-values, Helm replaces the chart's defaults with the release's computed values.
    ignored = ["values"] if renderer.work.settings.keeps_old_defaults else []
    if without(chart_content(record), *ignored) != without(chart_content(release.record), *ignored):
        return False
    if _has_inputs_that_only_the_text_shows(release, renderer, record):
        return differs_only_by_chance(format_record(release.record), format_record(record), renderer)
    return True


def _has_inputs_that_only_the_text_shows(release: Release, renderer: Renderer, record: Object) -> bool:
    # Inherited labels count here, since a rollback copies them along with the revision's text.
    if _has_other_integers(release.labels, renderer) or _has_untested_nulls(release, renderer):
        return True
    dependencies = [dig(each, "chart", "metadata", "dependencies") for each in (release.record, record)]
    if dependencies[0] != dependencies[1]:
        return True
    labels = _our_labels(release)
    if not labels and (renderer.work.settings.post_renderer or release.labels.get(POST_RENDERER)):
        return True
    if INTEGERS not in release.labels and renderer.values.find_integers():
        return True
    are_subcharts_unchanged = labels.get(SUBCHARTS) or labels.get(CHART) == renderer.chart.digest
    if are_subcharts_unchanged:
        return False
    return bool(dependencies[0] or renderer.chart.subcharts_digest) or has_subcharts(format_record(release.record))


def chart_content(record: Object) -> Object:
    """Without the times, and without Helm's notes on which subcharts are switched on."""
    chart = record.get("chart") or {}
    files = {each["name"]: each.get("data") for part in ("templates", "files") for each in chart.get(part) or ()}
    metadata = without(chart.get("metadata") or {}, "dependencies")
    return {
        "files": without(files, "Chart.lock", "requirements.lock"),
        "metadata": metadata,
        **{key: chart.get(key) for key in ("values", "schema")},
    }
