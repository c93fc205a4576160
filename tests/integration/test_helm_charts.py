"""Where a chart comes from, which of its files count, and when it may be taken as unchanged."""

import base64
import gzip
import hashlib
import json
import random
import tarfile

import pytest

from ansible_collections.kube.api.plugins.module_utils._input.charts import chart_files as list_chart_files
from tests.integration.test_files import encrypt
from tests.support.ansible import task
from tests.support.helm import RESTLESS, SUBCHART, Repository, chart_files, install_getter_plugin
from tests.support.markers import GIVEN, STORED, assert_clean, b64, holds
from tests.support.objects import config_map
from tests.support.switch import write

GIB = 2**30
SUBCHART_TEMPLATE = "charts/cache/templates/size.yaml"


def edit_subchart(helm, size):
    helm.edit({**SUBCHART, SUBCHART_TEMPLATE: config_map("cache", size=size)})


def get_subchart_size(helm):
    return helm.space.get("configmaps/cache")["data"]["size"]


def label_as_release_0_3_0(helm, chart_digest):
    """Replaces the labels of revision 1."""
    empty = dict.fromkeys(["subcharts", "post-renderer", "integers", "defaults", "crds"], "")
    path = "secrets/sh.helm.release.v1.shop.v1"
    labels = {key: None for key in helm.space.get(path)["metadata"]["labels"] if key.startswith("kube.api/")}
    labels |= {f"kube.api/{key}": text for key, text in {**empty, "revision": "1", "chart": chart_digest}.items()}
    name = path.removeprefix("secrets/")
    helm.space.ok("patch_core_v1_namespaced_secret", name=name, body={"metadata": {"labels": labels}})


def compute_digest(*facts):
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:32]


@pytest.mark.parametrize("source", ["archive", "digest", "repository"])
def test_a_subchart_that_differs_under_another_address_is_deployed(helm4, source):
    for size, expected in [("small", [True, False]), ("large", [True, False])]:
        edit_subchart(helm4, size)
        with Repository(helm4) as server:
            server.publish("1.0.0")
            digest = hashlib.sha256(server.files["/v2/charts/shop/manifests/1.0.0"]).hexdigest()
            reference = {
                "archive": {"chart_ref": f"{server.url}/shop-1.0.0.tgz"},
                "digest": {"chart_ref": f"{server.url.replace('https', 'oci')}/charts/shop@sha256:{digest}"},
                "repository": {"chart_ref": "shop", "chart_repo_url": server.url, "chart_version": "1.0.0"},
            }[source]
            assert (helm4.changes(**reference, repo_ca_cert=server.ca_file), get_subchart_size(helm4)) == (
                expected,
                size,
            )


@pytest.mark.parametrize(("version", "updates_cache"), [("1.0.0-dev", False), ("1.0.0", True)])
@pytest.mark.parametrize("reuses_values", [False, True])
def test_a_mutable_version_is_downloaded_and_compared(helm4, version, updates_cache, reuses_values):
    helm4.edit({**SUBCHART, "charts/cache/templates/login.yaml": RESTLESS})
    with Repository(helm4) as server:
        server.publish(version)
        arguments = {"chart_ref": "shop", "chart_repo_url": server.url, "repo_ca_cert": server.ca_file}
        arguments |= {"chart_version": version, "update_repo_cache": updates_cache, "reuse_values": reuses_values}
        arguments |= {"values": {"text": "mine"}}
        helm4.ok(**arguments)
        label_as_release_0_3_0(helm4, compute_digest(server.url, "shop", version))
        assert helm4.changes(**arguments) == [False, False]
        edit_subchart(helm4, "large")
        server.publish(version)
        assert (helm4.changes(**arguments), get_subchart_size(helm4)) == ([True, False], "large")


def test_a_published_subchart_of_an_unlabelled_release_is_compared(helm4):
    edit_subchart(helm4, "small")
    helm4.by_hand("install shop chart")
    edit_subchart(helm4, "large")
    with Repository(helm4) as server:
        server.publish("1.0.0")
        helm4.ok(chart_ref=f"{server.url}/shop-1.0.0.tgz", repo_ca_cert=server.ca_file)
    assert get_subchart_size(helm4) == "large"


