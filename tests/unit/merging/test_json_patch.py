import pytest

from ansible_collections.kube.api.plugins.module_utils._merging.json_patch import json_patched, pointer_keys


def stored():
    return {"n": 1, "list": ["a", "b"]}


@pytest.mark.parametrize(
    ("step", "result"),
    [
        ({"op": "add", "path": "/n", "value": 2}, {"n": 2, "list": ["a", "b"]}),
        ({"op": "add", "path": "/list/0", "value": "x"}, {"n": 1, "list": ["x", "a", "b"]}),
        ({"op": "add", "path": "/list/-", "value": "x"}, {"n": 1, "list": ["a", "b", "x"]}),
        ({"op": "replace", "path": "/list/0", "value": "x"}, {"n": 1, "list": ["x", "b"]}),
        ({"op": "replace", "path": "/new", "value": 2}, {**stored(), "new": 2}),
        ({"op": "replace", "path": "", "value": {}}, {}),
        ({"op": "remove", "path": "/list/0"}, {"n": 1, "list": ["b"]}),
        ({"op": "move", "from": "/list/0", "path": "/list/1"}, {"n": 1, "list": ["b", "a"]}),
        ({"op": "copy", "from": "/list/1", "path": "/n"}, {"n": "b", "list": ["a", "b"]}),
        ({"op": "test", "path": "/n", "value": 1}, stored()),
        ({"op": "test", "path": "/absent", "value": None}, stored()),
    ],
)
def test_a_step(step, result):
    before = stored()
    assert (json_patched(before, [step]), before) == (result, stored())


@pytest.mark.parametrize(
    "step",
    [
        {"op": "add", "path": "/absent/a", "value": 1},
        {"op": "add", "path": "/n/a", "value": 1},
        {"op": "add", "path": "/list/3", "value": 1},
        {"op": "replace", "path": "/list/2", "value": 1},
        {"op": "remove", "path": "/absent"},
        {"op": "move", "path": "/n"},
        {"op": "test", "path": "/n", "value": True},
        {"op": "append", "path": "/list"},
    ],
)
def test_a_step_that_does_not_fit(step):
    with pytest.raises(ValueError, match=r"step|test"):
        json_patched(stored(), [step])


def test_a_copy_is_independent_of_its_source():
    steps = [{"op": "copy", "from": "/list", "path": "/n"}, {"op": "remove", "path": "/n/0"}]
    assert json_patched(stored(), steps) == {"n": ["b"], "list": ["a", "b"]}


def test_escapes_in_a_pointer():
    assert pointer_keys("/example.com~1a/~01/") == ["example.com/a", "~1", ""]
