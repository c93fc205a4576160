"""Fetching a manifest from a URL. The request uses none of the cluster's credentials, CA or proxy option."""

from __future__ import annotations

import netrc
from contextlib import suppress
from urllib.parse import quote, unquote, urljoin, urlsplit

from .._access.access import ANONYMOUS, Access, Trust, basic, is_loopback, server_url, system_store
from .._access.proxies import proxy_for
from .._context import Context
from .._errors import KubeError
from .._input.files import as_text
from .._input.limits import MAX_BYTES, TOO_LARGE, UnreadableError
from .calls import Call, Reply
from .retry import Tries
from .transport import Response, Transport

REDIRECTS = (301, 302, 303, 307, 308)
MAX_REDIRECTS = 10


def download(context: Context, timeout: float, url: str, *, allows_http: bool = False) -> tuple[str, str]:
    """Returns the URL without its password and query, and the text."""
    url = url.strip()
    name, tries = _server(url) + urlsplit(url).path, Tries(timeout, may_repeat=True)
    is_local, host = is_loopback(url), urlsplit(url).hostname
    for _ in range(MAX_REDIRECTS):
        if not (url.lower().startswith("https:") or allows_http or (is_local and is_loopback(url))):
            raise UnreadableError(name, "anyone on the way could change what comes over plain http. Use https")
        response, content = _get(context, url, name, tries, uses_netrc=urlsplit(url).hostname == host)
        if response.code == 200:
            return name, as_text(content, name)
        if response.code not in REDIRECTS:
            raise UnreadableError(name, f"the server answered {response.code}")
        url = urljoin(url, response.headers.get("Location", ""))
    raise UnreadableError(name, "there are too many redirects")


def _get(context: Context, url: str, name: str, tries: Tries, *, uses_netrc: bool) -> tuple[Response, bytes]:
    parts, server = urlsplit(url), _server(url)
    trust = Trust(
        store=system_store(context.environment), remedy="Add its CA to that store, or name one with SSL_CERT_FILE"
    )
    proxy = proxy_for(server, None, context.environment)
    transport = Transport(Access(server, name, trust, proxy=proxy), ANONYMOUS)
    is_private = server.startswith("https:") or (is_loopback(server) and not proxy)
    headers = [("User-Agent", "kube.api"), ("Accept-Encoding", "gzip")]
    if parts.username:
        headers.append(("Authorization", basic(unquote(parts.username), unquote(parts.password or ""))))
    elif uses_netrc and is_private and (login := _netrc_login(context, str(parts.hostname))):
        headers.append(("Authorization", login))
    path_and_query = quote(f"{parts.path or '/'}?{parts.query}".removesuffix("?"), safe="!$%&'()*+,/:;=?@[]~")
    while True:
        try:
            response = transport.exchange("GET", path_and_query, headers, None, tries.deadline)
            content = _limited(response, name)
        except UnreadableError:
            raise
        except KubeError as fault:
            if not tries.again_after_fault(fault, server_was_up=False):
                raise UnreadableError(name, str(fault).rstrip(".")) from None
        else:
            reply = Reply(Call("GET", path_and_query, "fetch"), response.code, "", content, resent=False)
            if response.code < 400 or not tries.again_after_refusal(reply, response.headers.get("Retry-After", "")):
                return response, content


def _netrc_login(context: Context, host: str) -> str | None:
    """A `default` entry is not used, since it would give its password to any server."""
    with suppress(OSError, ValueError, netrc.NetrcParseError):
        hosts = netrc.netrc(context.locate(context.environment.get("NETRC") or "~/.netrc")).hosts
        if host in hosts:
            user, _, password = hosts[host]
            return basic(user, password or "")
    return None


def _limited(response: Response, name: str) -> bytes:
    content = bytearray()
    for chunk in response.chunks:
        content += chunk
        if len(content) > MAX_BYTES:
            raise UnreadableError(name, TOO_LARGE)
    return bytes(content)


def _server(url: str) -> str:
    scheme, _, rest = url.partition("://")
    host = rest.split("/")[0].split("?")[0].split("#")[0].rpartition("@")[2]
    return server_url(f"{scheme}://{host}", "src")
