"""The kube_api_* variables, and lookups in a task whose module_defaults or environment name another cluster."""

import json

import pytest

from tests.support.ansible import task
from tests.support.gateway import Gateway
from tests.support.kubeconfig import kubeconfig, save
from tests.support.objects import config_map

VERSION = "get_code_version"


@pytest.fixture
def default_gateway(current, tmp_path):
    """The server of ~/.kube/config. It has another address than `gateway`, and so counts as another cluster."""
    with Gateway(current) as running:
        save(tmp_path / ".kube/config", kubeconfig(current, {"server": running.url}))
        yield running


@pytest.fixture
def two_contexts(current, gateway, tmp_path):
    """A kubeconfig whose current context is the server itself, and whose context `gateway` is the gateway."""
    config = kubeconfig(current)
    config["clusters"].append({"name": "g", "cluster": {**config["clusters"][0]["cluster"], "server": gateway.url}})
    config["contexts"].append({"name": "gateway", "context": {"cluster": "g", "user": "u"}})
    return save(tmp_path / "two-contexts.json", config)


def show_lookup(plugin="resources", options="", **keywords):
    expression = f"query('kube.api.{plugin}', kind='ConfigMap', api_version='v1'{options and ', '}{options})"
    return {"debug": {"msg": f"{{{{ {expression} | map(attribute='metadata.name') }}}}"}, **keywords}


def get_outcomes(run):
    return [result["outcome"] for result in run.results]


def test_modules_and_lookups_use_the_variables(space, gateway, default_gateway, anywhere):
    space.add("configmaps", "existing")
    variables = {
        "kube_api_host": gateway.url,
        "kube_api_token": "{{ lookup('env', 'TEST_TOKEN') }}",
        "kube_api_ca_file": str(space.cluster.ca_file),
        "kube_api_default_namespace": space.name,
        "kube_api_proxy": "{{ undefined_proxy | default(omit) }}",
        "kube_api_request_timeout": "20",
    }
    tasks = [
        show_lookup(),
        show_lookup("k8s", f"namespace='{space.name}'"),
        task("apply", {"definition": config_map("applied")}),
        task("k8s", {"definition": config_map("k8s"), "namespace": space.name}),
        task("helm_info", {"name": "absent", "namespace": space.name, "kubeconfig_path": ""}),
    ]
    ansible = anywhere(None)
    ansible.environment["TEST_TOKEN"] = space.cluster.token
    run = ansible.play(tasks, "-vvvv", "--diff", vars=variables)
    assert run.changes == [False, False, True, True, False]
    assert [result["msg"] for result in run.results[:2]] == [["existing"]] * 2
    assert space.names("configmaps") == ["applied", "existing", "k8s"]
    assert any("/secrets" in seen.path for seen in gateway.seen)
    assert default_gateway.seen == []
    assert space.cluster.token not in run.output + json.dumps(run.results)


