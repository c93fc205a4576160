import pytest
from hypothesis import given

from ansible_collections.kube.api.plugins.module_utils._compare import contains, differences, same
from tests.support.values import JSON_OBJECTS


@pytest.mark.parametrize(
    ("stored", "wanted", "places", "is_contained"),
    [
        ({"a": 1}, {"a": True}, ["a"], False),
        ({"a": 1, "b": 2}, {"a": 1}, ["b"], True),
        ({"a": [{"b": 1, "c": 2}]}, {"a": [{"b": 1}]}, ["a[0].c"], True),
        ({"a": [1, 2]}, {"a": [1]}, ["a"], False),
        ({}, {"a": {}, "b": [], "c": None}, ["a", "b", "c"], True),
        ({}, {"replicas": 0}, ["replicas"], False),
        ({"a": 1}, {"a": None}, ["a"], False),
    ],
)
def test_table(stored, wanted, places, is_contained):
    assert [each.where for each in differences(stored, wanted)] == places
    assert contains(stored, wanted) == is_contained


@given(JSON_OBJECTS, JSON_OBJECTS)
def test_values_differ_somewhere_unless_they_are_the_same(one, other):
    assert same(one, other) == (not any(differences(one, other)))
