"""The run's memory, on the controller and as a module carries it."""

import json
import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from ansible_collections.kube.api.plugins.module_utils._errors import KubeError
from ansible_collections.kube.api.plugins.module_utils._memory import (
    CREDENTIAL,
    PLAN,
    SERVER,
    Notes,
    digest,
    topic_for,
)
from ansible_collections.kube.api.plugins.module_utils._memory_snapshot import (
    MemorySnapshot,
    SnapshotMissError,
    pack,
    unpack,
)
from ansible_collections.kube.api.plugins.plugin_utils import _run_memory
from ansible_collections.kube.api.plugins.plugin_utils._host_memory import make_topic_snapshot, parse_memory_use
from ansible_collections.kube.api.plugins.plugin_utils._run_memory import RunMemory

A_PLAN, A_SERVER, A_CREDENTIAL = (topic_for(sort, "cluster") for sort in (PLAN, SERVER, CREDENTIAL))
LARGE_PLAN = {f"objects/{kind}/shop/n{index}": f'"{"x" * 100}"' for kind in ("a", "b") for index in range(500)}


def carried(held_back=(), turns=None):
    return MemorySnapshot({}, list(map(digest, held_back)), turns, is_shared=True)


def read_all(memory, topic):
    notes = memory.load(topic)
    return {key: json.dumps(notes.get(key)) for key in notes.keys_under("")}


@pytest.fixture(params=["on the controller", "carried"])
def memory(request, tmp_path):
    return carried() if request.param == "carried" else RunMemory(tmp_path)


def test_only_what_differs_is_a_change():
    notes = Notes({"a/same": "1", "a/gone": "1", "b": "1"})
    notes.put("a/same", 1)
    notes.put("a/new", [1])
    notes.delete("a/gone", "absent")
    assert notes.changes == {"a/new": "[1]", "a/gone": None}
    assert (notes.keys_under("a/"), notes.get("a/new"), notes.get("a/gone")) == (["a/same", "a/new"], [1], None)


def test_notes_are_saved_after_a_failure(memory):
    def fail():
        with memory.notes(A_PLAN) as notes:
            notes.put("a", 1)
            raise RuntimeError

    with pytest.raises(RuntimeError):
        fail()
    assert (read_all(memory, A_PLAN), read_all(memory, A_SERVER)) == ({"a": "1"}, {})


def test_tasks_that_overlap_keep_each_others_notes(memory):
    with memory.notes(A_PLAN) as one, memory.notes(A_PLAN) as other:
        one.put("a", 1)
        other.put("b", 2)
    assert read_all(memory, A_PLAN) == {"a": "1", "b": "2"}


def test_saves_at_the_same_moment_lose_nothing(tmp_path):
    memory = RunMemory(tmp_path)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda number: memory.save(A_PLAN, {str(number): "1"}), range(100)))
    assert len(memory.read(A_PLAN)) == 100


def test_exclusive_notes_are_used_in_turn(tmp_path):
    def count(_):
        with RunMemory(tmp_path).notes(A_PLAN, exclusive=True) as notes:
            notes.put("count", (notes.get("count") or 0) + 1)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(count, range(100)))
    assert RunMemory(tmp_path).read(A_PLAN) == {"count": "100"}


def test_no_file_holds_a_note_as_text(tmp_path):
    RunMemory(tmp_path).save(A_PLAN, {"password": '"hunter2"'})
    stored = b"".join(path.read_bytes() for path in tmp_path.iterdir())
    assert (bool(stored), b"hunter2" in stored) == (True, False)


def test_a_module_asks_for_a_topic_that_was_held_back():
    memory = carried(held_back=[A_PLAN])
    assert read_all(memory, A_SERVER) == {}
    with pytest.raises(SnapshotMissError):
        memory.load(A_PLAN)
    used = memory.get_use(with_credentials=False)
    assert (used.has_miss, set(used.changes)) == (True, {A_PLAN, A_SERVER})


def test_a_module_asks_for_a_turn_except_at_a_credential():
    memory = carried(turns=[A_SERVER])
    memory.turn(A_SERVER)
    memory.turn(A_CREDENTIAL)
    with pytest.raises(SnapshotMissError):
        memory.turn(A_PLAN)
    assert memory.get_use(with_credentials=False).turns == [A_SERVER, A_PLAN]


@pytest.mark.parametrize("is_allowed", [True, False])
def test_a_credential_comes_back_only_where_that_is_allowed(is_allowed):
    memory = carried()
    with memory.notes(A_CREDENTIAL) as notes:
        notes.put("token", 1)
    sent_back = unpack(pack(memory.get_use(with_credentials=is_allowed)._asdict()))
    assert sent_back["changes"] == ({A_CREDENTIAL: {"token": "1"}} if is_allowed else {})


def test_a_save_appends_only_its_changes_and_survives_a_partial_record(tmp_path):
    memory = RunMemory(tmp_path)
    memory.save(A_PLAN, LARGE_PLAN)
    (path,) = tmp_path.glob("*.notes")
    before = path.read_bytes()
    path.write_bytes(before + before[:100])
    memory.save(A_PLAN, {"a": "1", "objects/a/shop/n0": None})
    assert (path.read_bytes().startswith(before), path.stat().st_size - len(before) < 100) == (True, True)
    _run_memory._logs.clear()
    assert memory.read(A_PLAN).keys() == {"a", *LARGE_PLAN} - {"objects/a/shop/n0"}


def test_a_task_with_a_partial_snapshot_sees_what_it_would_see_with_all_notes():
    generator = random.Random(1)
    keys = [*list(LARGE_PLAN)[::100], "objects/a/shop/absent", "objects/c/shop/n0", "flag"]

    def run(notes, steps):
        prefix = "objects/{}/".format
        actions = {
            "get": notes.get,
            "put": lambda key: notes.put(key, "new"),
            "delete": notes.delete,
            "list": lambda key: sorted(notes.keys_under(prefix(key.partition("/")[2][:1]))),
        }
        return [actions[action](key) for action, key in steps]

    for _ in range(100):
        steps = [(generator.choice(["get", "get", "put", "delete", "list"]), generator.choice(keys)) for _ in range(5)]
        expected, names, actual = Notes(LARGE_PLAN), [], None
        while actual is None:
            memory = MemorySnapshot({A_PLAN: make_topic_snapshot(LARGE_PLAN, names, set())}, [], None, is_shared=True)
            with suppress(SnapshotMissError), memory.notes(A_PLAN) as notes:
                actual = run(notes, steps)
            names += memory.get_use(with_credentials=False).read_names[A_PLAN]
        assert actual == run(expected, steps), steps
        assert expected.changes.items() <= notes.changes.items(), steps


@pytest.mark.parametrize(
    "fields",
    [
        {"changes": {"needs": {}}},
        {"changes": {A_CREDENTIAL: {}}},
        {"changes": {f"{A_PLAN}/../a": {}}},
        {"changes": {A_PLAN: {"a": 1}}},
        {"changes": {A_PLAN: []}},
        {"read_names": {A_CREDENTIAL: []}},
        {"read_names": {A_PLAN: [1]}},
        {"turns": ["needs"]},
        {"turns": 1},
        {"other": 1},
    ],
    ids=str,
)
def test_an_invalid_response_is_refused(fields):
    valid = {"changes": {A_PLAN: {"a": "1", "b": None}}, "read_names": {}, "turns": [A_SERVER], "has_miss": False}
    assert parse_memory_use(pack(valid), allows_credentials=False).turns == [A_SERVER]
    with pytest.raises(KubeError, match="response is invalid"):
        parse_memory_use(pack(valid | fields), allows_credentials=False)
