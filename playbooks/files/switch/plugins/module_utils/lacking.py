"""Stands in for the code of kubernetes.core that other collections import. It ends the module that does so."""

from __future__ import annotations

import json
import sys

MESSAGE = (
    "This needs code of kubernetes.core, for which kube.api stands in here. Run it in a playbook of its own, "
    "with the real kubernetes.core, or undo the switch: ansible-playbook kube.api.switch -e state=absent"
)

print(json.dumps({"failed": True, "msg": MESSAGE}))
sys.exit(1)
