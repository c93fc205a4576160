"""The one table of what is particular to a kind."""

from __future__ import annotations

from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple

from .._objects import FieldPath, Object, dig, without
from . import adjustments, readiness
from .resource import Resource, group_of

NAMESPACES = Resource("v1", "Namespace", "namespaces", namespaced=False)
NODES = Resource("v1", "Node", "nodes", namespaced=False)
PODS = Resource("v1", "Pod", "pods", namespaced=True)
CLAIMS = Resource("v1", "PersistentVolumeClaim", "persistentvolumeclaims", namespaced=True)
VOLUMES = Resource("v1", "PersistentVolume", "persistentvolumes", namespaced=False)
EVENTS = Resource("v1", "Event", "events", namespaced=True)
SERVICE_ACCOUNTS = Resource("v1", "ServiceAccount", "serviceaccounts", namespaced=True)
SECRETS = Resource("v1", "Secret", "secrets", namespaced=True)
LEASES = Resource("coordination.k8s.io/v1", "Lease", "leases", namespaced=True)
CONFIG_MAPS = Resource("v1", "ConfigMap", "configmaps", namespaced=True)
DEPLOYMENTS = Resource("apps/v1", "Deployment", "deployments", namespaced=True)
STATEFUL_SETS = Resource("apps/v1", "StatefulSet", "statefulsets", namespaced=True)
DAEMON_SETS = Resource("apps/v1", "DaemonSet", "daemonsets", namespaced=True)
REPLICA_SETS = Resource("apps/v1", "ReplicaSet", "replicasets", namespaced=True)
CONTROLLER_REVISIONS = Resource("apps/v1", "ControllerRevision", "controllerrevisions", namespaced=True)
STORAGE_CLASSES = Resource("storage.k8s.io/v1", "StorageClass", "storageclasses", namespaced=False)
CRDS = Resource("apiextensions.k8s.io/v1", "CustomResourceDefinition", "customresourcedefinitions", namespaced=False)

LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
# The annotation that names an object's apply_set.
SET_MARK = "kube.api/apply-set"
HELM_POLICY = "helm.sh/resource-policy"
RESTARTED_AT = ("spec", "template", "metadata", "annotations", "kubectl.kubernetes.io/restartedAt")
# The prefixes of the annotations that controllers write, and would write again after every replace.
CONTROLLER_ANNOTATIONS = (
    readiness.AUTOSCALER_CONDITIONS,
    "autoscaling.alpha.kubernetes.io/current-metrics",
    "batch.kubernetes.io/",
    "control-plane.alpha.kubernetes.io/",
    "csi.volume.kubernetes.io/",
    "deployment.kubernetes.io/",
    "deprecated.daemonset.template.generation",
    "endpoints.kubernetes.io/",
    "kubernetes.io/service-account.uid",
    "node.alpha.kubernetes.io/",
    "pv.kubernetes.io/",
    "volume.beta.kubernetes.io/storage-provisioner",
    "volume.kubernetes.io/",
    "volumes.kubernetes.io/",
)
# A replace keeps these of any kind, when the task leaves them out: controllers and autoscalers own them.
ASSIGNED_IN_ANY_KIND = (("status",), ("spec", "replicas"), ("spec", "taints"), ("spec", "unschedulable"))


class Wave(IntEnum):
    """The order in which `apply` sends kinds. Each wave may need the ones before it."""

    FOUNDATIONS = 0
    POLICIES = 1
    CONFIGURATION = 2
    WORKLOADS = 3
    # Deletion goes in reverse, so custom objects go while the operators that clear their finalizers still run.
    CUSTOM_OBJECTS = 4
    # Webhooks, admission policy bindings and APIServices. Until their backends run, they would block other requests.
    INTERCEPTORS = 5


