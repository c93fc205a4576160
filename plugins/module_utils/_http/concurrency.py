"""Runs independent requests in parallel."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeVar

from .adapter import CONCURRENCY

Item = TypeVar("Item")


def for_each(items: Sequence[Item], work: Callable[[Item], object]) -> None:
    """Raises the first failure or interrupt. The items that have started by then finish, and no further one starts."""
    from concurrent.futures import ThreadPoolExecutor, wait

    # The threads share one iterator. A future for each item would add a tenth to the check of a large Helm release.
    remaining = iter(items)
    failures: list[BaseException] = []

    def work_through() -> None:
        try:
            for item in remaining:
                if failures:
                    return
                work(item)
        except BaseException as error:
            failures.append(error)

    with ThreadPoolExecutor(CONCURRENCY) as pool:
        try:
            wait([pool.submit(work_through) for _ in items[:CONCURRENCY]])
        except BaseException as interrupt:
            failures.insert(0, interrupt)
    if failures:
        raise failures[0]
