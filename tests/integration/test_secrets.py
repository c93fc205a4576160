"""Planted markers must show nowhere, except in the result of an operation that exists to fetch them."""

import json
import threading

import pytest

from tests.support.gateway import answer
from tests.support.markers import CHANGED, GIVEN, SECRET, STORED, assert_clean, b64, plant, secret_tasks
from tests.support.objects import GADGET, manifest
from tests.support.space import eventually

# Records what a module would send to the system log.
SYSLOG = """
import os
LOG_INFO = LOG_USER = 0
def openlog(*_): pass
def syslog(_, message): open(os.environ["HOME"] + "/system.log", "a").write(message)
"""


def test_no_marker_shows_anywhere(space, either_way, tmp_path, tmp_path_factory):
    variables, markers = plant(space)
    outside = tmp_path_factory.mktemp("outside")
    (outside / "variables.json").write_text(json.dumps(variables))
    (outside / "syslog.py").write_text(SYSLOG)
    ansible = either_way(space)
    ansible.environment |= {"PYTHONPATH": str(outside), "ANSIBLE_LOG_PATH": str(tmp_path / "ansible.log")}
    tasks = [{**each, "ignore_errors": True} for each, _ in secret_tasks()]
    control = {"ansible.builtin.ping": {"data": "logged-as-usual"}}
    defaults = {"group/kube.api.all": {"default_namespace": space.name}}

    run = ansible.play(
        [*tasks, control], "-e", f"@{outside}/variables.json", "--diff", "-vvvv", module_defaults=defaults
    )

    assert [result["outcome"] == "ok" for result in run.results[:-1]] == [succeeds for _, succeeds in secret_tasks()]
    assert "logged-as-usual" in (tmp_path / "system.log").read_text()
    assert_clean(run.output, *markers)
    for file in filter(lambda path: path.is_file(), tmp_path.rglob("*")):
        assert_clean(file.read_text(errors="replace"), *markers)


def test_an_old_server_quotes_the_body_and_we_do_not(old):
    result = old.run(SECRET("create"), name="a", body={"data": {"a": b64(GIVEN), "b": "!"}})
    assert result["failed"]
    assert_clean(json.dumps(result), GIVEN)


def test_a_diff_shows_which_key_changed_and_other_text_is_whole(space):
    space.add("secrets", "admin-db", stringData={"password": "admin", "user": "admin"})
    result = space.ok(SECRET("patch"), name="admin-db", string_data={"password": "other"}, diff=True)
    assert "password: (hidden by kube.api, changed)\n  user: (hidden by kube.api)\n" in result["diff"][0]["after"]
    assert (result["resource"]["metadata"]["name"], list(result["resource"]["data"])) == (
        "admin-db",
        ["password", "user"],
    )


def test_errors_still_say_what_is_wrong(space):
    assert 'unknown field "oops"' in space.fails(SECRET("create"), name="a", body={"oops": 1})
    assert "data[tls.crt] (FieldValueRequired)" in space.fails(SECRET("create"), name="a", type="kubernetes.io/tls")
    assert space.fails(SECRET("read"), name="a").endswith('secrets "a" not found (404 NotFound).')


@pytest.mark.parametrize("field", ["data", "string_data"])
def test_a_masked_value_cannot_be_written_back(space, field):
    masked = space.ok(SECRET("create"), name="a", string_data={"k": STORED})["resource"]["data"]
    assert "placeholder" in space.fails(SECRET("replace"), name="a", **{field: masked})
    assert "placeholder" in space.fails(
        "request", method="PATCH", path=space.path("secrets/a"), body={"stringData": masked}
    )
    assert space.ok(SECRET("read"), name="a")["resource"]["data"] == {"k": b64(STORED)}
    assert space.ok(SECRET("list"))["resources"][0]["data"] == {"k": b64(STORED)}


def test_a_misspelt_field_is_hidden_where_the_server_cannot_refuse_it(old):
    result = old.ok(
        SECRET("create"), namespace="not-yet", name="a", body={"string_data": {"k": GIVEN}}, check=True, diff=True
    )
    assert_clean(json.dumps(result), GIVEN)


def test_other_tools_copies_in_annotations(space):
    copies = {
        "kapp.k14s.io/original": json.dumps({"data": {"old": b64(CHANGED)}}),
        "openshift.io/token-secret.value": GIVEN,
        "example.com/copy": f"the password is {STORED}",
        "example.com/encoded": b64(STORED),
    }
    space.add("secrets", "a", {"annotations": {**copies, "owner": "shop"}}, stringData={"k": STORED})
    results = [space.ok(SECRET("patch"), name="a", string_data={"new": "x"}, diff=True)]
    results += [space.ok(SECRET("delete"), name="a", diff=True)]
    assert [result["resource"]["metadata"]["annotations"]["owner"] for result in results] == ["shop"] * 2
    assert_clean(json.dumps(results), GIVEN, CHANGED, STORED)


