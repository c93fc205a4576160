"""Creating an object, or else merging into it or overwriting it, as kubernetes.core does."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from .._cluster.target import Target
from .._compare import same
from .._errors import ApiError
from .._merging.patches import merge_patched
from .._objects import Object, has_a_list
from .bodies import as_new
from .create import post
from .patch import patch_pinned
from .pins import pinned
from .replace import put
from .write import Upsert

# The status codes for a patch type that the server does not know, or whose result is not valid.
ANOTHER_MERGE_MAY_WORK = (400, 415, 422, 500)


@dataclass(frozen=True)
class CreateOrChange(Upsert):
    creates: bool = True

    def read(self, target: Target) -> Object | None:
        return target.find() if target.name else None

    def send(self, target: Target, live: Object | None) -> Object | None:
        if live is None:
            return post(target, as_new(self.body)) if self.creates else None
        return self.change(target, live)

    def change(self, target: Target, live: Object) -> Object:
        raise NotImplementedError

    def may_go_blind(self, target: Target, failed_read: ApiError) -> bool:
        return False


@dataclass(frozen=True)
class CreateOrMerge(CreateOrChange):
    # The patch types to try, in order: "strategic", "merge" or both.
    patch_types: Sequence[str] = ()

    may_go_unpinned = True

    def change(self, target: Target, live: Object) -> Object:
        *firsts, last = self.patch_types
        # Most custom kinds would refuse a strategic merge, so it is tried only if that could matter.
        if target.resource.custom and firsts and not _patch_types_may_differ(live, self.body):
            firsts, last = [], "merge"
        for patch_type in firsts:
            try:
                return patch_pinned(target, live, self.body, patch_type)
            except ApiError as error:
                if error.code not in ANOTHER_MERGE_MAY_WORK or error.resent:
                    raise
        return patch_pinned(target, live, self.body, last)


def _patch_types_may_differ(live: Object, patch: Object) -> bool:
    """Whether a strategic merge and a merge patch could give different results. They differ only in lists."""
    return has_a_list(patch) and not same(live, merge_patched(live, patch))


class Overwrite(CreateOrChange):
    """A plain PUT, for `k8s` with `force`. Unlike Replace, it keeps nothing that the body leaves out."""

    def change(self, target: Target, live: Object) -> Object:
        return put(target, pinned(self.body, live))
