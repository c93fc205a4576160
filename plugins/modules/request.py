#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: request
short_description: Call any path of the API server
description:
  - For what no other module does, such as health checks and the proxy operations.
  - A write is sent as it is. It always reports a change, and is skipped in a dry run.
options:
  method:
    description: The HTTP method.
    type: str
    default: GET
    choices: [GET, HEAD, OPTIONS, POST, PUT, PATCH, DELETE]
  path:
    description:
      - The path, which starts with a single slash and has no C(.) or C(..) segment.
      - That of a write may not have an empty segment or end in a slash, as it would after an empty variable.
    type: str
    required: true
  query:
    description: The query parameters. A list repeats its parameter.
    type: dict
  body:
    description: A mapping, a list, JSON or YAML text, or the path of a file. With a content type other than JSON or YAML, text is sent as it is.
    type: raw
  content_type:
    description: The body's type. V(application/json), or for a PATCH V(application/merge-patch+json).
    type: str
extends_documentation_fragment:
  - kube.api.about
  - kube.api.support.skips
  - kube.api.options.connection
  - kube.api.options.dry_run
  - kube.api.options.result
"""

EXAMPLES = r"""
- name: Check that the API server is healthy
  kube.api.request:
    path: /healthz
    query:
      verbose: true
  register: health
"""

RETURN = r"""
status_code:
  description: The HTTP status.
  returned: success
  type: int
resource:
  description: The reply.
  returned: when the reply is a JSON object
  type: dict
content:
  description: The reply.
  returned: when the reply is anything else
  type: str
status:
  description: The server's code, reason and details.
  returned: when the server refuses
  type: dict
"""

from ..module_utils._module import Operation, run_module
from ..module_utils._option_groups import CONNECTION, DRY_RUN, RESULT
from ..module_utils._verbs.request import request

OPERATION = Operation(
    verb=request,
    argument_spec={
        **CONNECTION,
        **DRY_RUN,
        **RESULT,
        "method": {
            "type": "str",
            "default": "GET",
            "choices": ["GET", "HEAD", "OPTIONS", "POST", "PUT", "PATCH", "DELETE"],
        },
        "path": {"type": "str", "required": True},
        "query": {"type": "dict"},
        "body": {"type": "raw"},
        "content_type": {"type": "str"},
    },
)

if __name__ == "__main__":
    run_module(OPERATION)
