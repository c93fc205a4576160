#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: delete_custom_object
short_description: Delete an object of any kind
description:
  - An object that is absent, or whose CRD is gone, is no change.
extends_documentation_fragment:
  - kube.api.about
  - kube.api.support.writes
  - kube.api.options.connection
  - kube.api.options.dry_run
  - kube.api.options.result
  - kube.api.options.any_kind
  - kube.api.options.namespace
  - kube.api.options.name
  - kube.api.options.delete
  - kube.api.options.wait
  - kube.api.options.wait_timeout
"""

EXAMPLES = r"""
- name: Delete a Widget
  kube.api.delete_custom_object:
    api_version: example.com/v1
    kind: Widget
    namespace: shop
    name: blue
"""

RETURN = r"""
resource:
  description: The object as the server last showed it.
  returned: success
  type: dict
status:
  description: The server's code, reason and details.
  returned: when the server refuses
  type: dict
"""

from ..module_utils._module import Operation, run_module
from ..module_utils._option_groups import (
    ANY_KIND,
    CONNECTION,
    DELETE,
    DRY_RUN,
    NAME,
    NAMESPACE,
    RESULT,
    WAIT,
    WAIT_TIMEOUT,
)
from ..module_utils._verbs.delete import delete

OPERATION = Operation(
    verb=delete,
    argument_spec={
        **CONNECTION,
        **DRY_RUN,
        **RESULT,
        **ANY_KIND,
        **NAMESPACE,
        **NAME,
        **DELETE,
        **WAIT,
        **WAIT_TIMEOUT,
    },
    query=("gracePeriodSeconds", "orphanDependents", "propagationPolicy"),
)

if __name__ == "__main__":
    run_module(OPERATION)
