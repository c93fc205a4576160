---
function: k8s.taint.k8s_taint
summary: Add or remove a node's taints
version_added: 0.2.0
description:
  - A taint is known by its key and effect. One without an effect stands for all of its key.
groups: []
options:
  name: {is: AnyText, required: true, description: The node's name.}
  taints: {is: Mappings, required: true, description: "The taints, each with C(key), C(effect) and perhaps C(value)."}
  state: {is: Text, default: present, choices: [present, absent], description: Whether the node should have them.}
  replace: {is: Flag, default: false, description: "When a taint is added, remove all that are not listed."}
  namespace: {is: AnyText, description: "Accepted, so that C(module_defaults) may give it, and without effect."}
returns:
  result: {description: The node., returned: success, type: dict}
examples: |
  - name: Steer new pods away from a node
    kube.api.k8s_taint:
      name: worker-1
      taints:
        - key: example.com/noisy
          effect: PreferNoSchedule
