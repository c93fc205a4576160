"""Adding taints to a node, and removing them."""

from __future__ import annotations

from dataclasses import dataclass

from .._cluster.target import Target
from .._objects import Object, dig, given
from .patch import patch_pinned
from .write import OnExistingObject


@dataclass(frozen=True)
class Taint(OnExistingObject):
    taints: list[Object]
    adds: bool = True
    replaces: bool = False

    def send(self, target: Target, live: Object) -> Object:
        stored = dig(live, "spec", "taints", default=[])
        others = [each for each in stored if not any(_is_meant(each, taint) for taint in self.taints)]
        if not self.adds:
            taints = others
        elif not all(any(_is_meant(each, taint) for each in stored) for taint in self.taints):
            taints = self.taints if self.replaces else [*others, *self.taints]
        else:
            taints = [_updated(each, self.taints) for each in stored]
        return live if taints == stored else patch_pinned(target, live, {"spec": {"taints": taints or None}}, "merge")


def _is_meant(stored: Object, taint: Object) -> bool:
    """Whether the task's taint names this stored one: by its key, and by its effect if it gives one."""
    return stored["key"] == taint["key"] and taint.get("effect") in (None, stored["effect"])


def _updated(stored: Object, taints: list[Object]) -> Object:
    meant = next((taint for taint in taints if _is_meant(stored, taint)), stored)
    return given({**stored, "value": meant.get("value")})
