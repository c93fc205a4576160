"""A task takes the same files in Ansible's worker and on a bastion: links, and what Vault has encrypted in a chart."""

import base64

import pytest
from ansible.parsing.vault import VaultLib, VaultSecret

from tests.support.ansible import task
from tests.support.helm import SUBCHART, Repository, chart_files
from tests.support.markers import GIVEN, STORED, assert_clean, holds
from tests.support.objects import CRDS, config_map, crd
from tests.support.space import unique
from tests.support.switch import write

# Newer versions of Ansible redact it wherever it stands, so it must be no part of a path.
VAULT_PASSWORD = "opens-the-vault"
FROM_THE_CONTROLLER = {"remote_src": False}
READS_A_FILE = {"templates/x.yaml": config_map("x", x='is {{ .Files.Get "cfg/v" }}')}


@pytest.fixture
def vaulted(space, anywhere, tmp_path):
    """Ansible, with the password for encrypt()."""
    write(tmp_path, {"password": VAULT_PASSWORD})
    runner = anywhere(space)
    runner.environment["ANSIBLE_VAULT_PASSWORD_FILE"] = str(tmp_path / "password")
    return runner


def encrypt(folder, *names):
    for name in names:
        file = folder / name
        file.write_bytes(VaultLib().encrypt(file.read_bytes(), VaultSecret(VAULT_PASSWORD.encode())))


def deploying(helm, **arguments):
    return task("helm", {**helm.arguments, **FROM_THE_CONTROLLER, **arguments}, ignore_errors=True)


def test_a_chart_keeps_every_path_to_a_folder(helm4, anywhere, tmp_path):
    write(tmp_path, {"shared/own.yaml": config_map("of-{{ .Chart.Name }}")})
    for name in ("a", "b"):
        helm4.edit({f"charts/{name}/Chart.yaml": {"apiVersion": "v2", "name": name, "version": "1.0.0"}})
        (helm4.chart / f"charts/{name}/templates").symlink_to(tmp_path / "shared")
    helm4.edit({"cfg/prod/x": "live", "templates/x.yaml": config_map("x", x='is {{ .Files.Get "cfg/prod/x" }}')})
    (helm4.chart / "cfg/current").symlink_to("prod")
    assert anywhere(helm4.space).play([deploying(helm4)]).changes == [True]
    assert helm4.space.names("configmaps") == ["of-a", "of-b", "shop-settings", "x"]
    assert helm4.space.get("configmaps/x")["data"] == {"x": "is live"}


def test_a_second_path_to_a_folder_changes_the_chart(helm4):
    helm4.edit({"cfg/a/x": "live", "templates/x.yaml": config_map("x", x='is {{ .Files.Get "cfg/b/x" }}')})
    helm4.ok()
    (helm4.chart / "cfg/b").symlink_to("a")
    assert (helm4.changes(), helm4.space.get("configmaps/x")["data"]) == ([True, False], {"x": "is live"})


def test_a_link_back_to_the_chart_is_not_followed(helm4, anywhere):
    helm4.edit({".helmignore": "loops/", "loops/note": ""})
    for name in ("one", "two"):
        (helm4.chart / "loops" / name).symlink_to("..")
    assert anywhere(helm4.space).play([deploying(helm4)]).changes == [True]


def test_manifests_with_two_paths_are_read_once(space, tmp_path):
    write(tmp_path, {"prod/a.yml": config_map("a")})
    (tmp_path / "current").symlink_to("prod")
    assert len(space.ok("apply", src=str(tmp_path), recursive=True)["objects"]) == 1


def test_two_dots_after_a_link_start_from_its_target(space, anywhere, tmp_path):
    write(tmp_path, {"base/c.yml": config_map("beside-the-link"), "envs/base/c.yml": config_map("beside-the-target")})
    write(tmp_path, {"envs/prod/note": "", "envs/word": "text"})
    (tmp_path / "cur").symlink_to("envs/prod")
    (tmp_path / "envs/key").symlink_to("word")
    here = {"namespace": space.name, **FROM_THE_CONTROLLER}
    tasks = [
        task("apply", {**here, "src": f"{tmp_path}/cur/../base/c.yml"}),
        task("apply", {**here, "src": "cur/../base/c.yml"}),
        task("secret", {**here, "name": "a", "files": ["cur/../key"]}, ignore_errors=True),
        task("apply", {**here, "src": f"{tmp_path}/missing/../base/c.yml"}, ignore_errors=True),
    ]
    results = anywhere(space).play(tasks).results
    assert space.names("configmaps") == ["beside-the-target"]
    assert list(space.get("secrets/a")["data"]) == ["key"]
    assert "no such file" in results[-1]["msg"]


