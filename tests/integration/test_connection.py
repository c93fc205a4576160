"""Kubeconfigs, variables and options. Where kubectl has an opinion, it is asked too."""

import base64
import json
import os
import select
import socket
import socketserver
import subprocess
import threading
import warnings
from pathlib import Path

import pytest
import requests
import yaml

from ansible_collections.kube.api.plugins.module_utils._access import settings
from tests.support.ansible import task
from tests.support.gateway import Gateway
from tests.support.histories import kubectl
from tests.support.kubeconfig import WHO_AM_I, kubeconfig, save, who
from tests.support.space import run
from tools.control_plane.certificates import SERVER_NAME, Authority
from tools.control_plane.processes import free_port


def inline(path):
    return base64.b64encode(path.read_bytes()).decode()


def untidy(pem):
    """With a comment in Latin-1, and blank lines in its block."""
    return "# Zürich\n".encode("latin-1") + pem.replace(b"\n", b"\n\n").replace(b"\n\n", b"\r\n \r\n", 2)


def kubectl_user(cluster):
    command = [cluster.kubectl_command[0], "auth", "whoami", "-o", "json"]
    done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL, check=False, timeout=60)
    return json.loads(done.stdout)["status"]["userInfo"] if done.returncode == 0 else None


@pytest.fixture
def alice(current):
    return current.authority.issue("alice", "readers")


@pytest.fixture
def variants(current, alice, tmp_path):
    """For each name, what to change in a kubeconfig, and the user that results. None is an error."""
    folder, ca = tmp_path / "kube", "certificate-authority"
    folder.mkdir()
    for name, source in {"ca.crt": current.ca_file, "alice.crt": alice.certificate, "alice.key": alice.key}.items():
        (folder / name).write_bytes(source.read_bytes())
    (folder / "token").write_text(f"{current.token}\n")
    broken = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n"
    (folder / "broken.crt").write_text(broken)
    (folder / "bundle.crt").write_text(broken + current.ca_file.read_text())
    (folder / "empty").write_text("\n")
    for name in ("ca.crt", "alice.crt", "alice.key"):
        (folder / f"untidy-{name}").write_bytes(untidy((folder / name).read_bytes()))
    untidy_files = {"client-certificate": "untidy-alice.crt", "client-key": "untidy-alice.key"}
    untidy_data = {f"{key}-data": inline(folder / name) for key, name in untidy_files.items()}
    admin, by_name = {"token": current.token}, f"https://localhost:{current.port}"
    acting = {"as": "böb", "as-uid": "7", "as-groups": ["a,b", "c"], "as-user-extra": {"example.com/k": ["1", "2"]}}
    certificate = {"client-certificate": "alice.crt", "client-key": "alice.key"}
    data = {"client-certificate-data": inline(alice.certificate), "client-key-data": inline(alice.key)}
    return {
        "relative paths": ({"cluster": {ca: "ca.crt"}, "user": certificate}, "alice"),
        "inline data": ({"cluster": {ca: None, f"{ca}-data": inline(current.ca_file)}, "user": data}, "alice"),
        "token file wins": ({"user": {"token": "stale", "tokenFile": "token"}}, "admin"),
        "token file missing": ({"user": {**admin, "tokenFile": "gone"}}, "admin"),
        "token file empty": ({"user": {**admin, "tokenFile": "empty"}}, "admin"),
        "token file is a folder": ({"user": {**admin, "tokenFile": "."}}, "admin"),
        "only an empty token file": ({"user": {"tokenFile": "empty"}}, None),
        "untidy PEM files": ({"cluster": {ca: "untidy-ca.crt"}, "user": untidy_files}, "alice"),
        "untidy PEM data": (
            {"cluster": {ca: None, f"{ca}-data": inline(folder / "untidy-ca.crt")}, "user": untidy_data},
            "alice",
        ),
        "server name": ({"cluster": {"server": by_name, "tls-server-name": SERVER_NAME}}, "admin"),
        "wrong server name": ({"cluster": {"server": by_name}}, None),
        "insecure": ({"cluster": {ca: None, "insecure-skip-tls-verify": True}}, "admin"),
        "impersonation": ({"user": {**admin, **acting}}, "böb"),
        "a token beats a plugin": (
            {"user": {**admin, "exec": {"apiVersion": "client.authentication.k8s.io/v1beta1", "command": "false"}}},
            "admin",
        ),
        "insecure with a CA": ({"cluster": {"insecure-skip-tls-verify": True}}, None),
        "file and data": ({"cluster": {f"{ca}-data": inline(current.ca_file)}}, None),
        "no key": ({"user": {"client-certificate": "alice.crt"}}, None),
        "token and password": ({"user": {**admin, "username": "a", "password": "b"}}, None),
        "groups with no user": ({"user": {**admin, "as-groups": ["a"]}}, None),
        "a broken CA among others": ({"cluster": {ca: "bundle.crt"}}, "admin"),
        "only a broken CA": ({"cluster": {ca: "broken.crt"}}, None),
        "missing CA": ({"cluster": {ca: "gone.crt"}}, None),
        "tilde is not expanded": ({"cluster": {ca: "~/kube/ca.crt"}}, None),
    }


