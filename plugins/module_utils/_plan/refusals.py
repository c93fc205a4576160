"""Refusals of a dry run that the real run might not get, because of what its earlier tasks do."""

from __future__ import annotations

import re
from contextlib import suppress

from .._cluster.target import Target
from .._errors import ApiError, ForbiddenError, NotFoundError
from .._kinds.address import Address
from .._kinds.built_in import BUILT_IN_KINDS
from .._kinds.kinds import NAMESPACES
from .._kinds.resource import built_in_kinds
from .._objects import Object, dig
from .store import Entry, Store

NO_DRY_RUN = "does not support dry run"
# Messages that name another object, each with that object's possible kinds. If the plan has such an object, the real
# run may not get the refusal.
ABOUT_AN_OBJECT = {
    r'serviceaccount "([^"]+)" not found': ["ServiceAccount"],
    r"no PriorityClass with name (\S+)": ["PriorityClass"],
    r'RuntimeClass "([^"]+)" not found': ["RuntimeClass"],
    r'roles\.rbac\.authorization\.k8s\.io "([^"]+)" not found': ["Role", "ClusterRole"],
    r"exceeded quota: ([\w.-]+)": ["ResourceQuota"],
}
NO_RIGHT = re.compile(r'[Uu]ser "([^"]+)" (?:cannot \w+ resource "([^"]+)"|.* attempting to grant)')


def may_pass_for_real(store: Store, error: ApiError) -> bool:
    """Whether the real run might not get this refusal, as when it names a ServiceAccount that is planned."""
    words = str(error)
    if NO_DRY_RUN in words or ("exceeded quota" in words and store.has_deletions):
        return True
    if "is already allocated" in words:
        return any(entry.obj is None or not entry.is_new for entry in _planned(store, "Service").values())
    if "violates PodSecurity" in words:
        return bool(_planned(store, "Namespace"))
    if lacking := NO_RIGHT.search(words):
        return _may_get_rights(store, user=lacking[1], resource=lacking[2])
    named = object_named_in(error)
    return any(name == named[0] for _, name in _planned(store, *named[1])) if named else False


def why_it_may_pass_in_doubt(target: Target, error: ApiError) -> str | None:
    """What the write lacks, if a task that the plan could not follow may have made it. Otherwise None.

    That can be a CRD, a namespace or a ServiceAccount.
    """
    if not target.resource.served:
        return f"the CRD of {target.resource.kind} does not exist yet"
    if isinstance(error, NotFoundError) and target.namespace:
        with suppress(ForbiddenError):
            if error.details.get("kind") == "namespaces" or not target.related(NAMESPACES, target.namespace).find():
                return f"the namespace {target.namespace} does not exist yet"
    return str(error).rstrip(".") if "error looking up service account" in str(error) else None


def object_named_in(error: ApiError) -> tuple[str, list[str]] | None:
    """The name of the other object that a refusal is about, and the kinds that it may have."""
    for words, kinds in ABOUT_AN_OBJECT.items():
        if found := re.search(words, str(error)):
            return found[1], kinds
    return None


def _may_get_rights(store: Store, *, user: str, resource: str | None) -> bool:
    """Whether the plan may give the user this right: by a binding, or by changing a real role about this resource."""
    bindings = _planned(store, "RoleBinding", "ClusterRoleBinding").values()
    subjects = (each for entry in bindings for each in dig(entry.obj, "subjects", default=()))
    roles = (entry.obj for entry in _planned(store, "Role", "ClusterRole").values() if not entry.is_new)
    granted = {name for role in roles for rule in dig(role, "rules", default=()) for name in rule.get("resources", ())}
    return any(_may_be(user, subject) for subject in subjects) or bool(granted & {resource, "*"})


def _may_be(user: str, subject: Object) -> bool:
    if subject.get("kind") == "ServiceAccount":
        return user.startswith("system:serviceaccount:") and user.endswith(f":{subject.get('name')}")
    # The server does not say which groups the user is in.
    return subject.get("kind") == "Group" or subject.get("name") == user


def _planned(store: Store, *kinds: str) -> dict[tuple[str, str], Entry]:
    resources = [each for api_version in BUILT_IN_KINDS for each in built_in_kinds(api_version) if each.kind in kinds]
    return {key: entry for resource in resources for key, entry in store.all_in(Address(resource)).items()}
