"""The other modules that bear kubernetes.core's names."""

import json
import threading
import time

import pytest

from tests.support.gateway import answer
from tests.support.kubeconfig import kubeconfig, save
from tests.support.objects import GADGET, GROUP, job_spec, pod_spec, workload_spec
from tests.support.space import Space, eventually, run, unique
from tools.control_plane.node import StandInNode


def names(result):
    return [each["metadata"]["name"] for each in result["resources"]]


def test_info_by_name_by_selector_and_everywhere(space):
    label, other = unique("seen"), Space(space.cluster)
    for where, name in ((space, "a"), (other, "b")):
        where.add("configmaps", name, {"labels": {label: "yes"}})
    assert space.ok("k8s_info", kind="cm", name="a")["resources"] == [space.get("configmaps/a")]
    assert names(space.ok("k8s_info", kind="ConfigMap", name="absent")) == []
    selected = {"kind": "configmaps", "label_selectors": f"{label} = yes"}
    assert names(space.ok("k8s_info", **selected)) == ["a"]
    assert sorted(names(space.ok("k8s_info", **selected, default_namespace=None))) == ["a", "b"]


def test_info_on_what_is_not_served(space, gateway):
    assert space.ok("k8s_info", kind="Gadget")["api_found"]
    gateway.inject("GET", answer(503), 100, path=GROUP)
    for result in (
        space.ok("k8s_info", api_version="nowhere.example.com/v1", kind="Thing"),
        space.ok("k8s_info", kind="Thing"),
        space.ok("k8s_info", **GADGET, kube_api=gateway.url),
    ):
        assert (result["api_found"], result["resources"]) == (False, [])


def test_info_waits_for_a_match_and_then_for_readiness(live):
    waiting = {"kind": "Pod", "label_selectors": ["late"], "wait": True}
    assert live.ok("k8s_info", **waiting, wait_timeout=1)["resources"] == []
    threading.Timer(0.5, lambda: live.add("pods", "a", {"labels": {"late": "yes"}}, spec=pod_spec())).start()
    assert [pod["status"]["phase"] for pod in live.ok("k8s_info", **waiting)["resources"]] == ["Running"]
    live.add("pods", "b", {"labels": {"late": "yes"}}, spec=pod_spec("missing"))
    assert "ImagePullBackOff" in live.fails("k8s_info", **waiting, wait_timeout=2)


def test_cluster_info(space):
    result = space.ok("k8s_cluster_info")
    assert result["apis"]["apps/v1"]["Deployment"] == {
        "name": "deployments",
        "singular_name": "deployment",
        "short_names": ["deploy"],
        "categories": ["all"],
        "namespaced": True,
        "preferred": True,
    }
    assert result["version"]["server"]["kubernetes"] == space.get("/version")
    assert result["connection"]["host"] == space.cluster.url
    assert space.cluster.token not in json.dumps(result)


def test_json_patch(space):
    space.add("configmaps", "a", data={"old": "1"})
    steps = [{"op": "add", "path": "/data/new", "value": "2"}]
    assert space.changes("k8s_json_patch", kind="cm", name="a", patch=steps) == [True, False]
    assert space.get("configmaps/a")["data"] == {"old": "1", "new": "2"}
    missing = space.run("k8s_json_patch", kind="cm", name="b", patch=steps)
    assert (missing["error"], missing["status"], missing["reason"]) == (404, 404, "Not Found")


def test_scale_waits_and_heeds_its_preconditions(live):
    live.add("deployments", "web", spec=workload_spec())
    web = {"kind": "Deployment", "name": "web"}
    for unmet in ({"current_replicas": 5}, {"resource_version": 1}):
        assert "was not scaled" in live.ok("k8s_scale", **web, replicas=3, **unmet)["warnings"][0]
    assert live.ok("k8s_scale", **web, replicas=3, check=True)["result"]["spec"]["replicas"] == 3
    assert live.get("deployments/web")["spec"]["replicas"] == 1
    scaled = live.ok("k8s_scale", **web, replicas=3, current_replicas=1)
    assert (scaled["changed"], scaled["result"]["status"]["availableReplicas"]) == (True, 3)
    assert not live.ok("k8s_scale", **web, replicas=3)["changed"]


