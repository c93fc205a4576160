"""The process of a remote task: its working directory, its locale, and what it may ask of the controller."""

import json
import os
import sys

import pytest

from ansible_collections.kube.api.plugins.module_utils._memory import digest, topic_for
from ansible_collections.kube.api.plugins.module_utils._memory_snapshot import pack
from tests.support.ansible import MODULE_PYTHON, task
from tests.support.kubeconfig import kubeconfig
from tests.support.markers import GIVEN, holds
from tests.support.objects import config_map
from tests.support.switch import write

CREDENTIAL = {"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential"}


def make_plugin_kubeconfig(space, script=":"):
    """The plugin runs `script`, and then prints the cluster's token."""
    answer = json.dumps(CREDENTIAL | {"status": {"token": "%s"}})
    command = f"{script}; printf '{answer}' $(cut -d, -f1 {space.cluster.folder}/tokens.csv)"
    plugin = {
        "apiVersion": CREDENTIAL["apiVersion"],
        "interactiveMode": "Never",
        "command": "sh",
        "args": ["-c", command],
    }
    return kubeconfig(space.cluster, user={"exec": plugin})


def use_interpreter_script(remote, bastion, script):
    write(bastion.folder, {"python": f"#!/bin/sh\n{script}\n"})
    (bastion.folder / "python").chmod(0o755)
    return {"vars": {"ansible_python_interpreter": str(bastion.folder / "python")}}


@pytest.fixture
def own_interpreter(remote, bastion):
    """Lets each task choose its interpreter."""
    del remote.variables["ansible_python_interpreter"]
    return lambda script: use_interpreter_script(remote, bastion, script)


def test_no_module_is_imported_from_the_working_directory(remote, bastion):
    write(bastion.folder, {f"{name}.py": "raise SystemExit(1)" for name in ("random", "json", "base64", "requests")})
    assert remote.play([task("get_code_version")]).changes == [False]


def test_file_names_are_utf_8_and_the_file_limit_holds(space, remote, bastion, tmp_path):
    bastion.environment.update(LC_ALL="C", PYTHONUTF8="0", PYTHONCOERCECLOCALE="0")
    write(bastion.folder, {"größe.yml": config_map("a")})
    write(tmp_path, {"maße.yml": config_map("b")})
    config = make_plugin_kubeconfig(space, f"ulimit -n > {tmp_path}/limit")
    tasks = [
        task("apply", {"namespace": space.name, "src": "größe.yml"}),
        task("apply", {"namespace": space.name, "src": "maße.yml", "remote_src": False, "kubeconfig": config}),
    ]
    assert remote.play(tasks, vars={"ansible_python_module_rlimit_nofile": 777}).changes == [True, True]
    assert (space.names("configmaps"), (tmp_path / "limit").read_text()) == (["a", "b"], "777\n")


@pytest.mark.parametrize("fault", ["removed", "forbidden"])
def test_programs_start_without_access_to_the_working_directory(helm4, remote, own_interpreter, fault):
    # root needs to drop its capabilities to be denied.
    unprivileged = "setpriv --bounding-set=-dac_override,-dac_read_search" if os.geteuid() == 0 else ""
    script = {"removed": "rmdir $PWD; exec", "forbidden": f"chmod 0 .; exec {unprivileged}"}[fault]
    keywords = own_interpreter(f'cd $(mktemp -d); {script} {MODULE_PYTHON} "$@"')
    arguments = {**helm4.arguments, "kubeconfig": make_plugin_kubeconfig(helm4.space)}
    assert remote.play([task("helm", arguments, **keywords)]).changes == [True]


def test_a_host_gets_no_state_of_a_cluster_that_it_does_not_use(space, remote, bastion, own_interpreter):
    """The faulty host knows the cluster's address, and asks for each topic that it could compute from that."""
    url, config = space.cluster.url, make_plugin_kubeconfig(space)
    plugin = config["users"][0]["user"]["exec"]
    guesses = [topic_for("server", url), topic_for("server", url, ""), topic_for("plan", "chart repositories", "")]
    responses = {
        "guess": {"changes": {topic: {} for topic in guesses}, "has_miss": True},
        "credential": {"changes": {topic_for("credential", plugin, None, place): {} for place in ("", digest())}},
        "write": {"changes": {"needs": {"a": "1"}}},
    }
    for name, fields in responses.items():
        use = {"read_names": {}, "turns": [], "has_miss": False} | fields
        write(bastion.folder, {name: json.dumps({"_to_controller": pack(use)})})
    keywords = own_interpreter("cat > /dev/null; cat $RESPONSE")
    secret = {"namespace": space.name, "name": "a", "data": {"password": GIVEN}, "kubeconfig": config}
    local = {"ansible_connection": "local", "ansible_python_interpreter": sys.executable}
    del remote.variables["ansible_connection"]
    tasks = [
        task("secret", secret, vars=local),
        *(
            task("get_code_version", environment={"RESPONSE": name}, ignore_errors=True, **keywords)
            for name in responses
        ),
    ]
    planned, *refused = remote.play(tasks, "--check", vars={"ansible_connection": "ssh"}).results
    assert planned["changed"]
    assert ["response is invalid" in result["msg"] for result in refused] == [False, True, True]
    assert not any(holds(bastion.received, text) for text in (GIVEN, space.name, space.cluster.token))


def test_a_remote_task_gets_only_the_part_of_a_large_plan_that_it_needs(space, remote, bastion):
    here = {"namespace": f"{space.name}-planned"}
    objects = [config_map(f"n{index}", text=digest(index) * 4) for index in range(300)]
    patch = task(
        "patch_core_v1_namespaced_config_map",
        {**here, "name": "{{ item }}", "data": {"b": "2"}},
        loop=["n1", "n2", "n3"],
    )
    tasks = [
        task("create_core_v1_namespace", {"name": here["namespace"]}),
        task("apply", {**here, "definition": objects}),
        patch,
        patch,
        task("list_core_v1_namespaced_config_map", here),
        task("delete_core_v1_namespace", {"name": here["namespace"]}),
        task("list_core_v1_namespaced_config_map", here),
    ]
    run = remote.play(tasks, "--check")
    assert run.changes == [True, True, True, False, False, True, False]
    assert [len(run.results[index]["resources"]) for index in (4, 6)] == [300, 0]
    payloads = [payload for payload in bytes(bastion.received).split(b"#!") if holds(payload, '"data": {"b": "2"}')]
    # Only the first item is sent again, to learn which notes it needs.
    assert (6 <= len(payloads) <= 8, max(map(len, payloads)) < 20_000) == (True, True)


def test_a_remote_prune_spares_what_a_large_run_has_written(space, remote):
    apply = {"namespace": space.name, "apply_set": "app"}
    space.ok("apply", **apply, definition=[config_map(name) for name in ("a", "dropped", "moved")])
    many = [config_map(name) for name in ("moved", *(f"n{index}" for index in range(200)))]
    hidden = "{{ lookup('list', many) }}"
    tasks = [
        task("apply", {"namespace": space.name, "definition": hidden}),
        task("apply", {**apply, "definition": config_map("a")}),
    ]
    run = remote.play(tasks, vars={"many": many})
    assert (run.changes, run.results[1]["counts"]["deleted"], bool(space.get("configmaps/moved"))) == (
        [True, True],
        1,
        True,
    )
