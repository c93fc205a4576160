"""An option of the tables, as documentation and as Python."""

import keyword
from typing import Any

from ansible_collections.kube.api.plugins.module_utils._input import file_options
from ansible_collections.kube.api.plugins.module_utils._input import options as sorts
from tools.generator.model import Json, option_groups, table

# The class for each type of the catalog.
CLASSES = {
    "bool": "Flag",
    "dict": "Mapping",
    "int": "Count",
    "list of dict": "Mappings",
    "list of str": "Texts",
    "raw": "Raw",
    "str": "Text",
}
PYTHON_TYPES = {"bool": "bool", "dict": "Object", "float": "float", "int": "int", "path": "str", "str": "str"}
# To Ansible these are raw, but they have one type once they are normalised.
NORMAL_TYPES = {"DryRun": "bool", "FieldSelector": "str", "LabelSelector": "str"}
NAMING_INPUT_FILES = {"src", "body", "files", "values_files"}
EVERY_MODULES_GROUPS = ["connection", "dry_run"]


def group_class_name(group: str) -> str:
    return f"{_camel_case(group)}Options"


def verb_class_name(verb: str) -> str:
    return f"For{_camel_case(verb)}"


def groups_of(verb: Json) -> list[str]:
    return [*EVERY_MODULES_GROUPS, *([f"{verb['family']}_connection"] if "family" in verb else []), *_own_groups(verb)]


def _own_groups(verb: Json) -> list[str]:
    options = options_in(verb["groups"]) | verb.get("options", {})
    names = {name for name, option in options.items() if option["is"] != "Place"}
    runs_as_a_task = "function" in verb
    return [*verb["groups"], *(["remote_src"] if runs_as_a_task and names & NAMING_INPUT_FILES else [])]


def options_in(groups: list[str]) -> Json:
    return {name: option for group in groups for name, option in option_groups()[group].items()}


def documented(options: Json) -> Json:
    return {name: _documented(option) for name, option in options.items()}


def constructor(option: Json) -> str:
    settings = {key: repr(value) for key, value in _settings(option).items()}
    if "suboptions" in option:
        settings["options"] = constructors(option["suboptions"])
    module = "sort" if hasattr(sorts, option["is"]) else "file_options"
    return f"{module}.{option['is']}({', '.join(f'{key}={value}' for key, value in settings.items())})"


def constructors(options: Json) -> str:
    return "{" + ", ".join(f"{name!r}: {constructor(option)}" for name, option in options.items()) + "}"


def group_class(name: str, options: Json) -> str:
    return _class(group_class_name(name), ["sort.Options"], options)


def verb_class(name: str, verb: Json) -> str:
    bases = [f"{_camel_case(verb.get('family', ''))}CommonOptions", *map(group_class_name, _own_groups(verb))]
    return _class(verb_class_name(name), bases, verb.get("options", {}))


def common_class() -> str:
    return _class("CommonOptions", list(map(group_class_name, EVERY_MODULES_GROUPS)), {})


def family_class(family: str) -> str:
    shared, group = options_in(EVERY_MODULES_GROUPS), f"{family}_connection"
    changes = table("k8s/options")["changed"]
    changed = {name: shared[name] | change for name, change in changes.items() if name not in options_in([group])}
    return _class(f"{_camel_case(family)}CommonOptions", [group_class_name(group), "CommonOptions"], changed)


def _documented(option: Json) -> Json:
    """Ansible's documentation has no place for no_log."""
    spec = {key: value for key, value in _spec(option).items() if key not in ("no_log", "options")}
    suboptions = {"suboptions": documented(option["suboptions"])} if "suboptions" in option else {}
    added = {"version_added": option["version_added"]} if "version_added" in option else {}
    return {"description": option["description"], **spec, **suboptions, **added}


def _class(name: str, bases: list[str], options: Json) -> str:
    lines = [
        f"{each}{'_' if keyword.iskeyword(each) else ''}: {_python_type(option)} = sort.declare({constructor(option)})"
        for each, option in options.items()
    ]
    return f"class {name}({', '.join(bases)}):\n" + "".join(f"    {line}\n" for line in lines or ["pass"])


def _camel_case(name: str) -> str:
    return "".join(word.capitalize() for word in name.split("_"))


def _settings(option: Json) -> Json:
    return {
        key: value for key, value in option.items() if key not in ("is", "description", "suboptions", "version_added")
    }


def _spec(option: Json) -> dict[str, Any]:
    suboptions: Json = {"options": {}} if "suboptions" in option else {}
    module = sorts if hasattr(sorts, option["is"]) else file_options
    return dict(getattr(module, option["is"])(**_settings(option), **suboptions).spec)


def _python_type(option: Json) -> str:
    spec = _spec(option)
    if spec["type"] == "list":
        value = f"list[{PYTHON_TYPES.get(spec.get('elements', ''), 'Any')}]"
    else:
        value = NORMAL_TYPES.get(option["is"]) or PYTHON_TYPES.get(spec["type"], "Any")
    always_given = value == "Any" or "default" in option or option.get("required")
    return value if always_given else f"{value} | None"
