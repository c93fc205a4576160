"""Pruning or recreating an owner must not let the garbage collector delete the data that it owns."""

import pytest

from tests.support.ansible import task
from tests.support.gateway import Gateway, first
from tests.support.objects import GROUP, config_map, job_spec, manifest, pod_spec, workload_spec
from tests.support.space import eventually, unique

CLAIM_SPEC = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
GADGET = manifest(f"{GROUP}/v1", "Gadget", "db", spec={"size": 1})
REMAINING = manifest("v1", "Service", "remaining", spec={"ports": [{"port": 80}], "clusterIP": "None"})
PRUNE = {"definition": REMAINING, "apply_set": "shop"}
CLAIM_PATH = "persistentvolumeclaims/data"


def build_metadata(*owners, **fields):
    references = [
        {"apiVersion": owner["apiVersion"], "kind": owner["kind"], **fields}
        | {key: owner["metadata"][key] for key in ("name", "uid")}
        for owner in owners
    ]
    return {"ownerReferences": references}


def create_claim(space, *owners, name="data", **fields):
    return space.add("persistentvolumeclaims", name, build_metadata(*owners, **fields), spec=CLAIM_SPEC)


def create_member(space, body, path):
    space.ok("apply", definition=[REMAINING, body], apply_set="shop")
    return space.get(path)


def is_deleted(space, path):
    obj = space.get(path)
    return obj is None or "deletionTimestamp" in obj["metadata"]


def assert_retained(space, path):
    assert not is_deleted(space, path)
    assert "ownerReferences" not in space.get(path)["metadata"]


@pytest.mark.parametrize("options", [PRUNE, {"apply_set": "shop", "state": "absent"}], ids=["prune", "absent"])
def test_claim_outlives_its_owner_and_other_dependents_do_not(live, options):
    owner = create_member(live, config_map("db"), "configmaps/db")
    create_claim(live, owner)
    live.add("secrets", "dependent", build_metadata(owner))
    bystander = create_claim(live, live.get("serviceaccounts/default"), name="bystander")

    planned = live.ok("apply", check=True, **options)
    assert live.get(CLAIM_PATH)["metadata"]["ownerReferences"] == build_metadata(owner)["ownerReferences"]
    result = live.ok("apply", **options)
    eventually(lambda: is_deleted(live, "secrets/dependent"))

    assert_retained(live, CLAIM_PATH)
    assert (planned["objects"], planned["warnings"]) == (result["objects"], result["warnings"])
    assert "prune_data" in result["warnings"][0]
    references = live.get("persistentvolumeclaims/bystander")["metadata"]["ownerReferences"]
    assert references == bystander["metadata"]["ownerReferences"]


def test_prune_data_deletes_the_claim(live):
    create_claim(live, create_member(live, config_map("db"), "configmaps/db"))
    live.ok("apply", prune_data=True, **PRUNE)
    assert eventually(lambda: is_deleted(live, CLAIM_PATH))


def test_claim_of_a_custom_object_is_retained(space):
    create_claim(space, create_member(space, GADGET, "gadgets/db"), controller=True)
    space.ok("apply", **PRUNE)
    assert space.get("gadgets/db") is None
    assert_retained(space, CLAIM_PATH)


@pytest.mark.parametrize("is_transitive", [False, True])
def test_claim_of_a_stateful_set_with_when_deleted_delete_is_retained(live, is_transitive):
    spec = {
        **workload_spec(),
        "volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": CLAIM_SPEC}],
        "persistentVolumeClaimRetentionPolicy": {"whenDeleted": "Delete"},
    }
    if is_transitive:
        live.add(
            "statefulsets", "db", build_metadata(create_member(live, config_map("db"), "configmaps/db")), spec=spec
        )
    else:
        create_member(live, manifest("apps/v1", "StatefulSet", "db", spec=spec), "statefulsets/db")
    path = "persistentvolumeclaims/data-db-0"
    eventually(lambda: live.names("pods") and "ownerReferences" in live.get(path)["metadata"])
    live.ok("apply", **PRUNE)
    eventually(lambda: not live.names("pods"))
    assert_retained(live, path)


def test_claim_is_retained_if_a_controller_adopts_it_again(live):
    owner = create_member(live, config_map("db"), "configmaps/db")
    create_claim(live, owner)
    live.add("secrets", "dependent", build_metadata(owner))

    def adopt_claim():
        references = live.get(CLAIM_PATH)["metadata"].get("ownerReferences", [])
        others = [reference for reference in references if reference["uid"] != owner["metadata"]["uid"]]
        live.patch(CLAIM_PATH, metadata={"ownerReferences": others + build_metadata(owner)["ownerReferences"]})

    with Gateway(live.cluster) as gateway:
        gateway.inject("DELETE", first(adopt_claim))
        live.ok("apply", kube_api=gateway.url, **PRUNE)
    eventually(lambda: is_deleted(live, "secrets/dependent"))
    assert_retained(live, CLAIM_PATH)


