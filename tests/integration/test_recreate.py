"""Changes that the server refuses as immutable, with and without `recreate`."""

import json

import pytest

from tests.support.ansible import task
from tests.support.gateway import answer, first, then
from tests.support.objects import CRDS, config_map, crd, job_spec, manifest, pod_spec, workload_spec
from tests.support.space import eventually, unique

RBAC = "rbac.authorization.k8s.io/v1"
CLAIM = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}


def job(image, **more):
    return manifest("batch/v1", "Job", "a", spec={**job_spec(image=image), **more})


def service(name="a", **spec):
    return manifest("v1", "Service", name, spec={"ports": [{"port": 80}], **spec})


def uid(space, where):
    return space.get(where)["metadata"]["uid"]


def action(result):
    (only,) = result["objects"]
    return only["action"]


def versions(api_version, kind, make):
    return [manifest(api_version, kind, "recreated", **make(value)) for value in ("one", "two")]


CHANGES = {
    "jobs": ("spec.template", versions("batch/v1", "Job", lambda v: {"spec": job_spec(image=v)})),
    "deployments": ("spec.selector", versions("apps/v1", "Deployment", lambda v: {"spec": workload_spec(v)})),
    "rolebindings": (
        "roleRef",
        versions(RBAC, "RoleBinding", lambda v: {"roleRef": {"kind": "ClusterRole", "name": v}}),
    ),
    "services": ("spec.clusterIP", [service("recreated"), service("recreated", clusterIP="None")]),
    "configmaps": ("data", versions("v1", "ConfigMap", lambda v: {"immutable": True, "data": {"a": v}})),
    "secrets": ("data", versions("v1", "Secret", lambda v: {"immutable": True, "stringData": {"a": v}})),
    "pods": ("spec", versions("v1", "Pod", lambda v: {"spec": pod_spec(hostname=v)})),
    "/apis/storage.k8s.io/v1/storageclasses": (
        "provisioner",
        versions("storage.k8s.io/v1", "StorageClass", lambda v: {"provisioner": v}),
    ),
}


@pytest.mark.parametrize("plural", CHANGES)
def test_each_sort_of_immutable_change(space, plural):
    (field, (old, new)), where = CHANGES[plural], f"{plural}/recreated"
    assert not space.cluster.kubectl("apply", "-n", space.name, "-f-", stdin=json.dumps(old)).returncode
    before = space.get(where)

    refused = space.run("apply", definition=new)
    assert f": {field}" in refused["msg"]
    assert "set recreate: true" in refused["msg"]
    assert len(refused["msg"]) < 600
    assert len(json.dumps(refused["status"])) < 600

    planned = space.ok("apply", definition=new, recreate=True, check=True, diff=True)
    assert (action(planned), len(planned["diff"]), space.get(where)) == ("recreated", 1, before)

    done = space.ok("apply", definition=new, recreate=True, diff=True)
    assert (action(done), done["changed"], len(done["diff"])) == ("recreated", True, 1)
    assert "(recreated)" in done["diff"][0]["after_header"]
    assert uid(space, where) != before["metadata"]["uid"]
    assert action(space.ok("apply", definition=new, recreate=True)) == "unchanged"
    space.send("DELETE", where)


def test_in_a_play(space, either_way):
    space.ok("apply", definition=job("one"))
    before = uid(space, "jobs/a")
    tasks = [task("apply", {"definition": job("two"), "namespace": space.name, "recreate": True})] * 2
    planned = either_way(space).play(tasks, "--check", "--diff")
    assert (planned.changes, uid(space, "jobs/a")) == ([True, False], before)
    assert [action(each) for each in either_way(space).play(tasks).results] == ["recreated", "unchanged"]
    assert uid(space, "jobs/a") != before


def test_the_error_is_short_in_other_modules_and_on_an_old_server(both):
    both.add("jobs", "a", spec=job_spec())
    message = both.fails("patch_batch_v1_namespaced_job", name="a", spec=job_spec(image="other"))
    assert message == f"Could not patch Job {both.name}/a: spec.template: field is immutable (422 Invalid)."


