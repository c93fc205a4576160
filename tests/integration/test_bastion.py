"""Tasks on a remote host: the controller's files, Mitogen, and a Python that lacks a package."""

import json
import subprocess
import sys

import pytest

from tests.support.ansible import ANSIBLE_BIN, task
from tests.support.helm import chart_files
from tests.support.markers import GIVEN, STORED, b64, holds
from tests.support.objects import config_map
from tests.support.switch import write

FROM_THE_CONTROLLER = {"remote_src": False}


def files_in(folder):
    return {path for path in folder.rglob("*") if path.is_file() and ".kube" not in path.parts}


def test_files_come_from_the_controller_and_none_stays_on_the_host(helm4, remote, bastion, tmp_path):
    space, files = helm4.space, tmp_path / "roles/shop/files"
    write(files / "chart", chart_files())
    write(
        files, {"manifests/a.yml": config_map("a"), "manifests/deep/b.yml": config_map("b"), "c.yml": config_map("c")}
    )
    write(
        files, {"d.yml": config_map("d"), "keys/word": GIVEN, "login.env": "USER=me\n", "values.yml": {"text": "ours"}}
    )
    write(files, {"manifests/id_rsa": STORED, "elsewhere": STORED})
    (files / "keys/link").symlink_to(files / "elsewhere")
    write(bastion.folder, {"c.yml": config_map("the-hosts")})
    write(tmp_path, {"password": "open"})
    remote.environment["ANSIBLE_VAULT_PASSWORD_FILE"] = str(tmp_path / "password")
    assert remote.run("ansible-vault", "encrypt", files / "keys/word", files / "values.yml").code == 0
    here = {"namespace": space.name, **FROM_THE_CONTROLLER}
    tasks = [
        task("apply", {**here, "src": "manifests/", "recursive": True}),
        task("k8s", {**here, "src": "c.yml"}),
        task("create_core_v1_namespaced_config_map", {**here, "body": "d.yml"}),
        task("secret", {**here, "name": "login", "files": ["keys"], "env_file": "login.env"}),
        task("helm", {**helm4.release, **here, "chart_ref": "chart", "values_files": ["values.yml"]}),
        task("apply", {"namespace": space.name, "src": "c.yml"}),
    ]
    write(tmp_path, {"roles/shop/tasks/main.yml": tasks})
    before = files_in(bastion.folder)
    assert remote.play([], roles=["shop"]).changes == [True] * 6
    assert space.names("configmaps") == ["a", "b", "c", "d", "shop-settings", "the-hosts"]
    assert (space.get("secrets/login")["data"], helm4.settings()) == (
        {"word": b64(GIVEN), "USER": b64("me")},
        {"text": "ours"},
    )
    assert files_in(bastion.folder) == before
    assert not holds(bastion.received, STORED)
    assert not any(secret in command for command in bastion.commands for secret in (GIVEN, space.cluster.token))


def test_a_message_names_the_controllers_file_and_the_hosts_does_not_stand_in(space, remote, bastion, tmp_path):
    write(tmp_path, {"broken.yml": "kind: ConfigMap\n"})
    write(bastion.folder, {"only-there.yml": config_map("a")})
    tasks = [
        task("apply", {"src": name, **FROM_THE_CONTROLLER}, ignore_errors=True)
        for name in ("broken.yml", "only-there.yml")
    ]
    broken, missing = (result["msg"] for result in remote.play(tasks).results)
    assert broken.startswith(f"{tmp_path}/broken.yml, document 1")
    assert "only-there.yml: no such file" in missing


def test_a_folder_in_place_of_a_file_is_refused_and_not_sent(space, remote, bastion, tmp_path):
    write(tmp_path, {"settings/private.yml": STORED})
    arguments = {"namespace": space.name, "name": "a", "env_file": ["settings"], **FROM_THE_CONTROLLER}
    (result,) = remote.play([task("config_map", arguments, ignore_errors=True)]).results
    assert "is a directory" in result["msg"]
    assert not holds(bastion.received, STORED)


def test_a_path_is_expanded_on_the_host(space, remote, bastion):
    write(bastion.folder, {"a.yml": config_map("a"), "b.yml": config_map("b")})
    assert remote.play([task("apply", {"namespace": space.name, "src": ["~/a.yml", "$HOME/b.yml"]})]).changes == [True]
    assert space.names("configmaps") == ["a", "b"]


def install_mitogen(remote):
    finding = "import ansible_mitogen; print(*ansible_mitogen.__path__)"
    package = subprocess.run([ANSIBLE_BIN / "python", "-c", finding], capture_output=True, text=True, check=True).stdout
    remote.environment["ANSIBLE_STRATEGY_PLUGINS"] = f"{package.strip()}/plugins/strategy"


