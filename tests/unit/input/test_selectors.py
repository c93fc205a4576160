import pytest

from ansible_collections.kube.api.plugins.module_utils._errors import KubeError
from ansible_collections.kube.api.plugins.module_utils._input.matching import has_field_values, has_labels
from ansible_collections.kube.api.plugins.module_utils._input.selectors import (
    field_selector,
    field_terms,
    has_blank_term,
    label_terms,
)

POD = {"metadata": {"labels": {"app": "web", "empty": ""}}, "spec": {"hostNetwork": True, "odd": r"a,b=c\d"}}


def expression(operator, *values):
    return {"matchExpressions": [{"key": "app", "operator": operator, "values": list(values)}]}


@pytest.mark.parametrize(
    ("selector", "terms"),
    [
        (" app=web,tier ", ["app=web,tier"]),
        (["app=web", None, " , "], ["app=web", "", ""]),
        ({"app": "web", "empty": ""}, ["app=web", "empty="]),
        ('{"app": "web"}', ["app=web"]),
        ({"matchLabels": {"a": "1"}, **expression("In", "x", "y")}, ["a=1", "app in (x,y)"]),
        (expression("NotIn", "x"), ["app notin (x)"]),
        (expression("Exists"), ["app"]),
        (expression("DoesNotExist"), ["!app"]),
    ],
)
def test_each_form_of_a_label_selector(selector, terms):
    assert label_terms(selector, "option") == terms


@pytest.mark.parametrize(
    ("selector", "words"),
    [
        ({"app": "web,tier"}, "cannot be part of a label"),
        ({"!app": "web"}, "cannot be part of a label"),
        ({"version": 1.10}, "must be a string"),
        ([1], "a list of strings"),
        ({"matchLabels": ["a"]}, "must be a mapping"),
        (expression("Equals", "x"), "needs an operator"),
        (expression("In"), "need a list of values"),
        (expression("Exists", "x"), "only they take one"),
    ],
)
def test_mistakes(selector, words):
    with pytest.raises(KubeError, match=words):
        label_terms(selector, "option")


@pytest.mark.parametrize(
    "terms", [[], [""], ["a=1", ""], ["a=1,"], [",a=1"], ["=1"], ["a!="], ["a notin ()"], ["a in (x,)"]]
)
def test_what_a_blank_variable_leaves(terms):
    assert has_blank_term(terms)


def test_what_only_looks_blank():
    assert not has_blank_term(["a=", "!a", "a in (x,y)", *field_terms({"a": "x,"}, "option")])


@pytest.mark.parametrize(
    "selector", ["", "app", "!tier", "app == web", "empty=", "tier!=db", "app in (db, web),tier notin (db)"]
)
def test_labels_that_match(selector):
    assert has_labels(POD, selector)


@pytest.mark.parametrize(
    "selector", ["tier", "!app", "app=db", "tier=", "app!=web", "app notin (web)", "app=web,tier in (db)"]
)
def test_labels_that_do_not(selector):
    assert not has_labels(POD, selector)


def test_text_that_is_no_label_selector():
    with pytest.raises(KubeError, match="not a label selector"):
        has_labels(POD, "app: web")


@pytest.mark.parametrize(
    ("selector", "matches"),
    [
        ("spec.hostNetwork=true,spec.nodeName=", True),
        ("spec.hostNetwork==true,spec.nodeName!=", False),
        (field_selector({"spec.odd": POD["spec"]["odd"]}), True),
        ("spec.derived=false", True),
    ],
)
def test_fields(selector, matches):
    assert has_field_values(POD, selector, {"spec.derived": False}) == matches
