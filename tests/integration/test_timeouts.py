"""The default timeouts. DEFAULT_TIMEOUT is scaled down, so that no test waits for 30 s."""

import socket
import time

import pytest

from ansible_collections.kube.api.plugins.module_utils._http import client
from ansible_collections.kube.api.plugins.module_utils._task import task
from tests.support.gateway import answer, first, stall
from tests.support.kubeconfig import kubeconfig

CREATE, READ = (f"{verb}_core_v1_namespaced_config_map" for verb in ("create", "read"))
SCALED_TIMEOUT = 0.5
DELAYED = first(lambda: time.sleep(SCALED_TIMEOUT + 0.2))
# A failure that waited for DEFAULT_RESPONSE_TIMEOUT would exceed this.
pytestmark = pytest.mark.timeout(25, func_only=True)


@pytest.fixture(autouse=True)
def scale_default_timeout(monkeypatch):
    for module in (client, task):
        monkeypatch.setattr(module, "DEFAULT_TIMEOUT", SCALED_TIMEOUT)


def test_a_response_may_take_longer_than_the_servers_own_limit(gated, gateway):
    assert client.DEFAULT_RESPONSE_TIMEOUT > 60
    gateway.inject("POST", DELAYED)
    assert gated.ok(CREATE, name="a")["changed"]
    assert (gated.names("configmaps"), gateway.count("POST")) == (["a"], 1)


def test_an_explicit_request_timeout_limits_the_response(gated, gateway):
    gateway.inject("GET", stall)
    assert "did not answer within request_timeout" in gated.fails(READ, name="a", request_timeout=SCALED_TIMEOUT)


def test_the_default_response_timeout_ends_a_stalled_request(gated, gateway, monkeypatch):
    monkeypatch.setattr(client, "DEFAULT_RESPONSE_TIMEOUT", 0.6)
    gateway.inject("GET", stall)
    assert "did not answer" in gated.fails(READ, name="a")


def test_connecting_keeps_the_shorter_timeout(space):
    # The socket listens, but never completes a TLS handshake.
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = f"https://127.0.0.1:{listener.getsockname()[1]}"
        assert "did not answer" in space.fails(READ, name="a", kube_api=address)


def test_retries_keep_the_shorter_timeout(space, gateway):
    gateway.inject("GET", answer(503), 99)
    assert "503" in space.fails(READ, name="a", kube_api=gateway.url)


def test_a_credential_plugin_keeps_the_shorter_timeout(space):
    plugin = {"apiVersion": "client.authentication.k8s.io/v1beta1", "command": "sleep", "args": ["60"]}
    space.connection = {"kubeconfig": kubeconfig(space.cluster, user={"exec": plugin})}
    assert f"did not finish within {SCALED_TIMEOUT} s" in space.fails(READ, name="a")
