---
function: k8s.log.k8s_log
summary: Read the log of a pod
version_added: 0.2.0
description:
  - For a selector, or an object that has one, it reads the first pod that matches.
support: reads
groups: [k8s_object, k8s_labels]
options:
  kind: {is: AnyText, default: Pod, description: "A Pod, or a kind with a selector of pods, such as Deployment."}
  container: {is: AnyText, description: "The container. Else the pod's default container, or its first."}
  all_containers: {is: Flag, description: Join the logs of all its containers.}
  previous: {is: Flag, default: false, description: Read the log of the container's run before its last restart.}
  since_seconds: {is: AnyText, description: Only the lines of the last so many seconds.}
  tail_lines: {is: Count, description: Only this many lines from the end.}
returns:
  log: {description: The log., returned: success, type: str}
  log_lines: {description: "The log, split at each newline.", returned: success, type: list, elements: str}
examples: |
  - name: Read the end of a web pod's log
    kube.api.k8s_log:
      kind: Deployment
      namespace: shop
      name: web
      tail_lines: 20
    register: log
