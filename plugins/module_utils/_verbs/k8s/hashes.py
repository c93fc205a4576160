"""The suffix that append_hash gives to a name.

It must equal kubernetes.core's, or playbooks would create new objects.
"""

from __future__ import annotations

import hashlib
import json

from ..._objects import Object, dig

HASHED_FIELDS = {"ConfigMap": ("data", "kind"), "Secret": ("data", "kind", "type")}
# kubectl replaces these characters, so that no hash spells a word.
NO_VOWELS = str.maketrans("013ae", "ghkmt")


def hashed_name(obj: Object) -> tuple[str, str]:
    """The field of metadata that names the object (name or generateName), and its value with the hash."""
    key = "name" if dig(obj, "metadata", "name") else "generateName"
    name = str(dig(obj, "metadata", key, default=""))
    hashed = {**{field: obj.get(field, "") for field in HASHED_FIELDS[obj["kind"]]}, key: name}
    order = ("data", "kind", key, "type")
    fields = {field: json.loads(json.dumps(hashed[field], sort_keys=True)) for field in order if field in hashed}
    digest = hashlib.sha256(json.dumps(fields, separators=(",", ":")).encode()).hexdigest()
    return key, f"{name}-{digest[:10].translate(NO_VOWELS)}"
