"""Why a release failed, and that none is left pending."""

import json
import os
import signal
import subprocess

import pytest

from tests.support.ansible import ANSIBLE_BIN, task
from tests.support.helm import CONTAINER, Helm, hook
from tests.support.objects import manifest, workload_spec
from tests.support.space import eventually

WEB = manifest("apps/v1", "Deployment", "web", spec=workload_spec(node="stand-in", containers=[CONTAINER]))


@pytest.fixture
def running(live, tmp_path, major):
    return Helm(live, tmp_path, major)


def test_a_failed_wait_names_the_pods_trouble_also_after_a_rollback(running):
    running.edit({"templates/web.yaml": WEB})
    assert "ImagePullBackOff" in running.fails(values={"image": "missing"}, wait=True, timeout=2)
    assert running.changes(wait=True, timeout="30s") == [True, False]
    result = running.space.run("helm", **running.arguments, values={"image": "missing"}, atomic=True, timeout="4s")
    assert all(words in result["msg"] for words in ("Deployment", "ImagePullBackOff", "revision 4, which is deployed"))
    assert (result["changed"], running.values()) == (True, None)


def test_a_failed_hook_says_why_although_helm_deletes_it(running):
    running.edit({"templates/hook.yaml": hook("pre-install", "failing", "hook-failed")})
    message = running.fails(timeout=20)
    assert all(words in message for words in (f"Job {running.space.name}/migrate", "pod migrate-", "which is failed"))


def test_helms_exit_code_is_not_believed(helm4):
    helm4.program.write_text("#!/bin/sh\nexit 0\n")
    assert "helm reported no error" in helm4.fails()


def test_a_killed_helm_leaves_no_lock(helm4):
    # This server has no controllers, so the hook never ends.
    helm4.edit({"templates/hook.yaml": hook("pre-install", "web")})
    ready = f"{helm4.real} status shop -n {helm4.space.name}"
    helm4.program.write_text(f'#!/bin/sh\n{helm4.real} "$@" &\nuntil {ready}; do sleep 0.1; done; kill -9 $!; exit 1\n')
    assert "revision 1, which is failed" in helm4.fails()
    assert helm4.history() == ["failed"]


@pytest.mark.parametrize("lost", ["echo Error: release: already exists >&2", "HELM install shop CHART", "HELM $@"])
def test_the_loser_of_a_race_leaves_the_winners_lock_alone(helm, lost):
    helm.edit({"templates/hook.yaml": hook("pre-install", "web")})
    real = f"{helm.real} -n {helm.space.name}"
    winner = f"{real} install shop {helm.chart} &\nuntil {real} status shop; do sleep 0.1; done >/dev/null 2>&1"
    loser = lost.replace("HELM", real).replace("CHART", str(helm.chart))
    helm.program.write_text(f"#!/bin/sh\n{winner}\n{loser}\nkill -9 $!; exit 1\n")
    result = helm.space.run("helm", **helm.arguments)
    assert ("Another Helm operation" in result["msg"], result["changed"]) == (True, False)
    assert helm.history() == ["pending-install"]


def test_hosts_take_turns_at_one_release(helm4, anywhere):
    changes = anywhere(helm4.space).play([task("helm", helm4.arguments)], "-i", "h1,h2,h3,", hosts="all").changes
    assert (sorted(changes), helm4.history()) == ([False, False, True], ["deployed"])


@pytest.mark.parametrize("how", ["timeout", "SIGKILL"])
def test_an_interrupted_task_leaves_neither_a_lock_nor_a_file(helm, ansible, tmp_path, how):
    helm.edit({"templates/hook.yaml": hook("pre-install", "web")})
    runner = ansible(helm.space)
    if how == "timeout":
        assert runner.play([task("helm", helm.arguments, timeout=4)]).code == 2
    else:
        play = {"hosts": "localhost", "gather_facts": False, "tasks": [task("helm", helm.arguments)]}
        (tmp_path / "play.yml").write_text(json.dumps([play]))
        with subprocess.Popen(
            [ANSIBLE_BIN / "ansible-playbook", tmp_path / "play.yml"],
            env=runner.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        ) as job:
            eventually(lambda: helm.space.get("jobs/migrate"))
            workers = (tmp_path / f"/proc/{job.pid}/task/{job.pid}/children").read_text().split()
            for pid in (job.pid, *map(int, workers)):
                os.kill(pid, signal.SIGKILL)
    eventually(lambda: helm.history() == ["failed"] and not list(tmp_path.glob("kube-api-task-*")))
