import json

import pytest
import yaml

from ansible_collections.kube.api.plugins.module_utils._errors import KubeError
from ansible_collections.kube.api.plugins.module_utils._kinds.secrets import (
    CHANGED_MASK,
    MASK,
    embeds_a_secret,
    masked,
    refuse_masks,
)
from tests.support.histories import LAST_APPLIED
from tests.support.markers import STORED, assert_clean, b64
from tests.support.objects import config_map, manifest


def secret(metadata=None, **data):
    return manifest("v1", "Secret", "db", metadata, type="Opaque", data=data or {"password": b64(STORED)})


def test_only_the_values_are_hidden():
    assert masked(secret({"labels": {"a": "1"}})) == secret({"labels": {"a": "1"}}, password=MASK)


def test_a_mask_shows_whether_the_value_changed():
    shown = masked(secret(same="1", changed="2", new="3"), secret(same="1", changed="1"))
    assert shown["data"] == {"same": MASK, "changed": CHANGED_MASK, "new": MASK}


HOLDERS = {
    "stringData": manifest("v1", "Secret", "db", stringData={"password": STORED}),
    "a misspelt field": manifest("v1", "Secret", "db", string_data={"password": STORED}),
    "a list whose items have no kind": {"apiVersion": "v1", "kind": "SecretList", "items": [{"data": {"a": STORED}}]},
    "another object": {"kind": "Template", "objects": [secret()]},
    "YAML text": config_map("a", file=yaml.safe_dump(secret())),
    "YAML text inside JSON text": config_map("a", file=json.dumps({"text": yaml.safe_dump(secret())})),
    "kubectl's annotation": secret({"annotations": {LAST_APPLIED: STORED}}, other="MQ=="),
    "an unknown annotation": secret({"annotations": {"note": f"it is {STORED}"}}),
    "a token review": manifest("authentication.k8s.io/v1", "TokenReview", "a", spec={"token": STORED}),
}


@pytest.mark.parametrize("holder", HOLDERS.values(), ids=HOLDERS)
def test_where_a_value_may_hide(holder):
    assert embeds_a_secret(holder)
    assert_clean(json.dumps(masked(holder)), STORED)


@pytest.mark.parametrize(
    "harmless",
    [
        config_map("a", password=STORED),
        {"ref": {"apiVersion": "v1", "kind": "Secret", "name": "db"}},
        {"text": "kind: Secret"},
    ],
)
def test_other_text_stays_whole(harmless):
    assert masked(harmless) == harmless


@pytest.mark.parametrize("mask", [MASK, CHANGED_MASK])
def test_a_mask_cannot_be_written_back(mask):
    with pytest.raises(KubeError, match="placeholder"):
        refuse_masks(secret(password=mask))
