"""Our plugins take every option of the installed kubernetes.core. So its next release shows what is missing."""

import json
import subprocess
from functools import cache

import pytest

from tools import BUILD
from tools.generator.model import table
from tools.generator.modules import k8s_modules

ANSIBLE_DOC = BUILD / "bench/bin/ansible-doc"
PLUGINS = {"module": [module.name for module in k8s_modules()], "lookup": ["k8s", "kustomize"]}
ON_PURPOSE = {
    # kubernetes.core knows the same two values, and ignores any other.
    ("lookup", "k8s"): ["cluster_info lacks choices: they have any"],
    # Their true leaves it to the kubeconfig, as we do when the option is not given.
    **{
        ("module", name): ["validate_certs has the default None, not True"] for name in ("helm_info", "helm_repository")
    },
    # Their default for reset_values silently defeats reuse_values.
    ("module", "helm"): [
        "reset_values has the default None, not True",
        "validate_certs has the default None, not True",
    ],
}


def ansible_doc(*arguments):
    environment = {"LANG": "C.UTF-8", "ANSIBLE_COLLECTIONS_PATH": str(BUILD / "collections")}
    command = [ANSIBLE_DOC, "--json", *arguments]
    done = subprocess.run(
        command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@cache
def documented(collection, plugin_type):
    docs = ansible_doc("--type", plugin_type, *(f"{collection}.{name}" for name in PLUGINS[plugin_type]))
    return {name: docs[f"{collection}.{name}"]["doc"]["options"] for name in PLUGINS[plugin_type]}


def spellings(name, option):
    return {name, *option.get("aliases", ())}


def differences(theirs, ours):
    """What a task that is written for their options would run into with ours."""
    for name, their in theirs.items():
        own_name = next((own for own, option in ours.items() if name in spellings(own, option)), None)
        if own_name is None:
            yield f"{name} is missing"
            continue
        our = ours[own_name]
        for alias in sorted(spellings(name, their) - spellings(own_name, our)):
            yield f"{name} lacks the alias {alias}"
        if "choices" in our and not ("choices" in their and set(their["choices"]) <= set(our["choices"])):
            yield f"{name} lacks choices: they have {their.get('choices', 'any')}"
        if default_of(their) != default_of(our):
            yield f"{name} has the default {default_of(our)}, not {default_of(their)}"
        if our.get("required") and not their.get("required"):
            yield f"{name} is required"
        # Without suboptions of its own, an option takes any keys.
        if "suboptions" in our:
            yield from (f"{name}.{each}" for each in differences(their.get("suboptions", {}), our["suboptions"]))


def default_of(option):
    """An empty list or mapping says the same as no default, and "True" the same as true."""
    return None if option.get("default") in (None, [], {}) else str(option["default"])


@pytest.mark.parametrize(("plugin_type", "name"), [(each, name) for each, names in PLUGINS.items() for name in names])
def test_options_aliases_choices_and_defaults(plugin_type, name):
    theirs, ours = (documented(collection, plugin_type)[name] for collection in ("kubernetes.core", "kube.api"))
    assert list(differences(theirs, ours)) == ON_PURPOSE.get((plugin_type, name), [])


def test_every_module_is_matched_or_known_to_be_lacking():
    theirs = {name.rpartition(".")[2] for name in ansible_doc("--list", "--type", "module", "kubernetes.core")}
    assert theirs == {*PLUGINS["module"], *table("k8s/lacking")["modules"]}
