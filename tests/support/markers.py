"""Marker values, and tasks that handle them in every way that might leak one."""

import base64
import gzip
import json
import re
from contextlib import suppress

from tests.support.ansible import task
from tests.support.kubeconfig import kubeconfig
from tests.support.objects import manifest

SECRET = "{}_core_v1_namespaced_secret".format
STORED, GIVEN, CHANGED = "stored-marker-7f3a", "given-marker-91c2", "changed-marker-55e0"
PACKED = re.compile(rb"H4sI[A-Za-z0-9+/=]+")


def b64(text):
    return base64.b64encode(text.encode()).decode()


def assert_clean(text, *markers):
    for marker in markers:
        assert marker not in text
        assert b64(marker).rstrip("=") not in text


def secret_tasks():
    """Pairs of a task and whether it succeeds."""
    given, changed, name = {"password": "{{ given }}"}, {"password": "{{ changed }}"}, {"name": "db"}
    any_kind = {"api_version": "v1", "kind": "Secret", **name}
    return [
        (task(SECRET("create"), {"name": "new", "string_data": given}), True),
        (task(SECRET("create"), {"name": "new", "string_data": changed}), False),
        (task(SECRET("create"), {"name": "bad", "data": given}), False),
        (task(SECRET("create"), {"name": "bad", "body": "stringData: {a: {{ given }}"}), False),
        (task(SECRET("create"), {"name": "bad", "body": "{{ given }}"}), False),
        (task(SECRET("create"), {"name": "bad", "string_data": "{{ given }}"}), False),
        (task(SECRET("create"), {"name": "bad", "string_data": given, "immutable": "maybe"}), False),
        (task(SECRET("create"), {"name": "bad", "strng_data": given}), False),
        (task(SECRET("patch"), {**name, "string_data": given}), True),
        (task(SECRET("patch"), {**name, "body": {"oops": 1}}), False),
        (task(SECRET("patch"), {**name, "type": "example.com/other"}), False),
        (task(SECRET("patch"), {**name, "body": [{"op": "add", "path": "/data/x", "value": "{{ given }}"}]}), False),
        (
            task(
                SECRET("patch"),
                {**name, "string_data": {"other": "{{ changed }}"}, "patch_type": "apply", "field_manager": "m"},
            ),
            False,
        ),
        (task("patch_custom_object", {**any_kind, "body": {"oops": 1}}), False),
        (task("replace_custom_object", {**any_kind, "name": "new", "body": {"stringData": changed}}), True),
        (task("apply", {"definition": manifest("v1", "Secret", "db", stringData=changed)}), True),
        (task("apply", {"definition": manifest("v1", "Secret", "db", stringData=given, oops=1)}), False),
        (task("apply", {"src": "kind: Secret\nstringData: {a: {{ given }} }\n"}), False),
        (task(SECRET("create"), {**name, "body": {"string_data": given}}), False),
        (task(SECRET("create"), {**name, "string_data": "{ password:{{ given }} }"}), False),
        (task("get_code_version", {"client_cert": "{{ key | b64encode }}", "client_key": "x"}), False),
        (task("wait", any_kind), True),
        (task("wait", {**any_kind, "fields": {"data.other": "x"}, "wait_timeout": 0}), False),
        (task("request", {"method": "PATCH", "path": "{{ path }}/db", "body": {"stringData": given}}), True),
        (task("request", {"method": "PATCH", "path": "{{ path }}/db", "body": {"type": 1}}), False),
        (task(SECRET("list"), {"metadata_only": True}), True),
        (task("create_authentication_v1_token_review", {"spec": {"token": "{{ given }}"}}), True),
        (task("get_code_version", {"token": "{{ given }}"}), False),
        (task("get_code_version", {"token": "{{ given }}\nx"}), False),
        (task("get_code_version", {"kubeconfig": "{{ config }}"}), True),
        (task("get_code_version", {"kubeconfig": "{{ config }}", "context": "other"}), False),
        (task("get_code_version", {"kubeconfig": "users: [{token: {{ given }}"}), False),
        (task("get_code_version", {"client_cert": "{{ key }}", "client_key": "{{ key }}"}), False),
        (task(SECRET("delete"), {"name": "new"}), True),
        (task("delete_core_v1_collection_namespaced_secret", {"delete_all": True}), True),
    ]


def plant(space):
    annotations = {"kubectl.kubernetes.io/last-applied-configuration": json.dumps({"data": {"other": b64(STORED)}})}
    space.add("secrets", "db", {"annotations": annotations}, stringData={"other": STORED})
    pair = space.cluster.authority.issue("dave")
    key = pair.key.read_text()
    user = {"client-certificate": str(pair.certificate), "client-key-data": b64(key)}
    variables = {"given": GIVEN, "changed": CHANGED, "key": key, "config": kubeconfig(space.cluster, user=user)}
    markers = (STORED, GIVEN, CHANGED, space.cluster.token, key.splitlines()[1], b64(key)[50:90])
    return {**variables, "path": space.path("secrets")}, markers


def holds(data, value):
    """Also inside a packed task, which anyone can unpack."""
    texts = [bytes(data)]
    for packed in PACKED.findall(data):
        with suppress(ValueError, OSError, EOFError):
            texts.append(gzip.decompress(base64.b64decode(packed)))
    return any(form.encode() in text for text in texts for form in (value, b64(value)))