def test_an_edited_condition_of_a_dependency_is_deployed(helm4):
    dependency = {"name": "cache", "version": "1.0.0"}
    for extra, expected in [({}, ["cache", "shop-settings"]), ({"condition": "cached"}, ["shop-settings"])]:
        metadata = chart_files()["Chart.yaml"] | {"dependencies": [dependency | extra]}
        helm4.edit({**SUBCHART, "Chart.yaml": metadata})
        assert (helm4.changes(values={"cached": False}, reuse_values=True), helm4.space.names("configmaps")) == (
            [True, False],
            expected,
        )


def test_the_dependencies_in_requirements_yaml_are_updated(helm):
    requirements = {"dependencies": [{"name": "cache", "version": ">=1.0.0", "repository": "file://../cache"}]}
    helm.edit({"Chart.yaml": chart_files()["Chart.yaml"] | {"apiVersion": "v1"}, "requirements.yaml": requirements})
    write(helm.folder, {"cache/templates/size.yaml": config_map("cache", size="v{{ .Chart.Version }}")})
    for version in ("1.0.0", "1.1.0"):
        write(helm.folder, {"cache/Chart.yaml": {"apiVersion": "v2", "name": "cache", "version": version}})
        assert (helm.changes(dep_up=True), get_subchart_size(helm)) == ([True, False], f"v{version}")
        assert not helm.ok(dep_up=True, check=True)["changed"]


def test_a_chart_comes_from_a_getter_plugin(helm, monkeypatch):
    store = install_getter_plugin(helm, monkeypatch)
    for text in ("one", "two"):
        helm.edit({"values.yaml": {"text": text}})
        helm.by_hand(f"package chart --destination {store}")
        changes = helm.changes(chart_ref="store://bucket/shop-1.0.0.tgz", chart_version="1.0.0")
        assert (changes, helm.settings()) == ([True, False], {"text": text})
    helm.by_hand(f"repo index {store}")
    helm.space.ok("helm_repository", name="bucket", url="store://bucket", binary_path=str(helm.program))
    assert not helm.ok(chart_ref="bucket/shop")["changed"]


@pytest.mark.parametrize("host", ["docker.io", "registry-1.docker.io"])
def test_a_docker_hub_login_is_stored_under_the_key_that_helm_reads(helm4, host):
    """A stub replaces Helm, so that nothing contacts Docker Hub."""
    copy = helm4.folder / "registry.json"
    helm4.program.write_text(f'#!/bin/sh\ncp "$HELM_REGISTRY_CONFIG" {copy}\nexit 1\n')
    helm4.fails(chart_ref=f"oci://{host}/team/shop", repo_username="reader", repo_password=STORED)
    assert json.loads(copy.read_text())["auths"]["https://index.docker.io/v1/"] == {"auth": b64(f"reader:{STORED}")}


@pytest.mark.parametrize("form", ["https://{host}?token={token}", "https://{token}@{host}"], ids=["query", "user"])
def test_a_repository_urls_token_is_in_no_result_or_command_line(helm, form):
    adding = {"name": "ours", "binary_path": str(helm.program)}
    with Repository(helm, f"{GIVEN}:" if "@" in form else None) as server, Repository(helm) as bystander:
        for each in (server, bystander):
            each.publish("1.0.0")
        helm.by_hand(f"repo add bystander {bystander.url} --ca-file {bystander.ca_file}")
        adding |= {"url": form.format(host=server.url.removeprefix("https://"), token=GIVEN)}
        results = [helm.space.fails("helm_repository", **adding)]
        assert "ours" not in helm.by_hand("repo list")
        adding |= {"repo_ca_cert": server.ca_file}
        results += [helm.space.ok("helm_repository", **adding) for _ in range(2)]
        assert [each["changed"] for each in results[1:]] == [True, False]
        found = json.loads(helm.by_hand("search repo shop -o json"))
        assert sorted(each["name"] for each in found) == ["bystander/shop", "ours/shop"]
        results += [helm.ok(chart_ref="ours/shop"), helm.fails(chart_ref="ours/missing")]
        results += [helm.space.fails("helm_repository", **adding | {"url": bystander.url})]
    results += [helm.fails(chart_ref="ours/shop"), helm.space.fails("helm_repository", **adding, force_update=True)]
    assert_clean(json.dumps([results, helm.commands()]), GIVEN)
    assert (helm.folder / ".config/helm/repositories.yaml").stat().st_mode & 0o077 == 0


