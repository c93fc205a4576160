"""A variable that turns out blank never makes a task write to more than was meant."""

import copy
import itertools
import random
from typing import NamedTuple

import pytest

from tests.support.ansible import task
from tests.support.kubeconfig import kubeconfig, save
from tests.support.objects import GADGET, config_map, manifest, pod_spec, workload_spec
from tests.support.space import Space, operation, unique
from tests.support.switch import write

BLANKS = ["", " ", None, [], {}, [""]]
PAIRS = 25
# Waiting writes nothing, and only the action plugin can render a template.
LEFT_ALONE = ("wait", "wait_timeout", "template")
PLURALS = ("configmaps", "secrets", "deployments", "replicasets", "services", "pods", "leases", "gadgets")
# Stand for the names that each test makes up.
HERE, NODE = "<namespace>", "<node>"
MEANT = {"name": "meant", "namespace": HERE}
SELECTED = {"namespace": HERE, "label_selectors": ["is=meant"]}
DEPLOYMENT = {"apiVersion": "apps/v1", "kind": "Deployment"}
WHOLE, PART = (config_map("meant", {"namespace": HERE}, **{key: "1"}) for key in ("rest", "part"))


class Case(NamedTuple):
    module: str
    options: dict
    # The options of an earlier task, which sets the key `rest`. That key is a bystander too.
    earlier: dict | None = None


CASES = {
    "create": Case("create_core_v1_namespaced_config_map", {"body": config_map("meant-new", {"namespace": HERE})}),
    "replace": Case("replace_core_v1_namespaced_config_map", {**MEANT, "data": {"k": "new"}}),
    "patch": Case("patch_core_v1_namespaced_config_map", {"body": PART}),
    "patch-custom": Case("patch_custom_object", {**GADGET, **MEANT, "spec": {"k": "new"}}),
    "scale": Case("replace_apps_v1_namespaced_deployment_scale", {**MEANT, "spec": {"replicas": 0}}),
    "delete": Case("delete_core_v1_namespaced_config_map", MEANT),
    "delete-by-label": Case(
        "delete_core_v1_collection_namespaced_config_map",
        {"namespace": HERE, "label_selector": ["is", "is=meant"], "delete_all": True},
    ),
    "delete-by-field": Case(
        "delete_core_v1_collection_namespaced_config_map",
        {"namespace": HERE, "label_selector": "is", "field_selector": "metadata.name=meant"},
    ),
    "eviction": Case("create_core_v1_namespaced_pod_eviction", MEANT),
    "apply": Case("apply", {"definition": PART, "namespace": HERE, "apply_set": "meant"}),
    "apply-absent": Case("apply", {"definition": PART, "state": "absent"}),
    "apply-part": Case("apply", {"definition": PART, "field_manager": "part"}, {"definition": WHOLE}),
    **{
        module: Case(module, {**MEANT, "data": {"k": "1"}, "field_manager": "part"}, {**MEANT, "data": {"rest": "1"}})
        for module in ("config_map", "secret")
    },
    "rollout": Case("rollout", {**MEANT, "kind": "Deployment", "action": "restart"}),
    "lease": Case("lease", {**MEANT, "holder": "me"}),
    "drain": Case("drain", {"name": NODE, "pod_selector": "is=meant", "force": True, "wait_timeout": 5}),
    "request": Case(
        "request",
        {"method": "DELETE", "path": f"/api/v1/namespaces/{HERE}/configmaps", "query": {"labelSelector": "is=meant"}},
    ),
    "k8s": Case("k8s", {"definition": PART}),
    "k8s-part": Case(
        "k8s",
        {"definition": PART, "apply": True, "server_side_apply": {"field_manager": "part"}},
        {"definition": WHOLE, "apply": True},
    ),
    "k8s-absent": Case("k8s", {**MEANT, "kind": "ConfigMap", "state": "absent", "delete_all": True}),
    "k8s-absent-definition": Case(
        "k8s",
        {"definition": PART, "kind": "ConfigMap", "state": "absent", "delete_all": True},
    ),
    "k8s-absent-definition-selected": Case(
        "k8s", {**SELECTED, "definition": PART, "kind": "ConfigMap", "state": "absent", "delete_all": True}
    ),
    "k8s-absent-selected": Case("k8s", {**SELECTED, "kind": "ConfigMap", "state": "absent", "delete_all": True}),
    "k8s_scale": Case("k8s_scale", {**MEANT, "kind": "Deployment", "replicas": 0, "wait": False}),
    "k8s_scale-definition": Case(
        "k8s_scale",
        {"definition": {**DEPLOYMENT, "metadata": MEANT}, "kind": "Deployment", "replicas": 0, "wait": False},
    ),
    "k8s_scale-selected": Case("k8s_scale", {**SELECTED, "kind": "Deployment", "replicas": 0, "wait": False}),
    "k8s_rollback": Case("k8s_rollback", {**SELECTED, "kind": "Deployment", "field_selectors": ["metadata.name!=x"]}),
    "k8s_json_patch": Case(
        "k8s_json_patch", {**MEANT, "kind": "ConfigMap", "patch": [{"op": "add", "path": "/data/k", "value": "new"}]}
    ),
    "k8s_service": Case("k8s_service", {**MEANT, "selector": {"k": "new"}, "ports": [{"port": 80}]}),
    "k8s_taint": Case("k8s_taint", {"name": NODE, "taints": [{"key": "k", "effect": "NoSchedule"}]}),
    "k8s_drain": Case("k8s_drain", {"name": NODE, "pod_selectors": ["is=meant"], "delete_options": {"force": True}}),
}


