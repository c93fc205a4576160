"""pod_exec and pod_copy on a workload or a selector. No controller runs, so each test sets its pods' status."""

import re

import pytest

from tests.support.objects import job_spec, pod_spec, workload_spec
from tools.control_plane.node import StandInNode

SPELLINGS = {
    "deployments": "deployment deploy Deployment deployments deployment.apps Deployments.v1.apps",
    "statefulsets": "statefulset sts",
    "daemonsets": "daemonset ds",
    "replicasets": "replicaset rs",
    "replicationcontrollers": "replicationcontroller rc",
    "jobs": "job job.batch",
    "services": "service svc",
}
EARLY, LATE = "2025-01-01T00:00:00Z", "2025-06-01T00:00:00Z"


@pytest.fixture(scope="module")
def quiet_node(current):
    with StandInNode(current, "choice") as node:
        yield node


@pytest.fixture
def add_pod(space, quiet_node):
    """The container has the pod's name, which a command sees as $CONTAINER."""

    def add(name, app="web", *, ready="True", since=LATE, restarts=0, **metadata):
        spec = pod_spec(containers=[{"name": name, "image": "x"}])
        space.add("pods", name, {"labels": {"app": app}, **metadata}, spec=spec)
        state = {"running": {}} if ready == "True" else {"waiting": {"reason": "CrashLoopBackOff"}}
        container = {"name": name, "image": "x", "imageID": "", "ready": True, "restartCount": restarts, "state": state}
        conditions = [{"type": "Ready", "status": ready, "lastTransitionTime": since}]
        status = {"phase": "Running", "conditions": conditions, "containerStatuses": [container]}
        # The node leaves a status alone that is there when the pod arrives.
        space.patch(f"pods/{name}/status", status=status)
        space.add(f"pods/{name}/binding", name, target={"name": quiet_node.name})

    return add


def used(space, **arguments):
    result = space.ok("pod_exec", command=["printenv", "CONTAINER"], **arguments)
    assert result["stdout_lines"] == [result["pod"]]
    return result["pod"]


def test_every_kind_and_spelling(space, add_pod):
    add_pod("bystander", "other", since=EARLY)
    for plural in SPELLINGS:
        spec, labels = workload_spec(plural, replicas=None), {"app": plural}
        if plural == "jobs":
            spec["template"]["spec"] = job_spec()["template"]["spec"]
        space.add(
            plural,
            "web",
            spec={
                "jobs": {**spec, "manualSelector": True},
                "services": {"selector": labels, "clusterIP": "None"},
                "replicationcontrollers": {**spec, "selector": labels},
            }.get(plural, spec),
        )
        add_pod(plural, plural)
    for plural, spellings in SPELLINGS.items():
        assert {used(space, name=f"{each}/web") for each in spellings.split()} == {plural}
    assert {used(space, name=name) for name in ("jobs", "pod/jobs", "po/jobs")} == {"jobs"}
    assert {used(space, label_selector=each) for each in ("app=jobs", {"app": "jobs"})} == {"jobs"}


def test_the_choice_is_kubectls(space, add_pod):
    space.add("deployments", "web", spec=workload_spec())
    add_pod("a-unready", ready="False", since=EARLY)
    for name, status in {
        "b-restarted": {"restarts": 2},
        "c-steady": {},
        "d-longest": {"since": EARLY, "restarts": 5},
    }.items():
        add_pod(name, **status)
        by_kubectl = space.cluster.kubectl("-n", space.name, "exec", "deploy/web", "--", "printenv", "CONTAINER")
        assert used(space, name="deploy/web") == by_kubectl.stdout.strip() == name


def test_no_pod_is_ready(space, add_pod, tmp_path):
    space.add("deployments", "web", spec=workload_spec())
    touch = {"command": ["touch", f"{tmp_path}/ran"]}
    assert "has no ready pod (there are none)" in space.fails("pod_exec", name="deploy/web", **touch)
    add_pod("crashing", ready="False")
    add_pod("leaving", finalizers=["example.com/hold"])
    space.send("DELETE", "pods/leaving")
    for where in ({"name": "deploy/web"}, {"label_selector": "app=web"}):
        message = space.fails("pod_exec", **where, **touch)
        assert "pod crashing: container crashing: CrashLoopBackOff; pod leaving: it is being deleted" in message
    assert not (tmp_path / "ran").exists()
    assert used(space, name="crashing") == "crashing"


@pytest.mark.parametrize("module", ["pod_exec", "pod_copy"])
def test_bad_input_reaches_no_pod(space, add_pod, tmp_path, module):
    add_pod("a")
    space.add("services", "external", spec={"clusterIP": "None"})
    (tmp_path / "file").touch()
    work = {
        "pod_exec": {"command": ["touch", f"{tmp_path}/ran"]},
        "pod_copy": {"direction": "to_pod", "src": f"{tmp_path}/file", "dest": f"{tmp_path}/ran"},
    }[module]
    for where, cause in (
        *(({"label_selector": each}, "is blank") for each in ("", None, {}, [], "app!=", ["app", ""], "app,")),
        *(({"name": each}, "blank") for each in ("", "deploy/", "deploy/a/b")),
        *(({"name": each}, "not one of these kinds") for each in ("/a", "cronjob/a", "service.example.com/external")),
        ({}, "either name or label_selector"),
        ({"name": "a", "label_selector": "app"}, "either name or label_selector"),
        ({"name": "svc/external"}, "has no selector"),
        ({"name": "deploy/absent"}, '"absent" not found'),
    ):
        assert cause in space.fails(module, **where, **work), where
    assert not (tmp_path / "ran").exists()


def test_a_copy_says_which_pod_it_used(space, add_pod, tmp_path):
    space.add("deployments", "web", spec=workload_spec())
    add_pod("a")
    (tmp_path / "file").write_text("text")
    copy = {"direction": "to_pod", "src": f"{tmp_path}/file", "dest": f"{tmp_path}/copy"}
    results = [
        space.ok("pod_copy", name="deploy/web", check=True, **copy),
        space.ok("pod_copy", name="deploy/web", **copy),
        space.ok("pod_copy", label_selector="app=web", **copy),
    ]
    assert [(each["pod"], each["changed"]) for each in results] == [("a", True), ("a", True), ("a", False)]
    assert (tmp_path / "copy").read_text() == "text"


@pytest.mark.parametrize("where", [{"name": "deploy/web"}, {"label_selector": "app=web"}], ids=["workload", "selector"])
def test_check_mode_with_a_planned_workload(space, tmp_path, where):
    (tmp_path / "run").mkdir()
    planning = {"check": True, "run_folder": tmp_path / "run"}
    copy = {"direction": "from_pod", "src": f"{tmp_path}/file", "dest": f"{tmp_path}/copy", **where, **planning}
    assert re.search("not found|there are none", space.fails("pod_copy", **copy))
    space.ok("create_apps_v1_namespaced_deployment", name="web", spec=workload_spec(), **planning)
    result = space.ok("pod_copy", **copy)
    assert (result["changed"], result["copied"], "not known" in result["warnings"][0]) == (True, [], True)
    assert space.ok("pod_exec", command=["true"], **where, **planning)["skipped"]
    assert space.names("deployments") == []
