"""The second and third version of a manifest, and the way back to kubectl."""

import json

import pytest
import yaml

from tests.support.edits import workload
from tests.support.histories import LAST_APPLIED, by_apply, by_kubectl, kubectl
from tests.support.markers import CHANGED, GIVEN, assert_clean, b64
from tests.support.objects import CRDS, config_map, crd, manifest
from tests.support.space import eventually, unique

BY_KUBECTL, BY_HELM = by_kubectl("apply"), by_kubectl("create", "--field-manager=helm")
either_tool = pytest.mark.parametrize("make", [by_apply, BY_KUBECTL], ids=["ours", "kubectl"])


def web(**changes):
    return {**workload(**changes), "metadata": {"name": "web"}}


def service(port, **selector):
    return manifest("v1", "Service", "web", spec={"selector": selector, "ports": [{"name": "http", "port": port}]})


def pod_spec_of(space):
    return space.get("deployments/web")["spec"]["template"]["spec"]


def upgrade(space, definition, **options):
    """The dry run must foresee the change, and a repeat must change nothing."""
    predicted, real = (
        space.ok("apply", definition=definition, diff=True, check=check, **options) for check in (True, False)
    )
    assert (real["changed"], real["diff"]) == (True, predicted["diff"])
    assert not space.ok("apply", definition=definition, **options)["changed"]


@either_tool
def test_an_account_needs_no_content(space, make):
    def account(**labels):
        return manifest("v1", "ServiceAccount", "worker", {"labels": {"app": "shop", **labels}})

    make(space, [account(first="yes")])
    upgrade(space, {**account(second="yes"), "automountServiceAccountToken": True})
    upgrade(space, account())
    assert not space.ok("apply", definition=manifest("v1", "ServiceAccount", "worker"))["changed"]
    stored = space.get("serviceaccounts/worker")
    assert (stored["metadata"]["labels"], "automountServiceAccountToken" in stored) == ({"app": "shop"}, False)


@either_tool
@pytest.mark.parametrize("text", ["data: null", "data: ~", '{"data": null'])
def test_a_null_in_the_text_is_meant(space, make, text):
    make(space, [config_map("a", allow="true")])
    space.patch("configmaps/a", data={"theirs": "1"})
    identity = manifest("v1", "ConfigMap", "a")
    assert "data has no value" in space.fails("apply", definition=f"{yaml.safe_dump(identity)}data:\n")
    is_json = text.startswith("{")
    upgrade(space, f"{text}, {json.dumps(identity)[1:]}" if is_json else f"{yaml.safe_dump(identity)}{text}\n")
    assert space.get("configmaps/a")["data"] == {"theirs": "1"}


def test_a_null_in_the_text_removes_what_no_apply_listed(space):
    by_kubectl("create")(space, [web(container={"args": ["-v"], "workingDir": "/a"})])
    space.ok("apply", definition=web(container={"args": None}))
    assert pod_spec_of(space)["containers"][0]["args"] == ["-v"]
    upgrade(space, yaml.safe_dump(web(container={"args": None})))
    assert pod_spec_of(space)["containers"][0].keys() & {"args", "workingDir"} == {"workingDir"}


def test_null_annotations_leave_a_controllers_alone(live):
    text = yaml.safe_dump({**web(), "metadata": {"name": "web", "annotations": None, "creationTimestamp": None}})
    live.ok("apply", definition=text)
    eventually(lambda: live.get("deployments/web")["metadata"].get("annotations"))
    assert live.changes("apply", definition=text) == [False, False]


@either_tool
def test_a_dropped_service_account_name_goes(space, make):
    make(space, [web(pod={"serviceAccountName": "worker"})])
    upgrade(space, web())
    assert not pod_spec_of(space).keys() & {"serviceAccountName", "serviceAccount"}


@either_tool
def test_a_dropped_mapping_goes_if_what_another_added_is_invalid_alone(space, make):
    plain = crd("Pump", f"{unique('pumps')}.example.com")
    path = f"{CRDS}/{plain['metadata']['name']}"
    webhook = {"conversionReviewVersions": ["v1"], "clientConfig": {"url": "https://127.0.0.1:1/convert"}}
    make(space, [{**plain, "spec": {**plain["spec"], "conversion": {"strategy": "Webhook", "webhook": webhook}}}])
    bundle = {"clientConfig": {"caBundle": b64(space.cluster.ca_file.read_text())}}
    space.patch(f"{path}?fieldManager=cainjector", spec={"conversion": {"webhook": bundle}})
    assert space.changes("apply", definition=plain) == [True, False]
    assert space.get(path)["spec"]["conversion"] == {"strategy": "None"}


def test_only_the_invalid_remains_go(space):
    space.ok(
        "apply",
        definition=web(container={"livenessProbe": {"httpGet": {"port": 80}}, "securityContext": {"runAsUser": 1}}),
    )
    added = {"name": "app", "livenessProbe": {"initialDelaySeconds": 9}, "securityContext": {"runAsGroup": 2}}
    kubectl(
        space, "patch", "deployment/web", "-p", json.dumps({"spec": {"template": {"spec": {"containers": [added]}}}})
    )
    upgrade(space, web())
    (container,) = pod_spec_of(space)["containers"]
    assert (container.get("livenessProbe"), container["securityContext"]) == (None, {"runAsGroup": 2})


