"""Whichever of kubectl and `apply` gets each version, an object ends as it does with kubectl alone."""

import json
import random

import pytest

from tests.support.edits import workload
from tests.support.histories import LAST_APPLIED, by_kubectl, kubectl
from tests.support.markers import b64
from tests.support.objects import GROUP, manifest
from tests.support.space import Space

KINDS = "configmaps,secrets,services,serviceaccounts,deployments,gadgets"
COPIES, VERSIONS = 4, 4


class Author(random.Random):
    """Writes random versions of a manifest."""

    def some(self, **choices):
        """Each key is left out, or gets one of its values."""
        return {key: self.choice(values) for key, values in choices.items() if self.random() < 0.6}

    def texts(self, encode=str):
        return {"always": encode("1"), **self.some(**{key: [encode("1"), encode("2")] for key in "abc"})}

    def few(self, *items):
        return self.sample(items, self.randint(1, len(items)))

    def container(self):
        source = self.choice(
            [{"value": "1"}, {"value": "2"}, {"valueFrom": {"fieldRef": {"fieldPath": "spec.nodeName"}}}]
        )
        return self.some(
            image=["app:2", "app:3"],
            args=[["a"], ["a", "b"]],
            env=[self.few({"name": "A", **source}, {"name": "B", "value": "1"}, {"name": "C", "value": "1"})],
            ports=[[{"name": "http", "containerPort": self.choice([80, 8080])}]],
            livenessProbe=[{"httpGet": {"port": 80}}, {"tcpSocket": {"port": 80}, "periodSeconds": 5}],
            resources=[{"limits": {"cpu": "1000m"}}, {"limits": {"memory": "1Gi"}, "requests": {"cpu": "0.5"}}],
            securityContext=[{}, {"runAsUser": 1}, {"capabilities": {"add": ["NET_ADMIN"]}}],
        )

    def deployment(self):
        volume = {
            "name": "v",
            **self.choice([{"emptyDir": {}}, {"configMap": {"name": "a"}}, {"secret": {"secretName": "a"}}]),
        }
        pod = self.some(volumes=[[volume]], nodeSelector=[self.texts()], tolerations=[[{"operator": "Exists"}]])
        sidecars = self.choice([[], [{"name": "side", "image": "side:1", **self.container()}]])
        spec = self.some(strategy=[{"type": "Recreate"}, {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 2}}])
        return workload(self.container(), pod, sidecars, **spec)

    def version(self):
        ports = self.few(
            {"name": "http", "port": self.choice([80, 8080])}, {"name": "debug", "port": 9, "targetPort": 99}
        )
        nested = self.some(deep=[self.texts()], items=[[1, 2], [2]], size=[1, 2])
        return [
            manifest("v1", "ConfigMap", "", data=self.texts()),
            manifest("v1", "Secret", "", data=self.texts(b64)),
            manifest("v1", "ServiceAccount", "", **self.some(automountServiceAccountToken=[True, False])),
            manifest("v1", "Service", "", spec={"ports": ports, **self.some(selector=[self.texts()])}),
            manifest(f"{GROUP}/v1", "Gadget", "", spec={"always": 1, **nested}),
            self.deployment(),
            self.deployment(),
        ]

    def manifests(self):
        documents = [each for _ in range(COPIES) for each in self.version()]
        return [
            {**each, "metadata": {"name": f"n{number}", "labels": self.texts()}}
            for number, each in enumerate(documents)
        ]


def stored(space):
    objects = json.loads(kubectl(space, "get", KINDS, "-o=json"))["items"]
    return {each["metadata"]["name"]: each for each in objects if each["metadata"]["name"] != "default"}


def essence(obj):
    spec = {key: value for key, value in obj.get("spec", {}).items() if not key.startswith("clusterIP")}
    return {**obj, "metadata": obj["metadata"]["labels"], "spec": spec, "status": None}


@pytest.mark.parametrize("seed", range(4))
def test_any_order_of_the_two_tools(space, seed):
    author, reference, previous, now = Author(seed), Space(space.cluster), [], {}
    for version in range(VERSIONS):
        documents = author.manifests()
        ours = [each for each in documents if author.random() < 0.6]
        theirs = [each for each in documents if each not in ours]
        # As the manual says: kubectl needs its annotation, which `apply` keeps up to date but never starts.
        names = {each["metadata"]["name"] for each in theirs}
        unnoted = {
            name for name in names & now.keys() if LAST_APPLIED not in now[name]["metadata"].get("annotations", {})
        }
        if unnoted:
            handed_back = [each for each in previous if each["metadata"]["name"] in unnoted]
            by_kubectl("apply", "set-last-applied", "--create-annotation")(space, handed_back)
        by_kubectl("apply", "--validate=false")(space, theirs)
        predicted, real = (space.ok("apply", definition=ours, diff=True, check=check) for check in (True, False))
        assert real["objects"] == predicted["objects"]
        assert version == 0 or real["diff"] == predicted["diff"]
        by_kubectl("apply", "--validate=false")(reference, documents)
        if version == 0:
            for each in (space, reference):
                kubectl(each, "label", "-f", "-", "someone=else", documents=documents)
        previous, now = documents, stored(space)
        for name, expected in stored(reference).items():
            assert essence(now[name]) == essence(expected), (version, name)
    assert not space.ok("apply", definition=previous)["changed"]
