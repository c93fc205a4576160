"""Runs a generated module's documented example against a real server, and checks it by independent reads."""

import base64
import importlib
import json
import time
from functools import cache

import jinja2
import yaml
from cryptography import x509
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ed25519

from tests.support.objects import pod_spec
from tests.support.space import Space, eventually, unique
from tools.control_plane.node import StandInNode
from tools.generator.examples import LABELS, NOT_IDEMPOTENT, sample
from tools.generator.model import endpoints

POD_UID = "0b6f0c1e-5d1a-4c56-9d55-3f2f3a1c7e10"
# The server's own controllers write to these even without a controller manager.
SETTLES_BY_ITSELF = ("APIService", "CustomResourceDefinition", "FlowSchema")


def _example_task(name):
    module = importlib.import_module(f"ansible_collections.kube.api.plugins.modules.{name}")
    (task,) = yaml.safe_load(module.EXAMPLES)
    return task


def example_of(name):
    return _example_task(name)[f"kube.api.{name}"]


def says_it_always_changes(task):
    return task["name"].endswith(NOT_IDEMPOTENT)


@cache
def _discovered(cluster, api_version):
    reply = cluster.request("GET", f"/api{'s' if '/' in api_version else ''}/{api_version}")
    return {each["name"]: each["verbs"] for each in reply.json()["resources"]} if reply.ok else {}


def serves(cluster, endpoint):
    if not endpoint.resource:
        return cluster.request("GET", endpoint.path).ok
    verbs = _discovered(cluster, endpoint.api_version).get(
        f"{endpoint.resource.plural}/{endpoint.subresource}".rstrip("/"), ()
    )
    wanted = {"GET": "get", "POST": "create", "PUT": "update", "PATCH": "patch", "DELETE": "delete"}[endpoint.method]
    return {"list": "list", "delete_collection": "deletecollection"}.get(endpoint.verb, wanted) in verbs


def holds(whole, part):
    if isinstance(part, dict):
        return isinstance(whole, dict) and all(holds(whole.get(key), value) for key, value in part.items())
    if isinstance(part, list):
        return all(any(holds(each, item) for each in whole or ()) for item in part)
    return whole == part or (whole is None and not part)


def as_object(arguments):
    """The example's options under the API's own names."""
    fields = {}
    for option, value in arguments.items():
        first, *rest = option.removeprefix("event_" if option == "event_message" else "").split("_")
        fields[first + "".join(map(str.title, rest))] = value
    if "stringData" in fields:
        fields["data"] = {key: _base64(value.encode()) for key, value in fields.pop("stringData").items()}
    fields["metadata"] = {**fields.get("metadata", {}), "name": fields.pop("name", "web")}
    for option in ("namespace", "patchType", "fieldManager"):
        fields.pop(option, None)
    return fields


def is_deleted(stored):
    return stored is None or "deletionTimestamp" in stored["metadata"]


def _base64(data):
    return base64.b64encode(data).decode()


