import pytest
from hypothesis import given

from ansible_collections.kube.api.plugins.module_utils._merging.merge import merge_patch_between
from ansible_collections.kube.api.plugins.module_utils._merging.patches import merge_patched, strategically_patched
from tests.support.schemas import SPEC_SCHEMA, items
from tests.support.values import JSON_OBJECTS


@pytest.mark.parametrize(
    ("stored", "patch", "result"),
    [
        ({"a": 1, "b": 1}, {"a": 2, "c": 2}, {"a": 2, "b": 1, "c": 2}),
        ({"a": 1, "b": 1}, {"a": None, "absent": None}, {"b": 1}),
        ({"m": {"a": 1, "b": 1}}, {"m": {"a": None}}, {"m": {"b": 1}}),
        ({"m": {"a": 1}}, {"m": {}}, {"m": {"a": 1}}),
        ({"m": "text"}, {"m": {"a": 1, "b": None}}, {"m": {"a": 1}}),
        ({"list": [1, 2]}, {"list": [None]}, {"list": [None]}),
    ],
)
def test_what_both_sorts_of_patch_do(stored, patch, result):
    assert merge_patched(stored, patch) == strategically_patched(stored, patch, SPEC_SCHEMA) == result


def without_nulls(value):
    return (
        {key: without_nulls(each) for key, each in value.items() if each is not None}
        if isinstance(value, dict)
        else value
    )


@given(JSON_OBJECTS, JSON_OBJECTS)
def test_the_patch_between_two_objects_turns_one_into_the_other(stored, wanted):
    wanted = without_nulls(wanted)
    assert merge_patched(stored, merge_patch_between(stored, wanted)) == wanted
    assert merge_patch_between(stored, stored) == {}


STRATEGIC = {
    "an item is merged by its key": (
        {"items": [{"name": "a", "x": 1, "y": 1}]},
        {"items": [{"name": "a", "x": 2}]},
        {"items": [{"name": "a", "x": 2, "y": 1}]},
    ),
    "an item is deleted": (
        {"items": items("ab")},
        {"items": [{"name": "a", "$patch": "delete"}]},
        {"items": items("b")},
    ),
    "a list is replaced": (
        {"items": items("ab")},
        {"items": [*items("c"), {"$patch": "replace"}]},
        {"items": items("c")},
    ),
    "a set grows": ({"set": ["a"]}, {"set": ["a", "b"]}, {"set": ["a", "b"]}),
    "a set shrinks": ({"set": ["a", "b"]}, {"$deleteFromPrimitiveList/set": ["a"]}, {"set": ["b"]}),
    "a mapping is replaced": ({"m": {"a": 1}}, {"m": {"$patch": "replace", "b": 1}}, {"m": {"b": 1}}),
    "a mapping is emptied": ({"m": {"a": 1}}, {"m": {"$patch": "delete"}}, {"m": {}}),
    "the schema says to replace": ({"atomic": {"a": 1}}, {"atomic": {"b": 1}}, {"atomic": {"b": 1}}),
    "only some keys are retained": ({"m": {"a": 1, "b": 1}}, {"m": {"$retainKeys": ["a"]}}, {"m": {"a": 1}}),
}


@pytest.mark.parametrize(("stored", "patch", "result"), STRATEGIC.values(), ids=STRATEGIC)
def test_a_strategic_patch(stored, patch, result):
    assert strategically_patched(stored, patch, SPEC_SCHEMA) == result


@pytest.mark.parametrize(("patch", "order"), [("x", "xabc"), ("b", "abc"), ("ca", "bca"), ("bx", "abxc")])
def test_the_order_of_a_merged_list(patch, order):
    assert strategically_patched({"items": items("abc")}, {"items": items(patch)}, SPEC_SCHEMA) == {
        "items": items(order)
    }


def test_an_item_needs_its_key():
    with pytest.raises(ValueError, match="has no name"):
        strategically_patched({}, {"items": [{"x": 1}]}, SPEC_SCHEMA)
