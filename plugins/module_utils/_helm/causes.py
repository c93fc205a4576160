"""Finds out why a release's objects are not ready. Helm's own message names no pod, and its rollback removes them."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Sequence
from contextlib import suppress

from .._apply.steps import Step
from .._cluster.target import Target
from .._errors import KubeError, some
from .._kinds.kinds import PODS
from .._kinds.readiness import NeverReadyError, pod_trouble
from .._objects import Object
from .._progress import and_more
from .._waiting.causes import MOST_CAUSES, Cause, details
from .._waiting.goals import Goal, Ready, gone
from .._waiting.logs import Logs
from .._waiting.tracker import Subject, Tracker
from .._waiting.waiting import follow, subjects_of
from .objects import ReleaseObjects
from .program import Helm
from .storage import Release

# The seconds between two looks for the new revision, and between two looks at the pods of an object that is not ready.
FIRST_PAUSE, PAUSE = 0.1, 1


class CauseCollector:
    """Watches, while Helm runs, what Helm may remove when it fails: the hooks, and with `rolls_back` all objects.

    It borrows the trackers of our own waits. Its goals note each object's cause, and are met only once Helm has ended.
    """

    def __init__(
        self, helm: Helm, objects: ReleaseObjects, before: Release | None, *, event: str, waits: bool, rolls_back: bool
    ) -> None:
        """`event` is install, upgrade, rollback or delete, as in the name of a hook."""
        self._helm, self._objects, self._before = helm, objects, before
        self._event, self._waits, self._rolls_back = event, waits, rolls_back
        # The revision that Helm works on, once Helm has stored it.
        self._release: Release | None = None
        self._causes: dict[str, Cause] = {}
        self._logs = Logs()
        self._is_over = threading.Event()

    def __enter__(self) -> None:
        threading.Thread(target=self._watch, daemon=True).start()

    def __exit__(self, *_: object) -> None:
        self._is_over.set()

    def explain(self, after: Release | None) -> str:
        """Call it after Helm has failed. What is still there is looked at once more."""
        with suppress(KubeError):
            # An uninstall purges the release even if its wait has failed.
            release = self._before if self._event == "delete" else after
            if release and self._is_ours(release):
                self._set_release(release)
                self._follow(self._hooks() + (self._manifest_objects() if self._waits else []), 0)
        if not (causes := sorted(self._causes.copy().values(), key=str)):
            return ""
        summary = some(list(map(self._line, causes)), MOST_CAUSES)
        return f"{summary}. {details(causes[:MOST_CAUSES], self._logs, self._helm.without_hidden)}"

    def progress(self) -> str | None:
        """What Helm is waiting for. The hooks are watched anyway, and the other objects get a look now."""
        if self._waits and not self._rolls_back:
            self._follow(self._manifest_objects(), 0)
        causes = sorted(self._causes.copy().values(), key=str)
        return self._line(causes[0]) + and_more(len(causes) - 1) if causes else None

    def _line(self, cause: Cause) -> str:
        """A status may quote a value, such as a command with a password that the container could not start."""
        return self._helm.without_hidden(str(cause), public=" ".join(cause.names()))

    def _set_release(self, release: Release) -> None:
        """An event or a log may quote a password that this revision has generated."""
        self._helm.register_record(release.record)
        self._release = release

    def _is_ours(self, release: Release) -> bool:
        """Whether it is the revision that Helm works on. A rollback after a failure would be the one after that."""
        earlier = self._before.revision if self._before else 0
        return release.revision == (earlier if self._event == "delete" else earlier + 1)

    def _watch(self) -> None:
        with suppress(KubeError):
            pause = FIRST_PAUSE
            while not self._release and not self._is_over.wait(pause):
                latest = self._objects.storage.latest()
                if latest and self._is_ours(latest):
                    self._set_release(latest)
                pause = min(pause * 1.2, PAUSE)
            if not self._is_over.is_set():
                hooks = self._hooks()
                pods = [self._pods_of(job) for job, _ in hooks if job.resource.kind == "Job"]
                self._follow(hooks + (self._manifest_objects() if self._rolls_back else []), math.inf, pods)

    def _pods_of(self, job: Target) -> Subject:
        """Helm may delete a hook's Job the moment that it fails. Its pod fails earlier, so that prompts a look."""

        def note_the_job(_: Target, pod: Object | None) -> str | None:
            return self._note_hook(job, job.find() if pod and pod_trouble(pod) else None)

        return Subject(job.related(PODS), {}, {"labelSelector": f"job-name={job.name}"}, note_the_job)

    def _hooks(self) -> list[tuple[Target, Goal]]:
        hooks = self._release.hooks if self._release else []
        due = [each["manifest"] for each in hooks if {f"pre-{self._event}", f"post-{self._event}"} & {*each["events"]}]
        steps = self._steps("\n---\n".join(due))
        return [(step.target, self._note_hook) for step in steps if step.identity.kind in ("Job", "Pod")]

    def _manifest_objects(self) -> list[tuple[Target, Goal]]:
        return [
            (step.target, self._note_object) for step in self._steps(self._release.manifest if self._release else "")
        ]

    def _steps(self, manifest: str) -> list[Step]:
        return self._objects.steps_in(manifest)[0]

    def _follow(self, goals: list[tuple[Target, Goal]], seconds: float, more: Sequence[Subject] = ()) -> None:
        trackers = [Tracker(each._replace(recheck=PAUSE)) for each in (*subjects_of(goals), *more)]
        follow(trackers, deadline=time.monotonic() + min(seconds, threading.TIMEOUT_MAX / 2))

    def _note_hook(self, target: Target, obj: Object | None) -> str | None:
        # A hook of an earlier revision may still be there.
        started = self._release.holder["metadata"]["creationTimestamp"] if self._release else ""
        if obj and obj["metadata"]["creationTimestamp"] >= started:
            self._note(target, _cause(Ready(target), target, obj))
        return self._until_helm_ends()

    def _note_object(self, target: Target, obj: Object | None) -> str | None:
        goal = gone() if self._event == "delete" else Ready(target)
        cause = _cause(goal, target, obj) if obj else None
        # Once a rollback has begun, the object no longer shows why Helm failed.
        if obj and (cause or target.path in self._causes) and not self._has_begun_to_roll_back():
            self._note(target, cause)
        return self._until_helm_ends()

    def _has_begun_to_roll_back(self) -> bool:
        if self._event == "delete":
            return False
        latest = self._objects.storage.latest()
        return not (latest and self._is_ours(latest) and (latest.is_pending or self._is_over.is_set()))

    def _note(self, target: Target, cause: Cause | None) -> None:
        if cause:
            # A failed Job loses its pods before it goes itself.
            if target.resource.kind == "Job" and not cause.pods and target.path in self._causes:
                cause = cause._replace(pods=self._causes[target.path].pods)
            self._causes[target.path] = cause
            self._logs.keep(cause.containers())
        else:
            self._causes.pop(target.path, None)

    def _until_helm_ends(self) -> str | None:
        return None if self._is_over.is_set() else "Helm is still running"


def _cause(goal: Goal, target: Target, obj: Object) -> Cause | None:
    try:
        reason = goal(target, obj)
    except NeverReadyError as error:
        reason = str(error)
    return Cause(target, obj, reason).with_pods() if reason else None
