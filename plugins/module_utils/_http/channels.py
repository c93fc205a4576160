"""A command's streams over a WebSocket, with the credentials, TLS and proxy of every other request."""

from __future__ import annotations

import json
import select
import socket
import time
from contextlib import closing, suppress
from typing import IO, Any, NamedTuple, Protocol

from .._errors import GaveUpError, KubeError, missing_library
from .._objects import Object
from .calls import Call, Reply
from .client import Client
from .retry import Tries
from .session import Login

try:
    import websocket
except ImportError:
    HAS_WEBSOCKET = False
else:
    HAS_WEBSOCKET = True

# Only v5 can signal the end of stdin. Kubernetes has it from 1.30.
# The API server translates v5 to SPDY, and sends a Success status if its connection to the node drops. It proxies v4
# unchanged, so there a drop closes the WebSocket with no status.
V5, V4 = "v5.channel.k8s.io", "v4.channel.k8s.io"
STDIN, STDOUT, STDERR, STATUS, CLOSE = 0, 1, 2, 3, 255
FRAME_BYTES = 32 * 1024
PING_SECONDS = 5
SILENCE_SECONDS = 61
# A gateway may answer with these codes although the server has started the command.
AMBIGUOUS_CODES = (502, 504)
REDIRECT_CODES = range(300, 400)


class Output(Protocol):
    def write(self, chunk: bytes, /) -> object: ...

    def tell(self) -> int: ...


class Streams(NamedTuple):
    stdin: IO[bytes] | None
    stdout: Output
    stderr: Output


def stream_command(
    client: Client, call: Call, streams: Streams, protocols: list[str], *, may_change: bool, timeout: float
) -> Object:
    """Runs until the command ends, and returns the Status that the server then sends."""
    if not HAS_WEBSOCKET:
        raise missing_library("websocket-client")
    with closing(_connect(client, call, protocols, may_change=may_change)) as connection:
        try:
            return _pump(connection, streams.stdin, {STDOUT: streams.stdout, STDERR: streams.stderr}, timeout)
        except KubeError:
            if may_change:
                client.report.wrote_to(call.path, reply_lost=False)
            raise
        except (OSError, ValueError, websocket.WebSocketException) as error:
            if may_change:
                client.report.wrote_to(call.path, reply_lost=False)
            cause = f"the connection broke before the command's end ({type(error).__name__}), so it may have run"
            raise client.explained(KubeError(cause), call) from None
        finally:
            connection.shutdown()


def _connect(client: Client, call: Call, protocols: list[str], *, may_change: bool) -> websocket.WebSocket:
    """The command starts only when the server accepts the WebSocket, so a failed handshake may be retried."""
    tries, login, may_renew = Tries(client.timeout, may_repeat=True), client.session.login(client.timeout), True
    while True:
        try:
            answer = _handshake(client, call, login, protocols)
        except KubeError as fault:
            if tries.again_after_fault(fault, server_was_up=client.session.has_answered):
                continue
            raise client.explained(fault, call) from None
        if not isinstance(answer, Reply):
            return answer
        if answer.code == 401 and may_renew and (newer := client.renewed(login)):
            login, may_renew = newer, False
        elif may_change and answer.code in AMBIGUOUS_CODES:
            client.report.wrote_to(call.path, reply_lost=False)
            error = client.refusal(answer, login)
            raise KubeError(f"{error} It may have run.", error.status)
        elif answer.code not in (429, 503, *AMBIGUOUS_CODES) or not tries.again_after_refusal(answer, ""):
            raise client.refusal(answer, login)


