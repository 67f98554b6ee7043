"""The vectors of one collection and method, ready to be scanned."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from sqlalchemy import Connection, select

from lookalike.arrays import Array, Floats, Integers
from lookalike.catalog import Catalog, index_log
from lookalike.catalog.index_log import Log
from lookalike.catalog.schema import indexes
from lookalike.methods import Method
from lookalike.methods.tiles import LANES, from_tiles, to_tiles
from lookalike.search import segments
from lookalike.search.segments import NO_VECTOR, Segment


@dataclass(frozen=True, eq=False)
class Index:
    """A snapshot: rows that arrive later don't show in it."""

    tiles: Sequence[Array]
    """Of each segment."""
    keys: Integers
    """One for each row, as in `Segment`."""

    @classmethod
    def of(cls, vectors: Array) -> Self:
        """An index outside any catalogue; ties go to the earlier row."""
        return cls([to_tiles(vectors)], np.arange(1, len(vectors) + 1))

    def __len__(self) -> int:
        return len(self.keys)

    def up_to(self, horizon: int) -> Self:
        return self if horizon >= len(self) else replace(self, keys=self.keys[:horizon])

    @cached_property
    def left_out(self) -> Integers:
        return np.flatnonzero(self.keys == NO_VECTOR)

    @property
    def size(self) -> int:
        return len(self) - len(self.left_out)

    def sample(self, count: int) -> Integers:
        """About `count` rows, picked by content, so the order of import makes no difference."""
        if count not in self._samples:
            share = min(count / max(self.size, 1), 1)
            rows = np.flatnonzero((self.keys != NO_VECTOR) & (self.keys <= share * self.keys.max()))
            self._samples[count] = rows
        return self._samples[count]

    def distances(self, method: Method, queries: Array) -> Floats:
        """Each row's mean distance from `queries`; infinite for a row that is left out."""
        first, *others = (method.scorer(query) for query in queries)
        result, start = np.empty(len(self), np.float32), 0
        for tiles in self.tiles:
            part = result[start : start + len(tiles) * LANES]
            used = tiles[: -(-len(part) // LANES)]
            part[:] = sum((score(used) for score in others), first(used))[: len(part)]
            start += len(part)
        if others:
            result /= len(queries)
        result[self.left_out] = np.inf
        return result

    def vectors(self, rows: Integers) -> Array:
        first = self.tiles[0]
        numbers, within = np.divmod(rows, len(first) * LANES)
        result = np.empty((len(rows), first.shape[1]), first.dtype)
        for number in np.unique(numbers):
            own = numbers == number
            result[own] = from_tiles(self.tiles[number], within[own])
        return result

    @cached_property
    def _samples(self) -> dict[int, Integers]:
        return {}


class _Follower:
    """Keeps one index in step with its log, reading only what is new."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._turn = threading.Lock()
        self._full: list[Array] = []
        self._tail: Segment | None = None
        self._retired = 0
        self._index = Index([], np.empty(0, np.int64))

    def current(self, db: Connection, log: Log) -> Index:
        with self._turn:
            if log.length > len(self._index) or log.retired > self._retired:
                self._catch_up(db, log)
            return self._index

    def _catch_up(self, db: Connection, log: Log) -> None:
        size = segments.SEGMENT_ROWS
        full, tail, keys = list(self._full), self._tail, [self._index.keys]
        known = len(self._index)
        while log.length >= (len(full) + 1) * size:
            segment = segments.load(self._catalog, db, log, len(full))
            keys.append(segment.keys[known % size :])
            full.append(segment.tiles)
            known, tail = len(full) * size, None
        if log.length > known:
            tail = tail or Segment.empty(self._catalog.methods[log.method], size)
            tail.read(self._catalog, db, log, known, log.length)
            keys.append(tail.keys[known % size : log.length % size])
        joined = np.concatenate(keys)
        retired = np.array(index_log.retired_between(db, log.id, self._retired, log.retired), int)
        joined[retired] = NO_VECTOR
        self._full, self._tail, self._retired = full, tail, max(log.retired, self._retired)
        self._index = Index(full + ([tail.tiles] if tail else []), joined)


class Indexes:
    """The indexes that this process has loaded."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._followers: dict[int, _Follower] = {}

    def current(self, db: Connection, log: Log) -> Index:
        if log.id not in self._followers:
            for gone in set(self._followers) - set(db.scalars(select(indexes.c.id))):
                self._followers.pop(gone, None)
        return self._followers.setdefault(log.id, _Follower(self._catalog)).current(db, log)
