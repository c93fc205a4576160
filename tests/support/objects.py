"""Small valid objects."""

from tests.support.space import eventually

CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
GROUP = "cases.example.com"
ANYTHING = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
GADGET = {"api_version": f"{GROUP}/v1", "kind": "Gadget"}
DIAL = {"api_version": f"{GROUP}/v1", "kind": "Dial"}
DIAL_SPEC = {
    "type": "object",
    "properties": {
        "replicas": {"type": "integer"},
        "label": {"type": "string"},
        "steps": {
            "type": "array",
            "items": {"type": "object", "properties": {"lit": {"type": "boolean"}, "ratio": {"type": "number"}}},
        },
    },
}


def pod_spec(image="web:1", node=None, **more):
    placement = {"nodeSelector": {"kubernetes.io/hostname": node}} if node else {}
    return {"containers": [{"name": "main", "image": f"example.invalid/{image}"}], **placement, **more}


def workload_spec(app="web", replicas=1, **pod):
    template = {"metadata": {"labels": {"app": app}}, "spec": pod_spec(**pod)}
    count = {} if replicas is None else {"replicas": replicas}
    return {**count, "selector": {"matchLabels": {"app": app}}, "template": template}


def job_spec(**pod):
    return {"backoffLimit": 0, "template": {"spec": pod_spec(restartPolicy="Never", **pod)}}


def manifest(api_version, kind, name, metadata=None, **fields):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name, **(metadata or {})}, **fields}


def config_map(name, metadata=None, **data):
    return manifest("v1", "ConfigMap", name, metadata, data=data or {"a": "1"})


def crd(kind, group=GROUP, schema=ANYTHING, **subresources):
    plural = f"{kind.lower()}s"
    version = {"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": schema}}
    spec = {
        "group": group,
        "scope": "Namespaced",
        "names": {"kind": kind, "plural": plural},
        "versions": [{**version, "subresources": {"status": {}, **subresources}}],
    }
    return manifest("apiextensions.k8s.io/v1", "CustomResourceDefinition", f"{plural}.{group}", spec=spec)


def define_custom_kinds(cluster):
    """A Gadget takes anything. A Dial has a schema and can be scaled."""
    scale = {"specReplicasPath": ".spec.replicas", "statusReplicasPath": ".status.replicas"}
    schema = {"type": "object", "properties": {"spec": DIAL_SPEC, "status": ANYTHING}}
    for definition in (crd("Gadget"), crd("Dial", schema=schema, scale=scale)):
        cluster.request("POST", CRDS, definition).raise_for_status()
    eventually(lambda: all(kind in cluster.request("GET", f"/apis/{GROUP}/v1").text for kind in ("Gadget", "Dial")))
