#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: pod_exec
short_description: Run a command in a container
description:
  - Like M(ansible.builtin.command), it always reports a change, fails on a non-zero exit code, and is skipped in a dry run.
  - No shell is involved, unless the command starts one.
requirements:
  - websocket-client
  - Kubernetes 1.30 or later
options:
  container:
    description: The container. Else the one that the C(kubectl.kubernetes.io/default-container) annotation names, or the first.
    type: str
  command:
    description: The program, then each of its arguments.
    type: list
    elements: str
    required: true
  stdin:
    description: Text for its input. No newline is added.
    type: str
extends_documentation_fragment:
  - kube.api.about
  - kube.api.support.skips
  - kube.api.options.connection
  - kube.api.options.dry_run
  - kube.api.options.namespace
  - kube.api.options.name
"""

EXAMPLES = r"""
- name: Count words in the container
  kube.api.pod_exec:
    namespace: shop
    name: toolbox
    command: [wc, -w]
    stdin: one two three
  register: counted
"""

RETURN = r"""
rc:
  description: The exit code.
  returned: when the command ran
  type: int
stdout:
  description: Its output. Bytes that are not UTF-8 are replaced.
  returned: when the command ran
  type: str
stderr:
  description: Its error output.
  returned: when the command ran
  type: str
stdout_lines:
  description: The lines of its output.
  returned: when the command ran
  type: list
  elements: str
stderr_lines:
  description: The lines of its error output.
  returned: when the command ran
  type: list
  elements: str
status:
  description: The server's code, reason and details.
  returned: when the server refuses
  type: dict
"""

from ..module_utils._module import Operation, run_module
from ..module_utils._option_groups import CONNECTION, DRY_RUN, NAME, NAMESPACE
from ..module_utils._verbs.pod_exec import pod_exec

OPERATION = Operation(
    verb=pod_exec,
    argument_spec={
        **CONNECTION,
        **DRY_RUN,
        **NAMESPACE,
        **NAME,
        "container": {"type": "str"},
        "command": {"type": "list", "elements": "str", "required": True},
        "stdin": {"type": "str"},
    },
)

if __name__ == "__main__":
    run_module(OPERATION)
