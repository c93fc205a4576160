"""Operations whose API version has been removed, and when their successor may stand in."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from .._errors import KubeError, NotServedError, status_of
from .._http.client import Client
from .._kinds.resource import Resource
from .._objects import Object, dig, without
from .discovery import Discovery


class Retirement(NamedTuple):
    removed_in: str
    # The module to use today, if there is one.
    use: str = ""
    # The newer resource. It is set only if the request may be sent there instead.
    successor: Resource | None = None
    # How the successor differs, in words for a warning or an error.
    difference: str = ""
    # Makes a body mean the same to the successor, or raises.
    translate: Callable[[Object], Object] = lambda body: body

    def choose(self, client: Client, named: Resource, subresource: str) -> Resource:
        discovery = Discovery(client)
        if discovery.serves(named, subresource):
            return named
        what = f"{named.kind} in {named.api_version}"
        # A recent successor may not be there yet.
        if not (self.successor and discovery.find(self.successor.api_version, self.successor.kind)):
            raise self.refusal(client, what)
        difference = f" The result has that version's shape: {self.difference}." if self.difference else ""
        client.warn(
            f"{what} was removed in Kubernetes {self.removed_in}, so {self.successor.api_version} was called "
            f"instead.{difference} Use {self.use}."
        )
        return self.successor

    def refusal(self, client: Client, what: str) -> NotServedError:
        difference = f", but review the task first: {self.difference}" if self.difference else ""
        advice = f"Use {self.use}{difference}." if self.use else "It has no successor."
        return NotServedError(
            f"{client.access.server} does not serve {what}, which Kubernetes {self.removed_in} removed. {advice}",
            status_of(404, "NotFound"),
        )


def rename_group(review: Object) -> Object:
    groups = dig(review, "spec", "group")
    return review if groups is None else {**review, "spec": {**without(review["spec"], "group"), "groups": groups}}


def refuse_empty_selector(budget: Object) -> Object:
    selector = dig(budget, "spec", "selector")
    if isinstance(selector, dict) and not any(selector.values()):
        raise KubeError(
            "policy/v1beta1 was removed in Kubernetes 1.25. Its empty selector covered no pod, but in policy/v1 it "
            "covers all. Give a selector, or use kube.api.create_policy_v1_namespaced_pod_disruption_budget."
        )
    return budget