def test_a_value_that_says_immutable_is_only_invalid(space):
    space.ok("apply", definition=config_map("a"))
    assert "recreate" not in space.fails("apply", definition=config_map("a", {"labels": {"a": "is immutable"}}))
    space.ok("apply", definition=service())
    assert "recreate" not in space.fails("apply", definition=service(externalIPs=["is immutable"]))


@pytest.mark.parametrize("message", [{}, {"message": "Value is immutable"}, {"message": "size cannot be changed"}])
def test_a_rule_of_a_crd(space, message):
    group = f"{unique('g')}.example.com"
    size = {"type": "integer", "x-kubernetes-validations": [{"rule": "self == oldSelf", **message}]}
    schema = {"type": "object", "properties": {"spec": {"type": "object", "properties": {"size": size}}}}
    old, new = (manifest(f"{group}/v1", "Cog", "a", spec={"size": size}) for size in (1, "2"))
    space.ok("apply", definition=[crd("Cog", group, schema), old])
    assert action(space.ok("apply", definition=new, recreate=True)) == "recreated"
    assert space.get(f"/apis/{group}/v1/namespaces/{space.name}/cogs/a")["spec"] == {"size": 2}
    space.send("DELETE", f"{CRDS}/cogs.{group}")


def test_an_object_that_is_only_planned(space, tmp_path):
    def plan(image, **options):
        return space.run("apply", definition=job(image), check=True, run_folder=tmp_path, **options)

    assert action(plan("one")) == "created"
    assert "set recreate: true" in plan("two")["msg"]
    assert [action(plan("two", recreate=True)) for _ in range(2)] == ["recreated", "unchanged"]
    assert space.names("jobs") == []


@pytest.mark.parametrize("check", [True, False])
def test_an_invalid_successor_deletes_nothing(space, check):
    space.ok("apply", definition=job("one"))
    before = space.get("jobs/a")
    result = space.run("apply", definition=job("two", parallelism=-1), recreate=True, check=check)
    assert "spec.parallelism" in result["msg"]
    assert (result["changed"], space.get("jobs/a")) == (False, before)


def test_nothing_is_deleted_without_the_right_to_create(space):
    space.ok("apply", definition=job("one"))
    before, user = space.get("jobs/a"), space.user(("get list watch patch delete", "jobs"))
    assert "cannot create" in space.fails("apply", definition=job("two"), recreate=True, **user)
    assert space.get("jobs/a") == before


def test_what_is_never_recreated(space):
    claim = manifest("v1", "PersistentVolumeClaim", "a", spec=CLAIM)
    space.ok("apply", definition=[claim, job("one")])
    space.add("secrets", "a", data={"a": "YQ=="})
    places = ("persistentvolumeclaims/a", "secrets/a", "jobs/a")
    before = list(map(space.get, places))
    wider = {**claim, "spec": {**CLAIM, "accessModes": ["ReadWriteMany"]}}
    assert "may hold data" in space.fails("apply", definition=wider, recreate=True)
    only_a_type = manifest("v1", "Secret", "a", type="example.com/other")
    assert "has no content" in space.fails("apply", definition=only_a_type, recreate=True, force=True)
    space.fails("apply", definition=manifest("batch/v1", "Job", "a", {"labels": {"a": "b"}}), recreate=True)
    assert "cannot recreate" in space.fails("apply", definition=job("two"), recreate=True, field_manager="part")
    assert list(map(space.get, places)) == before


@pytest.mark.parametrize("applied_before", [False, True])
def test_another_owners_value_needs_force(space, applied_before):
    if applied_before:
        space.cluster.kubectl("apply", "-n", space.name, "-f-", stdin=json.dumps(config_map("a", a="0")))
        space.patch("configmaps/a", immutable=True, data={"a": "theirs"})
    else:
        space.add("configmaps", "a", immutable=True, data={"a": "theirs"})
    assert "belongs to python-requests" in space.fails("apply", definition=config_map("a"), recreate=True)
    assert space.get("configmaps/a")["data"] == {"a": "theirs"}
    assert action(space.ok("apply", definition=config_map("a"), recreate=True, force=True)) == "recreated"


