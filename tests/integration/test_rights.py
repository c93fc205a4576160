"""What a task does for a user who lacks one of the rights that it would use."""

import pytest

from tests.support.gateway import after_effect, first, relay, reset
from tests.support.objects import GADGET, config_map, pod_spec


@pytest.mark.parametrize(
    ("module", "arguments"),
    [
        ("config_map", {"data": {"k": "v"}}),
        ("secret", {"generate": ["password"]}),
        ("lease", {"holder": "us"}),
        ("lease", {"holder": "us", "state": "released"}),
        ("k8s", {"definition": config_map("a")}),
        ("k8s", {"definition": config_map("a"), "apply": True}),
    ],
)
def test_a_write_that_depends_on_the_object_needs_the_right_to_read_it(gated, gateway, module, arguments):
    writer = gated.user(("create patch update", "configmaps secrets leases"))
    assert "cannot get" in gated.fails(module, name="a", **arguments, **writer)
    assert {seen.method for seen in gateway.seen} == {"GET"}


def test_create_names_the_difference_without_the_right_to_patch(space):
    space.add("configmaps", "a", data={"k": "old"})
    creator = space.user(("get create", "configmaps"))
    assert "differs in data.k" in space.fails(
        "create_core_v1_namespaced_config_map", name="a", data={"k": "new"}, **creator
    )


def test_the_right_to_read_a_subresource_is_enough_to_compare_it(space):
    space.add("pods", "a", spec=pod_spec())
    reporter = space.user(("get patch", "pods/status"))
    changes = space.changes("patch_core_v1_namespaced_pod_status", name="a", status={"reason": "Seen"}, **reporter)
    assert changes == [True, False]


def test_a_kind_that_is_deleted_one_by_one_needs_the_right_to_list(space):
    nobody = space.user(("get", "configmaps"))
    selection = {"api_version": "v1", "kind": "Namespace", "label_selector": "no-such=label"}
    assert "cannot list" in space.fails("delete_collection_custom_object", **selection, **nobody)


@pytest.mark.parametrize(
    ("method", "module"),
    [("DELETE", "delete_core_v1_namespaced_pod"), ("POST", "create_core_v1_namespaced_pod_eviction")],
)
def test_an_unread_object_is_not_deleted_again_after_a_lost_reply(gated, gateway, method, module):
    gated.add("pods", "a", spec=pod_spec())
    remover = gated.user(("delete create", "pods pods/eviction"))
    gateway.inject(method, after_effect(reset, lambda: gated.add("pods", "a", spec=pod_spec())))
    assert "may have taken effect" in gated.fails(module, name="a", **remover)
    assert gated.names("pods") == ["a"]


def test_an_unread_object_is_not_appended_to_again_after_a_lost_reply(gated, gateway):
    gated.add("gadgets", "a", apiVersion=GADGET["api_version"], kind="Gadget", spec={"list": []})
    patcher = gated.user(("patch", "gadgets"))
    gateway.inject("PATCH", after_effect(reset))
    steps = [{"op": "add", "path": "/spec/list/-", "value": 1}]
    assert "may have taken effect" in gated.fails("patch_custom_object", **GADGET, name="a", body=steps, **patcher)
    assert gated.get("gadgets/a")["spec"]["list"] == [1]


@pytest.mark.parametrize(("module", "option"), [("pod_exec", "name"), ("k8s_exec", "pod")])
def test_a_command_needs_no_right_to_read_the_pod(space, module, option):
    space.add("pods", "a", spec=pod_spec())
    user = space.user(("get create", "pods/exec"))
    # The server gets as far as looking for the pod's node.
    assert "does not have a host" in space.fails(module, namespace=space.name, **{option: "a"}, command="true", **user)


def test_a_forbidden_watch_is_not_tried_again(gated, gateway):
    gated.add("configmaps", "a")
    lister = gated.user(("list", "configmaps"))
    gateway.inject("GET", relay, 3, path="configmaps")
    gateway.inject("GET", first(lambda: gated.patch("configmaps/a", data={"k": "v"})), path="configmaps")
    gated.ok("wait", api_version="v1", kind="ConfigMap", name="a", fields={"data.k": "v"}, **lister)
    assert sum("watch=true" in seen.path for seen in gateway.seen) == 1
