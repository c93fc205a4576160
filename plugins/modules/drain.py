#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: drain
short_description: Cordon, uncordon or drain a node
description:
  - Like C(kubectl drain), it cordons the node, refuses before any eviction if a pod would be lost, and waits until the pods have gone.
  - An eviction that a disruption budget holds back is retried until O(wait_timeout).
options:
  state:
    description: V(cordoned) only keeps new pods away.
    type: str
    default: drained
    choices: [cordoned, uncordoned, drained]
  ignore_daemonsets:
    description: Go on although DaemonSets have pods on the node. Those pods stay.
    type: bool
    default: false
  delete_emptydir_data:
    description: Also evict pods with emptyDir volumes, whose data is lost.
    type: bool
    default: false
  force:
    description: Also evict pods that no controller will replace.
    type: bool
    default: false
  disable_eviction:
    description: Delete the pods instead of evicting them, which ignores disruption budgets.
    type: bool
    default: false
  grace_period_seconds:
    description: How long each pod has to shut down. V(0) means at once. Without it, or below 0, each pod's own period counts.
    type: int
    aliases: [grace_period]
  pod_selector:
    description: Only pods with these labels. A selector string, a list of them, or a mapping.
    type: raw
  skip_wait_for_delete_timeout:
    description: Leave out pods whose deletion has been overdue for this many seconds.
    type: int
extends_documentation_fragment:
  - kube.api.about
  - kube.api.support.writes
  - kube.api.options.connection
  - kube.api.options.dry_run
  - kube.api.options.result
  - kube.api.options.name
  - kube.api.options.manager
  - kube.api.options.wait_timeout
"""

EXAMPLES = r"""
- name: Drain a node
  kube.api.drain:
    name: worker-1
    ignore_daemonsets: true

- name: Let it take pods again
  kube.api.drain:
    name: worker-1
    state: uncordoned
"""

RETURN = r"""
resource:
  description: The node.
  returned: success
  type: dict
evicted:
  description: The pods that were evicted, or in a dry run would be, as C(namespace/name).
  returned: always
  type: list
  elements: str
status:
  description: The server's code, reason and details.
  returned: when the server refuses
  type: dict
"""

from ..module_utils._module import Operation, run_module
from ..module_utils._option_groups import CONNECTION, DRY_RUN, MANAGER, NAME, RESULT, WAIT_TIMEOUT
from ..module_utils._verbs.drain import drain

OPERATION = Operation(
    verb=drain,
    argument_spec={
        **CONNECTION,
        **DRY_RUN,
        **RESULT,
        **NAME,
        **MANAGER,
        **WAIT_TIMEOUT,
        "state": {"type": "str", "default": "drained", "choices": ["cordoned", "uncordoned", "drained"]},
        "ignore_daemonsets": {"type": "bool", "default": False},
        "delete_emptydir_data": {"type": "bool", "default": False},
        "force": {"type": "bool", "default": False},
        "disable_eviction": {"type": "bool", "default": False},
        "grace_period_seconds": {"type": "int", "aliases": ["grace_period"]},
        "pod_selector": {"type": "raw"},
        "skip_wait_for_delete_timeout": {"type": "int"},
    },
    never_blank=("pod_selector",),
)

if __name__ == "__main__":
    run_module(OPERATION)
