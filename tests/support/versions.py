"""Seeded random versions of a manifest, and what another writer adds between them."""

from tests.support.markers import b64
from tests.support.objects import GROUP, manifest

KINDS = ("ConfigMap", "Secret", "Service", "Deployment", "Gadget")


def some_of(chance, mapping):
    return {key: value for key, value in mapping.items() if chance.random() < 0.6}


def strings(chance):
    return {"always": "1", **some_of(chance, {key: chance.choice("12") for key in "abc"})}


def container(chance, name):
    optional = {
        "args": chance.sample("xyz", chance.randint(1, 3)),
        "ports": [{"containerPort": port} for port in chance.sample([80, 81, 82], 2)],
        "resources": {"limits": {"cpu": chance.choice(["0.5", "1"]), **some_of(chance, {"memory": "1Gi"})}},
        "readinessProbe": chance.choice([{"httpGet": {"port": 80}}, {"exec": {"command": ["true"]}}]),
    }
    env = [{"name": key, "value": value} for key, value in strings(chance).items()]
    return {"name": name, "image": f"example.invalid/{chance.choice('12')}", "env": env, **some_of(chance, optional)}


def deployment_spec(chance):
    source = chance.choice([{"emptyDir": {}}, {"configMap": {"name": "settings"}}])
    optional = {
        "nodeSelector": strings(chance),
        "volumes": [{"name": "files", **source}],
        "tolerations": [{"key": key, "operator": "Exists"} for key in strings(chance)],
    }
    containers = [container(chance, name) for name in ("main", *some_of(chance, {"helper": 1}))]
    template = {"metadata": {"labels": {"app": "a"}}, "spec": {"containers": containers, **some_of(chance, optional)}}
    counts = some_of(chance, {"replicas": chance.randint(0, 3), "minReadySeconds": 5})
    return {"selector": {"matchLabels": {"app": "a"}}, "template": template, **counts}


def version_of(chance, kind, name):
    metadata = {"labels": strings(chance), **some_of(chance, {"annotations": strings(chance)})}
    if kind == "ConfigMap":
        return manifest("v1", kind, name, metadata, data=strings(chance))
    if kind == "Secret":
        return manifest("v1", kind, name, metadata, data={key: b64(each) for key, each in strings(chance).items()})
    if kind == "Service":
        numbers = chance.sample([80, 81, 82], chance.randint(1, 3))
        ports = [{"name": f"p{port}", "port": port, **some_of(chance, {"targetPort": 8080})} for port in numbers]
        return manifest("v1", kind, name, metadata, spec={"ports": ports, "selector": strings(chance)})
    if kind == "Deployment":
        return manifest("apps/v1", kind, name, metadata, spec=deployment_spec(chance))
    optional = {"nested": {"deep": strings(chance)}, "steps": [strings(chance)], "enabled": {}}
    return manifest(
        f"{GROUP}/v1", kind, name, metadata, spec={"size": chance.randint(1, 2), **some_of(chance, optional)}
    )


def addition_to(kind):
    """A patch of fields that no version lists."""
    containers = [
        {"name": "main", "env": [{"name": "THEIRS", "value": "1"}]},
        {"name": "theirs", "image": "a.invalid/b"},
    ]
    content = {
        "ConfigMap": {"data": {"theirs": "1"}},
        "Secret": {"data": {"theirs": b64("1")}},
        "Service": {"spec": {"ports": [{"name": "theirs", "port": 99}]}},
        "Deployment": {"spec": {"template": {"spec": {"containers": containers}}}},
        "Gadget": {"spec": {"theirs": 1}},
    }
    return {"metadata": {"labels": {"theirs": "1"}, "annotations": {"theirs": "1"}}, **content[kind]}
