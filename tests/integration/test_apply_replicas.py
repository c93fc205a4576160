"""`apply` neither undoes a scale nor resets the count that a manifest drops."""

import json

import pytest

from tests.support.objects import CRDS, GROUP, crd, manifest, workload_spec
from tests.support.space import unique


def build_deployment(replicas, **options):
    return manifest("apps/v1", "Deployment", "web", spec=workload_spec(replicas=replicas, **options))


def build_dial(replicas):
    return manifest(f"{GROUP}/v1", "Dial", "web", spec={"label": "a"} | ({"replicas": replicas} if replicas else {}))


def run_kubectl(space, *arguments, **options):
    process = space.cluster.kubectl("-n", space.name, *arguments, **options)
    assert not process.returncode, process.stderr


def get_replicas(space, plural="deployments"):
    return space.get(f"{plural}/web")["spec"].get("replicas")


KINDS = pytest.mark.parametrize(("plural", "build"), [("deployments", build_deployment), ("dials", build_dial)])
MANAGERS = pytest.mark.parametrize("manager", ["ansible-apply", "part"])


@KINDS
@MANAGERS
def test_scale_to_zero_is_a_conflict(space, plural, build, manager):
    options = {"definition": build(2), "field_manager": manager}
    space.ok("apply", **options)
    run_kubectl(space, "scale", f"{plural}/web", "--replicas=0")
    for check in (True, False):
        message = space.fails("apply", check=check, **options)
        assert ".spec.replicas belongs to" in message
        assert "force: true" in message
    space.fails("apply", **options | {"definition": [manifest("v1", "ServiceAccount", "first"), build(2)]})
    assert (get_replicas(space, plural), space.get("serviceaccounts/first")) == (0, None)
    space.ok("apply", force=True, **options)
    assert get_replicas(space, plural) == 2


def test_scale_after_a_scale_to_zero_is_a_conflict(space):
    space.ok("apply", definition=build_deployment(2))
    for count in (0, 5):
        run_kubectl(space, "scale", "deployment/web", f"--replicas={count}")
    assert ".spec.replicas belongs to" in space.fails("apply", definition=build_deployment(2))
    space.ok("apply", definition=build_deployment(5))
    assert get_replicas(space) == 5


def test_manifest_may_add_replicas_and_raise_its_own_zero(space):
    for count in (None, 3, 0, 2):
        space.ok("apply", definition=build_deployment(count))
    assert get_replicas(space) == 2


@pytest.mark.parametrize("check", [True, False])
@pytest.mark.parametrize(
    ("module", "arguments"),
    [
        ("patch_apps_v1_namespaced_deployment_scale", {"spec": {"replicas": 0}}),
        ("replace_apps_v1_namespaced_deployment_scale", {"spec": {"replicas": 0}}),
        ("k8s_scale", {"kind": "Deployment", "api_version": "apps/v1", "replicas": 0, "wait": False}),
    ],
)
def test_scale_to_zero_by_this_collection_is_no_conflict(space, tmp_path, module, arguments, check):
    space.ok("apply", definition=build_deployment(2))
    options = {"check": check, "run_folder": tmp_path, "namespace": space.name}
    assert space.changes(module, name="web", **arguments, **options) == [True, False]
    assert space.ok("apply", definition=build_deployment(2), **options)["changed"]
    assert get_replicas(space) == 2


@KINDS
@MANAGERS
@pytest.mark.parametrize("check", [True, False])
def test_dropping_replicas_keeps_the_count(space, tmp_path, plural, build, manager, check):
    options = {"check": check, "run_folder": tmp_path, "field_manager": manager}
    space.ok("apply", definition=build(3), **options)
    assert space.changes("apply", definition=build(None), **options) == [False, False]
    assert check or get_replicas(space, plural) == 3


@pytest.mark.parametrize("flags", [[], ["--server-side"]])
@pytest.mark.parametrize("count", [3, 0])
def test_dropping_replicas_that_kubectl_applied_keeps_the_count(space, flags, count):
    run_kubectl(space, "apply", "-f-", *flags, stdin=json.dumps(build_deployment(3)))
    if not count:
        run_kubectl(space, "scale", "deployment/web", "--replicas=0")
    for image in ("web:2", "web:3"):
        space.ok("apply", definition=build_deployment(None, image=image))
        assert get_replicas(space) == count
    run_kubectl(space, "scale", "deployment/web", "--replicas=6")
    assert not space.ok("apply", definition=build_deployment(None, image="web:3"))["changed"]
    assert get_replicas(space) == 6


def test_explicit_null_resets_the_count(space):
    space.ok("apply", definition=build_deployment(3))
    deployment = build_deployment(None)
    deployment["spec"]["replicas"] = None
    space.ok("apply", definition=json.dumps(deployment))
    assert get_replicas(space) == 1


def test_crd_names_the_path_of_the_count(space):
    group = f"{unique('g')}.example.com"
    scale = {"specReplicasPath": ".spec.instances", "statusReplicasPath": ".status.instances"}
    old, new = (manifest(f"{group}/v1", "Pool", "a", spec={"a": 1, **spec}) for spec in ({"instances": 3}, {}))
    space.ok("apply", definition=[crd("Pool", group, scale=scale), old])
    space.ok("apply", definition=new)
    assert space.get(f"/apis/{group}/v1/namespaces/{space.name}/pools/a")["spec"] == {"a": 1, "instances": 3}
    space.send("DELETE", f"{CRDS}/pools.{group}")


def test_recreate_keeps_the_count(space):
    space.ok("apply", definition=build_deployment(None))
    run_kubectl(space, "scale", "deployment/web", "--replicas=4")
    assert space.changes("apply", definition=build_deployment(None, app="new"), recreate=True) == [True, False]
    assert get_replicas(space) == 4
