"""A release's values: merged from all sources as Helm does it, and compared with those that it has stored."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator, Mapping
from functools import reduce
from typing import Any, NamedTuple

from .._compare import ABSENT, Steps, differences
from .._context import Context
from .._errors import KubeError
from .._input.documents import parse_documents
from .._input.files import read_file
from .._input.limits import UnreadableError
from .._kinds.secrets import refuse_masks
from .._objects import Object
from .assignments import VALUE_TYPES, WholeNumber, as_key, assigned, assignments, parse_json_object
from .program import Helm
from .repositories import ANY_URL

# Helm reads the JSON as YAML, which would refuse these characters or take them for line breaks.
NOT_PLAIN_IN_YAML = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
MAX_NAMED_PATHS = 5

# Takes a URL and the option that has it. Returns a name for messages, and the content.
Fetch = Callable[[str, str], tuple[str, str]]


class Values(NamedTuple):
    given: Object
    # The sources that hold nothing, as a template that failed may leave them.
    empty_sources: list[str]
    # Whether they are laid over the release's earlier values.
    add_to_earlier: bool = False
    # Whether the earlier values stay if none are given.
    default_to_earlier: bool = False
    # The integers that must stay off the command line, each in the form that the values file gives it.
    # None until conceal_sensitive_integers() has chosen them.
    file_integers: Mapping[Steps, int | str] | None = None

    def after(self, earlier: Object) -> Object:
        """What an upgrade would store."""
        if self.add_to_earlier:
            return dict(_merged(earlier, self.given))
        return self.given or (earlier if self.default_to_earlier else {})

    def are_stored(self, stored: Object) -> bool:
        return not self._find_mismatches(stored, stored)

    def verify_stored(self, stored: Object, earlier: Object) -> None:
        """Raises unless `stored` is what an upgrade from the values `earlier` should have stored."""
        if paths := self._find_mismatches(stored, earlier):
            more = f" and {len(paths) - MAX_NAMED_PATHS} more" if len(paths) > MAX_NAMED_PATHS else ""
            raise KubeError(
                f"Helm stored other values than the task gave, at {', '.join(paths[:MAX_NAMED_PATHS])}{more}. "
                "The release was deployed with the stored values."
            )

    def _find_mismatches(self, stored: Object, earlier: Object) -> list[str]:
        sides = [_with_floats(each) for each in (stored, self.after(earlier))]
        # Whether Helm stores a null that it merges into earlier values depends on these values and on its version.
        actual, expected = map(_without_nulls, sides) if self.add_to_earlier else sides
        # A sensitive integer may have been passed as a string.
        strings = {path: str(number) for path, number in self.find_integers().items()}
        return [each.where for each in differences(actual, expected) if each.stored != strings.get(each.steps, ())]

    def refuse_a_reset(self, earlier: Object) -> None:
        lost = [each.where for each in differences(earlier, self.after(earlier)) if each.wanted is ABSENT]
        if lost and self.empty_sources:
            raise KubeError(
                f"{self.empty_sources[0]} is empty, so the release would lose its value for {lost[0]}. "
                "If that is meant, leave it out of the task."
            )

    def as_flags(self, helm: Helm) -> list[str]:
        given, integer_flags = self.given, []
        file_integers = self.file_integers or {}
        for path, number in self.find_integers().items():
            if path in file_integers:
                given = assigned(given, path, file_integers[path])
            else:
                # A file cannot give Helm an integer, so these are the only values on the command line.
                integer_flags.append(f"--set={as_key(path)}={number:d}")
        text = NOT_PLAIN_IN_YAML.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(given, ensure_ascii=False))
        # Helm 4.0 to 4.2 discard a last line that has no newline, if its length is a multiple of 4,096 bytes.
        file = helm.folder.write("values.json", f"{text}\n")
        return [f"--values={file}", *integer_flags]

    def find_integers(self) -> dict[Steps, int]:
        """Those from `raw` items of set_values. A template prints and compares them differently from floats."""
        return {path: int(value) for path, value in _walk_leaves(self.given) if isinstance(value, WholeNumber)}

    def find_unstored_nulls(self, stored: Object) -> list[Steps]:
        """The nulls that are merged into earlier values, and that Helm has not stored. They may still take effect."""
        if not self.add_to_earlier:
            return []
        stored_nulls = {path for path, value in _walk_leaves(stored) if value is None}
        return [path for path, value in _walk_leaves(self.given) if value is None and path not in stored_nulls]


def read_values(
    context: Context, files: list[str], inline: Object, sets: list[tuple[str, str]], fetch: Fetch
) -> Values:
    """Later sources win. Each of `sets` is a value type and its text."""

    def read_value_file(location: str) -> str:
        return _read_location(context, location, "set_values", fetch)[1]

    from_files = [_read(context, location, fetch) for location in files]
    values: Object = reduce(_merged, [*(found for _, found in from_files), inline], {})
    for number, (value_type, text) in sorted(enumerate(sets), key=lambda each: VALUE_TYPES.index(each[1][0])):
        source = f"set_values[{number}]"
        if value_type == "json" and text.lstrip().startswith("{"):
            values = _merged(values, parse_json_object(text, source))
            continue
        for steps, value in assignments(text, value_type, read_value_file, source):
            values = assigned(values, steps, value)
    refuse_masks(values)
    return Values(values, [name for name, found in from_files if not found])


def _read(context: Context, location: str, fetch: Fetch) -> tuple[str, Object]:
    if not location.strip():
        raise KubeError("values_files holds a blank path.")
    name, text = _read_location(context, location, "values_files", fetch)
    documents = [each for each in parse_documents(text, name) if each is not None]
    if not all(isinstance(each, dict) for each in documents):
        raise UnreadableError(name, "it must hold a mapping of values")
    return name, reduce(_merged, documents, {})


def _read_location(context: Context, location: str, option: str, fetch: Fetch) -> tuple[str, str]:
    return fetch(location, option) if ANY_URL.match(location) else (location, read_file(context, location, option))


def _merged(earlier: Any, later: Any) -> Any:
    if not (isinstance(earlier, dict) and isinstance(later, dict)):
        return later
    return {**earlier, **{key: _merged(earlier.get(key), value) for key, value in later.items()}}


def _walk_leaves(value: Any, at: Steps = ()) -> Iterator[tuple[Steps, Any]]:
    if isinstance(value, (dict, list)):
        for step, each in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _walk_leaves(each, (*at, step))
    else:
        yield at, value


def _with_floats(values: Object) -> Any:
    # Adding 0.0 turns -0.0, which Helm stores as an integer, into 0.0.
    return json.loads(json.dumps(values), parse_int=float, parse_float=lambda text: float(text) + 0.0)


def _without_nulls(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    return {key: _without_nulls(each) for key, each in value.items() if each is not None}
