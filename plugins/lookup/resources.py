# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: resources
short_description: Kubernetes objects of any kind, by name or selector
description:
  - Returns a list of objects, so use C(query) to get a list even when there is only one.
  - It runs on the controller, where a task's C(environment) and C(module_defaults) do not reach it. It fails if they name
    another cluster. Variables such as C(kube_api_kubeconfig) and C(kube_api_context) apply to modules and lookups alike.
options:
  _terms:
    description: Names of objects. Without any, all objects that the selectors match are returned.
    type: list
    elements: str
  name:
    description: The name of one object, instead of a term.
    type: str
  label_selector:
    description: Only objects with these labels. A selector string, a list of them, or a mapping.
    type: raw
  field_selector:
    description: Only objects with these field values. A selector string, a list of them, or a mapping.
    type: raw
  all_namespaces:
    description: Look in every namespace, instead of in O(namespace).
    type: bool
    default: false
  metadata_only:
    description: Fetch only the metadata of the objects that the selectors match.
    type: bool
    default: false
extends_documentation_fragment:
  - kube.api.about
  - kube.api.options.connection
  - kube.api.options.result
  - kube.api.options.any_kind
  - kube.api.options.namespace
  - kube.api.options.read
"""

EXAMPLES = r"""
- name: Show the names of a Deployment's pods
  ansible.builtin.debug:
    msg: "{{ pods | map(attribute='metadata.name') }}"
  vars:
    pods: "{{ query('kube.api.resources', api_version='v1', kind='Pod', namespace='shop', label_selector='app=web') }}"
"""

RETURN = r"""
_list:
  description: The objects.
  type: list
  elements: dict
"""

from typing import Any

from ansible.plugins.lookup import LookupBase

from ..module_utils._objects import Object
from ..modules import list_custom_object, read_custom_object
from ..plugin_utils._ansible_core.values import without_omitted
from ..plugin_utils._fetch import for_lookup


class LookupModule(LookupBase):
    def run(self, terms: list[Any], variables: Object | None = None, **options: Any) -> list[Object]:
        fetch, options = for_lookup(self, variables).fetch, without_omitted(options)
        names = [*without_omitted(terms), *([options.pop("name")] if "name" in options else [])]
        if not names:
            return list(fetch(list_custom_object.OPERATION, options)["resources"])
        found = (fetch(read_custom_object.OPERATION, {**options, "name": name}) for name in names)
        return [result["resource"] for result in found if result["resource"]]
