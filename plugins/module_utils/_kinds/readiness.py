"""When an object is ready.

Each rule returns what is still missing, or None if the object is ready. It raises if the object will never be ready.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from typing import Protocol

from .._errors import KubeError
from .._objects import Object, condition, dig

REVISION = "deployment.kubernetes.io/revision"
# The values of status.reason with which a node ends a pod through no fault of the pod's.
DISRUPTION_REASONS = ("Evicted", "NodeLost", "NodeShutdown", "Preempting", "Shutdown", "Terminated")
# autoscaling/v1 has no status.conditions, and shows them as JSON in this annotation.
AUTOSCALER_CONDITIONS = "autoscaling.alpha.kubernetes.io/conditions"
# FileSystemResizePending is not among these, as it lasts until a pod mounts the volume.
VOLUME_CHANGES = ("ControllerResizeError", "NodeResizeError", "ModifyVolumeError", "Resizing", "ModifyingVolume")


class Surroundings(Protocol):
    """The other objects that a rule may read. None means that an object is absent, or that the user may not read it."""

    def replica_set(self, name: str) -> Object | None: ...

    def storage_class(self, name: str) -> Object | None: ...

    def pods(self) -> list[Object] | None: ...

    def warn(self, text: str) -> None: ...


Rule = Callable[[Object, Surroundings], "str | None"]


class NeverReadyError(KubeError):
    pass


class StuckError(NeverReadyError):
    """A failure that a change of the spec can cure."""


def staleness(obj: Object, observed: int | None) -> str | None:
    generation = dig(obj, "metadata", "generation", default=0)
    if isinstance(observed, int) and observed < generation:
        return f"its controller has seen generation {observed}, not yet {generation}"
    return None


def unmet_condition(obj: Object, condition_type: str, status: str = "True") -> str | None:
    """A condition that describes an earlier generation of the object is not met, whatever it says."""
    return staleness(obj, condition(obj, condition_type).get("observedGeneration")) or condition_mismatch(
        obj, condition_type, status
    )


def condition_mismatch(obj: Object, condition_type: str, status: str, reason: str | None = None) -> str | None:
    found = condition(obj, condition_type)
    if not found:
        return f"it has no {condition_type} condition"
    has_the_status = str(found.get("status")).lower() == status.lower()
    has_the_reason = not reason or found.get("reason") == reason
    return None if has_the_status and has_the_reason else _described(found)


def has_condition(condition_type: str, status: str = "True") -> Rule:
    return lambda obj, _: unmet_condition(obj, condition_type, status)


def unless(*condition_types: str, status: str) -> Rule:
    """The rule that none of these conditions has this status. They may be absent."""

    def rule(obj: Object, surroundings: Surroundings) -> str | None:
        found = (condition(obj, condition_type) for condition_type in condition_types)
        return next((_described(each) for each in found if each.get("status") == status), None)

    return rule


def ends_with(condition_type: str) -> Rule:
    """The rule for a request that is carried out once. It gets this condition, or else Denied or Failed."""

    def rule(obj: Object, surroundings: Surroundings) -> str | None:
        _raise_if_denied_or_failed(obj)
        return unmet_condition(obj, condition_type)

    return rule


def _raise_if_denied_or_failed(obj: Object) -> None:
    for condition_type, outcome in (("Denied", "was denied"), ("Failed", "has failed")):
        # On old servers, the conditions of a CertificateSigningRequest have no status.
        if (found := condition(obj, condition_type)) and found.get("status", "True") == "True":
            raise NeverReadyError(f"it {outcome}: {_reason(found) or 'no reason was given'}")


def any_object(obj: Object, surroundings: Surroundings) -> str | None:
    """The rule for a kind that has none of its own. It follows the conventions for conditions that operators share."""
    for condition_type in ("Stalled", "Failed"):
        if not unmet_condition(obj, condition_type):
            raise StuckError(_described(condition(obj, condition_type)))
    if dig(obj, "status", "phase") == "Failed":
        raise StuckError(f"its phase is Failed: {_reason(obj['status']) or 'no reason was given'}")
    if (reconciling := condition(obj, "Reconciling")).get("status") == "True":
        return _described(reconciling)
    reported = [
        condition_type for condition_type in ("Ready", "Available", "Programmed") if condition(obj, condition_type)
    ]
    return next(filter(None, (unmet_condition(obj, condition_type) for condition_type in reported)), None)


def deployment(obj: Object, surroundings: Surroundings) -> str | None:
    if stale := _unobserved_generation(obj):
        return stale
    missing = (
        _too_few(obj, "updated", "updatedReplicas") or _too_many(obj) or _too_few(obj, "available", "availableReplicas")
    )
    if missing and dig(obj, "spec", "paused"):
        surroundings.warn(f"is paused, so it was not waited for: {missing}")
        return None
    progress = condition(obj, "Progressing")
    if (
        missing
        and progress.get("reason") == "ProgressDeadlineExceeded"
        and _is_about_this_revision(obj, progress, surroundings)
    ):
        raise StuckError(f"its rollout has stalled: {_described(progress)}")
    return missing


def _is_about_this_revision(obj: Object, progress: Object, surroundings: Surroundings) -> bool:
    """Whether a Deployment's Progressing condition is about its current revision.

    After `rollout undo`, the condition goes on naming the abandoned ReplicaSet until a pod comes or goes.
    """
    named = re.match(r'ReplicaSet "([^"]+)"', progress.get("message", ""))
    revision = ("metadata", "annotations", REVISION)
    return not named or bool(dig(surroundings.replica_set(named[1]), *revision) == dig(obj, *revision, default=""))


def replica_set(obj: Object, surroundings: Surroundings) -> str | None:
    return _unobserved_generation(obj) or _too_few(obj, "available", "availableReplicas") or _too_many(obj)


def stateful_set(obj: Object, surroundings: Surroundings) -> str | None:
    if missing := _unobserved_generation(obj) or _too_few(obj, "ready", "readyReplicas") or _too_many(obj):
        return missing
    # Old servers do not report availableReplicas. They have no minReadySeconds either, so they skip this check.
    if dig(obj, "spec", "minReadySeconds") and (missing := _too_few(obj, "available", "availableReplicas")):
        return missing
    if dig(obj, "spec", "updateStrategy", "type") == "OnDelete":
        return None
    partition = dig(obj, "spec", "updateStrategy", "rollingUpdate", "partition", default=0)
    return _too_few(obj, "updated", "updatedReplicas", _desired_replicas(obj) - partition)


def daemon_set(obj: Object, surroundings: Surroundings) -> str | None:
    wanted = dig(obj, "status", "desiredNumberScheduled", default=0)
    rolls = dig(obj, "spec", "updateStrategy", "type") != "OnDelete"
    return (
        _unobserved_generation(obj)
        or _too_few(obj, "updated", "updatedNumberScheduled", wanted if rolls else 0)
        or _too_few(obj, "available", "numberAvailable", wanted)
    )


def pod(obj: Object, surroundings: Surroundings) -> str | None:
    phase = dig(obj, "status", "phase")
    if phase == "Failed":
        raise NeverReadyError(f"it has failed: {pod_trouble(obj) or 'no reason was given'}")
    if phase == "Succeeded" or not (missing := unmet_condition(obj, "Ready")):
        return None
    return pod_trouble(obj) or missing


def pod_trouble(obj: Object) -> str | None:
    status = obj.get("status") or {}
    troubles = [_reason(status)] if status.get("reason") else []
    if (scheduled := condition(obj, "PodScheduled")).get("status") == "False":
        troubles.append(_reason(scheduled))
    troubles += filter(None, map(container_trouble, container_statuses(obj)))
    return ", ".join(troubles) or None


def container_statuses(obj: Object) -> list[Object]:
    status = obj.get("status") or {}
    return [*status.get("initContainerStatuses", ()), *status.get("containerStatuses", ())]


def container_trouble(container: Object) -> str | None:
    name, state, ended = f"container {container['name']}", container.get("state") or {}, last_exit(container)
    exited = f"exited with {ended.get('exitCode')}" + (f" ({ended['reason']})" if ended.get("reason") else "")
    history = f", last {exited}" if ended else ""
    if "terminated" in state:
        return f"{name} {exited}" if ended.get("exitCode") else None
    if "waiting" in state:
        return f"{name}: {_reason(state['waiting'])}{history}"
    return f"{name} is running but not ready{history}" if "running" in state and not container.get("ready") else None


def last_exit(container: Object) -> Object:
    """How a container ended, now or before its restart. It is empty if the container has never ended."""
    return dict(dig(container, "state", "terminated") or dig(container, "lastState", "terminated", default={}))


def job(obj: Object, surroundings: Surroundings) -> str | None:
    for condition_type in ("Failed", "FailureTarget"):
        if (failure := condition(obj, condition_type)).get("status") == "True":
            raise NeverReadyError(f"it has failed: {_reason(failure)}")
    if condition(obj, "Complete").get("status") == "True":
        return None
    if condition(obj, "Suspended").get("status") == "True":
        return "it is suspended"
    return _too_few(obj, "complete", "succeeded", dig(obj, "spec", "completions", default=1)) or "it is not complete"


def namespace(obj: Object, surroundings: Surroundings) -> str | None:
    return _unmet_phase(obj, "Active")


def claim(obj: Object, surroundings: Surroundings) -> str | None:
    if dig(obj, "status", "phase") == "Lost":
        raise NeverReadyError("its volume is lost")
    if missing := _unmet_phase(obj, "Bound"):
        return None if _waits_for_a_first_consumer(obj, surroundings) else missing
    return unless(*VOLUME_CHANGES, status="True")(obj, surroundings)


def _waits_for_a_first_consumer(obj: Object, surroundings: Surroundings) -> bool:
    storage_class = dig(obj, "spec", "storageClassName")
    if not storage_class or dig(obj, "spec", "volumeName"):
        return False
    if dig(surroundings.storage_class(storage_class), "volumeBindingMode") != "WaitForFirstConsumer":
        return False
    return all(obj["metadata"]["name"] not in claim_names(each) for each in surroundings.pods() or ())


def claim_names(obj: Object) -> list[str]:
    """The PersistentVolumeClaims of a pod. That of an ephemeral volume is named after the pod and the volume."""
    names = []
    for each in dig(obj, "spec", "volumes", default=()):
        if "persistentVolumeClaim" in each:
            names.append(each["persistentVolumeClaim"]["claimName"])
        elif "ephemeral" in each:
            names.append(f"{obj['metadata']['name']}-{each['name']}")
    return names


def volume(obj: Object, surroundings: Surroundings) -> str | None:
    return "its phase is Pending" if dig(obj, "status", "phase") == "Pending" else any_object(obj, surroundings)


def volume_attachment(obj: Object, surroundings: Surroundings) -> str | None:
    if dig(obj, "status", "attached"):
        return None
    error = dig(obj, "status", "attachError", "message")
    return "it is not attached" + (f": {error}" if error else "")


def certificate_signing_request(obj: Object, surroundings: Surroundings) -> str | None:
    _raise_if_denied_or_failed(obj)
    if dig(obj, "status", "certificate"):
        return None
    return "its signer has not issued the certificate" if condition(obj, "Approved") else "it has not been approved"


def resource_quota(obj: Object, surroundings: Surroundings) -> str | None:
    """Admission enforces the limits in the status, to which the controller copies them."""
    return None if dig(obj, "status", "hard") == dig(obj, "spec", "hard") else "its limits are not enforced yet"


def disruption_budget(obj: Object, surroundings: Surroundings) -> str | None:
    """A budget that allows no disruption is doing its job, unless that is because its controller has failed."""
    allowed = condition(obj, "DisruptionAllowed")
    return _described(allowed) if allowed.get("reason") == "SyncFailed" else _unobserved_generation(obj)


def autoscaler(obj: Object, surroundings: Surroundings) -> str | None:
    """ScalingActive does not count: it is false while new pods have no metrics, and for a workload scaled to zero."""
    if annotation := dig(obj, "metadata", "annotations", AUTOSCALER_CONDITIONS):
        obj = {"status": {"conditions": json.loads(annotation)}}
    return unmet_condition(obj, "AbleToScale")


def component_status(obj: Object, surroundings: Surroundings) -> str | None:
    """Its conditions stand at the top level."""
    return unmet_condition({"status": obj}, "Healthy")


def was_disrupted(obj: Object) -> bool:
    """Whether a pod was evicted or lost its node. It stays behind as Failed, while its controller makes another."""
    is_disrupted = (
        dig(obj, "status", "reason") in DISRUPTION_REASONS or condition(obj, "DisruptionTarget").get("status") == "True"
    )
    return is_disrupted and dig(obj, "status", "phase") == "Failed"


def is_removed_when_done(obj: Object) -> bool:
    return dig(obj, "spec", "ttlSecondsAfterFinished") is not None


def service(obj: Object, surroundings: Surroundings) -> str | None:
    waits = dig(obj, "spec", "type") == "LoadBalancer" and not dig(obj, "status", "loadBalancer", "ingress")
    return "its load balancer has no address" if waits else None


def custom_resource_definition(obj: Object, surroundings: Surroundings) -> str | None:
    if (names := condition(obj, "NamesAccepted")).get("status") == "False":
        raise NeverReadyError(f"its names are refused: {_reason(names)}")
    return unmet_condition(obj, "Established")


def _unmet_phase(obj: Object, wanted: str) -> str | None:
    phase = dig(obj, "status", "phase")
    return None if phase == wanted else f"its phase is {phase}, not {wanted}"


def _unobserved_generation(obj: Object) -> str | None:
    return staleness(obj, dig(obj, "status", "observedGeneration", default=0))


def _desired_replicas(obj: Object) -> int:
    return int(dig(obj, "spec", "replicas", default=1))


def _too_few(obj: Object, state: str, field: str, wanted: int | None = None) -> str | None:
    count, wanted = dig(obj, "status", field, default=0), _desired_replicas(obj) if wanted is None else wanted
    if count >= wanted:
        return None
    failure = condition(obj, "ReplicaFailure")
    return f"{count} of {wanted} pods are {state}" + (f" ({_reason(failure)})" if failure else "")


def _too_many(obj: Object) -> str | None:
    surplus = dig(obj, "status", "replicas", default=0) - _desired_replicas(obj)
    return f"{surplus} old pods have not gone" if surplus > 0 else None


def _reason(state: Object) -> str:
    return ": ".join(str(state[key]) for key in ("reason", "message") if state.get(key))


def _described(found: Object) -> str:
    reason = _reason(found)
    return f"{found.get('type')} is {found.get('status')}" + (f" ({reason})" if reason else "")
