"""These functions share one query's work among the cores that are idle."""

import os
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")
_MAX_CORES = 8
"""Beyond this, memory is the limit."""
_count = min(
    len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1,
    _MAX_CORES,
)


def count() -> int:
    return _count


def use(cores: int) -> None:
    """Set how many cores a query may use. A worker uses one, since other workers have the rest."""
    global _count  # noqa: PLW0603
    _count = cores


def share(work: Callable[[T], R], parts: Iterable[T]) -> list[R]:
    """Do `work` on each part, in this thread and in any that aren't busy with another query."""
    waiting, results = deque(enumerate(parts)), dict[int, R]()

    def take_parts() -> None:
        while True:
            try:
                number, part = waiting.popleft()
            except IndexError:
                return
            results[number] = work(part)

    futures = [
        _thread_pool(os.getpid()).submit(take_parts) for _ in range(min(_count, len(waiting)) - 1)
    ]
    take_parts()
    for future in futures:
        if not future.cancel():
            future.result()
    return [results[number] for number in range(len(results))]


@cache
def _thread_pool(_process: int) -> ThreadPoolExecutor:
    """Return this process's thread pool. Threads don't survive a fork."""
    return ThreadPoolExecutor(_MAX_CORES, "core")