def test_under_mitogen(space, remote, bastion):
    install_mitogen(remote)
    writing = task("k8s", {"namespace": space.name, "definition": config_map("a")})
    planning = task("config_map", {"namespace": space.name, "name": "b", "data": {"a": "1"}}, check_mode=True)
    write(remote.folder, {"c.yml": config_map("c")})
    applying = task("apply", {"namespace": space.name, "src": "c.yml", "wait": True, **FROM_THE_CONTROLLER})
    # Each Python that starts on the host adds a line to this file.
    starts = bastion.folder / "starts"
    write(bastion.folder, {"site/sitecustomize.py": f"print(file=open({str(starts)!r}, 'a'))"})
    bastion.environment["PYTHONPATH"] = str(bastion.folder / "site")
    run = remote.play([writing, writing, planning, planning, *[applying] * 2], strategy="mitogen_linear")
    assert (run.changes, space.names("configmaps")) == ([True, False] * 3, ["a", "c"])
    # Mitogen runs all tasks through one command, and in one lasting process.
    assert len(bastion.commands) == 1
    assert 0 < len(starts.read_text()) < len(run.results)


def test_under_mitogen_only_loop_items_with_equal_credentials_share_a_connection(space, remote, gateway):
    install_mitogen(remote)
    pair = space.cluster.authority.issue("dave")
    login = {"kube_api": gateway.url, "token": space.cluster.token}
    certificate = {"client_cert": str(pair.certificate), "client_key": str(pair.key)}
    items = [
        {"name": "first", **login},
        {"name": "second", **login},
        {"name": "wrong-token", **login, "token": "wrong"},
        {"name": "direct", **login, "kube_api": space.cluster.url},
        {"name": "as-dave", "kube_api": space.cluster.url, **certificate},
        {"name": "last", **login},
    ]
    arguments = {name: f"{{{{ item.{name} | default(omit) }}}}" for item in items for name in item}
    arguments.update(namespace=space.name, ca_file=str(space.cluster.ca_file))
    loops = (items, [{"name": "next-loop", **login}])
    tasks = [task("create_core_v1_namespaced_config_map", arguments, loop=loop, ignore_errors=True) for loop in loops]
    run = remote.play(tasks, strategy="mitogen_linear")
    assert space.names("configmaps") == ["direct", "first", "last", "next-loop", "second"], run.words
    assert 'User \\"dave\\"' in run.words
    ports = {seen.path.partition("?")[0].rpartition("/")[2]: seen.port for seen in gateway.seen}
    assert ports["first"] == ports["second"]
    assert len({ports[name] for name in ("second", "wrong-token", "last", "next-loop")}) == 4


@pytest.mark.parametrize(("module", "package"), [("requests", "requests"), ("yaml", "PyYAML")])
def test_a_missing_package_is_named_with_its_interpreter(space, remote, bastion, module, package):
    write(bastion.folder, {f"hidden/{module}.py": "raise ImportError"})
    bastion.environment["PYTHONPATH"] = str(bastion.folder / "hidden")
    (result,) = remote.play(
        [task("apply", {"definition": "{apiVersion: v1, kind: Secret, metadata: {name: a}}"})]
    ).results
    assert f"/python -m pip install {package}`" in result["msg"]
    assert "\n" not in result["msg"]


def test_a_module_also_runs_without_our_action_plugin(space, tmp_path):
    arguments = {**space.connection, "namespace": space.name, "name": "a", "data": {"a": "1"}}
    write(tmp_path, {"arguments.json": json.dumps({"ANSIBLE_MODULE_ARGS": arguments})})
    command = [sys.executable, "-m", "ansible_collections.kube.api.plugins.modules.config_map", "arguments.json"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert (json.loads(done.stdout)["changed"], space.names("configmaps")) == (True, ["a"])


def test_any_file_name_means_the_controllers_file(space, remote, bastion, tmp_path):
    names = ["12:00.env", "a{b}.env", "[a].env", "$ON_THE_HOST.env"]
    write(tmp_path / "files", dict.fromkeys(names, "FROM=controller\n"))
    write(bastion.folder, dict.fromkeys([*names, "only:there.env", "host.env"], "FROM=host\n"))
    bastion.environment["ON_THE_HOST"] = "host"
    reading = {"namespace": space.name, **FROM_THE_CONTROLLER}
    tasks = [
        task("config_map", {**reading, "name": f"n{number}", "env_file": [name]}, ignore_errors=True)
        for number, name in enumerate([*names, "only:there.env"])
    ]
    assert "no such file" in remote.play(tasks).results[-1].get("msg", "")
    assert [each["data"] for each in space.get("configmaps")["items"]] == [{"FROM": "controller"}] * 4
