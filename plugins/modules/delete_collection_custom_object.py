#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: delete_collection_custom_object
short_description: Delete objects of any kind by selector
description:
  - Needs a selector with at least one term, or else O(delete_all).
extends_documentation_fragment:
  - kube.api.about
  - kube.api.support.writes
  - kube.api.options.connection
  - kube.api.options.dry_run
  - kube.api.options.result
  - kube.api.options.any_kind
  - kube.api.options.namespace
  - kube.api.options.selection
  - kube.api.options.delete
  - kube.api.options.delete_all
  - kube.api.options.wait
  - kube.api.options.wait_timeout
"""

EXAMPLES = r"""
- name: Delete Widgets
  kube.api.delete_collection_custom_object:
    api_version: example.com/v1
    kind: Widget
    namespace: shop
    label_selector: tier=frontend
"""

RETURN = r"""
resources:
  description: The objects, each with its kind and API version.
  returned: success
  type: list
  elements: dict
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
    DELETE_ALL,
    DRY_RUN,
    NAMESPACE,
    RESULT,
    SELECTION,
    WAIT,
    WAIT_TIMEOUT,
)
from ..module_utils._verbs.delete_collection import delete_collection

OPERATION = Operation(
    verb=delete_collection,
    argument_spec={
        **CONNECTION,
        **DRY_RUN,
        **RESULT,
        **ANY_KIND,
        **NAMESPACE,
        **SELECTION,
        **DELETE,
        **DELETE_ALL,
        **WAIT,
        **WAIT_TIMEOUT,
    },
    query=(
        "continue",
        "fieldSelector",
        "labelSelector",
        "limit",
        "resourceVersion",
        "timeoutSeconds",
        "gracePeriodSeconds",
        "orphanDependents",
        "propagationPolicy",
    ),
    never_blank=("label_selector", "field_selector"),
)

if __name__ == "__main__":
    run_module(OPERATION)
