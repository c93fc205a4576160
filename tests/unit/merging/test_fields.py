import pytest

from ansible_collections.kube.api.plugins.module_utils._merging.fields import (
    apart_from,
    empties_a_mapping,
    fields_of,
    in_our_spelling,
    only_under,
    overlap,
    places,
    readable,
    shares_fields,
    union,
)
from ansible_collections.kube.api.plugins.module_utils._merging.no_change import is_applied
from tests.support.schemas import SPEC_SCHEMA, fields, items

A, B = ('k:{"name":"a"}', 'k:{"name":"b"}')
PORT = 'k:{"port":80,"protocol":"TCP"}'


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ({"m": {"a": 1, "null": None}}, fields("m.a")),
        ({"list": [{"a": 1}], "atomic": {"a": 1}}, fields("list", "atomic")),
        ({"set": ["a"]}, {"f:set": {'v:"a"': {}}}),
        ({"items": items("a")}, {"f:items": {A: fields("name")}}),
        ({"ports": [{"port": 80}]}, {"f:ports": {PORT: fields("port")}}),
    ],
)
def test_the_fields_of_a_value(value, expected):
    assert fields_of(value, SPEC_SCHEMA) == expected


def test_a_repeated_key_is_a_field_of_its_own():
    assert list(map(readable, fields_of({"items": items("aa")}, SPEC_SCHEMA)["f:items"])) == ['[name="a"]'] * 2


def test_steps_are_spelt_and_shown_in_one_way():
    assert in_our_spelling({"f:x": {r'k:{"b": "\u003c", "a": 1}': {}}}) == {"f:x": {'k:{"a":1,"b":"<"}': {}}}
    assert list(map(readable, ("f:x", PORT, 'v:"a"'))) == [".x", '[port=80,protocol="TCP"]', '[="a"]']


def test_sets_are_joined_and_cut():
    both = union([fields("m.a", "x"), fields("m.b")])
    assert both == fields("m.a", "m.b", "x")
    assert (only_under(both, "m"), only_under(both, "absent")) == (fields("m.a", "m.b"), {})
    assert (apart_from(both, "m", "a"), apart_from(both, "absent", "a")) == (fields("m.b", "x"), both)


@pytest.mark.parametrize(
    ("value", "theirs", "is_shared"),
    [
        ({"m": {"a": 1}}, fields("m.a"), True),
        ({"m": {"a": 1}}, {"f:m": {".": {}, "f:b": {}}}, False),
        ({"items": items("a")}, {"f:items": {A: fields("other")}}, True),
        ({"items": items("a")}, {"f:items": {B: fields("name")}}, False),
    ],
)
def test_sharing_a_value_or_an_item_counts_but_not_the_mapping_above(value, theirs, is_shared):
    assert shares_fields(value, theirs) == overlap(fields_of(value, SPEC_SCHEMA), theirs) == is_shared


def test_an_item_is_found_with_a_default_left_out_or_a_number_as_text():
    ports = [{"port": 80, "protocol": "UDP"}, {"port": "80"}, {"port": 81}]
    assert places(ports, {PORT: {}, ".": {}}) == {PORT: [1]}


def test_an_empty_mapping_empties_only_what_has_fields():
    assert empties_a_mapping({"m": {}}, fields("m.a"))
    assert not empties_a_mapping({"m": {}}, {"f:m": {".": {}}})
    assert not empties_a_mapping({"m": {"b": 1}}, fields("m.a"))


@pytest.mark.parametrize(
    ("change", "is_same"),
    [
        ({}, True),
        ({"n": 2}, False),
        ({"n": True}, False),
        ({"default": 1}, False),
        ({"items": items("ba")}, False),
        ({"items": items("a")}, False),
    ],
)
def test_an_apply_changes_nothing_only_with_the_same_fields_values_and_order(change, is_same):
    last = {"n": 1, "items": items("ab")}
    assert is_applied({**last, "default": 1}, {**last, **change}, fields_of(last, SPEC_SCHEMA)) == is_same