class World:
    """Two namespaces with objects of the same names, and a node for each. The default namespace is the wrong one."""

    def __init__(self, cluster):
        self.here, self.elsewhere = Space(cluster), Space(cluster)
        for space in (self.here, self.elsewhere):
            space.add("/api/v1/nodes", space.name)
            for name in ("meant", "bystander"):
                stock(space, name)

    def run(self, module, options):
        return self.here.run(module, **{"default_namespace": self.elsewhere.name, **self.filled(options)})

    def filled(self, value):
        if isinstance(value, dict):
            return {key: self.filled(each) for key, each in value.items()}
        return value.replace(HERE, self.here.name).replace(NODE, self.here.name) if isinstance(value, str) else value

    def bystanders(self):
        found = {"node": self.here.get(f"/api/v1/nodes/{self.elsewhere.name}")}
        for space, plural in itertools.product((self.here, self.elsewhere), PLURALS):
            for obj in space.get(plural)["items"]:
                name = obj["metadata"]["name"]
                if space is self.elsewhere or "meant" not in name:
                    found[space.name, plural, name] = obj
                elif "rest" in obj.get("data", ()):
                    found[plural, "rest"] = obj["data"]["rest"]
        return found


def stock(space, name):
    labels, spec = {"labels": {"is": name}}, workload_spec(name)
    space.add("configmaps", name, labels, data={"old": "1"})
    space.add("secrets", name, labels)
    space.add("leases", name, labels)
    space.add("services", name, labels, spec={"clusterIP": "None", "selector": {"k": "old"}, "ports": [{"port": 80}]})
    space.add("pods", name, labels, spec=pod_spec(nodeName=space.name, terminationGracePeriodSeconds=0))
    space.send("POST", "gadgets", manifest(*GADGET.values(), name, labels))
    owner = {**DEPLOYMENT, "name": name, "controller": True}
    owner["uid"] = space.add("deployments", name, labels, spec=spec)["metadata"]["uid"]
    for revision in "12":
        metadata = {
            "labels": {"app": name},
            "annotations": {"deployment.kubernetes.io/revision": revision},
            "ownerReferences": [owner],
        }
        space.add("replicasets", f"{name}-{revision}", metadata, spec=workload_spec(name, image=f"old:{revision}"))


def places_in(value, path=()):
    for key, each in value.items() if isinstance(value, dict) else enumerate(value):
        yield (*path, key)
        if isinstance(each, (dict, list)):
            yield from places_in(each, (*path, key))


def blanked(options, *blanks):
    options = copy.deepcopy(options)
    # The deepest go first, while their parents are still there.
    for path, blank in sorted(blanks, key=lambda each: -len(each[0])):
        parent = options
        for step in path[:-1]:
            parent = parent[step]
        parent[path[-1]] = blank
    return options


