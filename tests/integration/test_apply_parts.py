"""apply with documents that say less than a whole object."""

import pytest

from tests.support.edits import workload
from tests.support.histories import by_apply, by_kubectl
from tests.support.objects import config_map, manifest
from tests.support.space import unique


@pytest.mark.parametrize("make", [by_apply, by_kubectl("apply"), by_kubectl("create")])
@pytest.mark.parametrize("options", [{}, {"take_over": True}, {"apply_set": "app"}])
def test_a_name_alone_removes_nothing(space, make, options):
    make(space, [config_map("a", {"labels": {"x": "y"}})])
    documents = [manifest("v1", "ConfigMap", "a"), manifest("v1", "ConfigMap", "new")]
    assert space.changes("apply", definition=documents, **options) == [True, False]
    kept = space.get("configmaps/a")
    assert (kept["data"], kept["metadata"]["labels"], bool(space.get("configmaps/new"))) == (
        {"a": "1"},
        {"x": "y"},
        True,
    )


@pytest.mark.parametrize("make", [by_kubectl("apply"), by_kubectl("apply", "--server-side")])
def test_metadata_alone_removes_nothing_of_another_tools(space, make):
    make(space, [config_map("a", {"labels": {"theirs": "1"}})])
    for labels in ({"one": "1"}, {"two": "2"}):
        space.ok("apply", definition=manifest("v1", "ConfigMap", "a", {"labels": labels}))
    kept = space.get("configmaps/a")
    assert (kept["data"], kept["metadata"]["labels"]) == ({"a": "1"}, {"theirs": "1", "two": "2"})


WITH_CONTENT = {
    "ConfigMap": config_map("a"),
    "Deployment": {**workload(), "metadata": {"name": "a"}},
    # The server's defaults would be left of these two.
    "NetworkPolicy": manifest(
        "networking.k8s.io/v1", "NetworkPolicy", "a", spec={"podSelector": {"matchLabels": {"app": "db"}}}
    ),
    "Service": manifest("v1", "Service", "a", spec={"clusterIP": "None", "selector": {"app": "db"}}),
}
RULES = [{"apiGroups": [""], "resources": ["secrets"], "verbs": ["get"]}]


@pytest.mark.parametrize("kind", WITH_CONTENT)
def test_metadata_alone_never_empties_an_object(space, kind):
    space.ok("apply", definition=(document := WITH_CONTENT[kind]))
    labelled = manifest(document["apiVersion"], kind, "a", {"labels": {"x": "y"}})
    assert "would empty it" in space.fails("apply", definition=labelled)
    assert not space.ok("apply", definition=document)["changed"]


def test_someone_elses_key_does_not_let_metadata_alone_remove_ours(space):
    space.ok("apply", definition=config_map("a", ours="1"))
    space.patch("configmaps/a", data={"theirs": "1"})
    space.fails("apply", definition=manifest("v1", "ConfigMap", "a", {"labels": {"x": "y"}}))
    assert space.get("configmaps/a")["data"] == {"ours": "1", "theirs": "1"}


@pytest.mark.parametrize("make", [by_apply, by_kubectl("apply"), by_kubectl("apply", "--server-side")])
@pytest.mark.parametrize("metadata", [{}, {"labels": {"x": "y"}}])
def test_content_with_no_value_is_neither_ignored_nor_taken_for_empty(space, make, metadata):
    role = manifest("rbac.authorization.k8s.io/v1", "Role", "a", metadata, rules=RULES)
    make(space, [role])
    assert "rules has no value" in space.fails("apply", definition={**role, "rules": None})
    assert space.get("roles/a")["rules"] == RULES
    assert space.changes("apply", definition={**role, "rules": None}, take_over=True) == [True, False]
    assert not space.get("roles/a")["rules"]


@pytest.mark.parametrize("make", [by_apply, by_kubectl("apply")])
def test_a_placeholder_that_others_fill(space, make):
    placeholder = manifest("v1", "ConfigMap", "a", data=None)
    make(space, [placeholder])
    space.patch("configmaps/a", data={"theirs": "1"})
    assert space.changes("apply", definition=placeholder) == [False, False]
    assert space.get("configmaps/a")["data"] == {"theirs": "1"}


def test_a_namespace_with_a_blank_spec(space):
    assert space.changes("apply", definition=manifest("v1", "Namespace", unique("blank"), spec=None)) == [True, False]


@pytest.mark.parametrize("make", [by_apply, by_kubectl("apply"), by_kubectl("create")])
@pytest.mark.parametrize("options", [{}, {"take_over": True}])
def test_a_namespace_whose_empty_spec_is_dropped(space, make, options):
    name = unique("exported")
    make(space, [manifest("v1", "Namespace", name, spec={})])
    space.ok("apply", definition=manifest("v1", "Namespace", name, {"labels": {"x": "y"}}), **options)
    assert space.get(f"/api/v1/namespaces/{name}")["metadata"]["labels"]["x"] == "y"


def test_a_manager_of_its_own_takes_over_nothing(space):
    by_kubectl("apply")(space, [config_map("a", k="1", other="1")])
    assert "belongs to kubectl-client-side-apply" in space.fails(
        "apply", definition=config_map("a", k="2"), field_manager="part"
    )
    space.ok("apply", definition=config_map("a", new="1"), field_manager="part")
    assert space.get("configmaps/a")["data"] == {"k": "1", "other": "1", "new": "1"}
    assert "cannot take_over" in space.fails("apply", definition=config_map("a"), field_manager="part", take_over=True)
