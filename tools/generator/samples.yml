---
# A valid object of each kind, in the modules' option names. Each module's example is made from these, and the tests
# run those examples. `Kind API-VERSION` wins over `Kind`. The name is `web` unless given.
# `status` is used only by the status modules.

Pod:
  spec: &pod
    containers: [{name: web, image: "registry.example.com/web:1.0", resources: {requests: {cpu: 100m}}}]
  status: {phase: Pending, message: Waiting for its image}
PodTemplate:
  template: &template
    metadata: {labels: {app: web}}
    spec: *pod
Deployment:
  spec: &workload
    selector: &selector {matchLabels: {app: web}}
    template: *template
  status: &replicas {replicas: 1}
ReplicaSet: {spec: *workload, status: *replicas}
StatefulSet:
  spec: {<<: *workload, serviceName: web}
  status: *replicas
DaemonSet:
  spec: *workload
  status: {currentNumberScheduled: 1, desiredNumberScheduled: 1, numberMisscheduled: 0, numberReady: 1}
ReplicationController:
  spec: {template: *template}
  status: *replicas
ControllerRevision: {name: web-1, revision: 1, data: {image: "registry.example.com/web:1.0"}}
Job:
  name: migrate
  spec: &job
    template: {spec: {<<: *pod, restartPolicy: Never}}
  status: {active: 1}
CronJob:
  name: nightly
  spec: {schedule: 0 3 * * *, jobTemplate: {spec: *job}}
  status: {lastScheduleTime: "2026-01-31T03:00:00Z"}
HorizontalPodAutoscaler:
  spec: {maxReplicas: 5, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}
  status: {currentReplicas: 2, desiredReplicas: 3}
PodDisruptionBudget:
  spec: {minAvailable: 1, selector: *selector}
  status: {currentHealthy: 2, desiredHealthy: 1, disruptionsAllowed: 1, expectedPods: 2}

ConfigMap: {name: settings, data: {colour: blue}}
Secret: {name: database, string_data: {password: "{{ database_password }}"}}
ServiceAccount: {name: deployer, automount_service_account_token: false}
Namespace:
  name: staging
  status: {phase: Active, conditions: [&checked {type: Checked, status: "True", reason: Audit, message: All is well}]}
Node:
  name: worker-1
  spec: {taints: [{key: example.com/gpu, effect: NoSchedule}]}
  status: {capacity: {example.com/gpu: "2"}}
ComponentStatus: {name: etcd-0}
LimitRange: {name: defaults, spec: {limits: [{type: Container, defaultRequest: {cpu: 100m}}]}}
ResourceQuota:
  name: team
  spec: {hard: {count/jobs.example.com: "10"}}
  status: {hard: {count/jobs.example.com: "10"}, used: {count/jobs.example.com: "2"}}
Lease: {name: nightly, spec: {holderIdentity: runner-1, leaseDurationSeconds: 60}}
LeaseCandidate:
  name: runner-1
  spec: {leaseName: nightly, binaryVersion: 1.34.0, emulationVersion: 1.34.0, strategy: OldestEmulationVersion}
Event v1:
  name: web.deployed
  involved_object: &regarding {kind: Deployment, namespace: shop, name: web}
  reason: Deployed
  event_message: Version 1.0 is live
Event:
  name: web.deployed
  regarding: *regarding
  event_time: "2026-01-31T12:00:00.000000Z"
  type: Normal
  action: Deploy
  reason: Deployed
  reporting_controller: example.com/ansible
  reporting_instance: runner-1

Service:
  spec: {selector: {app: web}, ports: [{port: 80}]}
  status: {conditions: [&observed {<<: *checked, lastTransitionTime: "2026-01-31T12:00:00Z"}]}
Endpoints: {subsets: []}
EndpointSlice: {address_type: FQDN, endpoints: [{addresses: [web.localhost]}], ports: [{port: 8080}]}
Ingress:
  spec: {defaultBackend: {service: {name: web, port: {number: 80}}}}
  status: &balanced {loadBalancer: {ingress: [{hostname: web.example.com}]}}
Ingress extensions/v1beta1: &old_ingress
  spec: {backend: {serviceName: web, servicePort: 80}}
  status: *balanced
Ingress networking.k8s.io/v1beta1: *old_ingress
IngressClass: {name: public, spec: {controller: example.com/ingress}}
NetworkPolicy: {spec: {podSelector: *selector, policyTypes: [Ingress]}}
IPAddress: {name: 127.97.0.10, spec: {parentRef: {group: example.com, resource: gateways, namespace: shop, name: web}}}
ServiceCIDR: {name: extra, spec: {cidrs: [127.98.0.0/24]}, status: &conditions {conditions: [*observed]}}

PersistentVolume:
  name: archive
  spec: {capacity: &size {storage: 1Gi}, accessModes: [ReadWriteOnce], hostPath: {path: /srv/archive}}
  status: {phase: Available}
PersistentVolumeClaim:
  name: uploads
  spec: {accessModes: [ReadWriteOnce], resources: {requests: *size}}
  status: {phase: Bound, capacity: *size}
