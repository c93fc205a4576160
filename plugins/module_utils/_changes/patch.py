"""Patches that change what they name: merge, strategic merge and JSON."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from .._cluster.target import Target
from .._compare import same
from .._errors import ApiError, ConflictError, ForbiddenError, KubeError, RejectedError
from .._http.calls import CONTENT_TYPES
from .._input.mistyped import type_name
from .._merging.three_way import KINDS_WITH_MERGED_LISTS, MERGE_KEYS
from .._objects import Object, content, dig
from .._results.change import Change
from .pins import pinned
from .write import Edit, OnExistingObject, blind_change

VERSION_POINTER = "/metadata/resourceVersion"


@dataclass(frozen=True)
class MergePatch(Edit):
    # "strategic" or "merge". The default is strategic, or merge for a custom resource.
    patch_type: str | None = None
    may_go_unpinned = True

    def send(self, target: Target, live: Object) -> Object:
        return patch_pinned(target, live, self.body, self.patch_type)

    def may_go_blind(self, target: Target, failed_read: ApiError) -> bool:
        return isinstance(failed_read, ForbiddenError)

    def send_blind(self, target: Target) -> Change:
        return blind_change(target, patch_pinned(target, None, self.body, self.patch_type))


@dataclass(frozen=True)
class JsonPatch(OnExistingObject):
    steps: list[Object]

    def __post_init__(self) -> None:
        if not all(isinstance(dig(step, "op"), str) and isinstance(dig(step, "path"), str) for step in self.steps):
            raise KubeError("Each step of a JSON patch must be a mapping with op and path.")

    def mended(self, target: Target, refusal: RejectedError) -> JsonPatch | None:
        from .refused import mended

        steps = mended(target, self.steps, refusal)
        return JsonPatch(steps) if steps else None

    def send(self, target: Target, live: Object) -> Object:
        if self._is_preconditioned:
            return send_patch(target, self.steps, "json")
        steps = [*self.steps, *steps_that_set({VERSION_POINTER: live["metadata"]["resourceVersion"]})]
        # A step that appends must not run twice. The dry run shows the result, to recognise it after a lost reply.
        expected = None if target.client.dry_run else _dry_run_of(target, steps)
        try:
            return send_patch(target, steps, "json")
        except ConflictError as conflict:
            if not conflict.resent:
                raise
        if same(content(now := self.read(target)), content(expected)):
            return now
        raise KubeError(
            f"Could not confirm the patch of {target}: a reply was lost, and the object has changed since. "
            "The patch may have taken effect: check before you run it again."
        )

    def may_retry(self, conflict: ConflictError) -> bool:
        return not self._is_preconditioned

    def may_go_blind(self, target: Target, failed_read: ApiError) -> bool:
        return isinstance(failed_read, ForbiddenError)

    def send_blind(self, target: Target) -> Change:
        return blind_change(target, send_patch(target, self.steps, "json", repeatable=self._is_preconditioned))

    @property
    def _is_preconditioned(self) -> bool:
        return any(step["path"] == VERSION_POINTER and step["op"] != "test" for step in self.steps)


def patch_pinned(
    target: Target, live: Object | None, body: Object, patch_type: str | None = None, **details: Any
) -> Object:
    """Patches the very version of the object that was read. The default type is the best that the kind supports.

    Even a patch that changes nothing has an effect: the server stores the object again, in today's storage version.
    """
    patch_type = patch_type or ("merge" if target.resource.custom else "strategic")
    if patch_type == "strategic" and target.resource.kind in KINDS_WITH_MERGED_LISTS:
        _check_merge_keys(body, (target.resource.kind,))
    return send_patch(target, pinned(body, live, ("resourceVersion",)), patch_type, **details)


def _check_merge_keys(value: Any, path: tuple[str, ...]) -> None:
    """Raises for a mapping or a list as an item's key, as in `port: {}`. The server would just drop the connection."""
    for item in value if isinstance(value, list) else [value]:
        for name, each in item.items() if isinstance(item, dict) else ():
            if name == MERGE_KEYS.get(path) and isinstance(each, (dict, list)):
                raise KubeError(f"{'.'.join((*path[1:], name))} must be text or a number, but is {type_name(each)}.")
            _check_merge_keys(each, (*path, name))


def send_patch(target: Target, body: Any, patch_type: str, *, repeatable: bool = True, **details: Any) -> Object:
    verb = "apply" if patch_type == "apply" else "patch"
    return target.write("PATCH", verb, body, content_type=CONTENT_TYPES[patch_type], repeatable=repeatable, **details)


def steps_that_set(values: Object) -> list[Object]:
    """A JSON patch that puts each value at its pointer, whatever stood there."""
    return [{"op": "add", "path": pointer, "value": value} for pointer, value in values.items()]


def _dry_run_of(target: Target, steps: list[Any]) -> Object | None:
    try:
        return send_patch(target, steps, "json", dry_run=True)
    except RejectedError:
        # If the patch is wrong, the real request will say so. A webhook may also refuse only dry runs.
        return None
