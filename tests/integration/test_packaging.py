import os
import re
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest
import yaml

from tests.support.ansible import Ansible, task
from tools import ROOT
from tools.demo import prepare
from tools.package import build

BUILDER = Path(sys.executable).parent / "ansible-builder"
EXECUTION_ENVIRONMENT = ROOT / "docs/examples/execution-environment.yml"


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    return build(tmp_path_factory.mktemp("archive"))


def copy_of_the_project(directory, *, with_git):
    """Of the working tree, so that uncommitted work is tested too."""
    shutil.copytree(ROOT, directory, ignore=shutil.ignore_patterns(".build", ".git", "__pycache__"))
    # What `make demo` leaves there.
    (directory / ".build").mkdir()
    (directory / ".build/loop").symlink_to(directory)
    if with_git:
        subprocess.run(["git", "init"], cwd=directory, check=True, capture_output=True)
    return directory


def test_the_archive_holds_only_what_users_need(archive):
    with tarfile.open(archive) as opened:
        names = opened.getnames()
    tops = {"CHANGELOG.md", "FILES.json", "LICENSE", "MANIFEST.json", "README.md", "requirements.txt"}
    assert {name.partition("/")[0] for name in names} == tops | {"docs", "meta", "playbooks", "plugins"}
    assert not any("__pycache__" in name for name in names)


@pytest.mark.end_to_end
@pytest.mark.parametrize("source", ["archive", "clone", "download"])
def test_an_installed_copy_runs_the_demos_playbook(space, archive, tmp_path, source):
    ansible = Ansible(tmp_path, {**space.cluster.environment, "ANSIBLE_COLLECTIONS_PATH": str(tmp_path / "installed")})
    where = archive if source == "archive" else copy_of_the_project(tmp_path / source, with_git=source == "clone")
    installed = ansible.run("ansible-galaxy", "collection", "install", where)
    assert installed.code == 0, installed.output
    prepare(space.cluster, space.name)
    assert ansible.playbook("kube.api.five_operations", "-e", f"target_namespace={space.name}").changes == [True] * 5
    assert space.get("statefulsets/db")["spec"]["replicas"] == 3

    found = subprocess.run(
        [BUILDER, "introspect", tmp_path / "installed"], capture_output=True, text=True, check=True
    ).stdout
    needs = yaml.safe_load(found.partition("---")[2])
    # It leaves out PyYAML, which comes with ansible-core.
    assert [re.match(r"[\w-]+", line)[0] for line in needs["python"]] == ["requests", "urllib3", "websocket-client"]
    assert not needs["system"]


def test_the_docs_name_this_version(archive):
    assert archive.name in (ROOT / "README.md").read_text()
    assert f"## {archive.name.removeprefix('kube-api-').removesuffix('.tar.gz')}" in (ROOT / "CHANGELOG.md").read_text()


def test_the_execution_environment_uses_the_tested_python():
    interpreter = yaml.safe_load(EXECUTION_ENVIRONMENT.read_text())["dependencies"]["python_interpreter"]
    name = f"python{(ROOT / '.python-version').read_text().strip()}"
    assert interpreter == {"package_system": name, "python_path": f"/usr/bin/{name}"}


@pytest.mark.parametrize("has_helm", [False, True])
def test_the_execution_environment_definition(archive, tmp_path, has_helm):
    definition = yaml.safe_load(EXECUTION_ENVIRONMENT.read_text())
    if has_helm:
        snippet = re.search(r"^    additional_build_files:\n(    .*\n)+", (ROOT / "docs/helm.md").read_text(), re.M)
        definition |= yaml.safe_load(snippet[0])
    (tmp_path / EXECUTION_ENVIRONMENT.name).write_text(yaml.safe_dump(definition))
    (tmp_path / "helm").touch()
    archive.copy_into(tmp_path)
    subprocess.run([BUILDER, "create"], cwd=tmp_path, check=True)
    build_directory = tmp_path / "context/_build"
    (collection,) = yaml.safe_load((build_directory / "requirements.yml").read_text())["collections"]
    assert (build_directory / collection["name"]).read_bytes() == archive.read_bytes()
    assert (build_directory / "programs/helm").exists() == has_helm


def test_make_rejects_an_older_python_in_one_line(tmp_path):
    (ROOT / "Makefile").copy_into(tmp_path)
    (tmp_path / ".python-version").write_text("3.99\n")
    command = ["make", "demo", f"PYTHON={sys.executable}"]
    done = subprocess.run(command, cwd=tmp_path, env={"PATH": os.defpath}, capture_output=True, text=True, check=False)
    (line,) = (done.stdout + done.stderr).splitlines()
    assert (done.returncode, "must be Python 3.99 or later" in line) == (2, True)


def test_ansible_doc_lists_every_module(ansible):
    listed = ansible(None).run("ansible-doc", "--list", "--type", "module", "kube.api")
    assert len(re.findall(r"^kube\.api\.\w+", listed.output, re.MULTILINE)) == len(
        list((ROOT / "plugins/modules").rglob("*.py"))
    )
    assert "UNDOCUMENTED" not in listed.output
    creating = [line for line in listed.output.splitlines() if re.match(r"kube\.api\.create_\w+_deployment ", line)]
    assert [line.split()[0] for line in creating if "RETIRED" not in line] == [
        "kube.api.create_apps_v1_namespaced_deployment"
    ]
    shown = ansible(None).run("ansible-doc", "kube.api.create_core_v1_namespaced_secret").output
    assert all(words in shown for words in ("stringdata", "kube_api", "EXAMPLES", "RETURN VALUES"))


@pytest.mark.end_to_end
@pytest.mark.parametrize("cache", ["cache", "results.jsonl/not-a-folder"])
def test_a_task_writes_nothing_into_the_collection(space, archive, tmp_path, cache):
    settings = {"ANSIBLE_COLLECTIONS_PATH": str(tmp_path / "installed"), "XDG_CACHE_HOME": str(tmp_path / cache)}
    ansible = Ansible(tmp_path, {**space.cluster.environment, **settings})
    assert ansible.run("ansible-galaxy", "collection", "install", archive).code == 0
    wait = task("wait", {"api_version": "v1", "kind": "Namespace", "name": space.name})
    assert ansible.play([wait]).changes == [False]
    verified = ansible.run("ansible-galaxy", "collection", "verify", "--offline", "kube.api")
    assert (verified.code, list((tmp_path / "installed").rglob("*.pyc"))) == (0, []), verified.output

    # The compiled code must not outlive its source.
    source = tmp_path / "installed/ansible_collections/kube/api/plugins/module_utils/_verbs/wait.py"
    source.write_text(f"{source.read_text()}\n\ndef wait(task):\n    task.returns(edited=True)\n")
    assert ansible.play([wait]).results[0]["edited"]
