"""The POSTs that store no object of their own: reviews, tokens, bindings and rollbacks."""

from __future__ import annotations

from .._changes.commit import commit, commit_unreported
from .._changes.posts import Bind, Submit
from .._errors import KubeError
from .._kinds.kinds import PODS
from .._objects import dig, graft, without
from .._options import ForBinding, ForReview, ForRollback, ForToken
from .._results.change import Effect
from .._task.body import addressed, body_of
from .._task.task import Task
from .._task.writing import return_object


def review(task: Task[ForReview]) -> None:
    body = body_of(task)
    collection = task.collection(body)
    # A LocalSubjectAccessReview must have its namespace in its spec too.
    if collection.namespace and isinstance(attributes := dig(body, "spec", "resourceAttributes"), dict):
        body = graft(body, ("spec", "resourceAttributes"), {"namespace": collection.namespace, **attributes})
    return_object(task, commit_unreported(collection, Submit(addressed(task, collection, body), stores_nothing=True)))


def request_token(task: Task[ForToken]) -> None:
    body = body_of(task)
    target = task.target(body)
    body = addressed(task, target, body)
    # The server issues a real token even in a dry run, so the request is not sent.
    if task.dry_run:
        task.returns(resource=task.shown(body))
    else:
        return_object(task, commit_unreported(target, Submit(body)))
    task.report.add_effect(Effect(target.address.identity))


def bind(task: Task[ForBinding]) -> None:
    body = body_of(task)
    target = task.target(body)
    if not dig(body, "target", "name"):
        raise KubeError("A binding needs target.name, the node for the pod.")
    write = Bind(addressed(task, target, body), endpoint=target if target.subresource else target.collection)
    return_object(task, commit(target.related(PODS, target.name), write))


def roll_back(task: Task[ForRollback]) -> None:
    body = body_of(task)
    target = task.target({"metadata": {"name": body.get("name"), **body["metadata"]}})
    body = {**without(addressed(task, target, body), "metadata"), "name": target.name}
    return_object(task, commit_unreported(target, Submit(body, repeatable=False)))
    task.report.add_effect(Effect(target.address.identity))
