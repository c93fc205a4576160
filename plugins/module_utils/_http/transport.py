"""Sends one request and receives its response, with no retries.

A request goes straight to the adapter. A requests.Session would follow redirects, and let .netrc and REQUESTS_CA_BUNDLE
replace our token and CA.
"""

from __future__ import annotations

import socket
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from .._access.access import Access, Credential
from .._errors import BadConnectionError, KubeError, NoReplyError, StalledError, UnreachableError, missing_library
from .adapter import Adapter, repeatable_headers, seconds_until
from .tls import tls_context

try:
    import requests
    import urllib3
except ImportError:
    HAS_REQUESTS = False
else:
    HAS_REQUESTS = True

CHUNK_BYTES = 256 * 1024
Headers = list[tuple[str, str]]


class Response(NamedTuple):
    code: int
    headers: Any
    chunks: Iterator[bytes]


class Transport:
    def __init__(self, access: Access, credential: Credential) -> None:
        if not HAS_REQUESTS:
            raise missing_library("requests")
        self._access = access
        self._proxy = access.proxy
        self._proxies = {"all": self._proxy} if self._proxy else {}
        tls: dict[str, Any] = {}
        if access.server.startswith("https:"):
            tls = {"ssl_context": tls_context(access.trust, credential), "server_hostname": access.server_name}
        self._adapter = Adapter(tls, dict(access.proxy_headers))

    def exchange(
        self,
        method: str,
        path_and_query: str,
        headers: Headers,
        body: bytes | None,
        deadline: float,
        *,
        response_timeout: float | None = None,
    ) -> Response:
        """`deadline` limits connecting and sending. Without `response_timeout`, it limits the response too."""
        request = requests.PreparedRequest()
        request.method, request.url, request.body = method, self._access.server + path_and_query, body
        length = [] if body is None else [("Content-Length", str(len(body)))]
        request.headers = repeatable_headers([(name, _as_latin_1(value)) for name, value in headers + length])
        with self._faults():
            seconds = seconds_until(deadline)
            timeout: Any = urllib3.Timeout(
                total=None if response_timeout else seconds, connect=seconds, read=response_timeout
            )
            response = self._adapter.send(
                request, stream=True, timeout=timeout, verify=self._access.trust.verify, proxies=self._proxies
            )
        return Response(response.status_code, response.headers, self._chunks(response))

    def open_socket(self, timeout: float) -> socket.socket:
        with self._faults():
            return self._adapter.open_socket(self._access.server, self._proxy, timeout)

    def _chunks(self, response: requests.Response) -> Iterator[bytes]:
        with response, self._faults():
            yield from response.iter_content(CHUNK_BYTES)

    @contextmanager
    def _faults(self) -> Iterator[None]:
        try:
            yield
        except (OSError, urllib3.exceptions.HTTPError) as error:
            raise self._explain(list(_chain(error))) from None

    def _explain(self, chain: list[BaseException]) -> KubeError:
        """Our own message, since those of requests and urllib3 are long and can quote a proxy's password."""

        def first(*kinds: type[BaseException]) -> Any:
            return next((each for each in chain if isinstance(each, kinds)), None)

        cause = getattr(chain[-1], "strerror", None) or type(chain[-1]).__name__
        errors = urllib3.exceptions
        if first(requests.exceptions.InvalidSchema):
            return missing_library("PySocks")
        wrong_name = urllib3.connection.CertificateError  # type: ignore[attr-defined]
        if certificate := first(ssl.SSLCertVerificationError, wrong_name):
            return BadConnectionError(
                f"its TLS certificate could not be verified against {self._access.trust.source} "
                f"(certificate verify failed: {getattr(certificate, 'verify_message', certificate)}). "
                f"{self._access.trust.remedy}, and use an address that the certificate names"
            )
        if first(ValueError) and not first(ssl.SSLError, errors.ProtocolError):
            return BadConnectionError("the address of the server or the proxy is not valid")
        if first(errors.ProxyError, errors.NewConnectionError, errors.ConnectTimeoutError):
            refusal = str(chain[-1]) if str(chain[-1]).startswith("Tunnel") else cause
            route = " through the proxy" if self._proxy else ""
            return UnreachableError(f"could not connect{route} ({refusal}). Check the address, and that it is up")
        if first(socket.timeout, errors.TimeoutError):
            return StalledError("it did not answer within request_timeout")
        if (tls := first(ssl.SSLError)) and not isinstance(tls, (ssl.SSLEOFError, ssl.SSLZeroReturnError)):
            return BadConnectionError(
                f"TLS failed ({tls.reason}). Check that it speaks https and takes our client certificate"
            )
        return NoReplyError(f"the connection broke ({cause})")


def _as_latin_1(text: str) -> str:
    """Python sends headers as Latin-1, and the server reads them as UTF-8."""
    return text.encode().decode("latin-1")


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        wrapped = [each for each in (*error.args, getattr(error, "reason", None)) if isinstance(each, BaseException)]
        error = wrapped[0] if wrapped else error.__cause__ or error.__context__
