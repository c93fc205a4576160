"""Every module: one for each operation, seven for custom objects, and those under named/ and k8s/."""

import re
import sys
from collections.abc import Sequence
from functools import cache

from ansible_collections.kube.api.plugins.module_utils._kinds.resource import Resource, option_name
from tools.generator.examples import example, example_task, example_title
from tools.generator.field_docs import member_lines, see_also
from tools.generator.model import (
    PUPPET_RELEASE,
    Endpoint,
    Json,
    endpoints,
    helm_verbs,
    k8s_verbs,
    named_verbs,
    puppet_tasks,
    table,
)
from tools.generator.module_file import Module
from tools.generator.option_code import CLASSES, groups_of, options_in
from tools.generator.succession import Succession, succession

# The runtime itself decides whether and how these are sent.
NOT_PASSED_ON = ("dryRun", "exact", "export", "fieldManager", "fieldValidation", "force", "pretty", "watch")
# Old servers list these for deleting a collection, where they do nothing.
ONLY_FOR_LISTS = ("allowWatchBookmarks", "watch")
# These do nothing, and are accepted only so that a Puppet task's parameters still work.
ONLY_FOR_PUPPET = ("exact", "export", "pretty")
LOOKS_SECRET = re.compile("pass|secret|token|key")
K8S_NOTE = "It stands in for the module of this name in kubernetes.core, and has that module's options and results."
CONNECTING = {"k8s": "_verbs.k8s.connection", "helm": "_verbs.k8s.helm_inputs"}
FIRST_VERSION = "0.1.0"
CUSTOM_FIELDS = {"metadata": "dict", "spec": "dict", "status": "dict"}


@cache
def modules() -> dict[str, Module]:
    return {each.name: each for each in (*map(_for_endpoint, endpoints().values()), *extras(), *k8s_modules())}


def extras() -> list[Module]:
    """The modules that are not for one operation."""
    for_any_kind = [_for_any_kind(name, verb) for name, verb in table("verbs")["verbs"].items() if "any_kind" in verb]
    return for_any_kind + [
        Module(
            name,
            name,
            verb,
            verb["summary"],
            verb["description"],
            verb["examples"],
            arguments=verb.get("operation", {}),
            version_added=verb.get("version_added"),
        )
        for name, verb in named_verbs().items()
    ]


def k8s_modules() -> list[Module]:
    """Those that bear kubernetes.core's names."""
    return [
        Module(
            name,
            name,
            verb,
            verb["summary"],
            [*verb["description"], K8S_NOTE],
            verb["examples"],
            arguments={"connect": "connect"},
            imports={CONNECTING[verb["family"]]: ["connect"]},
            version_added=verb["version_added"],
        )
        for name, verb in (k8s_verbs() | helm_verbs()).items()
    ]


def _for_endpoint(endpoint: Endpoint) -> Module:
    verb = table("verbs")["verbs"][endpoint.verb]
    groups = ["namespace"] if "{namespace}" in endpoint.path else []
    if endpoint.is_a_puppet_task and "own_kind" in verb["groups"]:
        groups.append("puppet_spelling")
    shared = options_in([*groups_of(verb), *groups])
    query = _query(endpoint)
    retired = succession(endpoint) if endpoint.retired else None
    summary = _summary(endpoint, verb["summary"])
    arguments = {
        "resource": _resource(endpoint.resource) if endpoint.resource else "",
        "subresource": repr(endpoint.subresource) if endpoint.subresource else "",
        "path": "" if endpoint.resource else repr(endpoint.path),
        "query": _passed_on(list(query)),
        "retirement": _retirement(retired) if retired else "",
    }
    imports = {"_kinds.resource": ["Resource"]} if endpoint.resource else {}
    if retired:
        imports["_cluster.retirement"] = ["Retirement", *filter(None, [retired.translate])]
    return Module(
        endpoint.name,
        endpoint.verb,
        verb,
        f"RETIRED. {summary}" if retired else summary,
        [verb["description"], _provenance(endpoint), *_retirement_notes(retired)],
        example_task(endpoint.name, example_title(endpoint) or summary, example(endpoint), verb),
        groups,
        parameters={
            name: _parameter(name, kind) | _option_added(endpoint, name)
            for name, kind in query.items()
            if option_name(name) not in shared
        },
        fields={name: _field_of(endpoint, name) for name in endpoint.fields},
        arguments={name: value for name, value in arguments.items() if value},
        imports=imports,
        see_also=see_also(endpoint, retired.use if retired else ""),
        version_added=_version_added(PUPPET_RELEASE if endpoint.is_a_puppet_task else endpoint.releases[0]),
    )


