"""This module follows a log in runs of rows. A long run is also kept as a file."""

import threading
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import TypeVar

import numpy as np

from lookalike.arrays import Integers
from lookalike.indexes import blocks
from lookalike.indexes.base import NO_IDS, Ids
from lookalike.indexes.blocks import BlockFile, Blocks, DamagedFileError
from lookalike.indexes.log import FeatureLog
from lookalike.indexes.rows import RowReader

T = TypeVar("T")
RUNS = (16_384, 2048, 256)
"""Rows lie in the longest runs that they fill, so a new row remakes only a short one. Runs of the
second length or more have files. From the first length on, those are read only as needed."""


class Run:
    """A Run is a range of an index's rows. It makes its file again if that is lost or damaged."""

    def __init__(
        self, start: int, stop: int, path: Path | None, make: Callable[[], tuple[Ids, Blocks]]
    ) -> None:
        self.start, self.stop, self.path, self._make = start, stop, path, make
        self.lost: Integers = NO_IDS
        """The rows whose features had gone from the log by the time that it was made again."""
        self._blocks: Blocks | BlockFile
        self._remaking = threading.Lock()
        with suppress(DamagedFileError):
            if path:
                file = BlockFile(path, stop - start)
                self.ids, self._blocks = file.ids, file if self.is_long else file.whole()
                return
        self.ids, _ = self._remake()

    @property
    def is_long(self) -> bool:
        return self.stop - self.start >= RUNS[0]

    def with_blocks(self, work: Callable[[Blocks | BlockFile], T]) -> T:
        """Return what `work` makes of the run's blocks. It may be interrupted and called again."""
        tried = self._blocks
        with suppress(DamagedFileError):
            return work(tried)
        with self._remaking:
            if self._blocks is not tried:  # Another thread has made it again meanwhile.
                with suppress(DamagedFileError):
                    return work(self._blocks)
            ids, made = self._remake()
            self.lost = self.start + np.flatnonzero(ids != self.ids)
        return work(made)

    def _remake(self) -> tuple[Ids, Blocks]:
        ids, made = self._make()
        kept: Blocks | BlockFile = made
        if self.path:
            with suppress(OSError, DamagedFileError):  # A full disk only costs memory.
                blocks.write(self.path, [made], ids)
                kept = BlockFile(self.path, len(ids)) if self.is_long else made
        self._blocks = kept
        return ids, made


class RunReader(RowReader):
    """A RunReader keeps its rows in runs. A subclass says what a run's blocks hold."""

    suffix: str

    def __init__(self) -> None:
        super().__init__()
        self._runs: list[Run] = []

    @abstractmethod
    def _make(self, log: FeatureLog, start: int, stop: int) -> tuple[Ids, Blocks]:
        """Read a range of the log's rows, and return their ids and what the index keeps of them."""

    def persist(self, log: FeatureLog) -> None:
        files = self._files(log)
        for (start, stop), path in files.items():
            if not BlockFile.open_if_valid(path, stop - start):
                self._run(log, start, stop)
                if not BlockFile.open_if_valid(path, stop - start):  # It can't be written.
                    return
        if files:
            delete_superseded(list(files.values()))

    def damaged_files(self, log: FeatureLog) -> Sequence[Path]:
        files = self._files(log).items()
        return [path for (start, stop), path in files if is_damaged(path, stop - start)]

    def _read(self, log: FeatureLog, start: int) -> Ids:
        known = {(each.start, each.stop): each for each in self._runs}
        self._runs = [known.get(run) or self._run(log, *run) for run in self._bounds(log)]
        later = [each for each in self._runs if each.stop > start]
        return np.concatenate([each.ids for each in later])[start - later[0].start :]

    @property
    def _lengths(self) -> Sequence[int]:
        return RUNS

    def _bounds(self, log: FeatureLog) -> Iterator[tuple[int, int]]:
        start, length = 0, log.length
        while start < length:
            stop = next((start + size for size in self._lengths if start + size <= length), length)
            yield start, stop
            start = stop

    def _run(self, log: FeatureLog, start: int, stop: int) -> Run:
        return Run(start, stop, self._file(log, start, stop), partial(self._make, log, start, stop))

    def _longest_runs(self, log: FeatureLog) -> list[Run]:
        """Return the longest runs, or none unless all of them have their files."""
        files = {run: path for run, path in self._files(log).items() if run[1] - run[0] == RUNS[0]}
        are_there = all(BlockFile.open_if_valid(path, RUNS[0]) for path in files.values())
        return [self._run(log, *run) for run in files if are_there]

    def _files(self, log: FeatureLog) -> dict[tuple[int, int], Path]:
        return {run: path for run in self._bounds(log) if (path := self._file(log, *run))}

    def _file(self, log: FeatureLog, start: int, stop: int) -> Path | None:
        stem = log.file_for(start, stop) if stop - start in {self._lengths[0], *RUNS[:2]} else None
        return stem and stem.with_suffix(self.suffix)


def delete_superseded(current: Sequence[Path]) -> None:
    """Delete the other files of this kind, unless they have later rows than the last of these."""

    def stop_of(path: Path) -> int:
        return int(path.name.split("-")[1])

    last = current[-1]
    for path in set(last.parent.glob(f"*-*-*{last.suffix}")) - set(current):
        if stop_of(path) <= stop_of(last):
            with suppress(OSError):
                path.unlink()


def is_damaged(path: Path, row_count: int) -> bool:
    file = BlockFile.open_if_valid(path, row_count)
    return not (file and file.verify()) and path.exists()


def by_run(runs: Sequence[Run], rows: Integers) -> Iterator[tuple[Run, Integers]]:
    """Yield each run that has some of the rows, with their places, in the rows' order."""
    order = np.argsort(rows)
    ends = rows[order].searchsorted([each.stop for each in runs]).tolist()
    for run, (first, end) in zip(runs, pairwise([0, *ends]), strict=True):
        if first < end:
            yield run, order[first:end]
