"""The small kubernetes.core of redirects, which playbooks/switch.yml copies into a user's project."""

import json

from tools.generator.model import Json, helm_verbs, k8s_verbs, table
from tools.generator.module_file import as_yaml

FOLDER = "playbooks/files/switch"
# A role or collection that needs kubernetes.core up to this version finds it installed.
MATCHED_VERSION = "6.6.0"
ADVICE = (
    "kube.api stands in for kubernetes.core here, and does not have this. Run what needs it in a playbook of its own, "
    "with the real kubernetes.core, or undo the switch: ansible-playbook kube.api.switch -e state=absent"
)
README = """\
<!-- {notice} -->
# Not the real kubernetes.core

This folder sends kubernetes.core's names to the collection kube.api. You can commit it.

```sh
ansible-playbook kube.api.switch -e dest=FOLDER                   # again, after an upgrade of kube.api
ansible-playbook kube.api.switch -e dest=FOLDER -e state=absent   # undo
```

FOLDER is the one that holds `ansible_collections`.
"""


def switch_files(notice: str) -> dict[str, str]:
    return {
        f"{FOLDER}/MANIFEST.json": json.dumps(_manifest(), indent=2) + "\n",
        f"{FOLDER}/SWITCHED.md": README.format(notice=notice),
        f"{FOLDER}/meta/runtime.yml": f"---\n# {notice}\n{as_yaml(_runtime())}",
    }


def _manifest() -> Json:
    about = {"namespace": "kubernetes", "name": "core", "version": MATCHED_VERSION, "dependencies": {}}
    return {"collection_info": {**about, "description": "Redirects to kube.api"}, "format": 1}


def _runtime() -> Json:
    lacking = table("k8s/lacking")
    return {
        "requires_ansible": ">=2.16.0",
        "action_groups": {name: [{"metadata": {"extend_group": [f"kube.api.{name}"]}}] for name in ("k8s", "helm")},
        "plugin_routing": {
            "modules": _redirects([*k8s_verbs(), *helm_verbs()]) | {"k8s_auth": {"redirect": "community.okd.k8s_auth"}},
            # A tombstone would stop a play as it is parsed, even if the task's condition skips it.
            "action": {name: {"redirect": "kubernetes.core.lacking"} for name in lacking["modules"]},
            "lookup": _redirects(["k8s", "kustomize"]),
            "filter": _redirects(["k8s_config_resource_name"]),
            "connection": _tombstones(lacking["connection"]),
            # A tombstone here would make ansible-core 2.16 hang.
            "module_utils": {name: {"redirect": "kubernetes.core.lacking"} for name in lacking["module_utils"]},
        },
    }


def _redirects(names: list[str]) -> Json:
    return {name: {"redirect": f"kube.api.{name}"} for name in names}


def _tombstones(names: list[str]) -> Json:
    return {name: {"tombstone": {"removal_version": MATCHED_VERSION, "warning_text": ADVICE}} for name in names}