def test_agrees_with_kubectl(current, variants, tmp_path, monkeypatch, subtests):
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "kube/config"))
    for name, (changes, user) in variants.items():
        with subtests.test(name):
            save(tmp_path / "kube/config", kubeconfig(current, **changes))
            result, theirs = run(WHO_AM_I), kubectl_user(current)
            ours = None if result.get("failed") else result["resource"]["status"]["userInfo"]
            assert ours == theirs, result.get("msg")
            assert (ours and ours["username"]) == user


def test_of_two_documents_the_first_counts(current, tmp_path, monkeypatch):
    text = yaml.safe_dump_all([kubeconfig(current), kubeconfig(current, user={"token": current.token, "as": "bob"})])
    (tmp_path / "config").write_text(text)
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "config"))
    assert who() == who(kubeconfig=text) == kubectl_user(current)["username"] == "admin"


def test_untidy_pem_files_as_options_and_in_a_secret(space, alice, tmp_path):
    files = {"ca_file": space.cluster.ca_file, "client_cert": alice.certificate, "client_key": alice.key}
    for option, path in files.items():
        (tmp_path / option).write_bytes(untidy(path.read_bytes()))
    assert who(kube_api=space.cluster.url, **{option: str(tmp_path / option) for option in files}) == "alice"
    certificate, key = str(tmp_path / "client_cert"), str(tmp_path / "client_key")
    kubectl(space, "create", "secret", "tls", "theirs", f"--cert={certificate}", f"--key={key}")
    space.ok("secret", name="ours", tls={"certificate": certificate, "key": key})
    assert space.get("secrets/ours")["data"] == space.get("secrets/theirs")["data"]


def test_an_entry_without_a_name_does_no_harm(current, tmp_path):
    config = kubeconfig(current)
    config["users"].append({"user": {}})
    assert who(kubeconfig=save(tmp_path / "config", config)) == "admin"


def test_several_files_merge_as_for_kubectl(current, alice, tmp_path, monkeypatch):
    user = {"client-certificate": str(alice.certificate), "client-key": str(alice.key)}
    only_user = save(tmp_path / "user", {"users": kubeconfig(current, user=user)["users"]})
    whole = save(tmp_path / "whole", kubeconfig(current))
    late = save(tmp_path / "late", {"current-context": "elsewhere"})
    (tmp_path / "empty").touch()
    monkeypatch.setenv("KUBECONFIG", os.pathsep.join(["", "/missing", str(tmp_path / "empty"), only_user, whole, late]))
    assert who() == kubectl_user(current)["username"] == "alice"
    assert who(kubeconfig=whole) == "admin"

    twice = kubeconfig(current)
    twice["users"] *= 2
    monkeypatch.setenv("KUBECONFIG", save(tmp_path / "twice", twice))
    assert kubectl_user(current) is None
    assert "twice" in run(WHO_AM_I)["msg"]


