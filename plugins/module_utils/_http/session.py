"""Credentials and open connections for one server. A session knows nothing of any task."""

from __future__ import annotations

import hashlib
import json
import math
import os
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import NamedTuple

from .._access.access import ANONYMOUS, Access, Credential, bearer
from .._context import Context
from .._input.files import read_file
from .transport import Headers, Transport

TOKEN_FILE_SECONDS = 60
# A connection that has been idle for longer may have been silently dropped by a firewall or load balancer.
IDLE_SECONDS = 30
MAX_SESSIONS = 8


class Login(NamedTuple):
    """A credential, and connections that present it."""

    credential: Credential
    transport: Transport
    headers: Headers
    expiry: float


class Session:
    def __init__(
        self, access: Access, context: Context, get_transport: Callable[[Access, Credential], Transport] = Transport
    ) -> None:
        self.access, self._context, self._get_transport = access, context, get_transport
        self._lock = threading.Lock()
        self._one_at_a_time, self._is_throttled = threading.Lock(), False
        self._login: Login | None = None
        # The Date header of the latest answer.
        self.date = ""
        # Whether the server has answered any request of this playbook run.
        self.has_answered = False

    def login(self, timeout: float, refused: Credential | None = None) -> Login:
        """After a 401, pass the credential that was refused: there may be a newer one."""
        with self._lock:
            if not self._login or time.time() >= self._login.expiry or self._login.credential == refused:
                credential, expiry = self._fetch_credential(timeout, refused)
                authorization = [("Authorization", credential.authorization)] if credential.authorization else []
                headers = [("User-Agent", "kube.api"), *authorization, *self.access.impersonation]
                self._login = Login(credential, self._get_transport(self.access, credential), headers, expiry)
            return self._login

    def turn(self) -> AbstractContextManager[object]:
        """Once the server has asked us to slow down, calls go one at a time."""
        return self._one_at_a_time if self._is_throttled else nullcontext()

    def note_answer(self, date: str, *, throttled: bool) -> None:
        self.date = date
        self._is_throttled |= throttled
        self.has_answered = True

    def _fetch_credential(self, timeout: float, refused: Credential | None) -> tuple[Credential, float]:
        wanted = self.access.credential
        if wanted.plugin:
            from .._access.credential_plugin import plugin_credential

            return plugin_credential(self._context, wanted, timeout, refused)
        if wanted.token_file:
            token = read_file(self._context, wanted.token_file, "the token file")
            renewal = time.time() + TOKEN_FILE_SECONDS
            return wanted._replace(authorization=bearer(token, str(wanted.token_file))), renewal
        return wanted, math.inf


class KeptSessions:
    """Lets the items of a loop share a connection. A session is used again only for an equal Access."""

    def __init__(self) -> None:
        self._kept: list[tuple[object, Session, float]] = []

    def session_for(self, access: Access, context: Context) -> Session:
        # The key has the process id, since a forked worker must not use its parent's connection. It has the
        # environment, since that can change a credential plugin's answer.
        key, now = (
            (os.getpid(), access, context.environment, context.place, context.folder, context.memory),
            time.monotonic(),
        )
        recent = [each for each in self._kept[-MAX_SESSIONS:] if now - each[2] < IDLE_SECONDS]
        session = next((session for its_key, session, _ in recent if its_key == key), None) or Session(access, context)
        self._kept = [*(each for each in recent if each[1] is not session), (key, session, now)]
        return session


class LoopTransportCache:
    """Lets the items of a loop share a connection in a host's persistent process.

    It retains one Transport, without the token. A Session would retain the task's Context too.
    """

    def __init__(self) -> None:
        self._transports: dict[bytes, Transport] = {}
        self._last_used = 0.0

    def create_session(self, loop_id: str, access: Access, context: Context) -> Session:
        """An empty `loop_id` shares nothing, and drops the last loop's connection."""
        if not loop_id:
            self._transports = {}
            return Session(access, context)
        return Session(access, context, partial(self._get_transport, loop_id))

    def _get_transport(self, loop_id: str, access: Access, credential: Credential) -> Transport:
        key, now = (
            hashlib.sha256(json.dumps([loop_id, access, credential], default=str).encode()).digest(),
            time.monotonic(),
        )
        if key not in self._transports or now - self._last_used >= IDLE_SECONDS:
            self._transports = {key: Transport(access._replace(credential=ANONYMOUS), credential)}
        self._last_used = now
        return self._transports[key]
