"""Finding out about kinds, and kinds that lack some verbs."""

import json

import pytest

from ansible_collections.kube.api.plugins.module_utils._kinds.built_in import BUILT_IN_KINDS
from ansible_collections.kube.api.plugins.module_utils._kinds.resource import api_root, built_in_kinds
from tests.support.gateway import answer, first
from tests.support.objects import CRDS, GADGET, GROUP, config_map, crd, manifest
from tests.support.space import eventually, unique


def listing(gateway, *entries):
    resources = [
        {"namespaced": True, "kind": "Gadget", "name": name, "verbs": verbs.split()} for name, verbs in entries
    ]
    reply = answer(200, json.dumps({"resources": resources}), Content_Type="application/json")

    def discovery_only(handler):
        (reply if handler.path == f"/apis/{GROUP}/v1" else type(handler).relay)(handler)

    gateway.inject("GET", discovery_only, 100)


def test_of_two_entries_for_one_kind_the_stored_one_counts(space, gateway):
    listing(gateway, ("processedgadgets", "create"), ("gadgets", "create get list patch"))
    definition = manifest(GADGET["api_version"], "Gadget", "a", spec={})
    assert space.changes("apply", definition=definition, kube_api=gateway.url) == [True, False]
    assert space.names("gadgets") == ["a"]


def test_a_kind_that_can_only_be_created(space, gateway):
    listing(gateway, ("gadgets", "create list"))
    for module, arguments in (
        ("apply", {"definition": manifest(GADGET["api_version"], "Gadget", "a")}),
        ("create_custom_object", {**GADGET, "name": "b"}),
    ):
        assert space.ok(module, **arguments, kube_api=gateway.url, check=True)["changed"]
        assert space.changes(module, **arguments, kube_api=gateway.url) == [True, False]
    assert space.names("gadgets") == ["a", "b"]
    # Such a kind may not heed a dry run.
    assert not any("dryRun" in seen.path for seen in gateway.seen)
    assert {seen.method for seen in gateway.seen if "/gadgets" in seen.path} == {"POST"}


@pytest.mark.parametrize("module", ["apply", "k8s"])
def test_many_of_a_kind_that_can_only_be_created(space, gateway, module):
    listing(gateway, ("gadgets", "create list"))
    names = list("abcdefghijkl")
    definitions = [manifest(GADGET["api_version"], "Gadget", name) for name in names]
    assert space.changes(module, definition=definitions, kube_api=gateway.url) == [True, False]
    assert space.names("gadgets") == names
    assert {seen.method for seen in gateway.seen if "/gadgets" in seen.path} == {"POST"}


def test_namespaces_are_deleted_one_by_one(space):
    names = [unique("doomed") for _ in range(2)]
    for name in names:
        space.add("/api/v1/namespaces", name, {"labels": {"group": names[0]}})
    selected = {"api_version": "v1", "kind": "Namespace", "label_selector": {"group": names[0]}}
    assert space.changes("delete_collection_custom_object", **selected) == [True, False]
    phases = [space.get(f"/api/v1/namespaces/{name}")["status"]["phase"] for name in (*names, space.name)]
    assert phases == ["Terminating", "Terminating", "Active"]


def test_one_by_one_spares_a_successor_that_does_not_match(space, gateway):
    space.add("configmaps", "going", {"labels": {"old": "yes"}, "finalizers": ["a.b/c"]})
    space.send("DELETE", "configmaps/going")
    space.add("configmaps", "a", {"labels": {"old": "yes"}})
    gateway.inject(
        "GET", first(lambda: (space.send("DELETE", "configmaps/a"), space.add("configmaps", "a"))), path="configmaps/a"
    )
    result = space.ok("delete_core_v1_collection_namespaced_config_map", label_selector="old", kube_api=gateway.url)
    assert (result["changed"], space.names("configmaps")) == (False, ["a", "going"])


def discoveries(gateway):
    return [seen.path for seen in gateway.seen if "/namespaces/" not in seen.path]


def test_a_built_in_kind_needs_no_discovery(space, gateway):
    space.ok("apply", definition=config_map("a"), kube_api=gateway.url)
    space.ok(
        "patch_custom_object",
        api_version="v1",
        kind="ConfigMap",
        name="a",
        body={"data": {"b": "2"}},
        kube_api=gateway.url,
    )
    assert [seen.method for seen in gateway.seen] == ["GET", "PATCH"] * 2
    assert discoveries(gateway) == []


def test_the_table_of_built_in_kinds_agrees_with_the_server(space):
    for api_version in BUILT_IN_KINDS:
        served = {each["name"]: each for each in space.get(api_root(api_version))["resources"]}
        for resource in built_in_kinds(api_version):
            entry = served[resource.plural]
            assert (entry["kind"], entry["namespaced"]) == (resource.kind, resource.namespaced)
            assert set(entry["verbs"]) - {"watch"} == set(resource.verbs), resource


def test_an_old_server_that_lacks_a_built_in_version_names_its_own(old):
    message = old.fails("read_custom_object", api_version="batch/v1", kind="CronJob", name="a")
    assert "Use api_version batch/v1beta1" in message


def test_a_custom_kind_is_discovered_once_a_run(space, gateway, tmp_path):
    for name in "abc":
        space.ok("create_custom_object", **GADGET, name=name, kube_api=gateway.url, run_folder=tmp_path)
        space.ok(
            "apply", definition=manifest(*GADGET.values(), name, spec={}), kube_api=gateway.url, run_folder=tmp_path
        )
    assert discoveries(gateway) == [f"/apis/{GROUP}/v1"]


def test_it_is_discovered_again_when_that_proves_stale(space, tmp_path):
    group = f"{unique('stale')}.example.com"
    definition, kind = crd("Thing", group), {"api_version": f"{group}/v1", "kind": "Thing", "run_folder": tmp_path}
    space.send("POST", CRDS, definition)
    eventually(lambda: space.get(f"/apis/{group}/v1"))
    space.ok("create_custom_object", **kind, name="a")
    space.send("DELETE", f"{CRDS}/things.{group}")
    eventually(lambda: not space.get(f"{CRDS}/things.{group}") and not space.get(f"/apis/{group}/v1"))
    space.send("POST", CRDS, {**definition, "spec": {**definition["spec"], "scope": "Cluster"}})
    eventually(lambda: space.get(f"/apis/{group}/v1/things"))
    assert space.changes("create_custom_object", **kind, name="b") == [True, False]
    assert space.names(f"/apis/{group}/v1/things") == ["b"]
    space.send("DELETE", f"{CRDS}/things.{group}")
    eventually(lambda: not space.get(f"/apis/{group}/v1"))
    assert not space.ok("delete_custom_object", **kind, name="b")["changed"]
