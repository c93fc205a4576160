"""Pairs of manifests: an object before and after an edit. Each object is named after its edit."""

from tests.support.objects import GROUP, manifest

HTTP_PROBE = {"livenessProbe": {"httpGet": {"port": 80}}}
SIDECAR = {"name": "sidecar", "image": "side:1"}
CLAIMS = [
    {
        "metadata": {"name": "data"},
        "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}},
    }
]


def workload(container=None, pod=None, more=(), kind="Deployment", **spec):
    containers = [{"name": "app", "image": "app:1", **(container or {})}, *more]
    template = {"metadata": {"labels": {"app": "a"}}, "spec": {"containers": containers, **(pod or {})}}
    return manifest(
        "apps/v1",
        kind,
        "",
        spec={"replicas": 0, "selector": {"matchLabels": {"app": "a"}}, "template": template, **spec},
    )


def env(*variables):
    return workload({"env": list(variables)})


def service(*ports, **spec):
    return manifest("v1", "Service", "", spec={"ports": list(ports), **spec})


def volume(**source):
    return workload(pod={"volumes": [{"name": "v", **source}]})


def gadget(**spec):
    return manifest(f"{GROUP}/v1", "Gadget", "", spec=spec)


A, B = {"name": "A", "value": "1"}, {"name": "B", "value": "2"}
FROM_FIELD = {"name": "A", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}
NORMALISED = workload({"env": [FROM_FIELD], "resources": {"limits": {"cpu": "1000m"}}})
STATEFUL = workload(kind="StatefulSet", volumeClaimTemplates=CLAIMS)
EDITS = {
    "nothing": (NORMALISED, NORMALISED),
    "nothing-stateful": (STATEFUL, STATEFUL),
    "image": (STATEFUL, workload({"image": "app:2"}, kind="StatefulSet", volumeClaimTemplates=CLAIMS)),
    "key": (
        manifest("v1", "ConfigMap", "", data={"a": "1", "b": "2"}),
        manifest("v1", "ConfigMap", "", data={"a": "3"}),
    ),
    "label": tuple(
        manifest("v1", "ConfigMap", "", {"labels": each}, data={"a": "1"})
        for each in ({"a": "1", "b": "2"}, {"a": "1"})
    ),
    "secret-key": (
        manifest("v1", "Secret", "", data={"a": "MQ==", "b": "Mg=="}),
        manifest("v1", "Secret", "", data={"a": "MQ=="}),
    ),
    "emptied": tuple(workload({"securityContext": each}) for each in ({"capabilities": {"add": ["NET_ADMIN"]}}, {})),
    "sidecar": (workload(more=[SIDECAR]), workload()),
    "user": (workload({"securityContext": {"runAsUser": 0}}), workload()),
    "variable": (env(A, B), env(B)),
    "order": (env(A, B), env(B, A)),
    "value-from": (env(A), env(FROM_FIELD)),
    "value": (env(FROM_FIELD), env(A)),
    "no-probe": (workload(HTTP_PROBE), workload()),
    "other-probe": (workload(HTTP_PROBE), workload({"livenessProbe": {"tcpSocket": {"port": 80}}})),
    "other-volume": (volume(configMap={"name": "a"}), volume(secret={"secretName": "a"})),
    "recreate": (workload(), workload(strategy={"type": "Recreate"})),
    "recreate-listed": (workload(strategy={"type": "RollingUpdate"}), workload(strategy={"type": "Recreate"})),
    "container-port": tuple(workload({"ports": [{"name": "http", "containerPort": each}]}) for each in (80, 8080)),
    "port": (
        service({"name": "http", "port": 80}, {"name": "debug", "port": 9}),
        service({"name": "http", "port": 8080}),
    ),
    "custom": (gadget(a=1, deep={"b": 2}, items=[1, 2]), gadget(a=2, items=[2])),
}


def manifests(stage):
    """Every object, before (0) or after (1) its edit."""
    return [{**pair[stage], "metadata": {**pair[stage]["metadata"], "name": name}} for name, pair in EDITS.items()]
