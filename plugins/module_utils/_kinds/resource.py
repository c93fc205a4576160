"""A kind of object at one API version, and the names of its modules and options."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from .built_in import BUILT_IN_GROUPS, BUILT_IN_KINDS

WORD_BOUNDARY = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")


class Resource(NamedTuple):
    api_version: str
    kind: str
    plural: str
    namespaced: bool
    # These are filled in only for a resource that came from discovery, a CRD or the table of built-in kinds.
    subresources: tuple[str, ...] = ()
    # False for a custom kind whose CRD does not exist, so that no object of it can.
    served: bool = True
    # The verbs that discovery lists. If they are not known, every verb is taken to be allowed.
    verbs: tuple[str, ...] = ()
    # The singular name and the short names, such as `deployment` and `deploy`.
    other_names: tuple[str, ...] = ()

    def allows(self, verb: str) -> bool:
        return verb in self.verbs or not self.verbs

    @property
    def spellings(self) -> tuple[str, ...]:
        """Every name that kubectl would accept for the kind, in lower case."""
        return self.kind.lower(), self.plural, *self.other_names

    @property
    def group(self) -> str:
        return group_of(self.api_version)

    @property
    def custom(self) -> bool:
        return self.group not in BUILT_IN_GROUPS

    def module(self, verb: str, subresource: str = "") -> str:
        """The name of the module that does this to one object."""
        if self.custom:
            return f"kube.api.{verb}_custom_object" + (f" with subresource: {subresource}" if subresource else "")
        version, scope = self.api_version.rpartition("/")[2], "namespaced" if self.namespaced else ""
        words = (verb, group_word(self.group), version, scope, snake_case(self.kind), subresource)
        return "kube.api." + "_".join(filter(None, words))


def built_in_kinds(api_version: str) -> list[Resource]:
    """The kinds of this API version that every cluster serves."""
    return [
        Resource(api_version, kind, plural, namespaced, tuple(subresources.split()), verbs=tuple(verbs.split()))
        for kind, plural, namespaced, subresources, verbs in BUILT_IN_KINDS.get(api_version, ())
    ]


def spelt(word: str, resources: Iterable[Resource]) -> Resource | None:
    """The first resource that kubectl would take the word for, as in `Deployment`, `deployments` or `deploy`."""
    return next((each for each in resources if word.lower() in each.spellings), None)


def group_of(api_version: str) -> str:
    return api_version.rpartition("/")[0]


def api_root(api_version: str) -> str:
    return f"/apis/{api_version}" if "/" in api_version else f"/api/{api_version}"


def group_word(group: str) -> str:
    return group.removesuffix(".k8s.io").replace(".", "_") or "core"


def snake_case(name: str) -> str:
    return WORD_BOUNDARY.sub("_", name).lower()


def option_name(field: str) -> str:
    # Ansible reserves `message`.
    return "event_message" if field == "message" else snake_case(field)