def test_precedence_and_credentials(space, gateway, default_gateway, two_contexts, ansible):
    cluster = space.cluster
    ca_file = str(cluster.ca_file)
    by_host = {"kube_api_host": gateway.url, "kube_api_token": "variable-token", "kube_api_ca_file": ca_file}
    by_context = {"kube_api_kubeconfig": two_contexts, "kube_api_context": "gateway"}
    other_host = {"host": default_gateway.url, "ca_cert": ca_file}
    # The variables, the options, the gateway that must get the request, and the token in it.
    cases = [
        (by_host, {}, gateway, "variable-token"),
        (by_host, {"api_key": "option-token"}, gateway, "option-token"),
        (by_host, {"host": f"{gateway.url}/"}, gateway, "variable-token"),
        (by_host, other_host, default_gateway, None),
        (by_host, {"context": "main"}, default_gateway, cluster.token),
        ({"kube_api_token": "variable-token"}, other_host, default_gateway, None),
        ({"kube_api_token": "{{ undefined_token }}"}, {"context": "main"}, default_gateway, cluster.token),
        (by_context, {}, gateway, cluster.token),
        (by_context, {"kubeconfig": two_contexts}, gateway, cluster.token),
        (by_context, {"kubeconfig": "~/.kube/config"}, default_gateway, cluster.token),
        (by_context, other_host, default_gateway, None),
        ({"kube_api_context": "gateway"}, {"kubeconfig": two_contexts}, gateway, cluster.token),
        (
            by_context | {"kube_api_context": "main", "kube_api_token": "variable-token"},
            {"context": "gateway"},
            gateway,
            cluster.token,
        ),
    ]
    tasks = [
        task("request", {"path": "/version", "query": {"case": index}, **options}, vars=variables, ignore_errors=True)
        for index, (variables, options, _, _) in enumerate(cases)
    ]
    controller = ansible(None)
    controller.environment |= {"K8S_AUTH_HOST": cluster.url, "K8S_AUTH_API_KEY": "environment-token"}
    run = controller.play(tasks)
    requests = {
        int(seen.path.partition("case=")[2]): (server, seen.headers["Authorization"])
        for server in (gateway, default_gateway)
        for seen in server.seen
    }
    expected = {index: (server, token and f"Bearer {token}") for index, (_, _, server, token) in enumerate(cases)}
    assert requests == expected, run.output
    assert "variable-token" not in run.output


def test_invalid_variables_fail_before_any_request(default_gateway, ansible):
    blank = [f"kube_api_{name}" for name in ("host", "token", "kubeconfig", "context", "default_namespace")]
    tasks = [
        *(task(VERSION, vars={name: ""}, ignore_errors=True) for name in blank),
        task("helm_info", {"name": "a", "namespace": "a"}, vars={"kube_api_kubeconfig": None}, ignore_errors=True),
        show_lookup(vars={"kube_api_context": " "}, ignore_errors=True),
        task(VERSION, vars={"kube_api_context": "{{ undefined_context }}"}, ignore_errors=True),
        task(VERSION, vars={"kube_api_token": "{{ lookup('kube.api.k8s', kind='Secret') }}"}, ignore_errors=True),
        # A cacheable fact is stored as one that a module returns from a managed host.
        {"set_fact": {"ansible_delegated_vars": {"other": {"kube_api_context": "main"}}, "cacheable": True}},
        task(VERSION, ignore_errors=True),
        {"set_fact": {"kube_api_context": "main", "cacheable": True}},
        task(VERSION, ignore_errors=True),
    ]
    expected = [
        *(f"{name} is blank" for name in (*blank, "kube_api_kubeconfig", "kube_api_context")),
        "undefined_context",
        "A lookup in the value of kube_api_token must name its cluster",
        "ansible_delegated_vars is a fact",
        "kube_api_context is a fact",
    ]
    failures = [result["msg"] for result in ansible(None).play(tasks).results if result["outcome"] == "failed"]
    assert len(failures) == len(expected), failures
    for message, part in zip(failures, expected, strict=True):
        assert part in message
    assert default_gateway.seen == []


def test_a_variable_may_come_from_a_lookup_in_another_cluster(space, gateway, two_contexts, ansible):
    space.add(
        "configmaps", "workload", data={"kubeconfig": json.dumps(kubeconfig(space.cluster, {"server": gateway.url}))}
    )
    options = f"kind='ConfigMap', namespace='{space.name}', kubeconfig='{two_contexts}'"
    variables = {
        "kube_api_kubeconfig": f"{{{{ lookup('kube.api.resources', 'workload', {options}).data.kubeconfig }}}}"
    }
    assert ansible(None).play([task(VERSION)], vars=variables).changes == [False]
    assert [seen.path.rstrip("/") for seen in gateway.seen] == ["/version"]


