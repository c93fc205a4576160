import pytest

from ansible_collections.kube.api.plugins.module_utils._merging.fields import fields_of
from ansible_collections.kube.api.plugins.module_utils._merging.merge import (
    Claims,
    leftovers,
    merged,
    nulled,
    without_dropped,
    without_part,
)
from tests.support.schemas import SPEC_SCHEMA, fields, items

# The stored value, the wanted one, and the result.
MERGES = {
    "other keys stay": ({"m": {"a": 1, "b": 1}}, {"m": {"a": 2}}, {"m": {"a": 2, "b": 1}}),
    "a null clears only a single value": ({"n": 1, "m": {"a": 1}}, {"n": None, "m": None}, {"m": {"a": 1}}),
    "a plain list is one value": ({"list": [1, 2]}, {"list": [3]}, {"list": [3]}),
    "so is an atomic mapping": ({"atomic": {"a": 1}}, {"atomic": {"b": 1}}, {"atomic": {"b": 1}}),
    "a set grows": ({"set": ["a"]}, {"set": ["b"]}, {"set": ["a", "b"]}),
    "a key has a default": (
        {"ports": [{"port": 80, "protocol": "TCP"}]},
        {"ports": [{"port": 80}]},
        {"ports": [{"port": 80, "protocol": "TCP"}]},
    ),
    "another choice displaces the old one": ({"choice": {"a": 1}}, {"choice": {"b": 1}}, {"choice": {"b": 1}}),
    "the same choice does not": ({"choice": {"a": 1, "b": 1}}, {"choice": {"a": 1}}, {"choice": {"a": 1, "b": 1}}),
    "the wanted order holds": ({"items": items("ab")}, {"items": items("ba")}, {"items": items("ba")}),
    "another's item keeps its place": ({"items": items("axb")}, {"items": items("ab")}, {"items": items("axb")}),
    "a repeat that is not wanted goes": ({"items": items("aa")}, {"items": items("a")}, {"items": items("a")}),
}


@pytest.mark.parametrize(("stored", "wanted", "result"), MERGES.values(), ids=MERGES)
def test_merging(stored, wanted, result):
    assert merged(stored, wanted, SPEC_SCHEMA) == result
    assert merged(result, wanted, SPEC_SCHEMA) == result


PROBE = {"probe": {"path": "/", "period": 10}}
# The stored value, what was listed and is now dropped, what others hold, and what remains.
DROPS = {
    "only what was listed goes": ({"a": 1, "b": 1}, {"a": 1}, {}, {"b": 1}),
    "what another holds too stays": ({"a": 1}, {"a": 1}, {"a": 1}, {"a": 1}),
    "another's key keeps its mapping": ({"m": {"a": 1, "b": 1}}, {"m": {"a": 1}}, {}, {"m": {"b": 1}}),
    "another's item keeps its list": ({"items": items("ab")}, {"items": items("a")}, {}, {"items": items("b")}),
    "a default goes with its mapping": (PROBE, {"probe": {"path": "/"}}, {}, {}),
    "unless someone chose it": (PROBE, {"probe": {"path": "/"}}, {"probe": {"period": 10}}, {"probe": {"period": 10}}),
}


@pytest.mark.parametrize(("stored", "listed", "held", "rest"), DROPS.values(), ids=DROPS)
def test_dropping(stored, listed, held, rest):
    claims = Claims(fields_of(listed, SPEC_SCHEMA), fields_of(held, SPEC_SCHEMA), [])
    assert without_dropped(stored, {}, claims, SPEC_SCHEMA) == rest
    assert without_dropped(stored, listed, claims, SPEC_SCHEMA) == stored


@pytest.mark.parametrize(
    ("tool", "rest"), [(fields("probe.period"), {"probe": {"period": 10}}), (fields("probe.path", "probe.period"), {})]
)
def test_a_tools_addition_stays_but_not_the_defaults_of_what_it_wrote(tool, rest):
    assert without_dropped(PROBE, {}, Claims(fields("probe.path"), {}, [tool]), SPEC_SCHEMA) == rest


def test_a_null_stands_for_all_that_is_stored_below_it():
    assert nulled({**PROBE, "n": 1}, {"probe": None, "n": 1, "absent": None}, SPEC_SCHEMA) == fields(
        "probe.path", "probe.period"
    )


def test_the_leftover_of_a_dropped_mapping_is_found_and_removed():
    result = {"m": {"probe": {"period": 10}, "n": 1}}
    (steps,) = leftovers(result, {"m": {"n": 1}}, fields("m.probe.path", "m.n"), SPEC_SCHEMA)
    assert without_part(result, steps, SPEC_SCHEMA) == {"m": {"n": 1}}
