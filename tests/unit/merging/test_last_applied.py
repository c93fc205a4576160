import json

import pytest

from ansible_collections.kube.api.plugins.module_utils._merging.last_applied import (
    MAX_BYTES,
    annotation_for,
    declared,
    last_applied,
    without_annotation,
)
from tests.support.histories import LAST_APPLIED
from tests.support.objects import config_map, manifest


def annotated(text):
    return config_map("a", {"annotations": {LAST_APPLIED: text}})


@pytest.mark.parametrize("live", [None, config_map("a"), annotated("{"), annotated("[]")])
def test_no_manifest_can_be_read(live):
    assert last_applied(live) is None


def test_an_export_is_cut_down_to_its_manifest():
    export = {**annotated("{}"), "status": {}}
    export["metadata"].update(uid="1", resourceVersion="2", managedFields=[])
    assert without_annotation(declared(export)) == config_map("a")


def test_kubectls_text_stays_while_it_says_the_same():
    text = json.dumps(config_map("a", {"namespace": "n", "annotations": {}}), indent=1)
    assert annotation_for({**config_map("a"), "immutable": None}, annotated(text)) == text
    for other in (config_map("a", a="2"), {**config_map("a"), "binaryData": {}}):
        assert json.loads(annotation_for(other, annotated(text))) == other


def test_a_secrets_keys_are_listed_without_their_values():
    secret = manifest("v1", "Secret", "a", data={"a": "MQ==", "null": None}, stringData={"b": "2"})
    assert json.loads(annotation_for(secret, None)) == {**secret, "data": {"a": ""}, "stringData": {"b": ""}}


def test_a_manifest_that_is_too_long_has_none():
    assert annotation_for(config_map("a", a="x" * MAX_BYTES), None) is None
