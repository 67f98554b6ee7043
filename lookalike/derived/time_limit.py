"""This module ends a worker process whose decoder hangs, which then counts as a crash."""

import faulthandler
from collections.abc import Iterator
from contextlib import contextmanager

_STANDARD_ERROR = 2
_seconds: float | None = None


def set_for_process(seconds: float) -> None:
    """Give this process a limit. Only one that runs a single batch at a time may have one."""
    global _seconds  # noqa: PLW0603
    _seconds = seconds


@contextmanager
def applied() -> Iterator[None]:
    """Exit if the block outlasts the limit. This works even if a codec holds Python's lock."""
    if _seconds is None:
        yield
        return
    faulthandler.dump_traceback_later(_seconds, exit=True, file=_STANDARD_ERROR)
    try:
        yield
    finally:
        faulthandler.cancel_dump_traceback_later()
