"""The POSTs that store no object of their own."""

from __future__ import annotations

from dataclasses import dataclass

from .._cluster.target import Target
from .._errors import KubeError
from .._objects import Object, dig, graft
from .pins import pinned
from .write import Upsert


@dataclass(frozen=True)
class Submit(Upsert):
    """A review, a token request or a rollback. What comes back is an answer, not a stored object."""

    repeatable: bool = True
    stores_nothing: bool = False

    def read(self, target: Target) -> None:
        return None

    def send(self, target: Target, live: Object | None) -> Object:
        return target.write(
            "POST", "request", self.body, repeatable=self.repeatable, stores_nothing=self.stores_nothing
        )


@dataclass(frozen=True)
class Bind(Upsert):
    """Binds a pod to a node. The target is the pod."""

    # Where the Binding is posted: the pod's subresource, or the namespace's collection of bindings.
    endpoint: Target

    def read(self, target: Target) -> Object:
        return target.read()

    def send(self, target: Target, live: Object | None) -> Object:
        node, bound_to = dig(self.body, "target", "name"), dig(live, "spec", "nodeName")
        if bound_to not in (None, node):
            raise KubeError(f"Could not bind {target} to {node}: it is bound to {bound_to}, and pods do not move.")
        if not bound_to:
            self.endpoint.write("POST", "create", pinned(self.body, live, ("uid",)), repeatable=True)
        return graft(live or {}, ("spec", "nodeName"), node)
