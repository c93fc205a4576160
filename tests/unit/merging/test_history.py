import pytest

from ansible_collections.kube.api.plugins.module_utils._merging.history import History, entries_at_its_version
from tests.support.histories import LAST_APPLIED
from tests.support.schemas import entry, fields, thing


def group_of(writer, taken_over=()):
    history = History(thing(writer), taken_over)
    groups = {
        "ours": history.ours,
        "tools": history.tools,
        "strangers": history.strangers,
        "status": history.written_with_the_status,
    }
    (name,) = (name for name, members in groups.items() if members)
    return name


@pytest.mark.parametrize(
    ("manager", "operation", "group"),
    [
        ("ansible-apply", "Apply", "ours"),
        ("ansible-apply", "Update", "tools"),
        ("ansible", "Update", "tools"),
        ("OpenAPI-Generator", "Update", "tools"),
        ("kubectl-client-side-apply", "Update", "tools"),
        ("kubectl", "Apply", "tools"),
        ("kubectl", "Update", "strangers"),
        ("kubectl-edit", "Update", "strangers"),
        ("helm", "Update", "strangers"),
    ],
)
def test_whose_entry_it_is(manager, operation, group):
    assert group_of(entry(manager, operation, "spec.a")) == group


def test_what_moves_an_entry_to_another_group():
    helm = entry("helm", "Update", "spec.a")
    assert group_of(helm, taken_over=["helm"]) == "tools"
    assert group_of({**helm, "subresource": "status"}) == "status"
    assert group_of({**helm, "fieldsV1": {"f:metadata": {"f:annotations": {f"f:{LAST_APPLIED}": {}}}}}) == "tools"


def test_unknown_writers_give_up_no_metadata():
    assert History(thing(entry("before-first-apply", "Update", "spec.a", "metadata.finalizers"))).tools == [
        fields("spec.a")
    ]


def test_string_data_counts_as_data():
    history = History({**thing(entry("ansible-apply", "Apply", "stringData.a")), "apiVersion": "v1", "kind": "Secret"})
    assert (history.ours, history.is_ours_misnamed) == (fields("data.a"), True)


def test_kubectls_annotation_alone_shows_another_writer():
    ours = entry("ansible-apply", "Apply", "spec.a")
    assert not History(thing(ours)).has_other_writers
    assert History(thing(ours, metadata={"annotations": {LAST_APPLIED: '{"spec": {}}'}})).has_other_writers


def test_one_writers_entries_of_two_versions_become_one():
    current, older = entry("x", "Update", "spec.a"), entry("x", "Update", "spec.b", apiVersion="a/v0")
    assert entries_at_its_version(thing(current)) is None
    assert entries_at_its_version(thing(current, older)) == [entry("x", "Update", "spec.a", "spec.b")]