def test_scale_several_and_a_job(space):
    for name, labels in (("a", {"x": "1"}), ("b", {"x": "1"}), ("bystander", {})):
        space.add("deployments", name, {"labels": labels}, spec=workload_spec())
    assert "name is blank" in space.fails("k8s_scale", kind="Deployment", name="", replicas=0)
    assert len(space.ok("k8s_scale", kind="Deployment", label_selectors=["x"], replicas=0, wait=False)["results"]) == 2
    assert [each["spec"]["replicas"] for each in space.get("deployments")["items"]] == [0, 0, 1]
    space.add("jobs", "a", spec=job_spec())
    assert space.changes("k8s_scale", kind="Job", name="a", replicas=4) == [True, False]
    assert space.get("jobs/a")["spec"]["parallelism"] == 4


@pytest.mark.parametrize("check", [False, True])
def test_scale_requires_a_name_or_a_selector(space, check):
    stored = space.add("replicationcontrollers", "a", spec={**workload_spec(), "selector": {"app": "web"}})
    kind = {"kind": "ReplicationController"}
    for options in (kind, {**kind, "namespace": space.name}, {"definition": {**kind, "apiVersion": "v1"}}):
        assert "name or label_selectors" in space.fails("k8s_scale", **options, replicas=0, wait=False, check=check)
    assert space.get("replicationcontrollers/a") == stored


@pytest.mark.parametrize("name", [{}, {"name": ""}, {"name": " "}, {"name": None}], ids=str)
def test_no_module_writes_without_a_name_or_a_selector(gated, gateway, name):
    workloads = {"api_version": "apps/v1", "kind": "Deployment", "namespace": gated.name}
    gated.add("deployments", "bystander", spec=workload_spec())
    for module, options in (
        ("k8s", {**workloads, "state": "absent"}),
        ("k8s", {**workloads, "state": "patched", "definition": {"spec": {"replicas": 0}}}),
        ("k8s_scale", {**workloads, "replicas": 0, "wait": False}),
        ("k8s_rollback", workloads),
        ("k8s_json_patch", {**workloads, "patch": [{"op": "replace", "path": "/spec/replicas", "value": 0}]}),
        ("k8s_service", {"namespace": gated.name, "state": "absent"}),
        ("k8s_drain", {"state": "cordon"}),
        ("k8s_taint", {"taints": [{"key": "a", "effect": "NoSchedule"}]}),
    ):
        result = gated.run(module, **options, **name)
        assert not result["changed"], module
        assert {request.method for request in gateway.seen} <= {"GET"}, module


def test_rollback(live):
    web = {"api_version": "apps/v1", "kind": "Deployment", "name": "web"}
    live.add("deployments", "web", spec=workload_spec())
    eventually(lambda: live.names("replicasets"))
    assert live.ok("k8s_rollback", **web)["rollback_info"] == [{"changed": False}]
    live.patch("deployments/web", spec=workload_spec(image="web:2"))
    eventually(lambda: len(live.names("replicasets")) == 2)
    (info,) = live.ok("k8s_rollback", **web)["rollback_info"]
    assert info["resources"]["spec"]["template"] == live.get("deployments/web")["spec"]["template"]
    assert info["resources"]["spec"]["template"]["spec"]["containers"][0]["image"].endswith("web:1")


def test_taint(space):
    name = unique("node")
    theirs, ours = {"key": "theirs", "effect": "NoSchedule"}, {"key": "ours", "effect": "NoExecute", "value": "1"}
    space.add("/api/v1/nodes", name)
    space.patch(f"/api/v1/nodes/{name}", spec={"taints": [theirs]})

    def after(taint, **options):
        assert space.changes("k8s_taint", name=name, taints=[taint], **options) == [True, False]
        return space.get(f"/api/v1/nodes/{name}")["spec"].get("taints")

    assert after(ours) == [theirs, ours]
    assert after({**ours, "value": "2"}) == [theirs, {**ours, "value": "2"}]
    assert after({"key": "ours"}, state="absent") == [theirs]
    assert after(ours, replace=True) == [ours]
    space.send("DELETE", f"/api/v1/nodes/{name}")


