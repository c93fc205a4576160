"""Many objects of one collection are listed once, in place of a read of each."""

import json

import pytest

from tests.support.gateway import answer, first
from tests.support.objects import config_map, manifest

NAMES = [f"c{number:02}" for number in range(12)]
either_module = pytest.mark.parametrize("module", ["apply", "k8s"])


def maps(value):
    return [config_map(name, k=value) for name in NAMES]


def values(space):
    return {each["metadata"]["name"]: each.get("data") for each in space.get("configmaps")["items"]}


@either_module
def test_one_read_serves_them_all(space, gateway, module):
    space.add("configmaps", "bystander", data={"k": "theirs"})
    space.add("configmaps", NAMES[0], data={"theirs": "stays"})
    assert space.changes(module, definition=maps("new"), kube_api=gateway.url) == [True, False]
    assert sum(seen.method == "GET" and "/configmaps" in seen.path for seen in gateway.seen) == 2
    assert values(space) == {
        **{name: {"k": "new"} for name in NAMES},
        NAMES[0]: {"k": "new", "theirs": "stays"},
        "bystander": {"k": "theirs"},
    }


@either_module
@pytest.mark.parametrize("code", [403, 500])
def test_a_list_that_fails_is_done_without(space, gateway, module, code):
    broken = {"kind": "Status", "code": code, "message": "another object cannot be shown"}
    gateway.inject("GET", answer(code, json.dumps(broken)), path="limit=")
    space.ok(module, definition=maps("new"), kube_api=gateway.url)
    assert (gateway.faults, space.names("configmaps")) == ([], NAMES)


def test_what_others_write_after_the_list_stays(space, gateway):
    def meanwhile():
        space.add("configmaps", NAMES[-1], data={"theirs": "made"})
        space.patch(f"configmaps/{NAMES[-2]}", data={"theirs": "added"})

    space.add("configmaps", NAMES[-2])
    gateway.inject("POST", first(meanwhile))
    space.ok("k8s", definition=maps("new"), kube_api=gateway.url)
    stored = values(space)
    assert [stored[name] for name in NAMES[-2:]] == [{"k": "new", "theirs": "added"}, {"k": "new", "theirs": "made"}]


def test_k8s_reads_an_object_anew_that_it_has_just_written(space):
    space.ok("k8s", definition=maps("old"))
    results = space.ok("k8s", definition=[*maps("new"), *maps("old")])["result"]["results"]
    assert [each["changed"] for each in results] == [True] * 24
    assert values(space) == {name: {"k": "old"} for name in NAMES}


def test_k8s_does_not_list_ahead_of_waits(space, gateway):
    space.ok("k8s", definition=maps("new"), wait=True, kube_api=gateway.url)
    assert not any("limit=" in seen.path for seen in gateway.seen)


def test_many_of_a_missing_kind_fail_as_one_does(space):
    definitions = [manifest("missing.example.com/v1", "Thing", name) for name in NAMES]
    one, many = (space.run("k8s", definition=each) for each in (definitions[:1], definitions))
    assert (many["failed"], many["msg"], many.get("warnings")) == (True, one["msg"], None)


@pytest.mark.parametrize("state", ["present", "patched"])
@pytest.mark.parametrize("name", ["a/b", 5, ["a"]])
def test_a_bad_name_among_them_fails_in_its_turn(space, name, state):
    space.ok("k8s", definition=maps("old"))
    definitions = [config_map(name), *maps("new")]
    results = space.ok("k8s", definition=definitions, state=state, continue_on_error=True)["result"]["results"]
    assert ["error" in each for each in results] == [True] + [False] * 12
    assert values(space) == {name: {"k": "new"} for name in NAMES}
