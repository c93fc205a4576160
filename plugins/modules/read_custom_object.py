#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: read_custom_object
short_description: Read an object of any kind, or one of its subresources
description:
  - Fails if the object does not exist, unless O(missing_ok) is set. A kind that is not served always fails.
extends_documentation_fragment:
  - kube.api.about
  - kube.api.support.reads
  - kube.api.options.connection
  - kube.api.options.dry_run
  - kube.api.options.result
  - kube.api.options.any_kind
  - kube.api.options.namespace
  - kube.api.options.name
  - kube.api.options.subresource
  - kube.api.options.read
"""

EXAMPLES = r"""
- name: Read a Widget
  kube.api.read_custom_object:
    api_version: example.com/v1
    kind: Widget
    namespace: shop
    name: blue
  register: result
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
from ..module_utils._option_groups import ANY_KIND, CONNECTION, DRY_RUN, NAME, NAMESPACE, READ, RESULT, SUBRESOURCE
from ..module_utils._verbs.read import read

OPERATION = Operation(
    verb=read,
    argument_spec={**CONNECTION, **DRY_RUN, **RESULT, **ANY_KIND, **NAMESPACE, **NAME, **SUBRESOURCE, **READ},
)

if __name__ == "__main__":
    run_module(OPERATION)
