"""The objects in files, folders, text and lists."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from .._context import Context
from .._errors import KubeError
from .._objects import Object, dig, list_items
from .documents import parse_documents
from .files import existing, files_under, read_text
from .limits import MAX_BYTES, TOO_LARGE, InputSize, UnreadableError
from .mistyped import not_a_string
from .yaml_text import NullKey

SUFFIXES = (".json", ".yaml", ".yml")
KUSTOMIZATIONS, KUSTOMIZE = ("kustomization.yaml", "kustomization.yml", "Kustomization"), "kustomize.config.k8s.io"
URL = re.compile(r"\s*https?://", re.IGNORECASE)
# Downloads a URL. Returns the URL in a form that is safe to show, and the text.
Fetch = Callable[[str], tuple[str, str]]


class Manifest(NamedTuple):
    # Where it stands in the input, such as "app.yml, document 2".
    origin: str
    body: Object
    # YAML reads both `a: null` and a bare `b:` as null, but only the first is surely meant. If the text has such an
    # explicit null, this is the body with `a` and without `b`.
    with_meant_nulls: Object | None = None


class Mistake(NamedTuple):
    """A document, or a whole text, that cannot be used. The error names the origin."""

    origin: str
    error: KubeError


class Input(NamedTuple):
    documents: list[Manifest | Mistake]
    # Files and texts with no object, as a failed export or a blank variable leaves them.
    empty_sources: list[str]

    @property
    def manifests(self) -> list[Manifest]:
        return [each for each in self.documents if isinstance(each, Manifest)]


def read_input(context: Context, locations: list[str], definition: Any, fetch: Fetch, *, recursive: bool) -> Input:
    """`locations` are files, folders and URLs."""
    found, input_size = Input(documents=[], empty_sources=[]), InputSize()
    for name, value in [*_all_texts(context, locations, fetch, recursive=recursive), *_parts_of(definition)]:
        previous_count = len(found.documents)
        for document in documents_in(value, name, input_size) if isinstance(value, str) else _objects(value, name):
            input_size.add_object(name)
            found.documents.append(document)
        if len(found.documents) == previous_count:
            found.empty_sources.append(name)
    return found


def _all_texts(context: Context, locations: list[str], fetch: Fetch, *, recursive: bool) -> Iterator[tuple[str, str]]:
    """The name and the text of each file. The limit on size holds for all of them together."""
    size = 0
    for location in locations:
        for name, text in texts_at(context, location, fetch, recursive=recursive):
            size += len(text)
            if size > MAX_BYTES:
                raise UnreadableError("src", TOO_LARGE)
            yield name, text


def _parts_of(definition: Any) -> list[tuple[str, Any]]:
    """Each item of a list is a source of its own, so that an empty one is noticed."""
    if definition and isinstance(definition, list):
        return [(f"definition, item {number}", item) for number, item in enumerate(definition, 1)]
    return [] if definition is None else [("definition", definition)]


def texts_at(context: Context, location: str, fetch: Fetch, *, recursive: bool) -> Iterator[tuple[str, str]]:
    """The name and the text of each file. An unreadable file is an error.

    If it were skipped, its objects would be pruned.
    """
    if not location.strip():
        raise KubeError("src holds a blank path.")
    if URL.match(location):
        yield fetch(location)
        return
    if "\n" in location or location.endswith(".j2"):
        raise KubeError("src takes paths of finished manifests. Give text, or lookup('template', ...), as definition.")
    path = existing(context, location, "src")
    files = manifest_files(path, recursive=recursive) if path.is_dir() else [path]
    if not files:
        raise UnreadableError(
            location, f"the folder holds no {', '.join(SUFFIXES)} file (for subfolders, set recursive)"
        )
    for file in files:
        if file.name in KUSTOMIZATIONS:
            _refuse_kustomization(file, read_text(context, file, str(file)))
    for file in files:
        yield str(file), read_text(context, existing(context, file, "src"), str(file))


def flatten_lists(value: Any, origin: str) -> Iterator[tuple[str, Any]]:
    """The items of nested lists and `kind: List` objects, each with its origin. Empty items are skipped."""
    items = value if isinstance(value, list) else list_items(value)
    if items is not None:
        for number, item in enumerate(items, 1):
            yield from flatten_lists(item, f"{origin}, item {number}")
    elif value not in (None, {}):
        yield origin, value


def manifest_files(folder: Path, *, recursive: bool) -> list[Path]:
    files = files_under(folder, recursive=recursive)
    return sorted(file for file in files if file.name.endswith(SUFFIXES) or file.name in KUSTOMIZATIONS)


def _refuse_kustomization(file: Path, text: str) -> None:
    """The file's name is not proof enough: kustomization.yaml may hold Flux's Kustomization, an ordinary object."""
    versions = [str(dig(each, "apiVersion", default=KUSTOMIZE)) for each in parse_documents(text, str(file)) if each]
    if any(version.startswith(KUSTOMIZE) for version in versions):
        raise KubeError(
            f"{file} is for Kustomize, which apply does not run. Build it first, and give the result: "
            f"definition: \"{{{{ lookup('kube.api.kustomize', dir='{file.parent}') }}}}\""
        )


def documents_in(text: str, source: str, input_size: InputSize | None = None) -> Iterator[Manifest | Mistake]:
    """The documents are added to `input_size`, the total for all texts of the task."""
    try:
        documents = parse_documents(text, source, marks_nulls=True)
    except KubeError as error:
        yield Mistake(source, error)
        return
    for number, document in enumerate(documents, 1):
        origin = f"{source}, document {number}"
        if input_size:
            input_size.add_value(document, f"the input up to {origin}")
        if isinstance(document, str):
            yield Mistake(origin, KubeError(f"{origin} is plain text, not an object. To name a file, use src."))
        else:
            yield from _objects(document, origin)


def _objects(value: Any, source: str) -> Iterator[Manifest | Mistake]:
    for origin, item in flatten_lists(value, source):
        try:
            yield _manifest(origin, _checked(item, origin))
        except KubeError as error:
            yield Mistake(origin, error)


def _manifest(origin: str, body: Object) -> Manifest:
    if not _has_explicit_null(body):
        return Manifest(origin, body)
    # The round trip through JSON turns each NullKey back into a plain string.
    return Manifest(origin, *json.loads(json.dumps([body, _without_blank_keys(body)])))


def _has_explicit_null(value: Any) -> bool:
    if isinstance(value, dict):
        return NullKey in map(type, value) or any(map(_has_explicit_null, value.values()))
    return isinstance(value, list) and any(map(_has_explicit_null, value))


def _without_blank_keys(value: Any) -> Any:
    if isinstance(value, dict):
        kept = (key for key, each in value.items() if each is not None or isinstance(key, NullKey))
        return {key: _without_blank_keys(value[key]) for key in kept}
    return list(map(_without_blank_keys, value)) if isinstance(value, list) else value


def _checked(value: Any, origin: str) -> Object:
    if not isinstance(value, dict):
        raise KubeError(f"{origin} is not a mapping.")
    for path in (("apiVersion",), ("kind",), ("metadata", "name")):
        field = dig(value, *path)
        if field in (None, ""):
            raise KubeError(f"{origin} has no {'.'.join(path)}.")
        if not isinstance(field, str):
            raise not_a_string(f"{origin}: {'.'.join(path)}", field)
    return value
