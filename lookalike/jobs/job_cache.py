"""This cache keeps what a process has loaded for a job, such as an index, between batches.

A process isn't told when a job ends in another one, so an entry also expires by itself.
"""

import ctypes
import gc
import sys
import threading
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, TypeVar

from lookalike.storage.backend import Backend

IDLE_SECONDS = 10.0
_MAX_JOBS = 3
"""Jobs take turns, so a single entry would be loaded again for every batch."""

T = TypeVar("T")


@dataclass
class _Entry:
    version: object
    value: Any
    expiry: threading.Timer | None = None


_entries: dict[tuple[Backend, int], _Entry] = {}
_lock = threading.RLock()


def get(backend: Backend, job_id: int, version: object, load: Callable[[], T]) -> T:
    """Return the job's value, loading it if it is absent or was loaded for another version."""
    key = backend, job_id
    with _lock:
        if key in _entries and _entries[key].version == version:
            _entries[key] = entry = _entries.pop(key)  # The latest used comes last.
            if entry.expiry:
                entry.expiry.cancel()
                entry.expiry = None
            kept: T = entry.value
            return kept
        _drop([key, *[each for each in _entries if each != key][: 1 - _MAX_JOBS]])
    value = load()
    with _lock:
        _entries[key] = _Entry(version, value)
    return value


def expire_later(backend: Backend, job_id: int) -> None:
    """Drop the job's value in IDLE_SECONDS, unless it is used before then."""
    with _lock:
        if (entry := _entries.get(key := (backend, job_id))) and not entry.expiry:
            entry.expiry = threading.Timer(IDLE_SECONDS, _drop, [[key]])
            entry.expiry.daemon = True
            entry.expiry.start()


def job_ids(backend: Backend) -> set[int]:
    """Return the ids of the jobs that have a value."""
    with _lock:
        return {job_id for owner, job_id in _entries if owner is backend}


def drop(backend: Backend, ids: Collection[int]) -> None:
    """Drop these jobs' values now."""
    _drop([(backend, job_id) for job_id in ids])


def _drop(keys: Collection[tuple[Backend, int]]) -> None:
    with _lock:
        timers = [_entries.pop(key).expiry for key in keys if key in _entries]
    for timer in filter(None, timers):
        timer.cancel()
    if timers:
        _return_memory()


def _return_memory() -> None:
    gc.collect()  # Indexes are held in reference cycles, and an idle process never collects.
    # glibc keeps freed blocks of up to 32 MiB, which an index's runs are.
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
