"""Decides which of a release's values are sensitive: those that it stores in a Secret, and those of credential keys."""

from __future__ import annotations

import base64
import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import quote, quote_plus, unquote

from .._errors import KubeError
from .._input.manifests import flatten_lists
from .._objects import Object, dig
from .manifest import parse_manifest, split_manifest

CREDENTIAL = (
    r"pass(?:word|wd|phrase)|(?<![a-z])(?:pass|pwd|pw)|token|secret|credential"
    r"|(?:api|access|private|secret|account|client|license|encryption|signing|master)[-_]?key"
)
# These three match a key in snake case.
CREDENTIAL_WORD = re.compile(rf"(?:{CREDENTIAL})s?(?![a-z])")
CREDENTIAL_SUFFIX = re.compile(rf"(?:{CREDENTIAL})s?$")
# A key that refers to a credential or configures one, such as existingSecret, secretName, passwordKey or tokenTTL.
REFERENCE_KEY = re.compile(
    r"(?:^|_)(?:existing_(?:\w+_)?secret|(?:pull_secret|password_key|token_key|name|namespace|ref|path|mount|ttl|length|type|mode"
    r"|provider|label|annotation)s?$)"
)
WORD_BOUNDARY = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|[^A-Za-z0-9]+")
# A credential inside a longer string: the password of a URL, or `password: VALUE` in a configuration file.
EMBEDDED_CREDENTIAL = re.compile(
    rf"""://[^\s/:@]*:([^\s/@]{{4,}})@|(?:{CREDENTIAL})["']?[ \t]*[:=][ \t]*["']?([^\s"',;&]{{6,}})""", re.IGNORECASE
)
SECRET_KIND = re.compile(r"""kind["']?\s*:\s*["']?Secret""")
YAML_PUNCTUATION = re.compile(r"""[*&!{}\[\],:#"'\n]""")
# A shorter string is too likely to be a substring of another by chance.
MIN_SUBSTRING_LENGTH = 4
# A shorter line of a file in a Secret, such as `enabled: true`, is too likely to be in other files too.
MIN_LINE_LENGTH = 24
KEYWORDS = ("true", "false", "null", "none")


class Leaf(NamedTuple):
    """A string or an integer among the values."""

    value: str | int
    has_credential_key: bool


class SecretContent:
    """The data of the Secrets in a revision's manifest and hooks."""

    def __init__(self, record: Object) -> None:
        manifests = [record.get("manifest"), *(hook.get("manifest") for hook in record.get("hooks") or ())]
        self.values = {value for manifest in manifests for value in _list_secret_values(manifest or "")}
        self._text = "\n".join(map(_collapse_whitespace, self.values))

    def contains(self, text: str) -> bool:
        if len(text) < MIN_SUBSTRING_LENGTH or not self.values:
            return text in self.values
        return any(_collapse_whitespace(each) in self._text for each in list_encodings(text))

    def list_texts(self) -> Iterator[str]:
        """What a chart may have generated, and may print elsewhere: each value, its long lines and its credentials."""
        for value in self.values:
            yield value
            yield from (line for line in map(str.strip, value.splitlines()) if len(line) >= MIN_LINE_LENGTH)
            yield from find_embedded_credentials(value)


def is_credential_key(key: str) -> bool:
    words = _to_snake_case(key)
    return bool(CREDENTIAL_WORD.search(words)) and not REFERENCE_KEY.search(words)


def get_effective_key(mapping: Object, key: str) -> str:
    """In `{name: DB_PASSWORD, value: x}`, the key that describes x is DB_PASSWORD."""
    return mapping["name"] if key == "value" and isinstance(mapping.get("name"), str) else key


def map_leaves(value: Any, function: Callable[[Leaf], Any], key: str = "", *, in_credential: bool = False) -> Any:
    """A copy of `value` with `function` applied to each leaf. A key such as `passwords` covers all that is below it."""
    if isinstance(value, list):
        return [map_leaves(item, function, key, in_credential=in_credential) for item in value]
    words = _to_snake_case(key)
    is_reference = bool(REFERENCE_KEY.search(words))
    if isinstance(value, dict):
        in_credential = not is_reference and (in_credential or bool(CREDENTIAL_SUFFIX.search(words)))
        return {
            name: map_leaves(item, function, get_effective_key(value, str(name)), in_credential=in_credential)
            for name, item in value.items()
        }
    if isinstance(value, bool) or not isinstance(value, (str, int)) or not str(value).strip():
        return value
    return function(Leaf(value, not is_reference and (in_credential or bool(CREDENTIAL_WORD.search(words)))))


def list_leaves(values: Object) -> list[Leaf]:
    leaves: list[Leaf] = []
    map_leaves(values, leaves.append)
    return leaves


def find_embedded_credentials(text: str) -> Iterator[str]:
    for url_password, assigned in EMBEDDED_CREDENTIAL.findall(text):
        yield unquote(url_password) if url_password else assigned


def list_encodings(text: str) -> set[str]:
    """`text` as it is, and after a template's `quote`, `toYaml`, `toJson`, `b64enc` or `urlquery`."""
    data = text.encode(errors="replace")
    quoted = json.dumps(text, ensure_ascii=False)[1:-1]
    encodings = {
        text,
        quoted,
        text.replace("'", "''"),
        re.sub("[<>&]", lambda match: f"\\u{ord(match[0]):04x}", quoted),
        base64.b64encode(data).decode(),
        quote_plus(data),
        # The last is how Go escapes the password of a URL.
        *(quote(data, safe=safe) for safe in ("", "/", "$&+,;=")),
    }
    if re.fullmatch("[1-9][0-9]{6,18}", text):
        # A number from a values file is a float, which a template prints as 1.234567e+06.
        encodings.add(f"{text[0]}.{text[1:]}".rstrip("0").rstrip(".") + f"e+{len(text) - 1:02}")
    return encodings


def list_fragments(text: str) -> set[str]:
    """The encodings of `text`, and its parts: a template may indent its lines, and YAML splits an unquoted `{a, b}`."""
    parts = YAML_PUNCTUATION.split(text) if YAML_PUNCTUATION.match(text.lstrip()) else []
    fragments = map(str.strip, (*list_encodings(text), *text.splitlines(), *parts))
    return {each for each in fragments if is_searchable(each)}


def is_searchable(text: str) -> bool:
    return len(text) >= MIN_SUBSTRING_LENGTH and text.lower() not in KEYWORDS


def _list_secret_values(manifest: str) -> Iterator[str]:
    for text in filter(SECRET_KIND.search, split_manifest(manifest)):
        # Helm has refused a document that cannot be parsed, so it is stored in no Secret.
        with suppress(KubeError):
            for _, obj in flatten_lists(parse_manifest(text), ""):
                if dig(obj, "kind") == "Secret":
                    yield from _decode_secret(obj)


def _decode_secret(secret: Object) -> Iterator[str]:
    yield from (str(leaf.value).strip() for leaf in list_leaves(dig(secret, "stringData", default={})))
    for leaf in list_leaves(dig(secret, "data", default={})):
        yield str(leaf.value).strip()
        with suppress(ValueError):
            yield base64.b64decode(str(leaf.value)).decode(errors="replace").strip()


def _to_snake_case(key: str) -> str:
    return WORD_BOUNDARY.sub("_", key).lower()


def _collapse_whitespace(text: str) -> str:
    """`indent` and `toYaml` change the whitespace of a value."""
    return " ".join(text.split())
