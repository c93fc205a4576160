import pytest

from ansible_collections.kube.api.plugins.module_utils._access.access import server_url
from ansible_collections.kube.api.plugins.module_utils._access.proxies import proxy_for
from ansible_collections.kube.api.plugins.module_utils._errors import KubeError


@pytest.mark.parametrize(
    ("given", "url"),
    [("Host.invalid:6443/", "https://host.invalid:6443"), ("https://[::1]:443/p/", "https://[::1]/p")],
)
def test_addresses(given, url):
    assert server_url(given, "x") == url


@pytest.mark.parametrize("given", ["https://u:hunter2@h", "ftp://h", "https://h:port", "https://", "https://h?x"])
def test_bad_addresses(given):
    with pytest.raises(KubeError, match="must look like") as error:
        server_url(given, "x")
    assert "hunter2" not in str(error.value)


@pytest.mark.parametrize(
    ("server", "proxied"),
    [
        ("a.invalid", True),
        ("a.inner.invalid:6443", False),
        ("192.0.2.7", False),
        ("198.51.100.7", True),
        ("127.0.0.1", False),
        ("inner.invalid", True),
        ("a.corp.invalid", False),
        ("corp.invalid", True),
        ("host.invalid", False),
        ("a.host.invalid", False),
        ("host.invalid:6443", True),
        ("[2001:db8::1]:6443", False),
    ],
)
def test_proxy_variables(server, proxied):
    environment = {
        "HTTPS_PROXY": "127.0.0.1:3128",
        "NO_PROXY": ".inner.invalid, 192.0.2.0/24,*.corp.invalid,HOST.invalid:443,[2001:db8::1]:6443",
    }
    assert proxy_for(f"https://{server}", None, environment) == ("http://127.0.0.1:3128" if proxied else None)
