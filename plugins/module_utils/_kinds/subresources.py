"""The one table of what is particular to a subresource."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from .._compare import contains
from .._errors import KubeError
from .._objects import FieldPath, dig, given, without

RESIZABLE = ("resources", "resizePolicy")


def _resized(live: Any, wanted: Any) -> Any:
    """Only resources can be resized, and the server wants every container, in order."""
    spec = {**live, **given({"resources": dig(wanted, "resources")})}
    for group in ("containers", "initContainers"):
        if not isinstance(containers := dig(wanted, group, default=[]), list):
            raise KubeError(f"spec.{group} must be a list.")
        asked = {str(dig(each, "name")): each for each in containers}
        if unknown := asked.keys() - {each["name"] for each in live.get(group, ())}:
            raise KubeError(f"The pod has no container {min(unknown)} under spec.{group}.")
        if asked:
            spec[group] = [
                {**each, **given({key: dig(asked, each["name"], key) for key in RESIZABLE})} for each in live[group]
            ]
    return spec


def _with_decision(live: Any, wanted: Any) -> Any:
    """The server gives every approval a new timestamp, so a decision that the CSR already has is not sent again."""
    if not isinstance(wanted, list) or not wanted or not all(isinstance(each, dict) for each in wanted):
        raise KubeError("An approval needs status.conditions, a list with a condition of type Approved or Denied.")
    untimed = [without(each, "lastUpdateTime", "lastTransitionTime") for each in wanted]
    is_already_stored = all(any(contains(condition, each) for condition in live or ()) for each in untimed)
    return live if is_already_stored else wanted


class SubresourceTraits(NamedTuple):
    """A row of the table. The defaults describe the whole object, or a subresource that we know nothing of."""

    # The field that it changes. A bare PUT of only that field would wipe the object's labels.
    path: FieldPath = ()
    # It gets the stored value and the task's, and returns the value to write. Returning the stored one skips the write.
    combine: Callable[[Any, Any], Any] = lambda _, wanted: wanted
    # If the subresource writes only some of the fields below `path`, these are their names.
    writes: tuple[str, ...] = ()
    # The field is a whole number, which the server leaves out when it is 0.
    is_count: bool = False
    # The kind and API version of what is sent to it, where they are not the object's own.
    kind: str = ""
    api_version: str = ""
    # Whether a beta API has its own version of that kind: a Deployment of apps/v1beta2 has a Scale of apps/v1beta2.
    follows_beta_versions: bool = False
    # Whether the server accepts a body of that kind in any API version.
    any_version: bool = False
    # Whether it is read and written as a small object of its own, such as a Scale, and not as the whole object.
    is_own_object: bool = False
    readable: bool = True
    # Whether a JSON patch can replace the field. That serves a user who may patch the object but not read it.
    patch_replaces: bool = False


WHOLE = SubresourceTraits()
SUBRESOURCES = {
    "approval": SubresourceTraits(path=("status", "conditions"), combine=_with_decision),
    "binding": SubresourceTraits(kind="Binding", api_version="v1"),
    "ephemeralcontainers": SubresourceTraits(path=("spec", "ephemeralContainers")),
    "eviction": SubresourceTraits(kind="Eviction", api_version="policy/v1", any_version=True),
    "finalize": SubresourceTraits(path=("spec", "finalizers"), readable=False),
    "resize": SubresourceTraits(path=("spec",), combine=_resized, writes=RESIZABLE),
    "rollback": SubresourceTraits(kind="DeploymentRollback"),
    "scale": SubresourceTraits(
        path=("spec", "replicas"),
        is_count=True,
        kind="Scale",
        api_version="autoscaling/v1",
        follows_beta_versions=True,
        is_own_object=True,
    ),
    "status": SubresourceTraits(path=("status",), patch_replaces=True),
    "token": SubresourceTraits(kind="TokenRequest", api_version="authentication.k8s.io/v1"),
}


def subresource_traits_of(subresource: str) -> SubresourceTraits:
    return SUBRESOURCES.get(subresource, WHOLE)
