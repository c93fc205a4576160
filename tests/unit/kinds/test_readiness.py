from typing import NamedTuple

import pytest

from ansible_collections.kube.api.plugins.module_utils._kinds.kinds import traits_of
from ansible_collections.kube.api.plugins.module_utils._kinds.readiness import REVISION, NeverReadyError


def conditions(reason=None, **statuses):
    return {"conditions": [{"type": kind, "status": status, "reason": reason} for kind, status in statuses.items()]}


class Around(NamedTuple):
    revision: str = "2"
    binding: str = "WaitForFirstConsumer"
    claimed: str = "other"

    def replica_set(self, name):
        return {"metadata": {"annotations": {REVISION: self.revision}}}

    def storage_class(self, name):
        return {"volumeBindingMode": self.binding}

    def pods(self):
        return [{"spec": {"volumes": [{"persistentVolumeClaim": {"claimName": self.claimed}}]}}]

    def warn(self, text):
        pass


def verdict(kind, spec, status, **around):
    group, _, kind = kind.rpartition("/")
    metadata = {"name": "a", "generation": 2, "annotations": {REVISION: "2"}}
    obj = {"metadata": metadata, "spec": spec, "status": {"observedGeneration": 2, **status}}
    try:
        return traits_of(group, kind).ready(obj, Around(**around)) or "ready"
    except NeverReadyError as error:
        return f"never: {error}"


TWO = {"replicas": 2}
ALL_TWO = {"replicas": 2, "updatedReplicas": 2, "readyReplicas": 2, "availableReplicas": 2}
ON_DELETE = {"updateStrategy": {"type": "OnDelete"}}
NODES = {"desiredNumberScheduled": 2, "updatedNumberScheduled": 2, "numberAvailable": 2}
CRD = "apiextensions.k8s.io/CustomResourceDefinition"


@pytest.mark.parametrize(
    ("kind", "spec", "status", "start"),
    [
        ("apps/Deployment", TWO, ALL_TWO, "ready"),
        ("apps/Deployment", {"replicas": 0}, {}, "ready"),
        ("apps/Deployment", TWO, {**ALL_TWO, "observedGeneration": 1}, "its controller has seen generation 1"),
        ("apps/Deployment", TWO, {**ALL_TWO, "updatedReplicas": 1}, "1 of 2 pods are updated"),
        ("apps/Deployment", TWO, {**ALL_TWO, "replicas": 3}, "1 old pods have not gone"),
        ("apps/Deployment", TWO, {**ALL_TWO, "availableReplicas": 1}, "1 of 2 pods are available"),
        ("apps/Deployment", TWO, conditions("ProgressDeadlineExceeded", Progressing="False"), "never"),
        ("apps/ReplicaSet", TWO, {"availableReplicas": 1}, "1 of 2 pods are available"),
        ("apps/StatefulSet", TWO, ALL_TWO, "ready"),
        ("apps/StatefulSet", TWO, {**ALL_TWO, "updatedReplicas": 1}, "1 of 2 pods are updated"),
        ("apps/StatefulSet", {**TWO, **ON_DELETE}, {**ALL_TWO, "updatedReplicas": 0}, "ready"),
        (
            "apps/StatefulSet",
            {**TWO, "updateStrategy": {"rollingUpdate": {"partition": 1}}},
            {**ALL_TWO, "updatedReplicas": 1},
            "ready",
        ),
        ("apps/DaemonSet", {}, NODES, "ready"),
        ("apps/DaemonSet", {}, {**NODES, "numberAvailable": 1}, "1 of 2 pods are available"),
        ("apps/DaemonSet", ON_DELETE, {**NODES, "updatedNumberScheduled": 0}, "ready"),
        ("batch/Job", {}, conditions(Complete="True"), "ready"),
        ("batch/Job", {}, {"succeeded": 1}, "it is not complete"),
        ("batch/Job", {}, conditions("DeadlineExceeded", FailureTarget="True"), "never: it has failed: Deadline"),
        ("Pod", {}, conditions(Ready="True"), "ready"),
        ("Pod", {}, {"phase": "Succeeded"}, "ready"),
        ("Pod", {}, conditions("Unschedulable", PodScheduled="False"), "Unschedulable"),
        ("Pod", {}, {"phase": "Failed", "reason": "Evicted"}, "never: it has failed: Evicted"),
        ("PersistentVolumeClaim", {}, {"phase": "Pending"}, "its phase is Pending"),
        ("PersistentVolumeClaim", {}, {"phase": "Lost"}, "never"),
        ("Service", {"type": "ClusterIP"}, {}, "ready"),
        ("Service", {"type": "LoadBalancer"}, {}, "its load balancer has no address"),
        ("Node", {}, conditions(Ready="Unknown"), "Ready is Unknown"),
        (CRD, {}, conditions(Established="True"), "ready"),
        (CRD, {}, conditions(NamesAccepted="False"), "never"),
        ("example.com/Widget", {}, {}, "ready"),
        ("example.com/Widget", {}, conditions(Ready="False"), "Ready is False"),
        ("example.com/Widget", {}, conditions(Ready="True", Reconciling="True"), "Reconciling is True"),
        ("example.com/Widget", {}, conditions(Available="False"), "Available is False"),
        ("example.com/Widget", {}, conditions(Accepted="True", Programmed="Unknown"), "Programmed is Unknown"),
        ("example.com/Widget", {}, conditions("BadChart", Stalled="True"), "never: Stalled is True (BadChart)"),
        ("example.com/Widget", {}, conditions(Failed="True"), "never"),
        ("example.com/Widget", {}, conditions(Failed="False", Reconciling="False"), "ready"),
        ("example.com/Widget", {}, {"phase": "Failed", "message": "no quota"}, "never: its phase is Failed: no quota"),
        (
            "example.com/Widget",
            {},
            {"conditions": [{"type": "Stalled", "status": "True", "observedGeneration": 1}]},
            "ready",
        ),
        ("example.com/Widget", {}, {"conditions": 3}, "ready"),
        (
            "apps/StatefulSet",
            {**TWO, "minReadySeconds": 9},
            {**ALL_TWO, "availableReplicas": 0},
            "0 of 2 pods are avail",
        ),
        ("apps/Deployment", {**TWO, "paused": True}, {}, "ready"),
    ],
)
def test_verdict(kind, spec, status, start):
    assert verdict(kind, spec, status).startswith(start)


def test_a_stall_counts_only_for_the_current_revision():
    stalled = {"type": "Progressing", "reason": "ProgressDeadlineExceeded", "message": 'ReplicaSet "a-1" has timed out'}
    verdicts = [verdict("apps/Deployment", TWO, {"conditions": [stalled]}, revision=each)[:5] for each in "12"]
    assert verdicts == ["0 of ", "never"]


@pytest.mark.parametrize(
    ("around", "start"), [({}, "ready"), ({"claimed": "a"}, "its phase"), ({"binding": "Immediate"}, "its phase")]
)
def test_a_pending_claim(around, start):
    assert verdict("PersistentVolumeClaim", {"storageClassName": "x"}, {"phase": "Pending"}, **around).startswith(start)
