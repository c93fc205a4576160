"""No built-in kind counts as ready while its status says that it is pending or has failed."""

import json

import pytest

from ansible_collections.kube.api.plugins.module_utils._kinds.kinds import traits_of
from ansible_collections.kube.api.plugins.module_utils._kinds.readiness import NeverReadyError

READY = "ready"
V1_CONDITIONS = "autoscaling.alpha.kubernetes.io/conditions"


def status(**fields):
    return {"status": fields}


def says(condition_type, value="True", reason="Why", **fields):
    return status(conditions=[{"type": condition_type, "status": value, "reason": reason}], **fields)


def annotated(obj):
    return {"metadata": {"annotations": {V1_CONDITIONS: json.dumps(obj["status"]["conditions"])}}}


EVICTION = [
    (says("TargetEvicted", "False"), "waits: TargetEvicted is False (Why)"),
    (says("Failed"), "fails: it has failed: Why"),
    (says("TargetEvicted"), READY),
]
CASES = {
    "certificates.k8s.io/CertificateSigningRequest": [
        ({}, "waits: it has not been approved"),
        (says("Approved"), "waits: its signer has not issued the certificate"),
        (says("Denied"), "fails: it was denied: Why"),
        (status(conditions=[{"type": "Denied"}]), "fails: it was denied: no reason was given"),
        (says("Failed"), "fails: it has failed: Why"),
        (says("Approved", certificate="abcd"), READY),
    ],
    "certificates.k8s.io/PodCertificateRequest": [
        ({}, "waits: it has no Issued condition"),
        (says("Denied"), "fails: it was denied: Why"),
        (says("Issued"), READY),
    ],
    "storagemigration.k8s.io/StorageVersionMigration": [
        (says("Running"), "waits: it has no Succeeded condition"),
        (says("Failed"), "fails: it has failed: Why"),
        (says("Succeeded"), READY),
    ],
    "resource.k8s.io/ResourcePoolStatusRequest": [
        ({}, "waits: it has no Complete condition"),
        (says("Complete"), READY),
    ],
    "lifecycle.k8s.io/Eviction": EVICTION,
    "lifecycle.k8s.io/EvictionRequest": EVICTION,
    "/PersistentVolume": [
        (status(phase="Pending"), "waits: its phase is Pending"),
        (status(phase="Failed", message="no plugin"), "fails: its phase is Failed: no plugin"),
        *((status(phase=phase), READY) for phase in ("Available", "Bound", "Released")),
    ],
    "/PersistentVolumeClaim": [
        (says("Resizing", phase="Bound"), "waits: Resizing is True (Why)"),
        (says("ModifyingVolume", phase="Bound"), "waits: ModifyingVolume is True (Why)"),
        (says("NodeResizeError", phase="Bound"), "waits: NodeResizeError is True (Why)"),
        (says("FileSystemResizePending", phase="Bound"), READY),
    ],
    "storage.k8s.io/VolumeAttachment": [
        (status(attached=False), "waits: it is not attached"),
        (status(attached=False, attachError={"message": "busy"}), "waits: it is not attached: busy"),
        (status(attached=True), READY),
    ],
    "/ResourceQuota": [
        ({"spec": {"hard": {"pods": "2"}}, **status(hard={"pods": "1"})}, "waits: its limits are not enforced yet"),
        ({"spec": {"hard": {"pods": "2"}}, **status(hard={"pods": "2"})}, READY),
        ({"spec": {}}, READY),
    ],
    "policy/PodDisruptionBudget": [
        ({"metadata": {"generation": 1}}, "waits: its controller has seen generation 0, not yet 1"),
        (says("DisruptionAllowed", "False", "SyncFailed"), "waits: DisruptionAllowed is False (SyncFailed)"),
        (says("DisruptionAllowed", "False", "InsufficientPods"), READY),
    ],
    "autoscaling/HorizontalPodAutoscaler": [
        ({}, "waits: it has no AbleToScale condition"),
        (says("AbleToScale", "False"), "waits: AbleToScale is False (Why)"),
        (annotated(says("AbleToScale", "False")), "waits: AbleToScale is False (Why)"),
        (annotated(says("AbleToScale")), READY),
        (says("AbleToScale"), READY),
    ],
    "networking.k8s.io/ServiceCIDR": [({}, "waits: it has no Ready condition"), (says("Ready"), READY)],
    "flowcontrol.apiserver.k8s.io/FlowSchema": [
        ({}, "waits: it has no Dangling condition"),
        (says("Dangling"), "waits: Dangling is True (Why)"),
        (says("Dangling", "False"), READY),
    ],
    "resource.k8s.io/DeviceTaintRule": [
        (says("EvictionInProgress"), "waits: EvictionInProgress is True (Why)"),
        (says("EvictionInProgress", "False"), READY),
    ],
    "scheduling.k8s.io/PodGroup": [
        (says("PodGroupScheduled", "False"), "waits: PodGroupScheduled is False (Why)"),
        (says("PodGroupInitiallyScheduled", "False"), "waits: PodGroupInitiallyScheduled is False (Why)"),
        (says("PodGroupInitiallyScheduled"), READY),
        ({}, READY),
    ],
    "scheduling.k8s.io/CompositePodGroup": [
        (
            says("CompositePodGroupInitiallyScheduled", "False"),
            "waits: CompositePodGroupInitiallyScheduled is False (Why)",
        ),
    ],
    "/ComponentStatus": [
        (says("Healthy", "False")["status"], "waits: Healthy is False (Why)"),
        (says("Healthy")["status"], READY),
    ],
    "batch/Job": [(says("Suspended"), "waits: it is suspended")],
}


@pytest.mark.parametrize(("kind", "obj", "expected"), [(kind, *case) for kind in CASES for case in CASES[kind]])
def test_verdict(kind, obj, expected):
    try:
        missing = traits_of(*kind.split("/")).ready(obj, None)
        verdict = f"waits: {missing}" if missing else READY
    except NeverReadyError as error:
        verdict = f"fails: {error}"
    assert verdict == expected
