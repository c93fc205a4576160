"""The one HTTP helper. Every request leaves through it, with its credentials, dry run and retries."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from .._access.access import Access
from .._context import Context
from .._errors import ApiError, KubeError, NotFoundError
from .._kinds.address import Address
from .._memory import Notes
from .._objects import Object
from .._results.report import Report
from .applications import is_from_an_application
from .calls import Call, Reply, UnacceptedReplyError
from .refusals import refusal, server_warnings, unaccepted, without_echoes
from .retry import Tries
from .session import Login, Session
from .transport import Response

# Past this size the server hangs up without an answer.
MAX_BODY_BYTES = 3 * 1024 * 1024
# Without request_timeout: the seconds for connecting, for retries and for a credential plugin, and the seconds for each
# response. The API server ends a request itself after 60 s, and its response says why.
DEFAULT_TIMEOUT, DEFAULT_RESPONSE_TIMEOUT = 30.0, 70.0


class Plan:
    """What the run's earlier dry runs would have done. Every call passes through it on its way to the server.

    This class is for a real task, to which nothing is planned. _plan/ has the one for a dry run.
    """

    @property
    def is_empty(self) -> bool:
        return True

    @property
    def is_in_doubt(self) -> bool:
        """Whether an earlier task, of which the plan knows nothing, might have made anything."""
        return False

    def doubt(self) -> None:
        """For a task whose work cannot be foreseen, such as a command."""

    def answer(self, client: Client, call: Call) -> Reply:
        return client.send_to_the_server(call)

    def has(self, address: Address) -> bool:
        return False

    def has_only(self, client: Client, address: Address) -> bool:
        """Whether the object is planned, and nothing at its address is real."""
        return False

    def finish_deletion(self, client: Client, address: Address) -> None:
        """For a task that would go on only once the object has gone."""

    def why_it_may_pass(self, client: Client, address: Address, error: ApiError) -> str | None:
        """Why a write that failed in a dry run may succeed in the real run."""
        return None


@dataclass(frozen=True)
class Client:
    """One task's use of a session."""

    session: Session
    context: Context
    report: Report
    timeout: float
    dry_run: bool = False
    # Whether the task leaves out request_timeout.
    has_default_timeout: bool = False
    # What the run knows about this server's address. Two clusters may stand behind one, so most keys hold `login_id`.
    notes: Notes = field(default_factory=lambda: Notes({}))
    login_id: str = ""
    # How much of a failing container's log a failed wait shows. It is None if the module has no such option.
    log_lines: int | None = None
    plan: Plan = field(default_factory=Plan)
    # Those that this task has fetched, by their path.
    schemas: dict[str, Object] = field(default_factory=dict)

    @property
    def access(self) -> Access:
        return self.session.access

    @property
    def _response_timeout(self) -> float | None:
        """None if `timeout` limits the response too, because the task or a caller has set it."""
        return DEFAULT_RESPONSE_TIMEOUT if self.has_default_timeout and self.timeout == DEFAULT_TIMEOUT else None

    def warn(self, text: str) -> None:
        self.report.warn(text)

    def send(self, call: Call) -> Reply:
        return self.plan.answer(self, call)

    def send_to_the_server(self, call: Call) -> Reply:
        with self.session.turn():
            return self._exchange(call, self.timeout, stream=False)[0]

    def stream(self, call: Call, seconds: float) -> Iterator[bytes]:
        """The reply as it arrives. Raises StalledError if it is still open after that long."""
        if call.address and self.plan.has_only(self, call.address):
            return iter(())
        return self._exchange(call, seconds, stream=True)[1].chunks

    def renewed(self, refused: Login) -> Login | None:
        """After a 401: another credential to try, if there is one."""
        login = self.session.login(self.timeout, refused.credential)
        return None if login.credential == refused.credential else login

    def refusal(self, reply: Reply, login: Login) -> ApiError:
        error = refusal(reply, self.access, login.credential)
        if self.dry_run and isinstance(error, NotFoundError):
            hint = "A dry run knows only what earlier kube.api tasks would create."
            return NotFoundError(f"{error} {hint}", error.status or {}, resent=error.resent)
        return error

    def explained(self, fault: KubeError, call: Call) -> KubeError:
        """A fault of the transport, with what was tried and where."""
        return type(fault)(f"Could not {call.purpose} at {self.access}: {str(fault).rstrip('.')}.")

    def _exchange(self, call: Call, seconds: float, *, stream: bool) -> tuple[Reply, Response]:
        if call.writes and (self.dry_run or call.dry_run):
            call, stores = _as_dry_run(call), False
        else:
            stores = call.writes
        body, login = call.encoded(), self.session.login(self.timeout)
        if body and len(body) > MAX_BODY_BYTES:
            raise KubeError(
                f"Could not {call.purpose}: the body has {len(body):,} bytes, and API servers take 3 MiB at most."
            )
        tries, succeeded = Tries(seconds, may_repeat=call.repeatable or not stores, patience=call.patience), False
        try:
            answer = self._persist(call, body, login, tries, stream=stream)
            succeeded = True
            return answer
        finally:
            if stores and (succeeded or tries.reply_lost):
                subject = call.address.identity if call.address else call.path
                self.report.wrote_to(subject, reply_lost=not succeeded)

    def _persist(
        self, call: Call, body: bytes | None, login: Login, tries: Tries, *, stream: bool
    ) -> tuple[Reply, Response]:
        may_renew, response_timeout = True, None if stream else self._response_timeout
        while True:
            try:
                headers = call.headers(login.headers)
                response = login.transport.exchange(
                    call.method, call.path_and_query, headers, body, tries.deadline, response_timeout=response_timeout
                )
                succeeded = 200 <= response.code <= 206
                content = b"" if stream and succeeded else b"".join(response.chunks)
            except KubeError as fault:
                if tries.again_after_fault(fault, server_was_up=self.session.has_answered):
                    continue
                raise self.explained(fault, call) from None
            reply = _reply(call, response, content, resent=tries.reply_lost)
            if is_from_an_application(reply):
                # Its code and its headers say nothing about the cluster or our credentials.
                return _accepted(reply, login), response
            self._note_answer(call, response)
            if succeeded:
                return _accepted(reply, login), response
            error = self.refusal(reply, login)
            if response.code == 401 and may_renew and (newer := self.renewed(login)):
                login, may_renew = newer, False
            elif response.code in call.accepted and not call.is_proxied:
                return _accepted(reply, login), response
            elif not tries.again_after_refusal(reply, response.headers.get("Retry-After", "")):
                if call.accepted:
                    raise UnacceptedReplyError(str(error), without_echoes(reply, login.credential), error.status)
                # A 5xx may have come after the work was done. No caller may then send this call in another form.
                error.resent |= tries.reply_lost and not call.repeatable
                raise error

    def _note_answer(self, call: Call, response: Response) -> None:
        self.session.note_answer(
            response.headers.get("Date", ""), throttled=response.code == 429 and not call.answers_with_429
        )
        for text in server_warnings(response.headers.get("Warning", ""), secret=call.secret):
            self.warn(text)


def _reply(call: Call, response: Response, content: bytes, *, resent: bool) -> Reply:
    headers = response.headers
    is_cached, location = headers.get("X-Cache") == "HIT", headers.get("Location", "")
    return Reply(call, response.code, headers.get("Content-Type", ""), content, resent, is_cached, location)


def _accepted(reply: Reply, login: Login) -> Reply:
    """Raises if the call lists the codes that it accepts, and this reply has another."""
    if reply.call.accepted and reply.code not in reply.call.accepted:
        raise unaccepted(reply, login.credential)
    return without_echoes(reply, login.credential) if reply.code >= 400 else reply


def _as_dry_run(call: Call) -> Call:
    # A DELETE that has a body ignores its query, and would really delete.
    body = {**(call.body or {}), "dryRun": ["All"]} if call.method == "DELETE" else call.body
    return call._replace(query={**(call.query or {}), "dryRun": "All"}, body=body)