def test_delegation_prefers_the_variables_of_the_tasks_host(
    space, gateway, default_gateway, bastion, ansible, tmp_path
):
    def connect_to(server):
        return {"kube_api_kubeconfig": "{{ config }}", "config": kubeconfig(space.cluster, {"server": server.url})}

    with Gateway(space.cluster) as node_gateway:
        hosts = {"bastion": bastion.variables | connect_to(gateway), "node": connect_to(node_gateway), "plain": {}}
        inventory = save(tmp_path / "hosts.json", {"all": {"hosts": hosts}})
        selector = "label_selector='lookup=' ~ inventory_hostname"
        tasks = [
            task(
                "request", {"path": "/version", "query": {"module": "{{ inventory_hostname }}"}}, delegate_to="bastion"
            ),
            show_lookup(options=selector, delegate_to="bastion"),
        ]
        run = ansible(None).play(tasks, "-i", inventory, hosts="node,plain")
    assert run.changes == [False] * 4
    for server, host in ((node_gateway, "node"), (gateway, "plain")):
        queries = [seen.path.partition("?")[2] for seen in server.seen if "?" in seen.path]
        assert [host in query for query in queries] == [True, True]
    assert default_gateway.seen == []


def test_the_inventory_plugin_uses_extra_variables(gateway, default_gateway, two_contexts, ansible, tmp_path):
    source = save(tmp_path / "cluster.yml", {"plugin": "kube.api.cluster"})
    variables = json.dumps({"kube_api_kubeconfig": two_contexts, "kube_api_context": "gateway"})
    run = ansible(None).run("ansible-inventory", "-i", source, "--list", "-e", variables)
    assert run.code == 0, run.output
    assert ([seen.path.partition("?")[0] for seen in gateway.seen], default_gateway.seen) == (["/api/v1/nodes"], [])


def test_a_lookup_fails_if_its_task_names_another_cluster(space, gateway, default_gateway, two_contexts, ansible):
    other = {"kubeconfig": "{{ path }}", "context": "gateway"}
    group = "group/kube.api.all"
    names_pods = "{{ query('kube.api.resources', kind='Pod') }}"
    tasks = [
        show_lookup(module_defaults={group: other}),
        show_lookup("k8s", module_defaults={"kube.api.k8s": {"host": gateway.url, "api_key": "default-token"}}),
        show_lookup(module_defaults={"kube.api.helm": {"kube_context": "absent"}}),
        show_lookup(module_defaults={group: "{{ connection_options }}"}),
        show_lookup(options="context='main'", module_defaults={group: {"kubeconfig": two_contexts}}),
        show_lookup(environment={"KUBECONFIG": "{{ path }}"}),
        show_lookup("k8s", environment={"K8S_AUTH_HOST": gateway.url}),
        {"block": [{"debug": {}, "loop": names_pods}], "module_defaults": {group: other}},
    ]
    variables = {"path": two_contexts, "connection_options": other}
    run = ansible(None).play(tasks, vars=variables, ignore_errors=True)
    assert get_outcomes(run) == ["failed"] * len(tasks), run.output
    assert all("kube_api_kubeconfig" in result["msg"] for result in run.results), run.output
    assert (gateway.seen, default_gateway.seen) == ([], [])
    assert "default-token" not in json.dumps(run.results)


def test_a_lookup_runs_if_the_cluster_is_the_same_or_explicit(space, default_gateway, two_contexts, ansible):
    group = "group/kube.api.all"
    other = {group: {"kubeconfig": two_contexts, "context": "gateway"}}
    tasks = [
        show_lookup(module_defaults={group: {"context": "main"}}),
        show_lookup(module_defaults={group: {"kube_api": default_gateway.url, "token": "default-token"}}),
        show_lookup(module_defaults={group: {"request_timeout": 5, "context": "{{ omit }}"}}),
        show_lookup(module_defaults={"ansible.builtin.wait_for": {"host": "127.0.0.1"}}),
        show_lookup(environment={"KUBECONFIG": "~/.kube/config", "OTHER": "1"}),
        show_lookup(options="kubeconfig='~/.kube/config'", module_defaults=other),
        show_lookup(module_defaults=other, vars={"kube_api_kubeconfig": two_contexts, "kube_api_context": "gateway"}),
    ]
    run = ansible(None).play(tasks, ignore_errors=True)
    assert get_outcomes(run) == ["ok"] * len(tasks), run.output
