"""Which cluster and user Helm reaches, repositories with a login, and where no secret may show."""

import json
import tempfile

import pytest

from ansible_collections.kube.api.plugins.module_utils._kinds.secrets import MASK
from tests.support.ansible import task
from tests.support.helm import RESTLESS, SUBCHART, Repository, chart_files
from tests.support.kubeconfig import kubeconfig, save
from tests.support.markers import GIVEN, STORED, assert_clean
from tests.support.objects import config_map, manifest
from tests.support.space import run
from tests.support.switch import switched, write
from tools import programs

LOGIN = {"repo_username": "reader", "repo_password": STORED}


def test_helm_reaches_our_server_as_our_user(helm, legacy, monkeypatch, tmp_path):
    space = helm.space
    save(tmp_path / ".kube/config", kubeconfig(legacy))
    monkeypatch.setenv("HELM_KUBEAPISERVER", legacy.url)
    monkeypatch.setenv("HELM_KUBEASUSER", "someone-else")
    monkeypatch.setenv("HELM_NAMESPACE", "default")
    limited = space.user(("*", "secrets"))
    assert f'User "{limited["impersonate_user"]}"' in helm.fails(**limited)
    pair = space.cluster.authority.issue("admin", "system:masters")
    answer = {"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential"}
    plugin = {"apiVersion": answer["apiVersion"], "command": "echo", "interactiveMode": "IfAvailable"}
    users = [
        {"client-certificate": str(pair.certificate), "client-key": str(pair.key)},
        {"exec": {**plugin, "args": [json.dumps(answer | {"status": {"token": space.cluster.token}})]}},
    ]
    for number, user in enumerate(users):
        connection = {"kubeconfig_path": kubeconfig(space.cluster, user=user), "kube_context": "main"}
        result = run("helm", **helm.arguments, **connection, values={"text": f"n{number}"})
        assert (result.get("msg"), helm.settings()) == (None, {"text": f"n{number}"})


