# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: k8s
short_description: Kubernetes objects of any kind, or facts about the server
version_added: 0.2.0
description:
  - It stands in for the lookup of this name in kubernetes.core, with the same options and results.
  - A missing object gives an empty list. Without O(namespace), all namespaces are listed.
  - It fails if its task's C(environment) or C(module_defaults), which do not reach it, name another cluster. Variables such as
    C(kube_api_kubeconfig) and C(kube_api_context) apply to modules and lookups alike.
extends_documentation_fragment:
  - kube.api.about
  - kube.api.options.connection
  - kube.api.options.k8s_connection
  - kube.api.options.k8s_lookup
"""

EXAMPLES = r"""
- name: Show how many web pods are wanted
  ansible.builtin.debug:
    msg: "{{ lookup('kube.api.k8s', kind='Deployment', namespace='shop', resource_name='web').spec.replicas }}"
"""

RETURN = r"""
_list:
  description: The objects, or the one answer to O(cluster_info).
  type: list
  elements: raw
"""

from typing import Any

from ansible.plugins.lookup import LookupBase

from ..module_utils._input.arguments import spellings
from ..module_utils._objects import Object
from ..module_utils._task.task import Operation
from ..module_utils._verbs.k8s.connection import connect
from ..module_utils._verbs.k8s.info import look_up
from ..module_utils._verbs.k8s.options import ForK8sLookup
from ..plugin_utils._fetch import for_lookup

OPERATION = Operation(look_up, ForK8sLookup, connect=connect)


class LookupModule(LookupBase):
    def run(self, terms: list[Any], variables: Object | None = None, **options: Any) -> list[Any]:
        # kubernetes.core passes over what it does not know.
        known = {name: value for name, value in options.items() if name in spellings(OPERATION.declared)}
        return list(for_lookup(self, variables).fetch(OPERATION, known)["resources"])
