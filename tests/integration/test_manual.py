"""The examples of the README, the manual and the plugins that the sweep leaves out run as they are printed."""

import importlib
import json
import os
import re

import pytest
import yaml

from tests.support.ansible import Ansible
from tests.support.helm import Helm, Repository
from tests.support.objects import CRDS, config_map, crd, pod_spec, workload_spec
from tests.support.space import Space, eventually
from tests.support.sweep import says_it_always_changes
from tools import ROOT, programs
from tools.control_plane.cluster import Cluster
from tools.control_plane.node import StandInNode
from tools.generator.model import endpoints
from tools.generator.modules import extras, k8s_modules

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
VERBS = ["create_", "read_", "list_", "patch_", "replace_", "delete_custom", "delete_collection"]
FILES = {
    "manifests/banner.yml": config_map("banner"),
    "chart/Chart.yaml": {"apiVersion": "v2", "name": "banner", "version": "1.0.0"},
    "chart/templates/map.yaml": config_map("{{ .Release.Name }}-from-helm"),
    "overlays/production/kustomization.yaml": {"resources": ["map.yaml"], "nameSuffix": "-from-kustomize"},
    "overlays/production/map.yaml": config_map("banner"),
}


def blocks(page):
    found = re.findall(r"^```(yaml|sh)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    return [
        (language, text)
        for language, text in found
        if language == "yaml" or re.match("ansible |ansible-doc |ansible-playbook |cat ", text)
    ]


def example(page, word):
    return next(block for block in blocks(ROOT / "docs" / page) if word in block[1])


@pytest.fixture(scope="module")
def shop():
    with Cluster() as cluster, StandInNode(cluster, "worker-1"), StandInNode(cluster, "worker-2"):
        space = Space(cluster, "shop")
        space.send("POST", CRDS, crd("Widget", "example.com"))
        space.add("deployments", "web", spec=workload_spec(containers=[{"name": "web", "image": "web:1.0"}]))
        space.add("pods", "toolbox", spec=pod_spec(nodeName="worker-2"))
        eventually(lambda: space.get("/apis/example.com/v1"))
        yield space


@pytest.fixture
def follow(shop, tmp_path):
    for name, content in FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(json.dumps(content))
    ansible = Ansible(tmp_path, {"KUBECONFIG": str(shop.cluster.kubeconfig), "ANSIBLE_INVENTORY_UNPARSED_FAILED": "0"})
    ansible.environment["PATH"] += "".join(
        f"{os.pathsep}{programs.installed(each)}" for each in (programs.HELMS[4], programs.KUSTOMIZE)
    )
    ansible.variables = {
        "api_url": shop.cluster.url,
        "api_token": shop.cluster.token,
        "api_ca_file": str(shop.cluster.ca_file),
        "folder_in_pod": str(tmp_path / "in-pod"),
    }

    def run(language, text):
        if language == "sh":
            done = ansible.run("/bin/sh", "-ec", text)
            assert done.code == 0, done.output
            return done
        if isinstance(parsed := yaml.safe_load(text), dict):
            (tmp_path / "cluster.yml").write_text(text)
            assert "toolbox.shop.pod" in ansible.run("ansible-inventory", "-i", "cluster.yml", "--graph").output
            return None
        if parsed[0].keys() & {"hosts", "import_playbook"}:
            (tmp_path / "page.yml").write_text(text)
            done = ansible.playbook("page.yml")
        else:
            done = ansible.play(parsed)
        assert done.changes
        return done

    run.ansible = ansible
    return run


@pytest.mark.parametrize("page", list(filter(blocks, PAGES)), ids=lambda page: page.name)
def test_page(follow, page):
    for language, text in blocks(page):
        follow(language, text)


def test_the_search_finds_the_current_modules_and_no_retired_one(follow):
    found = re.findall(r"^kube\.api\.(\w+)", follow(*example("modules.md", "grep")).stdout, re.MULTILINE)
    assert found == [name for name, each in endpoints().items() if "deployment" in name and not each.retired]


def test_the_preview_shows_a_change_to_a_planned_object_and_stores_nothing(follow, shop):
    shown = follow(*example("check-mode.md", "--check")).stdout
    assert re.search(r"^- +currency: EUR\n\+ +currency: USD", shown, re.MULTILINE), shown
    assert shop.cluster.request("GET", "/api/v1/namespaces/preview").status_code == 404


def test_the_guard_stops_a_play_that_would_prune(follow, shop):
    follow(*example("manifests.md", "apply_set: shop"))
    (follow.ansible.folder / "manifests/banner.yml").write_text(json.dumps(config_map("renamed")))
    stopped = follow.ansible.play(yaml.safe_load(example("check-mode.md", "failed_when")[1]))
    assert (stopped.results[0]["outcome"], stopped.results[0]["counts"]["deleted"]) == ("failed", 1)
    assert "banner" in shop.names("configmaps")


def test_the_recipe_for_kustomize_installs_and_prunes(follow, shop, tmp_path):
    recipe = example("manifests.md", "kustomize")
    follow(*recipe)
    assert "banner-from-kustomize" in shop.names("configmaps")
    (tmp_path / "overlays/production/map.yaml").write_text(json.dumps(config_map("renamed")))
    follow(*recipe)
    assert [name for name in shop.names("configmaps") if "kustomize" in name] == ["renamed-from-kustomize"]


def examples_of(plugin):
    return importlib.import_module(f"ansible_collections.kube.api.plugins.{plugin}").EXAMPLES


def test_the_plugins_own_examples(follow, shop, tmp_path):
    names = [module.name for module in extras()]
    custom = [next(name for name in names if name.startswith(verb)) for verb in VERBS]
    modules = [*custom, *(name for name in names if name not in custom)]
    modules += [module.name for module in k8s_modules()]
    others = ("lookup.resources", "lookup.k8s", "filter.k8s_config_resource_name")
    (tmp_path / "publisher").mkdir()
    with Repository(Helm(shop, tmp_path / "publisher", 4)) as repository:
        repository.publish("1.0.0")
        follow.ansible.variables["charts_url"] = repository.url
        follow.ansible.environment["SSL_CERT_FILE"] = repository.ca_file
        plugins = (*(f"modules.{name}" for name in modules), "lookup.kustomize", *others)
        tasks = [task for plugin in plugins for task in yaml.safe_load(examples_of(plugin))]
        # One play has them all, as starting Ansible takes longer than most tasks.
        repeats = follow.ansible.play([task for task in tasks for _ in range(2)]).changes[1::2]
    changing = [task["name"] for task, changed in zip(tasks, repeats, strict=True) if changed]
    assert changing == [task["name"] for task in tasks if says_it_always_changes(task)]
    follow("yaml", examples_of("inventory.cluster"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_module_names(page):
    text = page.read_text()
    for link, _, anchor in (each.partition("#") for each in re.findall(r"\]\(([^)]+)", text)):
        linked = (page.parent / link if link else page).read_text()
        headings = [
            re.sub(r"[^\w-]", "", each.lower().replace(" ", "-")) for each in re.findall("^#+ (.*)", linked, re.M)
        ]
        assert not anchor or anchor in headings, f"{link}#{anchor}"
    assert set(re.findall(r"\b(?:create|read|list|replace|patch|delete|get)_\w*_v\d\w+", text)) <= endpoints().keys()
