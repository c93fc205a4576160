#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: apply
short_description: Apply or remove manifests
description:
  - Sends many objects by server-side apply. Each document is the whole object, so what an earlier apply set and this one leaves out is removed.
  - All input is read and checked before the first write. Namespaces and CRDs go first, and independent objects go side by side.
options:
  src:
    description: Files, or folders whose C(.yaml), C(.yml) and C(.json) files are read.
    type: list
    elements: path
  recursive:
    description: Also read the subfolders of O(src).
    type: bool
    default: false
  definition:
    description: The objects themselves, as JSON or YAML text, a mapping, or a list of those.
    type: raw
  state:
    description: V(absent) deletes the objects, in the reverse order.
    type: str
    default: present
    choices: [present, absent]
  force:
    description: Take fields that another manager owns. Those that only this collection's other modules own are taken anyway.
    type: bool
    default: false
  field_manager:
    description: The name under which the server records the fields.
    type: str
    default: ansible-apply
  field_validation:
    description: What the server does about a field that it does not know.
    type: str
    default: Strict
    choices: [Strict, Warn, Ignore]
  apply_set:
    description:
      - A name for these objects. What an earlier run applied under it, and is no longer listed, is deleted.
      - That never happens after a failure or on empty input. The record is a ConfigMap in the task's namespace.
    type: str
extends_documentation_fragment:
  - kube.api.about
  - kube.api.support.writes
  - kube.api.options.connection
  - kube.api.options.dry_run
  - kube.api.options.namespace
  - kube.api.options.wait
  - kube.api.options.wait_timeout
"""

EXAMPLES = r"""
- name: Install everything in a folder, and delete what has left it
  kube.api.apply:
    src: manifests/
    namespace: shop
    apply_set: shop
    wait: true

- name: Apply one object
  kube.api.apply:
    namespace: shop
    definition:
      apiVersion: v1
      kind: ConfigMap
      metadata:
        name: settings
      data:
        colour: blue
"""

RETURN = r"""
objects:
  description: For each object its C(api_version), C(kind), C(namespace), C(name) and C(action), which is V(created), V(configured), V(unchanged), V(deleted) or V(absent).
  returned: always, for the objects that were reached
  type: list
  elements: dict
status:
  description: The server's code, reason and details.
  returned: when the server refuses
  type: dict
"""

from ..module_utils._module import Operation, run_module
from ..module_utils._option_groups import CONNECTION, DRY_RUN, NAMESPACE, WAIT, WAIT_TIMEOUT
from ..module_utils._verbs.apply import apply

OPERATION = Operation(
    verb=apply,
    argument_spec={
        **CONNECTION,
        **DRY_RUN,
        **NAMESPACE,
        **WAIT,
        **WAIT_TIMEOUT,
        "src": {"type": "list", "elements": "path"},
        "recursive": {"type": "bool", "default": False},
        "definition": {"type": "raw"},
        "state": {"type": "str", "default": "present", "choices": ["present", "absent"]},
        "force": {"type": "bool", "default": False},
        "field_manager": {"type": "str", "default": "ansible-apply"},
        "field_validation": {"type": "str", "default": "Strict", "choices": ["Strict", "Warn", "Ignore"]},
        "apply_set": {"type": "str"},
    },
)

if __name__ == "__main__":
    run_module(OPERATION)
