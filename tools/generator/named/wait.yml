---
function: wait.wait
summary: Wait for objects
description:
  - Watches until the objects are ready or absent, have a condition, or have given values. It is skipped in a dry run.
  - A failed Job or a stalled rollout fails at once. A timeout says what was still missing.
  - A custom kind whose CRD has not arrived yet is waited for too.
support: skips
groups: [result, any_kind, namespace, wait_timeout, log_lines]
options:
  name:
    is: Text
    never_blank: true
    description: The object's name. Give this or O(label_selector).
  label_selector:
    is: LabelSelector
    description: Wait for all objects with these labels. Unless they are to be absent, there must be at least one.
  state:
    is: Text
    choices: [ready, absent]
    description: What to wait for, if neither O(condition) nor O(fields) is given. By default V(ready).
  condition:
    is: Condition
    description: Wait for this condition of the status, such as V(Available) or V(Ready=False).
  fields:
    is: Mapping
    description: Wait until these fields have these values. Each key is a path, such as C(status.phase), C(spec.ports[0].port) or C(metadata.labels['a.b/c']).
returns:
  resource:
    description: The named object, once the wait is over.
    returned: success
    type: dict
  resources:
    description: All the objects that were waited for.
    returned: success
    type: list
    elements: dict
examples: |
  - name: Wait for a Deployment to roll out
    kube.api.wait:
      kind: Deployment
      namespace: shop
      name: web

  - name: Wait for its pods to run
    kube.api.wait:
      kind: Pod
      namespace: shop
      label_selector: app=web
      fields:
        status.phase: Running
