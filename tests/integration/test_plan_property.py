"""Random plays give the same results in check mode as for real."""

import random

import pytest

from tests.support.objects import GADGET, manifest, workload_spec
from tests.support.plays import planned_and_real
from tests.support.space import unique

KINDS = {"ConfigMap": "v1", "Deployment": "apps/v1", "Gadget": GADGET["api_version"]}
VERBS = ["json", "replace", "scale", "k8s", "k8s_apply", "delete", "delete_all", "read", "list"]
VERBS += ["create", "patch", "apply"] * 2


def some(chance, *keys):
    return {key: chance.choice("12") for key in keys if chance.random() < 0.6}


def fields(chance, kind):
    if kind == "ConfigMap":
        return {"data": {"w": "0", **some(chance, "x", "y")}}
    if kind == "Gadget":
        return {"spec": {"list": chance.sample([1, 2, 3], 2), **some(chance, "x", "y")}}
    containers = [
        {
            "name": name,
            "image": image,
            "env": [{"name": key, "value": value} for key, value in some(chance, "A", "B").items()],
        }
        for name, image in chance.sample(
            [("main", "web:1"), ("side", f"side:{chance.choice('12')}")], chance.choice([1, 2])
        )
    ]
    return {"spec": workload_spec(replicas=chance.choice([None, 1, 2]), containers=containers)}


def random_task(chance, namespace):
    kind, verb = chance.choice(list(KINDS)), chance.choice(VERBS)
    where = {"api_version": KINDS[kind], "kind": kind, "namespace": namespace}
    named = {**where, "name": chance.choice("aab")}
    labels = {"labels": {"any": "1", **some(chance, "tier")}}
    body = manifest(KINDS[kind], kind, named["name"], labels, **fields(chance, kind))
    step = {"op": chance.choice(["add", "remove", "test"]), "path": "/metadata/labels/tier", "value": "1"}
    return {
        "json": ("patch_custom_object", {**named, "body": [step]}),
        "scale": (
            "replace_apps_v1_namespaced_deployment_scale",
            {"namespace": namespace, "name": named["name"], "spec": {"replicas": chance.choice([0, 2])}},
        ),
        "apply": ("apply", {"definition": body, "namespace": namespace}),
        "k8s": ("k8s", {"definition": body, "namespace": namespace}),
        "k8s_apply": ("k8s", {"definition": body, "namespace": namespace, "apply": True}),
        "delete": ("delete_custom_object", named),
        "delete_all": ("delete_collection_custom_object", {**where, "label_selector": "tier=1"}),
        "read": ("read_custom_object", named),
        "list": ("list_custom_object", {**where, "label_selector": chance.choice(["any", "tier!=1", "tier in (1,2)"])}),
    }.get(verb, (f"{verb}_custom_object", {**named, "body": body}))


@pytest.mark.parametrize("seed", [*range(25), 50, 65, 71, 74])
def test_a_random_play(space, tmp_path, seed):
    chance = random.Random(seed)
    # A third of the plays start with no namespace, and the others with objects that have a history.
    namespace = space.name if seed % 3 else unique("fresh")
    for module, arguments in (random_task(chance, namespace) for _ in range(12 if seed % 3 else 0)):
        space.run(module, **arguments)
    tasks = [("create_core_v1_namespace", {"name": namespace}), *(random_task(chance, namespace) for _ in range(25))]
    planned, real = planned_and_real(space, tmp_path, tasks)
    for number, task in enumerate(tasks):
        assert planned[number] == real[number], f"task {number}: {task}"
    assert {"changed", "ok"} <= {each["outcome"] for each in real}
