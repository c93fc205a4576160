"""Imports run one way, as docs/contributing.md draws them."""

import ast
import graphlib
import re

from tools import ROOT

RUNTIME = ROOT / "plugins/module_utils"
LAYERS = [
    "_private_folder",
    "_errors",
    "_objects",
    "_compare",
    "_times",
    "_runtime_cache",
    "_memory",
    "_memory_snapshot",
    "_progress",
    "_playbook",
    "_context",
    "_input",
    "_options",
    "_kinds",
    "_merging",
    "_results",
    "_access",
    "_http",
    "_cluster",
    "_waiting",
    "_changes",
    "_plan",
    "_pods",
    "_apply",
    "_helm",
    "_task",
    "_verbs",
    "_remote",
    "_ansible_module",
    "_module",
]


def imports(path):
    """The full name of each module that a file imports. Ours start with `plugins`."""
    package = path.relative_to(ROOT).parts[:-1]
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            start = package[: len(package) + 1 - node.level] if node.level else ()
            names = [node.module] if node.module else [alias.name for alias in node.names]
            yield from (".".join((*start, name)) for name in names)


def layer_of(path):
    return path.relative_to(RUNTIME).with_suffix("").parts[0]


def test_no_layer_imports_a_higher_one():
    for path in RUNTIME.rglob("*.py"):
        used = {name.split(".")[2] for name in imports(path) if name.startswith("plugins.")}
        assert all(LAYERS.index(layer) <= LAYERS.index(layer_of(path)) for layer in used), path


def test_only_the_entry_point_knows_ansible():
    users = {layer_of(path) for path in RUNTIME.rglob("*.py") for name in imports(path) if name.startswith("ansible")}
    assert users == {"_ansible_module"}


def test_only_kubernetes_cores_names_use_their_package():
    for path in (ROOT / "plugins").rglob("*.py"):
        if not re.search("k8s|modules/helm", str(path.relative_to(ROOT))):
            assert not any("._verbs.k8s" in name for name in imports(path)), path


def test_only_the_context_reads_the_process():
    uses = re.compile(r"os\.environ|os\.chdir|\.cwd\(|getenv")
    # The cache belongs to the process, and is opened before any task has a context.
    readers = {path.name for path in RUNTIME.rglob("*.py") if uses.search(path.read_text())}
    assert readers == {"_context.py", "_runtime_cache.py"}


def test_no_files_import_each_other():
    names = {path: ".".join(path.relative_to(ROOT).with_suffix("").parts) for path in RUNTIME.rglob("*.py")}
    graphlib.TopologicalSorter({name: set(imports(path)) for path, name in names.items()}).prepare()
