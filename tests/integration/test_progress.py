"""What a long task says while it lasts."""

import time

from tests.support.ansible import task
from tests.support.helm import CONTAINER, Helm
from tests.support.objects import GROUP, config_map, manifest, pod_spec, workload_spec
from tests.support.space import eventually, unique
from tests.support.switch import write
from tools.control_plane.node import StandInNode

NEVER_READY = {"api_version": "v1", "kind": "ConfigMap", "name": "missing"}


def lines_of(space, module, **arguments):
    lines = []
    space.run(module, show=lines.append, **arguments)
    return lines


def test_a_wait_for_many_has_one_line_which_follows_the_reason(live):
    specs = {name: workload_spec(name, node="stand-in", image="missing") for name in "abc"}
    objects = [manifest("apps/v1", "Deployment", name, spec=spec) for name, spec in specs.items()]
    lines = lines_of(live, "apply", definition=objects, wait=True, wait_timeout=2)
    assert lines[-1].startswith(f"Deployment {live.name}/a: 0 of 1 pods are available (pod a-")
    assert lines[-1].endswith("cannot pull example.invalid/missing); and 2 more objects")


def test_an_unchanged_line_is_repeated_seldom_and_none_comes_after_the_task(space):
    lines = lines_of(space, "wait", **NEVER_READY, wait_timeout=1)
    count = lines.count(f"ConfigMap {space.name}/missing: it does not exist")
    shown = lines.copy()
    time.sleep(0.6)
    assert (1 < count < 5, lines) == (True, shown)


def test_a_kind_and_a_lock(space):
    lines = lines_of(space, "wait", api_version=f"{GROUP}/v1", kind="Later", name="a", wait_timeout=1)
    assert set(lines) == {f"Later of {GROUP}/v1: the server does not serve this kind yet"}
    space.ok("lease", name="deploy", holder="\x1b[2J{{ 6 * 7 }}")
    holder, lines = r"\x1b[2J{{ 6 * 7 }}", []
    message = space.fails("lease", name="deploy", holder="me", wait_timeout=1, show=lines.append)
    assert (set(lines), holder in message) == ({f"Lease {space.name}/deploy is held by {holder}"}, True)


def test_many_writes_are_counted(space):
    objects = [config_map(f"n{number}") for number in range(150)]
    assert any(line.endswith(" of 150 objects are applied") for line in lines_of(space, "apply", definition=objects))
    assert any(line.endswith(" of 150") for line in lines_of(space, "k8s", namespace=space.name, definition=objects))
    lines = lines_of(space, "apply", definition=objects, state="absent")
    assert any(line.endswith(" of 150 objects are deleted") for line in lines)


def test_a_drain_names_the_budget(live):
    with StandInNode(live.cluster, unique("node")) as node:
        for name in "ab":
            live.add("pods", name, {"labels": {"app": "held"}}, spec=pod_spec(nodeName=node.name))
        live.add(
            "poddisruptionbudgets", "guard", spec={"minAvailable": 2, "selector": {"matchLabels": {"app": "held"}}}
        )
        eventually(lambda: live.get("poddisruptionbudgets/guard")["status"]["currentHealthy"] == 2)
        line = lines_of(live, "drain", name=node.name, force=True, wait_timeout=1)[-1]
    assert line.startswith(f"Could not evict Pod {live.name}/a: The disruption budget guard")
    assert line.endswith("; and 1 more object")


def test_a_command_and_a_copy(live, node, tmp_path):
    live.add("pods", "a", spec=pod_spec(nodeName=node.name))
    eventually(lambda: live.get("pods/a")["status"]["phase"] == "Running")
    lines = lines_of(live, "pod_exec", name="a", command=["sh", "-c", "sleep 0.3 # hunter2"])
    assert set(lines) == {f"to run sh in Pod {live.name}/a"}
    (tmp_path / "large").write_bytes(bytes(30_000_000))
    lines = lines_of(
        live, "pod_copy", name="a", src=str(tmp_path / "large"), dest=str(tmp_path / "copy"), direction="to_pod"
    )
    assert any(line.startswith(f"to write {tmp_path}/copy in Pod") and line.endswith(" MB so far)") for line in lines)


