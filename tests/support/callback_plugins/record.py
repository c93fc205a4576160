"""Writes each task's result as a line of JSON, beside Ansible's usual output."""

import json
import os
from pathlib import Path

from ansible.plugins.callback import CallbackBase


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "record"

    def _record(self, result, outcome):
        values = result.result if hasattr(result, "result") else result._result
        with Path(os.environ["RECORD_FILE"]).open("a") as file:
            print(json.dumps({**values, "outcome": outcome}, default=str), file=file)

    def v2_runner_on_ok(self, result):
        self._record(result, "ok")

    def v2_runner_on_failed(self, result, ignore_errors=False):
        self._record(result, "failed")

    def v2_runner_on_skipped(self, result):
        self._record(result, "skipped")

    def v2_runner_on_unreachable(self, result):
        self._record(result, "unreachable")
