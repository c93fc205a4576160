# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: k8s_config_resource_name
short_description: The name that append_hash gives to a ConfigMap or Secret
version_added: 0.2.0
description:
  - It stands in for the filter of this name in kubernetes.core, and gives the same names.
options:
  _input:
    description: The object's definition.
    type: dict
    required: true
"""

EXAMPLES = r"""
- name: Show a ConfigMap's name with its hash
  ansible.builtin.debug:
    msg: "{{ palette | kube.api.k8s_config_resource_name }}"
  vars:
    palette:
      kind: ConfigMap
      metadata:
        name: palette
      data:
        colour: blue
"""

RETURN = r"""
_value:
  description: The name, a dash and the hash.
  type: str
"""

from collections.abc import Callable, Mapping
from typing import Any

from ansible.errors import AnsibleFilterError

from ..module_utils._objects import dig
from ..module_utils._verbs.k8s.hashes import HASHED_FIELDS, hashed_name
from ..plugin_utils._in_process import plain


def k8s_config_resource_name(resource: Any) -> str:
    obj = plain(resource) if isinstance(resource, Mapping) else {}
    if str(obj.get("kind")) not in HASHED_FIELDS or not dig(obj, "metadata", "name"):
        raise AnsibleFilterError("k8s_config_resource_name takes a ConfigMap or a Secret that has a metadata.name.")
    return hashed_name(obj)[1]


class FilterModule:
    def filters(self) -> dict[str, Callable[[Any], str]]:
        return {"k8s_config_resource_name": k8s_config_resource_name}
