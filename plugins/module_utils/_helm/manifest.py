"""Parses a rendered manifest as Helm does. Unlike `apply`, it refuses nothing that Helm would install."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import Any

from .._errors import KubeError
from .._input.documents import json_documents
from .._input.manifests import Manifest, Mistake, flatten_lists
from .._input.yaml_text import Builder, build
from .._objects import Object, dig

SOURCE = "the chart's manifest"
# Helm puts it before each document, with the path of the template.
SOURCE_COMMENT = "# Source: "
SEPARATOR = re.compile(r"^---[ \t]*", re.MULTILINE)


class _DocumentEnd(Exception):
    """Stops the parser."""


class _HelmBuilder(Builder):
    def in_order(self, pairs: list[tuple[Any, Any]], *, is_root: bool) -> list[tuple[Any, Any]]:
        """Of two objects without a `---` between them, the keys of the second override those of the first."""
        return pairs

    def resolve_tag(self, tag: str, text: str) -> Any:
        return text if tag.startswith("!") else super().resolve_tag(tag, text)


class _FirstDocumentBuilder(_HelmBuilder):
    def end_document(self, _: Any) -> None:
        raise _DocumentEnd


def format_record(record: Object) -> str:
    """A revision's manifest and hooks, as `helm template` prints them."""
    hooks = [f"{SOURCE_COMMENT}{hook['path']}\n{hook['manifest']}" for hook in record.get("hooks") or ()]
    return "\n---\n".join([record.get("manifest", ""), *hooks])


def split_manifest(manifest: str) -> list[str]:
    return [text for text in SEPARATOR.split(manifest) if text.strip()]


def parse_manifest(manifest: str) -> list[Any]:
    """The documents that are not empty, as they are written."""
    try:
        # A post-renderer may print a stream of JSON objects.
        documents = json_documents(manifest, SOURCE) or build(_with_newline(manifest), SOURCE, _HelmBuilder())
    except KubeError:
        documents = list(map(_parse_first_document, split_manifest(manifest)))
    return list(filter(None, documents))


def list_objects(manifest: str) -> list[Manifest | Mistake]:
    """The objects as Helm sends them, with each List expanded.

    An object with only `generateName` is left out: Helm creates it, and can never find it again.
    """
    try:
        documents = parse_manifest(manifest)
    except KubeError as error:
        return [Mistake(SOURCE, error)]
    return [
        _check_object(body, origin)
        for number, document in enumerate(documents, 1)
        for origin, body in flatten_lists(document, f"{SOURCE}, document {number}")
        if dig(body, "metadata", "name") or not dig(body, "metadata", "generateName")
    ]


def _parse_first_document(text: str) -> Any:
    """Helm ignores the text between the end of a document and the next `---`, even if it is not valid YAML."""
    builder = _FirstDocumentBuilder()
    with suppress(_DocumentEnd):
        build(_with_newline(text), SOURCE, builder)
    return builder.items[0] if builder.items else None


def _with_newline(text: str) -> str:
    return text.removesuffix("\n") + "\n"


def _check_object(body: Any, origin: str) -> Manifest | Mistake:
    for path in (("apiVersion",), ("kind",), ("metadata", "name")):
        if not (isinstance(field := dig(body, *path), str) and field):
            return Mistake(origin, KubeError(f"{origin}: {'.'.join(path)} is missing or is not a string."))
    # The steps of a manifest refuse a null here. replace_nulls() handles the other fields, at the write.
    return Manifest(origin, _replace_nulls_in(body, ["stringData"] if body["kind"] == "Secret" else [], None))


def replace_nulls(body: Object, patched: Object | None = None) -> Object:
    """In a mapping of strings, such as the labels, Go decodes a null as the empty string.

    In a client-side patch of the live object `patched`, a null removes its key instead. So there it is replaced only
    if the live value is empty, as a real run does not report that removal as a change.
    """
    has_data = body["apiVersion"] == "v1" and body["kind"] in ("ConfigMap", "Secret")
    metadata = _replace_nulls_in(body["metadata"], ["labels", "annotations"], patched and patched["metadata"])
    return {**_replace_nulls_in(body, ["data"] if has_data else [], patched), "metadata": metadata}


def _replace_nulls_in(obj: Object, fields: list[str], patched: Object | None) -> Object:
    for field in fields:
        if isinstance(obj.get(field), dict):
            null_keys = [key for key, value in obj[field].items() if value is None]
            empty = {key: "" for key in null_keys if patched is None or dig(patched, field, key) == ""}
            obj = {**obj, field: {**obj[field], **empty}}
    return obj