def test_drain_refuses_without_cordoning(live):
    with StandInNode(live.cluster, unique("drained")) as node:
        path, options = f"/api/v1/nodes/{node.name}", {"force": True, "wait_timeout": 30}
        live.add("pods", "a", {"labels": {"go": "yes"}}, spec=pod_spec(nodeName=node.name))
        live.add("pods", "bystander", spec=pod_spec(nodeName=node.name))
        assert "force: true" in live.fails("k8s_drain", name=node.name)
        assert "blank" in live.fails("k8s_drain", name=node.name, pod_selectors=[""], delete_options=options)
        assert not live.get(path)["spec"].get("unschedulable")
        assert live.changes("k8s_drain", name=node.name, pod_selectors=["go"], delete_options=options) == [True, False]
        assert (live.names("pods"), live.get(path)["spec"]["unschedulable"]) == (["bystander"], True)
        assert live.changes("k8s_drain", name=node.name, state="uncordon") == [True, False]


def test_drain_only_warns_of_a_pod_that_is_slow_to_go(live):
    with StandInNode(live.cluster, unique("drained")) as node:
        live.add("pods", "a", {"finalizers": ["a.b/c"]}, spec=pod_spec(nodeName=node.name))
        started = time.monotonic()
        result = live.ok("k8s_drain", name=node.name, delete_options={"force": True, "wait_timeout": 1})
        assert "still exists" in result["warnings"][0]
        assert time.monotonic() - started >= 1


@pytest.fixture
def pod(live, node):
    containers = [{"name": name, "image": "web"} for name in ("first", "second")]
    live.add("pods", "a", {"labels": {"app": "web"}}, spec=pod_spec(nodeName=node.name, containers=containers))
    eventually(lambda: live.get("pods/a")["status"]["phase"] == "Running")
    return {"namespace": live.name, "pod": "a"}


def test_exec(live, pod, tmp_path):
    result = live.ok("k8s_exec", **pod, command="""sh -c 'echo "$CONTAINER" "$0"' "two words" """)
    assert (result["stdout_lines"], result["rc"], result["return_code"]) == (["first two words"], 0, 0)
    failed = live.run("k8s_exec", **pod, command="sh -c 'exit 3'")
    assert (failed["failed"], failed["rc"], failed["return_code"]) == (True, 3, 3)
    assert live.ok("k8s_exec", **pod, command=f"touch {tmp_path}/x", check=True)["stdout"] == ""
    assert not (tmp_path / "x").exists()


def test_log(live, node, pod):
    node.logs.update({(live.name, "a", "first"): b"one\ntwo\n", (live.name, "a", "second"): b"three\n"})
    live.add("services", "web", spec={"selector": {"app": "web"}, "ports": [{"port": 80}]})
    assert live.ok("k8s_log", name="a")["log_lines"] == ["one", "two", ""]
    assert live.ok("k8s_log", label_selectors=["app=web"], tail_lines=1)["log"] == "two\n"
    assert live.ok("k8s_log", kind="Service", name="web", container="second", since_seconds=60)["log"] == "three\n"
    assert live.ok("k8s_log", name="a", all_containers=True)["log"] == "one\ntwo\nthree\n"
    assert "matches" in live.fails("k8s_log", label_selectors=["app=none"])


def test_cp_puts_a_folder_inside_one_that_exists(live, pod, tmp_path):
    site, there, back = (tmp_path / name for name in ("site", "there", "back"))
    for folder in (site, there, back):
        folder.mkdir()
    (site / "run").write_text("go")
    (site / "run").chmod(0o777)
    assert live.changes("k8s_cp", **pod, local_path=str(site), remote_path=str(there)) == [True, False]
    assert live.changes("k8s_cp", **pod, local_path=f"{site}/", remote_path=str(there), no_preserve=True) == [
        True,
        False,
    ]
    assert [(there / name).stat().st_mode & 0o777 for name in ("site/run", "run")] == [0o777, 0o755]
    fetch = {"state": "from_pod", "remote_path": str(there / "site")}
    assert live.changes("k8s_cp", **pod, **fetch, local_path=str(back)) == [True, False]
    live.ok("k8s_cp", **pod, **fetch, local_path=str(back / "new"))
    assert [(back / name).read_text() for name in ("site/run", "new/run")] == ["go", "go"]


