"""How the modules with kubernetes.core's names choose their server."""

import base64

import pytest

from ansible_collections.kube.api.plugins.module_utils._access import settings
from tests.support.gateway import Gateway, answer
from tests.support.kubeconfig import kubeconfig
from tests.support.space import run

REVIEW = {"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"}


def user(**options):
    result = run("k8s", definition=REVIEW, **options)
    return result.get("reason") or result.get("msg") or result["result"]["status"]["userInfo"]["username"]


@pytest.fixture
def in_a_pod(current, monkeypatch, tmp_path):
    for name, text in (("token", current.token), ("ca.crt", current.ca_file.read_text()), ("namespace", "default")):
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(settings, "SERVICE_ACCOUNT", tmp_path)
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", str(current.port))


def test_the_pods_account_is_used_when_nothing_names_a_server(current, gateway, in_a_pod):
    assert user() == user(host=current.url) == "admin"
    assert user(host=gateway.url, ca_cert=str(current.ca_file)) == "Forbidden"
    assert [seen.headers.get("Authorization") for seen in gateway.seen] == [None] * len(gateway.seen) != []


def test_a_host_alone_borrows_only_its_own_user(current, gateway, monkeypatch):
    monkeypatch.setenv("KUBECONFIG", str(current.kubeconfig))
    assert user(host=current.url) == "admin"
    assert user(host=gateway.url, ca_cert=str(current.ca_file)) == "Forbidden"


def test_the_other_names_of_the_variables(current, monkeypatch):
    pair = current.authority.issue("dave")
    variables = {
        "HOST": current.url,
        "CA_CERT": current.ca_file,
        "CLIENT_CERT": pair.certificate,
        "CLIENT_KEY": pair.key,
    }
    for name, value in {**variables, "KUBECONFIG": "", "API_KEY": ""}.items():
        monkeypatch.setenv(f"K8S_AUTH_{name}", str(value))
    assert user() == "dave"


def test_a_host_with_its_token_wins_over_a_kubeconfig(current, gateway, monkeypatch):
    for name, value in current.environment.items():
        monkeypatch.setenv(name, value)
    assert user(kubeconfig="/nowhere/config") == "admin"
    assert user(host=gateway.url, ca_cert=str(current.ca_file)) == "Forbidden"


def test_variables_that_name_no_server_complete_a_kubeconfig(current, monkeypatch):
    config = kubeconfig(current)
    config["clusters"][0]["cluster"] = {"server": current.url}
    assert "certificate verify failed" in user(kubeconfig=config)
    monkeypatch.setenv("K8S_AUTH_VERIFY_SSL", "no")
    assert user(kubeconfig=config) == "admin"


def test_an_operators_proxy_gets_the_owner_from_the_address(current):
    with Gateway(current, tls=False) as proxy:
        config = kubeconfig(current, user={"username": "b3du=", "password": "unused"})
        config["clusters"][0]["cluster"] = {
            "server": proxy.url.replace("//", "//b3du=@"),
            "insecure-skip-tls-verify": True,
        }
        user(kubeconfig=config)
        user(host=proxy.url, username="dave", password="open sesame")
    logins = {base64.b64decode(seen.headers["Authorization"].removeprefix("Basic ")) for seen in proxy.seen}
    assert logins == {b"b3du=:", b"dave:open sesame"}


def test_proxy_headers_and_no_proxy(current):
    direct = {"host": current.url, "api_key": current.token, "ca_cert": str(current.ca_file)}
    with Gateway(current, tls=False) as proxy:
        headers = {"proxy_basic_auth": "dave:x", "user_agent": "role/1"}
        user(host="http://127.0.0.1:1", proxy=proxy.url, proxy_headers=headers, request_timeout=0.5)
        assert (proxy.seen[0].headers["Proxy-Authorization"], proxy.seen[0].headers["User-Agent"]) == (
            "Basic ZGF2ZTp4",
            "role/1",
        )
        assert user(**direct, proxy=proxy.url, no_proxy="a.example,127.0.0.0/8") == "admin"


def test_the_password_in_the_variables_goes_only_to_their_host(current, gateway, monkeypatch):
    def logins(**options):
        gateway.seen.clear()
        user(ca_cert=str(current.ca_file), **options)
        return {seen.headers.get("Authorization") for seen in gateway.seen}

    for name, value in {"HOST": gateway.url, "USERNAME": "dave", "PASSWORD": "x"}.items():
        monkeypatch.setenv(f"K8S_AUTH_{name}", value)
    assert logins() == {"Basic ZGF2ZTp4"}
    monkeypatch.setenv("K8S_AUTH_HOST", current.url)
    assert logins(host=gateway.url) == {None}


def test_a_password_never_goes_over_plain_http(current):
    # Even if it were sent, the request would end at this proxy on loopback.
    with Gateway(current, tls=False) as proxy:
        proxy.inject("*", answer(400), 9)
        said = user(host="http://cluster.invalid", proxy=proxy.url, username="dave", password="x")
    assert ("without encryption" in said, proxy.seen) == (True, [])