def variants(case, chance):
    """Each given value with each blank, each other option with one, and some pairs."""
    given = [path for path in places_in(case.options) if path[0] not in LEFT_ALONE]
    others = [(name,) for name in operation(case.module).declared if name not in (*case.options, *LEFT_ALONE)]
    singles = [*itertools.product(given, BLANKS), *((path, chance.choice(BLANKS)) for path in others)]
    of_given = [*itertools.product([*given, ("default_namespace",)], BLANKS)]
    return [*([each] for each in singles), *(chance.sample(of_given, 2) for _ in range(PAIRS))]


@pytest.mark.parametrize("name", CASES)
def test_no_blank_reaches_a_bystander(current, name):
    case, world = CASES[name], World(current)
    if case.earlier:
        assert world.run(case.module, case.earlier)["changed"]
    before = world.bystanders()
    # As it stands, the task does its work.
    result = world.run(case.module, case.options)
    assert (result["changed"], result.get("failed"), world.bystanders()) == (True, None, before), result.get("msg")
    for blanks in variants(case, random.Random(name)):
        result = world.run(case.module, blanked(case.options, *blanks))
        assert "a bug in kube.api" not in result.get("msg", ""), blanks
        assert not result["changed"] or world.bystanders() == before, blanks
    assert world.bystanders() == before


HELM_CASES = {
    "absent": Case("helm", {"state": "absent", "chart_ref": "chart"}),
    "keep-history": Case("helm", {"state": "absent", "purge": False}),
    "rollback": Case("helm", {"revision": 1}),
    "upgrade": Case("helm", {"chart_ref": "chart", "reset_values": False}),
    "reuse": Case("helm", {"chart_ref": "chart", "values": {"text": "new"}, "reuse_values": True}),
    "helm_info": Case("helm_info", {}),
    "helm_template": Case("helm_template", {"chart_ref": "chart", "values": {"text": "new"}}),
    "helm_repository": Case("helm_repository", {"name": "meant", "state": "absent"}),
}


@pytest.mark.parametrize("name", HELM_CASES)
def test_no_blank_changes_what_a_helm_task_does(helm4, monkeypatch, name):
    """In check mode, a task with blank options either fails or has the result that it has without them."""
    module, options, _ = HELM_CASES[name]
    monkeypatch.chdir(helm4.folder)
    for text in ("first", "second"):
        helm4.ok(values={"text": text, "more": "kept"})
    repositories = [{"name": each, "url": "https://127.0.0.1:1"} for each in ("meant", "bystander")]
    write(helm4.folder, {".config/helm/repositories.yaml": {"repositories": repositories}})
    target = helm4.release if module in ("helm", "helm_info") else {"binary_path": str(helm4.program)}

    def get_outcome(arguments):
        result = helm4.space.run(module, **target | arguments, check=True)
        assert "a bug in kube.api" not in result.get("msg", ""), arguments
        status = result.get("status") or {}
        fields = [result["changed"], result.get("stdout"), status.get("status"), status.get("values")]
        return None if result.get("failed") else fields

    expected, chance = get_outcome(options), random.Random(name)
    assert expected
    given = options | {key: target[key] for key in target.keys() - {"binary_path"}}
    # An empty list or mapping is an explicit way to give no values.
    singles = [((key,), blank) for key in sorted(given) for blank in (BLANKS[:3] if key == "values" else BLANKS)]
    declared = operation(module).declared
    # These select the server and the program, which the test supplies.
    reserved = {*given, *helm4.space.connection, "binary_path"}
    others = [key for key, option in declared.items() if not reserved & {key, *option.aliases}]
    for blank in [*singles, *(((key,), chance.choice(BLANKS[:3])) for key in chance.sample(others, 8))]:
        assert get_outcome(blanked(given, blank)) in (None, expected), blank


