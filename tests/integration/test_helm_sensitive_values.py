"""A value is sensitive if the release stores it in a Secret, or if its key names a credential."""

import base64
import json
from urllib.parse import quote_plus

from ansible_collections.kube.api.plugins.module_utils._kinds.secrets import CHANGED_MASK, MASK
from tests.support.markers import CHANGED, GIVEN, STORED, assert_clean
from tests.support.objects import config_map

TEMPLATES = {
    "templates/login.yaml": """\
{{- $generated := randAlphaNum 16 }}
{{- $_ := set .Values "generated" $generated }}
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: Secret
    metadata: {name: login}
    data: {generated: {{ b64enc $generated }} }
    stringData:
      url: "postgres://app:{{ urlquery .Values.login }}@db/shop"
      pin: {{ quote .Values.pin }}
""",
    "templates/copies.yaml": """\
apiVersion: v1
kind: ConfigMap
metadata: {name: copies}
data:
  header: "Bearer {{ .Values.auth.apiToken }}"
  query: "?a={{ urlquery .Values.login }}"
  reference: {{ .Values.existingSecret }}
""",
    "templates/hook.yaml": """\
apiVersion: v1
kind: Secret
metadata: {name: hook, annotations: {helm.sh/hook: pre-install}}
stringData: {seed: {{ .Values.seed }} }
""",
    "templates/NOTES.txt": "{{ .Values.generated }}, {{ .Values.login }}, {{ .Values.pin }} for {{ .Values.text }}.",
}
VALUES = {
    "login": f"{STORED} &/@",
    "pin": "x7",
    "seed": "hook-marker",
    "auth": {"apiToken": GIVEN, "automountToken": True, "password": ""},
    "env": [{"name": "DB_PASSWORD", "value": "env-marker"}, {"name": "MODE", "value": "fast"}],
    "existingSecret": "db-login",
    "text": "visible",
    "replicas": 3,
}
MASKED_VALUES = {
    **VALUES,
    **dict.fromkeys(("login", "pin", "seed"), MASK),
    "auth": {"apiToken": MASK, "automountToken": True, "password": ""},
    "env": [{"name": "DB_PASSWORD", "value": MASK}, {"name": "MODE", "value": "fast"}],
}


def test_the_result_masks_sensitive_values_and_helm_info_returns_them(helm):
    helm.edit(TEMPLATES)
    results = [helm.ok(values=VALUES, diff=True, check=check) for check in (True, False, False)]
    for result in results:
        assert result["status"]["values"] == result["status"]["release_values"] == MASKED_VALUES
    generated = base64.b64decode(helm.space.get("secrets/login")["data"]["generated"]).decode()
    assert_clean(json.dumps(results), STORED, GIVEN, "hook-marker", "env-marker", generated)
    assert f"{MASK}, {MASK} for visible." in results[1]["stdout"]
    assert helm.space.ok("helm_info", **helm.release)["status"]["values"] == helm.values() == VALUES
    assert "helm_info" in helm.fails(values=results[1]["status"]["values"])
    assert helm.history() == ["deployed"]


def test_a_diff_masks_both_sides_and_shows_what_changed(helm4):
    helm4.edit(TEMPLATES)
    helm4.ok(values=VALUES)
    values = VALUES | {"auth": {"apiToken": CHANGED}, "text": "other"}
    results = [helm4.ok(values=values, diff=True, check=check) for check in (True, False)]
    for result in results:
        after = "".join(each.get("after", "") for each in result["diff"])
        for line in (f"header: Bearer {CHANGED_MASK}", f"?a={MASK}", "reference: db-login", "text: other"):
            assert line in after
    for arguments in ({"revision": 1, "chart_ref": None}, {"state": "absent"}):
        results += [helm4.ok(**arguments, diff=True, check=check) for check in (True, False)]
    assert_clean(json.dumps(results), STORED, GIVEN, CHANGED)


def test_a_repair_masks_a_credential_that_was_edited_by_hand(helm4):
    helm4.edit({"templates/c.yaml": config_map("c", password="{{ .Values.password }}")})
    helm4.ok(values={"password": GIVEN})
    helm4.space.patch("configmaps/c", data={"password": CHANGED})
    result = helm4.ok(values={"password": GIVEN}, repair_drift=True, diff=True)
    assert CHANGED_MASK in json.dumps(result["diff"])
    assert_clean(json.dumps(result), GIVEN, CHANGED)


def test_an_error_before_rendering_masks_each_new_value(helm4):
    helm4.edit(TEMPLATES)
    helm4.ok(values=VALUES)
    helm4.edit({"templates/error.yaml": "{{ fail (cat .Values.text (urlquery .Values.login) .Values.new) }}"})
    for check in (True, False):
        message = helm4.fails(values=VALUES | {"new": CHANGED}, check=check)
        assert f"visible {MASK} {MASK}" in message
        assert_clean(message, quote_plus(VALUES["login"]), CHANGED)


def test_an_error_masks_a_generated_password(helm4):
    template = """\
{{- $password := printf "generated-%s!" (randAlphaNum 8) }}
{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {a: "{{ $password }}"}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: invalid, labels: {a: "{{ $password }}"}}}
"""
    helm4.edit({"templates/login.yaml": template})
    for check in (True, False):
        message = helm4.fails(check=check)
        assert ("Invalid value" in message, "generated-" in message) == (True, False)
