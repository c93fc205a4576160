"""What Ansible users count on, whichever way a task runs."""

import json

import pytest

from tests.support.ansible import ENTRY_POINTS, MODULE_PYTHON, Ansible, task
from tests.support.gateway import answer
from tests.support.objects import GADGET, config_map, pod_spec, workload_spec

CREATE = "create_core_v1_namespaced_config_map"
READ = "read_core_v1_namespaced_config_map"


def defaults(space, **more):
    return {"group/kube.api.all": {"default_namespace": space.name, **more}}


@pytest.mark.end_to_end
def test_a_sample_of_each_verb_gives_the_same_result_either_way(space, tmp_path):
    for name in ("a", "selected"):
        space.add("configmaps", name, {"labels": {"x": "y"}}, data={"k": "v"})
    space.add("pods", "p", spec=pod_spec())
    space.add("gadgets", "g", apiVersion=GADGET["api_version"], kind="Gadget")
    named = {"name": "a"}
    tasks = [
        task("get_code_version"),
        task(READ, named),
        task("list_core_v1_namespaced_config_map", {"label_selector": {"x": "y"}}),
        task(CREATE, {**named, "data": {"k": "other"}}, ignore_errors=True),
        task("replace_core_v1_namespaced_config_map", {**named, "data": {"k": "w"}}),
        task("patch_core_v1_namespaced_config_map", {**named, "body": [{"op": "remove", "path": "/data"}]}),
        task("patch_custom_object", {**GADGET, "name": "g", "spec": {"size": 1}}),
        task("delete_core_v1_namespaced_config_map", named),
        task("delete_core_v1_collection_namespaced_config_map", {"label_selector": "x"}),
        task("create_core_v1_namespaced_pod_binding", {"name": "p", "target": {"name": "n"}}),
        task("create_core_v1_namespaced_pod_eviction", {"name": "p"}),
        task("create_core_v1_namespaced_service_account_token", {"name": "default", "spec": {}}),
        task("create_authentication_v1_self_subject_review"),
        task("apply", {"definition": config_map("b")}),
        task("request", {"path": "/healthz"}),
    ]
    runs = [
        Ansible(tmp_path, space.cluster.environment, way).play(
            tasks, "--check", "--diff", module_defaults=defaults(space)
        )
        for way in ENTRY_POINTS
    ]
    assert [result["changed"] for result in runs[0].results] == [False] * 4 + [True] * 8 + [False, True, False]
    assert [result["outcome"] for result in runs[0].results].count("failed") == 1
    for results in zip(*(run.results for run in runs), strict=True):
        for result in results:
            for volatile in ("creationTimestamp", "resourceVersion"):
                result.get("resource", {}).get("metadata", {}).pop(volatile, None)
        one, other = (
            {
                key: result.get(key)
                for key in ("changed", "msg", "resource", "resources", "objects", "diff", "status", "content")
            }
            for result in results
        )
        assert one == other


def test_module_defaults_reach_only_their_own_modules(space, either_way):
    space.add("configmaps", "patched")
    module_defaults = {
        **defaults(space),
        "group/kube.api.coordination": {"metadata": {"labels": {"from": "group"}}},
        f"kube.api.{CREATE}": {"dry_run": "All"},
    }
    tasks = [
        task(CREATE, {"name": "planned"}),
        task("patch_core_v1_namespaced_config_map", {"name": "patched", "data": {"k": "v"}}),
        {"create_coordination_v1_namespaced_lease": {"name": "labelled"}},
        task("request", {"method": "POST", "path": space.path("configmaps"), "body": config_map("requested")}),
    ]
    run = either_way(space).play(tasks, module_defaults=module_defaults, collections=["kube.api"])
    assert run.changes == [True] * 4
    assert space.names("configmaps") == ["patched", "requested"]
    assert space.get("configmaps/patched")["data"] == {"k": "v"}
    assert "labels" not in space.get("configmaps/patched")["metadata"]
    assert space.get("leases/labelled")["metadata"]["labels"] == {"from": "group"}


def test_numbers_from_the_command_line_and_templates(space, either_way):
    spec = workload_spec(replicas="{{ n }}", terminationGracePeriodSeconds="{{ n | int }}", hostPID="{{ flag }}")
    tasks = [task("create_apps_v1_namespaced_deployment", {"namespace": space.name, "name": "web", "spec": spec})]
    assert either_way(space).play(tasks * 2, "-e", "n=4 flag=true").changes == [True, False]
    stored = space.get("deployments/web")["spec"]
    pod = stored["template"]["spec"]
    assert (stored["replicas"], pod["terminationGracePeriodSeconds"], pod["hostPID"]) == (4, 4, True)


def test_dates_and_vaulted_values_in_a_playbook(space, either_way, tmp_path):
    ansible = either_way(space)
    (tmp_path / "password").write_text("open")
    vaulted = ansible.run(
        "ansible-vault", "encrypt_string", "--vault-password-file", "password", "--output", "v", "sesame"
    )
    assert vaulted.code == 0
    (tmp_path / "dates.yml").write_text(f"""
- hosts: localhost
  gather_facts: false
  tasks:
    - kube.api.create_coordination_v1_namespaced_lease:
        namespace: {space.name}
        name: a
        spec:
          renewTime: 2024-03-05T10:00:00Z
          holderIdentity: {(tmp_path / "v").read_text().replace(chr(10), chr(10) + "    ")}
""")
    assert ansible.playbook("dates.yml", "--vault-password-file", "password").changes == [True]
    assert space.get("leases/a")["spec"] == {"renewTime": "2024-03-05T10:00:00.000000Z", "holderIdentity": "sesame"}


