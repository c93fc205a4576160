import time

import pytest

from ansible_collections.kube.api.plugins.module_utils._errors import UnreachableError
from ansible_collections.kube.api.plugins.module_utils._http.retry import Tries


@pytest.mark.parametrize(("elapsed", "tries_again"), [(8, True), (9.5, False)])
def test_no_try_starts_too_late_for_an_answer(monkeypatch, elapsed, tries_again):
    with monkeypatch.context() as clock:
        clock.setattr(time, "monotonic", lambda: 0)
        tries = Tries(10, may_repeat=True)
        clock.setattr(time, "monotonic", lambda: elapsed)
        assert tries.again_after_fault(UnreachableError("refused"), server_was_up=True) == tries_again
