import json

import pytest

from ansible_collections.kube.api.plugins.module_utils._merging.history import History
from ansible_collections.kube.api.plugins.module_utils._merging.method import Method, choose_method
from ansible_collections.kube.api.plugins.module_utils._merging.wanted import Extent, Wanted

NOTHING, MARK, SERVER, CREATE, LOCAL = Method
LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
TWICE = {"env": [{"name": "A"}, {"name": "A"}]}


def document(**spec):
    return {"apiVersion": "apps/v1", "kind": "Thing", "metadata": {"name": "a"}, "spec": spec}


def entry(manager, operation, *names, **more):
    fields = {"f:spec": {f"f:{name}": {} for name in names}}
    return {"manager": manager, "operation": operation, "apiVersion": "apps/v1", "fieldsV1": fields, **more}


def history(*others, ours=("a", "b"), annotations=None, version="apps/v1", **stored):
    entries = [entry("ansible-apply", "Apply", *ours, apiVersion=version)] if ours else []
    metadata = {"name": "a", "managedFields": [*entries, *others], "annotations": annotations or {}}
    return History({**document(**{"a": 1, "b": 1, **stored}), "metadata": metadata})


SAME, NEW_VALUE, DROPPED = (Wanted(document(**spec)) for spec in ({"a": 1, "b": 1}, {"a": 2, "b": 1}, {"a": 1}))
CREATED, HELM = entry("kubectl-create", "Update", "a", "b"), entry("helm", "Update", "a")
CASES = {
    "new": (SAME, None, SERVER),
    "new, with a repeated key": (Wanted(document(**TWICE)), None, CREATE),
    "new, with one port for two protocols": (
        Wanted(document(ports=[{"port": 53}, {"port": 53, "protocol": "UDP"}])),
        None,
        SERVER,
    ),
    "new and custom, with a null": (Wanted(document(a=None), is_custom=True), None, CREATE),
    "only a name": (SAME._replace(extent=Extent.NAME), history(), MARK),
    "a repeat": (SAME, history(), NOTHING),
    "a repeat beside others": (SAME, history(CREATED, HELM), NOTHING),
    "a repeat of a custom status": (Wanted({**SAME.body, "status": {}}, is_custom=True), history(), SERVER),
    "a repeat after kubectl's server-side apply": (SAME, history(entry("kubectl", "Apply", "c")), LOCAL),
    "a repeat that takes over": (SAME._replace(takes_over_tools=True), history(CREATED), LOCAL),
    "a repeat with nothing to take over": (SAME._replace(takes_over_managers=("helm",)), history(CREATED), NOTHING),
    "a repeat that takes over from Helm": (SAME._replace(takes_over_managers=("helm",)), history(HELM), LOCAL),
    "a null for a stored field": (SAME._replace(with_meant_nulls=document(c=None)), history(c=1), LOCAL),
    "a null for an absent field": (SAME._replace(with_meant_nulls=document(c=None)), history(), NOTHING),
    "a new value": (NEW_VALUE, history(), SERVER),
    "a new value that a tool owns too": (NEW_VALUE, history(CREATED), SERVER),
    "a new value that a stranger owns too": (NEW_VALUE, history(HELM), LOCAL),
    "a new value beside a stranger's field": (NEW_VALUE, history(entry("helm", "Update", "c")), SERVER),
    "a new type": (Wanted(document(type="New")), history(ours=["type"], type="Old"), LOCAL),
    "a repeated key": (Wanted(document(**TWICE)), history(), LOCAL),
    "only metadata": (DROPPED._replace(extent=Extent.METADATA), history(), LOCAL),
    "a dropped field": (DROPPED, history(), SERVER),
    "a dropped field beside a status": (DROPPED, history(entry("x", "Update", subresource="status")), SERVER),
    "a dropped field after another writer": (DROPPED, history(CREATED), LOCAL),
    "a dropped account": (DROPPED, history(ours=["a", "serviceAccountName"]), LOCAL),
    "an emptied mapping": (Wanted(document()), history(), LOCAL),
    "an annotation with no owner": (
        DROPPED,
        history(ours=(), annotations={LAST_APPLIED: json.dumps(SAME.body)}),
        LOCAL,
    ),
    "another version of a built-in kind": (DROPPED, history(CREATED, version="apps/v0"), SERVER),
    "another version of a custom kind": (NEW_VALUE._replace(is_custom=True), history(version="apps/v0"), LOCAL),
}


@pytest.mark.parametrize(("wanted", "past", "method"), CASES.values(), ids=CASES)
def test_the_choice(wanted, past, method):
    assert choose_method(wanted, past) is method
