"""The protocol v4.channel.k8s.io, which the API server proxies to the kubelet without translating it to SPDY."""

import asyncio
import base64
import hashlib
import struct
from typing import override

from tools.control_plane.spdy import Session

# From RFC 6455.
ACCEPT_GUID = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
FINAL_FRAME, BINARY, CLOSE, PING, PONG = 0x80, 2, 8, 9, 10
EXTENDED_LENGTH_BYTES = {126: 2, 127: 8}


def build_handshake_response(key: str) -> bytes:
    accept = base64.b64encode(hashlib.sha1((key + ACCEPT_GUID).encode(), usedforsecurity=False).digest())
    return (
        b"HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
        b"Sec-WebSocket-Protocol: v4.channel.k8s.io\r\nSec-WebSocket-Accept: %b\r\n\r\n" % accept
    )


class WebSocketSession(Session):
    """It has no stdin, because v4 cannot signal EOF."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, *, drops_after: int | None) -> None:
        super().__init__(reader, writer, has_stdin=False, drops_after=drops_after)
        self._expected, self._streams = [], {"stdout": 1, "stderr": 2, "error": 3}

    @override
    async def _next_frame(self) -> tuple[int, int, bytes]:
        first_byte, second_byte = await self._reader.readexactly(2)
        opcode, length = first_byte & 0x0F, second_byte & 0x7F
        if length in EXTENDED_LENGTH_BYTES:
            length = int.from_bytes(await self._reader.readexactly(EXTENDED_LENGTH_BYTES[length]))
        mask = await self._reader.readexactly(4)
        payload = bytes(byte ^ mask[index % 4] for index, byte in enumerate(await self._reader.readexactly(length)))
        if opcode == CLOSE:
            raise ConnectionAbortedError
        if opcode == PING:
            self._send_frame(PONG, payload)
        return 0, 0, b""

    @override
    def _send(self, head: int, flags: int, data: bytes) -> None:
        if data:
            self._send_frame(BINARY, bytes([head]) + data)

    def _send_frame(self, opcode: int, payload: bytes) -> None:
        length = bytes([len(payload)]) if len(payload) < 126 else struct.pack(">BH", 126, len(payload))
        if not self._writer.is_closing():
            self._writer.write(bytes([FINAL_FRAME | opcode]) + length + payload)
