"""This module follows a log in runs of rows. A long run is also kept as a file."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np

from lookalike.indexes import blocks
from lookalike.indexes.base import Ids
from lookalike.indexes.blocks import BlockFile, Blocks, DamagedFileError
from lookalike.indexes.log import FeatureLog
from lookalike.indexes.rows import RowReader

T = TypeVar("T")
RUNS = (16_384, 2048, 256)
"""Rows lie in the longest runs that they fill, so a new row remakes only a short one. Runs of
the first two lengths have files. Only the longest are read as needed, and the rest are loaded."""


class Run:
    """A Run is a range of an index's rows. It makes its file again if that is lost or damaged."""

    def __init__(
        self, start: int, stop: int, path: Path | None, make: Callable[[], tuple[Ids, Blocks]]
    ) -> None:
        self.start, self.stop, self.path, self._make = start, stop, path, make
        self._blocks: Blocks | BlockFile
        with suppress(DamagedFileError):
            if path:
                file = BlockFile(path, stop - start)
                self.ids, self._blocks = file.ids, file if self.is_longest else file.whole()
                return
        self.ids, _ = self._remake()

    @property
    def is_longest(self) -> bool:
        return self.stop - self.start == RUNS[0]

    def use(self, work: Callable[[Blocks | BlockFile], T]) -> T:
        """Return what `work` makes of the run's blocks. It may be interrupted and called again."""
        try:
            return work(self._blocks)
        except DamagedFileError:
            return work(self._remake()[1])

    def _remake(self) -> tuple[Ids, Blocks]:
        ids, made = self._make()
        kept: Blocks | BlockFile = made
        if self.path:
            with suppress(OSError, DamagedFileError):  # A full disk only costs memory.
                blocks.write(self.path, [made], ids)
                kept = BlockFile(self.path, len(ids)) if self.is_longest else made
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
            if not BlockFile.if_sound(path, stop - start):
                self._run(log, start, stop)
        if files:
            (_, filed), last = files.popitem()
            for path in set(last.parent.glob(f"*-*-*{self.suffix}")) - {last, *files.values()}:
                if int(path.name.split("-")[1]) <= filed:  # A longer run has replaced it.
                    path.unlink(missing_ok=True)

    def damaged_files(self, log: FeatureLog) -> Sequence[Path]:
        files = self._files(log).items()
        return [path for (start, stop), path in files if is_damaged(path, stop - start)]

    def _read(self, log: FeatureLog, start: int) -> Ids:
        known = {(each.start, each.stop): each for each in self._runs}
        self._runs = [known.get(run) or self._run(log, *run) for run in _bounds(log.length)]
        later = [each for each in self._runs if each.stop > start]
        return np.concatenate([each.ids for each in later])[start - later[0].start :]

    def _run(self, log: FeatureLog, start: int, stop: int) -> Run:
        return Run(start, stop, self._file(log, start, stop), partial(self._make, log, start, stop))

    def _longest_runs(self, log: FeatureLog) -> list[Run]:
        return [self._run(log, *run) for run in self._files(log) if run[1] - run[0] == RUNS[0]]

    def _files(self, log: FeatureLog) -> dict[tuple[int, int], Path]:
        return {run: path for run in _bounds(log.length) if (path := self._file(log, *run))}

    def _file(self, log: FeatureLog, start: int, stop: int) -> Path | None:
        stem = log.file_for(start, stop) if stop - start in RUNS[:2] else None
        return stem and stem.with_suffix(self.suffix)


def is_damaged(path: Path, row_count: int) -> bool:
    file = BlockFile.if_sound(path, row_count)
    return not (file and file.is_sound()) and path.exists()


def _bounds(length: int) -> Iterator[tuple[int, int]]:
    start = 0
    while start < length:
        stop = next((start + size for size in RUNS if start + size <= length), length)
        yield start, stop
        start = stop
