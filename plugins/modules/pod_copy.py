#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: pod_copy
short_description: Copy files and folders to or from a container
description:
  - Copies only what differs, and deletes nothing.
  - Nothing is ever written outside O(dest), whatever the pod sends. Links in a folder that comes from a pod are left out, with a warning.
requirements:
  - websocket-client
  - Kubernetes 1.30 or later
  - tar and test in the container
options:
  container:
    description: The container. Else the one that the C(kubectl.kubernetes.io/default-container) annotation names, or the first.
    type: str
  direction:
    description: Whether O(dest) or O(src) is in the pod. That path must be absolute.
    type: str
    required: true
    choices: [to_pod, from_pod]
  src:
    description: A file or a folder.
    type: str
    required: true
  dest:
    description: The path of the copy. A file goes inside it if it is a folder or ends in a slash.
    type: str
    required: true
extends_documentation_fragment:
  - kube.api.about
  - kube.api.support.writes
  - kube.api.options.connection
  - kube.api.options.dry_run
  - kube.api.options.namespace
  - kube.api.options.name
"""

EXAMPLES = r"""
- name: Copy a folder into the container
  kube.api.pod_copy:
    namespace: shop
    name: toolbox
    direction: to_pod
    src: manifests/
    dest: "{{ folder_in_pod }}"
"""

RETURN = r"""
copied:
  description: The paths that were written, or in a dry run would be.
  returned: success
  type: list
  elements: str
status:
  description: The server's code, reason and details.
  returned: when the server refuses
  type: dict
"""

from ..module_utils._module import Operation, run_module
from ..module_utils._option_groups import CONNECTION, DRY_RUN, NAME, NAMESPACE
from ..module_utils._verbs.pod_copy import pod_copy

OPERATION = Operation(
    verb=pod_copy,
    argument_spec={
        **CONNECTION,
        **DRY_RUN,
        **NAMESPACE,
        **NAME,
        "container": {"type": "str"},
        "direction": {"type": "str", "required": True, "choices": ["to_pod", "from_pod"]},
        "src": {"type": "str", "required": True},
        "dest": {"type": "str", "required": True},
    },
)

if __name__ == "__main__":
    run_module(OPERATION)
