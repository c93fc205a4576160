import json

import pytest

from ansible_collections.kube.api.plugins.module_utils._merging.result import LocalMerge
from ansible_collections.kube.api.plugins.module_utils._merging.wanted import Extent, Wanted
from tests.support.histories import LAST_APPLIED
from tests.support.schemas import SCHEMA, entry, thing

# Each field of the spec is named after the one who set it.
LIVE = thing(
    entry("ansible-apply", "Apply", "spec.us"),
    entry("kubectl-client-side-apply", "Update", "spec.applied"),
    entry("kubectl-create", "Update", "spec.created"),
    entry("helm", "Update", "spec.helm"),
    metadata={"annotations": {LAST_APPLIED: json.dumps(thing(applied=1, annotated=1))}},
    us=1,
    applied=1,
    annotated=1,
    created=1,
    helm=1,
    default=1,
)


@pytest.mark.parametrize(
    ("options", "gone"),
    [
        ({}, {"us", "applied", "annotated"}),
        ({"extent": Extent.METADATA}, {"us"}),
        ({"takes_over_tools": True}, {"us", "applied", "annotated", "created"}),
        ({"takes_over_managers": ("helm",)}, {"us", "applied", "annotated", "helm"}),
        ({"with_meant_nulls": thing(created=None)}, {"us", "applied", "annotated", "created"}),
    ],
)
def test_what_goes_when_the_manifest_leaves_it_out(options, gone):
    result = LocalMerge(LIVE, Wanted(thing(new=1), **options), SCHEMA).result
    assert result["spec"].keys() == LIVE["spec"].keys() - gone | {"new"}


def test_only_a_strangers_value_is_a_conflict():
    merge = LocalMerge(LIVE, Wanted(thing(**dict.fromkeys(LIVE["spec"], 2))), SCHEMA)
    assert merge.conflicts(merge.result) == [(".spec.helm", "helm")]
    assert merge.conflicts(LIVE) == []


def test_only_what_others_listed_is_named_as_removed():
    merge = LocalMerge(LIVE, Wanted(thing(new=1)), SCHEMA)
    assert merge.removed_from_others(merge.result) == [".spec.applied", ".spec.annotated"]


def test_the_old_name_of_the_account_goes_with_the_new_one():
    live = thing(entry("ansible-apply", "Apply", "spec.serviceAccountName"), serviceAccountName="a", serviceAccount="a")
    assert LocalMerge(live, Wanted(thing(new=1)), SCHEMA).result["spec"] == {"new": 1}
