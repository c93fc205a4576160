"""Exported objects, whose ownerReferences have the uids of another cluster."""

import pytest

from tests.support.objects import GROUP, config_map, manifest

STALE_UID = "00000000-0000-0000-0000-000000000001"
GADGET = manifest(f"{GROUP}/v1", "Gadget", "db", {"uid": STALE_UID}, spec={"size": 1})


def build_dependent(owner, name="dependent", uid=STALE_UID):
    reference = {"apiVersion": owner["apiVersion"], "kind": owner["kind"], "name": owner["metadata"]["name"]}
    return config_map(name, {"ownerReferences": [{**reference, "uid": uid, "controller": True}]})


def get_owner_uids(space, name="dependent"):
    return [reference["uid"] for reference in space.get(f"configmaps/{name}")["metadata"]["ownerReferences"]]


def get_uid(space, path):
    return space.get(path)["metadata"]["uid"]


def test_owner_in_a_later_wave_gives_its_new_uid(space):
    dependent = build_dependent(GADGET)
    dependent["metadata"] |= {"uid": STALE_UID.replace("1", "2"), "resourceVersion": "7"}
    for check in (True, False):
        result = space.ok("apply", definition=[dependent, GADGET], check=check, diff=True)
        assert [entry["action"] for entry in result["objects"]] == ["created", "created"]
        assert STALE_UID not in str(result["diff"])
    assert get_owner_uids(space) == [get_uid(space, "gadgets/db")]


def test_chain_of_owners_survives_the_garbage_collector_and_is_idempotent(live, tmp_path):
    chain = [build_dependent(config_map("middle")), build_dependent(config_map("top"), "middle"), config_map("top")]
    assert live.changes("apply", definition=chain, check=True, run_folder=tmp_path) == [True, False]
    assert live.changes("apply", definition=chain, apply_set="shop") == [True, False]
    assert get_owner_uids(live) == [get_uid(live, "configmaps/middle")]
    assert get_owner_uids(live, "middle") == [get_uid(live, "configmaps/top")]


def test_recreated_owner_gives_its_new_uid(space):
    for size in "12":
        owner = {**config_map("owner", size=size), "immutable": True}
        space.ok("apply", definition=[build_dependent(owner), owner], recreate=True)
        assert get_owner_uids(space) == [get_uid(space, "configmaps/owner")]


@pytest.mark.parametrize("check", [True, False])
@pytest.mark.parametrize("owner", [GADGET, config_map("other"), manifest("absent.example.com/v1", "Thing", "a")])
def test_absent_owner_fails_before_any_write(space, tmp_path, owner, check):
    space.add("configmaps", "other")
    for definition in (build_dependent(owner), [config_map("first"), build_dependent(owner)]):
        message = space.fails("apply", definition=definition, check=check, run_folder=tmp_path)
        assert all(word in message for word in ("ownerReferences", owner["kind"], STALE_UID))
    assert space.names("configmaps") == ["other"]


def test_existing_or_unreadable_owner_is_accepted(space):
    space.ok("apply", definition=GADGET)
    uid = get_uid(space, "gadgets/db")
    space.ok("apply", definition=build_dependent(GADGET, uid=uid))
    space.ok("apply", definition=build_dependent(GADGET, "second", uid), **space.user(("*", "configmaps")))
    assert get_owner_uids(space) == get_owner_uids(space, "second") == [uid]
