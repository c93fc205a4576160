"""What a task can wait for, and what it reports."""

import re

from ansible_collections.kube.api.plugins.module_utils._waiting import goals
from tests.support.objects import CRDS, DIAL, GADGET, config_map, crd, manifest, pod_spec, workload_spec
from tests.support.space import unique
from tests.support.waits import DEPLOYMENT, READY, gadget, soon


def test_a_custom_object_from_before_it_exists(space):
    assert "does not exist" in space.fails("wait", **GADGET, name="a", wait_timeout=0)
    soon(lambda: (gadget(space), space.patch("gadgets/a/status", status=READY)))
    assert space.ok("wait", **GADGET, name="a")["resource"]["status"] == READY
    space.patch(
        "gadgets/a/status", status={"conditions": [{"type": "Ready", "status": "True", "observedGeneration": 0}]}
    )
    assert "seen generation 0" in space.fails("wait", **GADGET, name="a", wait_timeout=0)


def test_conditions_fields_and_selectors(space):
    selected = {**GADGET, "label_selector": {"a.b/c": "x"}}
    assert "none matches" in space.fails("wait", **selected, wait_timeout=0)
    for name in "ab":
        gadget(space, name, labels={"a.b/c": "x"})
    status = {"count": 3, "conditions": [{"type": "Synced", "status": "False"}]}
    space.patch("gadgets/a/status", status=status)
    soon(lambda: space.patch("gadgets/b/status", status=status))
    assert [each["status"] for each in space.ok("wait", **selected, condition="Synced=False")["resources"]] == [
        status
    ] * 2
    fields = {"status.count": "3", "status.conditions[0].type": "Synced", "metadata.labels['a.b/c']": "x"}
    space.ok("wait", **selected, fields=fields, wait_timeout=0)
    assert "status.count is 3, not 4" in space.fails("wait", **selected, fields={"status.count": 4}, wait_timeout=0)
    soon(lambda: space.send("DELETE", "gadgets"))
    assert space.ok("wait", **selected, state="absent")["resources"] == []


def test_a_dry_run_does_not_wait(space):
    assert space.ok("wait", **DEPLOYMENT, check=True)["skipped"]
    assert space.ok("create_apps_v1_namespaced_deployment", name="a", spec=workload_spec(), wait=True, check=True)[
        "changed"
    ]


def test_an_unforeseen_error_still_reports_what_was_done(space, monkeypatch):
    def broken(*_):
        raise ArithmeticError("a value that may be secret")

    monkeypatch.setattr(goals, "is_terminating", broken)
    result = space.run("apply", definition=config_map("a"), wait=True)
    assert (result["failed"], result["changed"], result["objects"][0]["action"]) == (True, True, "created")
    assert re.search(r"internal error .*ArithmeticError.* goals\.py, line \d+", result["msg"])
    assert "may be secret" not in result["msg"]


def test_a_status_of_an_odd_shape_does_not_hide_the_write(space):
    definition = crd("Oddity")
    del definition["spec"]["versions"][0]["subresources"]
    odd = manifest(GADGET["api_version"], "Oddity", "a", status={"conditions": 3})
    result = space.run("apply", definition=[definition, odd], wait=True, wait_timeout=5)
    assert (result["changed"], [each["action"] for each in result["objects"]]) == (True, ["created"] * 2)


def test_a_kind_whose_crd_comes_late(space):
    group = f"{unique('g')}.example.com"
    late = {"api_version": f"{group}/v1", "kind": "Cog"}
    assert "Gave up waiting" in space.fails("wait", **late, name="a", wait_timeout=0)
    for module, arguments, key, nothing in (("read", {"name": "a"}, "resource", None), ("list", {}, "resources", [])):
        result = space.ok(f"{module}_custom_object", **late, **arguments, missing_ok=True)
        assert (result[key], "its CRD" in result["warnings"][0]) == (nothing, True)
    soon(lambda: space.ok("apply", definition=[crd("Cog", group), manifest(f"{group}/v1", "Cog", "a", spec={"n": 1})]))
    assert space.ok("wait", **late, name="a", fields={"spec.n": 1}, wait_timeout=30)["resource"]["spec"] == {"n": 1}
    soon(lambda: space.send("DELETE", f"{CRDS}/cogs.{group}"))
    space.ok("wait", **late, name="a", state="absent", wait_timeout=30)


def test_a_condition_of_a_terminating_object_does_not_count(space):
    gadget(space, finalizers=["a.b/c"])
    space.patch("gadgets/a/status", status=READY)
    space.send("DELETE", "gadgets/a")
    assert "being deleted" in space.fails("wait", **GADGET, name="a", condition="Ready", wait_timeout=0)


def test_a_field_inside_something_missing_is_not_zero(space):
    space.add("pods", "a", spec=pod_spec())
    exit_code = {"status.containerStatuses[0].state.terminated.exitCode": 0}
    assert "is null" in space.fails("wait", api_version="v1", kind="Pod", name="a", fields=exit_code, wait_timeout=0)


def test_a_missing_field_is_zero_only_if_the_schema_knows_it(space):
    space.add("deployments", "a", spec=workload_spec())
    at_once = {**DEPLOYMENT, "wait_timeout": 0}
    assert "is null" in space.fails("wait", **at_once, fields={"status.unavailableReplicas": 0})
    space.patch("deployments/a/status", status={"observedGeneration": 1})
    space.ok("wait", **at_once, fields={"status.unavailableReplicas": 0, "spec.paused": False})
    assert "has no field unavailabel" in space.fails("wait", **at_once, fields={"status.unavailabel": 0})
    space.add("dials", "a", apiVersion=DIAL["api_version"], kind="Dial", spec={})
    space.patch("dials/a/status", status={"n": 1})
    assert "is null" in space.fails("wait", **DIAL, name="a", fields={"status.typo": False}, wait_timeout=0)
