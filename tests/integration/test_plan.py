"""A dry run sees what the run's earlier dry runs would have done."""

import pytest

from tests.support.ansible import task
from tests.support.objects import DIAL_SPEC, config_map, crd, job_spec, manifest, pod_spec, workload_spec
from tests.support.plays import planned_and_real
from tests.support.space import Space, unique

CONFIG_MAP, DEPLOYMENT = "{}_core_v1_namespaced_config_map".format, "{}_apps_v1_namespaced_deployment".format
NAMESPACE = "{}_core_v1_namespace".format


@pytest.fixture
def plan(space, tmp_path):
    """A space whose tasks are the dry runs of one playbook run."""
    planning = Space(space.cluster)
    planning.connection.update(check=True, run_folder=tmp_path)
    return planning


def agree(space, tmp_path, *tasks):
    planned, real = planned_and_real(space, tmp_path, tasks)
    assert planned == real
    return [each["outcome"] for each in real]


def test_a_first_installation(space, tmp_path):
    here = {"namespace": unique("fresh")}
    web = {**here, "name": "web"}
    image = {
        "template": {"spec": {"containers": [{"name": "main", "image": "web:2"}, {"name": "side", "image": "side"}]}}
    }
    outcomes = agree(
        space,
        tmp_path,
        (NAMESPACE("create"), {"name": here["namespace"]}),
        (DEPLOYMENT("create"), {**web, "spec": workload_spec()}),
        (DEPLOYMENT("create"), {**web, "spec": workload_spec()}),
        (DEPLOYMENT("patch"), {**web, "spec": image}),
        (DEPLOYMENT("replace") + "_scale", {**web, "spec": {"replicas": "3"}}),
        (DEPLOYMENT("patch") + "_status", {**web, "status": {"replicas": 3}}),
        ("k8s_scale", {**web, "kind": "deploy", "replicas": 3}),
        ("rollout", {**web, "kind": "Deployment", "action": "pause"}),
        ("k8s", {**web, "kind": "Deployment", "definition": {"metadata": {"labels": {"a": "b"}}}}),
        ("k8s_info", {**here, "kind": "Deployment", "label_selectors": ["a in (b)"]}),
        (DEPLOYMENT("patch"), {**web, "spec": {"replicas": -1}}),
        (DEPLOYMENT("patch"), {**web, "spec": workload_spec(app="other")}),
        (DEPLOYMENT("patch"), {**here, "name": "typo", "spec": image}),
        (DEPLOYMENT("delete"), web),
        (DEPLOYMENT("read"), web),
    )
    assert (
        " ".join(outcomes)
        == "changed changed ok changed changed changed ok changed changed ok failed failed failed changed failed"
    )


def test_a_crd_that_is_only_planned(space, tmp_path):
    group = f"{unique('planned')}.example.com"
    spec = {
        **DIAL_SPEC,
        "required": ["label"],
        "properties": {**DIAL_SPEC["properties"], "mode": {"type": "string", "enum": ["a", "b"], "default": "a"}},
    }
    scale = {"specReplicasPath": ".spec.replicas", "statusReplicasPath": ".status.replicas"}
    definition = crd("Knob", group, {"type": "object", "properties": {"spec": spec}}, scale=scale)
    knob = {"api_version": f"{group}/v1", "kind": "Knob"}
    applied = manifest(f"{group}/v1", "Knob", "a", spec={"label": "x", "replicas": "1"})
    outcomes = agree(
        space,
        tmp_path,
        ("create_custom_object", {**knob, "name": "early", "spec": {"label": "x"}}),
        ("apply", {"definition": [definition, applied]}),
        ("apply", {"definition": applied}),
        ("patch_custom_object", {**knob, "name": "a", "subresource": "scale", "spec": {"replicas": 2}}),
        ("k8s", {"kind": "knobs", "name": "b", "definition": {"spec": {"label": "y", "steps": [{"lit": True}]}}}),
        ("k8s", {**knob, "name": "b", "definition": {"spec": {"steps": []}}}),
        *(
            ("create_custom_object", {**knob, "name": "bad", "spec": bad})
            for bad in ({}, {"label": "x", "mode": "c"}, {"label": "x", "oops": 1})
        ),
        ("list_custom_object", knob),
        ("apply", {"definition": definition, "state": "absent", "wait": True, "diff": False}),
        ("delete_custom_object", {**knob, "name": "a"}),
    )
    assert " ".join(outcomes) == "failed changed ok changed changed changed failed failed failed ok changed ok"


