---
function: k8s.scale.k8s_scale
summary: Set the replicas of workloads, or the parallelism of Jobs
version_added: 0.2.0
description:
  - Without a name, it scales all objects of the kind that meet O(label_selectors). With neither, it fails.
groups: [k8s_object, k8s_definition, k8s_labels, log_lines]
options:
  replicas: {is: Count, required: true, description: The number that is wanted.}
  current_replicas: {is: Count, description: "Scale only an object that has this many, and warn of any other."}
  resource_version: {is: AnyText, description: "Scale only an object of this version, and warn of any other."}
  wait: {is: Flag, default: true, description: Wait until a Deployment or StatefulSet that was scaled is ready.}
  wait_timeout: {is: Count, default: 20, description: The seconds after which waiting for one object fails.}
  wait_sleep: {is: Seconds, default: 5, description: "Accepted, and without effect. The object is watched, not polled."}
  continue_on_error: {is: Flag, default: false, description: "Of several objects, pass over those that cannot be scaled."}
returns:
  result: {description: The object., returned: for one object, type: dict}
  duration: {description: The seconds of waiting., returned: with O(wait), type: int}
  results: {description: "C(changed), C(result) and C(duration) for each.", returned: for several objects, type: list, elements: dict}
  errors: {description: Why objects were passed over., returned: with O(continue_on_error), type: list, elements: dict}
examples: |
  - name: Run two web pods
    kube.api.k8s_scale:
      kind: Deployment
      namespace: shop
      name: web
      replicas: 2