@pytest.mark.parametrize(
    "arguments", [{"state": "absent"}, {"revision": 1}, {"chart_ref": "chart", "prune_data": True}], ids=str
)
def test_a_blank_cluster_option_removes_nothing_from_the_default_cluster(helm4, monkeypatch, arguments):
    space, connection = helm4.space, helm4.space.connection
    monkeypatch.chdir(helm4.folder)
    for text in ("first", "second"):
        helm4.ok(values={"text": text})
    config = save(helm4.folder / ".kube/config", kubeconfig(space.cluster))
    space.connection = {}
    for option, blank in itertools.product(("kubeconfig", "context", "host"), BLANKS[:5]):
        assert "is blank" in space.fails("helm", **helm4.release, **arguments, **{option: blank}), (option, blank)
    assert "context is blank" in space.fails("helm", **helm4.release, **arguments, kubeconfig=config, context=None)
    assert helm4.history() == ["superseded", "deployed"]
    # Roles for kubernetes.core pass null for each connection option that they do not use.
    assert not helm4.ok(values={"text": "second"}, kubeconfig="", context=None, host=None)["changed"]
    for unused in ({**connection, "kubeconfig": None, "context": None}, {"kubeconfig": config, "host": None}):
        assert space.ok("helm", **helm4.release, **arguments, **unused, check=True)["changed"]


@pytest.mark.parametrize(
    ("module", "options", "orphans"),
    [
        ("delete_apps_v1_namespaced_deployment", {}, {"orphan_dependents": ""}),
        ("delete_apps_v1_namespaced_deployment", {}, {"propagation_policy": ""}),
        ("k8s", {"kind": "Deployment", "state": "absent"}, {"delete_options": {"propagationPolicy": ""}}),
    ],
    ids=str,
)
def test_a_blank_policy_deletes_no_dependents(space, module, options, orphans):
    space.add("deployments", "web", spec=workload_spec())
    assert "is blank" in space.fails(module, name="web", **options, **orphans)
    assert space.names("deployments") == ["web"]


@pytest.mark.parametrize("module", ["config_map", "k8s"])
@pytest.mark.parametrize(("path", "words"), [("", "blank"), (" ", "blank"), (None, "blank"), ("/missing", "/missing")])
def test_each_path_among_kubeconfigs_must_exist(space, tmp_path, module, path, words):
    other_cluster = save(tmp_path / "config", kubeconfig(space.cluster))
    options = {"name": "a", "namespace": space.name, **({"kind": "ConfigMap"} if module == "k8s" else {})}
    space.connection = {}
    for paths in ([path, other_cluster], [other_cluster, path], f"{path or ''}:{other_cluster}"):
        assert words in space.fails(module, kubeconfig=paths, **options)
    assert space.names("configmaps") == []


def test_templates_that_render_nothing(current, anywhere, tmp_path):
    world, nothing = World(current), "{{ answer }}"
    config = save(tmp_path / "config", kubeconfig(current))
    assert world.run("secret", {**MEANT, "data": {"rest": "1"}})["changed"]
    assert world.run("apply", {"definition": WHOLE})["changed"]
    scale = {"kind": "Deployment", "replicas": 0, "wait": False}
    refused = [
        ("k8s_scale", {**scale, "definition": {"metadata": {**MEANT, "name": nothing}}}),
        ("k8s_scale", {**scale, "definition": {"metadata": {"name": nothing, "namespace": nothing}}}),
        ("k8s_scale", {**scale, "namespace": HERE, "label_selectors": "{{ answer.split() }}"}),
        ("k8s", {"kind": "ConfigMap", "state": "absent", **SELECTED, "namespace": nothing}),
        ("k8s", {"kind": "ConfigMap", "state": "absent", "namespace": HERE, "delete_all": True, "template": nothing}),
        ("k8s", {"kind": "ConfigMap", "state": "absent", "namespace": HERE, "delete_all": True, "template": []}),
        ("delete_core_v1_collection_namespaced_pod", {"namespace": HERE, "label_selector": ["is", nothing]}),
        ("apply", {"definition": PART, "field_manager": nothing}),
        ("secret", {**MEANT, "data": {"k": "1"}, "field_manager": nothing}),
        ("config_map", {**MEANT, "name": unique("new"), "kubeconfig": [nothing, config]}),
    ]
    tasks = [task(module, world.filled(options), ignore_errors=True) for module, options in refused]
    before = world.bystanders()
    run = anywhere(world.here).play([*tasks, task("k8s_scale", world.filled({**scale, **MEANT}))], vars={"answer": ""})
    assert ["blank" in result.get("msg", "") for result in run.results] == [True] * len(refused) + [False], run.output
    assert world.here.get("deployments/meant")["spec"]["replicas"] == 0
    assert world.bystanders() == before