def _for_any_kind(verb_name: str, verb: Json) -> Module:
    """It takes what the same operation on a ConfigMap takes, as far as the verb's groups cover that."""
    name = f"{verb_name}_custom_object"
    model = next(
        each for each in endpoints().values() if each.verb == verb_name and "namespaced_config_map" in each.name
    )
    shared = options_in(groups_of(verb))
    query = _passed_on([each for each in _query(model) if option_name(each) in shared])
    arguments = {"api_version": "example.com/v1", "kind": "Widget", "namespace": "shop", **verb["any_kind"]["example"]}
    title = verb["summary"].format(kind="a Widget", plural="Widgets", subresource="")
    return Module(
        name,
        verb_name,
        verb,
        verb["summary"].format(kind="an object of any kind", plural="objects of any kind", subresource=""),
        [verb["description"]],
        example_task(name, title, arguments, verb),
        ["any_kind", "namespace", *verb["any_kind"]["groups"]],
        fields={each: _field(each, kind, "Custom", verb_name) for each, kind in CUSTOM_FIELDS.items()}
        if model.fields
        else {},
        arguments={"query": query} if query else {},
        options_added=verb["any_kind"].get("options_added", {}),
    )


def _version_added(release: str) -> str | None:
    """What the collection has had from the start is not marked."""
    if release not in table("added"):
        sys.exit(f"tools/generator/added.yml needs the version of the collection that adds Kubernetes {release}.")
    version = str(table("added")[release])
    return None if version == FIRST_VERSION else version


def _option_added(endpoint: Endpoint, name: str) -> Json:
    version = _version_added(endpoint.brought_by[name]) if name in endpoint.brought_by else None
    return {"version_added": version} if version else {}


def _query(endpoint: Endpoint) -> dict[str, str]:
    left_out = {*ONLY_FOR_PUPPET, *(() if endpoint.verb == "list" else ONLY_FOR_LISTS)}
    query = {name: kind for name, kind in endpoint.query.items() if name not in left_out}
    return query | {name: "bool" for name in ONLY_FOR_PUPPET if name in puppet_tasks().get(endpoint.name, ())}


def _passed_on(query: list[str]) -> str:
    sent = [name for name in query if name not in NOT_PASSED_ON]
    return repr(sent) if sent else ""


def _parameter(name: str, kind: str) -> Json:
    sort = table("options")["parameter_classes"].get(name, CLASSES[kind])
    return {"is": sort, "description": _words("parameters", name), **_logging(name)}


def _field_of(endpoint: Endpoint, name: str) -> Json:
    option = _field(name, endpoint.fields[name], endpoint.body_kind, endpoint.verb, member_lines(endpoint, name))
    # The Puppet tasks spell stringData as stringdata.
    aliases = {"aliases": [name.lower()]} if endpoint.is_a_puppet_task and name != name.lower() else {}
    return option | aliases | _option_added(endpoint, name)


def _field(name: str, kind: str, body_kind: str, verb_name: str, members: Sequence[str] = ()) -> Json:
    patching = {"is_patch": True} if verb_name == "patch" and "dict" in kind else {}
    words = _words("fields", f"{body_kind}.{name}", name)
    description = [words, *members] if members else words
    return {"is": CLASSES[kind], "description": description, **patching, **_logging(name)}


def _logging(name: str) -> Json:
    """Ansible wants to be told about each name that looks like a secret's."""
    return {"no_log": False} if LOOKS_SECRET.search(option_name(name)) else {}


def _words(section: str, *keys: str) -> str:
    for key in keys:
        if key in table("options")[section]:
            return str(table("options")[section][key])
    sys.exit(f"tools/generator/options.yml needs a description of {keys[0]} under {section}.")


def _summary(endpoint: Endpoint, template: str) -> str:
    if not endpoint.resource:
        return template.format(path=endpoint.path)
    kind = endpoint.resource.kind
    everywhere = endpoint.resource.namespaced and "{namespace}" not in endpoint.path
    summary = template.format(
        kind=f"{'an' if kind[0] in 'AEIO' else 'a'} {kind}",
        plural=f"{kind} objects{' in all namespaces' if everywhere else ''}",
        subresource=f"the {endpoint.subresource} subresource of " if endpoint.subresource else "",
    )
    return f"{summary} ({endpoint.api_version})"


def _provenance(endpoint: Endpoint) -> str:
    first, last = endpoint.releases[0], endpoint.releases[-1]
    return (
        f"Calls C({endpoint.method} {endpoint.path}), as in Kubernetes {first}{'' if first == last else f' to {last}'}."
    )


def _retirement_notes(retired: Succession | None) -> list[str]:
    if not retired:
        return []
    heir = f"Its successor is M({retired.use})." if retired.use else "It has no successor."
    fallback = "calls the successor and warns" if retired.successor else "fails"
    notes = [f"Kubernetes {retired.removed_in} removed this. {heir} Where it is not served, the module {fallback}."]
    return notes + ([f"In the successor, {retired.difference}."] if retired.difference else [])


def _resource(resource: Resource) -> str:
    return (
        f"Resource({resource.api_version!r}, {resource.kind!r}, {resource.plural!r}, namespaced={resource.namespaced})"
    )


def _retirement(retired: Succession) -> str:
    values = {name: repr(value) for name, value in retired._asdict().items() if value}
    values |= {"successor": _resource(retired.successor)} if retired.successor else {}
    values |= {"translate": retired.translate} if retired.translate else {}
    return f"Retirement({', '.join(f'{name}={value}' for name, value in values.items())})"