def test_a_repository_urls_token_is_not_in_ansibles_verbose_output(helm4, anywhere):
    with Repository(helm4) as server:
        server.publish("1.0.0")
        url, common = f"{server.url}?token={{{{ token }}}}", {"repo_ca_cert": server.ca_file}
        tasks = [
            task("helm_repository", {"name": "ours", "url": url, "binary_path": str(helm4.program), **common}),
            task("helm", {**helm4.arguments, "chart_ref": "shop", "chart_repo_url": url, **common}),
        ]
        run = anywhere(helm4.space).play(tasks, "-vvv", vars={"token": GIVEN})
    assert run.changes == [True, True]
    assert_clean(run.output + json.dumps(run.results), GIVEN)


def test_ignored_files_are_neither_read_nor_sent(helm4, anywhere, bastion):
    dependency = {"name": "cache", "version": "1.0.0", "repository": "file://vendor/cache"}
    helm4.edit({name.replace("charts/", "vendor/"): content for name, content in SUBCHART.items()})
    helm4.edit({"Chart.yaml": chart_files()["Chart.yaml"] | {"dependencies": [dependency]}})
    helm4.edit({".helmignore": "*.img\n.env\nlinks/\nvendor/\n.helmignore\n", ".env": STORED})
    with (helm4.chart / "disk.img").open("wb") as file:
        file.truncate(3 * GIB)
    directories = [helm4.chart / f"links/{index}" for index in range(12)]
    for directory in directories:
        directory.mkdir(parents=True)
        for target in directories:
            (directory / target.name).symlink_to(target)
    deploying = task("helm", {**helm4.arguments, "remote_src": False, "dep_up": True})
    assert anywhere(helm4.space).play([deploying]).changes == [True]
    assert (helm4.space.names("configmaps"), holds(bastion.received, STORED)) == (["cache", "shop-settings"], False)


def test_a_chart_that_helm_cannot_load_is_refused_before_it_is_read(helm4):
    member = tarfile.TarInfo("shop/zeros")
    member.size = GIB
    # Only the header is there, so an attempt to unpack the member would give another error.
    (archive := helm4.folder / "large.tgz").write_bytes(gzip.compress(member.tobuf()))
    helm4.ok()
    assert "larger than Helm's limit" in helm4.fails(chart_ref=str(archive))
    (helm4.chart / "loop").symlink_to(".")
    assert "links to a directory that contains it" in helm4.fails()
    (helm4.chart / "loop").unlink()
    with (helm4.chart / "disk.img").open("wb") as file:
        file.truncate(GIB)
    assert "larger than Helm's limit" in helm4.fails()
    assert helm4.history() == ["deployed"]


def test_the_files_that_count_are_those_that_helm_loads(helm):
    names = ["a.txt", "b.md", "-", "a b", "*", "d/a.txt", "d/e/b.md", "d/e/f/c", "e/d", "e/a.txt", ".h/x", "é.md"]
    rules = ["*.txt", "/*.md", "d/", "d", "/d", "e/", "d/*", "*/a.txt", "d/e/", "?.md", "[a-b].*", "[^a].md", "\\*"]
    rules += ["# d", " a b ", ".*", "d/*/b.md", "[b-a]*", "[\\-]", "/e/d/", "[de]/", "[!a].txt", "d[^x]e", "![^d]*"]
    listing = "kind: Listing\n# {{ range $name, $_ := .Files }}<{{ $name }}>{{ end }}"
    helm.edit({**dict.fromkeys(names, ""), "templates/listing.yaml": listing})
    generator = random.Random(34)
    for rule in rules:
        chosen = [rule, generator.choice(rules)]
        helm.edit({".helmignore": "\ufeff" + "\r\n".join(chosen)})
        rendered = helm.by_hand("template chart")
        ours = {str(file.relative_to(helm.chart)) for file in list_chart_files(helm.chart)}
        assert ours & set(names) == {name for name in names if f"<{name}>" in rendered}, chosen


