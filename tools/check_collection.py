"""Runs Ansible's own checkers on the built and installed collection, which is what users get."""

import importlib.resources
import os
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import yaml

from tools import BUILD, ROOT
from tools.package import GALAXY, build

# `ansible-test sanity` would set itself up from the internet, so its module checker is run directly.
VALIDATE_MODULES = Path(str(importlib.resources.files("ansible_test")), "_util/controller/sanity/validate-modules")
IMPORTER_SETTINGS = "[galaxy-importer]\nRUN_ANSIBLE_TEST = False\nRUN_FLAKE8 = False\nOFFLINE_ANSIBLE_LINT = True\n"


def copy_docs_sample(collection: Path, destination: Path) -> Path:
    """Copies `collection` with only those operation modules that its other plugins reference, directly or not.

    antsibull-docs takes minutes for all of them. They come from one template, and validate-modules checks each one.
    """
    shutil.copytree(collection, destination)
    unreferenced = {path.stem: path for path in (destination / "plugins/modules").glob("*_v[0-9]*.py")}
    pending = list(set((destination / "plugins").glob("*/*.py")) - set(unreferenced.values()))
    while pending:
        names = set(re.findall(r"kube\.api\.(\w+)", pending.pop().read_text()))
        pending.extend(unreferenced.pop(name) for name in names & unreferenced.keys())
    for path in unreferenced.values():
        path.unlink()
    return destination


def check(folder: Path) -> bool:
    archive = build(folder)
    environment = {
        **os.environ,
        "ANSIBLE_COLLECTIONS_PATH": str(folder),
        "PYTHONPATH": f"{folder}{os.pathsep}{VALIDATE_MODULES}",
        "GALAXY_IMPORTER_CONFIG": str(folder / "importer.cfg"),
    }
    (folder / "importer.cfg").write_text(IMPORTER_SETTINGS)
    subprocess.run([GALAXY, "collection", "install", "--offline", "-p", folder, archive], env=environment, check=True)
    installed = folder / "ansible_collections/kube/api"
    docs_sample = copy_docs_sample(installed, folder / "sample")
    version = yaml.safe_load((ROOT / "galaxy.yml").read_text())["version"]

    def validate(kind: str, plugins: str) -> list[str]:
        files = sorted(str(path.relative_to(installed)) for path in (installed / "plugins" / plugins).glob("*.py"))
        collection = ["--collection", "ansible_collections/kube/api", "--collection-version", version]
        return [
            sys.executable,
            f"{VALIDATE_MODULES}/validate.py",
            "--arg-spec",
            "--plugin-type",
            kind,
            *collection,
            *files,
        ]

    def code_smells(ansible_core: str) -> list[str]:
        return [sys.executable, f"{ROOT}/tools/code_smells.py", str(BUILD / ansible_core)]

    checks = {
        "validate-modules": (installed, validate("module", "modules")),
        "antsibull-docs": (docs_sample, ["antsibull-docs", "lint-collection-docs", "--plugin-docs", "."]),
        "galaxy-importer": (folder, [f"{BUILD}/importer/bin/python", "-m", "galaxy_importer.main", str(archive)]),
        "ansible-lint": (ROOT, ["ansible-lint"]),
        "validate-modules, lookup": (installed, validate("lookup", "lookup")),
        "validate-modules, filter": (installed, validate("filter", "filter")),
        "validate-modules, inventory": (installed, validate("inventory", "inventory")),
        "code smells, oldest ansible-core": (installed, code_smells("oldest-controller")),
        "code smells, newest ansible-core": (installed, code_smells("dev")),
    }

    def passes(name: str) -> bool:
        cwd, command = checks[name]
        done = subprocess.run(
            command, cwd=cwd, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
        )
        report = f"FAILED\n{done.stdout[-20_000:]}{done.stderr[-20_000:]}" if done.returncode else "passed"
        print(f"{name}: {report}", flush=True)
        return not done.returncode

    with ThreadPoolExecutor(2) as pool:
        return all(list(pool.map(passes, checks)))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(0 if check(Path(scratch)) else 1)