def test_a_secret_inside_another_object(space):
    def template(value):
        secret = manifest("v1", "Secret", "inner", stringData={"k": value})
        spec = {
            "objects": [secret],
            "text": json.dumps(secret),
            "secretRef": {"apiVersion": "v1", "kind": "Secret", "name": "a"},
        }
        return manifest(GADGET["api_version"], "Gadget", "a", spec=spec)

    space.cluster.kubectl("-n", space.name, "apply", "-f", "-", stdin=json.dumps(template(STORED)))
    result = space.ok("patch_custom_object", **GADGET, body=template(GIVEN), diff=True)
    assert "k: (hidden by kube.api, changed)" in result["diff"][0]["after"]
    assert result["resource"]["spec"]["secretRef"]["name"] == "a"
    assert "placeholder" in space.fails("replace_custom_object", **GADGET, body=result["resource"])
    waited = space.run("wait", **GADGET, name="a", fields={"spec.objects[0].stringData.k": "x"}, wait_timeout=0)
    assert_clean(json.dumps([result, waited]), STORED, GIVEN)


@pytest.mark.parametrize(
    "embedded",
    [
        f"apiVersion: v1\nkind: Secret\nstringData:\n  k: {STORED}\n",
        f'{{"kind" : "Secret", "stringData" : {{"k" : "{STORED}"}}}}',
        f"kind:   SecretList\nitems:\n- stringData: {{k: {STORED}}}\n",
        {"kind": "Secret", "name": "inner", "stringData": {"k": STORED}},
        {"apiVersion": "v1", "kind": "SecretList", "items": [{"stringData": {"k": STORED}}]},
    ],
)
def test_each_form_of_an_embedded_secret_and_kubectls_copy_of_it(space, embedded):
    outer = manifest(GADGET["api_version"], "Gadget", "a", spec={"inner": embedded})
    space.cluster.kubectl("-n", space.name, "apply", "-f", "-", stdin=json.dumps(outer))
    assert_clean(json.dumps(space.ok("delete_custom_object", **GADGET, name="a", diff=True)), STORED)


def test_an_error_about_a_secret_says_its_cause(space):
    space.add("secrets", "a")
    assert "UID in" in space.fails(SECRET("delete"), name="a", body={"preconditions": {"uid": "stale"}})
    assert "data.k is not base64" in space.fails(SECRET("patch"), name="a", data={"k": "a b!"})
    hooks = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations"
    hook = {
        "name": "down.example.com",
        "clientConfig": {"url": "https://127.0.0.1:1/"},
        "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "operations": ["UPDATE"], "resources": ["secrets"]}],
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": space.name}},
        "sideEffects": "None",
        "admissionReviewVersions": ["v1"],
    }
    space.add(hooks, space.name, webhooks=[hook])
    eventually(lambda: not space.cluster.request("PATCH", space.path("secrets/a"), {}).ok)
    result = space.run(SECRET("patch"), name="a", string_data={"k": GIVEN}, request_timeout=1)
    assert 'failed calling webhook "down.example.com"; connection refused' in result["msg"]
    assert not result["changed"]
    threading.Timer(0.5, space.send, ("DELETE", f"{hooks}/{space.name}")).start()
    assert space.ok(SECRET("patch"), name="a", string_data={"k": GIVEN})["changed"]


@pytest.mark.parametrize("form", ["text", "a Status"])
@pytest.mark.parametrize("write", ["a Secret", "a request", "an embedded Secret"])
def test_a_refusal_that_quotes_a_value_is_withheld(gated, gateway, write, form):
    secret = manifest("v1", "Secret", "a", stringData={"k": GIVEN})
    module, arguments = {
        "a Secret": (SECRET("create"), {"body": secret}),
        "a request": (
            "request",
            {"method": "POST", "path": gated.path("secrets"), "body": {"stringData": {"k": GIVEN}}},
        ),
        "an embedded Secret": ("create_custom_object", {**GADGET, "name": "a", "body": {"spec": secret}}),
    }[write]
    status = json.dumps({"kind": "Status", "message": f"{GIVEN} is too weak"})
    gateway.inject("POST", answer(400, GIVEN, Content_Type="text/plain") if form == "text" else answer(400, status))
    result = gated.run(module, **arguments)
    assert result["status"]["code"] == 400
    assert_clean(json.dumps(result), GIVEN)


def test_a_dry_run_asks_for_no_token(gated, gateway):
    """The server would issue a real one."""
    assert gated.ok("create_core_v1_namespaced_service_account_token", name="default", spec={}, check=True)["changed"]
    assert {seen.method for seen in gateway.seen} <= {"GET"}


def test_a_warning_or_a_reply_in_text_is_withheld(gated, gateway):
    gateway.inject("POST", answer(200, GIVEN, Content_Type="text/plain", Warning=f'299 - "{GIVEN} is weak"'))
    result = gated.ok("request", method="POST", path=gated.path("secrets"), body={"stringData": {"k": GIVEN}})
    assert "withheld" in result["warnings"][0]
    assert_clean(json.dumps(result), GIVEN)
