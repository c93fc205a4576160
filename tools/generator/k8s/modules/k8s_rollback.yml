---
function: k8s.rollback.k8s_rollback
summary: Take Deployments, DaemonSets or StatefulSets back to their previous revision
version_added: 0.2.0
description:
  - Each run goes to the revision before the current one, so a second run undoes the first.
  - An object with no earlier revision draws a warning.
groups: [k8s_object, k8s_labels, k8s_fields]
returns:
  rollback_info:
    description: For each object C(changed), and after a rollback C(method), the patch as C(body), and the object as C(resources).
    returned: success
    type: list
    elements: dict
examples: |
  - name: Undo the last rollout (changes on every run)
    kube.api.k8s_rollback:
      api_version: apps/v1
      kind: Deployment
      namespace: shop
      name: web
