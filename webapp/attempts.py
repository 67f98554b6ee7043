"""This module limits how often an address may send a wrong password."""

import threading
from collections.abc import Callable

from limits import RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import MovingWindowRateLimiter
from werkzeug.exceptions import TooManyRequests

_FAILURES = RateLimitItemPerMinute(10)


class PasswordLimiter:
    def __init__(self) -> None:
        self._limiter = MovingWindowRateLimiter(MemoryStorage())
        self._lock = threading.Lock()

    def check(self, address: str, is_right: Callable[[], bool]) -> bool:
        """Check a password. Past the limit even the right one fails, or guessing could go on."""
        with self._lock:
            if not self._limiter.test(_FAILURES, address):
                raise TooManyRequests("Too many wrong passwords. Wait a minute.", retry_after=60)
            if not (right := is_right()):
                self._limiter.hit(_FAILURES, address)
            return right