class KindTraits(NamedTuple):
    """A row of the table. The defaults describe an ordinary kind."""

    # Fields that the server or a controller sets, which a replace keeps when the task leaves them out.
    assigned: tuple[FieldPath, ...] = ()
    # Like `assigned`, for values that no fixed path describes, such as the nodePort of each port of a Service.
    # It gets the body and the live object, and returns the body to send.
    keep: Callable[[Object, Object], Object] = lambda body, _: body
    # Values that the server makes up in a dry run, such as a cluster IP. `*` stands for each item of a list.
    placeholders: tuple[FieldPath, ...] = ()
    # Fields that no update may change. The plan checks them itself, for objects that the server does not have yet.
    immutable: tuple[FieldPath, ...] = ()
    # Imitates, for the plan, what the server itself changes in an update. It gets the new object and the old one.
    tidy_update: Callable[[Object, Object], Object] = lambda new, _: new
    # Rewrites every body of this kind before it is sent.
    prepare: Callable[[Object], Object] = lambda body: body
    # A field that the server refuses in any patch, so that we have to compare it ourselves.
    unpatchable: str | None = None
    # Top-level fields that describe the content and are not part of it, such as a Secret's `type` and `immutable`.
    settings: tuple[str, ...] = ()
    # Top-level mappings of strings, in which the server would store a null as "".
    string_maps: tuple[str, ...] = ()
    # The fields to mask in output. `*` stands for all content, so that a misspelt `stringdata` is masked too.
    secrets: tuple[FieldPath, ...] = ()
    # The resource's name in a URL. It is set only for a kind with secrets, so that `request` can recognise its paths.
    plural: str = ""
    # What a field selector sees, where that is not what stands at the field's path. For example, the server leaves
    # `spec.unschedulable: false` out of a Node, but the selector `spec.unschedulable=false` matches it.
    selectable_fields: Callable[[Object], Object] = lambda _: {}
    ready: readiness.Rule = readiness.any_object
    # Whether `spec.selector` finds pods that can explain why it is not ready.
    runs_pods: bool = False
    # Whether the cluster deletes this object once it has done its work.
    removes_itself: Callable[[Object], bool] = lambda _: False
    # Whether this object is a remnant, such as an evicted pod: it will never be ready, so a wait by selector skips it.
    is_remnant: Callable[[Object], bool] = lambda _: False
    wave: Wave = Wave.WORKLOADS
    # False if metadata alone is a complete manifest, as it is for a Namespace.
    needs_content: bool = True
    # Whether deleting it can destroy data that no manifest brings back.
    holds_data: bool = False
    # Whether an object of this kind makes the server serve further kinds.
    defines_kinds: bool = False

    def content_of(self, obj: Object) -> Object:
        """The top-level fields that say what the object holds or wants."""
        return without(obj, "apiVersion", "kind", "metadata", "status", *self.settings)


def _spec(*fields: str) -> tuple[FieldPath, ...]:
    return tuple(("spec", field) for field in fields)


def _workload(ready: readiness.Rule, *immutable: str) -> KindTraits:
    return KindTraits(assigned=(RESTARTED_AT,), immutable=_spec("selector", *immutable), ready=ready, runs_pods=True)


def _event_source(event: Object) -> Object:
    return {"source": dig(event, "source", "component") or event.get("reportingComponent")}


