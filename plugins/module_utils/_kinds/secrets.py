"""Hides secret values by field. Ansible's masking by substring would also corrupt other text."""

from __future__ import annotations

import base64
import json
import re
from contextlib import suppress
from typing import Any

from .._errors import KubeError
from .._objects import Object, dig, graft, list_items
from .kinds import LAST_APPLIED, traits_of_object

MASK_START = "(hidden by kube.api"
MASK, CHANGED_MASK = f"{MASK_START})", f"{MASK_START}, changed)"
# The prefixes of the annotations in which tools are known to keep a Secret's values, some of them compressed.
ANNOTATIONS_WITH_COPIES = (
    *(LAST_APPLIED, "banzaicloud.com/last-applied", "kapp.k14s.io/original", "objectset.rio.cattle.io/applied"),
    "openshift.io/token-secret.value",
)
# These find a Secret's manifest in JSON or YAML text. The text may itself be a JSON string, with escaped line breaks.
SECRET_KIND = re.compile(r"""(\b|\\n)kind[\s\\"']*:[\s\\"']*Secret(List)?\b""")
DATA_FIELD = re.compile(r"""(\b|\\n)(data|stringData)[\s\\"']*:""")
# An annotation that contains a secret value is masked. A value shorter than this could be in it by chance.
MIN_SEARCHED_LENGTH = 6


def masked(obj: Any, before: Any = None) -> Any:
    """A copy with each secret value masked. Given the earlier object too, the masks show which values have changed."""
    if isinstance(obj, str):
        return _mask(obj, before or obj) if _is_a_secrets_manifest(obj) else obj
    if isinstance(obj, list):
        earlier = before if isinstance(before, list) and len(before) == len(obj) else [None] * len(obj)
        return list(map(masked, obj, earlier))
    if not isinstance(obj, dict):
        return obj
    if _has_secrets(obj):
        return _masked_fields(obj, before)
    if obj.get("kind") == "SecretList" and (items := list_items(obj)):
        return {**obj, "items": masked(items)}
    # A Secret may be embedded, as in a Template or a List.
    return {key: masked(value, dig(before, key)) for key, value in obj.items()}


def embeds_a_secret(body: Any) -> bool:
    return bool(masked(body) != body)


def refuse_masks(body: Any) -> None:
    if MASK_START in json.dumps(body):
        raise KubeError(
            f"A value is the placeholder {MASK} from an earlier result, and would overwrite the real one. "
            "To get the real values, read the object, or a Helm release with helm_info."
        )


def _has_secrets(obj: Object) -> bool:
    # A mere reference to a Secret has a name beside its kind, and no data.
    is_whole = ("apiVersion" in obj and "name" not in obj) or "data" in obj or "stringData" in obj
    return "kind" in obj and is_whole and bool(traits_of_object(obj).secrets)


def _is_a_secrets_manifest(text: str) -> bool:
    return "Secret" in text and bool(SECRET_KIND.search(text) and DATA_FIELD.search(text))


def _masked_fields(obj: Object, before: Any) -> Object:
    traits = traits_of_object(obj)
    paths = list(traits.secrets)
    if ("*",) in paths:
        paths += [(key,) for key in traits.content_of(obj)]
    paths += [("metadata", "annotations", name) for name in _annotations_with_copies(obj, before)]
    for path in paths:
        value = dig(obj, *path)
        earlier = value if before is None else dig(before, *path)
        if isinstance(value, dict):
            obj = graft(obj, path, {key: _mask(each, dig(earlier, key, default=each)) for key, each in value.items()})
        elif value is not None:
            obj = graft(obj, path, _mask(value, earlier))
    return obj


def _annotations_with_copies(secret: Object, before: Any) -> list[str]:
    annotations = dig(secret, "metadata", "annotations")
    if not isinstance(annotations, dict):
        return []
    values = [each for each in (*_values_of(secret), *_values_of(before)) if len(each) >= MIN_SEARCHED_LENGTH]
    return [
        name
        for name, text in annotations.items()
        if name.startswith(ANNOTATIONS_WITH_COPIES)
        or DATA_FIELD.search(str(text))
        or any(value in str(text) for value in values)
    ]


def _values_of(secret: Any) -> list[str]:
    """A Secret's values, each both in base64 and decoded."""
    sections = [each for each in (dig(secret, "data"), dig(secret, "stringData")) if isinstance(each, dict)]
    values = [str(value) for section in sections for value in section.values()]
    for value in values.copy():
        with suppress(ValueError):
            values.append(base64.b64decode(value).decode().strip())
    return values


def _mask(value: Any, earlier: Any) -> str:
    return MASK if value == earlier else CHANGED_MASK
