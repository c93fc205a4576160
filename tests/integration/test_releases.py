"""What each released version has stored, and the options that it has documented, work with today's code.

tools/releases/record.py made the recordings in tests/releases, by running each release. Never edit or replace one.
"""

import json
from functools import cache

import pytest

from tests.support.space import Space, operation
from tools.generator.model import puppet_tasks
from tools.releases.record import RECORDINGS

RELEASES = sorted(folder.name for folder in RECORDINGS.iterdir())
RECORD = "configmaps/kube-api-set-shop"
# The server sets these anew when a recorded object is put back.
BOOKKEEPING = ("uid", "resourceVersion", "creationTimestamp", "generation")


def recorded(release, name):
    return [json.loads(line) for line in (RECORDINGS / release / f"{name}.jsonl").read_text().splitlines()]


def cases(*names):
    """Runs a test for the cases of these names, or for all, as each release has left them."""
    chosen = [
        pytest.param(case, id=f"{release}-{case['case']}")
        for release in RELEASES
        for case in recorded(release, "stored")
        if not names or case["case"] in names
    ]
    return pytest.mark.parametrize("case", chosen)


@cache
def space_named(cluster, name):
    return Space(cluster, name)


@pytest.fixture
def restored(current, case):
    """The case's namespace with the recorded objects. A set's record names the namespace, so it cannot be a new one."""
    space = space_named(current, case["namespace"])
    for path, stored in case["stored"].items():
        collection = path.rpartition("/")[0]
        space.send("POST", collection, without_bookkeeping(stored))
        # A create makes its sender the owner of every field.
        after = space.patch(path, metadata={"managedFields": stored["metadata"]["managedFields"]})
        assert owners(after) == owners(stored)
    yield space
    for collection in ("configmaps", "secrets", "services", "deployments"):
        space.send("DELETE", collection)


def without_bookkeeping(obj):
    return {**obj, "metadata": {key: value for key, value in obj["metadata"].items() if key not in BOOKKEEPING}}


def owners(obj):
    return sorted(json.dumps(entry, sort_keys=True) for entry in obj["metadata"]["managedFields"])


def without_dropped(value):
    """The value without each key, list item and object that is called "dropped"."""
    if isinstance(value, dict):
        return {key: without_dropped(each) for key, each in value.items() if key != "dropped"}
    if isinstance(value, list):
        return [without_dropped(each) for each in value if not is_dropped(each)]
    return value


def is_dropped(item):
    return isinstance(item, dict) and item.get("metadata", item).get("name") == "dropped"


def contents(space, case):
    """The labels, data and spec of each of the case's objects that exists, apart from a set's record."""
    found = {path: space.get(path) for path in case["stored"] if not path.endswith(RECORD)}
    return {
        path: {"labels": obj["metadata"].get("labels"), "data": obj.get("data"), "spec": obj.get("spec")}
        for path, obj in found.items()
        if obj
    }


def run(space, case, **changed):
    return space.ok(case["module"], **{**case["arguments"], "namespace": space.name, **changed})


def add_bystanders(space, case):
    """Someone else labels each object, and copies one with its annotations, as controllers do."""
    for path in case["stored"]:
        space.patch(path, metadata={"labels": {"theirs": "c"}})
    annotations = {
        key: value for obj in case["stored"].values() for key, value in obj["metadata"].get("annotations", {}).items()
    }
    return space.add("configmaps", "bystander", {"annotations": annotations}, data={"dropped": "c"})


@cases()
def test_the_same_input_changes_nothing(restored, case):
    before = contents(restored, case)
    assert not run(restored, case, check=True)["changed"]
    assert not run(restored, case)["changed"]
    assert contents(restored, case) == before


@cases()
def test_only_what_is_dropped_goes(restored, case):
    """A generated password is among what has to stay."""
    bystander = add_bystanders(restored, case)
    before = contents(restored, case)
    expected = {path: without_dropped(each) for path, each in before.items() if not path.endswith("/dropped")}
    assert expected != before
    # Without `apply`, k8s merges and removes nothing.
    removes = case["case"] != "k8s"
    shorter = without_dropped(case["arguments"])
    assert [run(restored, case, **shorter)["changed"] for _ in range(2)] == [removes, False]
    assert contents(restored, case) == (expected if removes else before)
    assert restored.get("configmaps/bystander") == bystander


@cases("set", "large-set", "takeover")
def test_a_set_can_be_removed(restored, case):
    assert restored.get(RECORD)["data"]["format"] == ("2" if case["case"] == "large-set" else "1")
    bystander = add_bystanders(restored, case)
    restored.ok("apply", namespace=restored.name, apply_set="shop", state="absent")
    assert [path for path in case["stored"] if restored.get(path)] == []
    assert restored.get("configmaps/bystander") == bystander


@cases("secret")
def test_a_generated_value_stays_when_it_is_left_out(restored, case):
    before = restored.get("secrets/login")["data"]
    restored.ok("secret", name="login", data={"kept": "a"})
    assert restored.get("secrets/login")["data"] == {"kept": before["kept"], "password": before["password"]}


def lost_options(module, documented):
    today = {
        spelling: spec
        for name, spec in operation(module).argument_spec.items()
        for spelling in (name, *spec.get("aliases", ()))
    }
    for name, choices in documented.items():
        if name not in today:
            yield name
        elif "choices" in today[name]:
            yield from (f"{name}: {each}" for each in choices or ["any value"] if each not in today[name]["choices"])


def has_an_upgrade_step(module, option):
    """Version 0.3.0 took `pretty`, and spellings such as `apiversion`, from the modules that have no Puppet task."""
    puppet_spellings = {name.replace("_", "") for name in operation(module).declared if "_" in name}
    return module not in puppet_tasks() and option in {"pretty", *puppet_spellings}


@pytest.mark.parametrize("release", RELEASES)
def test_each_module_takes_the_options_and_choices_that_it_took(release):
    lost = {}
    for group in recorded(release, "options"):
        for module in group["modules"]:
            for option in lost_options(module, group["options"]):
                if not has_an_upgrade_step(module, option):
                    lost.setdefault(option, []).append(module)
    assert lost == {}
