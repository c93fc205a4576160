"""What the tasks of a run tell each other, wherever they run."""

import json
import os
import signal
import stat
import subprocess

import pytest

from tests.support.ansible import ANSIBLE_BIN, task
from tests.support.gateway import Gateway
from tests.support.kubeconfig import kubeconfig, save
from tests.support.markers import GIVEN, PACKED, STORED, b64, holds
from tests.support.objects import config_map, job_spec, manifest
from tests.support.space import Space, eventually, unique
from tests.support.ssh import SshHost

SECRET, CONFIG_MAP = "{}_core_v1_namespaced_secret".format, "{}_core_v1_namespaced_config_map".format
BECOME = {"become": True, "become_method": "marked"}


@pytest.mark.parametrize("keywords", [{}, BECOME], ids=["plain", "become"])
def test_a_job_is_deleted_and_applied_anew_in_the_plan(space, anywhere, keywords):
    before = space.add("jobs", "migrate", spec=job_spec())
    here = {"namespace": space.name}
    job = manifest("batch/v1", "Job", "migrate", spec=job_spec(image="web:2"))
    tasks = [
        task("delete_batch_v1_namespaced_job", {**here, "name": "migrate"}),
        task("apply", {**here, "definition": job}),
        task("apply", {**here, "definition": job}),
        task(CONFIG_MAP("create"), {"namespace": "nowhere", "name": "a"}, ignore_errors=True),
    ]
    run = anywhere(space).play(tasks, "--check", "-v", **keywords)
    assert [(each["outcome"], each["changed"]) for each in run.results] == [
        ("ok", True),
        ("ok", True),
        ("ok", False),
        ("failed", False),
    ], run.output
    assert space.get("jobs/migrate") == before
    assert not PACKED.search(run.output.encode())


def test_hosts_that_run_side_by_side_share_one_plan(space, anywhere):
    here = {"namespace": unique("fresh"), "kind": "ConfigMap", "name": "a"}
    found = f"lookup('kube.api.k8s', kind='cm', namespace='{here['namespace']}', resource_name='a')"
    tasks = [
        task("create_core_v1_namespace", {"name": here["namespace"]}),
        task("k8s", {**here, "definition": {"data": "{{ {inventory_hostname: 'here'} }}"}}),
        {"ansible.builtin.assert": {"that": f"{found}.data | length == 3"}},
    ]
    changes = anywhere(space).play(tasks, "--check", "-i", "h1,h2,h3,", hosts="all").changes
    assert (sorted(changes[:3]), changes[3:6]) == ([False, False, True], [True] * 3)


def test_a_secret_goes_only_to_a_host_that_uses_its_cluster(space, controlled, ansible, tmp_path):
    space.add("secrets", "db", stringData={"stored": STORED})
    with (
        SshHost(tmp_path / "near", space.cluster.environment) as near,
        SshHost(tmp_path / "far", controlled.environment) as far,
    ):
        (tmp_path / "hosts.json").write_text(
            json.dumps({"all": {"hosts": {"near": near.variables, "far": far.variables}}})
        )
        db = {"namespace": space.name, "name": "db"}
        tasks = [
            task(SECRET("patch"), {**db, "string_data": {"given": GIVEN}}),
            *[task(SECRET("list"), {"namespace": space.name}, delegate_to=host) for host in ("far", "near", "far")],
        ]
        run = ansible(space).play(tasks, "--check", "-i", "hosts.json")
    assert [len(each["resources"]) for each in run.results[1:]] == [0, 1, 0], run.output
    assert run.results[2]["resources"][0]["data"] == {"stored": b64(STORED), "given": b64(GIVEN)}
    assert (holds(near.received, STORED), holds(far.received, STORED), holds(far.received, GIVEN)) == (
        True,
        False,
        False,
    )


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_a_run_that_is_ended_leaves_no_secret_in_a_file(space, anywhere, gateway, tmp_path, ending):
    space.add("secrets", "db", stringData={"stored": STORED})
    status = '{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": "%s"}}'
    plugin = {
        "apiVersion": "client.authentication.k8s.io/v1",
        "interactiveMode": "Never",
        "command": "sh",
        "args": ["-c", f"printf '{status}' $(cut -d, -f1 {space.cluster.folder}/tokens.csv)"],
    }
    config = save(tmp_path / "config", kubeconfig(space.cluster, {"server": gateway.url}, {"exec": plugin}))
    here = {"kubeconfig": config, "namespace": space.name}
    tasks = [
        task(SECRET("patch"), {**here, "name": "db", "metadata": {"labels": {"a": "b"}}}),
        task(CONFIG_MAP("read"), {**here, "name": "slow"}),
    ]
    gateway.inject("GET", lambda handler: gateway.closing.wait(60), path="/slow")
    (tmp_path / "play.yml").write_text(json.dumps([{"hosts": "localhost", "gather_facts": False, "tasks": tasks}]))
    ansible = anywhere(None)
    del ansible.environment["ANSIBLE_PIPELINING"]
    command = [ANSIBLE_BIN / "ansible-playbook", "play.yml", "--check", "-e", json.dumps(ansible.variables)]
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    with subprocess.Popen(command, cwd=tmp_path, env=ansible.environment, start_new_session=True, **quiet) as process:
        eventually(lambda: not gateway.faults)
        os.killpg(process.pid, ending)
    files = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    assert any("kube.api-" in str(path) for path in files) or ending == signal.SIGTERM
    assert [path for path, data in files.items() if holds(data, STORED) or holds(data, space.cluster.token)] == []