def test_default_file_contexts_and_namespaces(space, tmp_path):
    config = kubeconfig(space.cluster)
    config["contexts"].append({"name": "shop", "context": {"cluster": "c", "user": "u", "namespace": space.name}})
    save(tmp_path / ".kube/config", config)
    create = {"name": "a", "check": True}

    def namespace(**arguments):
        return run("create_core_v1_namespaced_config_map", **create, **arguments)["resource"]["metadata"]["namespace"]

    assert [namespace(), namespace(context="shop")] == ["default", space.name]
    assert namespace(context="shop", default_namespace="kube-public") == "kube-public"
    assert namespace(default_namespace="kube-public", metadata={"namespace": "kube-system"}) == "kube-system"
    assert "It has: main, shop" in run(WHO_AM_I, context="shoop")["msg"]
    assert who(kubeconfig=config) == who(kubeconfig=json.dumps(config)) == "admin"
    assert "no such file" in run(WHO_AM_I, kubeconfig="/missing/config")["msg"]


def test_a_path_prefix_is_kept(current):
    with Gateway(current, prefix="/k8s/clusters/c-1") as gateway:
        assert who(kubeconfig=kubeconfig(current, cluster={"server": f"{gateway.url}/"})) == "admin"


class Tunnel(socketserver.StreamRequestHandler):
    def handle(self):
        _, address, _ = self.rfile.readline().decode().split()
        while self.rfile.readline().strip():
            pass
        self.server.asked.append(address)
        # Whatever is asked for, the tunnel ends at the test's own server.
        with socket.create_connection(("127.0.0.1", self.server.cluster.port)) as upstream:
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            other = {upstream: self.connection, self.connection: upstream}
            while (ready := select.select(other, [], [], 5)[0]) and (data := ready[0].recv(65536)):
                other[ready[0]].sendall(data)


@pytest.fixture
def tunnel(controlled):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Tunnel) as server:
        server.daemon_threads, server.asked, server.cluster = True, [], controlled
        server.url = f"http://127.0.0.1:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


def test_proxies(live, node, tunnel, monkeypatch):
    cluster, closed = live.cluster, f"http://user:proxy-password@127.0.0.1:{free_port()}"
    config = kubeconfig(cluster, cluster={"proxy-url": tunnel.url, "tls-server-name": SERVER_NAME})
    monkeypatch.setenv("HTTPS_PROXY", closed)
    assert who(kubeconfig=config) == who(**live.connection) == "admin"
    assert tunnel.asked == [f"127.0.0.1:{cluster.port}"]

    message = run(WHO_AM_I, kubeconfig=config, proxy=closed)["msg"]
    assert "through the proxy" in message
    assert "proxy-password" not in message

    live.ok(
        "create_core_v1_namespaced_pod",
        name="a",
        spec={"nodeName": node.name, "containers": [{"name": "c", "image": "x"}]},
    )
    assert (
        live.ok("pod_exec", name="a", container="c", command=["echo", "through"], proxy=tunnel.url)["stdout"]
        == "through\n"
    )
    # pod_exec connects twice: to probe for a shell, and to run the command.
    assert len(tunnel.asked) == 3


def test_options_for_certificates_and_impersonation(space, alice):
    server = {"kube_api": f"127.0.0.1:{space.cluster.port}/", "ca_cert": str(space.cluster.ca_file)}
    assert who(**server, client_cert=str(alice.certificate), client_key=str(alice.key)) == "alice"
    assert who(**server, api_key=f" {space.cluster.token}\n", impersonate_user="bob") == "bob"
    certificate = kubeconfig(
        space.cluster, user={"client-certificate": str(alice.certificate), "client-key": str(alice.key)}
    )
    assert who(kubeconfig=certificate, token=space.cluster.token) == "admin"


