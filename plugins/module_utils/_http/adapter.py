"""Our adapter for `requests`. It is the only file that calls private parts of urllib3, whose version is bounded."""

from __future__ import annotations

import http.client
import io
import socket
import time
from functools import cache
from typing import Any

try:
    from requests.adapters import HTTPAdapter
    from urllib3._collections import HTTPHeaderDict
except ImportError:
    HTTPAdapter = object  # type: ignore[misc, assignment]

CONCURRENCY = 8


class Adapter(HTTPAdapter):
    """Makes connections that use only our TLS settings, and whose timeout limits the whole of a reply."""

    def __init__(self, tls: dict[str, Any], for_proxy: dict[str, str]) -> None:
        self._tls, self._for_proxy = tls, for_proxy
        super().__init__(pool_connections=1, pool_maxsize=CONCURRENCY)

    def init_poolmanager(self, connections: int, maxsize: int, block: bool = False, **settings: Any) -> None:
        super().init_poolmanager(connections, maxsize, block, **settings, **self._tls)
        _use_our_pools(self.poolmanager)

    def proxy_manager_for(self, proxy: str, **settings: Any) -> Any:
        if proxy not in self.proxy_manager:
            _use_our_pools(super().proxy_manager_for(proxy, **settings, **self._tls))
        return self.proxy_manager[proxy]

    def proxy_headers(self, proxy: str) -> Any:
        return {**super().proxy_headers(proxy), **self._for_proxy}

    def cert_verify(self, *_: Any, **__: Any) -> None:
        """Does nothing, since the usual one would add certifi's authorities to ours."""

    def open_socket(self, url: str, proxy: str | None, timeout: float) -> socket.socket:
        """A socket through the same proxy and TLS as a request, for another protocol to take over."""
        manager = self.proxy_manager_for(proxy) if proxy else self.poolmanager
        pool: Any = manager.connection_from_url(url)
        connection = pool._new_conn()
        connection.timeout = timeout
        if pool.proxy and pool.scheme == "https":
            pool._prepare_proxy(connection)
        else:
            connection.connect()
        connected: socket.socket = connection.sock
        return connected


def repeatable_headers(pairs: list[tuple[str, str]]) -> Any:
    """Unlike the headers of `requests`, these can repeat a name, as Impersonate-Group needs."""
    return HTTPHeaderDict(pairs)


def _use_our_pools(manager: Any) -> None:
    manager.pool_classes_by_scheme = {
        scheme: _our_pool_class(pool) for scheme, pool in manager.pool_classes_by_scheme.items()
    }


@cache
def _our_pool_class(usual_pool: Any) -> type:
    """A subclass of urllib3's plain, TLS or SOCKS pool. Its replies have a deadline, and it prints no TLS warning."""

    class Connection(usual_pool.ConnectionCls):  # type: ignore[misc]
        response_class = _DeadlineResponse

        def connect(self) -> None:
            super().connect()
            # Otherwise urllib3 prints a warning for each unverified request. The task itself warns, once.
            self.is_verified = self.proxy_is_verified = True

    class Pool(usual_pool):  # type: ignore[misc]
        ConnectionCls = Connection

    return Pool


class _DeadlineResponse(http.client.HTTPResponse):
    def __init__(self, sock: socket.socket, *arguments: Any, **keywords: Any) -> None:
        super().__init__(sock, *arguments, **keywords)
        self.fp = io.BufferedReader(_DeadlineReader(sock, self.fp.detach()))


class _DeadlineReader(io.RawIOBase):
    """Turns a socket's timeout into a deadline. A timeout starts again with every byte, so a reply could trickle on."""

    def __init__(self, sock: socket.socket, stream: Any) -> None:
        self._socket, self._stream = sock, stream
        self._deadline = time.monotonic() + (sock.gettimeout() or 0)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> Any:
        self._socket.settimeout(seconds_until(self._deadline))
        return self._stream.readinto(buffer)

    def close(self) -> None:
        self._stream.close()
        super().close()


def seconds_until(deadline: float) -> float:
    if (seconds := deadline - time.monotonic()) <= 0:
        raise socket.timeout
    return seconds
