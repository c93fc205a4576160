"""The values that Helm gets are those of the task, and no sensitive one is on its command line."""

import base64
import json

import pytest

from tests.support.helm import install_getter_plugin
from tests.support.markers import assert_clean
from tests.support.objects import config_map
from tests.support.switch import write


def render_template(helm, **arguments):
    chart = {"chart_ref": str(helm.chart), "binary_path": str(helm.program)}
    return helm.space.ok("helm_template", **chart, **arguments)["stdout"]


def format_secret(**templates):
    lines = [f"  {key}: {{{{ {template} | b64enc }}}}" for key, template in templates.items()]
    return "\n".join(["apiVersion: v1", "kind: Secret", "metadata: {name: login}", "data:", *lines])


def read_secret(helm):
    return {key: base64.b64decode(text).decode() for key, text in helm.space.get("secrets/login")["data"].items()}


@pytest.mark.parametrize("json_length", [4095, 4096, 8192])
def test_values_of_any_length_arrive(helm4, json_length):
    values = {"text": "x" * (json_length - len(json.dumps({"text": ""})))}
    assert values["text"] in render_template(helm4, values=values)
    helm4.ok(values=values)
    assert helm4.settings() == values


def test_an_empty_values_files_list_resets_no_values(helm4):
    assert helm4.changes(values_files=[], values={"text": "mine"}) == [True, False]
    assert "would lose its value for text" in helm4.fails(values_files=[])
    assert (helm4.history(), helm4.values()) == (["deployed"], {"text": "mine"})


def test_a_json_object_is_merged_as_helm_4_merges_it(helm4):
    helm4.edit({"templates/all.yaml": config_map("all", all="{{ toJson .Values | b64enc }}")})
    write(helm4.folder, {"base.yaml": {"a": {"kept": 1, "b": 0}}})
    text = ' {"a": {"b": [1]}, "text": null}'
    sets = [{"value": text, "value_type": "json"}]
    helm4.ok(values_files=[str(helm4.folder / "base.yaml")], set_values=sets)
    stored = helm4.values()
    helm4.by_hand("upgrade shop chart --reset-values -f base.yaml", f"--set-json={text}")
    assert stored == helm4.values() == {"a": {"kept": 1, "b": [1]}, "text": None}
    assert "is not JSON" in helm4.fails(set_values=[{"value": '{"a": 1},b=2', "value_type": "json"}])


@pytest.mark.parametrize("option", ["reuse_values", "reset_then_reuse_values"])
@pytest.mark.parametrize("earlier", [{"more": "earlier"}, {"text": "earlier"}, {}], ids=["same-key", "other", "none"])
def test_a_null_among_reused_values_has_the_effect_that_it_has_for_helm(helm, option, earlier):
    helm.edit({"values.yaml": {"text": "hello", "more": "default"}})
    helm.ok(values=earlier)
    reusing = {option: True, "values": {"more": None}}
    assert helm.changes(**reusing, times=4)[-1] is False
    helm.commands()
    assert (helm.ok(**reusing)["changed"], helm.commands()) == (False, [])
    is_removed = "more" not in helm.settings()
    helm.by_hand("uninstall shop")
    helm.by_hand("install shop chart", *(f"--set={key}={text}" for key, text in earlier.items()))
    # Depending on its version, Helm applies the null at once, at the second upgrade, at every other one, or never.
    removals = []
    for _ in range(2):
        helm.by_hand(f"upgrade shop chart --{option.replace('_', '-')} --set more=null")
        removals.append("more" not in helm.settings())
    assert is_removed == any(removals)


def test_values_come_from_a_getter_plugin(helm, monkeypatch):
    store = install_getter_plugin(helm, monkeypatch)
    write(store, {"a,b.yaml": {"text": "from-plugin", "image": None}, "note": "two\nlines"})
    arguments = {
        "values_files": ["store://bucket/a,b.yaml"],
        "set_values": [{"value": "more=store://bucket/note", "value_type": "file"}],
    }
    assert helm.changes(**arguments) == [True, False]
    assert helm.values() == {"text": "from-plugin", "image": None, "more": "two\nlines"}
    assert "from-plugin" in render_template(helm, **arguments)
    assert "values_files" in helm.fails(values_files=["store://bucket/missing.yaml"])
    assert "values_files" in helm.fails(values_files=["unknown://bucket/a.yaml"])


def test_a_sensitive_integer_is_on_no_command_line_and_renders_as_an_integer(helm):
    secret = format_secret(pin=".Values.pin | toString", code=".Values.code | toString", limits="toYaml .Values.limits")
    public = config_map("public", size="is {{ .Values.size }} {{ kindOf .Values.size }}", key="is {{ .Values.apiKey }}")
    helm.edit({"templates/login.yaml": secret, "templates/public.yaml": public})
    sets = [{"value": "pin=4711,code=73519046,limits.bytes=10485761,apiKey=90817263,size=2000000"}]
    assert "is 90817263" in render_template(helm, set_values=sets)
    assert helm.ok(set_values=sets, check=True)["changed"]
    assert helm.ok(set_values=sets)["changed"]
    assert read_secret(helm) == {"pin": "4711", "code": "73519046", "limits": "bytes: 10485761"}
    assert helm.space.get("configmaps/public")["data"] == {"size": "is 2000000 int64", "key": "is 90817263"}
    assert_clean(" ".join(helm.commands()), "=4711", "73519046", "10485761", "90817263")
    assert (helm.ok(set_values=sets)["changed"], helm.commands()) == (False, [])
    helm.by_hand(f"upgrade shop chart --set {sets[0]['value']}")
    assert not helm.ok(set_values=sets)["changed"]
    assert_clean(" ".join(helm.commands()), "=4711", "73519046", "10485761", "90817263")


def test_a_short_integer_in_a_hooks_secret_is_sensitive(helm4):
    secret = format_secret(pin=".Values.pin | toString")
    helm4.edit({"templates/login.yaml": secret.replace("login}", "login, annotations: {helm.sh/hook: pre-install}}")})
    helm4.ok(set_values=[{"value": "pin=471"}])
    assert (read_secret(helm4), "pin=" in " ".join(helm4.commands())) == ({"pin": "471"}, False)


def test_a_template_that_needs_an_integer_gets_it_unless_it_is_sensitive(helm4):
    public = config_map("public", large="is {{ gt .Values.port 1024 }}")
    helm4.edit({"templates/public.yaml": public, "templates/login.yaml": format_secret(pin=".Values.pin | toString")})
    sets = [{"value": "port=8080,pin=73519046"}]
    helm4.ok(set_values=sets)
    assert helm4.space.get("configmaps/public")["data"] == {"large": "is true"}
    assert read_secret(helm4) == {"pin": "73519046"}
    helm4.edit({"templates/login.yaml": format_secret(pin='printf "%d" .Values.pin')})
    message = helm4.fails(set_values=sets)
    assert ("set_values gives pin" in message, helm4.history()) == (True, ["deployed"])
    assert_clean(" ".join([message, *helm4.commands()]), "73519046")