def test_a_release_of_0_3_0_with_an_ignored_file_is_not_upgraded(helm4):
    helm4.edit({".helmignore": "notes", "notes": "", "templates/login.yaml": RESTLESS})
    arguments = {"values": {"text": "mine"}, "reuse_values": True}
    helm4.ok(**arguments)
    files = sorted(file for file in helm4.chart.rglob("*") if file.is_file())
    hashes = [(str(file.relative_to(helm4.chart)), hashlib.sha256(file.read_bytes()).hexdigest()) for file in files]
    label_as_release_0_3_0(helm4, compute_digest(hashes))
    assert not helm4.ok(**arguments)["changed"]
    helm4.commands()
    helm4.edit({"notes": "edited"})
    assert (helm4.ok(**arguments)["changed"], helm4.commands(), helm4.history()) == (False, [], ["deployed"])


READS_THE_FILE = '.Files.Get "cfg/v"'
LIBRARY = {
    "Chart.yaml": {"apiVersion": "v2", "name": "library", "version": "1.0.0", "type": "library"},
    "templates/_read.tpl": '{{ define "read" }}{{ .Files.Get "cfg/v" }}{{ end }}',
}
CIPHERTEXT_EXPRESSIONS = {
    "tpl": "tpl .Values.template . | quote",
    "library": 'include "read" . | quote',
    "offset-0": f"{READS_THE_FILE} | b64enc",
    "offset-1": f'print "a" ({READS_THE_FILE}) | b64enc',
    "offset-2": f'print "ab" ({READS_THE_FILE}) | b64enc',
    "twice": f"{READS_THE_FILE} | b64enc | b64enc",
}


def write_chart_with_ciphertext(helm, expression, *, annotations="{}"):
    write(helm.folder / "library", LIBRARY)
    helm.by_hand("package library --destination chart/charts")
    template = f"apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: x, annotations: {annotations}}}\ndata:\n  x: "
    helm.edit({"cfg/v": STORED, "values.yaml": {"text": "hello", "template": f"{{{{ {READS_THE_FILE} }}}}"}})
    helm.edit({"templates/x.yaml": f"{template}{{{{ {expression} }}}}"})
    encrypt(helm.chart, "cfg/v")
    helm.by_hand("package chart")


@pytest.mark.parametrize("expression", CIPHERTEXT_EXPRESSIONS.values(), ids=CIPHERTEXT_EXPRESSIONS)
def test_rendered_ciphertext_is_refused(helm4, expression):
    write_chart_with_ciphertext(helm4, expression)
    for chart in (helm4.chart, helm4.folder / "shop-1.0.0.tgz"):
        arguments = {"chart_ref": str(chart), "binary_path": str(helm4.program)}
        output_directory = helm4.folder / "output"
        messages = [
            helm4.space.fails("helm_template", **arguments),
            helm4.space.fails("helm_template", **arguments, output_dir=str(output_directory)),
            helm4.fails(**arguments, check=True),
            helm4.fails(**arguments),
        ]
        assert all("cfg/v is encrypted with Vault" in message for message in messages)
        assert (helm4.history(), helm4.space.names("configmaps"), output_directory.exists()) == ([], [], False)


def test_ciphertext_in_a_hook_of_a_packed_subchart_is_refused(helm):
    write_chart_with_ciphertext(helm, CIPHERTEXT_EXPRESSIONS["library"], annotations="{helm.sh/hook: pre-install}")
    write(helm.folder / "parent", {"Chart.yaml": chart_files("parent")["Chart.yaml"]})
    helm.by_hand("package chart --destination parent/charts")
    assert "charts/shop-1.0.0.tgz/cfg/v is encrypted" in helm.fails(chart_ref=str(helm.folder / "parent"))
    assert helm.space.names("configmaps") == []


def test_an_encrypted_file_that_is_not_rendered_may_stay_in_the_chart(helm4):
    write_chart_with_ciphertext(helm4, '.Files.Get "cfg/plain" | b64enc')
    helm4.edit({"cfg/plain": "plain"})
    assert helm4.ok()["changed"]
    assert base64.b64decode(helm4.space.get("configmaps/x")["data"]["x"]) == b"plain"
    helm4.commands()
    assert (helm4.ok()["changed"], helm4.commands()) == (False, [])
