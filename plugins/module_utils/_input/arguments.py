"""A task's raw arguments, made ready for Ansible's validation.

On its own, Ansible would refuse a blank number and YAML text, turn 1.10 into "1.1", and let an alias silently
override its option.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from .._errors import KubeError
from .._objects import Object
from .limits import check_limits
from .options import Option

Declared = Mapping[str, Option]


def spellings(declared: Declared) -> dict[str, str]:
    """The option that each name or alias stands for."""
    return {spelling: name for name, option in declared.items() for spelling in (name, *option.aliases)}


class NormalisedArguments(NamedTuple):
    values: Object
    # The options that the task wrote with a blank value, such as "", or with a blank part, such as `app!=`.
    blank: set[str]


def normalise(arguments: Object, declared: Declared) -> NormalisedArguments:
    """Converts each value and resolves aliases. Ansible's own `_ansible_*` arguments pass through unchanged."""
    names = spellings(declared)
    normal = {key: value for key, value in arguments.items() if key.startswith("_ansible_")}
    if unknown := arguments.keys() - names.keys() - normal.keys():
        raise _unknown_option(min(unknown), names)
    spelt: dict[str, str] = {}
    partly_blank = set()
    for key, raw in arguments.items():
        if key not in names:
            continue
        name = names[key]
        check_limits(raw, key)
        value = declared[name].normal(name, raw)
        if value is None:
            continue
        if normal.setdefault(name, value) != value:
            raise KubeError(f"{spelt[name]} and {key} are the same option, but have different values. Give only one.")
        spelt[name] = key
        if declared[name].has_blank_part(name, raw):
            partly_blank.add(name)
    left_out = {names[key] for key in arguments.keys() & names.keys()} - normal.keys()
    return NormalisedArguments(normal, left_out | partly_blank)


def _unknown_option(key: str, names: Mapping[str, str]) -> KubeError:
    from difflib import get_close_matches

    nearest = [f"Did you mean {names[name]}?" for name in get_close_matches(key.lower(), names, n=1, cutoff=0.75)]
    return KubeError(
        " ".join([f"There is no option {key}.", *nearest, f"There are: {', '.join(sorted({*names.values()}))}."])
    )
