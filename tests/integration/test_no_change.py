"""A patch is sent even if it changes nothing. An apply, and a module that reconciles, may spare the write."""

import random

import pytest

from tests.support.objects import CRDS, GADGET, config_map, crd, manifest, workload_spec
from tests.support.space import eventually

CONTAINERS = [
    {
        "name": name,
        "image": "web",
        "args": ["a", "b"],
        "ports": [{"containerPort": 80}, {"containerPort": 81, "name": "other"}],
        "env": [
            {"name": "A", "value": "1"},
            {"name": "B", "valueFrom": {"fieldRef": {"apiVersion": "v1", "fieldPath": "spec.nodeName"}}},
        ],
        "volumeMounts": [{"name": "scratch", "mountPath": "/scratch"}],
    }
    for name in ("one", "two", "three")
]
POD = {
    "containers": CONTAINERS,
    "volumes": [{"name": "scratch", "emptyDir": {}}],
    "tolerations": [{"key": "a", "operator": "Exists"}],
}
SPECS = {
    "deployments": workload_spec(**POD),
    "services": {"selector": {"a": "1", "b": "2"}, "ports": [{"name": "a", "port": 80}, {"name": "b", "port": 81}]},
}


def test_a_patch_is_always_sent(space, gateway):
    space.add("deployments", "web", spec=SPECS["deployments"])
    space.send("POST", "gadgets", manifest(*GADGET.values(), "a", spec={"list": [{"a": 1}]}))
    for module, arguments in (
        (
            "patch_apps_v1_namespaced_deployment",
            {"name": "web", "spec": {"template": {"spec": {"containers": CONTAINERS[1:]}}}},
        ),
        ("patch_apps_v1_namespaced_deployment_scale", {"name": "web", "spec": {"replicas": 1}}),
        ("k8s", {"definition": manifest("apps/v1", "Deployment", "web", spec=workload_spec(**POD))}),
        ("k8s", {**GADGET, "name": "a", "definition": {"spec": {"list": [{"a": 1}], "absent": None}}}),
    ):
        assert not space.ok(module, **arguments, kube_api=gateway.url)["changed"]
    assert [seen.method for seen in gateway.seen if "/namespaces/" in seen.path] == ["GET", "PATCH"] * 4


def test_patches_that_change_nothing_migrate_a_crds_storage_version(space):
    definition = crd("Relic", f"{space.name}.example.com")
    crd_path, group = f"{CRDS}/{definition['metadata']['name']}", definition["spec"]["group"]
    old = definition["spec"]["versions"][0]
    new = {**old, "name": "v2"}

    def relics(version):
        return f"/apis/{group}/{version}/namespaces/{space.name}/relics"

    def create(name, version="v1"):
        body = manifest(f"{group}/{version}", "Relic", name, spec={"size": 1})
        return space.cluster.request("POST", relics(version), body).ok

    def is_readable(name):
        return space.cluster.request("GET", f"{relics('v2')}/{name}").ok

    touches = {
        "by-patch": ("patch_custom_object", {"spec": {"size": 1}}),
        "by-empty-patch": ("patch_custom_object", {"body": {}}),
        "by-k8s": ("k8s", {}),
        "by-k8s-patched": ("k8s", {"state": "patched", "definition": {"spec": {"size": 1}}}),
    }
    space.send("POST", CRDS, definition)
    eventually(lambda: create("untouched"))
    assert all(map(create, touches))
    space.patch(crd_path, spec={"versions": [{**old, "storage": False}, new]})
    eventually(lambda: create("born-new", "v2") and f"{group}/v2" in space.cluster.request("GET", "/apis").text)
    eventually(lambda: space.get(f"/apis/{group}/v2"))

    for name, (module, arguments) in touches.items():
        assert not space.ok(module, api_version=f"{group}/v2", kind="Relic", name=name, **arguments)["changed"]

    space.patch(f"{crd_path}/status", status={"storedVersions": ["v2"]})
    space.patch(crd_path, spec={"versions": [new]})
    eventually(lambda: not is_readable("untouched"))
    try:
        assert {name: is_readable(name) for name in touches} == dict.fromkeys(touches, True)
    finally:
        space.patch(crd_path, spec={"versions": [{**old, "storage": False}, new]})


@pytest.mark.parametrize(
    ("module", "arguments"),
    [
        ("config_map", {"name": "a", "data": {"k": "v"}}),
        ("secret", {"name": "a", "data": {"k": "v"}}),
        ("apply", {"definition": config_map("a"), "apply_set": "a"}),
        ("k8s", {"definition": manifest("apps/v1", "Deployment", "a", spec=SPECS["deployments"]), "apply": True}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_reconciles_does_not_write_again(space, gateway, module, arguments):
    assert space.changes(module, **arguments) == [True, False]
    assert not space.ok(module, **arguments, kube_api=gateway.url)["changed"]
    assert {seen.method for seen in gateway.seen} == {"GET"}


def test_without_the_right_to_patch_an_object_with_a_sidecar_is_as_wanted(space):
    space.add("deployments", "web", spec=SPECS["deployments"])
    wanted = manifest("apps/v1", "Deployment", "web", spec=workload_spec(**{**POD, "containers": CONTAINERS[:2]}))
    user = space.user(("get create", "deployments"))
    assert not space.ok("create_apps_v1_namespaced_deployment", body=wanted, **user)["changed"]


def part_of(value, chance):
    if isinstance(value, dict):
        return {key: part_of(each, chance) for key, each in value.items() if chance.random() < 0.9}
    if isinstance(value, list):
        items = [part_of(each, chance) for each in value if chance.random() < 0.85]
        return items[::-1] if chance.random() < 0.05 else items
    return None if chance.random() < 0.005 else value


@pytest.mark.parametrize("kind", ["Deployment", "Service"])
def test_a_repeated_apply_is_not_sent_but_any_other_is(space, gateway, kind):
    plural, chance = f"{kind.lower()}s", random.Random(kind)

    def sends(spec):
        before = gateway.count("PATCH")
        definition = manifest("v1" if kind == "Service" else "apps/v1", kind, "a", {"finalizers": ["a.b/c"]}, spec=spec)
        result = space.run("apply", definition=definition, kube_api=gateway.url, force=True)
        return result.get("failed") or gateway.count("PATCH") > before

    assert [sends(SPECS[plural]), sends(SPECS[plural])] == [True, False]
    for _ in range(25):
        if (part := part_of(SPECS[plural], chance)) != SPECS[plural]:
            assert sends(part), part
            sends(SPECS[plural])
    space.patch(f"{plural}/a", metadata={"finalizers": []})
    assert sends(SPECS[plural])
