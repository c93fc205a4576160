import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.kube.api.plugins.module_utils._context import process_context
from ansible_collections.kube.api.plugins.module_utils._errors import KubeError
from ansible_collections.kube.api.plugins.module_utils._http.calls import Call
from ansible_collections.kube.api.plugins.module_utils._input.documents import load, parse_documents, parse_value
from ansible_collections.kube.api.plugins.module_utils._input.yaml_text import parse_yaml
from ansible_collections.kube.api.plugins.module_utils._memory_snapshot import empty_memory
from tests.support.values import JSON_OBJECTS


def exactly(value):
    return json.dumps(value, sort_keys=True)


@given(JSON_OBJECTS, st.sampled_from([None, 2, "\t"]), st.booleans())
def test_json_comes_back(value, indent, ascii_only):
    assert exactly(parse_value(json.dumps(value, indent=indent, ensure_ascii=ascii_only), "x")) == exactly(value)


@given(JSON_OBJECTS, st.booleans())
def test_quoted_yaml_comes_back(value, flow):
    text = yaml.safe_dump([value, value], default_style='"', default_flow_style=flow)
    assert exactly(parse_value(text, "x")) == exactly([value, value])


@given(JSON_OBJECTS)
def test_what_we_send_is_both_json_and_yaml(value):
    sent = Call("PATCH", "/", "test", body=value).encoded().decode()
    assert exactly(json.loads(sent)) == exactly(parse_yaml(sent, "x")[0]) == exactly(value)


def as_puppet(value):
    if isinstance(value, dict):
        return "{" + "; ".join(f"{as_puppet(key)}=>{as_puppet(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return "[" + "; ".join(map(as_puppet, value)) + "]"
    if isinstance(value, str):
        return "'" + value.replace("\\", "\\\\").replace("'", "\\'") + "'"
    return "nil" if value is None else json.dumps(value)


@given(JSON_OBJECTS)
def test_the_puppet_form_comes_back(value):
    assert exactly(parse_value(as_puppet(value), "x")) == exactly(value)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("{a=>1, b => [x; true]}", {"a": 1, "b": ["x", True]}),
        ("{a: x=>y, b: 'c;d'}", {"a": "x=>y", "b": "c;d"}),
        ('{"a": "x=>y;"}', {"a": "x=>y;"}),
        ("['a;b', 'it''s']", ["a;b", "it's"]),
    ],
)
def test_puppet_is_told_apart_from_yaml(text, value):
    assert parse_value(text, "x") == value


@given(st.text("{}[]:,-?&*!|>'\"%@#<=; \n\t\\a1.", max_size=30))
def test_any_text_gives_json_or_a_clear_error(text):
    try:
        value = parse_value(text, "the text")
    except KubeError as error:
        assert str(error).startswith("Could not read the text: ")
    else:
        assert json.loads(json.dumps(value, allow_nan=False)) == value


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_files_as_people_save_them(tmp_path, encoding, newline):
    (tmp_path / "file").write_text("---\nword: naïve ✓\ntext: |\n  a\n  b\n---\n", encoding, newline=newline)
    assert load(process_context(empty_memory()), str(tmp_path / "file"), "body") == {
        "word": "naïve ✓",
        "text": "a\nb\n",
    }


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a: &x [*x]", "no finished anchor"),
        ("a: &x 1\n---\nb: *x", "no finished anchor"),
        ("a: {{ x }}", "quote a value that starts with {{"),
        ("a: .inf", "no JSON form"),
        ("<<: text", "only mappings"),
        ("a: 1\n\tb: 2", "line 2"),
        ("a:\n\tb: 2", "there is a tab"),
        ("a:\xa01\nb: 2", "no-break space"),
        ("```yaml\na: 1\n```", "Markdown fence"),
        ("password: !abc", "must be quoted"),
        ("a: \0", "not valid YAML"),
        (f"a: &x {'[' * 150}{']' * 150}\nb: {'[' * 60}*x{']' * 60}", "200 levels"),
        ("[" * 201 + "]" * 201, "200 levels"),
    ],
)
def test_errors_name_the_cause(text, words):
    with pytest.raises(KubeError) as error:
        parse_documents(text, "x")
    assert words in str(error.value)


@pytest.mark.parametrize("comment", ["", " # so it is not JSON"])
def test_the_deepest_that_is_allowed(comment):
    assert parse_documents("[" * 200 + "1" + "]" * 200 + comment, "x")


def test_only_an_unquoted_key_merges():
    value = parse_value("{a: <<, '<<': {b: 1}, <<: {c: 2}}", "x")
    assert yaml.safe_load(yaml.safe_dump(value)) == {"a": "<<", "<<": {"b": 1}, "c": 2}
