"""A built-in kind needs no api_version, and may be spelt as kubectl allows."""

import re

import pytest

from tests.support.ansible import task
from tests.support.gateway import Gateway
from tests.support.objects import CRDS, config_map, crd, workload_spec
from tests.support.space import eventually, unique


def test_the_group_and_version_are_those_of_kubectl(both):
    words = ["Event", "horizontalpodautoscaler", "DEPLOYMENT", "Ingress", "cronjobs", "netpol"]
    log = both.cluster.kubectl("get", ",".join(words), "-n", both.name, "-v=6").stderr
    theirs = re.findall(rf"/apis?/(\S+)/namespaces/{both.name}/(\w+)\?limit", log)
    assert len(theirs) == len(words)
    for word, (api_version, plural) in zip(words, theirs, strict=True):
        with Gateway(both.cluster) as gateway:
            both.ok("list_custom_object", kind=word, kube_api=gateway.url)
        assert f"/{api_version}/namespaces/{both.name}/{plural}" in gateway.seen[-1].path


def test_each_verb(space):
    space.add("configmaps", "bystander")
    named = {"kind": "configmap", "name": "a"}
    assert space.ok("create_custom_object", kind="CM", body=config_map("a", k="1"), check=True)["changed"]
    assert space.changes("create_custom_object", kind="CM", body=config_map("a", k="1")) == [True, False]
    assert space.changes("patch_custom_object", **named, body={"data": {"k": "2"}}) == [True, False]
    assert space.changes("replace_custom_object", **named, body={"data": {"new": "3"}}) == [True, False]
    assert space.ok("read_custom_object", **named)["resource"]["data"] == space.get("configmaps/a")["data"]
    assert space.get("configmaps/a")["data"] == {"new": "3"}
    assert space.changes("delete_custom_object", **named) == [True, False]
    space.add("configmaps", "b", {"labels": {"is": "meant"}})
    assert space.changes("delete_collection_custom_object", kind="configmaps", label_selector="is") == [True, False]
    assert space.names("configmaps") == ["bystander"]


def test_wait_and_rollout(both):
    both.add("deployments", "a", spec=workload_spec())
    both.ok("patch_custom_object", kind="deploy", name="a", subresource="scale", spec={"replicas": 2})
    assert both.ok("wait", kind="deployment", name="a", fields={"spec.replicas": 2})["resource"]["kind"] == "Deployment"
    assert "Gave up" in both.fails("wait", kind="deployment", name="a", wait_timeout=0)
    both.ok("wait", kind="deployment", name="b", state="absent")
    for word, action in (("deployment", "pause"), ("Deploy", "resume")):
        assert both.ok("rollout", kind=word, name="a", action=action)["changed"]
        assert both.get("deployments/a")["spec"].get("paused", False) == (action == "pause")
    assert "kind must be Deployment" in both.fails("rollout", kind="pod", name="a", action="restart")


@pytest.mark.parametrize(
    ("module", "options"),
    [
        ("wait", {}),
        ("wait", {"state": "absent"}),
        ("delete_custom_object", {}),
        ("read_custom_object", {"missing_ok": True}),
    ],
)
def test_a_custom_kind_needs_its_api_version(space, module, options):
    message = space.fails(module, kind="Gadget", name="a", **options)
    assert "no built-in kind Gadget" in message
    assert "give api_version" in message


def test_a_typing_mistake_is_named(space):
    assert "The nearest is Deployment" in space.fails("wait", kind="deploymnet", name="a")


def test_a_custom_kind_with_the_name_of_a_built_in_one(space):
    group = f"{unique('twin')}.example.com"
    space.send("POST", CRDS, crd("Secret", group))
    twins = f"/apis/{group}/v1/namespaces/{space.name}/secrets"
    eventually(lambda: space.get(twins))
    twin = {"apiVersion": f"{group}/v1", "kind": "Secret", "metadata": {"name": "a"}}
    space.send("POST", twins, twin)
    built_in = space.add("secrets", "a")
    for blank in ("", " ", None):
        assert "api_version is blank" in space.fails("delete_custom_object", api_version=blank, kind="Secret", name="a")
    assert group in space.fails("replace_custom_object", kind="Secret", body=twin)
    assert space.get("secrets/a") == built_in
    space.ok("delete_custom_object", kind="Secret", name="a")
    assert (space.names("secrets"), space.names(twins)) == ([], ["a"])
    space.send("DELETE", f"{CRDS}/secrets.{group}")


def test_a_later_task_asks_only_for_the_groups(gated, gateway, tmp_path):
    gated.ok("list_custom_object", kind="ingress", run_folder=tmp_path)
    gateway.seen.clear()
    gated.ok("list_custom_object", kind="ingress", run_folder=tmp_path)
    assert [seen.path for seen in gateway.seen[:-1]] == ["/apis"]


def test_in_a_playbook(space, ansible):
    space.add("configmaps", "a")
    found = f"query('kube.api.resources', kind='configmap', namespace='{space.name}')"
    tasks = [
        task("wait", {"kind": "configmap", "namespace": space.name, "name": "a"}),
        {"ansible.builtin.assert": {"that": f"{found}[0].metadata.name == 'a'"}},
    ]
    assert ansible(space).play(tasks).changes == [False, False]


def test_a_dry_run_in_the_body_of_a_delete(space):
    space.add("configmaps", "a")
    assert space.ok("delete_custom_object", kind="cm", name="a", body={"dryRun": ["All"]})["changed"]
    assert space.names("configmaps") == ["a"]
