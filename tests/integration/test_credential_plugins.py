import json
import os
from pathlib import Path

import pytest

from tests.support.ansible import task
from tests.support.kubeconfig import WHO_AM_I, kubeconfig, save, who
from tests.support.space import run

V1 = "client.authentication.k8s.io/v1"


class Plugin:
    """Prints the answers that it is given, one for each run, and the last one from then on."""

    def __init__(self, cluster, folder):
        self.cluster, self.folder = cluster, folder
        (folder / "runs").touch()

    def config(self, *statuses, script=None, **entry):
        for number, status in enumerate(statuses, 1):
            answer = json.dumps({"apiVersion": V1, "kind": "ExecCredential", "status": status})
            (self.folder / f"answer{number}").write_text(answer)
            (self.folder / "answer").write_text(answer)
        usual = 'cd "${0%/*}"; echo "$1 $WHO $KUBERNETES_EXEC_INFO" >> runs; cat answer$(wc -l < runs) || cat answer'
        (self.folder / "plugin").write_text(f"#!/bin/sh\n{script or usual}\n")
        (self.folder / "plugin").chmod(0o700)
        plugin = {"apiVersion": V1, "command": "./plugin", "interactiveMode": "Never", **entry}
        return save(self.folder / "config", kubeconfig(self.cluster, user={"exec": plugin}))

    @property
    def runs(self):
        return (self.folder / "runs").read_text().splitlines()


@pytest.fixture
def plugin(current, tmp_path):
    return Plugin(current, tmp_path)


def test_a_token_with_arguments_environment_and_cluster_info(plugin, current):
    entry = {"args": ["$(x); y"], "env": [{"name": "WHO", "value": "me"}], "provideClusterInfo": True}
    assert who(kubeconfig=plugin.config({"token": current.token}, **entry)) == "admin"
    spec = json.loads(plugin.runs[0].removeprefix("$(x); y me "))["spec"]
    assert (spec["interactive"], spec["cluster"]["server"]) == (False, current.url)


def test_a_certificate(plugin, current):
    pair = current.authority.issue("carol")
    status = {"clientCertificateData": pair.certificate.read_text(), "clientKeyData": pair.key.read_text()}
    assert who(kubeconfig=plugin.config(status)) == "carol"


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ({"script": "echo 'please log in' >&2; exit 3"}, "exited with 3. please log in"),
        ({"script": "echo printed-token"}, "did not print an ExecCredential"),
        ({"script": "exec sleep 30"}, "did not finish within 1 s"),
        ({"command": "no-such-plugin", "installHint": "Install it\nlike so."}, "Install it like so."),
        ({"interactiveMode": "Always"}, "no terminal"),
        ({"interactiveMode": None}, "interactiveMode must be"),
        ({"apiVersion": f"{V1}alpha1"}, "apiVersion must be"),
        ({}, "neither a token nor a certificate"),
    ],
)
def test_a_failing_plugin_never_means_anonymous(plugin, entry, words):
    message = run("get_code_version", kubeconfig=plugin.config({}, **entry), request_timeout=1)["msg"]
    assert words in message
    assert "printed-token" not in message


def test_it_runs_once_for_a_whole_playbook(plugin, current, either_way, tmp_path):
    ask = task(WHO_AM_I, {"kubeconfig": plugin.config({"token": current.token})})
    find = {
        "ansible.builtin.find": {"paths": str(tmp_path / ".ansible"), "recurse": True, "contains": f".*{current.token}"}
    }
    other_profile = {**ask, "environment": {"WHO": "another"}}
    (tmp_path / "hosts").write_text("[all]\nhost[1:3]\n[all:vars]\nansible_connection=local\n")
    ansible = either_way(None)
    once = {**find, "run_once": True, "delegate_to": "localhost"}
    # Ordinary modules that start at the same moment cannot wait for one another's answer.
    forks = "1" if ansible.variables else "3"
    run = ansible.play([ask, ask, once, other_profile], "-i", "hosts", "-f", forks, hosts="all")
    assert run.changes == [False] * 10
    assert len(plugin.runs) == 2
    assert run.results[6]["files"] == []
    assert list((tmp_path / ".ansible").rglob("kube.api-*")) == []


@pytest.mark.parametrize("first", [{"token": "revoked"}, {"expirationTimestamp": "2020-01-01T00:00:00.5Z"}])
def test_it_runs_again_when_its_credential_is_refused_or_expired(plugin, current, ansible, first):
    good = {"token": current.token, "expirationTimestamp": "2999-01-01T00:00:00+01:00"}
    ask = task(WHO_AM_I, {"kubeconfig": plugin.config({**good, **first}, good)})
    assert ansible(None).play([ask] * 3).changes == [False] * 3
    assert len(plugin.runs) == 2


def test_a_credential_that_is_always_refused_fails(plugin):
    assert "401" in run(WHO_AM_I, kubeconfig=plugin.config({"token": "a"}, {"token": "b"}, {"token": "c"}))["msg"]
    assert len(plugin.runs) == 2


def test_with_become_it_runs_as_the_other_user_and_shares_no_credential(plugin, current, ansible, tmp_path):
    script = 'cd "${0%/*}"; echo "as ${BECAME:-us}" >> runs; cat answer'
    (tmp_path / "files").mkdir()
    (tmp_path / "files/review.yml").write_text("kind: SelfSubjectReview")
    ask = task(WHO_AM_I, {"kubeconfig": plugin.config({"token": current.token}, script=script), "body": "review.yml"})
    became = {**ask, "become": True, "become_method": "marked", "become_user": "deployer"}
    assert ansible(None).play([ask, became, became, ask]).changes == [False] * 4
    assert plugin.runs == ["as us", "as deployer", "as deployer"]


@pytest.mark.parametrize(
    ("script", "entry"),
    [
        ("printf 'apiVersion: %s\\nkind: ExecCredential\\nstatus:\\n  token: %s\\n' {version} {token}", {}),
        ("sleep 5 & echo '{answer}'", {}),
        ("echo '{answer}'", {"command": "plugin", "env": [{"name": "PATH", "value": "/nowhere"}]}),
    ],
    ids=["YAML", "a child", "PATH"],
)
def test_habits_of_real_plugins(plugin, current, monkeypatch, script, entry):
    monkeypatch.setenv("PATH", f"{plugin.folder}:{os.defpath}")
    answer = json.dumps({"apiVersion": V1, "kind": "ExecCredential", "status": {"token": current.token}})
    config = plugin.config(script=script.format(version=V1, token=current.token, answer=answer), **entry)
    assert who(kubeconfig=config, request_timeout=2) == "admin"


def test_its_answer_for_one_cluster_is_not_used_for_another(plugin, current, gateway, tmp_path):
    for server in (current.url, current.url, gateway.url):
        config = json.loads(Path(plugin.config({"token": current.token})).read_text())
        config["clusters"][0]["cluster"]["server"] = server
        assert who(kubeconfig=save(tmp_path / "config", config), run_folder=tmp_path) == "admin"
    assert len(plugin.runs) == 2
