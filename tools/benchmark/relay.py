"""A relay on loopback that adds latency to a TCP server, limits its bandwidth, and counts the traffic."""

import asyncio
import math
import re
import ssl
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Self

REQUEST_LINE = re.compile(rb"(?:GET|POST|PUT|PATCH|DELETE) (/\S*) HTTP/1\.1\r\n")
# The unit of delivery. A larger one would delay its first byte on a slow link.
CHUNK_BYTES = 2**14


class Relay:
    def __init__(
        self, server_port: int, round_trip: float = 0, *, bits_per_second: float = math.inf, ca_file: Path | None = None
    ) -> None:
        """`bits_per_second` limits each direction of each connection.

        With the server's `ca_file`, the relay accepts plain HTTP and records the requests' paths.
        """
        self.connections = self.uploaded_bytes = 0
        self.paths: list[str] = []
        self._server_port, self._round_trip, self._bits_per_second = server_port, round_trip, bits_per_second
        self._tls = ssl.create_default_context(cafile=ca_file) if ca_file else None
        self._loop = asyncio.new_event_loop()

    def __enter__(self) -> Self:
        self._server = self._loop.run_until_complete(asyncio.start_server(self._connect, "127.0.0.1", 0))
        self.port: int = self._server.sockets[0].getsockname()[1]
        self.url = f"{'http' if self._tls else 'https'}://127.0.0.1:{self.port}"
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._loop.call_soon_threadsafe(self._server.close)

    async def _connect(self, from_client: asyncio.StreamReader, to_client: asyncio.StreamWriter) -> None:
        self.connections += 1
        # TCP's own handshake.
        await asyncio.sleep(self._round_trip)
        from_server, to_server = await asyncio.open_connection("127.0.0.1", self._server_port, ssl=self._tls)
        await asyncio.gather(
            self._forward_stream(from_client, to_server, is_upload=True),
            self._forward_stream(from_server, to_client, is_upload=False),
        )

    async def _forward_stream(
        self, source: asyncio.StreamReader, sink: asyncio.StreamWriter, *, is_upload: bool
    ) -> None:
        """A chunk is transmitted after the previous one, and arrives half a round trip later."""
        in_flight: asyncio.Queue[tuple[float, bytes]] = asyncio.Queue()
        delivery = asyncio.create_task(self._deliver_chunks(in_flight, sink))
        transmitted_at = 0.0
        with suppress(OSError):
            while chunk := await source.read(CHUNK_BYTES):
                if is_upload:
                    self.uploaded_bytes += len(chunk)
                    self.paths += [path.decode() for path in REQUEST_LINE.findall(chunk)] if self._tls else []
                transmitted_at = max(transmitted_at, time.monotonic()) + 8 * len(chunk) / self._bits_per_second
                in_flight.put_nowait((transmitted_at + self._round_trip / 2, chunk))
        in_flight.put_nowait((0, b""))
        await delivery

    async def _deliver_chunks(self, in_flight: asyncio.Queue[tuple[float, bytes]], sink: asyncio.StreamWriter) -> None:
        while True:
            arrival_time, chunk = await in_flight.get()
            if not chunk:
                break
            await asyncio.sleep(arrival_time - time.monotonic())
            sink.write(chunk)
        sink.close()
