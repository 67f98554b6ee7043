"""This module defines what an index is built from: a log of features that only grows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np

from lookalike.arrays import Array, Integers
from lookalike.indexes.base import NO_IDS, FeatureBatch, Ids, Index

LEFT_OUT = 0
"""In place of the id of a row that has no features, or has been retired."""


@dataclass(frozen=True, eq=False)
class Rows:
    ids: Ids
    """One for each row."""
    features: FeatureBatch
    """One for each row that isn't LEFT_OUT."""


class FeatureLog(Protocol):
    @property
    def length(self) -> int: ...

    @property
    def retired(self) -> int:
        """Return how many rows have been retired, since their items left the collection."""

    def read(self, start: int, stop: int) -> Rows: ...

    def retired_since(self, count: int) -> Integers:
        """Return the rows that were retired after the first `count`."""

    def lookup(self) -> Callable[[Ids], Sequence[Array]]:
        """Return a function that fetches whole features. An item that has gone has empty ones."""

    def file_for(self, start: int, stop: int) -> Path | None:
        """Return a path, unique to these rows, where an index may keep what it made of them."""


class IndexReader(Protocol):
    """An IndexReader keeps an index in step with its log, by reading only what is new."""

    def snapshot(self, log: FeatureLog, length: int) -> Index:
        """Return an index of the log's first `length` rows, without those that are retired."""

    def persist(self, log: FeatureLog) -> None:
        """Save whatever would shorten a later start or search, and isn't saved yet."""

    def damaged_files(self, log: FeatureLog) -> Sequence[Path]: ...


@dataclass(frozen=True, eq=False)
class MemoryLog:
    """A MemoryLog holds features outside any catalogue. Their ids count from 1."""

    features: FeatureBatch
    retired: int = 0

    @property
    def length(self) -> int:
        return len(self.features)

    def read(self, start: int, stop: int) -> Rows:
        return Rows(np.arange(start, stop) + 1, self.features[start:stop])

    def retired_since(self, count: int) -> Integers:
        return NO_IDS

    def lookup(self) -> Callable[[Ids], Sequence[Array]]:
        return lambda ids: [self.features[each - 1] for each in ids.tolist()]

    def file_for(self, start: int, stop: int) -> Path | None:
        return None
