---
function: pod_copy.pod_copy
summary: Copy files and folders to or from a container
description:
  - Copies only what differs in content or mode, and deletes nothing. An interrupted copy fails, and leaves no file half written.
  - Nothing is ever written outside O(dest), whatever the pod sends. Links in a folder that comes from a pod are left out, with a warning.
requirements:
  - websocket-client
  - Kubernetes 1.30 or later
  - sh, tar, and either coreutils or BusyBox in the container
groups: [namespace, pod, container]
options:
  direction:
    is: Text
    required: true
    choices: [to_pod, from_pod]
    description: With V(to_pod), O(dest) is in the container. With V(from_pod), O(src) is. The path in the container must be absolute.
  src:
    is: Place
    required: true
    description: The file or folder to copy.
  dest:
    is: Text
    required: true
    description: The path of the copy. A file goes inside it if it is a folder or ends in a slash.
  decrypt:
    is: Flag
    default: true
    version_added: 0.2.0
    description: Send the plain content of local files that Vault has encrypted, as M(ansible.builtin.copy) does.
returns:
  pod:
    version_added: 0.3.0
    description: The name of the pod that was used.
    returned: when a pod was chosen
    type: str
  copied:
    description: The paths that were written, or in a dry run would be.
    returned: success
    type: list
    elements: str
examples: |
  - name: Copy a folder into the container
    kube.api.pod_copy:
      namespace: shop
      name: toolbox
      direction: to_pod
      src: manifests/
      dest: "{{ folder_in_pod }}"
