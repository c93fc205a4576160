# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: kustomize
short_description: The manifests that a kustomization builds
version_added: 0.3.0
description:
  - It stands in for the lookup of this name in kubernetes.core, with the same options and results.
  - It needs the program C(kustomize), or else C(kubectl), on the controller.
extends_documentation_fragment:
  - kube.api.about
options:
  dir:
    description:
      - The kustomization's folder, or the URL of a Git repository.
      - A relative path starts where Ansible was started. If nothing is there, it is found as M(ansible.builtin.copy) finds it.
    type: str
    default: "."
  binary_path:
    description: The program. Its name must end in C(kustomize) or C(kubectl).
    type: str
  opt_dirs:
    description: Folders in which to look for the program, before those of E(PATH).
    type: raw
  enable_helm:
    description: Let the kustomization render Helm charts.
    type: bool
    default: false
  environment:
    description: More variables for the program, as a mapping or as V(A=1 B=2).
    type: raw
    default: {}
"""

EXAMPLES = r"""
- name: Apply an overlay, and delete what has left it
  kube.api.apply:
    namespace: shop
    apply_set: overlay
    definition: "{{ lookup('kube.api.kustomize', dir='overlays/production') }}"
"""

RETURN = r"""
_list:
  description: One text with all the manifests.
  type: list
  elements: str
"""

import os
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleLookupError
from ansible.plugins.lookup import LookupBase

from ..module_utils._input.scalars import boolean
from ..module_utils._objects import Object
from ..plugin_utils._ansible_core.values import without_omitted
from ..plugin_utils._fetch import for_lookup

# Each program's command for it.
COMMANDS = {"kustomize": "build", "kubectl": "kustomize"}


class LookupModule(LookupBase):
    def run(self, terms: list[Any], variables: Object | None = None, **options: Any) -> list[Any]:
        given = without_omitted(options)
        written = str(given.get("dir", terms[0] if terms else ".") or "")
        if not written.strip():
            raise AnsibleLookupError("dir is blank. Give the kustomization's folder.")
        folder = written if Path(written).exists() else for_lookup(self, variables).find_file(written) or written
        with_helm = ["--enable-helm"] if boolean(str(given.get("enable_helm"))) else []
        done = subprocess.run(
            [*_program(given.get("binary_path"), given.get("opt_dirs") or []), *with_helm, "--", folder],
            env={**os.environ, **_variables(given.get("environment"))},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            check=False,
        )
        if done.returncode:
            raise AnsibleLookupError(f"Could not build the kustomization: {done.stderr.strip()}")
        return [done.stdout]


def _program(named: str | None, folders: str | list[str]) -> list[str]:
    path = os.pathsep.join([*([folders] if isinstance(folders, str) else folders), *os.get_exec_path()])
    for name, command in COMMANDS.items():
        if (not named or named.endswith(name)) and (program := shutil.which(named or name, path=path)):
            return [program, command]
    raise AnsibleLookupError("Neither kustomize nor kubectl was found. Install one, or give binary_path.")


def _variables(environment: Any) -> dict[str, str]:
    if isinstance(environment, Mapping):
        return {str(name): str(value) for name, value in environment.items()}
    pairs = [each.partition("=") for each in str(environment or "").split()]
    if not all(name and equals for name, equals, _ in pairs):
        raise AnsibleLookupError("environment must be a mapping, or text such as A=1 B=2.")
    return {name: value for name, _, value in pairs}
