#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: courier
short_description: Not for playbooks. Brings a task of kube.api to a host
description:
  - The action plugin sends it in place of the task's own module, with the validated arguments and, once for each host, the collection's code.
  - It is a JSONARGS module, so it needs neither AnsiballZ nor any of Ansible's code on the host.
extends_documentation_fragment:
  - kube.api.about
"""

EXAMPLES = r"""
"""

import sys

# Python searches the working directory first, where anyone may have left a random.py.
SCRIPT_DIRECTORY = globals().get("__file__", "").rpartition("/")[0]
sys.path[:] = [path for path in sys.path if path not in ("", ".", SCRIPT_DIRECTORY)]

import base64
import gc
import importlib
import json
import zlib
from types import ModuleType

# Mitogen runs a module in its lasting process only if its text has these words: from ansible.module_utils.
# The runtime then stays loaded from task to task. Mitogen leaves this placeholder, and gives the arguments on stdin.
ARGUMENTS = r"""<<INCLUDE_ANSIBLE_MODULE_JSON_ARGS>>"""
PACKAGE = "kube_api"


def _decode(text: str) -> bytes:
    return zlib.decompress(base64.b64decode(text))


def _install_runtime(sent: dict[str, str]) -> dict[str, bool]:
    """Makes the runtime importable, and returns the result's keys that tell the controller if that has failed."""
    cache = ModuleType("kube_api_cache")
    exec(_decode(sent["cache_source"]), vars(cache))
    archive = base64.b64decode(sent["archive"])
    is_installed, is_cached = cache.install_archive(f"{PACKAGE}.module_utils", sent["version"], archive)
    if not is_installed:
        return {"_needs_archive": True}
    for name in (PACKAGE, f"{PACKAGE}.module_utils"):
        sys.modules[name] = ModuleType(name)
        sys.modules[name].__path__ = []
    return {} if is_cached else {"_has_no_cache": True}


def main() -> None:
    if sys.version_info < (3, 9):  # noqa: UP036 (the host's Python may be older than we support)
        print(
            json.dumps({"failed": True, "msg": f"kube.api needs Python 3.9 or later, and {sys.executable} is older."})
        )
        return
    is_under_mitogen = ARGUMENTS.startswith("<<")
    sent = json.load(sys.stdin)["ANSIBLE_MODULE_ARGS"] if is_under_mitogen else json.loads(ARGUMENTS)
    if not is_under_mitogen:
        # Imports leave little garbage. Collecting during them, and scanning their objects at exit, takes 35 ms.
        gc.disable()
    result = {} if PACKAGE in sys.modules else _install_runtime(sent)
    if PACKAGE in sys.modules:
        module = {"__name__": f"{PACKAGE}.modules.module", "__package__": f"{PACKAGE}.modules"}
        exec(_decode(sent["module_source"]), module)
        remote = importlib.import_module(f"{PACKAGE}.module_utils._remote")
        if not is_under_mitogen:
            gc.freeze()
            gc.enable()
        result.update(remote.run_sent(module["OPERATION"], sent))
    print(json.dumps(result))


if __name__ == "__main__":
    main()
