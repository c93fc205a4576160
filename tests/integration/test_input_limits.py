"""YAML aliases cannot exhaust memory or CPU time, and large bundles are still accepted."""

import json
import subprocess
import sys

import pytest
import yaml

from ansible_collections.kube.api.plugins.module_utils._input.manifests import Manifest, documents_in
from tests.support.objects import manifest, workload_spec
from tools import ROOT

HEADER = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n"
# The limits are relative to the usage after the imports. Exceeding them gives a MemoryError or SIGXCPU.
PROGRAM = """
import json, resource, sys, time, yaml
from pathlib import Path
from ansible_collections.kube.api.plugins.module_utils._input.arguments import normalise
from tests.support.space import operation, run
module, arguments = json.load(sys.stdin)
declared = operation(module).declared
address_space = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize() + 300 * 2**20
resource.setrlimit(resource.RLIMIT_AS, (address_space, address_space))
resource.setrlimit(resource.RLIMIT_CPU, (int(time.process_time()) + 15,) * 2)
print({expression})
"""

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="RLIMIT_AS and /proc/self/statm need Linux")


def build_aliases(depth, width=10, leaf="a"):
    """A flow sequence whose last item expands to width ** depth leaves."""
    levels = [f"&a{index} [{','.join([f'*a{index - 1}'] * width)}]" for index in range(1, depth + 1)]
    return f"[&a0 {leaf},{','.join(levels)}]"


def run_with_rlimits(module, arguments, expression="run(module, **arguments)['msg']"):
    process = subprocess.run(
        [sys.executable, "-c", PROGRAM.format(expression=expression)],
        input=json.dumps([module, arguments]),
        cwd=ROOT,
        capture_output=True,
        text=True,
        check=False,
    )
    return process.stdout or f"exit code {process.returncode}: {process.stderr[-300:]}"


OBJECT = f"{HEADER}data: {build_aliases(7)}\n"
BELOW_THE_LIMIT = f"{HEADER}data: {build_aliases(5, width=9)}\n"
MERGE_KEYS = f"{HEADER}a: &a {{{','.join(f'k{index}: 1' for index in range(2000))}}}\nb: [{'{<<: *a},' * 2000}]"
CASES = {
    "apply": ("apply", {"definition": OBJECT}, "nodes"),
    "k8s": ("k8s", {"definition": OBJECT}, "nodes"),
    "body": ("create_core_v1_namespaced_config_map", {"body": OBJECT}, "nodes"),
    "field option": ("patch_core_v1_namespaced_config_map", {"name": "a", "data": OBJECT}, "nodes"),
    "request": ("request", {"method": "POST", "path": "/api/v1/namespaces", "body": OBJECT}, "nodes"),
    "below MAX_NODES": ("apply", {"definition": f"{HEADER}data: {build_aliases(6, 9, '{a: null}')}"}, "nodes"),
    "above MAX_NODES": ("apply", {"definition": f"[{'a,' * 40_000}{build_aliases(7)}]"}, "nodes"),
    "merge keys": ("apply", {"definition": MERGE_KEYS}, "nodes"),
    "apply, several texts": ("apply", {"definition": [BELOW_THE_LIMIT] * 100}, "nodes"),
    "k8s, several texts": ("k8s", {"definition": [BELOW_THE_LIMIT] * 100}, "nodes"),
    "apply, list of scalars": ("apply", {"definition": [build_aliases(4)] * 100}, "objects"),
    "k8s, list of mappings": ("k8s", {"definition": [build_aliases(4, leaf="{kind: a}")] * 50}, "objects"),
}


@pytest.mark.parametrize("case", CASES)
def test_alias_expansion_is_limited(space, case):
    module, arguments, unit = CASES[case]
    message = run_with_rlimits(module, {**space.connection, "default_namespace": space.name, **arguments})
    assert f",000 {unit}" in message
    assert space.names("configmaps") == []


def test_the_limit_applies_to_all_files_together(space, tmp_path):
    for index in range(100):
        (tmp_path / f"{index}.yml").write_text(BELOW_THE_LIMIT)
    assert ",000 nodes" in run_with_rlimits("apply", {**space.connection, "src": str(tmp_path)})


def test_a_kubeconfig_is_limited(space, tmp_path):
    (tmp_path / "config").write_text(OBJECT)
    arguments = {**space.connection, "path": "/version", "kubeconfig": str(tmp_path / "config")}
    assert ",000 nodes" in run_with_rlimits("request", arguments)


def test_an_argument_with_shared_references_is_limited():
    expression = "normalise({'definition': yaml.safe_load(arguments)}, declared)"
    assert ",000 nodes" in run_with_rlimits("apply", build_aliases(9, leaf="1"), expression)


def test_a_bundle_of_5000_objects_with_aliases_is_accepted():
    spec = workload_spec()
    spec["template"]["spec"]["containers"][0]["env"] = [{"name": f"V{index}", "value": "a"} for index in range(80)]
    items = [manifest("apps/v1", "Deployment", f"web-{index}", spec=spec) for index in range(5000)]
    text = yaml.dump({"apiVersion": "v1", "kind": "List", "items": items}, Dumper=yaml.CSafeDumper)
    assert [type(document) for document in documents_in(text, "bundle")] == [Manifest] * 5000
