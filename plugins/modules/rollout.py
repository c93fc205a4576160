#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: rollout
short_description: Restart, undo, pause or resume a rollout, or show its history
description:
  - Has the same outcome as C(kubectl rollout). A restart always changes, and so does an undo without O(to_revision).
options:
  kind:
    description: The workload's kind.
    type: str
    required: true
    choices: [Deployment, StatefulSet, DaemonSet]
  action:
    description: What to do. Only a Deployment can V(pause) and V(resume).
    type: str
    required: true
    choices: [restart, undo, pause, resume, history]
  to_revision:
    description: The revision that V(undo) goes to, instead of the one before the current.
    type: int
extends_documentation_fragment:
  - kube.api.about
  - kube.api.support.writes
  - kube.api.options.connection
  - kube.api.options.dry_run
  - kube.api.options.result
  - kube.api.options.namespace
  - kube.api.options.name
  - kube.api.options.manager
  - kube.api.options.wait
  - kube.api.options.wait_timeout
"""

EXAMPLES = r"""
- name: Restart a Deployment's pods
  kube.api.rollout:
    kind: Deployment
    namespace: shop
    name: web
    action: restart
    wait: true
"""

RETURN = r"""
resource:
  description: The object as the server last showed it.
  returned: success
  type: dict
revisions:
  description: Each revision's C(revision), C(change_cause) and C(images), oldest first.
  returned: for history
  type: list
  elements: dict
status:
  description: The server's code, reason and details.
  returned: when the server refuses
  type: dict
"""

from ..module_utils._module import Operation, run_module
from ..module_utils._option_groups import CONNECTION, DRY_RUN, MANAGER, NAME, NAMESPACE, RESULT, WAIT, WAIT_TIMEOUT
from ..module_utils._verbs.rollout import rollout

OPERATION = Operation(
    verb=rollout,
    argument_spec={
        **CONNECTION,
        **DRY_RUN,
        **RESULT,
        **NAMESPACE,
        **NAME,
        **MANAGER,
        **WAIT,
        **WAIT_TIMEOUT,
        "kind": {"type": "str", "required": True, "choices": ["Deployment", "StatefulSet", "DaemonSet"]},
        "action": {"type": "str", "required": True, "choices": ["restart", "undo", "pause", "resume", "history"]},
        "to_revision": {"type": "int"},
    },
)

if __name__ == "__main__":
    run_module(OPERATION)
