"""Other tools that make objects."""

import json

from tests.support.objects import workload_spec

LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


def kubectl(space, *arguments, documents=()):
    done = space.cluster.kubectl("-n", space.name, *arguments, stdin="".join(map(json.dumps, documents)))
    assert done.returncode == 0, done.stderr
    return done.stdout


def by_kubectl(*arguments):
    return lambda space, documents: kubectl(space, *arguments, "-f", "-", documents=documents)


def by_kubernetes_core(space, documents):
    """It writes under its client library's name, and with apply: true notes the manifest as kubectl does."""

    def annotations(document):
        return {**document["metadata"].get("annotations", {}), LAST_APPLIED: json.dumps(document)}

    noted = [{**each, "metadata": {**each["metadata"], "annotations": annotations(each)}} for each in documents]
    by_kubectl("create", "--field-manager=OpenAPI-Generator")(space, noted)


def by_apply(space, documents):
    space.ok("apply", definition=documents)


def by_our_create(space, documents):
    for each in documents:
        space.ok("create_custom_object", api_version=each["apiVersion"], kind=each["kind"], body=each)


def add_revisions(space, deployment, images):
    """The ReplicaSets that its controller would have made."""
    name, uid = deployment["metadata"]["name"], deployment["metadata"]["uid"]
    owner = {"apiVersion": "apps/v1", "kind": "Deployment", "name": name, "uid": uid, "controller": True}
    for number, image in enumerate(images, 1):
        revision = {"deployment.kubernetes.io/revision": str(number)}
        metadata = {"labels": {"app": "web"}, "annotations": revision, "ownerReferences": [owner]}
        space.add("replicasets", f"{name}-{number}", metadata, spec=workload_spec(image=image))
