"""The options that say how Helm writes, and their flags in Helm 3 and 4."""

from __future__ import annotations

import re
from typing import NamedTuple

from .program import Helm, flags
from .storage import Release

DEFAULT_TIMEOUT = "5m"
SECONDS_BY_UNIT = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}


class Settings(NamedTuple):
    """Most have the name of Helm's flag."""

    wait: bool = False
    wait_for_jobs: bool = False
    timeout: str | None = None
    no_hooks: bool = False
    atomic: bool = False
    cleanup_on_fail: bool = False
    force: bool = False
    server_side: str | None = None
    force_conflicts: bool = False
    history_max: int | None = None
    keep_history: bool = False
    create_namespace: bool = False
    post_renderer: str | None = None
    skip_crds: bool = False
    skip_schema_validation: bool = False
    take_ownership: bool = False
    reset_values: bool = True
    reuse_values: bool = False
    reset_then_reuse_values: bool = False
    update_crds: bool = False
    prune_data: bool = False
    unlock_after: int | None = None

    @property
    def keeps_old_defaults(self) -> bool:
        """With --reuse-values, an upgrade takes the earlier chart's values.yaml in place of the new one's."""
        return self.reuse_values and not self.reset_values

    @property
    def timeout_seconds(self) -> float:
        parts = re.findall(r"([\d.]+)([a-z]+)", self.timeout or DEFAULT_TIMEOUT)
        return sum(float(number) * SECONDS_BY_UNIT.get(unit, 0) for number, unit in parts)

    def write_flags(self, helm: Helm) -> list[str]:
        """The flags that an upgrade and a rollback share."""
        shared = flags(
            wait=self.wait,
            wait_for_jobs=self.wait_for_jobs,
            timeout=self.timeout,
            no_hooks=self.no_hooks,
            cleanup_on_fail=self.cleanup_on_fail,
            history_max=self.history_max,
        )
        if self.force and not helm.is_version_3:
            # Helm 4 has renamed --force, and refuses it along with server-side apply.
            method = flags(force_replace=True, server_side="false")
        else:
            method = flags(force=self.force, server_side=self.server_side)
        return [*shared, *method, *flags(force_conflicts=self.force_conflicts)]

    def atomic_flags(self, helm: Helm) -> list[str]:
        if not self.atomic:
            return []
        return ["--atomic" if helm.is_version_3 else "--rollback-on-failure"]

    def uninstall_flags(self) -> list[str]:
        """Helm purges the history even if its wait times out, and the next run could not tell that objects remain."""
        keep_history = self.keep_history or self.wait
        return flags(wait=self.wait, timeout=self.timeout, no_hooks=self.no_hooks, keep_history=keep_history)

    def is_server_side(self, helm: Helm, earlier: Release | None) -> bool:
        """By default, Helm 4 installs with server-side apply, and upgrades as `earlier` was applied."""
        if helm.is_version_3 or self.force or self.server_side == "false":
            return False
        return self.server_side == "true" or not earlier or earlier.is_server_side