@pytest.mark.parametrize("content", ["gr\xfc\xdfe\n", ""])
def test_cp_content(live, pod, tmp_path, content):
    assert live.changes("k8s_cp", **pod, content=content, remote_path=str(tmp_path / "a b")) == [True, False]
    assert (tmp_path / "a b").read_text() == content
    assert "is a folder" in live.fails("k8s_cp", **pod, content=content, remote_path=str(tmp_path))


def test_a_refused_number_or_taint_gives_the_servers_reason(space):
    space.add("deployments", "web", spec=workload_spec())
    space.add("/api/v1/nodes", node := unique("tainted"))
    assert "greater than or equal to 0" in space.fails("k8s_scale", kind="Deployment", name="web", replicas=-1)
    assert "NoSchedule" in space.fails("k8s_taint", name=node, taints=[{"key": "a", "effect": "NoShedule"}])
    space.send("DELETE", f"/api/v1/nodes/{node}")


@pytest.mark.parametrize("chosen", [{"name": "a"}, {}], ids=str)
def test_metadata_only(space, tmp_path, chosen):
    stored = space.add("pods", "a", spec=pod_spec())
    options = {"kind": "Pod", "namespace": space.name, "metadata_only": True}
    partial = {"apiVersion": "meta.k8s.io/v1", "kind": "PartialObjectMetadata", "metadata": stored["metadata"]}
    assert space.ok("k8s_info", **options, **chosen)["resources"] == [partial]

    assert "Gave up waiting" in space.fails("k8s_info", **options, **chosen, wait=True, wait_timeout=1)
    space.patch("pods/a/status", status={"containerStatuses": [{"name": "main", "ready": True}]})
    assert [set(each) for each in space.ok("k8s_info", **options, **chosen, wait=True)["resources"]] == [set(partial)]

    plan = {"check": True, "run_folder": tmp_path}
    space.ok("k8s", kind="Pod", namespace=space.name, name="a", definition={"metadata": {"labels": {"k": "v"}}}, **plan)
    (planned,) = space.ok("k8s_info", **options, **chosen, **plan)["resources"]
    assert (set(planned), planned["metadata"]["labels"]) == (set(partial), {"k": "v"})


def test_metadata_only_asks_the_server_for_no_more(gated, gateway):
    gated.ok("k8s_info", kind="Secret", namespace=gated.name, metadata_only=True)
    assert "as=PartialObjectMetadataList" in gateway.seen[-1].headers["Accept"]


def test_cluster_info_has_the_path_of_the_kubeconfigs_ca(current, tmp_path):
    (tmp_path / "ca.pem").write_text(current.ca_file.read_text())
    config = save(tmp_path / "config", kubeconfig(current, {"certificate-authority": "ca.pem"}))
    assert run("k8s_cluster_info", kubeconfig=config)["connection"]["ssl_ca_cert"] == str(tmp_path / "ca.pem")


@pytest.mark.parametrize("variable", ["K8S_AUTH_CERT_FILE", "K8S_AUTH_CLIENT_CERT"])
def test_cluster_info_has_the_path_of_a_variables_certificate(current, monkeypatch, variable):
    pair = current.authority.issue("alice")
    monkeypatch.setenv(variable, str(pair.certificate))
    monkeypatch.setenv("K8S_AUTH_KEY_FILE", str(pair.key))
    monkeypatch.setenv("K8S_AUTH_HOST", current.url)
    monkeypatch.setenv("K8S_AUTH_CA_CERT", str(current.ca_file))
    connection = run("k8s_cluster_info")["connection"]
    assert (connection["cert_file"], connection["ssl_ca_cert"]) == (str(pair.certificate), str(current.ca_file))


def test_copy_timeout_ends_a_stalled_copy(live, pod, node, tmp_path, monkeypatch):
    (tmp_path / "tar").write_text("#!/bin/sh\nsleep 5\n")
    (tmp_path / "tar").chmod(0o755)
    monkeypatch.setitem(node.environment, "PATH", f"{tmp_path}:{node.environment['PATH']}")
    result = live.run("k8s_cp", **pod, content="a", remote_path=str(tmp_path / "copy"), copy_timeout=1)
    assert (result["failed"], result["changed"]) == (True, True)
    assert "after 1 s (copy_timeout)" in result["msg"]
