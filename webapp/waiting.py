"""Requests that wait for memory, without keeping the others from being served."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from werkzeug.exceptions import ServiceUnavailable

_SEATS = 32


class WaitingRoom:
    """For each request that waits here, the server runs one thread more."""

    def __init__(self, capacity: int, set_extra_threads: Callable[[int], None]) -> None:
        self._capacity = capacity
        self._set_extra_threads = set_extra_threads
        self._held: list[int] = []
        self._lock = threading.Lock()

    @contextmanager
    def seat(self, holding: int) -> Iterator[None]:
        """`holding` is the bytes that the request keeps in memory meanwhile."""
        with self._lock:
            is_heavy = holding and any(self._held) and sum(self._held) + holding > self._capacity
            if is_heavy or len(self._held) >= _SEATS:
                raise ServiceUnavailable(
                    "Too many large pictures are waiting. Try again in a moment.", retry_after=10
                )
            self._held.append(holding)
            self._set_extra_threads(len(self._held))
        try:
            yield
        finally:
            with self._lock:
                self._held.remove(holding)
                self._set_extra_threads(len(self._held))


class UploadMemory:
    """A search reads its uploads into memory. Until there is room, they stay on disk."""

    def __init__(self, capacity: int, room: WaitingRoom) -> None:
        self._capacity = capacity
        self._room = room
        self._used = 0
        self._changed = threading.Condition()

    @contextmanager
    def holding(self, size: int) -> Iterator[None]:
        def fits() -> bool:
            return not self._used or self._used + size <= self._capacity

        with self._changed:
            if not fits():
                with self._room.seat(0):
                    self._changed.wait_for(fits)
            self._used += size
        try:
            yield
        finally:
            with self._changed:
                self._used -= size
                self._changed.notify_all()