def test_an_object_that_is_made_anew_or_held_by_a_finalizer(space, tmp_path):
    space.add("jobs", "migrate", spec=job_spec())
    space.add("configmaps", "held", {"finalizers": ["example.com/hold"]})
    job, held = "{}_batch_v1_namespaced_job".format, {"name": "held"}
    planned, real = planned_and_real(
        space,
        tmp_path,
        [
            (job("delete"), {"name": "migrate"}),
            (job("create"), {"name": "migrate", "spec": job_spec(image="web:2")}),
            (job("patch"), {"name": "migrate", "metadata": {"labels": {"a": "b"}}}),
            (job("patch"), {"name": "migrate", "spec": job_spec(image="web:3")}),
            (CONFIG_MAP("delete"), held),
            (CONFIG_MAP("delete"), held),
            (CONFIG_MAP("patch"), {**held, "body": [{"op": "remove", "path": "/metadata/finalizers"}]}),
            (CONFIG_MAP("create"), held),
        ],
    )
    expected = ["changed", "changed", "changed", "failed", "changed", "ok", "changed", "changed"]
    assert [each["outcome"] for each in planned] == [each["outcome"] for each in real] == expected


def test_a_service_keeps_its_made_up_addresses(plan):
    service = "{}_core_v1_namespaced_service".format
    plan.ok(service("create"), name="web", spec={"type": "NodePort", "ports": [{"port": 80}]})
    assert plan.ok(service("read"), name="web")["resource"]["spec"]["clusterIP"]
    assert plan.changes(service("replace"), name="web", spec={"type": "NodePort", "ports": [{"port": 80}]}) == [
        False,
        False,
    ]
    (diff,) = plan.ok(service("patch"), name="web", spec={"selector": {"a": "b"}}, diff=True)["diff"]
    assert diff["after"].replace("  selector:\n    a: b\n", "") == diff["before"]


def test_a_set_is_pruned_in_the_plan(plan):
    plan.ok("apply", definition=[config_map("a"), config_map("b")], apply_set="shop")
    removed = plan.ok("apply", apply_set="shop", state="absent")
    assert [each["action"] for each in removed["objects"]] == ["deleted", "deleted"]
    assert plan.ok(CONFIG_MAP("list"))["resources"] == []


def test_a_namespace_takes_its_objects_with_it(plan):
    plan.add("configmaps", "real")
    plan.ok(CONFIG_MAP("create"), name="planned")
    plan.ok(NAMESPACE("delete"), name=plan.name)
    assert "not found" in plan.fails(CONFIG_MAP("create"), name="late")
    plan.ok(NAMESPACE("create"), name=plan.name)
    everywhere = plan.ok("list_core_v1_config_map_for_all_namespaces", field_selector={"metadata.namespace": plan.name})
    assert everywhere["resources"] == []
    assert plan.ok("patch_core_v1_namespaced_service_account", name="default", image_pull_secrets=[{"name": "a"}])[
        "changed"
    ]


def test_what_nothing_creates_is_a_mistake_until_a_task_is_left_out(plan):
    nowhere, pod = {"namespace": "nowhere", "name": "a"}, {"name": "a", "spec": pod_spec(serviceAccountName="robot")}
    assert "not found" in plan.fails(CONFIG_MAP("create"), **nowhere)
    assert "robot" in plan.fails("create_core_v1_namespaced_pod", **pod)
    plan.ok("create_core_v1_namespaced_service_account", name="robot")
    assert "could not validate" in plan.ok("create_core_v1_namespaced_pod", **pod)["warnings"][0]
    thing = {"api_version": "operator.example.com/v1", "kind": "Thing", "name": "a"}
    assert "does not serve" in plan.fails("create_custom_object", **thing)
    plan.ok("wait", **thing)
    for result in (plan.ok("create_custom_object", **thing), plan.ok(CONFIG_MAP("create"), **nowhere)):
        assert (result["changed"], bool(result["warnings"])) == (True, True)


