"""Exact search by measuring every row. Subclasses say how rows are stored and measured."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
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
from lookalike.indexes.log import LEFT_OUT
from lookalike.indexes.rows import RowMap
from lookalike.indexes.top_k import top_k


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
