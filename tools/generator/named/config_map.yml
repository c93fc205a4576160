---
function: keys.config_map
operation: {removes_what_is_left_out: true}
summary: Create or update a ConfigMap from text and files
version_added: 0.2.0
description:
  - Makes a ConfigMap as C(kubectl create configmap) does, or updates it.
  - A key that an earlier run set, and this one leaves out, is removed, unless another task, host or loop item also writes the ConfigMap. Keys that other tools set stay.
groups: [result, namespace, name, keys]
returns:
  resource:
    description: The ConfigMap.
    returned: success
    type: dict
  checksum:
    description: A value that changes when the content does. Put it in a pod template's annotation, and the pods are replaced after each change.
    returned: success
    type: str
examples: |
  - name: Configure the shop
    kube.api.config_map:
      namespace: shop
      name: settings
      data:
        currency: EUR
      files:
        - manifests
    register: settings