def test_a_service_keeps_its_own_port_and_takes_no_other_services_address(space):
    old, other = (space.add("services", name, spec=service(type="NodePort")["spec"])["spec"] for name in "ab")
    spare = space.add("services", "c", spec=service()["spec"])["spec"]["clusterIP"]
    space.send("DELETE", "services/c")
    before = uid(space, "services/a")

    def moved(address, ports):
        return {"definition": service(type="NodePort", clusterIP=address, ports=ports), "recreate": True, "force": True}

    assert "already allocated" in space.fails("apply", **moved(spare, other["ports"]))
    assert "already allocated" in space.fails("apply", **moved(other["clusterIP"], old["ports"]))
    assert uid(space, "services/a") == before
    for check in (True, False):
        assert action(space.ok("apply", check=check, **moved(spare, old["ports"]))) == "recreated"
    stored = space.get("services/a")["spec"]
    assert (stored["clusterIP"], stored["ports"]) == (spare, old["ports"])


def test_a_failure_after_the_deletion_says_so(space, gateway):
    space.ok("apply", definition=job("one"))
    refusal = answer(403, json.dumps({"kind": "Status", "message": "not today"}))
    gateway.inject("DELETE", first(lambda: gateway.inject("PATCH", refusal)))
    result = space.run("apply", definition=job("two"), recreate=True, kube_api=gateway.url)
    assert "was deleted, but recreating it failed" in result["msg"]
    assert (result["changed"], action(result), space.get("jobs/a")) == (True, "deleted", None)


@pytest.mark.parametrize(("method", "moment"), [("PATCH", then), ("DELETE", first)])
def test_a_successor_is_not_deleted(space, gateway, method, moment):
    def replace_it():
        space.send("DELETE", "jobs/a", {"propagationPolicy": "Background"})
        space.add("jobs", "a", {"labels": {"made": "meanwhile"}}, spec=job_spec(image="three"))

    space.ok("apply", definition=job("one"))
    gateway.inject(method, moment(replace_it))
    result = space.run("apply", definition=job("two"), recreate=True, force=True, kube_api=gateway.url)
    assert (result["failed"], result["changed"]) == (True, False)
    assert space.get("jobs/a")["metadata"]["labels"] == {"made": "meanwhile"}


def test_it_waits_for_the_old_one_to_go(space, gateway):
    space.ok("apply", definition=job("one"), apply_set="jobs")
    space.patch("jobs/a", metadata={"finalizers": ["example.com/hold"]})
    options = {"definition": job("two"), "recreate": True, "apply_set": "jobs"}
    assert action(space.ok("apply", check=True, **options)) == "recreated"
    result = space.run("apply", wait_timeout=1, **options)
    assert (result["changed"], "example.com/hold" in result["msg"]) == (True, True)

    gateway.inject("GET", first(lambda: space.patch("jobs/a", metadata={"finalizers": None})), path="watch=")
    assert action(space.ok("apply", kube_api=gateway.url, **options)) == "recreated"
    assert space.get("jobs/a")["metadata"]["annotations"]["kube.api/apply-set"] == f"{space.name}/jobs"


def test_a_stateful_set_keeps_its_pods_and_claims(live):
    def database(policy, replicas=2):
        spec = {
            **workload_spec(replicas=replicas),
            "podManagementPolicy": policy,
            "volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": CLAIM}],
            "persistentVolumeClaimRetentionPolicy": {"whenDeleted": "Delete"},
        }
        return manifest("apps/v1", "StatefulSet", "db", spec=spec)

    def owners():
        kept = [*live.get("pods")["items"], *live.get("persistentvolumeclaims")["items"]]
        return {each["metadata"]["uid"]: each["metadata"].get("ownerReferences", [{}])[0].get("uid") for each in kept}

    live.ok("apply", definition=database("Parallel"))
    eventually(lambda: list(owners().values()) == [uid(live, "statefulsets/db")] * 4)
    before = owners()
    assert action(live.ok("apply", definition=database("OrderedReady", None), recreate=True)) == "recreated"
    assert live.get("statefulsets/db")["spec"]["replicas"] == 2
    eventually(lambda: uid(live, "statefulsets/db") in owners().values())
    assert owners().keys() == before.keys()
    assert not any("deletionTimestamp" in each["metadata"] for each in live.get("persistentvolumeclaims")["items"])


