"""Sharing one query's work among the cores that are idle."""

import os
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

T = TypeVar("T")
_MOST = 8
"""Beyond this, memory is the limit."""
_count = min(
    len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1, _MOST
)


def count() -> int:
    return _count


def use(cores: int) -> None:
    """A worker uses one, since other workers have the rest."""
    global _count  # noqa: PLW0603
    _count = cores


def share(work: Callable[[T], None], parts: Iterable[T]) -> None:
    """The caller works too, and never waits for a helper that is busy with another query."""
    waiting = deque(parts)

    def take_parts() -> None:
        while True:
            try:
                part = waiting.popleft()
            except IndexError:
                return
            work(part)

    helpers = [
        _helpers(os.getpid()).submit(take_parts) for _ in range(min(_count, len(waiting)) - 1)
    ]
    take_parts()
    for helper in helpers:
        if not helper.cancel():
            helper.result()


@cache
def _helpers(_process: int) -> ThreadPoolExecutor:
    """Threads don't survive a fork."""
    return ThreadPoolExecutor(_MOST, "helper")
