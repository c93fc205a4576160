#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: wait
short_description: Wait for objects
description:
  - Watches until the objects are ready or absent, have a condition, or have given values. It is skipped in a dry run.
  - A failed Job or a stalled rollout fails at once. A timeout says what was still missing.
options:
  name:
    description: The object's name. Give this or O(label_selector).
    type: str
  label_selector:
    description: Wait for all objects with these labels. Unless they are to be absent, there must be at least one.
    type: raw
  state:
    description: What to wait for, if neither O(condition) nor O(fields) is given. V(ready) unless you say otherwise.
    type: str
    choices: [ready, absent]
  condition:
    description: A status condition, as V(Type) or V(Type=Status).
    type: str
  fields:
    description: Paths such as C(status.phase), C(spec.ports[0].port) or C(metadata.labels['a.b/c']), each with its value.
    type: dict
extends_documentation_fragment:
  - kube.api.about
  - kube.api.support.skips
  - kube.api.options.connection
  - kube.api.options.dry_run
  - kube.api.options.result
  - kube.api.options.any_kind
  - kube.api.options.namespace
  - kube.api.options.wait_timeout
"""

EXAMPLES = r"""
- name: Wait for a Deployment to roll out
  kube.api.wait:
    api_version: apps/v1
    kind: Deployment
    namespace: shop
    name: web

- name: Wait for its pods to run
  kube.api.wait:
    api_version: v1
    kind: Pod
    namespace: shop
    label_selector: app=web
    fields:
      status.phase: Running
"""

RETURN = r"""
resource:
  description: The named object, once the wait is over.
  returned: success
  type: dict
resources:
  description: All the objects that were waited for.
  returned: success
  type: list
  elements: dict
status:
  description: The server's code, reason and details.
  returned: when the server refuses
  type: dict
"""

from ..module_utils._module import Operation, run_module
from ..module_utils._option_groups import ANY_KIND, CONNECTION, DRY_RUN, NAMESPACE, RESULT, WAIT_TIMEOUT
from ..module_utils._verbs.wait import wait

OPERATION = Operation(
    verb=wait,
    argument_spec={
        **CONNECTION,
        **DRY_RUN,
        **RESULT,
        **ANY_KIND,
        **NAMESPACE,
        **WAIT_TIMEOUT,
        "name": {"type": "str"},
        "label_selector": {"type": "raw"},
        "state": {"type": "str", "choices": ["ready", "absent"]},
        "condition": {"type": "str"},
        "fields": {"type": "dict"},
    },
)

if __name__ == "__main__":
    run_module(OPERATION)
