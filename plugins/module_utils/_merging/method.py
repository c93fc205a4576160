"""The choice of how to apply a whole manifest."""

from __future__ import annotations

import json
from enum import Enum, auto
from typing import Any

from .._compare import ABSENT, differences
from .._objects import Object, dig, without, without_metadata
from .fields import apart_from, empties_a_mapping, shares_fields
from .history import History, entries_at_its_version
from .last_applied import declared
from .no_change import is_applied
from .wanted import Extent, Wanted


class Method(Enum):
    # The object is as our last apply left it.
    NOTHING = auto()
    # The manifest has only a name, so at most a set's mark is added.
    MARK = auto()
    SERVER_APPLY = auto()
    # A plain create, for what the server's apply would refuse.
    CREATE = auto()
    # We merge here, and _changes/takeover.py sends the result.
    LOCAL_MERGE = auto()


def choose_method(wanted: Wanted, history: History | None) -> Method:
    """Chooses the server's apply wherever it is sure to end as kubectl's would. `history` is None for a new object."""
    if history is None:
        # The server's apply refuses repeated keys, and a null that a custom kind does not allow. A create takes both.
        return (
            Method.CREATE
            if wanted.repeated_keys or (wanted.is_custom and _has_a_null(wanted.body))
            else Method.SERVER_APPLY
        )
    if wanted.extent is Extent.NAME:
        return Method.MARK
    if _removes_what_others_wrote(wanted, history):
        return Method.LOCAL_MERGE
    fields, ours = _ownable(wanted.body), apart_from(history.ours or {}, "status")
    if ours and is_applied(history.live, fields, ours) and not _must_be_sent(wanted):
        return Method.NOTHING
    if wanted.extent is not Extent.WHOLE or wanted.repeated_keys or _has_misleading_records(wanted, history):
        return Method.LOCAL_MERGE
    # The server compares before it fills in defaults, so it would see conflicts where nothing changes.
    if any(shares_fields(fields, theirs) for _, theirs in history.strangers):
        return Method.LOCAL_MERGE
    if _changes_a_type(history.live, fields):
        return Method.LOCAL_MERGE
    lists_the_same_fields = bool(ours) and is_applied(fields, fields, ours)
    # Only the server can compare the fields of two versions of a built-in kind.
    if lists_the_same_fields or history.our_api_version not in (None, wanted.body["apiVersion"]):
        return Method.SERVER_APPLY
    # The server would keep a dropped field while another writer owns it too.
    if history.has_other_writers:
        return Method.LOCAL_MERGE
    # The server would remove a mapping that is given as {}. And if serviceAccountName is dropped, it would restore it
    # from the old field serviceAccount.
    drops_the_account = _names_an_account(ours) and not _names_an_account(fields)
    if empties_a_mapping(fields, ours) or drops_the_account:
        return Method.LOCAL_MERGE
    return Method.SERVER_APPLY


def _removes_what_others_wrote(wanted: Wanted, history: History) -> bool:
    return bool(
        (wanted.takes_over_tools and history.tools)
        or history.written_by(*wanted.takes_over_managers)
        or (history.applied_by_others and wanted.extent is not Extent.METADATA)
        or (wanted.with_meant_nulls and _has_a_value_for_a_null(history.live, declared(wanted.with_meant_nulls)))
    )


def _ownable(body: Object) -> Object:
    """The part of the body that a field manager can own: all but its identity, its status and the server's metadata."""
    fields = without(without_metadata(declared(body), "name", "namespace"), "apiVersion", "kind")
    return fields if fields["metadata"] else without(fields, "metadata")


def _must_be_sent(wanted: Wanted) -> bool:
    """Whether even an unchanged manifest has to go to the server.

    Only the server can check a precondition, and only it knows whether a custom kind's status is ordinary content.
    """
    has_a_precondition = any(dig(wanted.body, "metadata", key) for key in ("resourceVersion", "uid"))
    return has_a_precondition or (wanted.is_custom and "status" in wanted.body)


def _has_misleading_records(wanted: Wanted, history: History) -> bool:
    """Whether managedFields has names or API versions with which the server's apply would go wrong."""
    return history.is_ours_misnamed or (wanted.is_custom and entries_at_its_version(history.live) is not None)


def _changes_a_type(live: Object, fields: Object) -> bool:
    """Whether a field named `type` changes, as in a Deployment's strategy.

    Nobody owns the old type's defaults, so the server would leave them: rollingUpdate would stay beside Recreate.
    """
    return any(each.steps[-1] == "type" and each.wanted is not ABSENT for each in differences(live, fields))


def _names_an_account(value: Object) -> bool:
    return 'serviceAccountName":' in json.dumps(value)


def _has_a_value_for_a_null(live: Object, manifest: Object) -> bool:
    """Whether a null of the manifest would remove something. In lists of different lengths, any null counts."""
    return any(
        each.stored not in (ABSENT, None, {}) and _has_a_null(each.wanted) for each in differences(live, manifest)
    )


def _has_a_null(value: Any) -> bool:
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return value is None or any(map(_has_a_null, parts))
