"""Where input comes from: Vault, URLs, and files as people save them."""

import json
import socket
import ssl

import pytest

from tests.support.ansible import task
from tests.support.gateway import Gateway, answer
from tests.support.kubeconfig import WHO_AM_I, kubeconfig, save, who
from tests.support.markers import GIVEN, assert_clean
from tests.support.objects import config_map, manifest, pod_spec

MANIFEST = json.dumps(config_map("a"))
UNLOCKED = ("--vault-password-file", "password")


def encrypt(ansible, *names):
    (ansible.folder / "password").write_text("open")
    assert ansible.run("ansible-vault", "encrypt", *UNLOCKED, *names).code == 0


def test_files_that_vault_has_encrypted(live, node, either_way, tmp_path, tmp_path_factory):
    ansible, pair = either_way(None), live.cluster.authority.issue("erin")
    (tmp_path / "manifests").mkdir()
    files = {
        "manifests/a.yml": json.dumps(manifest("v1", "Secret", "a", stringData={"k": GIVEN})),
        "body.yml": f"stringData: {{other: {GIVEN}}}",
        "config": json.dumps(kubeconfig(live.cluster)),
        "ca.pem": live.cluster.ca_file.read_text(),
        "cert.pem": pair.certificate.read_text(),
        "key.pem": pair.key.read_text(),
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    encrypt(ansible, *files)
    live.add("pods", "a", spec=pod_spec(nodeName=node.name))
    here, in_pod = {"kubeconfig": "config", "namespace": live.name}, tmp_path_factory.mktemp("pod") / "copy"
    certificates = {
        "kube_api": live.cluster.url,
        "ca_file": "ca.pem",
        "client_cert": "cert.pem",
        "client_key": "key.pem",
    }
    tasks = [
        task("apply", {**here, "src": "manifests"}),
        task("patch_core_v1_namespaced_secret", {**here, "name": "a", "body": "body.yml"}),
        task("pod_copy", {**here, "name": "a", "direction": "to_pod", "src": "body.yml", "dest": str(in_pod)}),
        task(WHO_AM_I, certificates),
    ]
    run = ansible.play(tasks, *UNLOCKED, "-vvvv")
    assert (run.changes, run.results[3]["resource"]["status"]["userInfo"]["username"]) == ([True] * 3 + [False], "erin")
    assert (list(live.get("secrets/a")["data"]), in_pod.read_text()) == (["k", "other"], files["body.yml"])
    assert_clean(run.output, GIVEN, live.cluster.token)
    for file in filter(lambda path: path.is_file(), tmp_path.rglob("*")):
        assert_clean(file.read_text(errors="replace"), GIVEN, live.cluster.token, files["key.pem"].splitlines()[1])
    assert "encrypted with Vault" in ansible.play(tasks).results[0]["msg"]


def test_a_single_vaulted_value_is_not_stored_as_it_is(space):
    text = "kind: ConfigMap\napiVersion: v1\nmetadata: {name: a}\ndata:\n  k: !vault |\n    $ANSIBLE_VAULT;1.1\n"
    assert "encrypted with Vault" in space.fails("apply", definition=text)


def test_a_template_that_renders_nothing_and_a_last_newline(space, either_way, tmp_path):
    (tmp_path / "nothing.j2").write_text("{% if false %}x{% endif %}")
    (tmp_path / "a.yml").write_text(
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n  k: |\n    listen 80;\n"
    )
    definitions = ["{{ lookup('template', 'nothing.j2') }}", "{{ lookup('file', 'a.yml') }}"]
    run = either_way(space).play([task("apply", {"namespace": space.name, "definition": each}) for each in definitions])
    assert (run.changes, space.get("configmaps/a")["data"]) == ([False, True], {"k": "listen 80;\n"})


@pytest.mark.parametrize("joint", ["\n---\n\ufeff", "\n\ufeff---\n"])
def test_joined_files_with_byte_order_marks(space, joint):
    text = joint.join(f"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}" for name in "ab")
    space.ok("apply", definition=text, token=f"\ufeff{space.cluster.token}\r\n")
    assert space.names("configmaps") == ["a", "b"]


def test_a_url(space, gateway, monkeypatch):
    url = f"{gateway.url}/a.yml?key=hunter2"
    assert "could not be verified against the system's" in space.fails("apply", src=url)
    monkeypatch.setenv("SSL_CERT_FILE", str(space.cluster.ca_file))
    for fault in (answer(503), answer(302, Location="/moved"), answer(200, MANIFEST), answer(404)):
        gateway.inject("GET", fault)
    assert space.ok("apply", src=url, impersonate_user="admin", impersonate_groups="system:masters")["changed"]
    assert [seen.path for seen in gateway.seen] == ["/a.yml?key=hunter2"] * 2 + ["/moved"]
    assert {name.lower() for seen in gateway.seen for name in seen.headers} == {"host", "user-agent", "accept-encoding"}
    assert space.fails("apply", src=url) == f"Could not read {gateway.url}/a.yml: the server answered 404."


@pytest.mark.parametrize("module", ["apply", "k8s"])
def test_netrc_is_only_for_the_host_of_the_url(gated, gateway, tmp_path, module):
    (tmp_path / ".netrc").write_text("machine 127.0.0.1 login a password b\nmachine localhost login c password d")
    with Gateway(gated.cluster, tls=False) as web:
        elsewhere = web.url.replace("127.0.0.1", "localhost")
        for fault in (answer(302, Location="/moved"), answer(302, Location=elsewhere), answer(200, MANIFEST)):
            web.inject("GET", fault)
        assert gated.ok(module, src=f"{web.url}/a", namespace=gated.name)["changed"]
        assert [seen.headers["Authorization"] for seen in web.seen] == ["Basic YTpi", "Basic YTpi", None]
        assert {seen.headers["Authorization"] for seen in gateway.seen} == {f"Bearer {gated.cluster.token}"}
        for text in ("default login a password b", "not a netrc"):
            (tmp_path / ".netrc").write_text(text)
            web.inject("GET", answer(200, MANIFEST))
            gated.ok(module, src=f"{web.url}/a", namespace=gated.name)
            assert web.seen[-1].headers["Authorization"] is None


def test_plain_http_only_from_loopback(space):
    with Gateway(space.cluster, tls=False) as web:
        for fault in (answer(200, MANIFEST), answer(200, "#" * (2**26 + 1)), answer(302, Location="http://a.invalid/")):
            web.inject("GET", fault)
        assert space.ok("apply", src=f"{web.url}/a")["changed"]
        assert "64 MiB" in space.fails("apply", src=f"{web.url}/a")
        with pytest.MonkeyPatch.context() as patched:
            # No name can be resolved, so nothing but this loopback address can be reached.
            resolve = socket.getaddrinfo
            patched.setattr(socket, "getaddrinfo", lambda host, *more: resolve({"127.0.0.1": host}[host], *more))
            for url in (f"{web.url}/a", "http://a.invalid/"):
                assert "Use https" in space.fails("apply", src=url)


def test_a_kustomization_gets_the_recipe(space, tmp_path):
    (tmp_path / "a-patch.yml").write_text("spec: {replicas: 2}")
    (tmp_path / "kustomization.yaml").write_text("resources: [../base]")
    assert f"kustomize', dir='{tmp_path}'" in space.fails("apply", src=str(tmp_path))
    (tmp_path / "a-patch.yml").unlink()
    (tmp_path / "kustomization.yaml").write_text(MANIFEST)
    assert space.ok("apply", src=str(tmp_path))["changed"]


def test_several_kubeconfigs_and_an_empty_server_name(current, tmp_path):
    whole = kubeconfig(current, {"tls-server-name": ""})
    paths = [save(tmp_path / "user", {"users": whole.pop("users")}), save(tmp_path / "rest", whole)]
    assert who(kubeconfig=":".join(paths)) == who(kubeconfig=paths) == "admin"


def test_messages_name_the_cause(space, tmp_path):
    (tmp_path / "ca.der").write_bytes(ssl.PEM_cert_to_DER_cert(space.cluster.ca_file.read_text()))
    assert "DER form" in space.fails("get_code_version", ca_file=str(tmp_path / "ca.der"))
    binary = {"text": "a", "logo.png": b"\x89PNG"}
    assert "data.logo.png holds bytes" in space.fails("create_core_v1_namespaced_config_map", name="a", data=binary)
    assert "stringData.logo.png" in space.fails("create_core_v1_namespaced_secret", name="a", string_data=binary)
    assert "such as Ready" in space.fails("wait", api_version="v1", kind="Pod", name="a", condition={"type": "Ready"})
