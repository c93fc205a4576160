import signal
import threading
import time

import pytest

from ansible_collections.kube.api.plugins.module_utils._http.adapter import CONCURRENCY
from ansible_collections.kube.api.plugins.module_utils._http.concurrency import for_each


@pytest.mark.parametrize("count", [0, 1, CONCURRENCY, 5000])
def test_each_item_is_handled_once(count):
    done = []
    for_each(range(count), done.append)
    assert sorted(done) == list(range(count))


def test_items_run_side_by_side():
    everyone, arrived = threading.Barrier(CONCURRENCY, timeout=10), []
    for_each(range(CONCURRENCY), lambda _: arrived.append(everyone.wait()))
    assert sorted(arrived) == list(range(CONCURRENCY))


@pytest.fixture
def interruptible():
    """A process that a shell starts in the background ignores SIGINT."""
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, earlier)


def fail():
    raise KeyError("the first")


def interrupt():
    signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)


@pytest.mark.parametrize(("stop", "raised"), [(fail, KeyError), (interrupt, KeyboardInterrupt)])
def test_after_a_stop_the_started_items_finish_and_no_other_starts(interruptible, stop, raised):
    everyone, done = threading.Barrier(CONCURRENCY, timeout=10), []

    def work(item):
        everyone.wait()
        if item == 0:
            time.sleep(0.1)
            stop()
        time.sleep(1)
        done.append(item)

    with pytest.raises(raised):
        for_each(range(3 * CONCURRENCY), work)
    assert set(done) | {0} == set(range(CONCURRENCY))
