#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: patch_custom_object
short_description: Patch an object of any kind, or one of its subresources
description:
  - Changes only what the task gives.
extends_documentation_fragment:
  - kube.api.about
  - kube.api.support.writes
  - kube.api.options.connection
  - kube.api.options.dry_run
  - kube.api.options.result
  - kube.api.options.any_kind
  - kube.api.options.namespace
  - kube.api.options.name_or_metadata
  - kube.api.options.body
  - kube.api.options.custom_fields
  - kube.api.options.subresource
  - kube.api.options.patch
  - kube.api.options.wait
  - kube.api.options.wait_timeout
"""

EXAMPLES = r"""
- name: Label a Widget
  kube.api.patch_custom_object:
    api_version: example.com/v1
    kind: Widget
    namespace: shop
    name: blue
    metadata:
      labels:
        tier: frontend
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
    BODY,
    CONNECTION,
    CUSTOM_FIELDS,
    DRY_RUN,
    NAME_OR_METADATA,
    NAMESPACE,
    PATCH,
    RESULT,
    SUBRESOURCE,
    WAIT,
    WAIT_TIMEOUT,
)
from ..module_utils._verbs.patch import patch

OPERATION = Operation(
    verb=patch,
    argument_spec={
        **CONNECTION,
        **DRY_RUN,
        **RESULT,
        **ANY_KIND,
        **NAMESPACE,
        **NAME_OR_METADATA,
        **BODY,
        **CUSTOM_FIELDS,
        **SUBRESOURCE,
        **PATCH,
        **WAIT,
        **WAIT_TIMEOUT,
    },
    fields=("metadata", "spec", "status"),
)

if __name__ == "__main__":
    run_module(OPERATION)
