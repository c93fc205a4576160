"""The types of option. Each knows its type for Ansible, and its own rules for blanks and ranges.

Those that name files are in file_options.py.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from keyword import iskeyword
from pathlib import Path
from string import Template
from typing import Any

from .._context import Context
from .._errors import KubeError
from .._objects import Object, given
from . import scalars
from .documents import parse_value
from .ignored_fields import parse_path
from .mistyped import not_a_string, type_name
from .selectors import field_terms, has_blank_term, label_terms

# Longer timeouts overflow the system's timers.
MAX_SECONDS = 2_000_000


class Option:
    """The declaration of one option."""

    ansible_type = "raw"
    elements: str | None = None

    def __init__(
        self,
        *,
        aliases: Sequence[str] = (),
        required: bool | None = None,
        default: object = None,
        choices: Sequence[str] | None = None,
        no_log: bool | None = None,
        never_blank: bool = False,
        is_patch: bool = False,
    ) -> None:
        """With `never_blank`, a blank value is an error, and does not count as not given.

        That is for an option whose default would mean another action, object, cluster or user. For example, a blank
        `namespace` must not fall back to the default namespace.
        """
        self.aliases, self.never_blank, self._is_patch = aliases, never_blank, is_patch
        self._settings: Object = {"required": required, "default": default, "choices": choices, "no_log": no_log}

    @property
    def spec(self) -> Object:
        """Its entry in Ansible's argument_spec."""
        aliases = list(self.aliases) or None
        return given({"type": self.ansible_type, "elements": self.elements, "aliases": aliases, **self._settings})

    def normal(self, name: str, value: Any) -> Any:
        """The value as Ansible's validation should get it. None means that it was not given."""
        if self.never_blank and is_blank(value):
            way_out = "" if self._settings["required"] else ", or leave it out with `default(omit, true)`"
            raise KubeError(f"{name} is blank. Give it a value{way_out}.")
        return None if self._is_left_out(value) else self._convert_value(name, value)

    def has_blank_part(self, name: str, value: Any) -> bool:
        """Whether a value that counts as given still looks like what a blank variable leaves, such as `app!=`."""
        return False

    def paths_in(self, value: Any) -> Iterator[str]:
        """The parts of a value that may name a file."""
        return iter(())

    def files_at(self, path: Path, arguments: Object) -> Iterable[Path]:
        """The files that the task will read, given one of those paths."""
        return [path]

    def expanded(self, value: Any, context: Context) -> Any:
        """A path with ~ and $VARIABLES from the task's environment. Ansible's validation would use the process's."""
        if "path" not in (self.ansible_type, self.elements) or value is None:
            return value
        if isinstance(value, list):
            return [self.expanded(each, context) for each in value]
        return context.without_tilde(Template(value).safe_substitute(context.environment))

    def _is_left_out(self, value: Any) -> bool:
        return value is None or (isinstance(value, str) and not value.strip())

    def _convert_value(self, name: str, value: Any) -> Any:
        return value


def declare(option: Option) -> Any:
    """Hides the Option from mypy: an attribute of Options is an Option on the class, but a value on an instance."""
    return option


class Options:
    """The values of one task. Each group of options is a subclass, and a verb's class inherits from its groups."""

    # Code that all verbs share reads these. A module that lacks one has the value that stands here.
    api_version: str | None = None
    kind: str | None = None
    name: str | None = None
    namespace: str | None = None
    all_namespaces: bool = False
    subresource: str | None = None
    missing_ok: bool = False
    body: Any = None
    field_manager: str | None = None
    field_validation: str | None = None
    show_managed_fields: bool = False
    wait: bool = False
    wait_timeout: int = 0
    log_lines: int | None = None

    def __init__(self, values: Object) -> None:
        for name, value in {**dict.fromkeys(self.declared()), **values}.items():
            setattr(self, f"{name}_" if iskeyword(name) else name, value)

    @classmethod
    @cache
    def declared(cls) -> dict[str, Option]:
        attributes = (each for group in reversed(cls.__mro__) for each in vars(group).items())
        # `continue` is a keyword, so its attribute is `continue_`.
        return {name.removesuffix("_"): each for name, each in attributes if isinstance(each, Option)}


class Raw(Option):
    pass


