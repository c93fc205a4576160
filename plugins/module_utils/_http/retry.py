"""When a call that failed is sent again."""

from __future__ import annotations

import random
import re
import time

from .._errors import KubeError, NoReplyError, StalledError, UnreachableError
from .calls import Reply

FIRST_PAUSE, MAX_PAUSE = 0.1, 4.0
# A try that started just before the deadline would time out, and so hide why the earlier ones failed.
SHARE_FOR_RETRIES = 0.9
GATEWAY_FAILURES = (502, 503, 504)
# What a server says when it has turned a call away before storing anything, and will soon take it.
NOT_YET = re.compile(rb"failed calling webhook|not yet ready to handle request")
NO_ENDPOINTS = b"no endpoints available for service"
STORAGE_TROUBLE = re.compile(
    rb"etcdserver: (leader changed|no leader|request timed out|too many requests)|code = (Unavailable|DeadlineExceeded)"
    rb'|context deadline exceeded|connection refused|"reason": ?"(ServerTimeout|Timeout)"'
)
# The server says 500 for several sorts of bad input. Any other 500 may have come after the write.
BAD_INPUT = re.compile(
    rb"failed to create typed|failed to convert|request is too large|larger than max|should not be set"
    rb"|cannot unmarshal|unable to find api field|does not contain declared merge key|more than one PodDisruptionBudget"
    rb"|no service port \S+ found for service"
)


class Tries:
    """Decides whether one call is tried again. Each `again_after_*` method also sleeps before it returns True."""

    def __init__(self, seconds: float, *, may_repeat: bool, patience: float | None = None) -> None:
        self.deadline = time.monotonic() + seconds
        self._last_start = time.monotonic() + min(seconds * SHARE_FOR_RETRIES, patience or seconds)
        # Whether a try may have been carried out, although no reply said so.
        self.reply_lost = False
        self._may_repeat = may_repeat
        self._backoff = FIRST_PAUSE

    def again_after_fault(self, fault: KubeError, *, server_was_up: bool) -> bool:
        if isinstance(fault, UnreachableError):
            # If the server answered earlier in this run, it is probably restarting. If not, suspect the address.
            return server_was_up and self._pause()
        if not isinstance(fault, NoReplyError):
            return False
        self.reply_lost = True
        return self._may_repeat and not isinstance(fault, StalledError) and self._pause()

    def again_after_refusal(self, reply: Reply, retry_after: str) -> bool:
        asked = float(retry_after) if retry_after.isdecimal() else None
        if reply.code == 429:
            is_an_answer = reply.call.answers_with_429 and (asked is None or b"DisruptionBudget" in reply.content)
            return not is_an_answer and self._pause(asked)
        if reply.code in (403, 500) and NOT_YET.search(reply.content):
            return self._pause(asked)
        if reply.code == 503 and NO_ENDPOINTS in reply.content:
            return self._pause(asked)
        if reply.code < 500 or BAD_INPUT.search(reply.content):
            return False
        self.reply_lost = True
        is_passing = reply.code in GATEWAY_FAILURES or asked is not None or bool(STORAGE_TROUBLE.search(reply.content))
        return is_passing and self._may_repeat and self._pause(asked)

    def _pause(self, at_least: float | None = None) -> bool:
        """Sleeps and returns True if there is time for another try. Jitter spreads out the retries of many hosts."""
        seconds = (at_least or 0) + self._backoff * random.uniform(0.5, 1)
        if time.monotonic() + seconds >= self._last_start:
            return False
        self._backoff = min(2 * self._backoff, MAX_PAUSE)
        time.sleep(seconds)
        return True
