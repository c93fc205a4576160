"""Subresources that change one part of an object. A bare PUT to one would wipe labels, or scale to zero."""

from __future__ import annotations

from .._cluster.target import Target
from .._errors import ApiError, ForbiddenError, KubeError
from .._input.scalars import whole_number
from .._objects import Object, dig, given, graft, without_metadata
from .._results.change import Change
from .patch import send_patch, steps_that_set
from .pins import pinned, preconditions
from .replace import put
from .write import Edit, blind_change


class ReplaceSubresource(Edit):
    """Replaces what the subresource is for, such as the status. The body holds only that field."""

    def send(self, target: Target, live: Object) -> Object:
        traits = target.subresource_traits
        if traits.is_own_object:
            # Send only the body: a Scale has nothing else to lose, and older servers refuse the status that they gave.
            return put(target, pinned(self.body, live))
        stored = dig(live, *traits.path)
        combined = traits.combine(stored, dig(self.body, *traits.path))
        if combined is stored:
            return live
        whole = without_metadata(graft(live, traits.path, combined), "managedFields", "resourceVersion", "uid")
        whole["metadata"].update(preconditions(self.body))
        return put(target, pinned(whole, live))

    def may_go_blind(self, target: Target, failed_read: ApiError) -> bool:
        return isinstance(failed_read, ForbiddenError) and (
            target.subresource_traits.is_own_object or target.subresource_traits.patch_replaces
        )

    def send_blind(self, target: Target) -> Change:
        if target.subresource_traits.is_own_object:
            return blind_change(target, put(target, self.body))
        values = {f"/metadata/{key}": pin for key, pin in preconditions(self.body).items()}
        values["/" + "/".join(target.subresource_traits.path)] = dig(self.body, *target.subresource_traits.path)
        return blind_change(target, send_patch(target, steps_that_set(values), "json"))


def only_for_the_subresource(target: Target, body: Object) -> Object:
    """The body without anything that this subresource is not for."""
    path = target.subresource_traits.path
    value = dig(body, *path)
    if value is None:
        raise KubeError(f"Refusing to write {target} without {'.'.join(path)}, which would reset it.")
    if target.subresource_traits.is_count and type(value := whole_number(value)) is not int:
        raise KubeError(f"{'.'.join(path)} must be a whole number, not {value!r}.")
    metadata = {**given({"name": target.name, "namespace": target.namespace}), **preconditions(body)}
    return graft({"apiVersion": body["apiVersion"], "kind": body["kind"], "metadata": metadata}, path, value)
