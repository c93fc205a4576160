"""When a wait gives up early, and when a failure is not final."""

import pytest

from tests.support.gateway import Gateway, first
from tests.support.objects import GADGET, job_spec, manifest, pod_spec, workload_spec
from tests.support.space import eventually
from tests.support.waits import DEPLOYMENT, READY, gadget, soon

JOB = {"api_version": "batch/v1", "kind": "Job", "name": "a"}


def test_a_timeout_gives_the_pods_reasons(live, node):
    for name, spec, reason in (
        (
            "a",
            workload_spec("a", node=node.name, image="missing"),
            "ImagePullBackOff: cannot pull example.invalid/missing",
        ),
        ("b", workload_spec("b", node="nowhere"), "Unschedulable"),
    ):
        result = live.run("create_apps_v1_namespaced_deployment", name=name, spec=spec, wait=True, wait_timeout=3)
        assert result["changed"]
        assert "0 of 1 pods are available" in result["msg"]
        assert reason in result["msg"]


def test_a_failed_job_or_stalled_rollout_does_not_wait_for_the_timeout(live, node):
    live.add("jobs", "a", spec=job_spec(node=node.name, image="failing"))
    live.add("deployments", "a", spec={**workload_spec(node=node.name, image="missing"), "progressDeadlineSeconds": 1})
    for arguments, reason in (
        (JOB, "BackoffLimitExceeded"),
        ({**JOB, "condition": "Complete"}, "exited with 1"),
        (DEPLOYMENT, "stalled"),
    ):
        message = live.fails("wait", **arguments, wait_timeout=60)
        assert "will not become ready" in message
        assert reason in message


@pytest.mark.parametrize("rescue", ["undo", "apply"])
def test_the_way_back_from_a_stalled_rollout(live, node, rescue):
    def version(image):
        spec = {**workload_spec(node=node.name, image=image), "progressDeadlineSeconds": 2}
        return {"definition": manifest("apps/v1", "Deployment", "a", spec=spec), "wait": True, "wait_timeout": 60}

    live.ok("apply", **version("web:1"))
    assert "stalled" in live.fails("apply", **version("missing"))
    if rescue == "undo":
        live.ok("rollout", kind="Deployment", name="a", action="undo", wait=True, wait_timeout=60)
    else:
        live.ok("apply", **version("web:1"))
    assert live.get("deployments/a")["status"]["replicas"] == 1


@pytest.mark.parametrize("image", ["web:1", "failing"])
@pytest.mark.parametrize("gone_before_the_wait", [False, True])
def test_a_job_that_is_removed_when_it_ends(live, node, image, gone_before_the_wait):
    documents = [
        manifest(
            "batch/v1", "Job", "quick", spec={**job_spec(node=node.name, image=image), "ttlSecondsAfterFinished": 0}
        ),
        manifest("batch/v1", "Job", "slower", spec={**job_spec(node=node.name), "completions": 2}),
    ]
    with Gateway(live.cluster) as gateway:
        if gone_before_the_wait:
            gateway.inject("GET", first(lambda: eventually(lambda: not live.get("jobs/quick"))), path="limit=")
        result = live.run("apply", definition=documents, wait=True, wait_timeout=30, kube_api=gateway.url)
    assert (result.get("warnings"), "BackoffLimitExceeded" in result.get("msg", "")) == (None, image == "failing")
    assert result.get("failed", False) == (image == "failing")


def test_an_evicted_pod_does_not_fail_a_wait_by_selector(space):
    selected = {"api_version": "v1", "kind": "Pod", "label_selector": "app=a", "wait_timeout": 0}
    for name, status in (("old", {"phase": "Failed", "reason": "Evicted"}), ("new", READY)):
        assert "none matches" in space.fails("wait", **selected)
        space.add("pods", name, {"labels": {"app": "a"}}, spec=pod_spec())
        space.patch(f"pods/{name}/status", status=status)
    for goal in ({}, {"condition": "Ready"}):
        assert [each["metadata"]["name"] for each in space.ok("wait", **selected, **goal)["resources"]] == ["new"]


def test_a_removed_job_whose_end_cannot_be_learnt_is_no_success(live, node):
    job = manifest(
        "batch/v1", "Job", "a", spec={**job_spec(node=node.name, image="failing"), "ttlSecondsAfterFinished": 0}
    )
    user = live.user(("get list create patch", "jobs"))
    with Gateway(live.cluster) as gateway:
        gateway.inject("GET", first(lambda: eventually(lambda: not live.get("jobs/a"))), path="limit=")
        assert "right to watch" in live.fails("apply", definition=job, wait=True, kube_api=gateway.url, **user)


@pytest.mark.parametrize("by_scale", [False, True])
def test_a_stall_from_before_the_write_is_not_final(space, by_scale):
    def report(generation, **status):
        space.patch("deployments/a/status", status={"observedGeneration": generation, **status})

    def deployment(replicas):
        return manifest("apps/v1", "Deployment", "a", spec=workload_spec(replicas=replicas))

    def recover():
        eventually(lambda: space.get("deployments/a")["spec"]["replicas"] == 0)
        report(2)
        soon(lambda: report(2, replicas=0, conditions=[]))

    space.ok("apply", definition=deployment(3))
    report(1, replicas=2, conditions=[{"type": "Progressing", "status": "False", "reason": "ProgressDeadlineExceeded"}])
    assert "will not become ready" in space.fails("apply", definition=deployment(3), wait=True)
    soon(recover)
    if by_scale:
        space.ok("replace_apps_v1_namespaced_deployment_scale", name="a", spec={"replicas": 0}, wait=True)
    else:
        space.ok("apply", definition=deployment(0), wait=True)


def test_a_failure_from_before_the_correction_is_not_final(space, gateway):
    def correct(size, *, answered_with):
        gateway.inject("GET", first(lambda: space.patch("gadgets/a/status", status=answered_with)), path="watch=true")
        waiting = {"wait": True, "wait_timeout": 20, "kube_api": gateway.url}
        return space.run("patch_custom_object", **GADGET, name="a", spec={"size": size}, **waiting)

    gadget(space)
    space.patch("gadgets/a/status", status={"phase": "Failed", "message": "no size"})
    result = correct(99, answered_with={"message": "too large"})
    assert "will not become ready: its phase is Failed: too large" in result["msg"]
    assert not correct(1, answered_with={"phase": "Running"}).get("failed")

    space.patch("gadgets/a/status", status={"phase": "Failed", "observedGeneration": 3})
    assert "will not become ready" in correct(2, answered_with={"observedGeneration": 4})["msg"]
