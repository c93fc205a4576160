"""A plan fails exactly where the real run does."""

import pytest

from tests.support.objects import config_map, job_spec, manifest, pod_spec, workload_spec
from tests.support.plays import planned_and_real
from tests.support.space import unique

RBAC = "rbac.authorization.k8s.io/v1"


def apply(*arguments, options=None, **fields):
    return "apply", {"definition": manifest(*arguments, **fields), **(options or {})}


def outcomes(space, tmp_path, *tasks):
    planned, real = ([each["outcome"] for each in run] for run in planned_and_real(space, tmp_path, tasks))
    assert planned == real
    return " ".join(real)


def test_text_for_a_number_in_an_object_that_was_touched(space, tmp_path):
    space.add("deployments", "web", spec={**workload_spec(), "minReadySeconds": 3})
    changes = [{"metadata": {"labels": {"a": "b"}}}, *({"spec": {"minReadySeconds": text}} for text in ("3", "abc"))]
    tasks = [("patch_apps_v1_namespaced_deployment", {"name": "web", **change}) for change in changes]
    assert outcomes(space, tmp_path, *tasks) == "changed ok failed"


def test_a_role_for_others_gives_no_rights(space, tmp_path):
    user = space.user(("get create patch", "roles"))
    role, other = apply(RBAC, "Role", "a", rules=[], options=user), ("apply", {"definition": config_map("a"), **user})
    assert outcomes(space, tmp_path, role, other, ("k8s_info", {"kind": "Secret", **user})) == "changed failed failed"


def test_a_planned_binding_may_give_them(space, tmp_path):
    planning = {"check": True, "run_folder": tmp_path}
    reference = {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "cluster-admin"}
    space.ok(
        "apply",
        definition=manifest(RBAC, "RoleBinding", "a", roleRef=reference, subjects=[{"kind": "User", "name": "dave"}]),
        **planning,
    )
    assert space.ok("k8s", definition=config_map("a"), impersonate_user="dave", **planning)["warnings"]
    assert "cannot" in space.fails("k8s", definition=config_map("b"), impersonate_user="erin", **planning)


@pytest.mark.parametrize("exists", [False, True])
def test_a_service_changes_its_type(space, tmp_path, exists):
    ports = {"ports": [{"port": 80}]}
    if exists:
        space.ok("apply", definition=manifest("v1", "Service", "web", spec=ports))
    specs = [{"type": each, **ports} for each in ("LoadBalancer", "NodePort", "ClusterIP")]
    specs += [
        {"type": "ClusterIP", "clusterIP": "None", **ports},
        {"type": "ExternalName", "externalName": "localhost"},
    ]
    tasks = [apply("v1", "Service", "web", spec=spec) for spec in specs]
    assert outcomes(space, tmp_path, *tasks) == "changed changed changed failed changed"


def test_mistakes_in_a_planned_namespace(space, tmp_path):
    here = {"namespace": unique("fresh")}
    rename = [{"op": "replace", "path": "/metadata/name", "value": "b"}]
    assert (
        outcomes(
            space,
            tmp_path,
            ("create_core_v1_namespace", {"name": here["namespace"]}),
            ("config_map", {**here, "name": "a"}),
            ("patch_core_v1_namespaced_config_map", {**here, "name": "a", "body": rename}),
            *(("config_map", {**here, "name": name}) for name in ("app-", "a" * 50 + "_BAD", "-app")),
            apply("v1", "Pod", "a", here, spec=pod_spec(serviceAccountName="typo")),
        )
        == "changed changed failed failed failed failed failed"
    )


def test_a_port_that_is_taken_and_then_freed(space, tmp_path):
    port = space.add("services", "old", spec={"type": "NodePort", "ports": [{"port": 80}]})["spec"]["ports"][0][
        "nodePort"
    ]
    wanting = apply("v1", "Service", "new", spec={"type": "NodePort", "ports": [{"port": 80, "nodePort": port}]})
    unrelated, freeing = (
        apply("v1", "Service", "other", spec={"ports": [{"port": 80}]}),
        ("delete_core_v1_namespaced_service", {"name": "old"}),
    )
    assert outcomes(space, tmp_path, unrelated, wanting, freeing, wanting) == "changed failed changed changed"


def test_a_quota_that_a_planned_deletion_frees(space, tmp_path):
    planning, full = {"check": True, "run_folder": tmp_path}, {"secrets": "1"}
    space.add("secrets", "old")
    space.add("resourcequotas", "a", spec={"hard": full})
    space.patch("resourcequotas/a/status", status={"hard": full, "used": full})
    assert "quota" in space.fails("secret", name="new", **planning)
    space.ok("delete_core_v1_namespaced_secret", name="old", **planning)
    assert space.ok("secret", name="new", **planning)["warnings"]


def test_a_planned_secret_has_one_checksum_and_a_planned_job_a_true_diff(space, tmp_path):
    planning = {"check": True, "run_folder": tmp_path}
    assert len({space.ok("secret", name="a", generate="key", **planning)["checksum"] for _ in range(2)}) == 1
    space.ok("apply", definition=manifest("batch/v1", "Job", "a", spec=job_spec()), **planning)
    (diff,) = space.ok(
        "apply",
        definition=manifest("batch/v1", "Job", "a", spec={**job_spec(), "parallelism": 2}),
        diff=True,
        **planning,
    )["diff"]
    assert diff["after"].replace("parallelism: 2", "parallelism: 1") == diff["before"]