StorageClass: {name: fast, provisioner: disk.example.com, parameters: {type: ssd}}
VolumeAttributesClass: {name: fast, driver_name: disk.example.com, parameters: {iops: "3000"}}
CSIDriver: {name: disk.example.com, spec: {attachRequired: false}}
CSINode:
  name: worker-1
  spec: {drivers: [{name: disk.example.com, nodeID: worker-1}]}
  status: {storageHealth: [{name: disk.example.com}]}
CSIStorageCapacity: {name: zone-a, storage_class_name: fast, capacity: 100Gi}
VolumeAttachment:
  name: archive-worker-1
  spec: {attacher: disk.example.com, nodeName: worker-1, source: {persistentVolumeName: archive}}
  status: {attached: true}

Role: &role {name: reader, rules: [{apiGroups: [""], resources: [pods], verbs: [get, list]}]}
ClusterRole: *role
RoleBinding: &binding
  name: readers
  role_ref: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
  subjects: [{kind: Group, name: developers}]
ClusterRoleBinding: *binding
TokenReview: {spec: {token: "{{ presented_token }}"}}
SelfSubjectReview: {}
SelfSubjectRulesReview: {spec: {namespace: shop}}
SelfSubjectAccessReview: {spec: {resourceAttributes: &access {namespace: shop, verb: delete, resource: pods}}}
SubjectAccessReview: &review {spec: {user: release-bot, resourceAttributes: *access}}
LocalSubjectAccessReview: *review
CertificateSigningRequest:
  name: release-bot
  spec: {request: "{{ request_base64 }}", signerName: example.com/clients, usages: [client auth]}
  status: {certificate: "{{ certificate_base64 }}"}
CertificateSigningRequest certificates.k8s.io/v1beta1:
  name: release-bot
  spec: {request: "{{ request_base64 }}", usages: [client auth]}
  status: {certificate: "{{ certificate_base64 }}"}
ClusterTrustBundle: {name: company, spec: {trustBundle: "{{ ca_pem }}"}}
PodCertificateRequest:
  spec:
    <<: &pod_identity
      signerName: example.com/pods
      podName: web
      podUID: "{{ pod_uid }}"
      serviceAccountName: default
      serviceAccountUID: "{{ service_account_uid }}"
      nodeName: worker-1
      nodeUID: "{{ node_uid }}"
    stubPKCS10Request: "{{ request_der_base64 }}"
  status: &denied {conditions: [{<<: *observed, type: Denied, message: Not allowed}]}
PodCertificateRequest certificates.k8s.io/v1alpha1:
  spec: {<<: *pod_identity, pkixPublicKey: "{{ public_key_base64 }}", proofOfPossession: "{{ proof_base64 }}"}
  status: *denied
PodSecurityPolicy:
  name: unprivileged
  spec: {privileged: false, runAsUser: &any {rule: RunAsAny}, seLinux: *any, fsGroup: *any, supplementalGroups: *any}

MutatingWebhookConfiguration: &webhooks
  name: widgets
  webhooks:
    - name: widgets.example.com
      clientConfig: {url: "https://127.0.0.1:8443/admit"}
      rules: [&widgets {apiGroups: [example.com], apiVersions: [v1], operations: [CREATE], resources: [widgets]}]
      admissionReviewVersions: [v1beta1]
      sideEffects: None
ValidatingWebhookConfiguration: *webhooks
ValidatingAdmissionPolicy:
  name: widgets
  spec: {matchConstraints: {resourceRules: [*widgets]}, validations: [{expression: has(object.spec)}]}
  status: *conditions
ValidatingAdmissionPolicyBinding: {name: widgets, spec: {policyName: widgets, validationActions: [Deny]}}
MutatingAdmissionPolicy:
  name: widgets
  spec:
    matchConstraints: {resourceRules: [*widgets]}
    reinvocationPolicy: Never
    mutations: [{patchType: JSONPatch, jsonPatch: {expression: '[JSONPatch{op: "add", path: "/spec/size", value: 1}]'}}]
