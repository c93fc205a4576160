"""kubernetes.core's merge, without a server."""

import json
import random

import pytest

from ansible_collections.kube.api.plugins.module_utils._merging.recorded import recorded_manifest
from ansible_collections.kube.api.plugins.module_utils._merging.three_way import outline, three_way_merged
from tests.support.versions import KINDS, version_of

ONE, TWO, THEIRS = ({"port": number} for number in (1, 2, 9))
TCP, UDP = ({"port": 53, "protocol": protocol} for protocol in ("TCP", "UDP"))


def service(**spec):
    return {"kind": "Service", "metadata": {"name": "a"}, "spec": spec}


# The spec of the last manifest, of the new one, of the live object, and of the result.
CASES = {
    "a dropped key goes": ({"a": 1, "b": 1}, {"a": 2}, {"a": 1, "b": 5, "c": 1}, {"a": 2, "c": 1}),
    "drift is undone": ({"a": 1}, {"a": 1}, {"a": 2}, {"a": 1}),
    "a dropped mapping goes whole": ({"m": {"a": 1}}, {}, {"m": {"a": 1, "b": 1}}, {}),
    "an emptied mapping keeps others' keys": ({"m": {"a": 1}}, {"m": {}}, {"m": {"a": 1, "b": 1}}, {"m": {"b": 1}}),
    "a null removes": ({}, {"a": None}, {"a": 1}, {}),
    "a dropped null does not": ({"a": None}, {}, {"a": 1}, {"a": 1}),
    "a list is replaced": ({"l": [1]}, {"l": [2]}, {"l": [1, 9]}, {"l": [2]}),
    "a list is emptied": ({"l": [1]}, {"l": []}, {"l": [1, 9]}, {"l": []}),
    "a list that was always empty is left": ({"l": []}, {"l": []}, {"l": [9]}, {"l": [9]}),
    "others' items come last": ({"ports": [ONE]}, {"ports": [TWO]}, {"ports": [THEIRS, ONE]}, {"ports": [TWO, THEIRS]}),
    "an item keeps what others set": (
        {"ports": [{**ONE, "name": "a"}]},
        {"ports": [ONE]},
        {"ports": [{**ONE, "name": "a", "nodePort": 3}]},
        {"ports": [{**ONE, "nodePort": 3}]},
    ),
    "a newly listed list is replaced": ({}, {"ports": [ONE]}, {"ports": [THEIRS]}, {"ports": [ONE]}),
    "without a last manifest nothing goes": (
        None,
        {"ports": [ONE]},
        {"ports": [TWO], "a": 1},
        {"ports": [ONE], "a": 1},
    ),
    # In these, kubernetes.core restarts pods without reporting a change, loses an item, or fails.
    "no item moves": (
        {"ports": [ONE]},
        {"ports": [ONE]},
        {"ports": [THEIRS, ONE]},
        {"ports": [THEIRS, ONE]},
    ),
    "a key stands twice": ({"ports": [TCP, UDP]}, {"ports": [TCP, UDP]}, {"ports": [TCP, UDP]}, {"ports": [TCP, UDP]}),
    "an item has no key": ({"ports": [ONE]}, {"ports": [{"a": 1}]}, {"ports": [ONE]}, {"ports": [{"a": 1}]}),
}


@pytest.mark.parametrize("case", CASES)
def test_the_merge(case):
    last, manifest, live, result = (None if spec is None else service(**spec) for spec in CASES[case])
    assert three_way_merged(last, manifest, live) == result


def test_annotations_go_one_by_one_and_what_the_server_set_stays():
    exported = {"name": "a", "uid": "1", "annotations": {"ours": "1"}}
    live = {**service(), "metadata": {**exported, "annotations": {"ours": "1", "theirs": "1"}}}
    merged = three_way_merged({**service(), "metadata": exported}, service(), live)
    assert merged["metadata"] == {"name": "a", "uid": "1", "annotations": {"theirs": "1"}}


@pytest.mark.parametrize("kind", KINDS)
def test_an_outline_merges_as_its_manifest_does(kind):
    chance = random.Random(kind)
    for _ in range(50):
        versions = json.dumps([version_of(chance, kind, "a") for _ in range(3)])
        last, manifest, live = json.loads(versions.replace('"1"', f'"{"long" * 50}"'))
        assert "long" not in json.dumps(outline(last))
        assert three_way_merged(outline(last), manifest, live) == three_way_merged(last, manifest, live)


def test_a_recorded_manifest_has_only_what_that_manager_applied():
    applied = {"f:selector": {}, "f:empty": {}, "f:ports": {'k:{"port":1}': {".": {}, "f:port": {}}}}
    entries = [
        {"manager": "us", "operation": "Apply", "fieldsV1": {"f:spec": applied}},
        {"manager": "us", "operation": "Update", "fieldsV1": {"f:spec": {"f:empty": {"f:added": {}}}}},
    ]
    live = service(selector={"a": "1"}, empty={"added": 1}, ports=[THEIRS, {**ONE, "nodePort": 3}], other=1)
    live["metadata"]["managedFields"] = entries
    assert recorded_manifest(live, "us") == {"spec": {"selector": {"a": "1"}, "empty": {}, "ports": [ONE]}}
    assert recorded_manifest(live, "them") is None
