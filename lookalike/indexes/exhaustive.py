"""Exact search by measuring every row. Subclasses say how rows are stored and measured."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Self
from weakref import WeakKeyDictionary

import numpy as np

from lookalike.arrays import Array, Floats, Integers
from lookalike.indexes.base import (
    EVERYTHING,
    NO_IDS,
    ContentSet,
    EncodedQuery,
    FeatureBatch,
    Filter,
    Hits,
    Ids,
    Index,
)
from lookalike.indexes.log import LEFT_OUT, FeatureLog
from lookalike.indexes.top_k import top_k


@dataclass(frozen=True, eq=False)
class RowMap:
    """Between an index's rows and their contents, both ways."""

    ids: Ids
    """Of each row."""
    contents: ContentSet
    rows: Integers
    """Of each of `contents`."""

    def updated(self, added: Ids, retired: Integers) -> Self:
        ids = np.concatenate([self.ids, added])
        ids[retired] = LEFT_OUT
        old = self._where(ids[self.rows] != LEFT_OUT) if len(retired) else self
        rows = len(self.ids) + np.flatnonzero(ids[len(self.ids) :])
        rows = rows[np.argsort(ids[rows])]
        if not len(old.rows):
            return type(self)(ids, ContentSet(ids[rows]), rows)
        places = np.searchsorted(old.contents.ids, ids[rows])
        contents = ContentSet(np.insert(old.contents.ids, places, ids[rows]))
        return type(self)(ids, contents, np.insert(old.rows, places, rows))

    def up_to(self, length: int) -> Self:
        kept = self._where(self.rows < length)
        return type(self)(self.ids[:length], kept.contents, kept.rows)

    def _where(self, which: Array) -> Self:
        return type(self)(self.ids, ContentSet(self.contents.ids[which]), self.rows[which])


@dataclass(frozen=True, eq=False)
class _Part:
    contents: ContentSet
    rows: Integers
    """In rising order, which reads memory forwards."""
    ids: Ids


class ExhaustiveIndex(Index):
    row_cost: int
    """Measuring a row by itself costs as much as this many rows of a whole scan."""

    def __init__(self, row_map: RowMap) -> None:
        self._map = row_map
        self._parts = WeakKeyDictionary[ContentSet, _Part]()
        # Re-rankers put the same query again, to other scopes.
        self._scans = WeakKeyDictionary[EncodedQuery, Floats]()

    @abstractmethod
    def _scan(self, query: EncodedQuery) -> Floats:
        """The distance of each row, those that are left out too."""

    @abstractmethod
    def _measure(self, query: EncodedQuery, rows: Integers) -> Floats: ...

    @abstractmethod
    def _features_at(self, rows: Integers) -> FeatureBatch: ...

    def search(self, query: EncodedQuery, k: int, scope: Filter = EVERYTHING) -> Hits:
        ids, distances = self._distances(query, scope.within)
        best = top_k(distances, ids, k + len(scope.without))
        hits = Hits(ids[best], distances[best])
        return hits.without(scope.without)[:k] if len(scope.without) else hits

    def range_search(self, query: EncodedQuery, radius: float, scope: Filter = EVERYTHING) -> Ids:
        ids, distances = self._distances(query, scope.within)
        return np.setdiff1d(ids[distances <= radius], scope.without, assume_unique=True)

    def features(self, ids: Ids) -> FeatureBatch:
        is_here, places = self._map.contents.find(ids)
        if not is_here.all():
            raise KeyError(ids[~is_here])
        return self._features_at(self._map.rows[places])

    def contents(self, within: ContentSet | None = None) -> ContentSet:
        return self._map.contents if within is None else self._part(within).contents

    def _distances(self, query: EncodedQuery, within: ContentSet | None) -> tuple[Ids, Floats]:
        part = None if within is None else self._part(within)
        if not len(self._map.rows if part is None else part.rows):
            return NO_IDS, np.empty(0, np.float32)
        if (every := self._scans.get(query)) is None:
            if part is not None and len(part.rows) * self.row_cost < len(self._map.ids):
                return part.ids, self._measure(query, part.rows)
            every = self._scan(query)
            every[self._left_out] = np.inf
            self._scans[query] = every
        return (self._map.ids, every) if part is None else (part.ids, every[part.rows])

    def _part(self, within: ContentSet) -> _Part:
        if (part := self._parts.get(within)) is None:
            is_here, places = self._map.contents.find(within.ids)
            rows = np.sort(self._map.rows[places])
            part = _Part(ContentSet(within.ids[is_here]), rows, self._map.ids[rows])
            self._parts[within] = part
        return part

    @cached_property
    def _left_out(self) -> Integers:
        return np.flatnonzero(self._map.ids == LEFT_OUT)


def mean_over(query: EncodedQuery, distances_from: Callable[[Array], Floats]) -> Floats:
    first, *others = map(distances_from, query.features)
    return sum(others, first) / np.float32(len(query.features)) if others else first


class ExhaustiveReader(ABC):
    def __init__(self) -> None:
        self._turn = threading.Lock()
        self._map, self._retired = RowMap(NO_IDS, ContentSet(NO_IDS), NO_IDS), 0
        self._latest: Index | None = None

    @abstractmethod
    def _read(self, log: FeatureLog, start: int) -> Ids:
        """Store the log's rows from `start` on, and return their ids. It may be repeated."""

    @abstractmethod
    def _index(self, row_map: RowMap) -> Index: ...

    def snapshot(self, log: FeatureLog, length: int) -> Index:
        with self._turn:
            known = len(self._map.ids)
            if self._latest is None or log.length > known or log.retired > self._retired:
                retired = log.retired_since(self._retired)
                added = self._read(log, known) if log.length > known else NO_IDS
                self._map = self._map.updated(added, retired)
                self._retired = max(log.retired, self._retired)
                self._latest = self._index(self._map)
            row_map, latest = self._map, self._latest
        return latest if length >= len(row_map.ids) else self._index(row_map.up_to(length))
