#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: list_custom_object
short_description: List objects of any kind
description:
  - Returns all pages, or with O(limit) just one.
options:
  all_namespaces:
    description: Look in every namespace, instead of in O(namespace).
    type: bool
    default: false
extends_documentation_fragment:
  - kube.api.about
  - kube.api.support.reads
  - kube.api.options.connection
  - kube.api.options.dry_run
  - kube.api.options.result
  - kube.api.options.any_kind
  - kube.api.options.namespace
  - kube.api.options.selection
  - kube.api.options.list
"""

EXAMPLES = r"""
- name: List Widgets
  kube.api.list_custom_object:
    api_version: example.com/v1
    kind: Widget
    namespace: shop
    label_selector: tier=frontend
  register: result
"""

RETURN = r"""
resources:
  description: The objects, each with its kind and API version.
  returned: success
  type: list
  elements: dict
resource_version:
  description: The version of the collection.
  returned: when not watching
  type: str
continue:
  description: The token for the next page, if there is one.
  returned: when not watching
  type: str
events:
  description: The events, each with type and object.
  returned: when watching
  type: list
  elements: dict
status:
  description: The server's code, reason and details.
  returned: when the server refuses
  type: dict
"""

from ..module_utils._module import Operation, run_module
from ..module_utils._option_groups import ANY_KIND, CONNECTION, DRY_RUN, LIST, NAMESPACE, RESULT, SELECTION
from ..module_utils._verbs.read import list_objects

OPERATION = Operation(
    verb=list_objects,
    argument_spec={
        **CONNECTION,
        **DRY_RUN,
        **RESULT,
        **ANY_KIND,
        **NAMESPACE,
        **SELECTION,
        **LIST,
        "all_namespaces": {"type": "bool", "default": False},
    },
    query=(
        "allowWatchBookmarks",
        "continue",
        "fieldSelector",
        "labelSelector",
        "limit",
        "resourceVersion",
        "timeoutSeconds",
    ),
)

if __name__ == "__main__":
    run_module(OPERATION)