ADMISSION, RBAC = "admissionregistration.k8s.io", "rbac.authorization.k8s.io"
ORDINARY = KindTraits()
KINDS = {
    ("", "ComponentStatus"): KindTraits(ready=readiness.component_status),
    ("", "ConfigMap"): KindTraits(settings=("immutable",), string_maps=("data", "binaryData"), wave=Wave.CONFIGURATION),
    ("", "Event"): KindTraits(settings=("type",), selectable_fields=_event_source),
    ("", "LimitRange"): KindTraits(wave=Wave.POLICIES),
    ("", "Namespace"): KindTraits(
        assigned=_spec("finalizers"),
        ready=readiness.namespace,
        wave=Wave.FOUNDATIONS,
        needs_content=False,
        holds_data=True,
    ),
    ("", "Node"): KindTraits(
        assigned=_spec("podCIDR", "podCIDRs", "providerID"),
        keep=adjustments.keep_condition_taints,
        selectable_fields=lambda node: {"spec.unschedulable": dig(node, "spec", "unschedulable", default=False)},
        ready=readiness.has_condition("Ready"),
    ),
    ("", "PersistentVolume"): KindTraits(
        assigned=_spec("claimRef"), ready=readiness.volume, wave=Wave.POLICIES, holds_data=True
    ),
    ("", "PersistentVolumeClaim"): KindTraits(
        assigned=_spec("volumeName", "storageClassName"),
        immutable=_spec("accessModes", "selector", "volumeMode"),
        ready=readiness.claim,
        wave=Wave.CONFIGURATION,
        holds_data=True,
    ),
    ("", "Pod"): KindTraits(
        assigned=(
            *_spec("nodeName", "serviceAccountName", "imagePullSecrets", "ephemeralContainers"),
            *_spec("priority", "priorityClassName", "preemptionPolicy", "overhead"),
        ),
        keep=adjustments.keep_admission_defaults,
        selectable_fields=lambda pod: {"spec.hostNetwork": dig(pod, "spec", "hostNetwork", default=False)},
        ready=readiness.pod,
        is_remnant=readiness.was_disrupted,
    ),
    ("", "ReplicationController"): KindTraits(ready=readiness.replica_set, runs_pods=True),
    ("", "ResourceQuota"): KindTraits(ready=readiness.resource_quota, wave=Wave.POLICIES),
    ("", "Secret"): KindTraits(
        assigned=(("type",),),
        immutable=(("type",),),
        prepare=adjustments.fold_string_data,
        settings=("type", "immutable"),
        string_maps=("data",),
        secrets=(("*",),),
        plural="secrets",
        wave=Wave.CONFIGURATION,
    ),
    ("", "Service"): KindTraits(
        keep=adjustments.keep_allocated_addresses,
        immutable=_spec("clusterIP"),
        tidy_update=adjustments.drop_fields_of_the_old_type,
        placeholders=(*_spec("clusterIP", "clusterIPs", "healthCheckNodePort"), ("spec", "ports", "*", "nodePort")),
        ready=readiness.service,
        wave=Wave.CONFIGURATION,
    ),
    ("", "ServiceAccount"): KindTraits(assigned=(("secrets",),), wave=Wave.POLICIES, needs_content=False),
    (ADMISSION, "MutatingAdmissionPolicyBinding"): KindTraits(wave=Wave.INTERCEPTORS),
    (ADMISSION, "MutatingWebhookConfiguration"): KindTraits(wave=Wave.INTERCEPTORS),
    (ADMISSION, "ValidatingAdmissionPolicyBinding"): KindTraits(wave=Wave.INTERCEPTORS),
    (ADMISSION, "ValidatingWebhookConfiguration"): KindTraits(wave=Wave.INTERCEPTORS),
    ("apiextensions.k8s.io", "CustomResourceDefinition"): KindTraits(
        ready=readiness.custom_resource_definition, wave=Wave.FOUNDATIONS, holds_data=True, defines_kinds=True
    ),
    ("apiregistration.k8s.io", "APIService"): KindTraits(
        ready=readiness.has_condition("Available"), wave=Wave.INTERCEPTORS, defines_kinds=True
    ),
    ("apps", "ControllerRevision"): KindTraits(
        keep=adjustments.keep_data_order, prepare=adjustments.sort_data, unpatchable="data"
    ),
    ("apps", "DaemonSet"): _workload(readiness.daemon_set),
    ("apps", "Deployment"): _workload(readiness.deployment),
    ("apps", "ReplicaSet"): _workload(readiness.replica_set),
    ("apps", "StatefulSet"): _workload(
        readiness.stateful_set, "serviceName", "podManagementPolicy", "volumeClaimTemplates"
    ),
    ("authentication.k8s.io", "TokenReview"): KindTraits(secrets=_spec("token"), plural="tokenreviews"),
    ("autoscaling", "HorizontalPodAutoscaler"): KindTraits(ready=readiness.autoscaler),
    ("batch", "Job"): KindTraits(
        assigned=_spec("selector"),
        immutable=(("spec", "completionMode"), ("spec", "template", "spec", "containers")),
        keep=adjustments.keep_job_labels,
        placeholders=(
            ("spec", "selector"),
            *(("metadata", "labels", key) for key in adjustments.JOB_LABELS),
            *((*adjustments.TEMPLATE_LABELS, key) for key in adjustments.JOB_LABELS),
        ),
        selectable_fields=lambda job: {"status.successful": dig(job, "status", "succeeded", default=0)},
        ready=readiness.job,
        removes_itself=readiness.is_removed_when_done,
        runs_pods=True,
    ),
    ("certificates.k8s.io", "CertificateSigningRequest"): KindTraits(
        assigned=_spec("username", "uid", "groups", "extra"), ready=readiness.certificate_signing_request
    ),
    ("certificates.k8s.io", "PodCertificateRequest"): KindTraits(ready=readiness.ends_with("Issued")),
    ("extensions", "DaemonSet"): _workload(readiness.daemon_set),
    ("extensions", "Deployment"): _workload(readiness.deployment),
    ("extensions", "ReplicaSet"): _workload(readiness.replica_set),
    ("flowcontrol.apiserver.k8s.io", "FlowSchema"): KindTraits(ready=readiness.has_condition("Dangling", "False")),
    ("lifecycle.k8s.io", "Eviction"): KindTraits(ready=readiness.ends_with("TargetEvicted")),
    ("lifecycle.k8s.io", "EvictionRequest"): KindTraits(ready=readiness.ends_with("TargetEvicted")),
    ("networking.k8s.io", "IngressClass"): KindTraits(wave=Wave.POLICIES),
    ("networking.k8s.io", "NetworkPolicy"): KindTraits(wave=Wave.POLICIES),
    ("networking.k8s.io", "ServiceCIDR"): KindTraits(ready=readiness.has_condition("Ready")),
    ("node.k8s.io", "RuntimeClass"): KindTraits(wave=Wave.POLICIES),
    ("policy", "PodDisruptionBudget"): KindTraits(ready=readiness.disruption_budget),
    (RBAC, "ClusterRole"): KindTraits(
        prepare=adjustments.drop_aggregated_rules, keep=adjustments.keep_aggregated_rules, wave=Wave.POLICIES
    ),
    (RBAC, "ClusterRoleBinding"): KindTraits(immutable=(("roleRef",),), wave=Wave.CONFIGURATION),
    (RBAC, "Role"): KindTraits(wave=Wave.POLICIES),
    (RBAC, "RoleBinding"): KindTraits(immutable=(("roleRef",),), wave=Wave.CONFIGURATION),
    ("resource.k8s.io", "DeviceTaintRule"): KindTraits(ready=readiness.unless("EvictionInProgress", status="True")),
    ("resource.k8s.io", "ResourcePoolStatusRequest"): KindTraits(ready=readiness.ends_with("Complete")),
    # A group has no condition until it has pods. Kubernetes 1.37 renamed the condition.
    ("scheduling.k8s.io", "PodGroup"): KindTraits(
        ready=readiness.unless("PodGroupScheduled", "PodGroupInitiallyScheduled", status="False")
    ),
    ("scheduling.k8s.io", "CompositePodGroup"): KindTraits(
        ready=readiness.unless("CompositePodGroupInitiallyScheduled", status="False")
    ),
    ("scheduling.k8s.io", "PriorityClass"): KindTraits(immutable=(("value",),), wave=Wave.POLICIES),
    ("storage.k8s.io", "StorageClass"): KindTraits(
        immutable=(("provisioner",), ("parameters",), ("reclaimPolicy",), ("volumeBindingMode",)), wave=Wave.POLICIES
    ),
    ("storage.k8s.io", "VolumeAttachment"): KindTraits(ready=readiness.volume_attachment),
    ("storagemigration.k8s.io", "StorageVersionMigration"): KindTraits(ready=readiness.ends_with("Succeeded")),
}
SECRET_PLURALS = frozenset(row.plural for row in KINDS.values() if row.secrets)


def traits_of(group: str, kind: str) -> KindTraits:
    return KINDS.get((group, kind), ORDINARY)


def traits_of_object(obj: Object) -> KindTraits:
    return traits_of(group_of(str(obj.get("apiVersion"))), str(obj.get("kind")))


def is_kept_by_helm(obj: Object) -> bool:
    return str(dig(obj, "metadata", "annotations", HELM_POLICY)).strip().lower() == "keep"
