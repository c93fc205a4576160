---
# The removed API versions of the Puppet tasks. Later removals follow from the catalogs.
# The first row that names an operation's version and kind counts.
#   successor   the version that serves the kind today
#   difference  why the same body would mean something else there. Reads, lists and deletions reach the same objects
#               and are still sent there, as are the subresources under safe_parts. Other writes fail.
#   translate   a function in module_utils/_cluster/retirement.py that makes a body safe, or refuses it
# Several of these versions orphaned dependents on deletion. That is no difference to us: we always send a policy.

- {version: admissionregistration.k8s.io/v1beta1, removed_in: "1.22", successor: admissionregistration.k8s.io/v1,
   difference: "failurePolicy, matchPolicy and timeoutSeconds have stricter defaults, and two more fields are required"}
- {version: apiextensions.k8s.io/v1beta1, removed_in: "1.22", successor: apiextensions.k8s.io/v1,
   difference: "version, validation and subresources have moved, and unknown fields are pruned"}
- {version: apiregistration.k8s.io/v1beta1, removed_in: "1.22", successor: apiregistration.k8s.io/v1}

- {version: apps/v1beta1, kinds: [Deployment], removed_in: "1.16", successor: apps/v1, safe_parts: [scale, status],
   difference: "the selector is required and fixed, the history limit has another default, and rollbackTo is gone"}
- {version: apps/v1beta1, kinds: [StatefulSet], removed_in: "1.16", successor: apps/v1, safe_parts: [scale, status],
   difference: &rolls "the default strategy is RollingUpdate, which restarts pods, and the selector is required"}
- {version: apps/v1beta1, removed_in: "1.16", successor: apps/v1}
- {version: apps/v1beta2, removed_in: "1.16", successor: apps/v1}

- {version: auditregistration.k8s.io/v1alpha1, removed_in: "1.19"}
- {version: authentication.k8s.io/v1beta1, removed_in: "1.22", successor: authentication.k8s.io/v1}
- {version: authorization.k8s.io/v1beta1, kinds: [LocalSubjectAccessReview, SubjectAccessReview], removed_in: "1.22",
   successor: authorization.k8s.io/v1, translate: rename_group}
- {version: authorization.k8s.io/v1beta1, removed_in: "1.22", successor: authorization.k8s.io/v1}
- {version: autoscaling/v2beta1, removed_in: "1.25", successor: autoscaling/v2,
   difference: metrics have another structure}
- {version: autoscaling/v2beta2, removed_in: "1.26", successor: autoscaling/v2}
- {version: batch/v1beta1, removed_in: "1.25", successor: batch/v1}
- {version: batch/v2alpha1, removed_in: "1.21", successor: batch/v1}
- {version: certificates.k8s.io/v1beta1, removed_in: "1.22", successor: certificates.k8s.io/v1,
   difference: "signerName, usages and each condition's status are required"}
- {version: coordination.k8s.io/v1beta1, removed_in: "1.22", successor: coordination.k8s.io/v1}
- {version: events.k8s.io/v1beta1, removed_in: "1.25", successor: events.k8s.io/v1,
   difference: "eventTime, type and several more fields are required"}

- {version: extensions/v1beta1, kinds: [DaemonSet], removed_in: "1.16", successor: apps/v1, safe_parts: [status],
   difference: *rolls}
- {version: extensions/v1beta1, kinds: [Deployment], removed_in: "1.16", successor: apps/v1, safe_parts: [scale, status],
   difference: "the selector is required and fixed, and surge, history limit and progress deadline have other defaults"}
- {version: extensions/v1beta1, kinds: [ReplicaSet], removed_in: "1.16", successor: apps/v1}
- {version: extensions/v1beta1, kinds: [ReplicationController], removed_in: "1.16", successor: v1}
- {version: extensions/v1beta1, kinds: [NetworkPolicy], removed_in: "1.16", successor: networking.k8s.io/v1}
- {version: extensions/v1beta1, kinds: [PodSecurityPolicy], removed_in: "1.16"}
- {version: extensions/v1beta1, removed_in: "1.22", successor: networking.k8s.io/v1,
   difference: &backends "backends have another structure, and pathType is required"}
- {version: networking.k8s.io/v1beta1, removed_in: "1.22", successor: networking.k8s.io/v1, difference: *backends}

- {version: node.k8s.io/v1alpha1, removed_in: "1.24", successor: node.k8s.io/v1,
   difference: the handler has moved out of spec}
- {version: node.k8s.io/v1beta1, removed_in: "1.25", successor: node.k8s.io/v1}
- {version: policy/v1beta1, kinds: [PodSecurityPolicy], removed_in: "1.25"}
- {version: policy/v1beta1, removed_in: "1.25", successor: policy/v1, translate: refuse_empty_selector}
- {version: rbac.authorization.k8s.io/v1alpha1, kinds: [ClusterRoleBinding, RoleBinding], removed_in: "1.23",
   successor: rbac.authorization.k8s.io/v1,
   difference: "subjects have an apiGroup, and the user * no longer stands for everyone"}
- {version: rbac.authorization.k8s.io/v1alpha1, removed_in: "1.23", successor: rbac.authorization.k8s.io/v1}
- {version: rbac.authorization.k8s.io/v1beta1, removed_in: "1.22", successor: rbac.authorization.k8s.io/v1}
- {version: scheduling.k8s.io/v1alpha1, removed_in: "1.23", successor: scheduling.k8s.io/v1}
- {version: scheduling.k8s.io/v1beta1, removed_in: "1.22", successor: scheduling.k8s.io/v1}
- {version: settings.k8s.io/v1alpha1, removed_in: "1.20"}
- {version: storage.k8s.io/v1alpha1, removed_in: "1.23", successor: storage.k8s.io/v1}
- {version: storage.k8s.io/v1beta1, removed_in: "1.22", successor: storage.k8s.io/v1}
