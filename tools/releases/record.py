"""Records what a release stores in a cluster, and which options it documents, for the tests of later versions.

python -m tools.releases.record COMMIT
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import yaml

from tools import ROOT
from tools.control_plane.cluster import Cluster

RECORDINGS = ROOT / "tests/releases"
COLLECTIONS = [
    "/api/v1/namespaces/{}/configmaps",
    "/api/v1/namespaces/{}/secrets",
    "/api/v1/namespaces/{}/services",
    "/apis/apps/v1/namespaces/{}/deployments",
]


class Release:
    """The collection as it was at a commit."""

    def __init__(self, commit: str, folder: Path) -> None:
        self.folder = folder
        self.root = folder / "ansible_collections/kube/api"
        self.root.mkdir(parents=True)
        archive = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
        subprocess.run(["tar", "x"], input=archive, cwd=self.root, check=True)
        self.version = yaml.safe_load((self.root / "galaxy.yml").read_text())["version"]

    def lower_the_size_of_records(self) -> None:
        """The only edit of the release. Without it, a set is compressed only when it has thousands of members."""
        for source in (self.root / "plugins/module_utils").rglob("*.py"):
            source.write_text(source.read_text().replace("MAX_BYTES = 1_048_000", "MAX_BYTES = 400"))

    def run(self, *command: str, **variables: str) -> bytes:
        environment = {"PATH": os.environ["PATH"], "HOME": str(self.folder), "LANG": "C.UTF-8", **variables}
        environment["ANSIBLE_COLLECTIONS_PATH"] = str(self.folder)
        done = subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, check=False)
        if done.returncode:
            sys.exit(done.stdout.decode())
        return done.stdout


def record_case(release: Release, cluster: Cluster, name: str, case: dict[str, Any]) -> dict[str, Any]:
    namespace = f"{name}-{release.version.replace('.', '-')}"
    cluster.request("POST", "/api/v1/namespaces", {"metadata": {"name": namespace}}).raise_for_status()
    for manifest in case.get("kubectl_apply", ()):
        cluster.kubectl("apply", "-n", namespace, "-f", "-", stdin=json.dumps(manifest)).check_returncode()
    tasks = [
        {f"kube.api.{module}": {**arguments, "namespace": namespace}}
        for task in case["tasks"]
        for module, arguments in task.items()
    ]
    playbook = release.folder / "play.yml"
    playbook.write_text(json.dumps([{"hosts": "localhost", "gather_facts": False, "tasks": tasks}]))
    release.run("ansible-playbook", "-i", "localhost,", "-c", "local", str(playbook), **cluster.environment)
    [(module, arguments)] = case.get("repeat", case["tasks"][-1]).items()
    stored = {
        f"{path}/{item['metadata']['name']}": item
        for path in (each.format(namespace) for each in COLLECTIONS)
        for item in cluster.request("GET", path).json()["items"]
        if item["metadata"]["name"] != "kube-root-ca.crt"
    }
    return {"namespace": namespace, "module": module, "arguments": arguments, "stored": stored}


def documented_options(release: Release) -> list[dict[str, Any]]:
    """Each option and alias with its choices, for each group of modules that have the same ones."""
    names = sorted(path.stem for path in (release.root / "plugins/modules").glob("[a-z]*.py"))
    docs = json.loads(release.run("ansible-doc", "--json", *(f"kube.api.{name}" for name in names)))
    groups: dict[str, list[str]] = {}
    for name in names:
        options = {
            spelling: list(option.get("choices", ()))
            for main_name, option in docs[f"kube.api.{name}"]["doc"]["options"].items()
            for spelling in (main_name, *option.get("aliases", ()))
        }
        groups.setdefault(json.dumps(options, sort_keys=True), []).append(name)
    return [{"modules": modules, "options": json.loads(options)} for options, modules in groups.items()]


def write_lines(path: Path, values: list[dict[str, Any]]) -> None:
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(json.dumps(value, separators=(",", ":")) + "\n" for value in values))


def numbers(version: str) -> list[int]:
    return [int(each) for each in re.findall(r"\d+", version)]


def main(commit: str) -> None:
    cases = yaml.safe_load(Path(__file__).with_name("cases.yml").read_text())["cases"]
    with tempfile.TemporaryDirectory() as folder, Cluster() as cluster:
        release = Release(commit, Path(folder))
        release.lower_the_size_of_records()
        recorded = [
            {"case": name, **record_case(release, cluster, name, case)}
            for name, case in cases.items()
            if numbers(case["since"]) <= numbers(release.version)
        ]
        write_lines(RECORDINGS / release.version / "stored.jsonl", recorded)
        write_lines(RECORDINGS / release.version / "options.jsonl", documented_options(release))


if __name__ == "__main__":
    main(*sys.argv[1:])