MutatingAdmissionPolicyBinding: {name: widgets, spec: {policyName: widgets}}
CustomResourceDefinition:
  name: widgets.example.com
  spec:
    <<: &names {group: example.com, scope: Namespaced, names: {kind: Widget, plural: widgets}}
    versions:
      - {name: v1, served: true, storage: true,
         schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
  status: &established
    acceptedNames: {kind: Widget, listKind: WidgetList, plural: widgets, singular: widget}
    storedVersions: [v1]
    conditions:
      - {<<: *observed, type: NamesAccepted, reason: NoConflicts, message: no conflicts found}
      - {<<: *observed, type: Established}
CustomResourceDefinition apiextensions.k8s.io/v1beta1:
  name: widgets.example.com
  spec: {<<: *names, version: v1}
  status: *established
APIService:
  name: v1.metrics.example.com
  spec: {group: metrics.example.com, version: v1, groupPriorityMinimum: 100, versionPriority: 10}
  status:
    conditions: [{<<: *observed, type: Available, reason: Local, message: Local APIServices are always available}]
AuditSink:
  name: archive
  spec: {policy: {level: None}, webhook: {clientConfig: {url: "https://127.0.0.1:8443/audit"}}}
FlowSchema:
  name: batch
  spec: {priorityLevelConfiguration: {name: workload-low}, matchingPrecedence: 8000}
  status:
    conditions:
      # Word for word as the server has it, or it would write it again.
      - {<<: *observed, type: Dangling, status: "False", reason: Found,
         message: This FlowSchema references the PriorityLevelConfiguration object named "workload-low" and it exists}
      - *observed
PriorityLevelConfiguration:
  name: batch
  spec: {type: Limited, limited: {nominalConcurrencyShares: 5, limitResponse: {type: Reject}}}
  status: *conditions
StorageVersion:
  name: example.com.widgets
  spec: {}
  status:
    commonEncodingVersion: v1
    storageVersions: [{apiServerID: server-1, encodingVersion: v1, decodableVersions: [v1], servedVersions: [v1]}]
StorageVersionMigration:
  name: widgets
  spec: {resource: {group: example.com, resource: widgets}}
  status: &migrating {resourceVersion: "1000"}
StorageVersionMigration storagemigration.k8s.io/v1alpha1:
  name: widgets
  spec: {resource: {group: example.com, version: v1, resource: widgets}}
  status: *migrating

PriorityClass: {name: important, value: 1000, description: For services that customers see}
RuntimeClass: {name: sandboxed, handler: runsc}
RuntimeClass node.k8s.io/v1alpha1: {name: sandboxed, spec: {runtimeHandler: runsc}}
PodPreset: {spec: {selector: *selector, env: [{name: TZ, value: UTC}]}}
Workload:
  name: training
  spec: {podGroupTemplates: [{name: workers, schedulingPolicy: &gang {gang: {minCount: 4}}}]}
Workload scheduling.k8s.io/v1alpha1: {name: training, spec: {podGroups: [{name: workers, policy: *gang}]}}
PodGroup:
  name: training-workers
  spec: {workloadRef: {workloadName: training, templateName: workers}, schedulingPolicy: *gang}
  status: *conditions
CompositePodGroup:
  name: training-all
  spec: {workloadRef: {workloadName: training, templateName: all}, schedulingPolicy: {gang: {minGroupCount: 2}}}
  status: *conditions
EvictionRequest:
  spec: {target: &evicted {pod: {name: web, uid: "{{ pod_uid }}"}}, requester: example.com/maintenance, intent: Eviction}
  status: *conditions
Eviction: {spec: {target: *evicted}, status: *conditions}
PodGroup scheduling.k8s.io/v1alpha2:
  name: training-workers
  spec:
    podGroupTemplateRef: {workload: {workloadName: training, podGroupTemplateName: workers}}
    schedulingPolicy: *gang
  status: *conditions

DeviceClass: {name: gpu, spec: {selectors: [{cel: {expression: device.driver == "gpu.example.com"}}]}}
DeviceTaintRule:
  name: overheated
  spec:
    deviceSelector: {driver: gpu.example.com}
    taint: {key: example.com/overheated, effect: NoSchedule, timeAdded: "2026-01-31T12:00:00Z"}
  status: *conditions
ResourceClaim:
  name: gpu
  spec: &claim {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu}}]}}
  status: &allocated
    allocation: {devices: {results: [{request: gpu, driver: gpu.example.com, pool: worker-1, device: gpu-0}]}}
ResourceClaim resource.k8s.io/v1beta1:
  name: gpu
  spec: &old_claim {devices: {requests: [{name: gpu, deviceClassName: gpu}]}}
  status: *allocated
ResourceClaimTemplate: {name: gpu, spec: {spec: *claim}}
ResourceClaimTemplate resource.k8s.io/v1beta1: {name: gpu, spec: {spec: *old_claim}}
ResourceSlice:
  name: worker-1-gpus
  spec: {driver: gpu.example.com, nodeName: worker-1, pool: {name: worker-1, generation: 1, resourceSliceCount: 1}}
ResourcePoolStatusRequest: {name: gpus, spec: {driver: gpu.example.com}, status: {poolCount: 0}}

# What the other subresources are given.
/approval: {status: {conditions: [{type: Approved, status: "True", reason: Reviewed}]}}
/approval certificates.k8s.io/v1beta1: {status: {conditions: [{type: Approved, reason: Reviewed}]}}
/binding: &bound {target: {kind: Node, name: worker-1}}
Binding: *bound
/ephemeralcontainers: {spec: {ephemeralContainers: [{name: debugger, image: "registry.example.com/tools:1.0"}]}}
/eviction: {delete_options: {gracePeriodSeconds: 30}}
/finalize: {spec: {finalizers: [kubernetes, example.com/archive]}}
/log: {tail_lines: 20}
/resize: {spec: {containers: [{name: web, resources: {requests: {cpu: 200m}}}]}}
/rollback: {rollback_to: {revision: 2}}
/scale: {spec: {replicas: 3}}
/token: {spec: {expirationSeconds: 600}}