def test_what_cannot_be_known_is_a_change_with_a_warning(plan, tmp_path):
    plan.ok("create_core_v1_namespaced_pod", name="a", spec=pod_spec())
    plan.ok(DEPLOYMENT("create"), name="web", spec=workload_spec())
    for result in (
        plan.ok("pod_copy", name="a", direction="to_pod", src=str(tmp_path), dest=str(tmp_path)),
        plan.ok("k8s_cp", namespace=plan.name, pod="a", content="x", remote_path=str(tmp_path / "x")),
        plan.ok("rollout", kind="Deployment", name="web", action="undo"),
    ):
        assert (result["changed"], "not known" in result["warnings"][0]) == (True, True)
    assert plan.ok("read_core_v1_namespaced_pod_log", name="a")["lines"] == []
    assert plan.ok("k8s_log", kind="Deployment", name="web")["log"] == ""
    assert plan.ok("k8s_info", kind="Deployment", name="web", wait=True)["resources"]


def test_a_planned_namespaces_pod_security_cannot_be_checked(plan):
    labels = {"pod-security.kubernetes.io/enforce": "restricted"}
    plan.ok(NAMESPACE("create"), name=(fresh := unique("fresh")), metadata={"labels": labels})
    plan.cluster.request("POST", "/api/v1/namespaces/default/serviceaccounts", {"metadata": {"name": "default"}})
    assert (
        "Pod Security"
        in plan.ok("create_core_v1_namespaced_pod", namespace=fresh, name="a", spec=pod_spec())["warnings"][0]
    )


def test_the_plan_gives_no_rights(plan):
    plan.ok(CONFIG_MAP("create"), name="a")
    assert "cannot get" in plan.fails(CONFIG_MAP("read"), name="a", **plan.user(("get", "secrets")))
    reader = plan.user(("get", "configmaps"))
    assert "cannot" in plan.fails(CONFIG_MAP("patch"), name="a", data={"a": "1"}, **reader)
    assert "cannot" in plan.fails(CONFIG_MAP("delete"), name="a", **reader)
    plan.ok(NAMESPACE("create"), name=(fresh := unique("fresh")))
    assert "cannot create" in plan.fails(CONFIG_MAP("create"), namespace=fresh, name="a", **reader)


def test_a_real_task_sees_the_real_cluster_and_overtakes_the_plan(plan, gateway):
    plan.ok(CONFIG_MAP("create"), name="a", data={"by": "plan"})
    assert plan.ok(CONFIG_MAP("list"), check=False)["resources"] == []
    assert plan.ok(CONFIG_MAP("list"), kube_api=gateway.url)["resources"] == []
    plan.ok(CONFIG_MAP("create"), name="a", data={"by": "real"}, check=False)
    assert (
        plan.ok(CONFIG_MAP("read"), name="a")["resource"]
        == plan.ok(CONFIG_MAP("read"), name="a", check=False)["resource"]
    )


def test_a_play_on_several_hosts_with_the_lookup(space, either_way, tmp_path):
    here = {"namespace": unique("fresh")}
    hosts = tmp_path / "hosts"
    hosts.write_text(
        "".join(
            f"host{number} ansible_connection=local ansible_python_interpreter={{{{ansible_playbook_python}}}}\n"
            for number in range(4)
        )
    )
    found = f"lookup('kube.api.k8s', kind='cm', namespace='{here['namespace']}', resource_name='a').data | length == 4"
    run = either_way(space).play(
        [
            task(NAMESPACE("create"), {"name": here["namespace"]}),
            task(
                "k8s",
                {
                    **here,
                    "kind": "ConfigMap",
                    "name": "a",
                    "definition": {"data": "{{ {inventory_hostname: 'here'} }}"},
                },
            ),
            {"ansible.builtin.assert": {"that": found}},
        ],
        *("--check", "-i", hosts),
        hosts="all",
    )
    assert (sorted(run.changes[:4]), run.changes[4:8]) == ([False, False, False, True], [True] * 4)
    assert space.get(f"/api/v1/namespaces/{here['namespace']}") is None
    assert list(tmp_path.rglob("kube.api-plan-*")) == []