class Flag(Option):
    ansible_type = "bool"


class Text(Option):
    ansible_type = "str"

    def _is_left_out(self, value: Any) -> bool:
        return value in (None, "")

    def _convert_value(self, name: str, value: Any) -> Any:
        # Ansible would turn 1.10 into "1.1".
        if not isinstance(value, str):
            raise not_a_string(name, value)
        return value


class TextOrNull(Text):
    """Null counts as not given, even if `never_blank` makes empty text an error."""

    def normal(self, name: str, value: Any) -> Any:
        return None if value is None else super().normal(name, value)


class AnyText(Text):
    """As in most modules, Ansible turns a number into text."""

    def _convert_value(self, name: str, value: Any) -> Any:
        # Ansible would turn [""] into the name "['']".
        if self.never_blank and isinstance(value, (list, dict)):
            raise not_a_string(name, value)
        return value


class AnyTexts(Option):
    """As in most modules, Ansible splits text at its commas."""

    ansible_type, elements = "list", "str"


class Selectors(AnyTexts):
    def has_blank_part(self, name: str, value: Any) -> bool:
        return has_blank_term([str(term or "") for term in (value if isinstance(value, list) else [value])])


class Suboptions(Option):
    ansible_type = "dict"

    def __init__(self, *, options: dict[str, Option], **settings: Any) -> None:
        super().__init__(**settings)
        self._settings["options"] = {name: option.spec for name, option in options.items()}
        self._options = {spelling: option for name, option in options.items() for spelling in (name, *option.aliases)}

    def paths_in(self, value: Any) -> Iterator[str]:
        if not isinstance(value, dict):
            return
        for key in value.keys() & self._options.keys():
            yield from self._options[key].paths_in(value[key])

    def expanded(self, value: Any, context: Context) -> Any:
        return value and {key: self._options[key].expanded(each, context) for key, each in value.items()}

    def _convert_value(self, name: str, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        normal = {
            key: self._options[key].normal(f"{name}.{key}", value[key]) for key in value.keys() & self._options.keys()
        }
        return given({**value, **normal})


class IgnoredFields(Suboptions):
    """A list of suboptions, each with a `path`. ignored_fields.py matches them against objects."""

    ansible_type, elements = "list", "dict"

    def normal(self, name: str, value: Any) -> Any:
        # An empty list is the natural default of a role's variable, and ignores nothing.
        return value if value == [] else super().normal(name, value)

    def expanded(self, value: Any, context: Context) -> Any:
        return value

    def _convert_value(self, name: str, value: Any) -> Any:
        items = []
        for index, item in enumerate(Mappings().normal(name, value)):
            items.append(super()._convert_value(f"{name}[{index}]", item))
            if "path" in item:
                parse_path(item["path"], f"{name}[{index}].path")
        return items


class Definitions(Option):
    def has_blank_part(self, name: str, value: Any) -> bool:
        return is_blank(value)


class Templates(Definitions):
    """Paths of templates. The controller renders them, and hands on a mapping with the key RENDERED."""

    RENDERED = "rendered"


class Count(Option):
    ansible_type = "int"

    def _convert_value(self, name: str, value: Any) -> Any:
        if isinstance(value, bool):
            raise KubeError(f"{name} must be a number, but is a boolean.")
        return value


class Lines(Count):
    def _convert_value(self, name: str, value: Any) -> Any:
        if str(value).strip().startswith("-"):
            raise KubeError(f"{name} must be 0 or more.")
        return super()._convert_value(name, value)


class Seconds(Count):
    def _convert_value(self, name: str, value: Any) -> Any:
        try:
            seconds = float(str(value))
        except ValueError:
            # Ansible's validation says what is wrong with it.
            return super()._convert_value(name, value)
        self._check_range(name, seconds)
        return value

    def _check_range(self, name: str, seconds: float) -> None:
        if seconds > MAX_SECONDS:
            raise KubeError(f"{name} is in seconds, and may be {MAX_SECONDS:,} at most.")


class Timeout(Seconds):
    ansible_type = "float"

    def _check_range(self, name: str, seconds: float) -> None:
        if not seconds > 0:
            raise KubeError(f"{name} must be a number of seconds above 0.")
        super()._check_range(name, seconds)


class Counts(Option):
    ansible_type, elements = "list", "int"


class Duration(Option):
    """As Go writes it, such as 5m30s. A number is in seconds."""

    def _convert_value(self, name: str, value: Any) -> Any:
        text = str(value).strip()
        text += "s" if text.isdigit() else ""
        if not re.fullmatch(r"(\d+(\.\d+)?(h|m|s|ms))+", text):
            raise KubeError(f"{name} must be a time such as 90s or 10m, not {value!r}.")
        return text


class Mapping(Option):
    ansible_type = "dict"

    def _convert_value(self, name: str, value: Any) -> Any:
        return _structure(
            name, parse_value(value, name, is_patch=self._is_patch) if isinstance(value, str) else value, dict
        )


class Query(Mapping):
    def has_blank_part(self, name: str, value: Any) -> bool:
        query = self._convert_value(name, value)
        selectors = [each for key, each in query.items() if str(key).endswith("Selector")]
        terms = [term for each in selectors for term in (each or [""] if isinstance(each, list) else [each])]
        return not query or any(has_blank_term([str(term or "")]) for term in terms)


class Mappings(Option):
    ansible_type, elements = "list", "dict"

    def _convert_value(self, name: str, value: Any) -> Any:
        parsed = parse_value(value, name, is_patch=self._is_patch) if isinstance(value, str) else value
        items = _structure(name, [parsed] if isinstance(parsed, dict) else parsed, list)
        for index, item in enumerate(items):
            if not isinstance(item, dict):
                raise KubeError(f"{name}[{index}] must be a mapping.")
        return items


class Texts(Option):
    ansible_type = "list"
    elements: str | None = "str"

    def _convert_value(self, name: str, value: Any) -> Any:
        if isinstance(value, str):
            # One string is a list of one: Ansible would split it at every comma.
            value = parse_value(value, name) if value.lstrip().startswith(("[", "- ")) else [value]
        for index, item in enumerate(_structure(name, value, list)):
            if not isinstance(item, str):
                raise not_a_string(f"{name}[{index}]", item)
        return value


class FlagOrTexts(Texts):
    ansible_type, elements = "raw", None

    def _convert_value(self, name: str, value: Any) -> Any:
        flag = scalars.boolean(str(value))
        return super()._convert_value(name, value) if flag is None else flag


class Condition(Text):
    def _convert_value(self, name: str, value: Any) -> Any:
        if not isinstance(value, str):
            raise KubeError(f"{name} must be text such as Ready or Ready=False, but is {type_name(value)}.")
        return value


class Manifests(Option):
    def normal(self, name: str, value: Any) -> Any:
        # A template that renders nothing is a manifest with no objects, not a missing one. From 2.19 it is None.
        return "" if value is None else value


class LabelSelector(Option):
    def normal(self, name: str, value: Any) -> Any:
        return ",".join(filter(None, self._terms(name, value))) or None

    def has_blank_part(self, name: str, value: Any) -> bool:
        return has_blank_term(self._terms(name, value))

    def _terms(self, name: str, value: Any) -> list[str]:
        return label_terms(value, name)


class FieldSelector(LabelSelector):
    def _terms(self, name: str, value: Any) -> list[str]:
        return field_terms(value, name)


class DryRun(Option):
    def _convert_value(self, name: str, value: Any) -> Any:
        wanted = True if value == ["All"] or str(value).strip().lower() == "all" else scalars.boolean(str(value))
        if wanted is None:
            raise KubeError(f"{name} must be All, true or false, not {value!r}.")
        return wanted


class Export(Flag):
    def _convert_value(self, name: str, value: Any) -> Any:
        if scalars.boolean(str(value)) is not False:
            raise KubeError(
                f"{name} was removed from Kubernetes in 1.18. Read the object, and drop what you do not need."
            )
        return value


def is_blank(value: Any) -> bool:
    return "".join(value.split()) in ("", "[]", "{}") if isinstance(value, str) else value in (None, [], {})


def _structure(name: str, value: Any, expected: type) -> Any:
    if not isinstance(value, expected):
        wanted, found = type_name(expected()), type_name(value)
        raise KubeError(f"{name} must be {wanted}, or one written as JSON or YAML, but is {found}.")
    return value
