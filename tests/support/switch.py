"""The switch, and a collection that takes the real kubernetes.core's place in a test."""

import shutil

import yaml

from tools import ROOT

CORE = "collections/ansible_collections/kubernetes/core"
SWITCH_FILES = ROOT / "playbooks/files/switch"


def switch(ansible, *flags):
    return ansible.run("ansible-playbook", "kube.api.switch", *flags)


def switched(ansible):
    """Copies what the playbook would write, which takes it some seconds."""
    shutil.copytree(SWITCH_FILES, ansible.folder / CORE)
    return ansible


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content if isinstance(content, str) else yaml.safe_dump(content, sort_keys=False))


def install_other_core(folder):
    """Ansible resolves module_defaults by names alone, so these modules need no code."""
    modules = ["k8s", "k8s_info"]
    runtime = {"requires_ansible": ">=2.16.0", "action_groups": {"k8s": modules}}
    write(folder / CORE, {"meta/runtime.yml": runtime, **{f"plugins/modules/{name}.py": "" for name in modules}})