def test_helm_gets_what_it_parses_in_plain_and_no_other_file(helm4, vaulted, bastion, tmp_path):
    definition = crd("Widget", f"{unique('vaulted')}.example.com")
    parsed = {**chart_files(), **SUBCHART, "values.yaml": {"text": GIVEN}, "crds/a.yaml": definition}
    others = dict.fromkeys(["prod.yml", "ignored.yml", "cfg/values.yaml", "charts/_old/values.yaml"], STORED)

    def save():
        helm4.edit({**parsed, **others, ".helmignore": "ignored.yml"})
        encrypt(helm4.chart, *parsed, *others)

    save()
    assert vaulted.play([deploying(helm4)]).changes == [True]
    assert (helm4.settings(), helm4.space.names("configmaps")) == ({"text": GIVEN}, ["cache", "shop-settings"])
    assert helm4.space.get(f"{CRDS}/{definition['metadata']['name']}")
    assert not holds(bastion.received, STORED)
    (release,) = helm4.space.get("secrets")["items"]
    assert not holds(base64.b64decode(release["data"]["release"]), STORED)

    # Vault gives other bytes each time.
    save()
    helm4.commands()
    assert (vaulted.play([deploying(helm4)]).changes, helm4.commands()) == ([False], [])
    parsed["values.yaml"] = {"text": "edited"}
    save()
    assert (vaulted.play([deploying(helm4)]).changes, helm4.settings()) == ([True], {"text": "edited"})
    assert list(tmp_path.rglob("kube-api-task-*")) == []


def test_an_encrypted_archive_is_opened(helm4, vaulted, tmp_path):
    write(tmp_path, SUBCHART)
    helm4.by_hand("package chart")
    helm4.by_hand("package charts/cache --destination chart/charts")
    encrypt(tmp_path, "shop-1.0.0.tgz", "chart/charts/cache-1.0.0.tgz")
    packed = deploying(helm4, chart_ref="shop-1.0.0.tgz")
    assert vaulted.play([packed, packed, deploying(helm4)]).changes == [True, False, True]
    assert helm4.space.names("configmaps") == ["cache", "shop-settings"]


def test_an_encrypted_chart_gets_its_dependencies(helm, ansible, tmp_path):
    needs = [{"name": "cache", "version": "1.0.0", "repository": "file://../charts/cache"}]
    helm.edit({"Chart.yaml": {**chart_files()["Chart.yaml"], "dependencies": needs}})
    write(tmp_path, {**SUBCHART, "password": VAULT_PASSWORD})
    encrypt(helm.chart, "Chart.yaml", "values.yaml")
    run = ansible(helm.space).play([deploying(helm, dep_up=True)] * 2, "--vault-password-file=password")
    assert (run.changes, helm.space.names("configmaps")) == ([True, False], ["cache", "shop-settings"])


def test_ciphertext_that_a_template_may_read_is_refused(helm4, vaulted, bastion):
    helm4.edit({**READS_A_FILE, "cfg/v": STORED})
    encrypt(helm4.chart, "cfg/v", *READS_A_FILE)
    rendering = {"chart_ref": "chart", "binary_path": str(helm4.program), **FROM_THE_CONTROLLER}
    results = vaulted.play([deploying(helm4), task("helm_template", rendering, ignore_errors=True)]).results
    for message in (each.get("msg", "") for each in results):
        assert message.startswith(f"{helm4.chart}/cfg/v is encrypted")
        assert "value_type: file" in message
    assert (helm4.history(), holds(bastion.received, STORED)) == ([], False)


def test_an_encrypted_file_that_the_task_names_may_lie_in_the_chart(helm4, vaulted):
    helm4.edit({**READS_A_FILE, "cfg/v": "plain", "prod.yml": {"text": GIVEN}, "word": "more"})
    encrypt(helm4.chart, "prod.yml", "word")
    named = {"values_files": ["chart/prod.yml"], "set_values": [{"value": "more=chart/word", "value_type": "file"}]}
    assert vaulted.play([deploying(helm4, **named)]).changes == [True]
    assert helm4.settings() == {"text": GIVEN, "more": "more"}


def test_a_chart_that_cannot_be_opened_names_the_file(helm4):
    encrypt(helm4.chart, "values.yaml")
    assert f"{helm4.chart}/values.yaml: it is encrypted with Vault" in helm4.fails()


def test_an_error_hides_the_values_of_an_encrypted_chart(helm4, vaulted):
    helm4.edit({"values.yaml": {"text": GIVEN}, "templates/x.yaml": '{{ fail (print "bad: " .Values.text) }}'})
    encrypt(helm4.chart, "values.yaml")
    (result,) = vaulted.play([deploying(helm4)]).results
    assert "bad: " in result["msg"]
    assert_clean(result["msg"], GIVEN)


def test_a_folder_with_the_name_of_a_repositorys_chart_is_not_sent(helm4, vaulted, bastion):
    with Repository(helm4) as server:
        server.publish("1.0.0")
        write(helm4.folder, {"shop/values.yaml": STORED})
        encrypt(helm4.folder, "shop/values.yaml")
        published = deploying(helm4, chart_ref="shop", chart_repo_url=server.url, repo_ca_cert=server.ca_file)
        assert vaulted.play([published]).changes == [True]
    assert not holds(bastion.received, STORED)