def test_text_from_the_cluster_is_never_a_template(space, either_way, tmp_path):
    data = {"alert": "disk low on {{ $labels.node }}", "sum": "{{ 1 + 1 }}", "conf.json": '{"a": true, "b": null}'}
    (tmp_path / "braces.yml").write_text(json.dumps(config_map("a", **data)))
    lookup = f"lookup('kube.api.resources', 'a', api_version='v1', kind='ConfigMap', namespace='{space.name}')"
    tasks = [
        task("apply", {"namespace": space.name, "src": "braces.yml"}),
        task(READ, {"namespace": space.name, "name": "a"}, register="read"),
        {"ansible.builtin.set_fact": {"kept": "{{ read.resource.data }}", "looked_up": f"{{{{ {lookup}.data }}}}"}},
        {"ansible.builtin.debug": {"msg": ["{{ kept }}", "{{ looked_up }}"]}},
    ]
    run = either_way(space).play(tasks)
    assert space.get("configmaps/a")["data"] == data
    assert run.results[-1]["msg"] == [data, data]


def test_environment_loops_no_log_and_async(space, either_way):
    variables = space.cluster.environment
    here = {"namespace": space.name}
    tasks = [
        task(CREATE, {**here, "name": "{{ item }}"}, loop=["a", "b"], environment=variables),
        task(CREATE, {**here, "name": "quiet", "data": {"k": "unlogged"}}, environment=variables, no_log=True),
        task(CREATE, {**here, "name": "later"}, environment=variables, poll=1, **{"async": 60}),
        task(CREATE, {**here, "name": "nowhere"}, ignore_errors=True),
    ]
    run = either_way(None).play(tasks, "-v")
    assert space.names("configmaps") == ["a", "b", "later", "quiet"]
    assert "No server is configured" in run.results[-1]["msg"]
    assert "unlogged" not in run.output


def test_twenty_forks_lose_no_update(space, ansible, tmp_path):
    space.add("gadgets", "shared", apiVersion=GADGET["api_version"], kind="Gadget", spec={"list": []})
    hosts = [f"host{number:02}" for number in range(20)]
    (tmp_path / "hosts").write_text("\n".join(hosts))
    shared = {**GADGET, "namespace": space.name, "name": "shared"}
    append = [{"op": "add", "path": "/spec/list/-", "value": "{{ inventory_hostname }}"}]
    tasks = [
        task("patch_custom_object", {**shared, "spec": "{{ {inventory_hostname: 1} }}"}, delegate_to="localhost"),
        task("patch_custom_object", {**shared, "body": append}, delegate_to="localhost"),
    ]
    run = ansible(space).play(tasks, "-i", "hosts", "-f", "20", "-vvv", hosts="all")
    assert run.changes == [True] * 40
    assert "Using module file" not in run.output
    spec = space.get("gadgets/shared")["spec"]
    assert (sorted(spec.pop("list")), sorted(spec)) == (hosts, hosts)


def test_on_a_remote_host_over_ssh(space, ansible, bastion, tmp_path):
    create = task(CREATE, {**space.connection, "namespace": space.name, "name": "remote", "data": "k: v"})
    (tmp_path / "hosts.json").write_text(json.dumps({"all": {"hosts": {"bastion": bastion.variables}}}))
    assert ansible(None).play([create, create], "-i", "hosts.json", hosts="bastion").changes == [True, False]
    assert space.get("configmaps/remote")["data"] == {"k": "v"}
    assert sum(MODULE_PYTHON in command for command in bastion.commands) == 2


def test_a_text_body_is_never_taken_for_a_file(space, either_way, gateway, tmp_path):
    (tmp_path / "reload").write_text("the file's content")
    gateway.inject("POST", answer(200))
    arguments = {"method": "POST", "path": "/-/control", "body": "reload", "content_type": "text/plain"}
    connection = {**space.connection, "kube_api": gateway.url}
    assert either_way(None).play([task("request", {**connection, **arguments})]).changes == [True]
    assert gateway.seen[-1].body == b"reload"


def test_paths_follow_the_tasks_environment_and_the_roles_files(space, either_way, tmp_path):
    (tmp_path / "elsewhere/.kube").mkdir(parents=True)
    (tmp_path / "elsewhere/.kube/config").write_text(space.cluster.kubeconfig.read_text())
    (tmp_path / "files").mkdir()
    for name, folder in (("tilde", "elsewhere"), ("variable", "elsewhere"), ("found", "files")):
        (tmp_path / folder / f"{name}.yml").write_text(json.dumps(config_map(name)))
    applied = {"namespace": space.name, "src": ["~/tilde.yml", "$HOME/variable.yml", "found.yml"]}
    run = either_way(None).play([task("apply", applied, environment={"HOME": str(tmp_path / "elsewhere")})])
    assert (run.changes, space.names("configmaps")) == ([True], ["found", "tilde", "variable"])


def test_data_may_have_a_key_that_ansible_uses_for_its_own_types(space, either_way):
    data, named = {"__ansible_type": "z", "text": "{{ 6 * 7 }}"}, {"namespace": space.name, "name": "a"}
    given = {**data, "text": "{{ '{{ 6 * 7 }}' }}"}
    tasks = [
        task("create_core_v1_namespaced_config_map", {**named, "body": {"data": given}}),
        task("read_core_v1_namespaced_config_map", named, register="read"),
        {"debug": {"msg": "{{ read.resource.data['__ansible_type'] }} {{ read.resource.data.text }}"}},
    ]
    done = either_way(space).play(tasks)
    assert done.changes == [True, False, False]
    assert (space.get("configmaps/a")["data"], done.results[2]["msg"]) == (data, "z {{ 6 * 7 }}")
