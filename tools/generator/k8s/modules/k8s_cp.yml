---
function: k8s.containers.k8s_cp
summary: Copy files and folders to or from a container
version_added: 0.2.0
description:
  - What is copied goes inside a destination that is a folder. Only files that differ are written.
requirements:
  - websocket-client
  - Kubernetes 1.30 or later
  - sh, tar, and coreutils or BusyBox in the container
support: predicts
groups: [k8s_pod]
options:
  state: {is: Text, default: to_pod, choices: [to_pod, from_pod], description: The direction.}
  remote_path: {is: AnyText, required: true, description: The path in the container.}
  local_path: {is: File, description: The path where the task runs.}
  content: {is: AnyText, description: "The text of the file to write in the container, instead of O(local_path)."}
  no_preserve: {is: Flag, default: false, description: "Give the copies to the container's user, and let no one else write them."}
  copy_timeout: {is: Seconds, default: 300, version_added: 0.3.0, description: "With O(state=to_pod), the seconds that sending and unpacking the files may take."}
returns:
  result: {description: "What was done, in words.", returned: success, type: str}
examples: |
  - name: Write a file in a container
    kube.api.k8s_cp:
      namespace: shop
      pod: toolbox
      content: Back at noon
      remote_path: "{{ folder_in_pod }}/notice.txt"