@pytest.fixture
def other(legacy):
    """A second server, with its own CA and token."""
    with Gateway(legacy) as gateway:
        gateway.options = {"kube_api": gateway.url, "ca_file": str(legacy.ca_file)}
        yield gateway


def test_a_credential_goes_only_to_its_own_server(current, other, tmp_path, monkeypatch):
    path = save(tmp_path / ".kube/config", kubeconfig(current))
    theirs = kubeconfig(other.cluster, cluster={"server": other.url}, user={})
    run("get_code_version", **other.options)
    assert "are for" in run("get_code_version", **other.options, kubeconfig=path)["msg"]
    assert "are for" in run("get_code_version", **other.options, context="main")["msg"]

    monkeypatch.setenv("K8S_AUTH_KUBECONFIG", path)
    run("get_code_version", **other.options)
    monkeypatch.delenv("K8S_AUTH_KUBECONFIG")

    monkeypatch.setenv("K8S_AUTH_API_KEY", current.token)
    run("get_code_version", kubeconfig=theirs)
    monkeypatch.setenv("K8S_AUTH_HOST", current.url)
    run("get_code_version", **other.options)
    run("get_code_version", kubeconfig=theirs)
    assert [seen.headers["Authorization"] for seen in other.seen] == [None] * 5
    assert who(kube_api=f"{current.url}/", ca_file=str(current.ca_file)) == "admin"


@pytest.mark.parametrize("blank", ["", " ", None])
@pytest.mark.parametrize("option", ["token", "api_key", "impersonate_user", "kube_api", "kubeconfig", "context"])
def test_a_blank_never_falls_back_on_another_identity(current, tmp_path, option, blank):
    save(tmp_path / ".kube/config", kubeconfig(current))
    assert "is blank" in run(WHO_AM_I, **{option: blank})["msg"]


def test_nor_does_a_blank_variable(current, tmp_path, monkeypatch):
    save(tmp_path / ".kube/config", kubeconfig(current))
    monkeypatch.setenv("K8S_AUTH_API_KEY", "")
    assert "K8S_AUTH_API_KEY is set but blank" in run(WHO_AM_I)["msg"]


def test_plain_http_only_to_loopback(current, monkeypatch):
    with Gateway(current, tls=False) as plain:
        assert who(kube_api=plain.url, token=current.token) == "admin"
        run("get_code_version", kubeconfig=kubeconfig(current, cluster={"server": plain.url}))
        assert plain.seen[-1].headers["Authorization"] is None
    monkeypatch.setattr(socket, "socket", None)
    monkeypatch.setattr(socket, "getaddrinfo", None)
    assert "without encryption" in run(WHO_AM_I, kube_api="http://cluster.invalid", token="t")["msg"]
    by_proxy = run(WHO_AM_I, kube_api=plain.url, token="t", proxy="http://proxy.invalid:3128")
    assert "without encryption" in by_proxy["msg"]


def test_only_the_given_ca_is_trusted(space, legacy, monkeypatch):
    monkeypatch.setattr(requests.adapters, "DEFAULT_CA_BUNDLE_PATH", str(space.cluster.ca_file))
    monkeypatch.setenv("SSL_CERT_FILE", str(space.cluster.ca_file))
    assert "could not be verified" in space.fails(WHO_AM_I, ca_file=str(legacy.ca_file))


def test_netrc_and_the_requests_bundle_are_ignored(space, legacy, tmp_path, monkeypatch):
    (tmp_path / ".netrc").write_text("default login a password b")
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(space.cluster.ca_file))
    assert who(**space.connection) == "admin"
    assert "could not be verified" in space.fails(WHO_AM_I, ca_file=str(legacy.ca_file))


