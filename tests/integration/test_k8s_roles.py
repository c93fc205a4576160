"""kubernetes.core's names in real Ansible."""

import json

import yaml

from tests.support.ansible import task
from tests.support.markers import GIVEN, assert_clean
from tests.support.objects import config_map, manifest, pod_spec, workload_spec
from tests.support.space import eventually, unique
from tools.control_plane.node import StandInNode
from tools.generator.model import k8s_verbs


def check(*facts):
    return {"ansible.builtin.assert": {"that": list(facts)}}


def test_every_module_by_its_short_name_with_the_groups_defaults(live, either_way, tmp_path):
    with StandInNode(live.cluster, unique("own")) as node:
        node.logs[live.name, "a", "main"] = b"hello\n"
        live.add("pods", "a", spec=pod_spec(nodeName=node.name))
        eventually(lambda: live.get("pods/a")["status"]["phase"] == "Running")
        here = {"namespace": live.name}
        web, pod = {**here, "kind": "Deployment", "name": "web"}, {**here, "pod": "a"}
        steps = [{"op": "replace", "path": "/spec/template/spec/containers/0/image", "value": "web:2"}]
        tasks = {
            "k8s": {**web, "definition": {"spec": workload_spec(node="stand-in")}, "wait": True},
            "k8s_json_patch": {**web, "patch": steps, "wait": True},
            "k8s_rollback": web,
            "k8s_scale": {**web, "replicas": "2"},
            "k8s_service": {**here, "name": "web", "ports": [{"port": 80}]},
            "k8s_cp": {**pod, "content": "copied", "remote_path": str(tmp_path / "copy")},
            "k8s_exec": {**pod, "command": f"cat {tmp_path}/copy"},
            "k8s_taint": {"name": node.name, "taints": [{"key": "k", "effect": "NoSchedule"}]},
            "k8s_drain": {"name": node.name, "state": "cordon"},
            "k8s_log": {**here, "name": "a"},
            "k8s_info": web,
            "k8s_cluster_info": {},
        }
        assert tasks.keys() == k8s_verbs().keys()
        facts = check(
            "k8s_exec.stdout == 'copied' and k8s_log.log_lines[0] == 'hello'",
            "k8s_cluster_info.apis.v1.Pod.namespaced",
            "k8s_info.resources[0].spec.replicas == 2 and k8s.method == 'create'",
        )
        defaults = {"host": live.cluster.url, "api_key": live.cluster.token, "ca_cert": str(live.cluster.ca_file)}
        run = either_way(None).play(
            [*({name: arguments, "register": name} for name, arguments in tasks.items()), facts],
            collections=["kube.api"],
            module_defaults={"group/kube.api.k8s": defaults},
        )
        assert run.changes == [True] * 9 + [False] * 4
        assert live.get(f"/api/v1/nodes/{node.name}")["spec"]["unschedulable"]
    assert live.get("deployments/web")["spec"]["template"]["spec"]["containers"][0]["image"].endswith("web:1")


def test_a_roles_templates_and_files(space, either_way, tmp_path):
    files = {
        "templates/one.j2": "kind: ConfigMap\nmetadata: {name: one}\ndata:\n{% include 'part.j2' %}",
        "templates/part.j2": "{% for key in keys %}\n  {{ key }}: 'a\\n{{ 1 + 1 }}'\n{% endfor %}\n",
        "templates/two.j2": "kind: ConfigMap\nmetadata: {name: [[ keys.0 ]]}\ndata: {alert: '{{ $value }}'}\n",
        "templates/nothing.j2": "{% if false %}x{% endif %}",
        "files/system:three.yml": json.dumps(config_map("three")),
    }
    other_markers = {"path": "two.j2", "variable_start_string": "[[", "variable_end_string": "]]"}
    here = {"namespace": space.name}
    files["tasks/main.yml"] = yaml.safe_dump(
        [
            task("k8s", {**here, "template": ["one.j2", other_markers]}),
            task("k8s", {**here, "template": "nothing.j2"}),
            task("k8s", {**here, "src": "system:three.yml"}),
        ]
    )
    for name, text in files.items():
        (tmp_path / "roles/shop" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "roles/shop" / name).write_text(text)
    assert either_way(space).play([], roles=["shop"], vars={"keys": ["two"]}).changes == [True, False, True]
    stored = {each["metadata"]["name"]: each["data"] for each in space.get("configmaps")["items"]}
    assert stored == {"one": {"two": "a\\n2"}, "two": {"alert": "{{ $value }}"}, "three": {"a": "1"}}


def test_a_secret_shows_only_to_a_task_that_registers_it(space, either_way):
    secret = {"namespace": space.name, "definition": manifest("v1", "Secret", "a", stringData={"k": "{{ given }}"})}
    ansible = either_way(space)
    ansible.variables["given"] = GIVEN
    run = ansible.play([task("k8s", secret)], "-v", "--diff")
    assert run.changes == [True]
    assert_clean(run.output, GIVEN)
    assert ansible.play([task("k8s", secret, register="it"), check("it.result.data.k | b64decode == given")]).changes


def test_the_lookup_and_the_filter(space, ansible):
    palette = config_map("palette", colour="blue")
    here = f"'kube.api.k8s', namespace='{space.name}'"
    run = ansible(space).play(
        [
            task("k8s", {"namespace": space.name, "definition": palette, "append_hash": True}),
            check(
                f"lookup({here}, kind='cm', resource_name=palette | kube.api.k8s_config_resource_name) != []",
                f"query({here}, resource_definition=palette) == []",
                f"query({here}, kind='ConfigMap', label_selector=omit, include_uninitialized=true) | length == 1",
                "lookup('kube.api.k8s', cluster_info='version').kubernetes.major == '1'",
                "'apps' in lookup('kube.api.k8s', cluster_info='api_groups')",
            ),
        ],
        vars={"palette": palette},
    )
    assert run.changes == [True, False]


def test_a_task_with_its_own_check_mode_asks_about_the_real_cluster(space, either_way):
    space.add("configmaps", "a", data={"by": "someone"})
    wanted = {"namespace": space.name, "definition": config_map("a") | {"data": {"by": "role"}}}
    probe = task("k8s", wanted, check_mode=True)
    look = task("k8s_info", {"namespace": space.name, "kind": "ConfigMap", "name": "a"}, register="seen")
    ansible = either_way(space)

    run = ansible.play([probe, probe, look | {"check_mode": True}, check("seen.resources[0].data.by == 'someone'")])
    assert run.changes == [True, True, False, False]
    # Check mode for more than one task gives a plan.
    twice = [task("k8s", wanted)] * 2
    assert ansible.play([probe, probe], "--check").changes == [True, False]
    assert ansible.play(twice, check_mode=True).changes == [True, False]
    assert ansible.play([{"block": twice, "check_mode": True}]).changes == [True, False]
    assert space.get("configmaps/a")["data"] == {"by": "someone"}
