"""The object as a client-side `kubectl apply` would leave it, except that what strangers hold stays."""

from __future__ import annotations

from functools import cached_property

from .._kinds.generated import generated_keys
from .._kinds.kinds import SECRETS, traits_of_object
from .._kinds.schema import Schema
from .._objects import Object, dig, graft
from .fields import Fields, apart_from, fields_of, union
from .history import KEYS_MANAGER, History
from .last_applied import ANNOTATION, declared
from .merge import Claims, leftovers, merged, nulled, overwritten, removed, without_dropped
from .wanted import Extent, Wanted


class LocalMerge:
    def __init__(self, live: Object, wanted: Wanted, schema: Schema) -> None:
        self._live, self._wanted, self._schema = live, wanted, schema
        self.history = History(live, wanted.takes_over_managers)
        self._ours = self.history.ours or {}

    @cached_property
    def result(self) -> Object:
        """The merged object, before the server has filled in its defaults."""
        body, history = self._wanted.body, self.history
        rest = without_dropped(self._live, body, Claims(self._listed, self._held(), history.tools), self._schema)
        return dict(merged(rest, {**body, "metadata": declared(body)["metadata"]}, self._schema))

    @property
    def leftovers(self) -> list[tuple[str, ...]]:
        return list(leftovers(self.result, self._wanted.body, self._listed, self._schema))

    def conflicts(self, after: Object) -> list[tuple[str, str]]:
        """Each field of a stranger that would get another value, with its manager."""
        return [
            (path, manager)
            for manager, fields in self.history.strangers
            for path in overwritten(fields, self._wanted.body, self._live, after, self._schema)
        ]

    def removed_from_others(self, after: Object) -> list[str]:
        return list(removed(self._listed_by_others, self._ours, self._live, after, self._schema))

    @cached_property
    def _listed(self) -> Fields:
        """What goes unless the manifest lists it."""
        nulls = nulled(self._live, declared(self._wanted.with_meant_nulls or {}), self._schema)
        # The annotation goes unless the body renews it. If the manifest has outgrown it, the old one would mislead
        # kubectl.
        annotation = fields_of(graft({}, ANNOTATION, ""), self._schema) if dig(self._live, *ANNOTATION) else {}
        listed = union([self._ours, self._listed_by_others, nulls, annotation if self._is_whole else {}])
        return listed if self._wanted.is_custom else _with_the_old_name_of_the_account(listed)

    @cached_property
    def _listed_by_others(self) -> Fields:
        history, wanted = self.history, self._wanted
        taken = history.tools if wanted.takes_over_tools else history.written_by(*wanted.takes_over_managers)
        listed = list(map(self._without_assigned, taken))
        if self._is_whole:
            listed += [*history.applied_by_others, fields_of(history.last_applied or {}, self._schema)]
        return apart_from(union(listed), *ANNOTATION)

    @property
    def _is_whole(self) -> bool:
        return self._wanted.extent is not Extent.METADATA

    def _held(self) -> Fields:
        """The fields that stay even if an earlier apply listed them."""
        history = self.history
        tools = [] if self._is_whole or self._wanted.takes_over_tools else history.tools
        strangers = [fields for _, fields in history.strangers]
        return union([*strangers, *history.written_with_the_status, *tools, self._generated_keys()])

    def _generated_keys(self) -> Fields:
        """A Secret's generated keys. They stay, as only the `secret` module may remove them."""
        if self._wanted.is_custom or self._live["kind"] != SECRETS.kind:
            return {}
        owned = dig(union(self.history.written_by(KEYS_MANAGER)), "f:data", default={})
        return {"f:data": {step: {} for step in owned if step[2:] in generated_keys(self._live)}} if owned else {}

    def _without_assigned(self, fields: Fields) -> Fields:
        """The fields without those that the kind keeps, such as restartedAt, whose removal would be another restart."""
        for path in traits_of_object(self._live).assigned:
            fields = apart_from(fields, *path)
        return fields


def _with_the_old_name_of_the_account(fields: Fields) -> Fields:
    """The fields with serviceAccount beside each serviceAccountName, so that both are removed together.

    The server copies serviceAccountName to serviceAccount, and copies it back if only that one is left.
    """
    old_name: Fields = {"f:serviceAccount": {}} if "f:serviceAccountName" in fields else {}
    return {**old_name, **{step: _with_the_old_name_of_the_account(below) for step, below in fields.items()}}