def _handshake(client: Client, call: Call, login: Login, protocols: list[str]) -> websocket.WebSocket | Reply:
    sock = login.transport.open_socket(client.timeout)
    connection = websocket.WebSocket(skip_utf8_validation=True)
    has_input = (call.query or {}).get("stdin")
    try:
        connection.connect(
            "ws" + client.access.server.removeprefix("http") + call.path_and_query,
            socket=sock,
            header=[f"{name}: {value}" for name, value in login.headers],
            subprotocols=[V5] if has_input else protocols,
            suppress_origin=True,
            redirect_limit=0,
        )
    except websocket.WebSocketBadStatusException as error:
        content_type = (error.resp_headers or {}).get("content-type", "")
        return Reply(call, error.status_code, content_type, error.resp_body or b"", resent=False)
    except (OSError, ValueError, websocket.WebSocketException) as error:
        # After a redirect, some versions of websocket-client raise and others return.
        if connection.status not in REDIRECT_CODES:
            hint = ". Sending input needs Kubernetes 1.30 or later" if has_input else ""
            raise KubeError(f"no WebSocket was opened ({type(error).__name__}){hint}") from None
    if connection.status != 101:
        connection.shutdown()
        return Reply(call, connection.status, "", b"", resent=False)
    connection.settimeout(SILENCE_SECONDS)
    return connection


class _Outbox:
    """Takes over a connection's sending, so that input that the command is not reading never blocks us."""

    def __init__(self, connection: Any) -> None:
        self.unsent = b""
        self._socket = connection.sock
        connection.send_frame = self._add

    def send_some(self) -> None:
        self._socket.settimeout(PING_SECONDS)
        with suppress(socket.timeout):
            sent = self._socket.send(self.unsent)
            self.unsent = self.unsent[sent:]
        self._socket.settimeout(SILENCE_SECONDS)

    def _add(self, frame: websocket.ABNF) -> None:
        self.unsent += frame.format()


def _pump(connection: Any, stdin: IO[bytes] | None, outputs: dict[int, Output], timeout: float) -> Object:
    """Reads before it writes, so that a command that echoes its input cannot block both sides."""
    sock, outbox, last_received = connection.sock, _Outbox(connection), time.monotonic()
    # A ping queues behind any input that the command has not read yet. So with input, silence counts as a dead
    # connection only after a first ping has been answered.
    answers_pings = not stdin
    deadline = time.monotonic() + timeout
    while (seconds_left := deadline - time.monotonic()) > 0:
        if stdin and not outbox.unsent:
            stdin = _send_input(connection, stdin)
        buffered = getattr(sock, "pending", int)()
        sending = [sock] if outbox.unsent else []
        readable, writable, _ = select.select([sock], sending, [], 0 if buffered else min(PING_SECONDS, seconds_left))
        if readable or buffered:
            opcode, data = connection.recv_data(control_frame=True)
            last_received = time.monotonic()
            answers_pings = answers_pings or opcode == websocket.ABNF.OPCODE_PONG
            if opcode == websocket.ABNF.OPCODE_CLOSE:
                raise ConnectionAbortedError
            if opcode == websocket.ABNF.OPCODE_BINARY and len(data) > 1:
                if data[0] == STATUS:
                    return dict(json.loads(data[1:]))
                if data[0] in outputs:
                    _store(data[1:], outputs[data[0]])
        elif writable:
            try:
                outbox.send_some()
            except OSError:
                # The command has ended without reading all its input. Its exit status may still be there to read.
                stdin, outbox.unsent, answers_pings = None, b"", True
        elif answers_pings and time.monotonic() - last_received > SILENCE_SECONDS:
            raise TimeoutError
        elif not outbox.unsent:
            connection.ping()
    raise GaveUpError(f"The command did not end within {timeout:g} s.")


def _store(chunk: bytes, output: Output) -> None:
    """Keeps a full disk from being taken for a broken connection."""
    try:
        output.write(chunk)
    except OSError as error:
        raise KubeError(f"Could not store the command's output: {error.strerror}.") from None


def _send_input(connection: Any, stdin: IO[bytes]) -> IO[bytes] | None:
    """Sends the next chunk of stdin. Returns stdin, or None once all of it has been sent."""
    if chunk := stdin.read(FRAME_BYTES):
        connection.send_binary(bytes([STDIN]) + chunk)
        return stdin
    connection.send_binary(bytes([CLOSE, STDIN]))
    connection.ping()
    return None
