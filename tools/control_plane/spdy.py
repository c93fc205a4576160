"""Just enough SPDY/3.1 to run a command for the API server, which talks to kubelets that way."""

import asyncio
import json
import struct
import zlib
from contextlib import suppress

CONTROL, VERSION = 0x80000000, 3
SYN_STREAM, SYN_REPLY, PING = 1, 2, 6
FIN = 1


class Session:
    def __init__(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, *, has_stdin: bool, drops_after: int | None
    ) -> None:
        self._reader, self._writer = reader, writer
        self._bytes_left = drops_after
        self._headers = zlib.compressobj()
        # Clients open their streams in this order, which spares us decompressing their names.
        self._expected = ["error", *(["stdin"] if has_stdin else []), "stdout", "stderr"]
        self._streams: dict[str, int] = {}

    async def run(self, command: list[str], environment: dict[str, str]) -> None:
        while self._expected:
            await self._next_frame()
        if self._bytes_left == 0:
            return
        pipe = asyncio.subprocess.PIPE
        try:
            process = await asyncio.create_subprocess_exec(
                *command, stdin=pipe, stdout=pipe, stderr=pipe, env=environment, start_new_session=True
            )
        except OSError as error:
            feeding = asyncio.create_task(self._feed(None))
            status: object = {"status": "Failure", "message": f"exec: {command[0]}: {error.strerror}"}
        else:
            feeding = asyncio.create_task(self._feed(process.stdin))
            await asyncio.gather(self._relay(process.stdout, "stdout"), self._relay(process.stderr, "stderr"))
            code = await process.wait()
            # A container runtime reports termination by signal N as 128 + N, and asyncio as -N.
            causes = [{"reason": "ExitCode", "message": str(code if code >= 0 else 128 - code)}]
            failure = {"status": "Failure", "reason": "NonZeroExitCode", "details": {"causes": causes}}
            status = failure if code else {"status": "Success"}
        self._send(self._streams["error"], 0, json.dumps(status).encode())
        for stream in self._streams.values():
            self._send(stream, FIN, b"")
        await feeding

    async def _feed(self, stdin: asyncio.StreamWriter | None) -> None:
        """Runs until the client hangs up, or the connection drops."""
        if stdin and "stdin" not in self._streams:
            stdin.close()
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while self._bytes_left != 0:
                stream, flags, data = await self._next_frame()
                if stdin and stream == self._streams.get("stdin") and not stdin.is_closing():
                    with suppress(ConnectionError):
                        stdin.write(self._carried(data))
                        await stdin.drain()
                    if flags & FIN:
                        stdin.close()
        self._hang_up()
        if stdin:
            stdin.close()

    async def _relay(self, output: asyncio.StreamReader | None, name: str) -> None:
        while output and (data := await output.read(32 * 1024)):
            self._send(self._streams[name], 0, self._carried(data))
            if self._bytes_left == 0:
                self._hang_up()
            else:
                await self._writer.drain()

    def _carried(self, data: bytes) -> bytes:
        """The part that gets through before the connection drops."""
        if self._bytes_left is not None:
            data = data[: self._bytes_left]
            self._bytes_left -= len(data)
        return data

    def _hang_up(self) -> None:
        if not self._writer.is_closing():
            self._writer.close()

    async def _next_frame(self) -> tuple[int, int, bytes]:
        head, tail = struct.unpack(">II", await self._reader.readexactly(8))
        data = await self._reader.readexactly(tail & 0xFFFFFF)
        if head == _control(SYN_STREAM):
            self._streams[self._expected.pop(0)] = int.from_bytes(data[:4])
            no_headers = self._headers.compress(bytes(4)) + self._headers.flush(zlib.Z_SYNC_FLUSH)
            self._send(_control(SYN_REPLY), 0, data[:4] + no_headers)
        elif head == _control(PING):
            self._send(head, 0, data)
        return head, tail >> 24, data

    def _send(self, head: int, flags: int, data: bytes) -> None:
        if not self._writer.is_closing():
            self._writer.write(struct.pack(">II", head, flags << 24 | len(data)) + data)


def _control(kind: int) -> int:
    return CONTROL | VERSION << 16 | kind
