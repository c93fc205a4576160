"""`k8s` with `state: present` or `patched`, for one definition."""

from __future__ import annotations

from typing import Any

from ..._changes.apply import ServerSideApply
from ..._changes.bodies import completed
from ..._changes.client_side_apply import ClientSideApply
from ..._changes.commit import commit_unreported
from ..._changes.create import creation
from ..._changes.create_or_change import CreateOrMerge, Overwrite
from ..._changes.posts import Submit
from ..._changes.write import Upsert
from ..._cluster.target import Target
from ..._errors import KubeError
from ..._input.matching import has_labels
from ..._objects import Object, dig, given, graft, without
from ..._results.change import Change
from ..._task.selection import refuse_blank_namespace
from ..._task.task import Task
from .hashes import HASHED_FIELDS, hashed_name
from .kinds import Kinds
from .options import ForK8s
from .results import commit_for_k8s, written
from .selection import query_for, require_namespace
from .waits import settle

PATCH_TYPES = {"strategic-merge": "strategic", "merge": "merge"}


def make_present(task: Task[ForK8s], kinds: Kinds, definition: Object, outcome: Object, known: Any) -> None:
    """Creates or changes the object, and fills in `outcome`, its entry in the result."""
    options = task.options
    target, definition = located(task, kinds, definition)
    selector = query_for(options.label_selectors)["labelSelector"]
    if selector and not (dig(definition, "metadata", "labels") is not None and has_labels(definition, selector)):
        outcome["msg"] = f"{target} was filtered by label_selectors."
        return
    target = _with_write_options(task, require_namespace(target))
    body = _body_for(target, definition, applies=options.apply)
    if target.resource.kind.endswith("Review") and not target.resource.allows("get"):
        answer = commit_unreported(target.collection, Submit(body, stores_nothing=True)).after
        outcome.update(method="create", result=written(task, answer))
        return
    change = commit_for_k8s(task, target, _write_for(task, target, definition, body), known)
    if not (change.before or change.after):
        task.report.warn(f"{target} was not found, and state: patched does not create it.")
        return
    outcome.update(changed=change.changed, method=_method(task, change))
    if change.changed:
        kinds.expect_those_of(body)
    target = target.at(change.address)
    # As in kubernetes.core, a dry run's result keeps the values that the server made up, such as a uid.
    settle(task, target, change.with_placeholders or change.after, outcome)


def located(
    task: Task[ForK8s], kinds: Kinds, definition: Object, *, missing_crd_ok: bool = False
) -> tuple[Target, Object]:
    """The object's target, and its definition with the server's spelling of the kind and any hash in the name."""
    target = kinds.target_of(definition, missing_crd_ok=missing_crd_ok)
    if target.namespace:
        refuse_blank_namespace(task, target, definition)
    definition = {**definition, "apiVersion": target.resource.api_version, "kind": target.resource.kind}
    has_a_name = target.name or dig(definition, "metadata", "generateName")
    if task.options.append_hash and definition["kind"] in HASHED_FIELDS and has_a_name:
        key, name = hashed_name(definition)
        definition = graft(definition, ("metadata", key), name)
    return target._replace(name=dig(definition, "metadata", "name") or None), definition


def _with_write_options(task: Task[ForK8s], target: Target) -> Target:
    options = task.options
    if options.apply and (server_side := options.server_side_apply):
        target = target.managed_by(server_side["field_manager"])
    validate = options.validate or {"strict": True}
    validation = "Ignore" if not validate["strict"] else "Strict" if validate.get("fail_on_error") else "Warn"
    return target._replace(write_options={**(target.write_options or {}), "fieldValidation": validation})


def _write_for(task: Task[ForK8s], target: Target, definition: Object, body: Object) -> Upsert:
    options = task.options
    if options.apply and not target.name:
        raise KubeError(f"Only a {target.resource.kind} with a name can be applied.")
    if target.name and not target.resource.allows("get"):
        return creation(target, body)
    if options.apply:
        if server_side := options.server_side_apply:
            return ServerSideApply(body, server_side["force_conflicts"])
        # The annotation has to list every field of the definition, also an aggregated ClusterRole's `rules: []`.
        return ClientSideApply({**definition, **body})
    creates = options.state != "patched"
    if options.force:
        return Overwrite(body, creates)
    chosen = [PATCH_TYPES[each] for each in options.merge_type or () if each in PATCH_TYPES]
    return CreateOrMerge(body, creates, chosen or list(PATCH_TYPES.values()))


def _method(task: Task[ForK8s], change: Change) -> str:
    if task.options.apply:
        return "apply"
    return "create" if not change.before else "replace" if task.options.force else "update"


def _body_for(target: Target, definition: Object, *, applies: bool) -> Object:
    """The body to send. completed() moves a Secret's stringData into data, and this keeps some of it back.

    An apply sends all of stringData as it is, so that no later apply removes those keys. Other writes leave only its
    nulls there, for the server to deal with: completed() would refuse them.
    """
    strings = definition.get("stringData")
    if not isinstance(strings, dict):
        return dict(completed(target, definition))
    if applies:
        return {**completed(target, without(definition, "stringData")), "stringData": strings}
    nulls = {key: None for key in strings if strings[key] is None}
    return {**completed(target, {**definition, "stringData": given(strings)}), **given({"stringData": nulls or None})}
