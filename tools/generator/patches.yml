---
# A typical patch of the object in samples.yml, for the patch modules' examples. `Kind API-VERSION` wins over `Kind`.
# A kind whose content cannot change, or rarely does, is left out. Its example adds a label.
# A subresource is patched with its sample, unless `Kind/subresource` stands here.

# The server dates a condition that has no time. Only an apply keeps the stored date, and so is no change the second time.
CertificateSigningRequest/approval:
  title: Approve the request
  patch_type: apply
  field_manager: approver
  status: {conditions: [{type: Approved, status: "True", reason: Reviewed}]}

Pod:
  title: Change a container's image
  spec: &image
    containers: [{name: web, image: "registry.example.com/web:1.1"}]
PodTemplate: {title: Change a container's image, template: {spec: *image}}
Deployment: &new_image
  title: Roll out a new image
  spec: {template: {spec: *image}}
StatefulSet: *new_image
DaemonSet: *new_image
ReplicaSet: &slower {title: Count a pod as available only after ten seconds, spec: {minReadySeconds: 10}}
ReplicationController: *slower
Job: {title: Let two pods work at once, spec: {parallelism: 2}}
CronJob: {title: Suspend the schedule, spec: {suspend: true}}
HorizontalPodAutoscaler: {title: Allow more replicas, spec: {maxReplicas: 10}}
PodDisruptionBudget: {title: Keep two pods available, spec: {minAvailable: 2}}

ConfigMap: {title: Change one key, data: {colour: green}}
Secret: {title: Add one key, string_data: {user: shop}}
ServiceAccount: {title: Give its pods a login for pulling images, image_pull_secrets: [{name: registry}]}
Namespace: {title: Enforce the baseline Pod Security Standard, metadata: {labels: {pod-security.kubernetes.io/enforce: baseline}}}
Node: {title: Keep new pods away, spec: {unschedulable: true}}
LimitRange: {title: Raise the default request, spec: {limits: [{type: Container, defaultRequest: {cpu: 200m}}]}}
ResourceQuota: {title: Limit the number of pods, spec: {hard: {pods: "50"}}}
Lease: {title: Make it last longer, spec: {leaseDurationSeconds: 120}}
LeaseCandidate: {title: Announce a newer version, spec: {binaryVersion: 1.34.1}}
Event v1: {title: Count a recurrence, count: 2}

Service: {title: Send traffic to the new pods, spec: {selector: {track: green}}}
EndpointSlice: {title: Change the port, ports: [{port: 9090}]}
Ingress: {title: Serve a host over TLS, spec: {tls: [{hosts: [shop.example.com], secretName: shop-tls}]}}
IngressClass: {title: Make it the default, metadata: {annotations: {ingressclass.kubernetes.io/is-default-class: "true"}}}
NetworkPolicy: {title: Let the gateway's pods in, spec: {ingress: [{from: [{podSelector: {matchLabels: {app: gateway}}}]}]}}

PersistentVolume: {title: Let it be mounted by many nodes, spec: {accessModes: [ReadWriteMany]}}
PersistentVolumeClaim: {title: Mark it for backups, metadata: {annotations: {example.com/backup: nightly}}}
StorageClass: {title: Let its volumes grow, allow_volume_expansion: true}
CSIDriver storage.k8s.io/v1: {title: Have the scheduler heed its free capacity, spec: {storageCapacity: true}}
CSIStorageCapacity: {title: Report less free storage, capacity: 80Gi}

Role: &rules {title: Replace the rules, rules: [{apiGroups: [""], resources: [pods, pods/log], verbs: [get, list, watch]}]}
ClusterRole: *rules
RoleBinding: &subjects {title: Replace the subjects, subjects: [{kind: Group, name: developers}, {kind: Group, name: testers}]}
ClusterRoleBinding: *subjects
PodSecurityPolicy: {title: Forbid writing to the root file system, spec: {readOnlyRootFilesystem: true}}

MutatingWebhookConfiguration: &timeout {title: Give a webhook less time, webhooks: [{name: widgets.example.com, timeoutSeconds: 5}]}
ValidatingWebhookConfiguration: *timeout
ValidatingAdmissionPolicy: &lenient {title: Let requests pass when it cannot be evaluated, spec: {failurePolicy: Ignore}}
MutatingAdmissionPolicy: *lenient
ValidatingAdmissionPolicyBinding: {title: Warn instead of denying, spec: {validationActions: [Warn]}}
MutatingAdmissionPolicyBinding: {title: Limit it to some namespaces, spec: {matchResources: {namespaceSelector: {matchLabels: {team: shop}}}}}
CustomResourceDefinition: {title: Keep it when its Helm release goes, metadata: {annotations: {helm.sh/resource-policy: keep}}}
APIService: {title: Prefer this version, spec: {versionPriority: 20}}
AuditSink: {title: Record the metadata of requests, spec: {policy: {level: Metadata, stages: [ResponseComplete]}}}
FlowSchema: {title: Have it match earlier, spec: {matchingPrecedence: 7000}}
PriorityLevelConfiguration: {title: Give it a larger share, spec: {limited: {nominalConcurrencyShares: 10}}}

PriorityClass: {title: Say when to use it, description: Only for the checkout}
RuntimeClass node.k8s.io/v1: {title: Limit it to the nodes that have the runtime, scheduling: {nodeSelector: {example.com/sandbox: "true"}}}
PodPreset: {title: Change the time zone, spec: {env: [{name: TZ, value: Europe/Berlin}]}}
DeviceClass: {title: Select other devices, spec: {selectors: [{cel: {expression: device.driver == "tpu.example.com"}}]}}
DeviceTaintRule: {title: Say how hot it is, spec: {taint: {value: critical}}}
ResourceSlice: {title: Announce a new generation of the pool, spec: {pool: {generation: 2}}}
