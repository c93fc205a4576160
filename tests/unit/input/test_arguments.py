import pytest

from ansible_collections.kube.api.plugins.module_utils._errors import KubeError
from ansible_collections.kube.api.plugins.module_utils._input.arguments import normalise
from tests.support.space import operation

SPEC = {
    **operation("create_rbac_authorization_v1_namespaced_role").declared,
    **operation("list_core_v1_namespaced_pod").declared,
}


@pytest.mark.parametrize(
    ("given", "normal"),
    [
        ({"limit": "", "wait": None, "metadata": " ", "label_selector": " , ", "ca_file": ""}, {}),
        ({"host": "a", "kube_api": "a", "ca_cert": "", "ca_file": "b"}, {"kube_api": "a", "ca_file": "b"}),
        ({"dry_run": "All"}, {"dry_run": True}),
        ({"dry_run": "no"}, {"dry_run": False}),
        ({"rules": "verbs: [get]"}, {"rules": [{"verbs": ["get"]}]}),
        ({"impersonate_groups": "cn=a,dc=b"}, {"impersonate_groups": ["cn=a,dc=b"]}),
        ({"impersonate_groups": '["a", "b"]'}, {"impersonate_groups": ["a", "b"]}),
        ({"label_selector": ["a", "", "b!=c"]}, {"label_selector": "a,b!=c"}),
        ({"field_selector": {"a": "b,c=\\"}}, {"field_selector": "a=b\\,c\\=\\\\"}),
        ({"_ansible_diff": True}, {"_ansible_diff": True}),
    ],
)
def test_normal_form(given, normal):
    assert normalise(given, SPEC).values == normal


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"host": "a", "kube_api": "b"}, "same option"),
        ({"namespace": 1.10}, "| string"),
        ({"field_manager": {"a": 1}}, "| to_json"),
        ({"impersonate_groups": [1]}, "impersonate_groups[0]"),
        ({"limit": True}, "must be a number"),
        ({"metadata": "name=a"}, "must be a mapping"),
        ({"rules": ["get"]}, "rules[0]"),
        ({"dry_run": "maybe"}, "All, true or false"),
        ({"label_selector": {"version": 1.10}}, "label_selector.version must be a string"),
        ({"request_timeout": 1e11}, "2,000,000 at most"),
        ({"request_timeout": "inf"}, "2,000,000 at most"),
        ({"request_timeout": "nan"}, "above 0"),
        ({"request_timeout": 0}, "above 0"),
        ({"wait_timeout": "1e11"}, "2,000,000 at most"),
        ({"timeout_seconds": 10**11}, "2,000,000 at most"),
        ({"metadata": {"a": "x" * 2**26 + "x"}}, "64 MiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_errors(given, words):
    with pytest.raises(KubeError) as error:
        normalise(given, SPEC)
    assert words in str(error.value)
