"""Job templates as AWX runs them: ansible-runner, the credential's variables, and survey answers."""

import json
import subprocess
from typing import NamedTuple

import ansible_runner
import pytest

from tests.support.markers import assert_clean, plant, secret_tasks
from tests.support.objects import config_map, workload_spec
from tests.support.space import unique
from tests.support.switch import install_other_core, switch, write
from tools import BUILD, ROOT
from tools.control_plane.node import StandInNode
from tools.demo import prepare


class Job(NamedTuple):
    status: str
    changed: int
    events: str


@pytest.fixture
def launch(ansible, tmp_path):
    def run(space, playbook, survey, variables=(), **options):
        environment = {
            **ansible(space).environment,
            "K8S_AUTH_HOST": f"{space.cluster.url}/",
            "ANSIBLE_CALLBACK_PLUGINS": "",
            **dict(variables),
        }
        folder = tmp_path / unique("job")
        (folder / "env").mkdir(parents=True)
        (folder / "env/extravars").write_text(json.dumps(survey))
        job = ansible_runner.run(
            private_data_dir=str(folder), playbook=str(playbook), envvars=environment, quiet=True, **options
        )
        events = "".join(file.read_text() for file in folder.glob("artifacts/*/job_events/*"))
        assert job.stats, job.stdout.read()
        return Job(job.status, job.stats["changed"].get("localhost", 0), events)

    return run


def test_five_operations(space, launch):
    prepare(space.cluster, space.name)
    playbook, survey = (
        ROOT / "playbooks/five_operations.yml",
        {"target_namespace": space.name, "replicas": "2", "holder": "", "revision": None},
    )
    jobs = [launch(space, playbook, survey, cmdline=flags) for flags in ("--check", "--diff", "--diff")]
    assert [job[:2] for job in jobs] == [("successful", 5), ("successful", 5), ("successful", 0)]
    assert space.get("statefulsets/db")["spec"]["replicas"] == 2
    assert space.get("leases/nightly")["spec"]["holderIdentity"] == "runner-1"
    assert_clean(jobs[1].events, space.cluster.token)

    assert launch(space, playbook, {**survey, "replicas": ""}).status == "failed"
    assert space.get("statefulsets/db")["spec"]["replicas"] == 2


def test_a_committed_switch_wins_over_the_images_kubernetes_core(space, ansible, launch, tmp_path):
    play = {"hosts": "localhost", "gather_facts": False, "module_defaults": {"group/k8s": {"namespace": space.name}}}
    write(tmp_path, {"repository/site.yml": [play | {"tasks": [{"k8s": {"definition": config_map("a")}}]}]})
    assert any(switch(ansible(None), "-e", "dest=repository/collections").changes)
    committing = "git init && git add . && git -c user.name=test -c user.email=test@example.com commit -m Switch"
    subprocess.run(["sh", "-c", f"{committing} && git clone . ../project"], cwd=tmp_path / "repository", check=True)
    install_other_core(tmp_path / "image")
    path = f"{tmp_path}/image/collections:{BUILD}/collections"
    jobs = [launch(space, tmp_path / "project/site.yml", {}, {"ANSIBLE_COLLECTIONS_PATH": path}) for _ in range(2)]
    assert ([job[:2] for job in jobs], space.names("configmaps")) == ([("successful", 1), ("successful", 0)], ["a"])


def test_job_events_hold_no_marker(space, launch, tmp_path):
    variables, markers = plant(space)
    tasks = [{**each, "ignore_errors": True} for each, _ in secret_tasks()]
    defaults = {"group/kube.api.all": {"default_namespace": space.name}}
    play = {"hosts": "localhost", "gather_facts": False, "module_defaults": defaults, "tasks": tasks}
    (tmp_path / "play.yml").write_text(json.dumps([play], indent=1))
    job = launch(space, tmp_path / "play.yml", variables, cmdline="--diff -vvvv")
    assert job.status == "successful"
    assert "hidden by kube.api" in job.events
    assert_clean(job.events, *markers)


def test_progress_is_a_job_event_while_the_task_lasts(space, launch, tmp_path):
    def end_the_wait(event):
        if f"waiting: [localhost] ConfigMap {space.name}/later: it does not exist" in event.get("stdout", ""):
            space.add("configmaps", "later")
        return True

    waiting = {"api_version": "v1", "kind": "ConfigMap", "namespace": space.name, "name": "later", "wait_timeout": 20}
    write(
        tmp_path, {"play.yml": [{"hosts": "localhost", "gather_facts": False, "tasks": [{"kube.api.wait": waiting}]}]}
    )
    assert launch(space, tmp_path / "play.yml", {}, event_handler=end_the_wait).status == "successful"


def test_onboard_a_team(live, launch):
    survey = {"team": unique("team"), "team_group": "", "cpu": "2", "memory": None, "pods": 5}
    assert [launch(live, ROOT / "playbooks/onboard_team.yml", survey)[:2] for _ in range(2)] == [
        ("successful", 1),
        ("successful", 0),
    ]
    quota = live.get(f"/api/v1/namespaces/{survey['team']}/resourcequotas/team")
    assert quota["spec"]["hard"] == {"requests.cpu": "2", "requests.memory": "8Gi", "pods": "5"}
    member = ("--as", "someone", "--as-group", survey["team"], "auth", "can-i", "create", "deployments", "-n")
    assert [live.cluster.kubectl(*member, where).stdout for where in (survey["team"], "default")] == ["yes\n", "no\n"]


def test_scale_restart_and_drain_by_collection_name(live, launch):
    with StandInNode(live.cluster, unique("node")) as node:
        live.add("deployments", "web", spec=workload_spec(node=node.name))
        workload = {"target_namespace": live.name, "workload": "web", "kind": "", "wait_timeout": ""}
        assert launch(live, "kube.api.scale_workload", {**workload, "replicas": "2"})[:2] == ("successful", 1)
        assert live.get("deployments/web")["status"]["availableReplicas"] == 2

        before = set(live.names("pods"))
        assert launch(live, "kube.api.restart_rollout", workload)[:2] == ("successful", 1)
        assert len(set(live.names("pods")) - before) == 2

        assert launch(live, "kube.api.drain_node", {"node": node.name, "state": "", "force": None})[:2] == (
            "successful",
            1,
        )
        assert not any(pod["spec"].get("nodeName") for pod in live.get("pods")["items"])
        assert launch(live, "kube.api.drain_node", {"node": node.name, "state": "uncordoned"})[:2] == ("successful", 1)
        assert "unschedulable" not in live.get(f"/api/v1/nodes/{node.name}")["spec"]