def build_secret(user):
    return manifest("v1", "Secret", "a", type=f"example.com/{user}", immutable=True, stringData={"user": user})


@pytest.mark.parametrize("options", [{}, {"field_manager": "passwords"}])
def test_generated_keys_are_kept(space, tmp_path, options):
    generate = {"name": "a", "generate": ["password"], **options}
    space.ok("apply", definition={**build_secret("one"), "immutable": False})
    space.ok("secret", **generate)
    password = space.get("secrets/a")["data"]["password"]
    for user, check in (("two", True), ("two", False), ("three", False)):
        run = {"check": check, "run_folder": tmp_path if check else None}
        results = [space.ok("apply", definition=build_secret(user), recreate=True, **run) for _ in range(2)]
        assert list(map(action, results)) == ["recreated", "unchanged"]
        assert not space.ok("secret", **generate, **run)["changed"]
        assert space.get("secrets/a")["data"]["password"] == password


def test_key_that_only_looks_generated_is_dropped_with_the_manifest(space):
    space.ok("apply", definition={**build_secret("one"), "stringData": {"user": "one", "token": "a" * 32}})
    space.ok("apply", definition=build_secret("two"), recreate=True)
    assert list(space.get("secrets/a")["data"]) == ["user"]


def test_secret_with_generated_keys_and_a_finalizer_is_not_recreated(space):
    space.ok("secret", name="a", generate=["password"])
    before = space.patch("secrets/a", metadata={"finalizers": ["example.com/hold"]})
    assert "generated keys" in space.fails("apply", definition=build_secret("two"), recreate=True, wait_timeout=1)
    assert space.get("secrets/a") == before


def test_admission_policy_that_enforces_immutability(space):
    rules = {
        "message": {"message": "data.message is immutable"},
        "forbidden": {"message": "it cannot be changed", "reason": "Forbidden"},
        "expression": {},
        "freeze": {"message": "no updates during the release freeze"},
    }
    name, api = f"immutable-{space.name}", "/apis/admissionregistration.k8s.io/v1"
    constraints = {
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": space.name}},
        "resourceRules": [
            {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["UPDATE"], "resources": ["configmaps", "secrets"]}
        ],
    }
    validations = [{"expression": f"object.data.{key} == oldObject.data.{key}", **rule} for key, rule in rules.items()]
    space.add(
        f"{api}/validatingadmissionpolicies", name, spec={"matchConstraints": constraints, "validations": validations}
    )
    space.add(
        f"{api}/validatingadmissionpolicybindings", name, spec={"policyName": name, "validationActions": ["Deny"]}
    )
    data = dict.fromkeys(rules, "b2xk")
    space.ok("apply", definition=[manifest("v1", kind, "a", data=data) for kind in ("ConfigMap", "Secret")])
    probe = space.path("configmaps/a?dryRun=All")
    eventually(lambda: not space.cluster.request("PATCH", probe, {"data": {"freeze": "bmV3"}}).ok)

    for kind in ("ConfigMap", "Secret"):
        path, changed = f"{kind.lower()}s/a", dict(data)
        for key in ("message", "forbidden", "expression"):
            changed[key] = "bmV3"
            definition = manifest("v1", kind, "a", data=changed)
            assert "set recreate: true" in space.fails("apply", definition=definition)
            for check in (True, False):
                assert action(space.ok("apply", definition=definition, recreate=True, check=check)) == "recreated"
        before = space.get(path)
        space.fails("apply", definition=manifest("v1", kind, "a", data=changed | {"freeze": "bmV3"}), recreate=True)
        assert (space.get(path), before["data"]) == (before, changed)
    for plural in ("validatingadmissionpolicybindings", "validatingadmissionpolicies"):
        space.send("DELETE", f"{api}/{plural}/{name}")
