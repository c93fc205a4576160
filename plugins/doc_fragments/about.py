# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options: {}
author:
  - The kube.api contributors (!UNKNOWN)
requirements:
  - Python 3.9 or later, with requests, where the task runs
  - PyYAML, to read YAML and to show a diff
notes:
  - An empty or null option counts as not given, unless that would widen or redirect the action. Then it is an error.
    The C(k8s) modules take blank connection options as kubernetes.core does.
"""