@pytest.fixture
def two_clusters(current, controlled):
    """A gateway that sends each token to its own cluster, and a namespace of one name in both."""
    name = unique("twin")

    def route(handler):
        is_first = current.token in handler.headers["Authorization"]
        gateway.cluster = current if is_first else controlled
        handler.relay()

    with Gateway(current) as gateway:
        gateway.inject("*", route, times=1000)
        spaces = [Space(cluster, name) for cluster in (current, controlled)]
        for each in spaces:
            each.connection.update(kube_api=gateway.url, ca_file=str(current.ca_file))
        yield spaces


def test_two_clusters_behind_one_address_share_no_plan(two_clusters, tmp_path):
    create = {"name": "a", "check": True, "run_folder": tmp_path}
    assert [space.changes(CONFIG_MAP("create"), **create) for space in two_clusters] == [[True, False]] * 2


def test_they_share_none_either_for_users_who_may_not_tell_them_apart(two_clusters, tmp_path):
    create = {"name": "a", "check": True, "run_folder": tmp_path}
    users = [space.user(("get create", "configmaps")) for space in two_clusters]
    changes = [
        space.changes(CONFIG_MAP("create"), **create, **user) for space, user in zip(two_clusters, users, strict=True)
    ]
    assert changes == [[True, False]] * 2


def test_two_clusters_behind_one_address_share_no_guard(two_clusters, tmp_path):
    one, other = two_clusters
    for space in two_clusters:
        space.ok("apply", apply_set="app", definition=[config_map("a"), config_map("b")])
    one.ok("apply", apply_set="app", definition=[config_map("a"), config_map("b")], run_folder=tmp_path)
    other.ok("apply", apply_set="app", definition=config_map("a"), run_folder=tmp_path)
    assert [bool(space.get("configmaps/b")) for space in two_clusters] == [True, False]


def test_two_users_of_one_cluster_share_a_plan(space, tmp_path):
    pair = space.cluster.authority.issue(name := unique("colleague"))
    reader = {
        "roleRef": {"kind": "ClusterRole", "name": "cluster-admin"},
        "subjects": [{"kind": "User", "name": name}],
    }
    space.add("/apis/rbac.authorization.k8s.io/v1/clusterrolebindings", name, **reader)
    colleague = Space(space.cluster)
    colleague.connection.update(client_cert=str(pair.certificate), client_key=str(pair.key))
    del colleague.connection["token"]
    eventually(lambda: not colleague.run("read_core_v1_namespace", name="kube-system").get("failed"))
    planned = {"namespace": space.name, "name": "a", "check": True, "run_folder": tmp_path}
    assert [user.ok(CONFIG_MAP("create"), **planned)["changed"] for user in (space, colleague)] == [True, False]


def test_async_warns_and_leaves_no_secret_for_others_to_read(space, anywhere, tmp_path):
    space.add("secrets", "db", stringData={"stored": STORED})
    db = {"namespace": space.name, "kind": "Secret", "name": "db"}
    in_background = {"async": 60, "poll": 0, "register": "job"}
    finished = {"ansible.builtin.async_status": {"jid": "{{ job.ansible_job_id }}"}, "register": "ended"}
    finished |= {"until": "ended.finished == 1", "delay": 1, "retries": 30}
    write = task("k8s", {**db, "name": "new", "definition": {"stringData": {"given": GIVEN}}}, **in_background)
    run = anywhere(space).play([write, finished, task("k8s_info", db, **in_background), finished])
    assert "later tasks will not know" in run.words
    assert run.results[-1]["resources"][0]["data"] == {"stored": b64(STORED)}, run.output
    assert stat.S_IMODE((tmp_path / "async").stat().st_mode) == 0o700
    assert [holds(path.read_bytes(), GIVEN) for path in (tmp_path / "async").iterdir()] == [False, False]


def test_async_gets_no_plan_as_its_arguments_lie_in_a_file(space, ansible, tmp_path):
    with SshHost(tmp_path / "near", space.cluster.environment) as near:
        (tmp_path / "hosts.json").write_text(json.dumps({"all": {"hosts": {"near": near.variables}}}))
        planned = {"namespace": space.name, "name": "db", "string_data": {"given": GIVEN}, "dry_run": True}
        in_background = {"delegate_to": "near", "async": 60, "poll": 1}
        tasks = [task(SECRET("create"), planned), task(SECRET("list"), {"namespace": space.name}, **in_background)]
        assert ansible(space).play(tasks, "-i", "hosts.json").changes == [True, False]
    assert (holds(near.received, space.name), holds(near.received, GIVEN)) == (True, False)
