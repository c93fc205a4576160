"""Has Helm render a chart without storing anything."""

from __future__ import annotations

import json
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from .._errors import ApiError
from .._http.calls import Call
from .._http.concurrency import for_each
from .._objects import Object
from .chart import Chart
from .integers import conceal_sensitive_integers
from .manifest import format_record
from .program import HelmError, flags
from .values import Values
from .work import Work

# Helm's dry run installs no CRDs, so it fails like this for an object of a kind that is still to come.
UNKNOWN_KIND = "no matches for kind"
# With these words too, the kind is one that has gone, and the real run would fail in the same way.
OF_THE_STORED_MANIFEST = "current release manifest"


class Renderer:
    """A chart with its values, as the inputs of one release."""

    def __init__(self, work: Work, chart: Chart, values: Values) -> None:
        self.work, self.chart, self.values = work, chart, values

    def upgrade_arguments(self, *more: str) -> list[str]:
        settings = self.work.settings
        own = flags(
            install=True,
            create_namespace=self.work.creates_namespace,
            take_ownership=settings.take_ownership,
            # apply_crds() writes them.
            skip_crds=True,
            post_renderer=settings.post_renderer,
            reset_values=settings.reset_values,
            reuse_values=settings.reuse_values,
            reset_then_reuse_values=settings.reset_then_reuse_values,
        )
        return [
            *own,
            *settings.write_flags(self.work.helm),
            *more,
            *self._inputs(self._concealed_values, self.chart.path),
        ]

    def next_record(self) -> Object:
        """What Helm would store as the next revision. It is rendered with the cluster, so `lookup` works."""
        text = self.work.run_helm("upgrade", self.upgrade_arguments("--dry-run=server", "--output=json")).stdout
        record = dict(json.loads(text[text.index('{"name"') :]))
        self.work.helm.register_record(record)
        return record

    @cached_property
    def _first_record(self) -> Object:
        """The comparison, the checks and the plan share one rendering."""
        return self.next_record()

    def planned_record(self, *, follows_planned_writes: bool) -> Object:
        """Like next_record(), but renders without the cluster if that lacks something that is only planned.

        For example, an earlier dry run has planned the Secret that a template looks up.
        """
        try:
            return self._first_record
        except HelmError as error:
            lacks_a_new_kind = UNKNOWN_KIND in str(error) and OF_THE_STORED_MANIFEST not in str(error)
            if not (follows_planned_writes or lacks_a_new_kind):
                raise
            manifest = self._template(*flags(no_hooks=True, post_renderer=self.work.settings.post_renderer))
            if not lacks_a_new_kind:
                self.work.client.warn(f"The chart was rendered without the cluster, as this dry run failed: {error}")
            return {"chart": {"metadata": self.chart.metadata}, "manifest": manifest}

    def first_install(self) -> str:
        """The manifest and the hooks of an install on an empty cluster."""
        return self._template(*flags(is_upgrade="false", post_renderer=self.work.settings.post_renderer))

    def render_text(self) -> str:
        """The manifest and the hooks of the next revision."""
        try:
            record = self._first_record
        except HelmError as error:
            if UNKNOWN_KIND not in str(error) and self.work.client.plan.is_empty:
                raise
            return self._template(*flags(post_renderer=self.work.settings.post_renderer))
        return format_record(record)

    def render_crds(self, chart_without_templates: Path) -> str:
        """The files in `crds`, of the chart and of the subcharts that its values enable."""
        return self._run_template(["--include-crds"], chart_without_templates)

    @cached_property
    def _concealed_values(self) -> Values:
        """The values, with the sensitive integers kept off the command line."""
        return conceal_sensitive_integers(
            self.values, lambda probe: Renderer(self.work, self.chart, probe).render_text()
        )

    def _template(self, *more: str) -> str:
        """Renders with what discovery and the plan know of the cluster. `lookup` finds nothing."""
        # One argument with all of them could exceed the system's limit of 128 KiB.
        apis = [f"--api-versions={api}" for api in self._apis()]
        return self._run_template([*apis, *flags(is_upgrade=bool(self.work.installed)), *more], self.chart.path)

    def _run_template(self, arguments: list[str], chart: Path) -> str:
        work = self.work
        version = work.client.send(Call("GET", "/version", "read the server's version")).json()["gitVersion"]
        values = self._concealed_values._replace(given=self.values.after(work.earlier_values))
        return work.run_helm(
            "template", [*flags(kube_version=version), *arguments, *self._inputs(values, chart)]
        ).stdout

    def _apis(self) -> list[str]:
        discovery = self.work.objects.discovery
        apis: list[str] = []
        versions = [each for group in discovery.groups().values() for each in group]

        def add_kinds(api_version: str) -> None:
            # An add-on's API may be down.
            with suppress(ApiError):
                apis.extend(f"{api_version}/{each.kind}" for each in discovery.asked(api_version))

        for_each(versions, add_kinds)
        return [*versions, *apis]

    def _inputs(self, values: Values, chart: Path) -> list[str]:
        validation = flags(skip_schema_validation=self.work.settings.skip_schema_validation)
        return [*validation, *values.as_flags(self.work.helm), "--", self.work.storage.name, str(chart)]