@pytest.mark.parametrize("options", [{}, {"field_manager": "part"}], ids=["whole", "part"])
@pytest.mark.parametrize("old_version", ["stays", "goes"])
def test_moving_to_another_version_of_a_crd(space, old_version, options):
    group = f"{unique('valves')}.example.com"
    definition, path = crd("Valve", group), f"{CRDS}/valves.{group}"

    def version(name, **fields):
        spec = {"type": "object", "properties": {"size": {"type": "integer"}, **fields}}
        schema = {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}}
        return {"name": name, "served": True, "storage": name == "v1", "schema": schema}

    new = version("v1", mode={"type": "string", "default": "shut"}, note={"type": "string"})
    definition["spec"]["versions"] = [version("v1beta1"), new]
    space.ok("apply", definition=[definition, manifest(f"{group}/v1beta1", "Valve", "a", spec={"size": 1})], **options)
    if old_version == "goes":
        space.patch(path, spec={"versions": [new]})
        eventually(lambda: not space.get(f"/apis/{group}/v1beta1"))
    for spec in ({"size": 2, "note": "new"}, {"size": 3}):
        upgrade(space, manifest(f"{group}/v1", "Valve", "a", spec=spec), **options)
        assert space.get(f"/apis/{group}/v1/namespaces/{space.name}/valves/a")["spec"] == {**spec, "mode": "shut"}


def test_whoever_owns_the_annotation_made_a_client_side_apply(space):
    by_kubectl("apply", "--field-manager=kubectl")(space, [config_map("a", one="1", two="1", three="1")])
    for data in ({"one": "2", "two": "1"}, {"two": "2"}):
        upgrade(space, config_map("a", **data))
        assert space.get("configmaps/a")["data"] == data


def test_a_manifest_takes_over_from_our_secret_but_keeps_its_generated_key(space):
    space.ok("secret", name="a", data={"user": "shop", "old": "1"}, generate=["password"])
    password = space.get("secrets/a")["data"]["password"]
    upgrade(space, manifest("v1", "Secret", "a", stringData={"user": "store"}), take_over=True)
    assert space.get("secrets/a")["data"] == {"user": b64("store"), "password": password}


def test_take_over_from_named_managers(space):
    BY_HELM(space, [service(80, track="one")])
    kubectl(space, "label", "service/web", "by=hand")
    assert "take_over: [helm]" in space.fails("apply", definition=service(8080, track="one"))
    assert "take_over: [helm]" in space.fails("apply", definition=service(80, track="two"))
    upgrade(space, service(8080, track="three"), take_over=["helm"])
    stored = space.get("services/web")
    assert ([each["port"] for each in stored["spec"]["ports"]], stored["metadata"]["labels"]) == (
        [8080],
        {"by": "hand"},
    )
    upgrade(space, service(9090, track="four"))
    upgrade(space, service(9090, track="four"), take_over="kubectl-label")
    assert "labels" not in space.get("services/web")["metadata"]


def test_kubectl_changes_a_port_after_us(space):
    BY_KUBECTL(space, [service(80, track="one")])
    upgrade(space, service(81, track="two", dropped="yes"))
    BY_KUBECTL(space, [service(8080, track="three")])
    spec = space.get("services/web")["spec"]
    assert ([each["port"] for each in spec["ports"]], spec["selector"]) == ([8080], {"track": "three"})


@pytest.mark.parametrize("section", ["data", "stringData"])
def test_the_annotation_gets_no_value_of_a_secret(space, section):
    def secret(**values):
        return manifest(
            "v1",
            "Secret",
            "a",
            **{section: {key: b64(each) if section == "data" else each for key, each in values.items()}},
        )

    BY_KUBECTL(space, [secret(a=GIVEN)])
    space.patch("secrets/a", stringData={"theirs": "1"})
    assert not space.ok("apply", definition=secret(a=GIVEN))["changed"]
    upgrade(space, secret(a=CHANGED, dropped=CHANGED))
    assert_clean(space.get("secrets/a")["metadata"]["annotations"][LAST_APPLIED], GIVEN, CHANGED)
    BY_KUBECTL(space, [secret(a=GIVEN)])
    # kubectl alone does not remove a key of stringData either.
    assert set(space.get("secrets/a")["data"]) == {"a", "theirs", *(["dropped"] if section == "stringData" else [])}


@pytest.mark.parametrize("make", [by_apply, BY_KUBECTL, by_kubectl("apply", "--server-side")])
def test_the_manuals_command_for_a_server_side_apply(space, make):
    sidecar = {"name": "sidecar", "image": "side:1"}
    make(space, [web(container={"args": ["old"]}, more=[sidecar])])
    upgrade(space, web(container={"image": "app:2", "workingDir": "/dropped"}, more=[sidecar]))
    by_kubectl("apply", "--server-side", "--field-manager=ansible-apply")(space, [web(container={"image": "app:3"})])
    (container,) = pod_spec_of(space)["containers"]
    assert (container["image"], container.keys() & {"args", "workingDir"}) == ("app:3", set())


def test_a_conflict_or_a_slip_in_a_later_wave_comes_before_any_write(space):
    BY_KUBECTL(space, [web(), role := manifest("rbac.authorization.k8s.io/v1", "Role", "a", rules=[])])
    kubectl(space, "scale", "deployment/web", "--replicas=3")
    space.ok("apply", definition=config_map("full"))
    message = space.fails(
        "apply", definition=[{**role, "metadata": {"name": "new"}}, web(), {**config_map("full"), "data": None}]
    )
    assert ("belongs to kubectl" in message, "data has no value" in message, space.names("roles")) == (
        True,
        True,
        ["a"],
    )
