"""What the steps of one task on one release share."""

from __future__ import annotations

from functools import cached_property

from .._cluster.discovery import Discovery
from .._cluster.target import Target
from .._errors import ForbiddenError
from .._kinds.kinds import NAMESPACES
from .._objects import Object
from .._results.change import Effect
from .kubeconfig import connection_variables
from .objects import ReleaseObjects
from .program import Helm, Output, flags
from .release_state import DEPLOYED, UNINSTALLED
from .settings import Settings
from .storage import Release, Storage


class Work:
    """The program, the settings, the release and its objects."""

    def __init__(self, helm: Helm, storage: Storage, discovery: Discovery, settings: Settings) -> None:
        self.helm, self.storage, self.settings, self.client = helm, storage, settings, storage.client
        self.objects = ReleaseObjects(storage, discovery, helm.field_manager)
        self.history = storage.read_history()
        # The latest revision. It follows every change, also a planned one.
        self.release = self.register(storage.read_latest(self.history))
        self.output = Output()

    @property
    def installed(self) -> Release | None:
        return self.release if self.release and self.release.status != UNINSTALLED else None

    @cached_property
    def upgrade_base(self) -> Release | None:
        """The revision whose objects and values an upgrade starts from. Helm passes over later ones that failed."""
        if not self.installed or self.installed.status == DEPLOYED:
            return self.installed
        deployed = {revision: status for revision, status in self.history.items() if status == DEPLOYED}
        return self.register(self.storage.read_latest(deployed)) or self.installed

    @property
    def earlier_values(self) -> Object:
        return self.upgrade_base.values if self.upgrade_base else {}

    @property
    def next_revision(self) -> int:
        return self.release.revision + 1 if self.release else 1

    @cached_property
    def creates_namespace(self) -> bool:
        """With its flag, Helm writes even to a namespace that exists, which takes rights in the whole cluster."""
        if self.installed or not self.settings.create_namespace:
            return False
        try:
            return not Target(self.client, NAMESPACES, name=self.storage.namespace).uncached().find()
        except ForbiddenError:
            return not self.storage.has_namespace()

    def register(self, release: Release | None) -> Release | None:
        """Has the revision's sensitive values masked from now on, and returns the revision."""
        if release:
            self.helm.register_record(release.record)
        return release

    def run_helm(self, command: str, arguments: list[str]) -> Output:
        """Runs Helm with the task's connection and namespace."""
        connection = flags(kubeconfig=self._variables["KUBECONFIG"], namespace=self.storage.namespace)
        return self.helm.run([*command.split(), *connection, *arguments], self._variables)

    def record_change(self, release: Release | None) -> None:
        """Notes that this task has made `release` the latest revision, or with None that it has purged all."""
        self.release = self.register(release)
        self.history = {**self.history, release.revision: release.status} if release else {}
        self.client.report.add_effect(Effect(str(self.storage)))

    @cached_property
    def _variables(self) -> dict[str, str]:
        return connection_variables(self.helm, self.client.access)
