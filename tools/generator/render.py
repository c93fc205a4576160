"""Renders the catalog into modules, option groups, documentation fragments, routing, the switch and the index."""

import subprocess
import sys
from collections import defaultdict
from pathlib import Path

from tools import ROOT
from tools.generator.built_in import built_in_tables
from tools.generator.model import (
    Json,
    endpoints,
    helm_verbs,
    k8s_verbs,
    named_verbs,
    option_groups,
    puppet_tasks,
    releases,
    table,
)
from tools.generator.module_file import HEADER, as_yaml, module_text
from tools.generator.modules import extras, modules
from tools.generator.option_code import common_class, documented, family_class, group_class, verb_class
from tools.generator.switch import switch_files

NOTICE = HEADER.splitlines()[0].removeprefix("# ")
INDEX_INTRODUCTION = """\
<!-- {notice} -->
# Index of the operations' modules

There are modules for the {current} operations of Kubernetes {newest}, and for {retired} that it has retired. They cover
every operation of {first} to {newest}, and the {puppet} Puppet tasks, of which {retired_puppet} are retired.

Each verb links to its module. [Finding a module](modules.md) has the naming rule and the other modules.
A version in italics is retired.
"""


def files() -> dict[str, str]:
    groups, support = option_groups(), table("verbs")["support"]
    return {
        **{f"plugins/modules/{name}.py": module_text(module) for name, module in modules().items()},
        "plugins/module_utils/_options.py": _option_classes(),
        "plugins/module_utils/_verbs/k8s/options.py": _k8s_option_classes(),
        "plugins/module_utils/_kinds/built_in.py": _python(built_in_tables()),
        "plugins/doc_fragments/options.py": _fragments(
            {name: {"options": documented(each)} for name, each in groups.items()}
        ),
        "plugins/doc_fragments/support.py": _fragments(
            {name: {"options": {}, "attributes": each} for name, each in support.items()}
        ),
        "meta/runtime.yml": _runtime(),
        "docs/index.md": _index(),
        **switch_files(NOTICE),
    }


def render(root: Path) -> None:
    rendered = files()
    for stale in (root / "plugins/modules").glob("*.py"):
        stale.unlink()
    for name, text in rendered.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    sources = [name for name in rendered if name.endswith(".py")]
    ruff = [sys.executable, "-m", "ruff", "format", "--quiet", "--no-cache", f"--config={ROOT / 'pyproject.toml'}"]
    subprocess.run([*ruff, *sources], cwd=root, check=True)


def _python(code: str) -> str:
    return f"{HEADER}\nfrom __future__ import annotations\n\n{code}"


def _option_classes() -> str:
    groups = [group_class(name, options) for name, options in table("options")["groups"].items()]
    verbs = [verb_class(name, verb) for name, verb in (table("verbs")["verbs"] | named_verbs()).items()]
    imports = (
        "from typing import Any\n\nfrom ._input import file_options\n"
        "from ._input import options as sort\nfrom ._objects import Object\n"
    )
    return _python("\n\n".join([imports, *groups, common_class(), *verbs]))


def _k8s_option_classes() -> str:
    groups = [group_class(name, options) for name, options in table("k8s/options")["groups"].items()]
    lookup = {"k8s_lookup": {"family": "k8s", "groups": ["k8s_lookup"]}}
    verbs = [verb_class(name, verb) for name, verb in (k8s_verbs() | helm_verbs() | lookup).items()]
    imports = (
        "from typing import Any\n\nfrom ..._input import file_options\n"
        "from ..._input import options as sort\nfrom ..._objects import Object\n"
        "from ..._options import CommonOptions, IgnoreFieldsOptions, LogLinesOptions, RemoteSrcOptions\n"
    )
    return _python("\n\n".join([imports, *groups, family_class("k8s"), family_class("helm"), *verbs]))


def _fragments(fragments: Json) -> str:
    attributes = "\n".join(f'    {name.upper()} = r"""\n{as_yaml(each)}"""\n' for name, each in fragments.items())
    return _python(f"\nclass ModuleDocFragment:\n{attributes}")


def _runtime() -> str:
    """Every run of Ansible parses this file, so it says nothing twice."""
    groups: dict[str, list[object]] = defaultdict(list)
    for endpoint in endpoints().values():
        groups[endpoint.action_group].append(endpoint.name)
    groups["extras"] += sorted(module.name for module in extras())
    groups["k8s"] += k8s_verbs()
    groups["helm"] += helm_verbs()
    groups["all"] = [{"metadata": {"extend_group": list(groups)}}]
    first, *others = sorted(modules())
    # Redirects under plugin_routing.action would lose module_defaults, or swap them between modules.
    routes = f"    {first}: &route\n      action_plugin: kube.api.request\n"
    routes += "".join(f"    {name}: *route\n" for name in others)
    head = as_yaml({"requires_ansible": ">=2.16.0", "action_groups": dict(groups)})
    return f"---\n# {NOTICE}\n{head}plugin_routing:\n  modules:\n{routes}"


def _index() -> str:
    kinds: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for each in endpoints().values():
        verb = each.name.partition("_")[0] + (" collection" if each.verb == "delete_collection" else "")
        label = f"{verb} {each.subresource}" if each.resource else f"`{each.path}`"
        label += "in all namespaces" if each.name.endswith("_for_all_namespaces") else ""
        version = f"*{each.api_version}*" if each.retired else each.api_version
        kind = each.resource.kind if each.resource else "Discovery and server information"
        kinds[kind][version].append(f"[{label.strip()}](../plugins/modules/{each.name}.py)")
    sections = (
        f"\n## {kind}\n\n" + "".join(f"- {version}: {', '.join(links)}\n" for version, links in versions.items())
        for kind, versions in sorted(kinds.items())
    )
    retired = {name for name, each in endpoints().items() if each.retired}
    introduction = INDEX_INTRODUCTION.format(
        notice=NOTICE,
        first=list(releases())[1],
        newest=list(releases())[-1],
        current=f"{len(endpoints()) - len(retired):,}",
        retired=len(retired),
        puppet=len(puppet_tasks()),
        retired_puppet=len(retired & puppet_tasks().keys()),
    )
    return introduction + "".join(sections)


if __name__ == "__main__":
    render(ROOT)