class Sweep:
    def __init__(self, cluster):
        self.cluster, self.space = cluster, Space(cluster, "shop")
        key, pem, der = ed25519.Ed25519PrivateKey.generate(), serialization.Encoding.PEM, serialization.Encoding.DER
        signer = serialization.load_pem_private_key(cluster.authority.key.read_bytes(), None)
        ca = x509.load_pem_x509_certificate(cluster.ca_file.read_bytes())
        request = x509.CertificateSigningRequestBuilder(ca.subject).sign(signer, ca.signature_hash_algorithm)
        self.variables = {
            "database_password": "hunter2",
            "presented_token": cluster.token,
            "ca_pem": cluster.ca_file.read_text(),
            "certificate_base64": _base64(cluster.ca_file.read_bytes()),
            "request_base64": _base64(request.public_bytes(pem)),
            "request_der_base64": _base64(request.public_bytes(der)),
            "public_key_base64": _base64(
                key.public_key().public_bytes(der, serialization.PublicFormat.SubjectPublicKeyInfo)
            ),
            "proof_base64": _base64(key.sign(POD_UID.encode())),
            **dict.fromkeys(("pod_uid", "node_uid", "service_account_uid"), POD_UID),
        }

    def rendered(self, value):
        escaped = {name: json.dumps(text)[1:-1] for name, text in self.variables.items()}
        return json.loads(jinja2.Template(json.dumps(value), undefined=jinja2.StrictUndefined).render(escaped))

    def check(self, endpoint, served_as=None):
        """`served_as` is the successor that stands in for a retired operation."""
        self.endpoint, self.arguments = endpoint, self.rendered(example_of(endpoint.name))
        if not endpoint.resource:
            assert self.call()["resource"] == self.cluster.request("GET", endpoint.path).json()
            return
        self.resource = served_as or endpoint.resource
        if self.resource.kind == "ReplicationController":
            self.resource = endpoints()["read_core_v1_namespaced_replication_controller"].resource
        elif self.resource.kind == "Binding":
            self.resource = endpoints()["read_core_v1_namespaced_pod"].resource
        self.sample = as_object(
            self.rendered({key: value for key, value in sample(self.resource).items() if key != "status"})
        )
        if self.resource.kind == "FlowSchema":
            # The server stops tending the status of a name that it has seen too often.
            self.sample["metadata"]["name"] = name = unique("batch")
            self.arguments |= {"name": name} if "name" in self.arguments else {}
        version, scope = self.resource.api_version, "namespaces/shop/" if self.resource.namespaced else ""
        self.collection = f"/api{'s' if '/' in version else ''}/{version}/{scope}{self.resource.plural}"
        self.path = f"{self.collection}/{self.sample['metadata']['name']}"
        try:
            getattr(self, f"_{endpoint.verb}")()
        finally:
            self._clear()

    def call(self, **more):
        return self.space.ok(self.endpoint.name, **self.arguments, **more)

    def stored(self):
        return self.space.get(self.path)

    def _store(self):
        if self.resource.kind == "ComponentStatus":
            return
        body = {**self.sample, "metadata": {**self.sample["metadata"], "labels": {"first": "yes"}}}
        self.space.send("POST", self.collection, body)
        if self.resource.kind in SETTLES_BY_ITSELF:
            eventually(
                lambda: (stored := self.stored())["status"].get("conditions") and "Installing" not in str(stored)
            )

    def _clear(self):
        if self.endpoint.verb == "review" or self.resource.kind == "ComponentStatus":
            return
        self.cluster.request("DELETE", self.path, {"gracePeriodSeconds": 0, "propagationPolicy": "Background"})
        if self.resource.kind == "Namespace" and (stored := self.stored()):
            self.space.send("PUT", f"{self.path}/finalize", {**stored, "spec": {"finalizers": []}})
            self.cluster.request("DELETE", self.path)
        elif self.resource.kind != "CustomResourceDefinition":
            self.cluster.request("PATCH", self.path, {"metadata": {"finalizers": None}})
        eventually(lambda: self.stored() is None)

    def _writes(self, took_effect):
        before = self.stored()
        assert not took_effect(before)
        assert self.call(check=True, diff=True)["changed"]
        assert self.stored() == before
        assert self.call()["changed"]
        assert took_effect(self.stored())
        self._repeat()

    def _repeat(self):
        if self.resource.kind == "CertificateSigningRequest" and self.endpoint.subresource:
            # The server dates its conditions in whole seconds, so a repeat within the same second would hide a change.
            time.sleep(1)
        assert self.call()["changed"] == says_it_always_changes(_example_task(self.endpoint.name))

    def _create(self):
        self._writes(lambda stored: holds(stored, as_object(self.arguments)))

    def _replace(self):
        self._store()
        self._create()

    def _patch(self):
        self._store()
        self._writes(
            lambda stored: holds(stored, as_object(self.arguments)) and "first" in stored["metadata"]["labels"]
        )

    _replace_subresource = _patch

    def _read(self):
        self._store()
        result = self.call()
        expected = self.space.get(f"{self.path}/{self.endpoint.subresource}".rstrip("/"))
        expected["metadata"].pop("managedFields", None)
        assert (result["changed"], result["resource"]) == (False, expected)

    def _list(self):
        """First with labels that the example does not select, as some kinds allow only one name."""
        if "label_selector" in self.arguments:
            self._store()
            assert self.call()["resources"] == []
            self._relabel()
        listed = {(each["apiVersion"], each["kind"], each["metadata"].get("uid")) for each in self.call()["resources"]}
        assert listed == {(self.resource.api_version, self.resource.kind, self.stored()["metadata"].get("uid"))}

    def _delete(self):
        self._store()
        self._writes(is_deleted)

    _eviction = _delete

    def _delete_collection(self):
        self._store()
        assert not self.call()["changed"]
        assert not is_deleted(self.stored())
        self._relabel()
        self._writes(is_deleted)

    def _relabel(self):
        self.space.patch(self.path, **LABELS)

    def _binding(self):
        self._store()
        self._writes(lambda stored: stored["spec"].get("nodeName") == "worker-1")

    def _rollback(self):
        self._store()
        self._writes(lambda stored: stored["spec"].get("rollbackTo") == {"revision": 2})

    def _token(self):
        self._store()
        assert "status" not in self.call(check=True)["resource"]
        review = {"spec": {"token": self.call()["resource"]["status"]["token"]}}
        user = self.space.send("POST", "/apis/authentication.k8s.io/v1/tokenreviews", review)["status"]["user"]
        assert user["username"] == "system:serviceaccount:shop:deployer"
        self._repeat()

    def _review(self):
        body = {**as_object(self.arguments), "metadata": {"namespace": "shop"} if self.resource.namespaced else {}}
        expected = self.space.send("POST", self.collection, body)["status"]
        for result in (self.call(), self.call(check=True)):
            assert (result["changed"], result["resource"]["status"].keys()) == (False, expected.keys())
            assert all(result["resource"]["status"][key] == expected[key] for key in expected if "Rules" not in key)

    def _log(self):
        with StandInNode(self.cluster, "log-node") as node:
            node.logs["shop", "web", "main"] = b"".join(b"%d\n" % number for number in range(30))
            self.space.add("pods", "web", spec=pod_spec(nodeName=node.name))
            assert self.call()["lines"] == [str(number) for number in range(10, 30)]