def test_what_awx_sends(current, tmp_path, monkeypatch):
    (tmp_path / "empty").touch()
    monkeypatch.setenv("K8S_AUTH_HOST", f"{current.url}/")
    monkeypatch.setenv("K8S_AUTH_API_KEY", current.token)
    monkeypatch.setenv("K8S_AUTH_VERIFY_SSL", "False")
    assert "is not verified" in run(WHO_AM_I)["warnings"][0]
    assert "warnings" not in run(WHO_AM_I, ca_file=str(current.ca_file))

    monkeypatch.setenv("K8S_AUTH_VERIFY_SSL", "True")
    monkeypatch.setenv("K8S_AUTH_SSL_CA_CERT", str(tmp_path / "empty"))
    assert "the system's certificate store" in run(WHO_AM_I)["msg"]
    monkeypatch.setenv("SSL_CERT_FILE", str(current.ca_file))
    assert who() == "admin"


def test_the_pods_service_account_only_when_asked_for(space, tmp_path, monkeypatch):
    for name, text in {
        "token": space.cluster.token,
        "ca.crt": space.cluster.ca_file.read_text(),
        "namespace": space.name,
    }.items():
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(settings, "SERVICE_ACCOUNT", Path(tmp_path))
    assert "only inside a pod" in run(WHO_AM_I, in_cluster=True)["msg"]
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", str(space.cluster.port))
    assert "No server is configured" in run(WHO_AM_I)["msg"]
    assert run("create_core_v1_namespaced_config_map", name="a", in_cluster=True)["changed"]
    assert space.names("configmaps") == ["a"]


def test_failures_name_the_server_the_credentials_and_the_remedy(current, legacy, tmp_path):
    path = tmp_path / "config"
    for changes, remedy in (
        ({"user": {"token": "wrong"}}, "have not expired"),
        ({"user": {"token": current.token, "as": "nobody"}}, "Grant this"),
        ({"cluster": {"certificate-authority": str(legacy.ca_file)}}, "Give the cluster's CA"),
    ):
        message = run("list_core_v1_node", kubeconfig=save(path, kubeconfig(current, **changes)))["msg"]
        for words in (current.url, f"using user 'u' in kubeconfig {path}", remedy):
            assert words in message


def test_a_ca_without_key_identifiers_is_verified(current, either_way, tmp_path):
    authority = Authority(tmp_path, has_key_identifiers=False)
    with Gateway(current, authority=authority) as gateway:
        with pytest.raises(requests.exceptions.SSLError, match="Missing Authority Key Identifier"):
            requests.get(gateway.url, verify=authority.certificate)
        valid = {"kube_api": gateway.url, "token": current.token, "ca_file": str(authority.certificate)}
        invalid = [{"ca_file": str(current.ca_file)}, {"kube_api": f"https://localhost:{gateway.server_port}"}]
        tasks = [task(WHO_AM_I, valid | overrides, ignore_errors=True) for overrides in ({}, *invalid)]
        connected, *refused = either_way(None).play(tasks).results
    assert connected["outcome"] == "ok"
    assert ["could not be verified" in result["msg"] for result in refused] == [True, True]


def test_choosing_a_context_keeps_the_variables_impersonation(current, tmp_path, monkeypatch):
    monkeypatch.setenv("K8S_AUTH_KUBECONFIG", save(tmp_path / "config", kubeconfig(current)))
    monkeypatch.setenv("K8S_AUTH_IMPERSONATE_USER", "viewer")
    assert who() == who(context="main") == "viewer"


def test_an_unverified_connection_warns_once_and_leaves_pythons_warnings_alone(space, recwarn):
    filters = list(warnings.filters)
    assert len(space.ok(WHO_AM_I, validate_certs=False)["warnings"]) == 1
    assert (warnings.filters, [each for each in recwarn if "Insecure" in each.category.__name__]) == (filters, [])