def test_claim_is_retained_if_its_owner_outlasts_the_task(live):
    owner = create_member(live, config_map("db", {"finalizers": ["example.com/hold"]}), "configmaps/db")
    create_claim(live, owner)
    live.add("secrets", "dependent", build_metadata(owner))
    result = live.ok("apply", wait_timeout=1, **PRUNE)
    live.patch("configmaps/db", metadata={"finalizers": None})
    eventually(lambda: is_deleted(live, "secrets/dependent"))
    eventually(lambda: is_deleted(live, CLAIM_PATH) or len(live.get(CLAIM_PATH)["metadata"]["ownerReferences"]) == 1)
    assert not is_deleted(live, CLAIM_PATH)
    assert "ownerReference to itself" in result["warnings"][-1]


def test_claim_with_two_pruned_owners_is_retained(space):
    space.ok("apply", definition=[GADGET, config_map("db")], apply_set="shop")
    create_claim(space, space.get("gadgets/db"), space.get("configmaps/db"))
    space.ok("apply", **PRUNE)
    assert_retained(space, CLAIM_PATH)


def test_shared_and_ephemeral_claims_are_not_written(space):
    owner = create_member(space, GADGET, "gadgets/db")
    pod = space.add("pods", "db", build_metadata(owner), spec=pod_spec())
    claims = [
        create_claim(space, owner, space.get("serviceaccounts/default")),
        create_claim(space, pod, name="db-scratch", controller=True),
    ]
    assert "warnings" not in space.ok("apply", **PRUNE)
    assert [space.get(f"persistentvolumeclaims/{claim['metadata']['name']}") for claim in claims] == claims


def test_namespace_of_a_cluster_scoped_owner_is_retained(space):
    name = unique("tenant")
    role = manifest("rbac.authorization.k8s.io/v1", "ClusterRole", name, rules=[])
    owner = create_member(space, role, f"/apis/rbac.authorization.k8s.io/v1/clusterroles/{name}")
    space.add("/api/v1/namespaces", name, build_metadata(owner))
    create_claim(space, owner)
    space.ok("apply", **PRUNE)
    assert_retained(space, f"/api/v1/namespaces/{name}")
    assert_retained(space, CLAIM_PATH)


def test_listed_object_outlives_a_pruned_owner(space):
    space.patch("services/remaining", metadata=build_metadata(create_member(space, GADGET, "gadgets/db")))
    space.ok("apply", **PRUNE)
    assert_retained(space, "services/remaining")


@pytest.mark.parametrize("claim_verbs", ["get", "get list"])
def test_custom_object_stays_without_the_rights_to_protect_claims(space, claim_verbs):
    job = manifest("batch/v1", "Job", "once", spec=job_spec())
    space.ok("apply", definition=[GADGET, job], apply_set="shop")
    claim = create_claim(space, space.get("gadgets/db"))
    user = space.user(("*", "configmaps services gadgets jobs"), (claim_verbs, "persistentvolumeclaims"))
    for check in (True, False):
        (warning,) = space.ok("apply", check=check, **PRUNE, **user)["warnings"]
        assert all(word in warning for word in ("Gadget", "persistentvolumeclaims", "prune_data"))
    assert (space.names("gadgets"), space.names("jobs"), space.get(CLAIM_PATH)) == (["db"], [], claim)
    space.ok("apply", prune_data=True, **PRUNE, **user)
    assert space.names("gadgets") == []


@pytest.mark.parametrize("prune_data", [False, True])
def test_recreate_retains_the_claim_without_prune_data(live, prune_data):
    old, new = ({**config_map("db", size=size), "immutable": True} for size in "12")
    live.ok("apply", definition=old)
    owner = live.get("configmaps/db")
    create_claim(live, owner)
    live.add("secrets", "dependent", build_metadata(owner))
    for check in (True, False):
        assert live.ok("apply", definition=new, recreate=True, prune_data=prune_data, check=check)["changed"]
    eventually(lambda: is_deleted(live, "secrets/dependent"))
    if prune_data:
        assert eventually(lambda: is_deleted(live, CLAIM_PATH))
    else:
        assert_retained(live, CLAIM_PATH)


def test_recreate_deletes_nothing_without_the_right_to_protect_a_claim(space):
    old, new = ({**config_map("db", size=size), "immutable": True} for size in "12")
    space.ok("apply", definition=old)
    owner = space.get("configmaps/db")
    create_claim(space, owner)
    user = space.user(("*", "configmaps"), ("get list", "persistentvolumeclaims"))
    for check in (True, False):
        assert "prune_data" in space.fails("apply", definition=new, recreate=True, check=check, **user)
    assert space.get("configmaps/db") == owner


def test_check_mode_and_real_run_agree_in_a_play(space, either_way):
    space.ok("apply", definition=[REMAINING, GADGET, config_map("mounted")], apply_set="shop")
    claim = create_claim(space, space.get("gadgets/db"))
    space.add("pods", "user", spec=pod_spec(volumes=[{"name": "a", "configMap": {"name": "mounted"}}]))
    tasks = [task("apply", {**PRUNE, "namespace": space.name})]
    (planned,) = either_way(space).play(tasks, "--check").results
    assert space.get(CLAIM_PATH) == claim
    (result,) = either_way(space).play(tasks).results
    assert planned["objects"] == result["objects"]
    assert (space.get("gadgets/db"), bool(space.get("configmaps/mounted"))) == (None, True)
    assert_retained(space, CLAIM_PATH)
