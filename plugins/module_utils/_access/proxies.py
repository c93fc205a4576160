"""Which proxy to use. Only the environment is asked: on macOS, asking the system can crash a forked worker."""

from __future__ import annotations

import ipaddress
import re
from collections.abc import Mapping
from contextlib import suppress
from urllib.parse import urlsplit

from .access import USUAL_PORTS, is_loopback

WITH_PORT = re.compile(r"(?P<host>\[.+\]|[^:]+):(?P<port>\d+)")


def proxy_for(server: str, chosen: str | None, environment: Mapping[str, str]) -> str | None:
    proxy = chosen or _from_environment(server, environment)
    if not proxy:
        return None
    # As for kubectl, a SOCKS proxy resolves the server's name.
    return proxy.replace("socks5://", "socks5h://") if "://" in proxy else f"http://{proxy}"


def is_exempt(server: str, no_proxy: str) -> bool:
    url = urlsplit(server)
    host, port = url.hostname or "", url.port or USUAL_PORTS[url.scheme]
    entries = (entry.strip().lower() for entry in no_proxy.split(","))
    return any(_exempts(entry, host, port) for entry in entries if entry)


def _from_environment(server: str, environment: Mapping[str, str]) -> str | None:
    def variable(name: str) -> str:
        return environment.get(name.upper()) or environment.get(name, "")

    if is_loopback(server) or is_exempt(server, variable("no_proxy")):
        return None
    return variable(f"{urlsplit(server).scheme}_proxy")


def _exempts(entry: str, host: str, port: int) -> bool:
    """Whether one entry of NO_PROXY covers the host. The rules are Go's, as in kubectl."""
    if with_port := WITH_PORT.fullmatch(entry):
        return int(with_port["port"]) == port and _exempts(with_port["host"].strip("[]"), host, port)
    with suppress(ValueError):
        return ipaddress.ip_address(host) in ipaddress.ip_network(entry, strict=False)
    if entry.startswith((".", "*.")):
        return host.endswith(entry.removeprefix("*"))
    return entry in ("*", host) or host.endswith(f".{entry}")