def test_no_secret_is_on_a_command_line_in_an_error_or_in_a_file(helm, monkeypatch, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    helm.edit({"templates/login.yaml": RESTLESS, "templates/NOTES.txt": "Log in with {{ .Values.password }}."})
    arguments = {"set_values": [{"value": f"password={GIVEN}"}], "is_registered": False, "diff": True}
    shown = [helm.ok(**arguments, check=True), helm.ok(**arguments), helm.ok(**arguments)]
    assert helm.ok(**arguments | {"is_registered": True})["status"]["release_values"] == {"password": MASK}
    for broken in (
        '{{ fail (cat "bad" .Values.password) }}',
        config_map("a", {"labels": {"a": "{{ .Values.password }}!"}}),
    ):
        helm.edit({"templates/broken.yaml": broken})
        shown += [helm.fails(**arguments, check=True), helm.fails(**arguments)]
    assert "bad (hidden by kube.api)" in shown[4]
    assert_clean(json.dumps([shown, helm.commands()]), GIVEN, helm.space.cluster.token)
    assert list(scratch.iterdir()) == []


def test_a_private_repository_and_registry_take_a_login_on_the_task(helm):
    with Repository(helm, f"reader:{STORED}") as repository:
        repository.publish("1.0.0")
        login = {**LOGIN, "repo_ca_cert": repository.ca_file}
        by_name = {"chart_ref": "shop", "chart_repo_url": repository.url, **login}
        assert "401" in helm.fails(**by_name | {"repo_password": GIVEN})
        assert helm.changes(**by_name) == [True, False]
        registry = repository.url.replace("https", "oci")
        for same in (
            {"chart_ref": f"{repository.url}/shop-1.0.0.tgz?key={GIVEN}", **login},
            {"chart_ref": f"{registry}/charts/shop", "chart_version": "1.0.0", **login},
            {**by_name, "chart_version": "1.0.0"},
        ):
            assert not helm.ok(**same)["changed"]
        assert_clean(" ".join(helm.commands()), STORED, GIVEN)
        repository.publish("1.1.0")
        assert (helm.ok(**by_name, chart_version="1.0.0")["changed"], helm.commands()) == (False, [])
        assert helm.ok(**by_name)["status"]["chart"] == "shop-1.1.0"
    assert not (helm.folder / ".config/helm/repositories.yaml").exists()


def test_a_stored_repository(helm, tmp_path):
    space, stored = helm.space, tmp_path / ".config/helm/repositories.yaml"
    (tmp_path / "run").mkdir()
    with Repository(helm, f"reader:{STORED}") as repository:
        repository.publish("1.0.0")
        adding = {"name": "ours", "url": f"{repository.url}/", "binary_path": str(helm.program)}
        adding |= {**LOGIN, "repo_ca_cert": repository.ca_file}
        plan = {"check": True, "run_folder": tmp_path / "run"}
        assert space.changes("helm_repository", **adding, **plan) == [True, False]
        assert (helm.ok(chart_ref="ours/shop", update_repo_cache=True, **plan)["changed"], stored.exists()) == (
            True,
            False,
        )

        assert space.changes("helm_repository", **adding) == [True, False]
        assert "ours/shop" in helm.by_hand("search repo shop")
        assert helm.changes(chart_ref="ours/shop") == [True, False]
        repository.publish("1.1.0")
        assert not helm.ok(chart_ref="ours/shop")["changed"]
        assert helm.ok(chart_ref="ours/shop", chart_version="1.1.0")["status"]["chart"] == "shop-1.1.0"
        repository.publish("1.2.0")
        assert helm.ok(chart_ref="ours/shop", update_repo_cache=True)["status"]["chart"] == "shop-1.2.0"
        repository.publish("1.3.0")
        assert not space.ok("helm_repository", **adding, force_update=True)["changed"]
        assert "1.3.0" in helm.by_hand("search repo shop")
        assert "set force_update" in space.fails("helm_repository", **adding | {"url": "https://127.0.0.1:1"})
    assert space.changes("helm_repository", **adding, state="absent") == [True, False]
    assert_clean(" ".join(helm.commands()) + stored.read_text(), STORED)


def test_a_repositorys_password_may_end_in_a_newline(helm):
    with Repository(helm, f"reader:{STORED}") as repository:
        repository.publish("1.0.0")
        adding = {"name": "ours", "url": repository.url, "binary_path": str(helm.program)}
        adding |= {**LOGIN, "repo_password": f"{STORED}\n", "repo_ca_cert": repository.ca_file}
        assert helm.space.changes("helm_repository", **adding) == [True, False]
        assert helm.ok(chart_ref="shop", chart_repo_url=adding.pop("url"), **adding | helm.release)["changed"]


def test_a_repositorys_mistakes_are_named_also_in_a_plan_and_its_token_is_not(helm4):
    adding = {"name": "ours", "url": "https://127.0.0.1:1", "binary_path": str(helm4.program)}
    mistakes = [
        ({"url": "http://[bad"}, "not a valid URL"),
        ({"url": "oci://127.0.0.1:1/charts"}, "as chart_ref"),
        ({"name": "a/b"}, "may not hold '/'"),
    ]
    for mistake, words in mistakes:
        assert words in helm4.space.fails("helm_repository", **adding | mistake, check=True)
    with_a_token = f"{adding['url']}/?token={GIVEN}"
    assert_clean(helm4.space.fails("helm_repository", **adding | {"url": with_a_token}), GIVEN)
    assert_clean(helm4.fails(chart_ref="shop", chart_repo_url=with_a_token), GIVEN)


def test_only_a_real_run_updates_the_dependencies_in_the_charts_folder(helm):
    write(helm.folder / "cache", {name.removeprefix("charts/cache/"): text for name, text in SUBCHART.items()})
    dependency = {"name": "cache", "version": "1.0.0", "repository": "file://../cache"}
    helm.edit({"Chart.yaml": chart_files()["Chart.yaml"] | {"dependencies": [dependency]}})
    assert (helm.ok(dep_up=True, check=True, diff=True)["counts"]["created"], (helm.chart / "charts").exists()) == (
        2,
        False,
    )
    assert (helm.changes(dep_up=True), helm.space.get("configmaps/cache")["data"]) == ([True, False], {"size": "small"})


@pytest.mark.parametrize("flags", [["--check", "--diff"], []], ids=["plan", "real"])
def test_a_role_for_kubernetes_core_through_the_switch(helm4, anywhere, flags):
    space = helm4.space
    overlay = {"kustomization.yaml": {"resources": ["a.yaml"], "nameSuffix": "-built"}, "a.yaml": config_map("a")}
    write(helm4.folder / "overlay", overlay)
    built = f"lookup('kubernetes.core.kustomize', dir='overlay', opt_dirs='{programs.installed(programs.KUSTOMIZE)}')"
    release = {"name": "shop", "namespace": space.name}
    installing = {
        "kubernetes.core.helm": {**release, "chart_ref": str(helm4.chart), "values": {"text": "{{ 1 + 1 }}nd"}}
    }
    facts = [
        "shop.status.release_values.text == '2nd'",
        "'data:' in rendered.stdout_lines",
        f"'name: a-built' in {built}",
    ]
    tasks = [
        installing,
        installing,
        {"kubernetes.core.helm_info": release, "register": "shop"},
        {"kubernetes.core.helm_template": {"chart_ref": str(helm4.chart)}, "register": "rendered"},
        {"assert": {"that": facts}},
    ]
    login = {"host": space.cluster.url, "api_key": space.cluster.token, "ca_cert": str(space.cluster.ca_file)}
    defaults = {"group/kubernetes.core.helm": {**login, "binary_path": str(helm4.program)}}
    assert switched(anywhere(None)).play(tasks, *flags, module_defaults=defaults).changes == [True] + [False] * 4
    assert helm4.history() == ([] if flags else ["deployed"])


def test_a_roles_chart_and_its_encrypted_values(helm4, either_way, tmp_path):
    role = tmp_path / "roles/shop"
    write(role / "files/packed", chart_files())
    installing = task("helm", {**helm4.release, "chart_ref": "packed", "values_files": ["values.yaml"]})
    write(role, {"files/values.yaml": {"text": GIVEN}, "tasks/main.yml": [installing]})
    write(tmp_path, {"password": "open"})
    runner = either_way(helm4.space)
    runner.environment["ANSIBLE_VAULT_PASSWORD_FILE"] = str(tmp_path / "password")
    assert runner.run("ansible-vault", "encrypt", role / "files/values.yaml").code == 0
    done = runner.play([], "-vvv", roles=["shop"])
    assert (done.changes, helm4.settings()) == ([True], {"text": GIVEN})
    assert_clean(done.output, GIVEN)


def test_a_value_is_hidden_also_where_a_template_has_escaped_it(helm4):
    helm4.edit({"templates/refusal.yaml": '{{ fail (printf "%q and %s" .Values.password (toJson .Values.password)) }}'})
    message = helm4.fails(values={"password": 'sword"<fish'})
    assert ("refusal.yaml" in message, "sword" in message) == (True, False)


@pytest.mark.parametrize("password", ["*swordfish", "{swordfish}", "[{swordfish: x}]", "{a: b, swordfish} #c"])
def test_a_value_is_hidden_also_where_yaml_has_taken_it_apart(helm, password):
    login = "apiVersion: v1\nkind: Secret\nmetadata: {name: login}\nstringData:\n  password: {{ .Values.password }}\n"
    helm.edit({"templates/login.yaml": login})
    for check in (True, False):
        assert "swordfish" not in helm.fails(values={"password": password}, check=check)


def test_a_failed_repair_shows_no_value(helm4):
    space, ports = helm4.space, [{"port": 80}]
    address = space.add("services", "probe", spec={"ports": ports})["spec"]["clusterIP"]
    space.send("DELETE", "services/probe")
    spec = {"ports": ports, "clusterIP": "{{ .Values.token }}"}
    helm4.edit({"templates/web.yaml": manifest("v1", "Service", "web", spec=spec)})
    helm4.ok(values={"token": address})
    space.send("DELETE", "services/web")
    space.add("services", "rival", spec={"ports": ports, "clusterIP": address})
    result = space.run("helm", **helm4.arguments, values={"token": address}, repair_drift=True, is_registered=False)
    assert ("already allocated" in result["msg"], address in str(result)) == (True, False)
    assert result["status"]["revision"] == "1"
