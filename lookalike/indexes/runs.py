"""This module follows a log in runs of rows, for indexes that keep less than whole features."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Generic, Protocol, TypeVar

import numpy as np
import xxhash

from lookalike.arrays import Array
from lookalike.files import writing_whole
from lookalike.indexes.base import Ids
from lookalike.indexes.log import FeatureLog
from lookalike.indexes.rows import RowReader

RUNS = (16_384, 2048, 256)
"""Rows lie in the longest runs that they fill, so a new row remakes only a short one."""
_CHECKSUM_BYTES = 16


class Run(Protocol):
    @property
    def ids(self) -> Ids:
        """Return the id of each of its rows."""

    def to_arrays(self) -> Sequence[Array]:
        """Return what its file holds."""


R = TypeVar("R", bound=Run)


class RunReader(RowReader, Generic[R]):
    """A RunReader keeps each longest run as a file, and makes a missing or damaged one again."""

    suffix: str

    def __init__(self) -> None:
        super().__init__()
        self._runs: dict[tuple[int, int], R] = {}

    @abstractmethod
    def _make(self, log: FeatureLog, start: int, stop: int) -> R: ...

    @abstractmethod
    def _from_bytes(self, data: Array, row_count: int) -> R: ...

    def persist(self, log: FeatureLog) -> None:
        for start, stop in _bounds(log.length):
            if (path := self._file(log, start, stop)) and not path.exists():
                self._load(log, start, stop)

    def damaged_files(self, log: FeatureLog) -> Sequence[Path]:
        paths = (self._file(log, start, stop) for start, stop in _bounds(log.length))
        return [each for each in paths if each and each.exists() and _verified(each) is None]

    def _read(self, log: FeatureLog, start: int) -> Ids:
        known = self._runs
        self._runs = {run: known.get(run) or self._load(log, *run) for run in _bounds(log.length)}
        return np.concatenate([each.ids for each in self._runs.values()])[start:]

    def _file(self, log: FeatureLog, start: int, stop: int) -> Path | None:
        stem = log.file_for(start, stop) if stop - start == RUNS[0] else None
        return stem and stem.with_suffix(self.suffix)

    def _load(self, log: FeatureLog, start: int, stop: int) -> R:
        path = self._file(log, start, stop)
        if path and (data := _verified(path)) is not None:
            return self._from_bytes(data, stop - start)
        run = self._make(log, start, stop)
        if path:
            arrays = run.to_arrays()
            with suppress(OSError), writing_whole(path, durable=False) as file:
                file.writelines([*(each.data for each in arrays), _checksum(path, *arrays)])
        return run


def _bounds(length: int) -> Iterator[tuple[int, int]]:
    start = 0
    while start < length:
        stop = next((start + size for size in RUNS if start + size <= length), length)
        yield start, stop
        start = stop


def _verified(path: Path) -> Array | None:
    """Return a file's bytes, or None unless it is there and sound."""
    with suppress(OSError):
        data = np.fromfile(path, np.uint8)
        body, checksum = data[:-_CHECKSUM_BYTES], data[-_CHECKSUM_BYTES:]
        if checksum.tobytes() == _checksum(path, body):
            return body
    return None


def _checksum(path: Path, *arrays: Array) -> bytes:
    digest = xxhash.xxh3_128(path.name.encode())
    for each in arrays:
        digest.update(each.data)
    return digest.digest()
