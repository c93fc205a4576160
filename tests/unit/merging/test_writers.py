"""The sole-writer rule as a pure function, and the stored form of claims. Each letter is one item."""

from typing import NamedTuple

import pytest

from ansible_collections.kube.api.plugins.module_utils._merging.writers import (
    UNKNOWN_CO_WRITER,
    UNKNOWN_WRITER,
    Writer,
    decode_claims,
    encode_claims,
    hash_items,
    resolve_writers,
)
from ansible_collections.kube.api.plugins.module_utils._playbook import Caller, PlaybookScan, TaskId

WEB_TASK, DB_TASK = TaskId("site.yml", "web"), TaskId("site.yml", "db")
WEB, DB, INCLUDED = Writer(WEB_TASK), Writer(DB_TASK), Writer(TaskId("db.yml", "db", is_included=True))
ON_X, ON_Y = Writer(WEB_TASK, "x"), Writer(WEB_TASK, "y")
FIRST_ITEM, SECOND_ITEM = Writer(WEB_TASK, call_index=1), Writer(WEB_TASK, call_index=2)
HOST_X, LOOP = Caller(WEB_TASK, "x", ("x", "y")), Caller(WEB_TASK, is_in_loop=True)
WITH_DB = PlaybookScan([DB_TASK], [DB_TASK], [DB_TASK])


class Case(NamedTuple):
    """The caller lists the item a. The target has the items a and b."""

    stored: dict
    expected_writers: list
    expected_leftovers: str
    caller: Caller = Caller(WEB_TASK)
    scan: PlaybookScan = PlaybookScan()
    run_claims: tuple = ()


CASES = {
    "sole task": Case({WEB: "ab"}, [], "b"),
    "no claims": Case({UNKNOWN_WRITER: "ab"}, [], "b"),
    "renamed task": Case({DB: "ab"}, [], "b"),
    "split task": Case({WEB: "ab"}, [DB], "b", scan=WITH_DB),
    "skipped task": Case({WEB: "a", DB: "b"}, [DB], "", scan=WITH_DB),
    "task of another playbook": Case({WEB: "a", DB: "b"}, [DB], "b"),
    "task in an unknown include": Case({INCLUDED: "ab"}, [INCLUDED], "b", scan=PlaybookScan(is_complete=False)),
    "first of two tasks that agree": Case({WEB: "ab", DB: "ab"}, [DB], "", scan=WITH_DB),
    "last of two tasks that agree": Case({WEB: "ab", DB: "a"}, [], "b", scan=WITH_DB, run_claims=(DB,)),
    "first of two hosts that agree": Case({ON_X: "ab", ON_Y: "ab"}, [ON_Y], "", HOST_X),
    "last of two hosts that agree": Case({ON_X: "ab", ON_Y: "a"}, [], "b", HOST_X),
    "hosts with parts": Case({ON_X: "a", ON_Y: "b"}, [ON_Y], "", HOST_X),
    "loop with parts": Case({FIRST_ITEM: "a", SECOND_ITEM: "b"}, [SECOND_ITEM], "", LOOP),
    "loop that may be shorter now": Case({FIRST_ITEM: "b", SECOND_ITEM: "b"}, [SECOND_ITEM], "b", LOOP),
    "task becomes a loop": Case({WEB: "ab"}, [UNKNOWN_WRITER], "b", LOOP),
    "ad-hoc command": Case({WEB: "ab"}, [WEB], "b", Caller(TaskId(name="apply"), is_transient=True)),
    "shared set of 0.3.0": Case({UNKNOWN_CO_WRITER: "ab"}, [UNKNOWN_CO_WRITER], "b"),
}


def hash_claims(claims):
    return {writer: hash_items(letters) for writer, letters in claims.items()}


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_resolve_writers(case):
    stored = hash_claims(case.stored)
    run_claims = {writer: stored[writer] for writer in case.run_claims}
    resolution = resolve_writers(stored, run_claims, case.caller, hash_items("a"), hash_items("ab"), lambda: case.scan)
    assert resolution.other_writers == case.expected_writers
    assert resolution.leftovers == hash_items(case.expected_leftovers)


def test_a_sole_task_that_omits_nothing_does_not_scan():
    items = hash_items("ab")
    resolution = resolve_writers({WEB: items}, {}, Caller(WEB_TASK), items, items, lambda: pytest.fail("scanned"))
    assert resolution == ({WEB: items}, [], frozenset())


@pytest.mark.parametrize(
    "claims",
    [
        {UNKNOWN_WRITER: "abc"},
        {WEB: "abc"},
        {ON_X: "ab", ON_Y: "ab", SECOND_ITEM: "c", INCLUDED: "abc", UNKNOWN_CO_WRITER: "b"},
        {Writer(TaskId("rôle/main.yml", 'two\n"lines"\u2028')): "a"},
    ],
)
def test_claims_survive_a_round_trip(claims):
    assert decode_claims(encode_claims(hash_claims(claims), hash_items("abc")), hash_items("abc")) == hash_claims(
        claims
    )


def test_the_stored_form_omits_removed_items():
    text = encode_claims(hash_claims({WEB: "ab", DB: "c"}), hash_items("a"))
    assert text == '["site.yml","web",false,[["*",["",0]]]]\n'


@pytest.mark.parametrize(
    "text", ["not JSON", "1", "[]", '["a","b",false,[[1,["",0]]]]', '["a",1,false,[["*",[0,[]]]]]']
)
def test_invalid_text_is_an_unknown_co_writer(text):
    assert decode_claims(text, hash_items("a")) == {UNKNOWN_CO_WRITER: hash_items("a")}
