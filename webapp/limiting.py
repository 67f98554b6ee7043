"""These classes limit the threads, memory and disk space that requests take."""

import asyncio
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from werkzeug.exceptions import ServiceUnavailable

from webapp.access import SHORT_FORM_BYTES

T = TypeVar("T")
_MAX_RUNNING = 8
_MAX_WAITING = 32


class RequestLimiter:
    """A RequestLimiter runs a few requests at once, not counting those that wait for memory."""

    def __init__(self, memory: int) -> None:
        """Allow `memory` bytes for uploads in use, and as much again for files that wait."""
        self._memory = memory
        self._threads = ThreadPoolExecutor(_MAX_RUNNING + _MAX_WAITING, "request")
        self._slots = asyncio.Semaphore(_MAX_RUNNING)
        self._changed = threading.Condition()
        self._waiting_sizes: list[int] = []
        self._reserved = 0

    async def run(self, work: Callable[[], T]) -> T:
        self._loop = asyncio.get_running_loop()
        async with self._slots:
            return await self._loop.run_in_executor(self._threads, work)

    @contextmanager
    def waiting(self, size: int) -> Iterator[None]:
        """Lend the request's slot to another while it waits with `size` bytes in memory."""
        with self._changed:
            held = sum(self._waiting_sizes)
            is_too_large = size and held and held + size > self._memory
            if is_too_large or len(self._waiting_sizes) >= _MAX_WAITING:
                raise ServiceUnavailable(
                    "Too many large pictures are waiting. Try again in a moment.", retry_after=10
                )
            self._waiting_sizes.append(size)
        self._loop.call_soon_threadsafe(self._slots.release)
        try:
            yield
        finally:
            with self._changed:
                self._waiting_sizes.remove(size)
            if self._loop.is_running():
                asyncio.run_coroutine_threadsafe(self._slots.acquire(), self._loop)

    @contextmanager
    def reserving(self, size: int) -> Iterator[None]:
        """Reserve memory for an upload, which stays on disk until there is enough."""

        def fits() -> bool:
            return not self._reserved or self._reserved + size <= self._memory

        with self._changed:
            if not fits():
                with self.waiting(0):
                    self._changed.wait_for(fits)
            self._reserved += size
        try:
            yield
        finally:
            with self._changed:
                self._reserved -= size
                self._changed.notify_all()


class BodyQuota:
    """A BodyQuota limits the bytes that visitors' bodies take. Only the event loop uses it."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._sizes: dict[object, int] = {}

    def charge(self, body: object, size: int, announced: int) -> None:
        """Record how much of a body has arrived. Announcing a length reserves nothing.

        A body must leave as much free as it takes, so that large ones can't shut out small ones.
        """
        self.release(body)
        whole = max(size, announced)
        if whole > SHORT_FORM_BYTES and sum(self._sizes.values()) + 2 * whole > self._capacity:
            raise ServiceUnavailable(
                "Too many uploads are under way. Try again in a moment.", retry_after=10
            )
        self._sizes[body] = size

    def release(self, body: object) -> None:
        self._sizes.pop(body, None)
