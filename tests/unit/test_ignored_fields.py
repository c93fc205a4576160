"""Which live values replace the desired ones for a path of `ignore_fields`."""

import pytest

from ansible_collections.kube.api.plugins.module_utils._input.ignored_fields import (
    copy_ignored_fields,
    format_path,
    parse_path,
)

MAIN, SIDECAR = {"name": "main", "image": "chart"}, {"name": "sidecar", "image": "injected"}
EDITED = MAIN | {"image": "live"}


@pytest.mark.parametrize(
    ("path", "desired", "live", "expected"),
    [
        ("a", {"a": 1, "b": 1}, {"a": 2, "b": 2}, {"a": 2, "b": 1}),
        ("a", {"b": 1}, {"a": 2}, {"b": 1}),
        ("a", {"a": {"x": 1, "y": 1}}, {"a": {"x": 2, "z": 2}}, {"a": {"x": 2}}),
        ("a.x", {"a": {"x": 1}}, {}, {}),
        ("a.x", {"a": {"x": 1, "y": 1}}, {}, {"a": {"y": 1}}),
        ("a[0]", {"a": "text"}, {"a": "edited"}, {"a": "text"}),
        ("a[*]", {"a": [1]}, {"a": [2, 3]}, {"a": [2, 3]}),
        ("a[1]", {"a": [1, 1]}, {"a": [2, 2]}, {"a": [1, 2]}),
        ("a[*].image", {"a": [MAIN]}, {"a": [SIDECAR, EDITED]}, {"a": [EDITED]}),
        ("a[1].image", {"a": [MAIN]}, {"a": [SIDECAR, EDITED]}, {"a": [EDITED]}),
        ("a[0].image", {"a": [MAIN]}, {"a": [SIDECAR, EDITED]}, {"a": [MAIN]}),
        ("a[*].image", {"a": [MAIN]}, {"a": [SIDECAR]}, {"a": [MAIN]}),
        ("a[name=main]", {"a": [MAIN, SIDECAR]}, {"a": [SIDECAR]}, {"a": [SIDECAR]}),
    ],
    ids=str,
)
def test_ignored_fields_are_copied_from_the_live_object(path, desired, live, expected):
    assert copy_ignored_fields(desired, live, [parse_path(path)]) == expected


@pytest.mark.parametrize("key", ["plain", "a.b/c", "a b", "it's", "*"])
def test_a_formatted_path_can_be_parsed(key):
    assert parse_path(format_path(("data", key))) == ("data", key)