def test_a_field_selector_sees_what_the_server_leaves_out_or_derives(plan, space):
    name = unique("selected")
    about = {"kind": "Pod", "name": name, "namespace": space.name}
    no_replicas = {**workload_spec(replicas=0), "selector": {"app": "web"}}
    cases = [
        ("core_v1_node", {}, "spec.unschedulable", "false"),
        ("core_v1_namespaced_pod", {"spec": pod_spec()}, "spec.hostNetwork", "false"),
        ("batch_v1_namespaced_job", {"spec": job_spec()}, "status.successful", "0"),
        ("core_v1_namespaced_replication_controller", {"spec": no_replicas}, "status.replicas", "0"),
        ("core_v1_namespaced_event", {"involved_object": about, "source": {"component": "a"}}, "source", "a"),
    ]
    for kind, fields, field, value in cases:
        # The real server goes second, and shows that the expectation is right.
        for run in (plan, space):
            here = {"namespace": space.name} if "namespaced" in kind else {}
            run.ok(f"create_{kind}", name=name, **here, **fields)
            selectors = (f"metadata.name={name},{field}{operator}{value}" for operator in ("=", "!="))
            found = [len(run.ok(f"list_{kind}", field_selector=each, **here)["resources"]) for each in selectors]
            run.ok(f"delete_{kind}", name=name)
            assert found == [1, 0], field


def test_a_planned_apply_has_the_conflicts_of_a_real_one(space, tmp_path):
    def applying(manager, value):
        return "apply", {"definition": config_map("a", k=value), "field_manager": manager}

    assert agree(space, tmp_path, applying("one", "1"), applying("two", "2")) == ["changed", "failed"]


def test_a_planned_write_heeds_a_precondition(space, tmp_path):
    stale = {"resourceVersion": space.add("configmaps", "a")["metadata"]["resourceVersion"]}
    patches = [(CONFIG_MAP("patch"), {"name": "a", "metadata": stale, "data": {"k": value}}) for value in "12"]
    assert agree(space, tmp_path, *patches) == ["changed", "failed"]


def test_the_plan_gives_no_rights_over_a_collection(plan):
    plan.ok(CONFIG_MAP("create"), name="a")
    assert "cannot list" in plan.fails(CONFIG_MAP("list"), **plan.user(("get", "configmaps")))
    lister = plan.user(("list", "configmaps"))
    message = plan.fails("delete_core_v1_collection_namespaced_config_map", delete_all=True, **lister)
    assert "cannot deletecollection" in message


def test_a_dry_run_of_a_deletion_needs_no_right_to_read(plan):
    plan.add("configmaps", "a")
    assert plan.ok(CONFIG_MAP("delete"), name="a", **plan.user(("delete", "configmaps")))["changed"]
    assert plan.names("configmaps") == ["a"]


def test_an_object_of_a_planned_kind_needs_no_right_to_read_its_namespace(plan):
    plan.ok("apply", definition=crd("Cog", group := f"{unique('planned')}.example.com"))
    assert plan.ok("apply", definition=manifest(f"{group}/v1", "Cog", "a"), **plan.user(("get patch create", "cogs")))[
        "changed"
    ]


def test_a_planned_object_is_created_by_a_user_who_may_not_read(plan):
    plan.add("configmaps", "a")
    plan.ok(CONFIG_MAP("delete"), name="a")
    assert plan.ok(CONFIG_MAP("create"), name="a", **plan.user(("create", "configmaps")))["changed"]
