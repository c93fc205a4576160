"""Which values the redactor of a release masks."""

import json

import pytest

from ansible_collections.kube.api.plugins.module_utils._helm.redaction import ReleaseRedactor
from ansible_collections.kube.api.plugins.module_utils._helm.sensitive import is_credential_key
from ansible_collections.kube.api.plugins.module_utils._kinds.secrets import MASK
from tests.support.objects import manifest


def build_redactor(values, **string_data):
    redactor, secret = ReleaseRedactor(), manifest("v1", "Secret", "login", stringData=string_data)
    redactor.add_record({"name": "shop", "namespace": "prod", "config": values, "manifest": json.dumps(secret)})
    return redactor


@pytest.mark.parametrize(
    "key", ["password", "adminPassword", "DB_PASS", "existingPassword", "apiKey", "APIKey", "secretKey", "bot-token"]
)
def test_a_key_names_a_credential(key):
    assert is_credential_key(key)


@pytest.mark.parametrize(
    "key", ["existingSecret", "secretName", "imagePullSecrets", "adminPasswordKey", "tokenTTL", "tokenizer", "bypass"]
)
def test_a_key_names_no_credential(key):
    assert not is_credential_key(key)


def test_a_credential_key_covers_the_values_below_it_except_references():
    values = {"passwords": ["one"], "secret": {"name": "db-login", "data": {"pin": 12}, "create": True}}
    expected = {"passwords": [MASK], "secret": {"name": "db-login", "data": {"pin": MASK}, "create": True}}
    assert build_redactor(values).redact_values(values) == expected


def test_a_value_is_found_in_a_secret_after_indentation_or_as_a_float():
    values = {"pem": "first line\nsecond line\n", "pin": 12345670, "replicas": 1, "database": "shop"}
    redactor = build_redactor(values, config="pem: |\n  first line\n  second line\npin: 1.234567e+07\ndb: shop")
    assert redactor.redact_values(values) == values | {"pem": MASK, "pin": MASK}


def test_notes_mask_a_generated_password_that_is_part_of_a_secret():
    redactor = build_redactor({}, url="redis://:p%40ss-1@cache", config="enabled: true\nadmin_password = generated")
    assert redactor.redact_notes("p@ss-1, generated, enabled: true") == f"{MASK}, {MASK}, enabled: true"


def test_a_short_value_is_masked_only_as_a_word_and_a_mask_is_not_masked_again():
    redactor = build_redactor({"password": "by", "token": "hidden"})
    assert redactor.redact_message(redactor.redact_output("by bytes hidden")) == f"{MASK} bytes {MASK}"