def test_helm_names_the_pods_trouble(live, tmp_path):
    helm = Helm(live, tmp_path, 4)
    spec = workload_spec(node="stand-in", containers=[CONTAINER])
    helm.edit({"templates/web.yaml": manifest("apps/v1", "Deployment", "web", spec=spec)})
    lines = lines_of(live, "helm", **helm.arguments, values={"image": "missing"}, wait=True, timeout=3)
    assert "for helm upgrade" in lines
    assert any(line.startswith(f"Deployment {live.name}/web: ") and "ImagePullBackOff" in line for line in lines)


def test_helm_hides_values_in_a_pods_status_but_shows_its_image(space, tmp_path):
    helm = Helm(space, tmp_path, 4)
    container = {"name": "main", "image": "{{ .Values.image }}:{{ .Values.tag }}", "command": ["{{ .Values.url }}"]}
    helm.edit({"templates/pod.yaml": manifest("v1", "Pod", "{{ .Values.pod }}", spec=pod_spec(containers=[container]))})
    values = {"pod": "database", "image": "postgres", "tag": "16.4", "url": "postgres://shop:hunter2@db"}
    helm.ok(values=values)
    # A container runtime quotes the command that it could not start.
    waiting = {"reason": "RunContainerError", "message": f'postgres:16.4: exec: "{values["url"]}": no such file'}
    status = {"name": "main", "image": "postgres:16.4", "imageID": "", "ready": False, "restartCount": 0}
    space.patch("pods/database/status", status={"containerStatuses": [{**status, "state": {"waiting": waiting}}]})
    arguments = {**helm.arguments, "values": {**values, "text": "new"}, "wait": True, "timeout": 2}
    for text in (space.fails("helm", **arguments), " ".join(lines_of(space, "helm", **arguments))):
        assert "hunter2" not in text
        assert f"Pod {space.name}/database: " in text
        assert 'container main: RunContainerError: postgres:16.4: exec: "' in text


def test_it_goes_to_stderr_unless_no_log_or_the_setting_forbid_it(space, ansible):
    hosts = {"loud": {}, "secret": {}, "quiet": {"kube_api_progress": "{{ 'no' }}"}, "quick": {"seconds": 1}}
    runner = ansible(space)
    write(runner.folder, {"hosts.yml": {"all": {"hosts": hosts, "vars": {"ansible_connection": "local"}}}})
    arguments = {**NEVER_READY, "namespace": space.name, "wait_timeout": "{{ seconds | default(6) }}"}
    waiting = task("wait", arguments, no_log="{{ inventory_hostname == 'secret' }}")
    run = runner.play([waiting], "-i", "hosts.yml", hosts="all")
    lines = [line for line in run.output.splitlines() if line.startswith("waiting:")]
    assert lines == [f"waiting: [loud] ConfigMap {space.name}/missing: it does not exist"]
    assert "waiting:" not in run.stdout


def test_a_diff_has_no_control_codes(live, node, tmp_path):
    role = manifest("rbac.authorization.k8s.io/v1", "Role", "a\x1b[2J", {"annotations": {"a": "\x1b\n\x9b"}}, rules=[])
    live.add("pods", "a", spec=pod_spec(nodeName=node.name))
    eventually(lambda: live.get("pods/a")["status"]["phase"] == "Running")
    write(tmp_path, {"in-pod/b\x1b[2J": ""})
    copying = {"name": "a", "src": str(tmp_path / "in-pod"), "dest": str(tmp_path / "here"), "direction": "from_pod"}
    for result in (live.ok("apply", definition=role, diff=True), live.ok("pod_copy", **copying, diff=True)):
        text = "".join(result["diff"][0].values()).replace("\n", "")
        assert (text.isprintable(), r"\x1b[2J" in text) == (True, True)
