"""The playbook kube.api.switch, and roles for kubernetes.core that run through its redirects."""

import sys
from pathlib import Path

import pytest

from tests.support.objects import config_map
from tests.support.space import Space
from tests.support.switch import CORE, SWITCH_FILES, install_other_core, switch, switched, write
from tools import ROOT


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def login(space):
    return {"host": space.cluster.url, "api_key": space.cluster.token, "ca_cert": str(space.cluster.ca_file)}


def test_it_is_idempotent_has_check_mode_and_can_be_undone(ansible, tmp_path):
    project = ansible(None)
    write(tmp_path, {"collections/ansible_collections/kubernetes/other/README.md": "A bystander."})
    before = contents(tmp_path / "collections")
    assert any(switch(project, "--check").changes)
    assert contents(tmp_path / "collections") == before
    first, second = switch(project), switch(project)
    assert (any(first.changes), any(second.changes)) == (True, False)
    assert "WARNING" not in first.output
    assert contents(tmp_path / CORE) == contents(SWITCH_FILES)
    listed = project.run("ansible-galaxy", "collection", "list", "-p", "collections", "kubernetes.core")
    assert "kubernetes.core 6.6.0" in listed.words

    assert any(switch(project, "-e", "state=absent", "--check").changes)
    assert (tmp_path / CORE).exists()
    assert [any(switch(project, "-e", "state=absent").changes) for _ in range(2)] == [True, False]
    assert (contents(tmp_path / "collections"), (tmp_path / CORE).exists()) == (before, False)


@pytest.mark.parametrize("dest", ["my folder/", "~/my folder", "my folder/ansible_collections"])
def test_dest_as_people_type_it(ansible, tmp_path, dest):
    assert any(switch(ansible(None), "-e", f"dest='{dest}'").changes)
    assert (tmp_path / "my folder/ansible_collections/kubernetes/core/meta/runtime.yml").is_file()


@pytest.mark.parametrize("variable", ["dest=", "state=removed"])
def test_a_slip_writes_nothing(ansible, tmp_path, variable):
    run = switch(ansible(None), "-e", variable)
    assert "state must be present or absent, and dest must not be blank" in run.words
    assert not list(tmp_path.rglob("ansible_collections"))


@pytest.mark.parametrize("how", ["installed", "linked", "unpacked over the switch"])
def test_a_real_kubernetes_core_is_never_touched(ansible, tmp_path, how):
    project = switched(ansible(None)) if how == "unpacked over the switch" else ansible(None)
    place = tmp_path / "elsewhere" if how == "linked" else tmp_path
    install_other_core(place)
    if how == "linked":
        (tmp_path / CORE).parent.mkdir(parents=True)
        (tmp_path / CORE).symlink_to(place / CORE)
    before = contents(place / CORE)
    refused = switch(project)
    assert (refused.code, "probably the real kubernetes.core" in refused.words) == (2, True)
    assert not any(switch(project, "-e", "state=absent").changes)
    assert contents(tmp_path / CORE) == before


def test_every_way_to_name_a_plugin_reaches_kube_api(space, either_way, tmp_path):
    def making(module, name):
        return {module: {"namespace": space.name, "definition": config_map(name)}}

    hashed = {"kind": "ConfigMap", "metadata": {"name": "a"}, "data": {"a": "b"}}
    facts = [
        f"query('{lookup}', kind='ConfigMap', namespace='{space.name}') | length == 3"
        for lookup in ("k8s", "kubernetes.core.k8s")
    ] + [
        f"hashed | {each} == hashed | kube.api.k8s_config_resource_name"
        for each in ("k8s_config_resource_name", "kubernetes.core.k8s_config_resource_name")
    ]
    role = {
        "meta/main.yml": {"collections": ["kubernetes.core"]},
        "tasks/main.yml": [
            making("k8s", "listed"),
            {"k8s_json_patch": {"kind": "cm", "namespace": space.name, "name": "listed", "patch": "{{ steps }}"}},
        ],
    }
    write(tmp_path / "roles/theirs", role)
    tasks = [
        making("k8s", "short"),
        making("kubernetes.core.k8s", "full"),
        {"ansible.builtin.import_role": {"name": "theirs"}},
        {"ansible.builtin.assert": {"that": facts}},
    ]
    variables = {"hashed": hashed, "steps": [{"op": "add", "path": "/data", "value": {"a": "b"}}]}
    assert switched(either_way(space)).play(tasks, vars=variables).changes == [True] * 4 + [False]
    assert space.names("configmaps") == ["full", "listed", "short"]
    assert space.get("configmaps/listed")["data"] == {"a": "b"}


KEYS = ["group/k8s", "group/kubernetes.core.k8s", "kubernetes.core.k8s", "k8s"]


@pytest.fixture
def twins(space, legacy):
    """The same ConfigMaps in the cluster that the environment names, and in the one that the defaults name."""
    pair = Space(legacy, space.name), space
    for each in pair:
        for number in range(20):
            each.add("configmaps", f"n{number}")
    return pair


def deletions(pairs):
    return [
        {
            "module_defaults": {key: "{{ connection }}"},
            "block": [{module: {"kind": "ConfigMap", "name": f"n{number}", "state": "absent"}}],
        }
        for number, (key, module) in enumerate(pairs)
    ]


