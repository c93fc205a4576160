import json

from tests.support.objects import GADGET, pod_spec
from tests.support.space import unique


def test_lookup(space, ansible):
    for name in "ab":
        space.add("gadgets", name, {"labels": {"n": name}}, apiVersion=GADGET["api_version"], kind="Gadget")

    def names(arguments, kind="Gadget"):
        scope = f"api_version='{GADGET['api_version']}', kind='{kind}', namespace='{space.name}'"
        query = f"query('kube.api.resources', {arguments}{scope}) | map(attribute='metadata.name') | join"
        return {"ansible.builtin.debug": {"msg": f"found {{{{ {query} }}}}"}, "ignore_errors": True}

    asked = ["", "'b', 'a', ", "name='a', ", "label_selector={'n': 'b'}, ", "'c', missing_ok=true, ", "'c', ", "'', "]
    *found, missing, blank, misspelt = (
        each["msg"] for each in ansible(space).play([*map(names, asked), names("", "Gadgte")]).results
    )
    assert found == ["found ab", "found ba", "found a", "found b", "found "]
    assert ["not found" in missing, "is blank" in blank, "nearest kind is Gadget" in misspelt] == [True] * 3


def listing(ansible, config):
    (ansible.folder / "my.cluster.yml").write_text(json.dumps({"plugin": "kube.api.cluster", **config}))
    ansible.environment["ANSIBLE_INVENTORY_UNPARSED_FAILED"] = "1"
    run = ansible.run("ansible-inventory", "-i", "my.cluster.yml", "--list", "--output", "listed.json")
    if run.code:
        return run.words
    return json.loads(
        (ansible.folder / "listed.json").read_text(), object_hook=lambda each: each.get("__ansible_unsafe", each)
    )


def add_node(space, **status):
    space.add(
        "/api/v1/nodes",
        name := unique("node"),
        {"labels": {"in": space.name, "example.com/zone": "a-1"}},
        status=status,
    )
    return name


def test_inventory(space, ansible):
    addresses = [{"type": "ExternalIP", "address": "127.0.0.2"}, {"type": "InternalIP", "address": "127.0.0.3"}]
    node = add_node(space, addresses=addresses, conditions=[{"type": "Ready", "status": "True"}])
    space.add("pods", "web", {"labels": {"example.com/zone": "a-1"}}, spec=pod_spec(nodeName=node))
    pod = f"web.{space.name}.pod"
    config = {
        "token": "{{ lookup('env', 'K8S_AUTH_API_KEY') }}",
        "node_selector": {"in": space.name},
        "pods": True,
        "namespaces": [space.name],
        "compose": {"shouted": "kube_name | upper"},
        "groups": {"placed": "kube_node is defined"},
        "keyed_groups": [{"key": "kube_status", "prefix": "is"}],
    }
    found = listing(ansible(space), config)
    for group in ("nodes", "label_example_com_zone_a_1", "is_Ready"):
        assert found[group]["hosts"] == [node]
    for group in (
        "pods",
        f"namespace_{space.name.replace('-', '_')}",
        "pod_label_example_com_zone_a_1",
        "placed",
        "is_Pending",
    ):
        assert found[group]["hosts"] == [pod]
    variables = found["_meta"]["hostvars"]
    assert (variables[node]["ansible_host"], variables[pod]["shouted"]) == ("127.0.0.3", "WEB")
    assert "no option namespace" in listing(ansible(space), {**config, "namespace": "shop"})
    assert "401" in listing(ansible(space), {**config, "token": "wrong"})


def test_the_inventorys_cache_is_for_one_server(space, old, ansible, tmp_path):
    cache = {"cache": True, "cache_plugin": "ansible.builtin.jsonfile", "cache_connection": str(tmp_path / "cache")}
    config = {**cache, "node_selector": f"in in ({space.name}, {old.name})"}
    first = add_node(space)
    assert listing(ansible(space), config)["nodes"]["hosts"] == [first]
    second, elsewhere = add_node(space), add_node(old)
    assert listing(ansible(space), config)["nodes"]["hosts"] == [first]
    assert listing(ansible(old), config)["nodes"]["hosts"] == [elsewhere]
    assert ansible(space).play([], "-i", "my.cluster.yml", "--flush-cache").code == 0
    assert set(listing(ansible(space), config)["nodes"]["hosts"]) == {first, second}
    assert not any(space.cluster.token in file.read_text() for file in (tmp_path / "cache").iterdir())


def test_omit_and_a_relative_path_in_the_lookup(space, ansible, tmp_path):
    space.add("configmaps", "a")
    (tmp_path / "files").mkdir()
    (tmp_path / "files/config").write_text(space.cluster.kubeconfig.read_text())
    arguments = f"api_version='v1', kind='ConfigMap', default_namespace='{space.name}', kubeconfig='config'"
    query = f"query('kube.api.resources', {arguments}, namespace=omit, label_selector=absent | default(omit))"
    assert ansible(None).play([{"debug": {"msg": f"found {{{{ {query} | length }}}}"}}]).results[0]["msg"] == "found 1"


def test_the_inventorys_templates_paths_and_export(space, ansible, tmp_path):
    space.add("pods", "web", spec=pod_spec())
    node = add_node(space, addresses=[{"type": "Hostname", "address": "{{ 1 + 1 }}"}])
    (tmp_path / "inventory").mkdir()
    (tmp_path / "inventory/config").write_text(space.cluster.kubeconfig.read_text())
    config = {
        "plugin": "kube.api.cluster",
        "kubeconfig": "config",
        "pods": "{{ true }}",
        "namespaces": ["{{ wanted }}"],
        "node_selector": "in={{ wanted }}",
    }
    (tmp_path / "inventory/cluster.yml").write_text(json.dumps(config))
    flags = ("-i", "inventory/cluster.yml", "-e", f"wanted={space.name}")
    ansible(None).run("ansible-inventory", *flags, "--list", "--export", "--output", "listed.json")
    hosts = json.loads((tmp_path / "listed.json").read_text())["_meta"]["hostvars"]
    # AWX compares this value, as text, with enabled_value.
    assert {name: each["kube_status"] for name, each in hosts.items()} == {
        node: "NotReady",
        f"web.{space.name}.pod": "Pending",
    }
    shown = ansible(None).play([{"debug": {"msg": "is {{ kube_addresses.Hostname }}"}}], *flags, hosts="nodes")
    assert shown.results[0]["msg"] == "is {{ 1 + 1 }}"


def test_the_inventory_takes_omit_and_refuses_a_blank_term(space, ansible):
    node = add_node(space)
    assert node in listing(ansible(space), {"node_selector": "{{ missing | default(omit) }}"})["nodes"]["hosts"]
    for selector in (["{{ '' }}"], "rel notin ({{ '' }})"):
        assert "blank" in listing(ansible(space), {"node_selector": selector})