@pytest.mark.parametrize(
    ("core", "keys", "modules"),
    [
        ("the switch", [*KEYS, "group/kube.api.k8s"], ["k8s", "kubernetes.core.k8s", "kube.api.k8s"]),
        ("another", KEYS, ["kube.api.k8s"]),
        ("none", ["group/k8s"], ["kube.api.k8s"]),
    ],
)
def test_no_task_loses_its_defaults(twins, either_way, tmp_path, core, keys, modules):
    default, named = twins
    project = switched(either_way(default)) if core == "the switch" else either_way(default)
    if core == "another":
        install_other_core(tmp_path)
    pairs = [(key, module) for key in keys for module in modules]
    connection = {**login(named), "namespace": named.name, "context": "{{ omit }}"}
    assert project.play(deletions(pairs), vars={"connection": connection}).changes == [True] * len(pairs)
    assert (len(default.names("configmaps")), len(named.names("configmaps"))) == (20, 20 - len(pairs))


def test_a_tasks_own_option_and_an_inner_default_win(space, ansible, tmp_path):
    install_other_core(tmp_path)
    outer = {"group/k8s": {**login(space), "kind": "Secret", "api": "apps/v1", "name": "outer"}}
    inner = {"kubernetes.core.k8s": {"kind": "ConfigMap", "namespace": space.name}}
    own = {"kube.api.k8s": {"version": "v1", "name": "own"}, "module_defaults": inner}
    assert ansible(None).play([own], module_defaults=outer).changes == [True]
    assert (space.names("configmaps"), space.names("secrets")) == (["own"], [])


@pytest.mark.parametrize("theirs", [{"host": "https://127.0.0.1:1"}, {"context": "other"}])
def test_defaults_that_disagree_fail_before_any_request(gated, gateway, ansible, theirs):
    defaults = {"group/kube.api.k8s": {**login(gated), "host": gateway.url}, "group/k8s": theirs}
    run = ansible(None).play([{"kube.api.k8s_info": {"kind": "Namespace"}}], module_defaults=defaults)
    assert "and those for kubernetes.core differ in" in run.results[0]["msg"]
    assert gateway.count("GET") == 0


IMPORTING = """\
from ansible.module_utils.basic import AnsibleModule
from ansible_collections.kubernetes.core.plugins.module_utils.k8s.client import get_api_client
"""


@pytest.mark.parametrize(
    "lacking",
    [
        {"kubernetes.core.helm_plugin": {"plugin_path": "x"}},
        {"ansible.builtin.ping": {}, "connection": "kubernetes.core.kubectl", "delegate_to": "pod"},
        {"other.cloud.importing": {}},
    ],
    ids=["module", "connection", "import"],
)
def test_what_we_lack_stops_the_play_and_says_what_to_do(ansible, tmp_path, lacking):
    write(tmp_path / "collections/ansible_collections/other/cloud", {"plugins/modules/importing.py": IMPORTING})
    skipped = {"kubernetes.core.helm_pull": {}, "when": False}
    tasks = [skipped, {"ansible.builtin.debug": {"msg": "reached"}}, lacking]
    run = switched(ansible(None)).play(tasks, module_defaults={"group/kubernetes.core.helm": {"context": "x"}})
    assert run.code != 0
    assert all(words in run.words for words in ("reached", "ansible-playbook kube.api.switch -e state=absent"))


def test_the_manuals_rewrite_leaves_no_need_for_the_switch(space, ansible, tmp_path):
    listing = "kind='cm', namespace=here"
    role = {
        "meta/main.yml": {"collections": ["kubernetes.core"]},
        "templates/count.j2": f"{{{{ query('k8s', {listing}) | length }}}}",
        "tasks/main.yml": [
            {"k8s": {"namespace": "{{ here }}", "definition": config_map("a")}},
            {"kubernetes.core.k8s_info": {"kind": "cm", "namespace": "{{ here }}"}, "register": "k8s_info"},
            {"k8s_json_patch": {"kind": "cm", "namespace": "{{ here }}", "name": "a", "patch": "{{ k8s }}"}},
            {"debug": {"msg": "{{ k8s_info.resources[0] | k8s_config_resource_name }}"}},
            {
                "assert": {
                    "that": [
                        "lookup('template', 'count.j2') | int == 1",
                        f'q("kubernetes.core.k8s", {listing})|length > 0',
                    ]
                }
            },
        ],
    }
    variables = {"here": space.name, "k8s": [{"op": "add", "path": "/data/b", "value": "2"}]}
    play = {"hosts": "localhost", "gather_facts": False, "vars": variables, "roles": ["theirs"]}
    project = tmp_path / "project"
    write(project / "roles/theirs", role)
    write(project, {"site.yml": [play | {"tasks": [{"k8s_info": {"kind": "Namespace", "name": space.name}}]}]})
    page = (ROOT / "docs/from-kubernetes-core.md").read_text()
    commands = page.partition("## Rewriting the names")[2].split("```")[1].removeprefix("sh")
    shell = ansible(space)
    # ansible-lint and the Ansible that it runs come from the tests' own environment.
    linting = f"PATH={Path(sys.executable).parent}:$PATH"
    rewritten = shell.run("/bin/sh", "-ec", f"{linting}; cd project; ansible-playbook kube.api.switch; {commands}")
    assert (rewritten.code, (project / CORE).exists()) == (0, False), rewritten.output
    assert shell.playbook(project / "site.yml").changes == [True, False, True, False, False, False]
    assert space.get("configmaps/a")["data"] == {"a": "1", "b": "2"}
